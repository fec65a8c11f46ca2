// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/kthread.h>
#include <uapi/linux/sched/types.h>

#include "node/hold.h"
#include "node/node.h"

/* Looking often needs no timer that follows the lease, and notices a resume at once. */
#define ENFORCE_US (50 * USEC_PER_MSEC)
/* How long closing goes on killing. The others wait the lease out in any case. */
#define CLOSE_WAIT HZ

static bool machine_sleeping;

static bool ends_within(const struct paxlog_warden *warden, u64 margin_us)
{
	lockdep_assert_held(&warden->lock);
	return paxlog_now_us() + margin_us >= warden->tenure.until_us;
}

/* SIGTERM comes when a quarter of the lease is left. */
static bool in_danger(const struct paxlog_warden *warden)
{
	return ends_within(warden, warden->tenure.lease_us / 4);
}

static void hand_to_thread(struct paxlog_warden *warden, struct paxlog_hold *hold)
{
	hold->dying = true;
	refcount_inc(&hold->users);
	list_move_tail(&hold->link, &warden->doomed);
	wake_up(&warden->wake);
}

static void doom(struct paxlog_warden *warden, struct paxlog_hold *hold)
{
	WRITE_ONCE(hold->doomed, true);
	hand_to_thread(warden, hold);
	if (hold->lost)
		hold->lost(hold->context);
	wake_up_all(&hold->wait);
}

static void warn(struct paxlog_warden *warden, struct paxlog_hold *hold)
{
	WRITE_ONCE(hold->warned, true);
	list_move_tail(&hold->link, &warden->warned);
	paxlog_victim_warn(&hold->victim);
	wake_up_all(&hold->wait);
}

static struct paxlog_hold *first_hold(struct list_head *list)
{
	return list_first_entry_or_null(list, struct paxlog_hold, link);
}

/* Does the most urgent thing for one hold. Returns false if there is nothing to do. */
static bool judge_one(struct paxlog_warden *warden)
{
	struct paxlog_hold *safe = first_hold(&warden->safe);
	struct paxlog_hold *any = first_hold(&warden->warned) ?: safe;

	if (any && (warden->shut || ends_within(warden, ENFORCE_US)))
		doom(warden, any);
	else if (safe && in_danger(warden))
		warn(warden, safe);
	else
		return false;
	return true;
}

static void condemn(struct paxlog_warden *warden)
{
	struct paxlog_hold *hold;

	/* The lock is dropped between holds, since there can be very many. */
	for (bool more = true; more; cond_resched()) {
		spin_lock(&warden->lock);
		more = judge_one(warden);
		hold = first_hold(&warden->doomed);
		if (hold)
			list_move_tail(&hold->link, &warden->dying);
		spin_unlock(&warden->lock);
		if (!hold)
			continue;
		paxlog_victim_condemn(&hold->victim, &warden->condemned);
		warden->condemned_us = paxlog_now_us();
		more = true;
	}
}

static void bury(struct paxlog_warden *warden, struct paxlog_hold *hold)
{
	bool closed;

	paxlog_victim_forget(&hold->victim, &warden->condemned);
	spin_lock(&warden->lock);
	list_del_init(&hold->link);
	warden->holds--;
	hold->dying = false;
	closed = hold->closed;
	spin_unlock(&warden->lock);
	if (closed)
		paxlog_hold_unlock(hold);
	paxlog_hold_put(hold);
}

static void enforce(struct paxlog_warden *warden)
{
	struct paxlog_hold *hold, *next;

	condemn(warden);
	paxlog_victims_kill(&warden->condemned);
	list_for_each_entry_safe(hold, next, &warden->dying, link) {
		if (!paxlog_victim_lingers(&hold->victim))
			bury(warden, hold);
		cond_resched();
	}
}

/* Most processes die at once and free their lock, but one that is stuck can take for ever. */
static ktime_t pause_of(const struct paxlog_warden *warden)
{
	u64 pause_us = ENFORCE_US;

	if (!list_empty(&warden->dying))
		pause_us = (paxlog_now_us() - warden->condemned_us) / 4;
	return ns_to_ktime(clamp_t(u64, pause_us, USEC_PER_MSEC, ENFORCE_US) * NSEC_PER_USEC);
}

static int watch(void *data)
{
	struct paxlog_warden *warden = data;

	while (!kthread_should_stop()) {
		enforce(warden);
		spin_lock(&warden->lock);
		WRITE_ONCE(warden->idle, !warden->holds);
		spin_unlock(&warden->lock);
		wait_event_interruptible(warden->wake,
					 !READ_ONCE(warden->idle) || kthread_should_stop());
		/* The timer wheel can be left to ksoftirqd, which a real-time task starves. */
		wait_event_interruptible_hrtimeout(
			warden->wake, !list_empty(&warden->doomed) || kthread_should_stop(),
			pause_of(warden));
	}
	return 0;
}

bool paxlog_warden_starves(struct paxlog_node *node)
{
	struct paxlog_warden *warden = &node->warden;
	bool starves;

	spin_lock(&warden->lock);
	starves = warden->tenure.armed && ends_within(warden, 0);
	spin_unlock(&warden->lock);
	return starves;
}

void paxlog_wardens_set_sleeping(bool sleeping)
{
	/* Orders this before the caller's look at each watchdog. */
	smp_store_mb(machine_sleeping, sleeping);
}

bool paxlog_wardens_sleeping(void)
{
	return READ_ONCE(machine_sleeping);
}

static int admit_locked(struct paxlog_warden *warden, struct paxlog_hold *hold)
{
	int err = paxlog_node_error(hold->node);

	if (err || warden->sealed)
		return err ?: -ENODEV;
	if (paxlog_wardens_sleeping())
		return -EBUSY;
	if (hold->state != PAXLOG_LOCK_HELD || in_danger(warden))
		return -EHOSTUNREACH;
	list_add_tail(&hold->link, &warden->safe);
	warden->holds++;
	if (warden->idle) {
		WRITE_ONCE(warden->idle, false);
		wake_up(&warden->wake);
	}
	return 0;
}

int paxlog_warden_admit(struct paxlog_hold *hold)
{
	struct paxlog_warden *warden = &hold->node->warden;
	int err;

	spin_lock(&warden->lock);
	err = admit_locked(warden, hold);
	spin_unlock(&warden->lock);
	return err;
}

static bool is_watched(const struct paxlog_hold *hold)
{
	return !hold->dying && !list_empty(&hold->link);
}

bool paxlog_warden_dismiss(struct paxlog_hold *hold)
{
	struct paxlog_warden *warden = &hold->node->warden;
	bool dying;

	spin_lock(&warden->lock);
	hold->closed = true;
	if (is_watched(hold) && paxlog_victim_lingers(&hold->victim)) {
		hand_to_thread(warden, hold);
	} else if (is_watched(hold)) {
		list_del_init(&hold->link);
		warden->holds--;
	}
	dying = hold->dying;
	spin_unlock(&warden->lock);
	return dying;
}

void paxlog_warden_on_lock(struct paxlog_hold *hold)
{
	struct paxlog_warden *warden = &hold->node->warden;

	spin_lock(&warden->lock);
	/* Pairs with the waiter's acquire, and publishes the token and the result. */
	smp_store_release(&hold->state, hold->lock.state);
	if (hold->state == PAXLOG_LOCK_LAPSED && is_watched(hold))
		doom(warden, hold);
	spin_unlock(&warden->lock);
	wake_up_all(&hold->wait);
}

static void on_tenure(struct paxlog_host *host, const struct paxlog_tenure *tenure)
{
	struct paxlog_warden *warden = &container_of(host, struct paxlog_node, host)->warden;

	spin_lock(&warden->lock);
	warden->tenure = *tenure;
	spin_unlock(&warden->lock);
}

bool paxlog_warden_busy(struct paxlog_node *node)
{
	struct paxlog_warden *warden = &node->warden;
	bool busy;

	spin_lock(&warden->lock);
	busy = paxlog_warden_at_stake(warden);
	spin_unlock(&warden->lock);
	return busy;
}

bool paxlog_warden_seal(struct paxlog_node *node, bool force)
{
	struct paxlog_warden *warden = &node->warden;
	bool sealed;

	spin_lock(&warden->lock);
	warden->sealed |= force || !warden->holds;
	sealed = warden->sealed;
	spin_unlock(&warden->lock);
	return sealed;
}

int paxlog_warden_open(struct paxlog_node *node)
{
	/* Not sched_set_fifo(): a holder that spins at a higher priority would outlive its lock. */
	const struct sched_attr highest = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};
	struct paxlog_warden *warden = &node->warden;

	node->host.lock = paxlog_hold_changed;
	node->host.tenure = on_tenure;
	init_waitqueue_head(&warden->wake);
	spin_lock_init(&warden->lock);
	mutex_init(&warden->arm_lock);
	xa_init(&warden->user_counts);
	INIT_LIST_HEAD(&warden->dying);
	INIT_LIST_HEAD(&warden->asking);
	INIT_LIST_HEAD(&warden->leaving);
	INIT_LIST_HEAD(&warden->safe);
	INIT_LIST_HEAD(&warden->warned);
	INIT_LIST_HEAD(&warden->doomed);
	warden->thread = kthread_run(watch, warden, "paxlog-warden");
	if (IS_ERR(warden->thread))
		return PTR_ERR(warden->thread);
	sched_setattr_nocheck(warden->thread, &highest);
	return 0;
}

/* Only with an empty inbox, since from then on each owner lets go of its hold by itself. */
static bool try_shut(struct paxlog_warden *warden)
{
	spin_lock(&warden->lock);
	warden->shut = list_empty(&warden->asking) && list_empty(&warden->leaving);
	spin_unlock(&warden->lock);
	return warden->shut;
}

void paxlog_warden_close(struct paxlog_node *node)
{
	struct paxlog_warden *warden = &node->warden;
	unsigned long deadline = jiffies + CLOSE_WAIT;
	struct paxlog_hold *hold;

	kthread_stop(warden->thread);
	while (!try_shut(warden))
		paxlog_holds_deliver(node);

	enforce(warden);
	while (!list_empty(&warden->dying) && time_before(jiffies, deadline)) {
		fsleep(USEC_PER_MSEC);
		enforce(warden);
	}
	while ((hold = first_hold(&warden->dying)))
		bury(warden, hold);
	xa_destroy(&warden->user_counts);
}
