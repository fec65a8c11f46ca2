// SPDX-License-Identifier: GPL-2.0
/* A node's lifecycle. node.h argues why the steps are safe in this order. */
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "compat.h"
#include "node/inbox.h"
#include "node/worker.h"

#define JOB_BYTES_MAX SZ_16M
/* Until the replica has loaded its settings. */
#define TIMEOUT_DEFAULT_MS (10 * MSEC_PER_SEC)
/* Enough for a healthy disk to write the last checkpoint. */
#define STOP_GRACE (2 * HZ)

int paxlog_node_open(struct paxlog_node *node, const char *path, struct net *ns,
		     void (*changed)(struct paxlog_node *node), const char **why)
{
	int err;

	spin_lock_init(&node->lock);
	seqlock_init(&node->view_lock);
	init_waitqueue_head(&node->progress);
	init_waitqueue_head(&node->readable);
	paxlog_budget_init(&node->budget, JOB_BYTES_MAX);
	paxlog_worker_init(node);
	node->changed = changed;
	node->refusal = PAXLOG_DOWN;
	node->timeout_ms = TIMEOUT_DEFAULT_MS;
	node->view.first.seq = 1;
	node->view.next.seq = 1;

	err = paxlog_bdev_open(&node->disk, path, paxlog_inbox_io_done, why);
	if (err)
		return err;
	if (paxlog_worker_open(node))
		goto close_disk;
	node->net = paxlog_net_create(ns, &paxlog_worker_net_ops, node);
	if (!node->net)
		goto close_worker;
	if (paxlog_warden_open(node))
		goto destroy_net;
	return 0;

destroy_net:
	paxlog_net_destroy(node->net);
close_worker:
	paxlog_worker_close(node);
close_disk:
	paxlog_bdev_close(&node->disk);
	return -ENOMEM;
}

int paxlog_node_wait_listening(struct paxlog_node *node, char text[PAXLOG_NET_TEXT_SIZE])
{
	int err;

	/* The transport reports by asking for a round, and before start there are none. */
	while ((err = paxlog_net_listen_error(node->net, text)) == -EINPROGRESS) {
		if (fatal_signal_pending(current))
			return -EINTR;
		fsleep(USEC_PER_MSEC);
	}
	return err;
}

void paxlog_node_try_listen(struct paxlog_node *node, const struct paxlog_params *params)
{
	struct paxlog_network *network = &node->network;

	memcpy(network->cluster_id, params->cluster_id, sizeof(network->cluster_id));
	memcpy(network->key, params->key, sizeof(network->key));
	memcpy(network->old_key, params->key, sizeof(network->old_key));
	network->self.id = cpu_to_le64(params->id);
	network->self.addr = params->addr;
	paxlog_net_configure(node->net, network);
}

int paxlog_node_start(struct paxlog_node *node, const struct paxlog_params *params)
{
	node->replica = paxlog_replica_create(&node->host, params, paxlog_now_us());
	if (!node->replica)
		return -ENOMEM;

	spin_lock_irq(&node->lock);
	node->started = true;
	spin_unlock_irq(&node->lock);
	paxlog_inbox_kick(node);
	return 0;
}

static int wait_result(long left)
{
	if (left > 0)
		return 0;
	return left ? -EINTR : -ETIME;
}

/* Under the lock, so that whoever sees a phase also sees the refusal that goes with it. */
static bool has_reached(struct paxlog_node *node, enum paxlog_phase phase)
{
	bool reached;

	spin_lock_irq(&node->lock);
	reached = node->phase >= phase;
	spin_unlock_irq(&node->lock);
	return reached;
}

int paxlog_node_wait_phase(struct paxlog_node *node, enum paxlog_phase phase, long timeout)
{
	return wait_result(
		wait_event_killable_timeout(node->progress, has_reached(node, phase), timeout));
}

static int stop_replica(struct paxlog_node *node, void *unused)
{
	if (node->status.phase < PAXLOG_PHASE_STOPPING)
		paxlog_replica_stop(node->replica);
	return 0;
}

void paxlog_node_stop(struct paxlog_node *node)
{
	spin_lock_irq(&node->lock);
	node->stopping = true;
	WRITE_ONCE(node->refusal, PAXLOG_DOWN);
	spin_unlock_irq(&node->lock);
	wake_up_all(&node->readable);
	paxlog_node_call(node, stop_replica, NULL);
}

const char *paxlog_node_try_stop(struct paxlog_node *node, bool force)
{
	const char *objection = NULL;

	/* A disarm holds this for as long as it waits for a quorum. */
	if (!mutex_trylock(&node->warden.arm_lock))
		return "its watchdog is being armed or disarmed; try again afterwards";
	if (node->warden.watchdog)
		objection = "its watchdog would reset this machine; disarm it first";
	else if (!paxlog_warden_seal(node, force))
		objection = "locks are held here; end their holders, or force it to kill them";
	else
		paxlog_node_stop(node);
	mutex_unlock(&node->warden.arm_lock);
	return objection;
}

static bool has_stopped(struct paxlog_node *node)
{
	bool stopped;

	spin_lock_irq(&node->lock);
	stopped = !node->started || (node->phase == PAXLOG_PHASE_STOPPED && !node->disk_readers);
	spin_unlock_irq(&node->lock);
	return stopped;
}

int paxlog_node_wait_stopped(struct paxlog_node *node, long timeout)
{
	long grace = min_t(long, timeout, STOP_GRACE);

	if (wait_event_timeout(node->progress, has_stopped(node), grace))
		return 0;
	return wait_result(
		wait_event_killable_timeout(node->progress, has_stopped(node), timeout - grace));
}

void paxlog_node_close(struct paxlog_node *node)
{
	paxlog_worker_close(node);
	paxlog_warden_close(node);
	paxlog_net_destroy(node->net);
	paxlog_bdev_close(&node->disk);
	memzero_explicit(&node->network, sizeof(node->network));
}

void paxlog_node_free(struct paxlog_node *node)
{
	if (node->replica)
		paxlog_replica_destroy(node->replica);
}

int paxlog_node_read(struct paxlog_node *node, u64 block, u32 count, void *data)
{
	int err;

	spin_lock_irq(&node->lock);
	err = paxlog_node_error(node);
	if (!err)
		node->disk_readers++;
	spin_unlock_irq(&node->lock);
	if (err)
		return err;

	paxlog_bdev_read(&node->disk, block, count, data);

	spin_lock_irq(&node->lock);
	if (!--node->disk_readers && node->stopping)
		wake_up_all(&node->progress);
	spin_unlock_irq(&node->lock);
	return 0;
}
