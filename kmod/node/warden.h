/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A node's held locks and its watchdog. The warden acts on the tenure that the replica last gave
 * it, from work items of its own, so it goes on when the replica is stalled or has stopped.
 */
#ifndef _PAXLOG_NODE_WARDEN_H
#define _PAXLOG_NODE_WARDEN_H

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/uidgid.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "fence/victim.h"
#include "replica/replica.h"

struct paxlog_node;

/* One lock, from the asking until both its owner and the replica are done with it. */
struct paxlog_hold {
	struct paxlog_lock lock; /* the worker's, once it has been asked for */
	struct paxlog_node *node;
	refcount_t users;
	wait_queue_head_t wait;
	struct paxlog_victim victim;
	/* For a module's lock. Runs once, under the warden's lock. */
	void (*lost)(void *context);
	void *context;
	kuid_t user;
	bool limited; /* counts toward its user's share */

	/* Under the warden's lock; each may be peeked at. */
	struct list_head link;
	enum paxlog_lock_state state;
	bool warned;
	bool doomed;
	bool closed;
};

struct paxlog_warden {
	struct workqueue_struct *workqueue;
	struct delayed_work enforce_work;
	struct delayed_work feed_work;
	struct xarray user_counts; /* the worker's */

	spinlock_t lock; /* the fields down to @shut */
	struct paxlog_tenure tenure;
	struct list_head safe;
	struct list_head warned;
	struct list_head doomed; /* to be killed */
	struct list_head lingering; /* closed and killed, but with processes left */
	bool shut;

	struct mutex arm_lock; /* also orders arming against stopping the node */
	struct file *watchdog; /* under @arm_lock, and constant while @feed_work can run */
};

int paxlog_warden_open(struct paxlog_node *node);
/* Kills every holder that is left. The replica has stopped, and the watchdog is disarmed. */
void paxlog_warden_close(struct paxlog_node *node);
/* Whether anything is held, or the watchdog runs. */
bool paxlog_warden_busy(struct paxlog_node *node);
void paxlog_warden_feed(struct paxlog_node *node);

/* For hold.c. Returns false, and does nothing, if the lease is too near its end. */
bool paxlog_warden_admit(struct paxlog_hold *hold);
/* For hold.c. Returns true if the warden will unlock it, once its cgroup is empty. */
bool paxlog_warden_dismiss(struct paxlog_hold *hold);
void paxlog_warden_on_lock(struct paxlog_hold *hold);

#endif
