/* SPDX-License-Identifier: GPL-2.0 */
/* Making a disk hold a wanted member, from whatever state an earlier attempt left. */
#ifndef PAXLOG_CLI_FORMAT_H
#define PAXLOG_CLI_FORMAT_H

#include "attach.h"
#include "label.h"
#include "verbs.h"

struct format {
	const struct args *args; /* DEVICE, --size and --force */
	/* Says what keeps the member on a disk from being the wanted one, or returns NULL. */
	const char *(*differs)(const struct format *format, const struct label *label);
	/* Optional: whether that other member is one that the wanted one takes over from. */
	bool (*supersedes)(const struct format *format, const struct label *label);
	/* Adds the mode, and what it needs, to an UP request. Returns the action, for errors. */
	const char *(*describe)(const struct format *format, struct request *request);
	/* With --force, format even the wanted member anew, unless it is this log's already. */
	bool restartable;
	uint64_t file_size; /* of a new file without --size, if not the usual */
	uint64_t least_size; /* that the contents need, if known */

	/* Results. */
	struct disk disk;
	struct state state;
	bool formatted;
	bool changed;
};

/* Returns once the log is up and registered. */
void format_converge(struct format *format);
void format_report(const struct format *format);

#endif
