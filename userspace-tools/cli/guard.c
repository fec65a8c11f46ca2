// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "guard.h"
#include "libpaxlog.h"
#include "registry.h"

/* A driver asks for this minor number to be given any other, so no device ever has it. */
#define MISC_DYNAMIC_MINOR 255

const char *guard_path(const char *log)
{
	char path[PAXLOG_PATH_SIZE];

	if (paxlog_path(log, path))
		die("bad log name '%s'", log);
	return text("%s", path);
}

const char *guard_tmpfiles_entry(const char *log)
{
	return text("# Written by paxlog(8): writes fail until the log is up.\n"
		    "c! %s 0600 - - - %d:%d\n",
		    guard_path(log), MISC_MAJOR, MISC_DYNAMIC_MINOR);
}

static const char *sysfs_path(const char *log, const char *file)
{
	return text("/sys/class/misc/%s/%s", basename(guard_path(log)), file);
}

/* Returns 0 if the module has no device for the log. */
static dev_t real_number(const char *log)
{
	const char *line = read_line(sysfs_path(log, "dev"));
	unsigned int major_number, minor_number;

	if (!line || sscanf(line, "%u:%u", &major_number, &minor_number) != 2)
		return 0;
	return makedev(major_number, minor_number);
}

static bool leads_to(const char *log, dev_t number)
{
	struct stat info;

	return !stat(guard_path(log), &info) && S_ISCHR(info.st_mode) && info.st_rdev == number;
}

static bool place(const char *log, dev_t number, mode_t mode)
{
	const char *draft = text("/dev/.paxlog.%d", getpid());

	if (leads_to(log, number))
		return false;
	unlink(draft);
	if (mknod(draft, S_IFCHR, number) || chmod(draft, mode) || rename(draft, guard_path(log))) {
		const char *why =
			text("%m%s", errno == EACCES || errno == EPERM ? "; run it as root" : "");

		unlink(draft);
		die("cannot replace %s: %s", guard_path(log), why);
	}
	return true;
}

void guard_set(const char *log)
{
	/* Open to all, so that everyone is told that the log is down. */
	place(log, makedev(MISC_MAJOR, MISC_DYNAMIC_MINOR), 0666);
}

/* A log that another netlink client took down leaves its node, whose number is then reused. */
static void guard_aliases(const char *log, dev_t number)
{
	const char **logs = registry_list();

	for (const char **other = logs; *other; other++)
		if (strcmp(*other, log) != 0 && leads_to(*other, number))
			guard_set(*other);
	free(logs);
}

bool guard_lift(const char *log)
{
	dev_t number = real_number(log);
	int fd;

	if (!number)
		return false;
	guard_aliases(log, number);
	if (!place(log, number, 0600))
		return false;

	/* udev passed over the guard, so have it apply its rules to the new node. */
	fd = open(sysfs_path(log, "uevent"), O_WRONLY | O_CLOEXEC);
	if (fd < 0 || dprintf(fd, "change") < 0)
		note("cannot tell udev of %s, which only root can open: %m", guard_path(log));
	if (fd >= 0)
		close(fd);
	return true;
}

bool guard_hides_device(const char *log)
{
	dev_t number = real_number(log);

	return number && !leads_to(log, number);
}

void guard_remove(const char *log)
{
	if (unlink(guard_path(log)) && errno != ENOENT)
		die("cannot remove %s: %m", guard_path(log));
}
