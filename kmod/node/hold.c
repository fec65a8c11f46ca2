// SPDX-License-Identifier: GPL-2.0
#include "node/hold.h"
#include "node/inbox.h"

/* One user, even on every member at once, gets at most half of the cluster's locks. */
#define USER_SHARES (2 * PAXLOG_MEMBERS_MAX)
#define RELEASE_WAIT HZ

struct paxlog_hold *paxlog_hold_create(struct paxlog_node *node, const char *name, u8 flags)
{
	struct paxlog_hold *hold = kzalloc(sizeof(*hold), GFP_KERNEL_ACCOUNT);

	if (!hold)
		return ERR_PTR(-ENOMEM);
	if (strscpy(hold->lock.name, name, sizeof(hold->lock.name)) <= 0) {
		kfree(hold);
		return ERR_PTR(-EINVAL);
	}
	hold->lock.flags = flags;
	hold->node = node;
	refcount_set(&hold->users, 1);
	init_waitqueue_head(&hold->wait);
	INIT_LIST_HEAD(&hold->link);
	return hold;
}

void paxlog_hold_put(struct paxlog_hold *hold)
{
	if (refcount_dec_and_test(&hold->users)) {
		paxlog_victim_release(&hold->victim);
		kfree(hold);
	}
}

static int count_for_user(struct paxlog_hold *hold, int change, unsigned long limit)
{
	struct xarray *counts = &hold->node->warden.user_counts;
	unsigned long user = __kuid_val(hold->user), count;

	if (!hold->limited)
		return 0;
	count = xa_to_value(xa_load(counts, user)) + change;
	if (count > limit)
		return -ENOLCK;
	return xa_err(xa_store(counts, user, count ? xa_mk_value(count) : NULL, GFP_KERNEL));
}

void paxlog_hold_changed(struct paxlog_host *host, struct paxlog_lock *lock)
{
	struct paxlog_hold *hold = container_of(lock, struct paxlog_hold, lock);

	paxlog_warden_on_lock(hold);
	if (lock->state == PAXLOG_LOCK_DONE) {
		count_for_user(hold, -1, ULONG_MAX);
		paxlog_hold_put(hold);
	}
}

static void refuse(struct paxlog_hold *hold, enum paxlog_result result)
{
	hold->limited = false;
	hold->lock.state = PAXLOG_LOCK_DONE;
	hold->lock.result = result;
	paxlog_hold_changed(&hold->node->host, &hold->lock);
}

static void deliver_lock(struct paxlog_node *node, struct paxlog_hold *hold, bool closed)
{
	int err;

	if (closed) {
		refuse(hold, PAXLOG_DOWN);
		return;
	}
	err = count_for_user(hold, 1, node->status.locks_max / USER_SHARES);
	if (err)
		refuse(hold, err == -ENOLCK ? PAXLOG_TOO_MANY_LOCKS : PAXLOG_NO_MEMORY);
	else
		paxlog_replica_lock(node->replica, &hold->lock);
}

static void deliver_unlock(struct paxlog_node *node, struct paxlog_hold *hold, bool closed)
{
	if (hold->lock.state == PAXLOG_LOCK_DONE)
		return;
	/* A replica that has been closed never lets go by itself, nor looks at the lock again. */
	if (closed)
		refuse(hold, PAXLOG_DOWN);
	else
		paxlog_replica_unlock(node->replica, &hold->lock);
}

void paxlog_holds_deliver(struct paxlog_node *node)
{
	struct paxlog_warden *warden = &node->warden;
	/* Once, or a hold that the replica has just been given could be freed under it. */
	bool closed = READ_ONCE(node->closed);
	struct paxlog_hold *hold, *next;
	LIST_HEAD(asking);
	LIST_HEAD(leaving);

	/* Whoever adds to these asks for another round afterwards. */
	if (list_empty(&warden->asking) && list_empty(&warden->leaving))
		return;
	spin_lock(&warden->lock);
	list_splice_init(&warden->asking, &asking);
	list_splice_init(&warden->leaving, &leaving);
	spin_unlock(&warden->lock);

	list_for_each_entry_safe(hold, next, &asking, asking)
		deliver_lock(node, hold, closed);
	list_for_each_entry_safe(hold, next, &leaving, leaving) {
		deliver_unlock(node, hold, closed);
		paxlog_hold_put(hold);
	}
}

/* Returns false once the node is closed. */
static bool post(struct paxlog_hold *hold, struct list_head *link, struct list_head *inbox)
{
	struct paxlog_warden *warden = &hold->node->warden;
	bool open;

	spin_lock(&warden->lock);
	open = !warden->shut;
	if (open) {
		refcount_inc(&hold->users);
		list_add_tail(link, inbox);
	}
	spin_unlock(&warden->lock);
	paxlog_inbox_kick(hold->node);
	return open;
}

void paxlog_hold_unlock(struct paxlog_hold *hold)
{
	if (!post(hold, &hold->leaving, &hold->node->warden.leaving))
		deliver_unlock(hold->node, hold, true);
}

static enum paxlog_lock_state state_of(const struct paxlog_hold *hold)
{
	/* Pairs with paxlog_warden_on_lock(). */
	return smp_load_acquire(&hold->state);
}

static int await(struct paxlog_hold *hold, u32 answer_ms, long wait)
{
	unsigned long start = jiffies;
	long left;

	left = wait_event_interruptible_timeout(hold->wait, state_of(hold) != PAXLOG_LOCK_ASKING,
						msecs_to_jiffies(answer_ms));
	if (left <= 0)
		return left ? -EINTR : -EHOSTUNREACH;
	if (wait != MAX_SCHEDULE_TIMEOUT)
		wait = max_t(long, wait - (jiffies - start), 0);
	left = wait_event_interruptible_timeout(hold->wait, state_of(hold) != PAXLOG_LOCK_WAITING,
						wait);
	if (left <= 0)
		return left ? -EINTR : -EAGAIN;
	return 0;
}

int paxlog_hold_acquire(struct paxlog_hold *hold, u32 answer_ms, long wait,
			enum paxlog_result *result)
{
	int err = paxlog_node_error(hold->node);

	if (err)
		return err;
	if (!post(hold, &hold->asking, &hold->node->warden.asking))
		return -ENODEV;
	err = await(hold, paxlog_node_timeout_ms(hold->node, answer_ms), wait);
	if (!err && state_of(hold) == PAXLOG_LOCK_DONE) {
		*result = hold->lock.result;
		return paxlog_result_errno(*result);
	}
	err = err ?: paxlog_warden_admit(hold);
	if (err)
		paxlog_hold_unlock(hold);
	return err;
}

void paxlog_hold_release(struct paxlog_hold *hold, bool wait)
{
	if (!paxlog_warden_dismiss(hold))
		paxlog_hold_unlock(hold);
	if (wait && !paxlog_node_error(hold->node))
		wait_event_killable_timeout(hold->wait, state_of(hold) == PAXLOG_LOCK_DONE,
					    RELEASE_WAIT);
	paxlog_hold_put(hold);
}
