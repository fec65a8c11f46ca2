// SPDX-License-Identifier: GPL-2.0
/* The replica's host: the inbox, and the round that empties it. */
#include <linux/sched/mm.h>
#include <linux/sched/rt.h>
#include <linux/sizes.h>

#include "compat.h"
#include "node/hold.h"
#include "node/job.h"
#include "node/readers.h"
#include "node/trace.h"
#include "node/worker.h"

/* A write or a packet this large makes the node count as busy, for a while. */
#define BUSY_BYTES SZ_32K
#define BUSY_TIME (HZ / 10)

#define SLEEP_MAX_US (60 * USEC_PER_SEC)

struct call {
	struct list_head link;
	int (*fn)(struct paxlog_node *node, void *arg);
	void *arg;
	int result;
	struct completion done;
};

static struct paxlog_node *node_of(struct paxlog_host *host)
{
	return container_of(host, struct paxlog_node, host);
}

static bool lease_at_stake(const struct paxlog_node *node)
{
	return READ_ONCE(node->warden.holds) || READ_ONCE(node->warden.watchdog);
}

/*
 * A short round runs on the processor that has its event, since waking another would take longer
 * than the round. Long ones go where there is room. So do those that a real-time task would hold
 * up, and all while a lease is at stake, since such a task can arrive at any moment.
 */
static void queue_round(struct paxlog_node *node)
{
	bool far = READ_ONCE(node->busy) || node->phase != PAXLOG_PHASE_RUNNING ||
		   rt_prio(current->prio) || lease_at_stake(node);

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

void paxlog_worker_kick(struct paxlog_node *node)
{
	unsigned long flags;

	spin_lock_irqsave(&node->lock, flags);
	kick_locked(node);
	spin_unlock_irqrestore(&node->lock, flags);
}

/* A batch gathers in the inbox, so that its appends do not each wake the worker for nothing. */
static void gather(struct paxlog_node *node, const struct paxlog_request *request)
{
	lockdep_assert_held(&node->lock);
	node->gathered_bytes += request->size;
	node->gathered_deadline_us =
		min(node->gathered_deadline_us,
		    request->op == PAXLOG_OP_APPEND ? request->deadline_us : 0);
}

static void kick_if_gathered(struct paxlog_node *node)
{
	if (!list_empty(&node->requests) && (node->gathered_bytes >= node->patience_bytes ||
					     node->gathered_deadline_us <= node->next_round_us))
		kick_locked(node);
}

enum paxlog_result paxlog_node_enqueue(struct paxlog_node *node, struct paxlog_request *request)
{
	enum paxlog_result refusal;

	trace_paxlog_submit(node, request);
	spin_lock_irq(&node->lock);
	refusal = node->refusal;
	if (!refusal) {
		list_add_tail(&request->link, &node->requests);
		gather(node, request);
		kick_if_gathered(node);
	}
	spin_unlock_irq(&node->lock);
	return refusal;
}

void paxlog_worker_io_done(struct paxlog_bdev *disk, struct paxlog_io *io)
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
	struct call call = { .fn = fn, .arg = arg };

	init_completion(&call.done);
	spin_lock_irq(&node->lock);
	if (!node->started || node->closed) {
		spin_unlock_irq(&node->lock);
		return -ENODEV;
	}
	list_add_tail(&call.link, &node->calls);
	kick_locked(node);
	spin_unlock_irq(&node->lock);

	wait_for_completion(&call.done);
	return call.result;
}

static void timer_expired(struct timer_list *timer)
{
	paxlog_worker_kick(container_of(timer, struct paxlog_node, timer));
}

static void net_kick(void *owner)
{
	paxlog_worker_kick(owner);
}

static void net_receive(void *owner, struct paxlog_packet *packet)
{
	struct paxlog_node *node = owner;

	trace_paxlog_receive(node, packet);
	paxlog_replica_receive(node->replica, packet);
}

static void net_link(void *owner, u64 peer, bool up)
{
	struct paxlog_node *node = owner;

	paxlog_replica_link(node->replica, peer, up);
}

const struct paxlog_net_ops paxlog_worker_net_ops = {
	.kick = net_kick,
	.receive = net_receive,
	.link = net_link,
};

static void note_size(struct paxlog_node *node, size_t bytes)
{
	if (bytes < BUSY_BYTES)
		return;
	node->busy_until = jiffies + BUSY_TIME;
	WRITE_ONCE(node->busy, true);
}

static void host_send(struct paxlog_host *host, struct paxlog_packet *packet)
{
	trace_paxlog_send(node_of(host), packet);
	note_size(node_of(host), packet->size);
	paxlog_net_send(node_of(host)->net, packet);
}

static void host_submit(struct paxlog_host *host, struct paxlog_io *io)
{
	trace_paxlog_io_start(node_of(host), io);
	if (io->op == PAXLOG_IO_WRITE_FUA)
		note_size(node_of(host), (size_t)io->count * PAXLOG_BLOCK_SIZE);
	paxlog_bdev_submit(&node_of(host)->disk, io);
}

static void host_publish(struct paxlog_host *host, const struct paxlog_view *view)
{
	struct paxlog_node *node = node_of(host);

	trace_paxlog_commit(node, view);
	write_seqlock(&node->view_lock);
	node->view = *view;
	write_sequnlock(&node->view_lock);
	node->published = true;
}

static void host_complete(struct paxlog_host *host, struct list_head *requests)
{
	list_splice_tail_init(requests, &node_of(host)->completed);
}

static void host_changed(struct paxlog_host *host)
{
	node_of(host)->stale = true;
}

static void set_phase(struct paxlog_node *node)
{
	const struct paxlog_status *status = &node->status;
	enum paxlog_result refusal = PAXLOG_DOWN;

	if (status->phase == node->phase)
		return;
	if (status->phase == PAXLOG_PHASE_RUNNING) {
		node->archive = paxlog_replica_archive(node->replica);
		node->witness = status->self.duty == PAXLOG_DUTY_WITNESS;
		refusal = PAXLOG_OK;
	} else if (status->stopped_by) {
		refusal = status->stopped_by;
	}
	if (node->phase == PAXLOG_PHASE_RUNNING && refusal != PAXLOG_DOWN)
		pr_warn("%pg: stopping: %s\n", node->disk.bdev, paxlog_result_text(refusal));

	spin_lock_irq(&node->lock);
	WRITE_ONCE(node->phase, status->phase);
	if (!node->stopping)
		smp_store_release(&node->refusal, refusal); /* see paxlog_node_error() */
	spin_unlock_irq(&node->lock);
	wake_up_all(&node->progress);
	wake_up_all(&node->readable);
}

static bool look_at_replica(struct paxlog_node *node)
{
	paxlog_replica_status(node->replica, &node->status);
	return paxlog_replica_network(node->replica, &node->network);
}

static void follow_change(struct paxlog_node *node)
{
	u32 timeout_ms;

	node->stale = false;
	paxlog_net_configure(node->net, look_at_replica(node) ? &node->network : NULL);
	timeout_ms = node->status.settings[PAXLOG_SETTING_TIMEOUT_MS];
	if (timeout_ms)
		WRITE_ONCE(node->timeout_ms, timeout_ms);
	set_phase(node);
	node->changed(node);
}

static void deliver_ios(struct paxlog_node *node, struct list_head *ios, u64 now_us)
{
	struct paxlog_io *io, *next;

	list_for_each_entry_safe(io, next, ios, link) {
		if (io->op == PAXLOG_IO_WRITE_FUA || io->op == PAXLOG_IO_FLUSH)
			paxlog_histogram_add(&node->disk_latency, now_us - io->started_us);
		paxlog_replica_io_done(node->replica, io);
	}
}

static void deliver_requests(struct paxlog_node *node, struct list_head *requests)
{
	struct paxlog_request *request, *next;

	list_for_each_entry_safe(request, next, requests, link)
		paxlog_replica_submit(node->replica, request);
}

static void answer_calls(struct paxlog_node *node, struct list_head *calls)
{
	struct call *call, *next;

	list_for_each_entry_safe(call, next, calls, link) {
		look_at_replica(node);
		call->result = call->fn(node, call->arg);
		complete(&call->done);
	}
}

static void measure_job(struct paxlog_node *node, const struct paxlog_job *job, u64 now_us)
{
	const struct paxlog_request *request = &job->request;
	u64 latency_us = now_us - job->started_us;

	trace_paxlog_complete(node, request, latency_us);
	if (request->result == PAXLOG_OK &&
	    (request->op == PAXLOG_OP_APPEND || request->op == PAXLOG_OP_APPEND_IF))
		paxlog_histogram_add(&node->commit_latency, latency_us);
}

static void finish_jobs(struct paxlog_node *node)
{
	struct paxlog_job *job, *next;
	u64 now_us;

	if (list_empty(&node->completed))
		return;
	now_us = paxlog_now_us();
	list_for_each_entry_safe(job, next, &node->completed, request.link) {
		measure_job(node, job, now_us);
		paxlog_job_finish(job);
	}
	INIT_LIST_HEAD(&node->completed);
}

/* The timer only ever moves earlier: an idle round now and then is cheaper than re-arming. */
static void arm_timer(struct paxlog_node *node, u64 sleep_us)
{
	timer_reduce(&node->timer, jiffies + usecs_to_jiffies(min_t(u64, sleep_us, SLEEP_MAX_US)));
}

/* The next round may start on another processor as soon as this has the lock no more. */
static void end_round(struct paxlog_node *node, u64 next_us)
{
	u32 patience_bytes = paxlog_replica_patience(node->replica);

	if (node->busy && time_after(jiffies, node->busy_until))
		WRITE_ONCE(node->busy, false);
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

static u64 wall_clock_ms(void)
{
	struct timespec64 now;

	ktime_get_coarse_real_ts64(&now);
	return now.tv_sec * MSEC_PER_SEC + now.tv_nsec / NSEC_PER_MSEC;
}

static void run_round(struct paxlog_node *node)
{
	u64 now_us, next_us;
	LIST_HEAD(requests);
	LIST_HEAD(calls);
	LIST_HEAD(ios);

	spin_lock_irq(&node->lock);
	list_splice_init(&node->requests, &requests);
	list_splice_init(&node->ios, &ios);
	list_splice_init(&node->calls, &calls);
	node->kicked = false;
	node->in_round = true;
	node->gathered_bytes = 0;
	node->gathered_deadline_us = U64_MAX;
	spin_unlock_irq(&node->lock);

	now_us = paxlog_now_us();
	paxlog_replica_set_time(node->replica, now_us, wall_clock_ms());
	deliver_ios(node, &ios, now_us);
	paxlog_net_poll(node->net);
	deliver_requests(node, &requests);
	paxlog_holds_deliver(node);
	answer_calls(node, &calls);
	next_us = paxlog_replica_run(node->replica);

	if (node->stale)
		follow_change(node);
	if (node->published)
		paxlog_readers_wake(node);
	node->published = false;
	finish_jobs(node);
	paxlog_net_flush(node->net);
	arm_timer(node, next_us - now_us);
	end_round(node, next_us);
}

/*
 * With memory exhausted, an allocation can wait for seconds while the OOM killer's victim dies.
 * That would cost a lease, so then the round draws on the reserves, or does without.
 */
static void work_round(struct work_struct *work)
{
	struct paxlog_node *node = container_of(work, struct paxlog_node, work);
	unsigned int noio = memalloc_noio_save();

	if (lease_at_stake(node)) {
		unsigned int noreclaim = memalloc_noreclaim_save();

		run_round(node);
		memalloc_noreclaim_restore(noreclaim);
	} else {
		run_round(node);
	}
	memalloc_noio_restore(noio);
}

static bool is_idle(struct paxlog_node *node)
{
	bool idle;

	spin_lock_irq(&node->lock);
	idle = !node->kicked && !node->in_round;
	spin_unlock_irq(&node->lock);
	return idle;
}

void paxlog_worker_close(struct paxlog_node *node)
{
	spin_lock_irq(&node->lock);
	node->closed = true;
	spin_unlock_irq(&node->lock);

	/* The last round empties the inbox. It may still arm the timer and wake readers. */
	wait_event(node->progress, is_idle(node));
	destroy_workqueue(node->far_workqueue);
	destroy_workqueue(node->near_workqueue);
	timer_delete_sync(&node->timer);
	paxlog_readers_close(node);
}

int paxlog_worker_open(struct paxlog_node *node)
{
	node->near_workqueue =
		alloc_workqueue("paxlog", WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!node->near_workqueue)
		return -ENOMEM;
	node->far_workqueue =
		alloc_workqueue("paxlog-far", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (node->far_workqueue)
		return 0;
	destroy_workqueue(node->near_workqueue);
	return -ENOMEM;
}

void paxlog_worker_init(struct paxlog_node *node)
{
	node->host = (struct paxlog_host){
		.send = host_send,
		.submit = host_submit,
		.publish = host_publish,
		.complete = host_complete,
		.changed = host_changed,
	};
	INIT_WORK(&node->work, work_round);
	paxlog_readers_init(node);
	timer_setup(&node->timer, timer_expired, 0);
	INIT_LIST_HEAD(&node->requests);
	INIT_LIST_HEAD(&node->ios);
	INIT_LIST_HEAD(&node->calls);
	INIT_LIST_HEAD(&node->completed);
	node->stale = true;
}
