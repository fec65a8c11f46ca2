// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/file.h>
#include <sysexits.h>
#include <unistd.h>

#include "cgroup.h"

#define ROOT "/sys/fs/cgroup"
#define PREFIX "paxlog-lock-"

static char *path;
static int events_fd;

static const char *own_cgroup(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	const char *found = NULL;
	char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0)
		if (!strncmp(line, "0::", 3))
			found = text(ROOT "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	free(line);
	if (file)
		fclose(file);
	if (!found || access(text("%s/cgroup.procs", found), F_OK))
		die_with(EX_OSERR,
			 "cannot lock: the command needs a cgroup; mount cgroup2 on " ROOT);
	return found;
}

/* Those of commands that were killed. The kernel refuses to remove one that is in use. */
static void sweep(const char *parent)
{
	glob_t found;

	if (glob(text("%s/" PREFIX "*", parent), GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);

		if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
			rmdir(found.gl_pathv[i]);
		if (fd >= 0)
			close(fd);
	}
	globfree(&found);
}

static void remove_cgroup(void)
{
	rmdir(path);
}

static int open_in(const char *name, int flags)
{
	return open(text("%s/%s", path, name), flags | O_CLOEXEC);
}

int cgroup_create(void)
{
	const char *parent = own_cgroup();
	int directory, kill_fd;

	sweep(parent);
	/* The flock keeps sweepers off. One may get in before it, and then this starts again. */
	do {
		path = text("%s/" PREFIX "XXXXXX", parent);
		if (!mkdtemp(path))
			die_with(EX_OSERR, "cannot make a cgroup in %s: %m; %s", parent,
				 "run it as root, or under 'systemd-run --user --scope'");
		directory = open_in(".", O_RDONLY);
		flock(directory, LOCK_SH);
		kill_fd = open_in("cgroup.kill", O_WRONLY);
	} while (kill_fd < 0 && access(path, F_OK));
	atexit(remove_cgroup);
	events_fd = open_in("cgroup.events", O_RDONLY);
	if (kill_fd < 0 || events_fd < 0)
		die_with(EX_OSERR, "cannot use the cgroup %s: %m", path);
	return kill_fd;
}

bool cgroup_enter(void)
{
	if (write(open_in("cgroup.procs", O_WRONLY), "0", 1) == 1)
		return true;
	note("cannot enter the cgroup %s: %m", path);
	return false;
}

void cgroup_signal(int signal)
{
	FILE *file = fopen(text("%s/cgroup.procs", path), "re");
	char line[32];

	while (file && fgets(line, sizeof(line), file)) {
		pid_t pid = (pid_t)strtol(line, NULL, 10);

		if (pid > 0)
			kill(pid, signal);
	}
	if (file)
		fclose(file);
}

int cgroup_events_fd(void)
{
	return events_fd;
}

bool cgroup_is_populated(void)
{
	char events[128] = "";

	return pread(events_fd, events, sizeof(events) - 1, 0) > 0 && strstr(events, "populated 1");
}
