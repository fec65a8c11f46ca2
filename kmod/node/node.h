/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One running log: a replica with its disk, its network, and the one work item that runs it.
 *
 * Only that work item, "the worker", touches the replica. Everyone else leaves requests, disk
 * completions and calls in its inbox. It waits for no device, socket or reader, so heartbeats and
 * status keep going when one of those hangs.
 *
 * A node's life is open, start, stop, wait_stopped, close, free:
 *
 * - stop sets @refusal under @lock, so no job and no reader's disk read begins after it. Those in
 *   the inbox reach the replica ahead of the call that stops it, and it completes them all.
 *   Readers are woken, and see the refusal.
 * - wait_stopped sees the replica's I/O and the readers' reads drain. Only this step depends on
 *   the device, so it can time out and be repeated; the node meanwhile answers status.
 * - close shuts the inbox, lets the worker finish, and releases the port and the device. Nothing
 *   then runs on the node's behalf.
 * - free comes with the last user. Until then the replica's memory stays, because a reader may be
 *   stuck in a page fault half way through a copy, and close should not wait for that.
 *
 * A replica that stops by itself sets @refusal too, and then waits to be stopped and closed.
 */
#ifndef _PAXLOG_NODE_NODE_H
#define _PAXLOG_NODE_NODE_H

#include <linux/hrtimer.h>
#include <linux/seqlock.h>
#include <linux/timekeeping.h>
#include <linux/timer.h>
#include <linux/wait.h>

#include "node/budget.h"
#include "node/bdev.h"
#include "node/histogram.h"
#include "node/muster.h"
#include "node/net.h"
#include "node/warden.h"
#include "replica/replica.h"

struct paxlog_job;

struct paxlog_node {
	/* Constant once started. */
	struct paxlog_host host;
	struct paxlog_bdev disk;
	struct paxlog_net *net;
	const struct paxlog_archive *archive; /* once @refusal has been PAXLOG_OK */
	bool witness; /* likewise */
	struct workqueue_struct *near_workqueue, *far_workqueue; /* either may run @work */
	struct work_struct work;
	/* Runs on the worker, after @status has been refreshed. */
	void (*changed)(struct paxlog_node *node);

	struct paxlog_budget budget; /* of jobs */
	struct paxlog_warden warden;

	/* The inbox, and the fields down to @disk_readers. Each may be peeked at without it. */
	spinlock_t lock;
	struct list_head requests;
	struct list_head ios;
	struct list_head errands;
	u32 gathered_bytes; /* of @requests */
	u64 gathered_deadline_us; /* their earliest; 0 if one of them must not wait */
	u32 patience_bytes; /* see paxlog_replica_patience() */
	struct paxlog_muster muster;
	struct hrtimer muster_timer;
	u64 next_round_us;
	enum paxlog_result refusal; /* why it takes no jobs: PAXLOG_DOWN until it first runs */
	enum paxlog_phase phase;
	bool started, stopping, closed;
	bool kicked; /* a round is owed: it is queued, or will be when the present one ends */
	bool in_round;
	unsigned int disk_readers;
	wait_queue_head_t progress; /* woken when @phase changes, or @disk_readers drains */

	/* The worker's. */
	struct paxlog_replica *replica;
	struct timer_list timer;
	struct list_head completed;
	bool stale; /* @status and @network are */
	bool published;
	bool busy; /* anyone may read it */
	unsigned long busy_until; /* in jiffies */
	struct paxlog_status status;
	struct paxlog_network network;
	u32 timeout_ms; /* anyone may read it */
	struct paxlog_histogram commit_latency, disk_latency;

	/* For readers. */
	seqlock_t view_lock;
	struct paxlog_view view;
	wait_queue_head_t readable;
	atomic_t followers; /* readers that have ever waited on @readable */
	struct delayed_work wake_work;
	unsigned long wake_pause; /* in jiffies; written by @wake_work */
	atomic_t large_buffers;
};

/* Counts time in suspend, so that deadlines keep their meaning across it. */
static inline u64 paxlog_now_us(void)
{
	return ktime_to_us(ktime_get_boottime());
}

/* The wait in force for a caller that asked for @timeout_ms, or for the default with 0. */
static inline u32 paxlog_node_timeout_ms(const struct paxlog_node *node, u32 timeout_ms)
{
	return timeout_ms ?: READ_ONCE(node->timeout_ms);
}

/* 0 while the node is running, and otherwise what its users get. */
static inline int paxlog_node_error(const struct paxlog_node *node)
{
	/* Pairs with the worker's release, which publishes @archive and the first view. */
	return paxlog_result_errno(smp_load_acquire(&node->refusal));
}

static inline void paxlog_node_view(const struct paxlog_node *node, struct paxlog_view *view)
{
	unsigned int seq;

	do {
		seq = read_seqbegin(&node->view_lock);
		*view = node->view;
	} while (read_seqretry(&node->view_lock, seq));
}

/* Claims the device at @path for a zeroed @node. A failure may set @why, and only needs free. */
int paxlog_node_open(struct paxlog_node *node, const char *path, struct net *ns,
		     void (*changed)(struct paxlog_node *node), const char **why);
/* Before start: listens as @params would, so that a busy port is found before any formatting. */
void paxlog_node_try_listen(struct paxlog_node *node, const struct paxlog_params *params);
int paxlog_node_start(struct paxlog_node *node, const struct paxlog_params *params);
/* Returns the listener's state once it is known, with the transport's sentence; or -EINTR. */
int paxlog_node_wait_listening(struct paxlog_node *node, char text[PAXLOG_NET_TEXT_SIZE]);
/* Waits killably for @phase or a later one. Returns 0, -ETIME or -EINTR. */
int paxlog_node_wait_phase(struct paxlog_node *node, enum paxlog_phase phase, long timeout);
/* Any number of times. */
void paxlog_node_stop(struct paxlog_node *node);
/* Stops it, or returns why not. With @force, locks are no reason: their holders die. */
const char *paxlog_node_try_stop(struct paxlog_node *node, bool force);
/* Returns 0, -ETIME or -EINTR. A healthy disk is waited for even after a fatal signal. */
int paxlog_node_wait_stopped(struct paxlog_node *node, long timeout);
void paxlog_node_close(struct paxlog_node *node);
void paxlog_node_free(struct paxlog_node *node);

/* Hands @job to the worker, or says why not. */
enum paxlog_result paxlog_node_enqueue(struct paxlog_node *node, struct paxlog_job *job);
/*
 * Runs @fn on the worker, with @status and @network fresh, and returns what it returns; or -ENODEV
 * before start and after close. Unlike a lock, this never makes the worker wait for a caller that
 * is throttled or preempted.
 */
int paxlog_node_call(struct paxlog_node *node, int (*fn)(struct paxlog_node *node, void *arg),
		     void *arg);
/* For cursors: as paxlog_bdev_read(), unless the node has stopped. */
int paxlog_node_read(struct paxlog_node *node, u64 block, u32 count, void *data);

#endif
