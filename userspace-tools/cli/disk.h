/* SPDX-License-Identifier: GPL-2.0 */
/* Where a log is kept: a block device, or a file behind a loop device. */
#ifndef PAXLOG_CLI_DISK_H
#define PAXLOG_CLI_DISK_H

#include <sys/stat.h>

#include "util.h"

struct disk {
	const char *path; /* canonical */
	bool exists;
	bool is_file;
	struct stat info; /* if it exists */
	int fd; /* while claimed and it exists; otherwise -1 */
	uint64_t size; /* when it was claimed */
	int loop_fd;
};

/* Touches nothing. A name that does not exist yet is taken for a file. */
void disk_identify(struct disk *disk, const char *name);
/* Whether the block device @number is this disk, or a loop device on it. */
bool disk_is_behind(const struct disk *disk, dev_t number);
/* The file behind the loop device @number, or else NULL. */
const char *loop_backing_file(dev_t number);

/* Whether something has it for itself at this moment. */
bool disk_is_busy(const struct disk *disk);
/* Opens it for this command alone, or ends the command if it is in use. Changes nothing. */
void disk_claim(struct disk *disk);
/*
 * Gives a claimed file @size bytes that are really allocated, creating it if need be, and keeps
 * what it holds. If the command then ends while the file holds no log, this is undone.
 */
void disk_provide(struct disk *disk, uint64_t size);
/* Returns a block device that the module can open exclusively, until disk_release(). */
const char *disk_offer(struct disk *disk);
/* A loop device now lasts only while the module has it open. */
void disk_release(struct disk *disk);

/* Past the page cache where possible, since the module writes past it too. -1 on failure. */
int disk_open_direct(const char *path, int flags);

#endif
