/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lock table. Each lock is a queue of claims, first come first served, with its holders at the
 * front. A claim's token is issued when it arrives, so on any one lock tokens are granted in order.
 */
#ifndef _PAXLOG_MACHINE_LOCKS_H
#define _PAXLOG_MACHINE_LOCKS_H

#include "base/types.h"

struct paxlog_queue {
	struct list_head link; /* in a bucket, or among the spares */
	struct list_head holders;
	struct list_head waiters;
	char name[PAXLOG_LOCK_NAME_SIZE];
};

struct paxlog_claim {
	struct list_head link; /* in a bucket, or among the spares */
	struct list_head in_queue;
	struct list_head in_order;
	struct paxlog_queue *queue;
	void *owner; /* the replica's; not part of the state */
	u64 token;
	u32 pid;
	u8 slot;
	bool shared;
	bool held;
};

struct paxlog_locks {
	struct list_head claims; /* by token */
	u32 count;
	u32 counts[PAXLOG_MEMBERS_MAX];
	u32 bucket_count; /* of queues by name, and then as many of claims by token */
	struct list_head *buckets;
	u64 seed; /* local, so that nobody can choose names that collide */
	struct list_head spare_queues;
	struct list_head spare_claims;
	u32 spares; /* of each */
	bool starved; /* loading failed for lack of memory */
};

struct paxlog_claim *paxlog_locks_find(const struct paxlog_locks *locks, u64 token);

#endif
