// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"

/* The file that will replace the target, until it has. */
static char *draft;

static FILE *spool(FILE *source, const char *path)
{
	FILE *copy = tmpfile();
	char buffer[1 << 16];
	size_t size;

	if (!copy)
		die("cannot make a temporary copy of %s: %m", path);
	while ((size = read_fully(fileno(source), buffer, sizeof(buffer), path)))
		if (fwrite(buffer, 1, size, copy) != size)
			break;
	if (ferror(copy) || fflush(copy) || fseek(copy, 0, SEEK_SET))
		die("cannot make a temporary copy of %s: %m", path);
	fclose(source);
	return copy;
}

FILE *source_open(const char *path, uint64_t *size)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	struct stat info;

	if (!file || fstat(fileno(file), &info))
		die("cannot read %s: %m", path);
	if (file == stdin || !S_ISREG(info.st_mode) || !info.st_size) {
		file = spool(file, path);
		if (fstat(fileno(file), &info))
			die("cannot read the copy of %s: %m", path);
	}
	*size = info.st_size;
	return file;
}

static void remove_draft(void)
{
	if (draft)
		unlink(draft);
}

static void on_signal(int number)
{
	remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

static void remove_draft_at_end(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };

	atexit(remove_draft);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], on_signal) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

/* @path becomes the name to replace. */
static FILE *open_draft(const char **path)
{
	char resolved[PATH_MAX];
	struct stat info;
	bool exists = !stat(*path, &info);
	int fd;

	if (exists && !S_ISREG(info.st_mode))
		return fopen(*path, "we");
	if (exists && realpath(*path, resolved))
		*path = text("%s", resolved);
	draft = text("%s.XXXXXX", *path);
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return nullptr;
	remove_draft_at_end();
	if (exists && (fchmod(fd, info.st_mode & ACCESSPERMS) ||
		       (fchown(fd, info.st_uid, info.st_gid) && errno != EPERM)))
		return nullptr;
	return fdopen(fd, "w");
}

void target_open(struct target *target, const char *path)
{
	target->path = path;
	target->file = open_draft(&target->path);
	if (!target->file)
		die("cannot write %s: %m", target->path);
}

void target_write(struct target *target, const void *data, size_t size)
{
	if (fwrite_unlocked(data, 1, size, target->file) != size)
		die("cannot write %s: %m", target->path);
}

bool target_rewind(struct target *target)
{
	if (draft && (fseek(target->file, 0, SEEK_SET) || ftruncate(fileno(target->file), 0)))
		die("cannot write %s: %m", target->path);
	return draft;
}

void target_close(struct target *target)
{
	FILE *file = target->file;

	if (fflush(file) || (draft && (fsync(fileno(file)) || rename(draft, target->path))) ||
	    fclose(file))
		die("cannot write %s: %m", target->path);
	if (draft)
		sync_parent(target->path);
	draft = nullptr;
}
