/* SPDX-License-Identifier: GPL-2.0 */
/* A semaphore that counts bytes. It serves in order, so small takers cannot starve a large one. */
#ifndef _PAXLOG_NODE_BUDGET_H
#define _PAXLOG_NODE_BUDGET_H

#include <linux/list.h>
#include <linux/spinlock.h>

struct paxlog_budget {
	spinlock_t lock; /* the rest; never taken in interrupts */
	size_t left;
	struct list_head waiters;
};

void paxlog_budget_init(struct paxlog_budget *budget, size_t bytes);
/* Waits up to @timeout jiffies. Fails with -ETIME, or with -EINTR on a fatal signal. */
int paxlog_budget_take(struct paxlog_budget *budget, size_t bytes, long timeout);
void paxlog_budget_return(struct paxlog_budget *budget, size_t bytes);

#endif
