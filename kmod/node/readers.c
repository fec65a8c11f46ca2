// SPDX-License-Identifier: GPL-2.0
#include <linux/poll.h>

#include "compat.h"
#include "node/node.h"
#include "node/readers.h"

/* Up to this many waiting readers are woken by the worker itself. */
#define FOLLOWERS_INLINE_MAX 8
/* Beyond that, a pass over them is followed by a pause this many times as long, within a limit. */
#define WAKE_PAUSE_FACTOR 16
#define WAKE_PAUSE_MAX (HZ / 4)

/* A crowd gets many entries for each wake-up, and so leaves the processors to the writers. */
static void wake_crowd(struct work_struct *work)
{
	struct paxlog_node *node = container_of(work, struct paxlog_node, wake_work.work);
	u64 start_ns = ktime_get_ns();
	unsigned long pause;

	wake_up_poll(&node->readable, EPOLLIN | EPOLLRDNORM);
	pause = nsecs_to_jiffies((ktime_get_ns() - start_ns) * WAKE_PAUSE_FACTOR);
	WRITE_ONCE(node->wake_pause, min_t(unsigned long, pause, WAKE_PAUSE_MAX));
}

void paxlog_readers_wake(struct paxlog_node *node)
{
	if (!wq_has_sleeper(&node->readable))
		return;
	if (atomic_read(&node->followers) <= FOLLOWERS_INLINE_MAX)
		wake_up_poll(&node->readable, EPOLLIN | EPOLLRDNORM);
	else
		queue_delayed_work(system_dfl_wq, &node->wake_work, READ_ONCE(node->wake_pause));
}

void paxlog_readers_init(struct paxlog_node *node)
{
	INIT_DELAYED_WORK(&node->wake_work, wake_crowd);
}

void paxlog_readers_close(struct paxlog_node *node)
{
	cancel_delayed_work_sync(&node->wake_work);
}
