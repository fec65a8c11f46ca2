// SPDX-License-Identifier: GPL-2.0
/*
 * Finding damage and repairing it, a chunk at a time: for a reader that has met some, for
 * PAXLOG_OP_VERIFY, and slowly all the time.
 *
 * Archive blocks come from any peer. Everything before the archive is rewritten from memory.
 */
#include "replica/internal.h"
#include "store/sector.h"

#define PACE_US USEC_PER_SEC
#define SLOW_LANE_US (8 * USEC_PER_SEC)
#define PAST_META U64_MAX

static void read_blocks(struct paxlog_replica *r, u32 which, u64 place, u32 count, void *data)
{
	paxlog_disk_start(&r->store.disk, &r->scrub.io[which], PAXLOG_IO_READ, place, count, data);
}

static void start_pass(struct paxlog_scrub *scrub)
{
	scrub->place = 0;
	scrub->block = 0;
	scrub->unrepaired = 0;
}

void paxlog_scrub_hurry(struct paxlog_replica *r)
{
	r->scrub.hurried = true;
	r->scrub.in_pass = false;
	start_pass(&r->scrub);
}

/* The first block from @place on that holds metadata: a checkpoint's unused end holds none. */
static u64 next_meta(const struct paxlog_store *store, u64 place)
{
	for (u32 copy = 0; copy < 2; copy++) {
		u64 start = paxlog_checkpoint_at(&store->layout, copy);
		u64 end = paxlog_checkpoint_at(&store->layout, copy + 1);

		if (place >= start + store->checkpoint.durable_blocks && place < end)
			place = end;
	}
	return place;
}

/* Reads up to a chunk. A read stays within the journal or before it, as their repairs differ. */
static void begin_meta(struct paxlog_replica *r)
{
	const struct paxlog_layout *layout = &r->store.layout;
	struct paxlog_scrub *scrub = &r->scrub;
	u64 first = next_meta(&r->store, scrub->place);
	u64 limit = first < layout->journal_at ? layout->journal_at : layout->archive_at;
	u64 end = min(first + layout->chunk_blocks, limit);

	scrub->generation = r->store.checkpoint.durable_generation;
	read_blocks(r, 0, first, end - first, scrub->buffer);
	scrub->place = end == layout->archive_at ? PAST_META : end;
	scrub->step = PAXLOG_SCRUB_META;
}

static void check_meta(struct paxlog_replica *r)
{
	const struct paxlog_io *io = &r->scrub.io[0];
	struct paxlog_store *store = &r->store;
	bool journal = io->block >= store->layout.journal_at;

	/* A checkpoint that came between has rewritten all of this anyway. */
	if (!journal && (store->checkpoint.buffer ||
			 store->checkpoint.durable_generation != r->scrub.generation))
		return;
	if (!paxlog_store_check(store, io->block, io->count, io->data))
		return;
	paxlog_mark(metadata_rewritten);
	r->checkpoint_wanted = true;
	if (journal)
		store->journal.rewrite_until = store->journal.head + store->layout.journal_blocks;
}

/* The blocks on either side are read too: they say which entries any damage holds. */
static void begin_chunk(struct paxlog_replica *r, u64 block)
{
	const struct paxlog_layout *layout = &r->store.layout;
	struct paxlog_fetch *fetch = &r->scrub.fetch;
	u64 first = max(block & ~(u64)(layout->chunk_blocks - 1), paxlog_apply_tail_block(r));

	fetch->blocks = (struct paxlog_block *)r->scrub.buffer + 1;
	paxlog_fetch_aim(r, fetch, first, r->store.archive.written);
	read_blocks(r, 0, paxlog_archive_place(layout, first), fetch->count, fetch->blocks);
	read_blocks(r, 1, paxlog_archive_place(layout, first - 1), 1, fetch->blocks - 1);
	read_blocks(r, 2, paxlog_archive_place(layout, first + fetch->count), 1,
		    fetch->blocks + fetch->count);
	r->scrub.step = PAXLOG_SCRUB_READ;
}

static void check_chunk(struct paxlog_replica *r)
{
	struct paxlog_fetch *fetch = &r->scrub.fetch;

	for (u32 i = 0; i < fetch->count; i++) {
		u64 number = fetch->first + i;

		if (paxlog_block_valid(&r->store.layout, &fetch->blocks[i], number)) {
			fetch->missing &= ~(1ULL << i);
		} else if (paxlog_archive_peek(&r->store.archive, number, &fetch->blocks[i])) {
			fetch->missing &= ~(1ULL << i);
			fetch->unwritten |= 1ULL << i;
		}
	}
	paxlog_fetch_prune(r, fetch);
	r->scrub.turn = 0;
	r->scrub.step = PAXLOG_SCRUB_ASK;
}

static u32 count_bits(u64 bits)
{
	return hweight32((u32)bits) + hweight32(bits >> 32);
}

/* Another peer may have the blocks, so one that is silent or never drains is passed over. */
static bool worth_waiting(struct paxlog_replica *r, const struct paxlog_fetch *fetch)
{
	if (!paxlog_due(r, fetch->retry_us))
		return true;
	return paxlog_router_hears(r, fetch->peer) && !paxlog_fetch_lost(r, fetch) &&
	       !paxlog_due(r, fetch->retry_us + SLOW_LANE_US);
}

/* Asks one peer after another. Returns true once the chunk is whole, or there is nobody left. */
static bool repair_chunk(struct paxlog_replica *r)
{
	struct paxlog_scrub *scrub = &r->scrub;
	struct paxlog_fetch *fetch = &scrub->fetch;
	u32 unwritten = count_bits(fetch->unwritten);
	bool written;
	u64 peer;

	if (fetch->token && worth_waiting(r, fetch))
		return false;
	fetch->token = 0;
	written = (!unwritten && !scrub->writing) || paxlog_fetch_write(r, fetch);
	scrub->writing = !written;
	scrub->repaired += unwritten - count_bits(fetch->unwritten);
	if (!written)
		return false;
	paxlog_fetch_prune(r, fetch);
	peer = fetch->missing ? paxlog_contacts_next(r, &scrub->turn) : 0;
	if (peer) {
		paxlog_mark(block_asked_of_peer);
		paxlog_fetch_ask(r, fetch, peer);
	}
	return !peer;
}

static void finish_chunk(struct paxlog_replica *r)
{
	struct paxlog_scrub *scrub = &r->scrub;
	const struct paxlog_fetch *fetch = &scrub->fetch;
	struct paxlog_request *request, *next;

	paxlog_damage_record(r, fetch);
	if (scrub->in_pass)
		scrub->unrepaired += count_bits(fetch->missing);
	list_for_each_entry_safe(request, next, &scrub->repairs, link) {
		u64 i = request->value - fetch->first;

		if (request->number && i < fetch->count)
			paxlog_request_finish(r, request,
					      fetch->missing >> i & 1 ? PAXLOG_DAMAGED : PAXLOG_OK);
	}
}

/* Returns true once the chunk in hand is done with. */
static bool continue_chunk(struct paxlog_replica *r)
{
	struct paxlog_scrub *scrub = &r->scrub;

	if (scrub->io[0].busy || scrub->io[1].busy || scrub->io[2].busy)
		return false;
	if (scrub->step == PAXLOG_SCRUB_META)
		check_meta(r);
	if (scrub->step == PAXLOG_SCRUB_READ)
		check_chunk(r);
	if (scrub->step == PAXLOG_SCRUB_ASK) {
		if (!repair_chunk(r))
			return false;
		finish_chunk(r);
	}
	scrub->step = PAXLOG_SCRUB_IDLE;
	return true;
}

/* The block that a reader waits for, or known damage that a new link may cure; or U64_MAX. */
static u64 urgent_block(struct paxlog_replica *r)
{
	struct paxlog_scrub *scrub = &r->scrub;
	struct paxlog_request *request, *next;
	u64 block = U64_MAX;

	list_for_each_entry_safe(request, next, &scrub->repairs, link) {
		/* Only a read that begins after the request can answer it. */
		request->number = 1;
		if (request->value < paxlog_apply_tail_block(r) ||
		    request->value >= r->store.archive.written)
			paxlog_request_finish(r, request, PAXLOG_OK);
		else if (block == U64_MAX)
			block = request->value;
	}
	if (block != U64_MAX)
		return block;

	paxlog_damage_prune(r);
	for (u32 i = 0; i < scrub->damage_count; i++) {
		if (scrub->damage[i].block >= scrub->retry_from) {
			block = scrub->damage[i].block;
			scrub->retry_from = (block | (r->store.layout.chunk_blocks - 1)) + 1;
			return block;
		}
	}
	scrub->retry_from = U64_MAX;
	return U64_MAX;
}

/* Whether a checkpoint, or a lap of the journal, that repairs metadata is not yet on disk. */
static bool rewrites_pending(const struct paxlog_replica *r)
{
	const struct paxlog_store *store = &r->store;
	/* The head has already passed a batch that is in flight. */
	u32 in_flight = paxlog_journal_busy(store) ? store->layout.batch_blocks : 0;

	return r->checkpoint_wanted || store->checkpoint.buffer ||
	       store->journal.head < store->journal.rewrite_until + in_flight;
}

static void finish_pass(struct paxlog_replica *r)
{
	struct paxlog_scrub *scrub = &r->scrub;
	struct paxlog_request *request;

	list_for_each_entry(request, &scrub->verifying, link)
		request->value = scrub->unrepaired;
	paxlog_requests_expire(r, &scrub->verifying, U64_MAX, PAXLOG_OK);
	scrub->hurried = false;
	scrub->next_us = paxlog_after(r, list_empty(&scrub->verifies) ? PACE_US : 1);
	start_pass(scrub);
}

/* Whether the pass has a next chunk to read now. */
static bool pass_is_due(struct paxlog_replica *r)
{
	struct paxlog_scrub *scrub = &r->scrub;

	if (list_empty(&scrub->verifying) && !list_empty(&scrub->verifies)) {
		list_splice_tail_init(&scrub->verifies, &scrub->verifying);
		paxlog_scrub_hurry(r);
	}
	if (!scrub->hurried && !paxlog_due(r, scrub->next_us))
		return false;
	scrub->block = max(scrub->block, paxlog_apply_tail_block(r));
	if (scrub->place != PAST_META || scrub->block < r->store.archive.written)
		return true;
	if (!rewrites_pending(r))
		finish_pass(r);
	return false;
}

void paxlog_scrub_run(struct paxlog_replica *r)
{
	struct paxlog_scrub *scrub = &r->scrub;
	u64 block;

	if (scrub->step != PAXLOG_SCRUB_IDLE && !continue_chunk(r))
		return;
	block = urgent_block(r);
	if (block == U64_MAX && !pass_is_due(r)) {
		vfree(scrub->buffer);
		scrub->buffer = NULL;
		return;
	}
	if (!scrub->buffer)
		scrub->buffer = paxlog_blocks_alloc(r->store.layout.chunk_blocks + 2);
	if (!scrub->buffer) {
		paxlog_after(r, PAXLOG_RETRY_US);
		return;
	}

	scrub->in_pass = block == U64_MAX;
	if (!scrub->in_pass) {
		begin_chunk(r, block);
		return;
	}
	scrub->next_us = r->now_us + PACE_US;
	if (scrub->place != PAST_META) {
		begin_meta(r);
	} else {
		begin_chunk(r, scrub->block);
		scrub->block = scrub->fetch.first + scrub->fetch.count;
	}
}
