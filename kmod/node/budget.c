// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "node/budget.h"

struct waiter {
	struct list_head link; /* empty once it has been served */
	struct task_struct *task;
	size_t bytes;
};

void paxlog_budget_init(struct paxlog_budget *budget, size_t bytes)
{
	spin_lock_init(&budget->lock);
	budget->left = bytes;
	INIT_LIST_HEAD(&budget->waiters);
}

static void serve_waiters(struct paxlog_budget *budget)
{
	struct waiter *waiter, *next;

	lockdep_assert_held(&budget->lock);
	list_for_each_entry_safe(waiter, next, &budget->waiters, link) {
		if (waiter->bytes > budget->left)
			break;
		budget->left -= waiter->bytes;
		list_del_init(&waiter->link);
		wake_up_process(waiter->task);
	}
}

static int wait_in_line(struct paxlog_budget *budget, size_t bytes, long timeout)
	__must_hold(&budget->lock)
{
	struct waiter waiter = { .task = current, .bytes = bytes };

	list_add_tail(&waiter.link, &budget->waiters);
	while (!list_empty(&waiter.link)) {
		if (!timeout || fatal_signal_pending(current)) {
			list_del(&waiter.link);
			serve_waiters(budget);
			return timeout ? -EINTR : -ETIME;
		}
		set_current_state(TASK_KILLABLE | TASK_FREEZABLE);
		spin_unlock(&budget->lock);
		timeout = schedule_timeout(timeout);
		spin_lock(&budget->lock);
	}
	return 0;
}

int paxlog_budget_take(struct paxlog_budget *budget, size_t bytes, long timeout)
{
	int err = 0;

	spin_lock(&budget->lock);
	if (list_empty(&budget->waiters) && bytes <= budget->left)
		budget->left -= bytes;
	else
		err = wait_in_line(budget, bytes, timeout);
	spin_unlock(&budget->lock);
	return err;
}

void paxlog_budget_return(struct paxlog_budget *budget, size_t bytes)
{
	spin_lock(&budget->lock);
	budget->left += bytes;
	serve_waiters(budget);
	spin_unlock(&budget->lock);
}
