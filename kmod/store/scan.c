// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the journal back, and telling a torn write from damage.
 *
 * A sector is new (written since the checkpoint), old (valid, from an earlier lap) or bad. Batches
 * are written one at a time, so a new sector proves that every batch before its own was durable.
 *
 *   a batch that has      and is                  was
 *   only new sectors      anywhere                written whole: replay it
 *   an old sector         the last                torn, so never acknowledged: drop it
 *   anything else         anywhere                damaged: replay what is left, with holes
 *   no readable header    followed by one that is lost, but the later one says what it held
 *   no readable header    followed by none        lost with whatever it promised: amnesia
 *
 * The block after the last batch must show an old sector, or it too may have been a batch.
 */
#include "store/internal.h"

enum age {
	BAD,
	OLD,
	NEW
};

struct scan {
	struct paxlog_store *store;
	const struct paxlog_sector *ring;
	u64 start; /* in blocks, as is @end */
	u64 end;
	bool loss; /* since the last readable header */
};

static const struct paxlog_sector *sector_at(const struct scan *scan, u64 block, u32 index)
{
	u32 sectors = scan->store->layout.journal_blocks * PAXLOG_BLOCK_SECTORS;

	return &scan->ring[paxlog_mod(block * PAXLOG_BLOCK_SECTORS + index, sectors)];
}

static enum age age_of(const struct scan *scan, const struct paxlog_sector *sector)
{
	if (!sector->blocks)
		return BAD;
	return le64_to_cpu(sector->run) < scan->start ? OLD : NEW;
}

/* Marks each bad sector by zeroing its length, and finds the end of the last batch. */
static void survey(struct scan *scan, struct paxlog_sector *ring)
{
	const struct paxlog_layout *layout = &scan->store->layout;

	for (u32 i = 0; i < layout->journal_blocks * PAXLOG_BLOCK_SECTORS; i++) {
		u64 run = le64_to_cpu(ring[i].run), blocks = le32_to_cpu(ring[i].blocks);

		if (!paxlog_sector_in_journal(layout, &ring[i], i) ||
		    (run >= scan->start && run - scan->start > layout->journal_blocks - blocks)) {
			scan->store->findings.bad_journal_sectors++;
			ring[i].blocks = 0;
		} else if (run >= scan->start) {
			scan->end = max(scan->end, run + blocks);
		}
	}
}

static const struct paxlog_sector *find(const struct scan *scan, u64 block, u32 blocks,
					enum age age)
{
	for (u32 i = 0; i < blocks * PAXLOG_BLOCK_SECTORS; i++)
		if (age_of(scan, sector_at(scan, block, i)) == age)
			return sector_at(scan, block, i);
	return NULL;
}

static enum paxlog_result replay(struct scan *scan, u64 run, u32 blocks)
{
	u32 sectors = blocks * PAXLOG_BLOCK_SECTORS, good = 0;
	const struct paxlog_sector *last = sector_at(scan, run, sectors - 1);
	struct paxlog_store *store = scan->store;
	struct paxlog_bytes bytes = { store->journal.buffer };
	const struct paxlog_batch_header *header;
	bool after_loss = scan->loss;

	for (; good < sectors && age_of(scan, sector_at(scan, run, good)) == NEW; good++)
		memcpy(store->journal.buffer + good * PAXLOG_SECTOR_DATA,
		       sector_at(scan, run, good)->data, PAXLOG_SECTOR_DATA);
	bytes.size = (size_t)good * PAXLOG_SECTOR_DATA;
	header = paxlog_bytes_take(&bytes, sizeof(*header));
	if (!header && age_of(scan, last) == NEW) {
		paxlog_mark(batch_header_from_trailer);
		header = (const void *)(last->data + PAXLOG_SECTOR_DATA - sizeof(*header));
	}
	scan->loss = !header;
	if (!header)
		return PAXLOG_OK;

	store->findings.batches++;
	if (store->findings.checkpoint_lost) {
		paxlog_batch_claim(store->log, header);
		return PAXLOG_OK;
	}
	bytes.size = min_t(size_t, bytes.size, le32_to_cpu(header->size));
	return paxlog_batch_replay(store->log, header, bytes, after_loss);
}

enum paxlog_result paxlog_journal_scan(struct paxlog_store *store, struct paxlog_sector *ring)
{
	u64 block = le64_to_cpu(store->super.checkpoint.journal_start);
	struct scan scan = { .store = store, .ring = ring, .start = block, .end = block };
	u32 ring_blocks = store->layout.journal_blocks;

	survey(&scan, ring);
	while (block < scan.end) {
		const struct paxlog_sector *sector = find(&scan, block, scan.end - block, NEW);
		enum paxlog_result result;
		u32 blocks;

		if (!sector || le64_to_cpu(sector->run) < block)
			return PAXLOG_BROKEN;
		scan.loss |= le64_to_cpu(sector->run) > block;
		block = le64_to_cpu(sector->run);
		blocks = le32_to_cpu(sector->blocks);
		if (block + blocks == scan.end && find(&scan, block, blocks, OLD)) {
			paxlog_mark(batch_torn);
			store->findings.torn = true;
			break;
		}
		result = replay(&scan, block, blocks);
		if (result)
			return result;
		block += blocks;
	}

	if (!store->findings.torn && !store->super.checkpoint.closed &&
	    scan.end < scan.start + ring_blocks && !find(&scan, scan.end, 1, OLD))
		scan.loss = true;
	if (scan.loss) {
		paxlog_mark(journal_end_lost);
		store->log->amnesia = true;
	}
	/* Skipping a lap makes every sector old, so nothing dropped here can ever come back. */
	store->journal.head = scan.start + ring_blocks;
	store->journal.tail = store->journal.head;
	if (store->findings.bad_journal_sectors)
		store->journal.rewrite_until = store->journal.head + ring_blocks;
	return PAXLOG_OK;
}
