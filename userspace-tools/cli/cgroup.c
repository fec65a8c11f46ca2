// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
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
	const char *found = nullptr;
	char *line = nullptr;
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

static bool says_populated(const char *cgroup)
{
	const char *line = read_line(text("%s/cgroup.events", cgroup));

	return line && strstr(line, "populated 1");
}

static int remove_directory(const char *name, const struct stat *node, int type, struct FTW *place)
{
	return type == FTW_DP ? rmdir(name) : 0;
}

/* With any that the command made below it. The kernel refuses to remove one that is in use. */
static void remove_tree(const char *cgroup)
{
	if (rmdir(cgroup) && errno == EBUSY && !says_populated(cgroup))
		nftw(cgroup, remove_directory, 8, FTW_DEPTH | FTW_PHYS);
}

/* Those of commands that were killed, or that did not fork. */
static void sweep(const char *parent)
{
	DIR *directory = opendir(parent);
	struct dirent *entry;

	if (!directory)
		return;
	while ((entry = readdir(directory))) {
		int fd;

		if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
			continue;
		fd = openat(dirfd(directory), entry->d_name, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			continue;
		if (!flock(fd, LOCK_EX | LOCK_NB))
			remove_tree(text("%s/%s", parent, entry->d_name));
		close(fd);
	}
	closedir(directory);
}

static void remove_cgroup(void)
{
	remove_tree(path);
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
	/* A command that becomes another user still reads its limits here. */
	if (directory < 0 || kill_fd < 0 || events_fd < 0 || fchmod(directory, 0755))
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
		pid_t pid = (pid_t)strtol(line, nullptr, 10);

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
