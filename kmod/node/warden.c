// SPDX-License-Identifier: GPL-2.0
#include <linux/poll.h>

#include "fence/watchdog.h"
#include "node/hold.h"
#include "node/node.h"

/* Looking often needs no timer that is exact over seconds, and notices a resume at once. */
#define ENFORCE_MS 50
#define FEED_MS 250

static void enforce_in(struct paxlog_warden *warden, unsigned long delay)
{
	lockdep_assert_held(&warden->lock);
	if (warden->shut)
		return;
	if (delay)
		queue_delayed_work(warden->workqueue, &warden->enforce_work, delay);
	else
		mod_delayed_work(warden->workqueue, &warden->enforce_work, 0);
}

static bool ends_within(const struct paxlog_warden *warden, u64 margin_us)
{
	return paxlog_now_us() + margin_us >= warden->tenure.until_us;
}

/* SIGTERM comes when a quarter of the lease is left. */
static bool in_danger(const struct paxlog_warden *warden)
{
	return ends_within(warden, warden->tenure.lease_us / 4);
}

static void doom(struct paxlog_warden *warden, struct paxlog_hold *hold)
{
	WRITE_ONCE(hold->doomed, true);
	list_move_tail(&hold->link, &warden->doomed);
	if (hold->lost)
		hold->lost(hold->context);
	wake_up_all(&hold->wait);
}

static void judge(struct paxlog_warden *warden)
{
	bool over = warden->shut || ends_within(warden, ENFORCE_MS * USEC_PER_MSEC);
	struct paxlog_hold *hold;

	/* One at a time, with the lock dropped between, since there can be very many. */
	while ((over || in_danger(warden)) &&
	       (hold = list_first_entry_or_null(&warden->safe, struct paxlog_hold, link))) {
		WRITE_ONCE(hold->warned, true);
		list_move_tail(&hold->link, &warden->warned);
		paxlog_victim_warn(&hold->victim);
		wake_up_all(&hold->wait);
		cond_resched_lock(&warden->lock);
	}
	while (over &&
	       (hold = list_first_entry_or_null(&warden->warned, struct paxlog_hold, link))) {
		doom(warden, hold);
		cond_resched_lock(&warden->lock);
	}
}

static void kill_doomed(struct paxlog_warden *warden) __must_hold(&warden->lock)
{
	struct paxlog_hold *hold;

	while ((hold = list_first_entry_or_null(&warden->doomed, struct paxlog_hold, link))) {
		list_del_init(&hold->link);
		if (hold->closed)
			list_add_tail(&hold->link, &warden->lingering);
		refcount_inc(&hold->users);
		spin_unlock(&warden->lock);
		paxlog_victim_kill(&hold->victim);
		paxlog_hold_put(hold);
		spin_lock(&warden->lock);
	}
}

static void unlock_emptied(struct paxlog_warden *warden) __must_hold(&warden->lock)
{
	struct paxlog_hold *hold, *next;
	LIST_HEAD(emptied);

	list_for_each_entry_safe(hold, next, &warden->lingering, link)
		if (warden->shut || !paxlog_victim_lingers(&hold->victim))
			list_move_tail(&hold->link, &emptied);
	spin_unlock(&warden->lock);
	list_for_each_entry_safe(hold, next, &emptied, link) {
		paxlog_hold_unlock(hold);
		paxlog_hold_put(hold);
	}
	spin_lock(&warden->lock);
}

static void enforce(struct work_struct *work)
{
	struct paxlog_warden *warden = container_of(work, struct paxlog_warden, enforce_work.work);

	spin_lock(&warden->lock);
	judge(warden);
	kill_doomed(warden);
	unlock_emptied(warden);
	if (!list_empty(&warden->lingering))
		enforce_in(warden, 1);
	else if (!list_empty(&warden->safe) || !list_empty(&warden->warned))
		enforce_in(warden, msecs_to_jiffies(ENFORCE_MS));
	spin_unlock(&warden->lock);
}

static void feed(struct work_struct *work)
{
	struct paxlog_warden *warden = container_of(work, struct paxlog_warden, feed_work.work);
	bool starve;

	spin_lock(&warden->lock);
	starve = warden->tenure.armed && ends_within(warden, 0);
	spin_unlock(&warden->lock);
	if (starve)
		pr_emerg_ratelimited("the lease has ended: the watchdog will reset this machine\n");
	else
		paxlog_watchdog_feed(warden->watchdog);
	queue_delayed_work(warden->workqueue, &warden->feed_work, msecs_to_jiffies(FEED_MS));
}

void paxlog_warden_feed(struct paxlog_node *node)
{
	queue_delayed_work(node->warden.workqueue, &node->warden.feed_work, 0);
}

bool paxlog_warden_admit(struct paxlog_hold *hold)
{
	struct paxlog_warden *warden = &hold->node->warden;
	bool admitted;

	spin_lock(&warden->lock);
	admitted = hold->state == PAXLOG_LOCK_HELD && !warden->shut && !in_danger(warden);
	if (admitted) {
		list_add_tail(&hold->link, &warden->safe);
		enforce_in(warden, msecs_to_jiffies(ENFORCE_MS));
	}
	spin_unlock(&warden->lock);
	return admitted;
}

bool paxlog_warden_dismiss(struct paxlog_hold *hold)
{
	struct paxlog_warden *warden = &hold->node->warden;

	spin_lock(&warden->lock);
	list_del_init(&hold->link);
	hold->closed = !warden->shut && paxlog_victim_lingers(&hold->victim);
	if (hold->closed) {
		refcount_inc(&hold->users);
		list_add_tail(&hold->link, &warden->doomed);
		enforce_in(warden, 0);
	}
	spin_unlock(&warden->lock);
	return hold->closed;
}

void paxlog_warden_on_lock(struct paxlog_hold *hold)
{
	struct paxlog_warden *warden = &hold->node->warden;

	spin_lock(&warden->lock);
	/* Pairs with the waiter's acquire, and publishes the token and the result. */
	smp_store_release(&hold->state, hold->lock.state);
	if (hold->state == PAXLOG_LOCK_LAPSED && !hold->closed && !hold->doomed &&
	    !list_empty(&hold->link)) {
		doom(warden, hold);
		enforce_in(warden, 0);
	}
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
	busy = !list_empty(&warden->safe) || !list_empty(&warden->warned) ||
	       !list_empty(&warden->doomed) || !list_empty(&warden->lingering);
	spin_unlock(&warden->lock);
	return busy || READ_ONCE(warden->watchdog);
}

int paxlog_warden_open(struct paxlog_node *node)
{
	struct paxlog_warden *warden = &node->warden;

	node->host.lock = paxlog_hold_changed;
	node->host.tenure = on_tenure;
	spin_lock_init(&warden->lock);
	mutex_init(&warden->arm_lock);
	xa_init(&warden->user_counts);
	INIT_LIST_HEAD(&warden->safe);
	INIT_LIST_HEAD(&warden->warned);
	INIT_LIST_HEAD(&warden->doomed);
	INIT_LIST_HEAD(&warden->lingering);
	INIT_DELAYED_WORK(&warden->enforce_work, enforce);
	INIT_DELAYED_WORK(&warden->feed_work, feed);
	warden->workqueue =
		alloc_workqueue("paxlog-warden", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return warden->workqueue ? 0 : -ENOMEM;
}

void paxlog_warden_close(struct paxlog_node *node)
{
	struct paxlog_warden *warden = &node->warden;

	spin_lock(&warden->lock);
	warden->shut = true;
	spin_unlock(&warden->lock);
	cancel_delayed_work_sync(&warden->enforce_work);
	enforce(&warden->enforce_work.work);
	destroy_workqueue(warden->workqueue);
	xa_destroy(&warden->user_counts);
}
