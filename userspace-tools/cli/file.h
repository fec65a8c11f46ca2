/* SPDX-License-Identifier: GPL-2.0 */
/* The files of snapshots and backups. Each call succeeds or ends the command. */
#ifndef PAXLOG_CLI_FILE_H
#define PAXLOG_CLI_FILE_H

#include <stdio.h>

#include "util.h"

/* Returns a file that can seek: a copy, if @path is a pipe, or "-" for standard input. */
FILE *source_open(const char *path, uint64_t *size);

/* A regular file is replaced only by target_close(), atomically. One target at a time. */
struct target {
	FILE *file;
	const char *path;
};

void target_open(struct target *target, const char *path);
void target_write(struct target *target, const void *data, size_t size);
/* Discards what was written. Returns false if it has gone to a pipe or a device. */
bool target_rewind(struct target *target);
void target_close(struct target *target);

#endif
