// SPDX-License-Identifier: GPL-2.0
/* Writing the journal. A batch is its header, its entries, zeroes, and its header again. */
#include "store/internal.h"

#define FRAMING (2 * sizeof(struct paxlog_batch_header))

bool paxlog_journal_busy(const struct paxlog_store *store)
{
	return store->journal.io[0].busy || store->journal.io[1].busy;
}

/* Whatever was submitted is now durable. A truncation since then has lowered that mark too. */
void paxlog_journal_synced(struct paxlog_log *log)
{
	log->durable = log->submitted;
	log->ballot_durable = !log->ballot_writes_owed;
	if (!paxlog_point_newer(log->claim, paxlog_log_point(log, log->durable)))
		log->claim = (struct paxlog_point){};
}

static void written(struct paxlog_store *store, const struct paxlog_io *io)
{
	struct paxlog_disk *disk = &store->disk;

	if (paxlog_journal_busy(store))
		return;
	disk->latency_us = (7 * disk->latency_us + disk->now_us - io->started_us) / 8;
	paxlog_journal_synced(store->log);
}

static void first_part_written(struct paxlog_io *io)
{
	written(container_of(io, struct paxlog_store, journal.io[0]), io);
}

static void second_part_written(struct paxlog_io *io)
{
	written(container_of(io, struct paxlog_store, journal.io[1]), io);
}

static void encode(struct paxlog_store *store, u64 through, u32 blocks)
{
	u32 at, trailer = blocks * PAXLOG_RUN_BLOCK_DATA - sizeof(struct paxlog_batch_header);
	const struct paxlog_log *log = store->log;
	struct paxlog_batch_header header;
	void *run = store->journal.buffer;

	paxlog_batch_describe(log, log->submitted, through, &header);
	at = paxlog_run_put(run, 0, &header, sizeof(header));
	at = paxlog_batch_put(log, log->submitted, through, run, at);
	paxlog_run_put(run, at, NULL, trailer - at);
	paxlog_run_put(run, trailer, &header, sizeof(header));
	paxlog_run_seal(&store->layout, PAXLOG_REGION_JOURNAL, run, store->journal.head, blocks);
}

static void submit(struct paxlog_store *store, u32 blocks)
{
	const struct paxlog_layout *layout = &store->layout;
	struct paxlog_journal *journal = &store->journal;
	u32 at = paxlog_mod(journal->head, layout->journal_blocks);
	u32 first = min(blocks, layout->journal_blocks - at);

	journal->io[0].done = first_part_written;
	journal->io[1].done = second_part_written;
	paxlog_disk_start(&store->disk, &journal->io[0], PAXLOG_IO_WRITE_FUA,
			  layout->journal_at + at, first, journal->buffer);
	if (first < blocks)
		paxlog_disk_start(&store->disk, &journal->io[1], PAXLOG_IO_WRITE_FUA,
				  layout->journal_at, blocks - first,
				  journal->buffer + (size_t)first * PAXLOG_BLOCK_SIZE);
	journal->head += blocks;
}

void paxlog_journal_run(struct paxlog_store *store)
{
	const struct paxlog_layout *layout = &store->layout;
	struct paxlog_journal *journal = &store->journal;
	bool rewriting = journal->head < journal->rewrite_until;
	struct paxlog_log *log = store->log;
	u64 through = log->submitted;
	u32 room, blocks;

	if (!journal->open || paxlog_journal_busy(store) ||
	    (log->submitted == log->intact && !log->ballot_writes_owed && !rewriting))
		return;

	room = min_t(u64, journal->tail + layout->journal_blocks - journal->head,
		     layout->batch_blocks);
	if (room)
		through = paxlog_log_fit(log, log->submitted, log->intact,
					 room * PAXLOG_RUN_BLOCK_DATA - FRAMING);
	if (!room || (through == log->submitted && through < log->intact)) {
		paxlog_mark(journal_full);
		return;
	}

	blocks = paxlog_run_blocks(paxlog_log_bytes(log, log->submitted, through) + FRAMING);
	if (rewriting)
		blocks = room;
	encode(store, through, blocks);
	submit(store, blocks);
	log->submitted = through;
	log->cut = false;
	if (log->ballot_writes_owed)
		log->ballot_writes_owed--;
}
