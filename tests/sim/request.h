/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What clients ask of a node that is up. Each call returns at once, with a request that lasts as
 * long as the world. The history checks every outcome, whether or not anybody looks at it.
 */
#ifndef _SIM_REQUEST_H
#define _SIM_REQUEST_H

#include "node.h"

/* The first entry of an append begins with its request's number. */
#define SIM_ENTRY_MIN ((u32)sizeof(u32))

struct sim_condition {
	bool if_last;
	u64 last;
	u32 producer; /* a small number; 0 for none */
	u64 producer_seq, producer_since;
};

struct sim_request {
	u32 id; /* 1, 2, 3, ... */
	struct sim_node *node;
	enum paxlog_op op;
	bool done;
	enum paxlog_result result; /* PAXLOG_UNKNOWN if its node crashed */
	u64 value;
	u64 first_seq; /* of an append that some node has shown; else 0 */

	/* For tests to set. Runs once it is done, as an event of its own. */
	void (*then)(struct sim_request *request);
	void *context;

	/* The harness's. */
	struct paxlog_request core;
	struct list_head link;
	bool returned;
	u64 last_at_start; /* the last entry that any node had shown */
	u64 shown_at_end; /* the last entry that its node showed */
	struct sim_condition condition;
	u32 count;
	u32 sizes[];
};

/* For the requests that follow; 0 is no deadline. Each world starts with 10 s. */
extern u64 sim_timeout_us;

struct sim_request *sim_append(struct sim_node *node, u32 size);
/* @condition may be NULL. */
struct sim_request *sim_append_batch(struct sim_node *node, const u32 *sizes, u32 count,
				     const struct sim_condition *condition);
struct sim_request *sim_barrier(struct sim_node *node);
/* @seq is an entry that some node has shown, or the next. */
struct sim_request *sim_trim(struct sim_node *node, u64 seq, bool force);
struct sim_request *sim_trim_at(struct sim_node *node, u64 seq, u64 offset, bool force);
struct sim_request *sim_set(struct sim_node *node, enum paxlog_setting setting, u64 value);
/* @to may be NULL, for any other voter. */
struct sim_request *sim_transfer(struct sim_node *node, const struct sim_node *to);
struct sim_request *sim_repair(struct sim_node *node, u64 archive_block);
struct sim_request *sim_verify(struct sim_node *node);
/* One of PAXLOG_OP_MEMBER_*, with the name and address in @member's parameters. */
struct sim_request *sim_member(struct sim_node *node, enum paxlog_op op,
			       const struct sim_node *member, enum paxlog_duty duty);

/* A snapshot's bytes follow from @through and @size. */
struct sim_save {
	u64 through, size;
	u64 ticket; /* the value of sim_snapshot_begin() */
};

struct sim_request *sim_snapshot_begin(struct sim_node *node, const struct sim_save *save);
struct sim_request *sim_snapshot_piece(struct sim_node *node, const struct sim_save *save,
				       u64 offset, u32 size);
struct sim_request *sim_snapshot_commit(struct sim_node *node, const struct sim_save *save);

/* Any bytes, which are copied. They must not make a valid append. */
struct sim_request *sim_submit(struct sim_node *node, enum paxlog_op op, const void *body,
			       u32 size);

static inline bool sim_succeeded(const struct sim_request *request)
{
	return request->done &&
	       (request->result == PAXLOG_OK || request->result == PAXLOG_UNCHANGED);
}

/* For the harness. */
void sim_requests_reset(void);
struct sim_request *sim_request_find(u32 id);
u32 sim_request_count(void);
void sim_request_returned(struct sim_node *node, struct paxlog_request *core);
/* After a run: checks the requests that it returned, and that none is overdue. */
void sim_requests_settle(struct sim_node *node);
void sim_requests_abandon(struct sim_node *node);

#endif
