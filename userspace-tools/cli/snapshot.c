// SPDX-License-Identifier: GPL-2.0
/* The verbs snapshot save and snapshot load. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "value.h"

static char buffer[4 * PAXLOG_ENTRY_MAX];
/* The file that will replace the one to load into, until it has. */
static char *draft;

/* The size must be announced first, and a pipe's is known only at its end. */
static FILE *spool(FILE *source, const char *path)
{
	FILE *copy = tmpfile();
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

static FILE *open_source(const char *path, struct stat *info)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!file || fstat(fileno(file), info))
		die("cannot read %s: %m", path);
	if (file != stdin && S_ISREG(info->st_mode) && info->st_size)
		return file;
	file = spool(file, path);
	if (fstat(fileno(file), info))
		die("cannot read the copy of %s: %m", path);
	return file;
}

void verb_snapshot_save(const struct args *args)
{
	uint64_t through = parse_number("entry number", args->operands[0], 0), done = 0;
	const char *path = args->operands[1];
	struct device device;
	struct stat info;
	size_t size;
	FILE *file;

	device_open(&device, args, O_WRONLY, text("save a snapshot through %" PRIu64, through));
	file = open_source(path, &info);
	device_check(&device, paxlog_snapshot_begin(device.fd, through, info.st_size));
	while ((size = read_fully(fileno(file), buffer, sizeof(buffer), path))) {
		done += size;
		if (done > (uint64_t)info.st_size)
			break;
		device_check(&device, paxlog_snapshot_write(device.fd, buffer, size));
		progress_show("Saving", done, info.st_size);
	}
	if (done != (uint64_t)info.st_size)
		die("cannot %s: %s changed size meanwhile; save a copy that stays still",
		    device.action, path);
	device_check(&device, paxlog_snapshot_commit(device.fd));
	progress_erase();
	fclose(file);
}

static void remove_draft(void)
{
	if (draft)
		unlink(draft);
}

/* A regular file is replaced only by a whole snapshot. @path becomes the name to replace. */
static FILE *open_target(const char **path)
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
		return NULL;
	atexit(remove_draft);
	if (exists && (fchmod(fd, info.st_mode & ACCESSPERMS) ||
		       (fchown(fd, info.st_uid, info.st_gid) && errno != EPERM)))
		return NULL;
	return fdopen(fd, "w");
}

static void close_target(FILE *file, const char *path)
{
	if (fflush(file) || (draft && (fsync(fileno(file)) || rename(draft, path))) || fclose(file))
		die("cannot write %s: %m", path);
	if (draft)
		sync_parent(path);
	draft = NULL;
}

void verb_snapshot_load(const struct args *args)
{
	const char *path = args->operands[0];
	struct paxlog_snapshot_info info;
	struct device device;
	uint64_t done = 0;
	ssize_t result;
	FILE *file;

	device_open(&device, args, O_RDONLY, "load the snapshot");
	device_catch_up(&device, args);
	result = paxlog_snapshot_open(device.fd, &info);
	if (result == -ENOENT)
		die("log '%s' has no snapshot; 'snapshot save' stores one", args->log);
	device_check(&device, result);

	file = open_target(&path);
	if (!file)
		die("cannot write %s: %m", path);
	while ((result = paxlog_snapshot_read(device.fd, buffer, sizeof(buffer))) > 0) {
		if (fwrite(buffer, 1, result, file) != (size_t)result)
			die("cannot write %s: %m", path);
		done += result;
		progress_show("Loading", done, info.size);
	}
	if (result == -EPIPE)
		die("cannot %s: a newer one replaced it meanwhile; try again", device.action);
	device_check(&device, result);
	close_target(file, path);
	progress_erase();
	printf("%" PRIu64 "\n", (uint64_t)info.through);
}
