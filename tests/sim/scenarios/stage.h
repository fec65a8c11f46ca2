/* SPDX-License-Identifier: GPL-2.0 */
/* What the scenarios share beyond cluster.h. To stage a fault, they may look inside a replica. */
#ifndef _SIM_STAGE_H
#define _SIM_STAGE_H

#include "cluster.h"
#include "replica/internal.h"

/* Long enough for many elections, were one possible. */
#define STAGE_WHILE_US (3 * SIM_SECOND)

/* Runs for a time, during which @condition must never hold. */
#define stage_never(condition, duration_us)                                                      \
	sim_require(!sim_run_until(condition, duration_us), nullptr, "%s:%d: did not expect %s", \
		    __FILE__, __LINE__, #condition)

static inline struct paxlog_log *stage_log(const struct sim_node *node)
{
	return &node->replica->log;
}

static inline struct paxlog_msg stage_decode(const struct paxlog_packet *packet)
{
	struct paxlog_msg msg;

	sim_expect(paxlog_msg_decode(packet, &msg));
	return msg;
}

/* As sim_form(), with the first node leading and nothing under way. */
struct sim_node *stage_form(u32 voters);
/* For a device whose archive laps after a few dozen entries. */
void stage_use_small_devices(void);
/* Nothing that was still volatile survives. */
void stage_cut_power(struct sim_node *node);
/* The last entry that a barrier on @node shows. */
u64 stage_last(struct sim_node *node);
/* Appends entries through @node until they have gone once round its archive. */
void stage_lap(struct sim_node *node);
/* Appends entries of @size bytes until the log is full. */
void stage_fill_up(struct sim_node *node, u32 size);
/* Saves a snapshot of @size bytes, through the last entry. */
void stage_save(struct sim_node *node, u64 size);
void stage_expect_readable(struct sim_node *node);

#endif
