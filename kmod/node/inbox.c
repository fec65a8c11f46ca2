// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/rt.h>
#include <linux/sizes.h>

#include "compat.h"
#include "node/inbox.h"
#include "node/job.h"
#include "node/trace.h"

/* A batch this large does not wait for more writers. */
#define MUSTER_BYTES SZ_64K

/*
 * A short round runs on the processor that has its event, since waking another would take longer
 * than the round. Long ones go where there is room. So do those that a real-time task would hold
 * up, and all while a lease is at stake, since such a task can arrive at any moment.
 */
static void queue_round(struct paxlog_node *node)
{
	bool far = READ_ONCE(node->busy) || node->phase != PAXLOG_PHASE_RUNNING ||
		   rt_prio(current->prio) || paxlog_warden_at_stake(&node->warden);

	queue_work(far ? node->far_workqueue : node->near_workqueue, &node->work);
}

/*
 * Everything that queues the worker does so under the lock, and not once the node is closed. So
 * close cannot overtake a late interrupt, timer or socket callback.
 */
static void kick_locked(struct paxlog_node *node)
{
	lockdep_assert_held(&node->lock);
	if (unlikely(!node->started || node->closed) || node->kicked)
		return;
	node->kicked = true;
	if (!node->in_round)
		queue_round(node);
}

void paxlog_inbox_kick(struct paxlog_node *node)
{
	unsigned long flags;

	spin_lock_irqsave(&node->lock, flags);
	kick_locked(node);
	spin_unlock_irqrestore(&node->lock, flags);
}

/* A batch gathers in the inbox, so that its appends do not each wake the worker for nothing. */
static bool has_gathered(const struct paxlog_node *node)
{
	lockdep_assert_held(&node->lock);
	if (node->refusal || node->gathered_deadline_us <= node->next_round_us)
		return true;
	return node->gathered_bytes >=
	       (paxlog_muster_waits(&node->muster) ? MUSTER_BYTES : node->patience_bytes);
}

static void kick_if_gathered(struct paxlog_node *node)
{
	if (list_empty(&node->requests))
		return;
	if (has_gathered(node))
		kick_locked(node);
	else if (paxlog_muster_waits(&node->muster) && !hrtimer_is_queued(&node->muster_timer))
		hrtimer_start(&node->muster_timer, node->muster.until_us * NSEC_PER_USEC,
			      HRTIMER_MODE_ABS);
}

static enum hrtimer_restart muster_expired(struct hrtimer *timer)
{
	struct paxlog_node *node = container_of(timer, struct paxlog_node, muster_timer);
	unsigned long flags;

	spin_lock_irqsave(&node->lock, flags);
	paxlog_muster_expire(&node->muster, paxlog_now_us());
	kick_if_gathered(node);
	spin_unlock_irqrestore(&node->lock, flags);
	return HRTIMER_NORESTART;
}

static void gather(struct paxlog_node *node, struct paxlog_job *job)
{
	struct paxlog_request *request = &job->request;

	list_add_tail(&request->link, &node->requests);
	node->gathered_bytes += request->size;
	node->gathered_deadline_us =
		min(node->gathered_deadline_us,
		    request->op == PAXLOG_OP_APPEND ? request->deadline_us : 0);
	if (job->thread)
		paxlog_muster_return(&node->muster, job->thread, job->started_us);
}

enum paxlog_result paxlog_node_enqueue(struct paxlog_node *node, struct paxlog_job *job)
{
	enum paxlog_result refusal;

	trace_paxlog_submit(node, &job->request);
	spin_lock_irq(&node->lock);
	refusal = node->refusal;
	if (!refusal) {
		gather(node, job);
		kick_if_gathered(node);
	}
	spin_unlock_irq(&node->lock);
	return refusal;
}

void paxlog_inbox_io_done(struct paxlog_bdev *disk, struct paxlog_io *io)
{
	struct paxlog_node *node = container_of(disk, struct paxlog_node, disk);
	unsigned long flags;

	trace_paxlog_io_end(node, io);
	spin_lock_irqsave(&node->lock, flags);
	list_add_tail(&io->link, &node->ios);
	kick_locked(node);
	spin_unlock_irqrestore(&node->lock, flags);
}

int paxlog_node_call(struct paxlog_node *node, int (*fn)(struct paxlog_node *node, void *arg),
		     void *arg)
{
	struct paxlog_errand errand = { .fn = fn, .arg = arg };

	init_completion(&errand.done);
	spin_lock_irq(&node->lock);
	if (!node->started || node->closed) {
		spin_unlock_irq(&node->lock);
		return -ENODEV;
	}
	list_add_tail(&errand.link, &node->errands);
	kick_locked(node);
	spin_unlock_irq(&node->lock);

	wait_for_completion(&errand.done);
	return errand.result;
}

/*
 * The replica would send a request as soon as the batch before it commits, so one that may have to
 * wait for a muster stays here. An errand must not overtake it.
 */
static bool keeps_requests(const struct paxlog_node *node)
{
	return paxlog_muster_trusted(&node->muster) && list_empty(&node->errands) &&
	       !has_gathered(node);
}

void paxlog_inbox_begin_round(struct paxlog_node *node, struct paxlog_round *round)
{
	INIT_LIST_HEAD(&round->requests);
	INIT_LIST_HEAD(&round->ios);
	INIT_LIST_HEAD(&round->errands);

	spin_lock_irq(&node->lock);
	if (!list_empty(&node->requests) && !keeps_requests(node)) {
		list_splice_init(&node->requests, &round->requests);
		node->gathered_bytes = 0;
		node->gathered_deadline_us = U64_MAX;
		hrtimer_try_to_cancel(&node->muster_timer);
	}
	list_splice_init(&node->ios, &round->ios);
	list_splice_init(&node->errands, &round->errands);
	node->kicked = false;
	node->in_round = true;
	spin_unlock_irq(&node->lock);
}

void paxlog_inbox_expect(struct paxlog_node *node, const struct paxlog_writers *writers,
			 u64 until_us)
{
	spin_lock_irq(&node->lock);
	paxlog_muster_begin(&node->muster, writers, until_us);
	spin_unlock_irq(&node->lock);
}

void paxlog_inbox_end_round(struct paxlog_node *node, u32 patience_bytes, u64 next_us)
{
	spin_lock_irq(&node->lock);
	node->patience_bytes = patience_bytes;
	node->next_round_us = next_us;
	kick_if_gathered(node);
	node->in_round = false;
	if (node->kicked)
		queue_round(node);
	else if (node->closed)
		wake_up_all(&node->progress);
	spin_unlock_irq(&node->lock);
}

static bool is_idle(struct paxlog_node *node)
{
	bool idle;

	spin_lock_irq(&node->lock);
	idle = !node->kicked && !node->in_round;
	spin_unlock_irq(&node->lock);
	return idle;
}

void paxlog_inbox_close(struct paxlog_node *node)
{
	spin_lock_irq(&node->lock);
	node->closed = true;
	spin_unlock_irq(&node->lock);

	wait_event(node->progress, is_idle(node));
	hrtimer_cancel(&node->muster_timer);
}

void paxlog_inbox_init(struct paxlog_node *node)
{
	INIT_LIST_HEAD(&node->requests);
	INIT_LIST_HEAD(&node->ios);
	INIT_LIST_HEAD(&node->errands);
	node->gathered_deadline_us = U64_MAX;
	hrtimer_setup(&node->muster_timer, muster_expired, CLOCK_BOOTTIME, HRTIMER_MODE_ABS);
}
