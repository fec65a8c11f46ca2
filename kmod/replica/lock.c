// SPDX-License-Identifier: GPL-2.0
/*
 * This member's locks. Each has at most one request in the log at a time, with no deadline, so its
 * fate is always learnt; or else its lease lapses, and the lock goes with that.
 */
#include "replica/internal.h"

static void set_state(struct paxlog_replica *r, struct paxlog_lock *lock,
		      enum paxlog_lock_state state)
{
	lock->state = state;
	r->host->lock(r->host, lock);
}

static void finish(struct paxlog_replica *r, struct paxlog_lock *lock, enum paxlog_result result)
{
	list_del(&lock->link);
	lock->result = result;
	set_state(r, lock, PAXLOG_LOCK_DONE);
}

static void set_owner(struct paxlog_replica *r, const struct paxlog_lock *lock, void *owner)
{
	struct paxlog_claim *claim = paxlog_locks_find(&r->machine->locks, lock->token);

	if (claim)
		claim->owner = owner;
}

/* A grant counts only while the lease that asked for it holds. */
static void deliver(struct paxlog_replica *r, struct paxlog_lock *lock)
{
	if (lock->lease == r->holder.number && r->now_us < r->holder.until_us)
		set_state(r, lock, PAXLOG_LOCK_HELD);
}

void paxlog_lock_granted(struct paxlog_sink *sink, struct paxlog_claim *claim)
{
	paxlog_mark(lock_handed_on);
	deliver(container_of(sink, struct paxlog_replica, sink), claim->owner);
	claim->owner = NULL;
}

static void watch(struct paxlog_replica *r, struct paxlog_lock *lock)
{
	struct paxlog_claim *claim = paxlog_locks_find(&r->machine->locks, lock->token);

	if (claim && claim->held)
		deliver(r, lock);
	else if (claim)
		claim->owner = lock;
}

void paxlog_locks_relink(struct paxlog_replica *r)
{
	struct paxlog_lock *lock;

	list_for_each_entry(lock, &r->holder.locks, link)
		if (lock->state == PAXLOG_LOCK_WAITING && !lock->busy)
			watch(r, lock);
}

static void released(struct paxlog_replica *r, struct paxlog_request *request)
{
	finish(r, container_of(request, struct paxlog_lock, request), PAXLOG_OK);
}

static void release(struct paxlog_replica *r, struct paxlog_lock *lock)
{
	struct paxlog_op_unlock *args = (void *)lock->body;

	set_owner(r, lock, NULL);
	args->token = cpu_to_le64(lock->token);
	lock->busy = true;
	paxlog_request_own(r, &lock->request, PAXLOG_OP_UNLOCK, args, sizeof(*args), released);
}

static void answered(struct paxlog_replica *r, struct paxlog_request *request)
{
	struct paxlog_lock *lock = container_of(request, struct paxlog_lock, request);

	lock->busy = false;
	if (r->phase != PAXLOG_PHASE_RUNNING) {
		finish(r, lock, r->stopped_by);
	} else if (lock->lease != r->holder.number || request->result == PAXLOG_LOCK_LOST) {
		finish(r, lock, lock->unwanted ? PAXLOG_OK : PAXLOG_NO_QUORUM);
	} else if (paxlog_result_errno(request->result)) {
		finish(r, lock, request->result);
	} else {
		lock->token = request->value;
		if (lock->unwanted) {
			release(r, lock);
			return;
		}
		watch(r, lock);
		if (lock->state == PAXLOG_LOCK_ASKING)
			set_state(r, lock, PAXLOG_LOCK_WAITING);
	}
}

static void ask(struct paxlog_replica *r, struct paxlog_lock *lock)
{
	size_t size = strnlen(lock->name, sizeof(lock->name));
	struct paxlog_op_lock *args = (void *)lock->body;

	lock->lease = r->holder.number;
	*args = (struct paxlog_op_lock){ cpu_to_le64(lock->lease), cpu_to_le32(lock->pid),
					 lock->flags };
	memcpy(lock->body + sizeof(*args), lock->name, size);
	lock->busy = true;
	list_move_tail(&lock->link, &r->holder.locks);
	paxlog_request_own(r, &lock->request, PAXLOG_OP_LOCK, args, sizeof(*args) + size, answered);
}

void paxlog_locks_start(struct paxlog_replica *r, enum paxlog_result result)
{
	struct paxlog_lock *lock, *next;

	list_for_each_entry_safe(lock, next, &r->holder.new_locks, link) {
		if (result)
			finish(r, lock, result);
		else
			ask(r, lock);
	}
}

/* The others free these claims when they have waited the lease out. */
void paxlog_locks_lapse(struct paxlog_replica *r)
{
	struct paxlog_lock *lock, *next;

	list_for_each_entry_safe(lock, next, &r->holder.locks, link) {
		if (lock->busy) {
			lock->request.deadline_us = r->now_us;
			r->expiry_us = min(r->expiry_us, paxlog_after(r, 1));
		} else if (lock->state == PAXLOG_LOCK_HELD) {
			set_state(r, lock, PAXLOG_LOCK_LAPSED);
		} else if (lock->state != PAXLOG_LOCK_LAPSED) {
			set_owner(r, lock, NULL);
			finish(r, lock, PAXLOG_NO_QUORUM);
		}
	}
}

/* Holders keep their locks until the tenure runs out, which the host enforces by itself. */
void paxlog_locks_stop(struct paxlog_replica *r)
{
	struct paxlog_lock *lock, *next;

	paxlog_locks_start(r, r->stopped_by);
	list_for_each_entry_safe(lock, next, &r->holder.locks, link)
		if (lock->state == PAXLOG_LOCK_WAITING)
			finish(r, lock, r->stopped_by);
		else
			list_del_init(&lock->link);
}

void paxlog_replica_lock(struct paxlog_replica *r, struct paxlog_lock *lock)
{
	lock->state = PAXLOG_LOCK_ASKING;
	lock->token = 0;
	lock->lease = 0;
	lock->busy = false;
	lock->unwanted = false;
	list_add_tail(&lock->link, &r->holder.new_locks);
	if (r->consensus.witness || r->holder.barred)
		finish(r, lock, r->holder.barred ? PAXLOG_BARRED : PAXLOG_IS_WITNESS);
}

void paxlog_replica_unlock(struct paxlog_replica *r, struct paxlog_lock *lock)
{
	lock->unwanted = true;
	if (lock->busy)
		return;
	if (r->phase == PAXLOG_PHASE_RUNNING && lock->lease && lock->lease == r->holder.number)
		release(r, lock);
	else
		finish(r, lock, PAXLOG_OK);
}

u32 paxlog_replica_locks(const struct paxlog_replica *r, u64 after, struct paxlog_lock_status *out,
			 u32 count)
{
	const struct paxlog_locks *locks;
	const struct paxlog_claim *claim;
	const struct list_head *at;
	u32 listed = 0;

	if (!r->machine)
		return 0;
	locks = &r->machine->locks;
	claim = paxlog_locks_find(locks, after);
	for (at = claim ? claim->in_order.next : locks->claims.next;
	     at != &locks->claims && listed < count; at = at->next) {
		claim = list_entry(at, struct paxlog_claim, in_order);
		if (claim->token <= after)
			continue;
		out[listed] = (struct paxlog_lock_status){
			.token = claim->token,
			.pid = claim->pid,
			.shared = claim->shared,
			.held = claim->held,
		};
		memcpy(out[listed].name, claim->queue->name, sizeof(out->name));
		memcpy(out[listed++].node, r->machine->roster.members[claim->slot].name,
		       sizeof(out->node));
	}
	return listed;
}
