/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one true log, and the checks against it. The first node to show an entry defines it, and
 * from then on every node, reader and answer must agree. Only what a host can see is used.
 */
#ifndef _SIM_HISTORY_H
#define _SIM_HISTORY_H

#include "request.h"

struct sim_entry {
	struct sim_request *request;
	u32 index; /* in its batch */
	u64 offset; /* of its record in the archive */
};

/* The last entry that any node has shown. */
u64 sim_history_last(void);
const struct sim_entry *sim_history_entry(u64 seq);
/* Where a seek to @seq, which may be the next, would end. */
u64 sim_history_offset(u64 seq);

/* For a test that makes peers or disks lie: only crashes, warnings and leaks then fail it. */
void sim_history_ignore(void);

/* For the harness. */
void sim_history_reset(void);
void sim_history_allow_trim(u64 seq);
void sim_history_allow_snapshot(u64 through, u64 size);
/* Reads what the node has just published. */
void sim_history_audit(struct sim_node *node);
void sim_history_check_status(struct sim_node *node);
void sim_history_check_outcome(const struct sim_request *request);

#endif
