/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A node's held locks and its watchdog. The warden acts on the tenure that the replica last gave
 * it, from a real-time thread that waits for nothing but the clock. So it goes on when the replica
 * is stalled or has stopped, and when the machine is short of CPU or memory.
 */
#ifndef _PAXLOG_NODE_WARDEN_H
#define _PAXLOG_NODE_WARDEN_H

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/uidgid.h>
#include <linux/wait.h>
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

	/* In the warden's inbox, each with a reference. */
	struct list_head asking;
	struct list_head leaving;

	/* Under the warden's lock; each may be peeked at. */
	struct list_head link;
	enum paxlog_lock_state state;
	bool warned;
	bool doomed;
	bool dying; /* the thread has a reference, and @link is the thread's */
	bool closed;
};

struct paxlog_warden {
	struct task_struct *thread;
	wait_queue_head_t wake;
	struct xarray user_counts; /* the worker's */

	/* The thread's. */
	struct list_head dying; /* killed, but with processes left */
	struct rb_root condemned; /* their cgroups */
	u64 condemned_us; /* when the last was added */

	spinlock_t lock; /* the fields down to @shut */
	struct paxlog_tenure tenure;
	struct list_head asking; /* for the worker to lock */
	struct list_head leaving; /* for the worker to unlock */
	struct list_head safe;
	struct list_head warned;
	struct list_head doomed; /* for the thread to kill */
	unsigned int holds; /* safe, warned, doomed or dying */
	bool idle; /* the thread sleeps until there is one */
	bool sealed; /* admits no more */
	bool shut;

	struct mutex arm_lock; /* the rest; also orders arming against stopping the node */
	struct file *watchdog; /* constant while @feeder runs */
	struct task_struct *feeder;
};

/* Whether losing the lease would now kill a holder or reset the machine. A hint, unlocked. */
static inline bool paxlog_warden_at_stake(const struct paxlog_warden *warden)
{
	return READ_ONCE(warden->holds) || READ_ONCE(warden->watchdog);
}

int paxlog_warden_open(struct paxlog_node *node);
/* Kills every holder that is left. The worker has finished, and the watchdog is disarmed. */
void paxlog_warden_close(struct paxlog_node *node);
/* Whether anything is held, or the watchdog runs. */
bool paxlog_warden_busy(struct paxlog_node *node);
/* Admits no hold from now on. Without @force it returns false instead, if one is held. */
bool paxlog_warden_seal(struct paxlog_node *node, bool force);
/* Whether the watchdog must be left to fire. */
bool paxlog_warden_starves(struct paxlog_node *node);

/* While set, no node admits a lock or arms. So one that is then found idle stays idle. */
void paxlog_wardens_set_sleeping(bool sleeping);
bool paxlog_wardens_sleeping(void);

/* For hold.c. Does nothing, and says why, unless the hold is granted and its lease is safe. */
int paxlog_warden_admit(struct paxlog_hold *hold);
/* For hold.c. Returns true if the warden will unlock it, once its cgroup is empty. */
bool paxlog_warden_dismiss(struct paxlog_hold *hold);
void paxlog_warden_on_lock(struct paxlog_hold *hold);

#endif
