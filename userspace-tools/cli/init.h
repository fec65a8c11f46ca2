/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a log of one node, for init and restore. */
#ifndef PAXLOG_CLI_INIT_H
#define PAXLOG_CLI_INIT_H

#include "format.h"

struct init {
	struct format format; /* first, for the callbacks */
	const char *name;
	struct address address;
	enum paxlog_nl_election election;
	/* For a restore, the backup's cluster id. A log that has it, or has peers, is not kept. */
	const uint8_t *origin;
};

/* Only parses the options. */
void init_prepare(struct init *init, const struct args *args);
void init_converge(struct init *init);

#endif
