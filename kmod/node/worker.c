// SPDX-License-Identifier: GPL-2.0
/* The replica's host: the round that hands it the inbox, and carries out what it asks. */
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "compat.h"
#include "node/hold.h"
#include "node/inbox.h"
#include "node/job.h"
#include "node/readers.h"
#include "node/trace.h"
#include "node/worker.h"

/* A write or a packet this large makes the node count as busy, for a while. */
#define BUSY_BYTES SZ_32K
#define BUSY_TIME (HZ / 10)

#define SLEEP_MAX_US (60 * USEC_PER_SEC)
/* Writers get twice as long to return as their commit took, but no longer than this. */
#define MUSTER_MAX_US (5 * USEC_PER_MSEC)

static struct paxlog_node *node_of(struct paxlog_host *host)
{
	return container_of(host, struct paxlog_node, host);
}

static void timer_expired(struct timer_list *timer)
{
	paxlog_inbox_kick(container_of(timer, struct paxlog_node, timer));
}

static void net_kick(void *owner)
{
	paxlog_inbox_kick(owner);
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

static void run_errands(struct paxlog_node *node, struct list_head *errands)
{
	struct paxlog_errand *errand, *next;

	list_for_each_entry_safe(errand, next, errands, link) {
		look_at_replica(node);
		errand->result = errand->fn(node, errand->arg);
		complete(&errand->done);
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

/* Before they are woken, since they may be back before this round ends. */
static void expect_writers(struct paxlog_node *node, u64 now_us)
{
	struct paxlog_writers writers = {};
	struct paxlog_job *job;
	u64 newest_us = 0;

	list_for_each_entry(job, &node->completed, request.link) {
		if (job->request.op != PAXLOG_OP_APPEND)
			continue;
		newest_us = max(newest_us, job->started_us);
		if (job->thread)
			paxlog_writers_add(&writers, job->thread);
	}
	if (newest_us)
		paxlog_inbox_expect(node, &writers,
				    now_us + min_t(u64, 2 * (now_us - newest_us), MUSTER_MAX_US));
}

static void finish_jobs(struct paxlog_node *node)
{
	struct paxlog_job *job, *next;
	u64 now_us;

	if (list_empty(&node->completed))
		return;
	now_us = paxlog_now_us();
	expect_writers(node, now_us);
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

static u64 wall_clock_ms(void)
{
	struct timespec64 now;

	ktime_get_coarse_real_ts64(&now);
	return now.tv_sec * MSEC_PER_SEC + now.tv_nsec / NSEC_PER_MSEC;
}

static void run_round(struct paxlog_node *node)
{
	struct paxlog_round round;
	u64 now_us, next_us;

	paxlog_inbox_begin_round(node, &round);
	now_us = paxlog_now_us();
	paxlog_replica_set_time(node->replica, now_us, wall_clock_ms());
	deliver_ios(node, &round.ios, now_us);
	paxlog_net_poll(node->net);
	deliver_requests(node, &round.requests);
	paxlog_holds_deliver(node);
	run_errands(node, &round.errands);
	next_us = paxlog_replica_run(node->replica);

	if (node->stale)
		follow_change(node);
	if (node->published)
		paxlog_readers_wake(node);
	node->published = false;
	finish_jobs(node);
	paxlog_net_flush(node->net);
	arm_timer(node, next_us - now_us);
	if (node->busy && time_after(jiffies, node->busy_until))
		WRITE_ONCE(node->busy, false);
	paxlog_inbox_end_round(node, paxlog_replica_patience(node->replica), next_us);
}

/*
 * With memory exhausted, an allocation can wait for seconds while the OOM killer's victim dies.
 * That would cost a lease, so then the round draws on the reserves, or does without.
 */
static void work_round(struct work_struct *work)
{
	struct paxlog_node *node = container_of(work, struct paxlog_node, work);
	unsigned int noio = memalloc_noio_save();

	if (paxlog_warden_at_stake(&node->warden)) {
		unsigned int noreclaim = memalloc_noreclaim_save();

		run_round(node);
		memalloc_noreclaim_restore(noreclaim);
	} else {
		run_round(node);
	}
	memalloc_noio_restore(noio);
}

void paxlog_worker_close(struct paxlog_node *node)
{
	/* The last round may still arm the timer and wake readers. */
	paxlog_inbox_close(node);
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
	paxlog_inbox_init(node);
	INIT_LIST_HEAD(&node->completed);
	node->stale = true;
}
