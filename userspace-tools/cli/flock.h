/* SPDX-License-Identifier: GPL-2.0 */
/* What follows the verb lock, which is the command line of flock(1). */
#ifndef PAXLOG_CLI_FLOCK_H
#define PAXLOG_CLI_FLOCK_H

#include "util.h"

struct flock_option {
	int key; /* its letter, if it has one */
	const char *name;
	const char *value; /* a placeholder, or NULL for a flag */
	const char *help; /* NULL for a second name */
};

struct flock_line {
	const char *name;
	char **command;
	enum {
		FLOCK_EXCLUSIVE,
		FLOCK_SHARED,
		FLOCK_UNLOCKED
	} mode;
	int64_t wait_ms; /* -1 for ever */
	int conflict_status;
	bool nonblock, no_fork, close, verbose;
};

/* The last has no name. */
extern const struct flock_option flock_options[];

/* @argv starts with the verb. Ends the command on bad usage, and after --help or --version. */
void flock_parse(struct flock_line *line, char **argv);
void flock_print_help(void);

#endif
