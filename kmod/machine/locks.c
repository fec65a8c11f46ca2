// SPDX-License-Identifier: GPL-2.0
#include <linux/xxhash.h>

#include "machine/internal.h"

#define BUCKETS_MIN 16U
#define SPARES_KEPT 16

void paxlog_locks_init(struct paxlog_locks *locks)
{
	INIT_LIST_HEAD(&locks->claims);
	INIT_LIST_HEAD(&locks->spare_queues);
	INIT_LIST_HEAD(&locks->spare_claims);
}

static struct list_head *name_bucket(const struct paxlog_locks *locks, const void *name,
				     size_t size)
{
	return &locks->buckets[xxh64(name, size, locks->seed) & (locks->bucket_count - 1)];
}

static struct list_head *token_bucket(const struct paxlog_locks *locks, u64 token)
{
	u32 hash = xxh64(&token, sizeof(token), locks->seed);

	return &locks->buckets[locks->bucket_count + (hash & (locks->bucket_count - 1))];
}

static struct paxlog_claim *first_in(const struct list_head *list)
{
	return list_empty(list) ? NULL : list_first_entry(list, struct paxlog_claim, in_queue);
}

static bool rehash(struct paxlog_locks *locks, u32 count)
{
	struct list_head *buckets =
		kvcalloc(2 * count, sizeof(*buckets), GFP_KERNEL | __GFP_NOWARN);
	struct paxlog_claim *claim;

	if (!buckets)
		return false;
	for (u32 i = 0; i < 2 * count; i++)
		INIT_LIST_HEAD(&buckets[i]);
	kvfree(locks->buckets);
	locks->buckets = buckets;
	locks->bucket_count = count;
	list_for_each_entry(claim, &locks->claims, in_order) {
		struct paxlog_queue *queue = claim->queue;

		list_add(&claim->link, token_bucket(locks, claim->token));
		if (claim == first_in(&queue->holders))
			list_add(&queue->link,
				 name_bucket(locks, queue->name, strlen(queue->name)));
	}
	return true;
}

static void free_spares(struct paxlog_locks *locks, u32 keep)
{
	for (; locks->spares > keep; locks->spares--) {
		struct paxlog_queue *queue =
			list_first_entry(&locks->spare_queues, struct paxlog_queue, link);
		struct paxlog_claim *claim =
			list_first_entry(&locks->spare_claims, struct paxlog_claim, link);

		list_del(&queue->link);
		list_del(&claim->link);
		kvfree(queue);
		kvfree(claim);
	}
}

bool paxlog_locks_reserve(struct paxlog_locks *locks, u32 count)
{
	u32 buckets = max(locks->bucket_count, BUCKETS_MIN);

	free_spares(locks, count + SPARES_KEPT);
	while (2 * buckets < locks->count + count)
		buckets *= 2;
	if (count && buckets != locks->bucket_count && !rehash(locks, buckets))
		return false;
	for (; locks->spares < count; locks->spares++) {
		struct paxlog_queue *queue = kvmalloc(sizeof(*queue), GFP_KERNEL | __GFP_NOWARN);
		struct paxlog_claim *claim = kvmalloc(sizeof(*claim), GFP_KERNEL | __GFP_NOWARN);

		if (!queue || !claim) {
			kvfree(queue);
			kvfree(claim);
			return false;
		}
		list_add(&queue->link, &locks->spare_queues);
		list_add(&claim->link, &locks->spare_claims);
	}
	return true;
}

struct paxlog_claim *paxlog_locks_find(const struct paxlog_locks *locks, u64 token)
{
	struct paxlog_claim *claim;

	if (!locks->count)
		return NULL;
	list_for_each_entry(claim, token_bucket(locks, token), link)
		if (claim->token == token)
			return claim;
	return NULL;
}

static struct paxlog_queue *find_queue(const struct paxlog_locks *locks, struct paxlog_bytes name)
{
	struct paxlog_queue *queue;

	list_for_each_entry(queue, name_bucket(locks, name.data, name.size), link)
		if (!memcmp(queue->name, name.data, name.size) && !queue->name[name.size])
			return queue;
	return NULL;
}

static bool compatible(const struct paxlog_queue *queue, bool shared)
{
	const struct paxlog_claim *holder = first_in(&queue->holders);

	return !holder || (shared && holder->shared);
}

struct paxlog_claim *paxlog_locks_add(struct paxlog_locks *locks, struct paxlog_bytes name,
				      u64 token, int slot, u32 pid, u8 flags)
{
	struct paxlog_queue *spare =
		list_first_entry(&locks->spare_queues, struct paxlog_queue, link);
	struct paxlog_claim *claim =
		list_first_entry(&locks->spare_claims, struct paxlog_claim, link);
	struct paxlog_queue *queue = find_queue(locks, name);
	bool shared = flags & PAXLOG_CLAIM_SHARED;
	bool held = !queue || (list_empty(&queue->waiters) && compatible(queue, shared));

	if (!held && (flags & PAXLOG_CLAIM_TRY))
		return NULL;
	locks->spares--;
	list_del(&spare->link);
	list_del(&claim->link);
	if (queue) {
		kvfree(spare);
	} else {
		queue = spare;
		memset(queue->name, 0, sizeof(queue->name));
		memcpy(queue->name, name.data, name.size);
		INIT_LIST_HEAD(&queue->holders);
		INIT_LIST_HEAD(&queue->waiters);
		list_add(&queue->link, name_bucket(locks, name.data, name.size));
	}

	*claim = (struct paxlog_claim){
		.queue = queue,
		.token = token,
		.pid = pid,
		.slot = slot,
		.shared = shared,
		.held = held,
	};
	list_add(&claim->link, token_bucket(locks, token));
	list_add_tail(&claim->in_queue, held ? &queue->holders : &queue->waiters);
	list_add_tail(&claim->in_order, &locks->claims);
	locks->count++;
	locks->counts[slot]++;
	return claim;
}

static void drop(struct paxlog_locks *locks, struct paxlog_claim *claim, struct paxlog_sink *sink)
{
	struct paxlog_queue *queue = claim->queue;

	locks->count--;
	locks->counts[claim->slot]--;
	list_del(&claim->link);
	list_del(&claim->in_queue);
	list_del(&claim->in_order);
	kvfree(claim);

	while ((claim = first_in(&queue->waiters)) && compatible(queue, claim->shared)) {
		list_move_tail(&claim->in_queue, &queue->holders);
		claim->held = true;
		if (claim->owner && sink && sink->granted)
			sink->granted(sink, claim);
	}
	if (list_empty(&queue->holders)) {
		list_del(&queue->link);
		kvfree(queue);
	}
}

/* Newest first, so that none of the member's waiters is granted on the way. */
void paxlog_locks_drop_member(struct paxlog_locks *locks, int slot, struct paxlog_sink *sink)
{
	struct list_head *at = locks->claims.prev;

	while (locks->counts[slot]) {
		struct paxlog_claim *claim = list_entry(at, struct paxlog_claim, in_order);

		at = at->prev;
		if (claim->slot == slot)
			drop(locks, claim, sink);
	}
}

void paxlog_locks_free(struct paxlog_locks *locks)
{
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		paxlog_locks_drop_member(locks, slot, NULL);
	free_spares(locks, 0);
	kvfree(locks->buckets);
}

bool paxlog_lock_name_valid(struct paxlog_bytes name)
{
	return name.size && name.size < PAXLOG_LOCK_NAME_SIZE && !memchr(name.data, 0, name.size);
}

enum paxlog_result paxlog_do_lock(struct paxlog_call *call)
{
	struct paxlog_machine *machine = call->machine;
	const struct paxlog_op_lock *args = call->args;
	const struct paxlog_claim *claim;

	if (!*call->locks_left || !paxlog_lock_name_valid(call->rest))
		return PAXLOG_MALFORMED;
	--*call->locks_left;
	if (!paxlog_lease_held(call, le64_to_cpu(args->lease)))
		return PAXLOG_LOCK_LOST;
	if (machine->locks.count >= machine->locks_max)
		return PAXLOG_TOO_MANY_LOCKS;
	claim = paxlog_locks_add(&machine->locks, call->rest, machine->ledger.tokens + 1,
				 call->slot, le32_to_cpu(args->pid), args->flags);
	if (!claim)
		return PAXLOG_LOCK_BUSY;
	call->value = ++machine->ledger.tokens;
	return claim->held ? PAXLOG_OK : PAXLOG_QUEUED;
}

enum paxlog_result paxlog_do_unlock(struct paxlog_call *call)
{
	const struct paxlog_op_unlock *args = call->args;
	struct paxlog_locks *locks = &call->machine->locks;
	struct paxlog_claim *claim = paxlog_locks_find(locks, le64_to_cpu(args->token));

	if (!claim || claim->slot != call->slot)
		return PAXLOG_UNCHANGED;
	drop(locks, claim, call->sink);
	return PAXLOG_OK;
}
