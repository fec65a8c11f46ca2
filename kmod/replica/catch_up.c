// SPDX-License-Identifier: GPL-2.0
/*
 * State transfer, for a member that needs entries which have left its peers' memory.
 *
 * It fetches a state, then the archive blocks that it lacks up to that state, and then takes the
 * state on with one checkpoint. Until then its own state, vote and log stand untouched: the only
 * thing that a transfer can overwrite is archive data that the cluster has trimmed, and the
 * store's floor is saved first to say so.
 */
#include "replica/internal.h"

static void raise_floor(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	struct paxlog_store *store = &r->store;

	if (msg->first.offset > store->floor.offset)
		store->floor = msg->first;
	store->floor_tail = max(store->floor_tail, min(msg->tail, store->floor.offset));
}

static void drop_state(struct paxlog_catch_up *cu)
{
	paxlog_machine_destroy(cu->machine);
	kvfree(cu->image);
	cu->machine = NULL;
	cu->image = NULL;
	cu->image_index = 0;
	cu->image_done = 0;
}

/* No write from a fetch's buffer may be in flight. */
void paxlog_catch_up_free(struct paxlog_replica *r)
{
	struct paxlog_catch_up *cu = &r->catch_up;

	drop_state(cu);
	for (u32 i = 0; i < PAXLOG_CATCH_UP_WINDOW; i++) {
		vfree(cu->fetches[i].blocks);
		cu->fetches[i] = (struct paxlog_fetch){};
	}
	cu->in_flight = 0;
	cu->asked = cu->written;
	cu->source = 0;
}

static u64 target_block(const struct paxlog_catch_up *cu)
{
	return paxlog_block_of(cu->machine->ledger.next.offset);
}

static bool parse_state(struct paxlog_replica *r)
{
	struct paxlog_catch_up *cu = &r->catch_up;

	cu->open_block = (struct paxlog_bytes){ cu->image, cu->image_size };
	cu->machine = paxlog_machine_create(r->store.layout.entry_max, r->tokens);
	return cu->machine && paxlog_state_load(cu->machine, &cu->point, &cu->open_block) &&
	       cu->point.index > r->log.applied &&
	       target_block(cu) <= paxlog_apply_tail_block(r) + r->store.layout.archive_blocks;
}

void paxlog_catch_up_on_state(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	struct paxlog_catch_up *cu = &r->catch_up;

	if (msg->from != cu->source || cu->machine)
		return;
	if (!msg->offset && paxlog_state_unknown((struct paxlog_bytes){ msg->data, msg->size })) {
		paxlog_replica_halt(r, PAXLOG_UNKNOWN_FORMAT);
		return;
	}
	if (!msg->offset &&
	    msg->total <= paxlog_state_max(r->store.layout.entry_max) +
				  (u64)r->store.layout.locks_max * PAXLOG_CLAIM_BYTES_MAX) {
		drop_state(cu);
		cu->image = kvmalloc(msg->total, GFP_KERNEL | __GFP_NOWARN);
		cu->image_size = msg->total;
		cu->image_index = msg->token;
	}
	if (!cu->image || msg->token != cu->image_index || msg->offset != cu->image_done ||
	    !msg->size || msg->size > cu->image_size - cu->image_done)
		return;
	memcpy(cu->image + cu->image_done, msg->data, msg->size);
	cu->image_done += msg->size;
	raise_floor(r, msg);
	if (cu->image_done < cu->image_size)
		cu->retry_us = 0;
	else if (!parse_state(r))
		drop_state(cu);
}

void paxlog_catch_up_on_blocks(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	for (u32 i = 0; i < PAXLOG_CATCH_UP_WINDOW; i++) {
		struct paxlog_fetch *fetch = &r->catch_up.fetches[i];

		/* A new leader may not have applied this far yet. */
		if (msg->total >= fetch->first + fetch->count && paxlog_fetch_take(r, fetch, msg))
			raise_floor(r, msg);
	}
}

static void ask_for_state(struct paxlog_replica *r)
{
	struct paxlog_catch_up *cu = &r->catch_up;
	struct paxlog_msg msg = {
		.type = PAXLOG_MSG_GET_STATE,
		.token = cu->image_index,
		.offset = cu->image_done,
	};

	if (paxlog_due(r, cu->retry_us) && paxlog_router_drained(r, cu->source, cu->retry_us)) {
		cu->retry_us = paxlog_after(r, 4 * r->consensus.election_us);
		paxlog_router_send(r, cu->source, &msg);
	}
}

static struct paxlog_fetch *nth_fetch(struct paxlog_catch_up *cu, u32 n)
{
	return &cu->fetches[(cu->front + n) % PAXLOG_CATCH_UP_WINDOW];
}

/* Returns true once every block before the state is on disk. */
static bool copy_blocks(struct paxlog_replica *r)
{
	struct paxlog_catch_up *cu = &r->catch_up;
	struct paxlog_fetch *fetch;

	while (cu->in_flight && !(fetch = nth_fetch(cu, 0))->token &&
	       paxlog_fetch_write(r, fetch)) {
		cu->incomplete |= fetch->missing != 0;
		cu->written = fetch->first + fetch->count;
		cu->front++;
		cu->in_flight--;
	}
	for (u32 n = 0; n < cu->in_flight; n++) {
		fetch = nth_fetch(cu, n);
		if (fetch->token && paxlog_fetch_lost(r, fetch))
			paxlog_fetch_ask(r, fetch, cu->source);
	}

	cu->asked = max(cu->asked, paxlog_apply_tail_block(r));
	while (cu->in_flight < PAXLOG_CATCH_UP_WINDOW && cu->asked < target_block(cu)) {
		fetch = nth_fetch(cu, cu->in_flight);
		if (!fetch->blocks)
			fetch->blocks = paxlog_blocks_alloc(r->store.layout.chunk_blocks);
		if (!fetch->blocks) {
			paxlog_after(r, PAXLOG_RETRY_US);
			return false;
		}
		paxlog_fetch_aim(r, fetch, cu->asked, target_block(cu));
		paxlog_fetch_ask(r, fetch, cu->source);
		cu->asked += fetch->count;
		cu->in_flight++;
	}
	return !cu->in_flight;
}

static void install(struct paxlog_replica *r)
{
	struct paxlog_catch_up *cu = &r->catch_up;
	struct paxlog_store *store = &r->store;

	if (paxlog_log_holds(&r->log, cu->point)) {
		r->log.commit = max(r->log.commit, cu->point.index);
	} else if (paxlog_archive_load(&store->archive, cu->machine->ledger.next, cu->open_block)) {
		paxlog_mark(state_installed);
		paxlog_log_skip(&r->log, cu->point);
		paxlog_apply_adopt(r, cu->machine);
		cu->machine = NULL;
		/* Nothing is journalled or acknowledged until a checkpoint holds the new state. */
		store->journal.open = false;
		r->log.ballot_durable = false;
		if (cu->incomplete)
			paxlog_scrub_hurry(r);
		cu->incomplete = false;
	}
	r->mend.source = 0;
	paxlog_consensus_start(&r->consensus);
	paxlog_catch_up_free(r);
}

static u64 wanted_source(const struct paxlog_replica *r)
{
	const struct paxlog_consensus *c = &r->consensus;

	if (c->leader)
		return c->behind ? c->leader : 0;
	return paxlog_router_hears(r, r->mend.source) ? r->mend.source : 0;
}

void paxlog_catch_up_run(struct paxlog_replica *r)
{
	struct paxlog_archive *archive = &r->store.archive;
	struct paxlog_catch_up *cu = &r->catch_up;
	u64 source = wanted_source(r);

	if (cu->source != source) {
		if (archive->io.busy)
			return;
		paxlog_catch_up_free(r);
		cu->source = source;
		cu->retry_us = 0;
	}
	if (!source)
		return;

	/* This member's own blocks go first, since they could share places with the newer ones. */
	archive->wanted = paxlog_archive_head(archive);
	if (cu->own_end != archive->next.offset) {
		cu->own_end = archive->next.offset;
		cu->written = archive->wanted;
		cu->asked = archive->wanted;
	}
	if (!cu->machine)
		ask_for_state(r);
	else if (archive->written == archive->wanted && copy_blocks(r) && !archive->io.busy &&
		 !paxlog_journal_busy(&r->store) && paxlog_checkpoint_ready(&r->store))
		install(r);
}
