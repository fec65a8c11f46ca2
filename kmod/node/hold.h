/* SPDX-License-Identifier: GPL-2.0 */
/* Taking and releasing a lock. The caller keeps the node alive from the one to the other. */
#ifndef _PAXLOG_NODE_HOLD_H
#define _PAXLOG_NODE_HOLD_H

#include "node/warden.h"

/* Fill in the victim or the callback, then acquire it. Fails with -EINVAL for a bad name. */
struct paxlog_hold *paxlog_hold_create(struct paxlog_node *node, const char *name, u8 flags);
/*
 * Waits interruptibly: up to @answer_ms for the cluster, and up to @wait jiffies in all once it has
 * answered. After an error, which may set @result, the hold only needs to be put.
 */
int paxlog_hold_acquire(struct paxlog_hold *hold, u32 answer_ms, long wait,
			enum paxlog_result *result);
/* With @wait, gives the cluster a moment to agree, so that the lock is free on every node. */
void paxlog_hold_release(struct paxlog_hold *hold, bool wait);
void paxlog_hold_put(struct paxlog_hold *hold);

/* For the worker, each round: passes new locks and unlocks to the replica. */
void paxlog_holds_deliver(struct paxlog_node *node);

/* For the warden. Does not sleep. */
void paxlog_hold_unlock(struct paxlog_hold *hold);
/* The replica's callback. */
void paxlog_hold_changed(struct paxlog_host *host, struct paxlog_lock *lock);

#endif
