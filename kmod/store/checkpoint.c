// SPDX-License-Identifier: GPL-2.0
/* Writing a checkpoint: its header, the state, then the entries that are not yet applied. */
#include "store/internal.h"

enum step {
	STEP_FLUSH,
	STEP_FIRST_COPY,
	STEP_FIRST_SUPERS,
	STEP_SECOND_COPY,
	STEP_SECOND_SUPERS,
	STEP_DONE,
};

bool paxlog_checkpoint_due(const struct paxlog_store *store)
{
	const struct paxlog_journal *journal = &store->journal;

	return !journal->open || journal->head - journal->tail >= store->layout.journal_blocks / 2;
}

bool paxlog_checkpoint_ready(const struct paxlog_store *store)
{
	return !store->checkpoint.buffer && (store->journal.open || !paxlog_journal_busy(store));
}

/*
 * The nonce keeps the sectors of an attempt that a crash cut short from passing as those of the
 * next attempt.
 */
static void describe(struct paxlog_store *store, u32 state_size, bool last)
{
	struct paxlog_checkpoint_header *header = &store->super.checkpoint;
	u64 count = (le64_to_cpu(header->generation) >> 32) + 1;

	*header = (struct paxlog_checkpoint_header){
		.generation = cpu_to_le64(count << 32 | store->nonce),
		.journal_start = cpu_to_le64(store->journal.head),
		.floor_seq = cpu_to_le64(store->floor.seq),
		.floor_offset = cpu_to_le64(store->floor.offset),
		.floor_tail = cpu_to_le64(store->floor_tail),
		.state_size = cpu_to_le32(state_size),
		.closed = cpu_to_le32(last),
	};
	paxlog_batch_describe(store->log, store->log->applied, store->log->last, &header->batch);
}

bool paxlog_checkpoint_begin(struct paxlog_store *store, u32 state_size,
			     void (*save)(struct paxlog_store *store, u8 *out), u64 tail, bool last)
{
	struct paxlog_checkpoint_header *header = &store->super.checkpoint;
	struct paxlog_checkpoint *checkpoint = &store->checkpoint;
	u32 fixed = sizeof(*header) + state_size, size;
	struct paxlog_log *log = store->log;
	struct paxlog_super *super;
	u64 through;

	/* Only damage can leave more than fits. What is left out comes back as holes. */
	through = paxlog_log_fit(log, log->applied, log->last,
				 store->layout.checkpoint_blocks * PAXLOG_RUN_BLOCK_DATA - fixed);
	size = paxlog_log_bytes(log, log->applied, through);
	checkpoint->blocks = paxlog_run_blocks(fixed + size);
	checkpoint->buffer = paxlog_blocks_alloc(checkpoint->blocks + 1);
	if (!checkpoint->buffer)
		return false;

	describe(store, state_size, last);
	header->batch.size = cpu_to_le32(size);
	memcpy(checkpoint->buffer, header, sizeof(*header));
	save(store, checkpoint->buffer + sizeof(*header));
	paxlog_run_spread(checkpoint->buffer, paxlog_run_blocks(fixed));
	paxlog_batch_put(log, log->applied, through, checkpoint->buffer, fixed);
	paxlog_run_seal(&store->layout, PAXLOG_REGION_CHECKPOINT, checkpoint->buffer,
			le64_to_cpu(header->generation), checkpoint->blocks);
	super = (void *)(checkpoint->buffer + (size_t)checkpoint->blocks * PAXLOG_BLOCK_SIZE);
	*super = store->super;
	paxlog_super_seal(super);

	checkpoint->step = STEP_FLUSH;
	checkpoint->archive_head = paxlog_archive_head(&store->archive);
	checkpoint->archive_tail = tail;
	checkpoint->opens_journal = !store->journal.open && !last;
	store->archive.wanted = checkpoint->archive_head;
	if (checkpoint->opens_journal) {
		log->submitted = min(log->intact, through);
		log->durable = min(log->durable, log->submitted);
		log->ballot_writes_owed = 0;
		log->cut = false;
	}
	return true;
}

static void finish(struct paxlog_store *store, struct paxlog_super *super)
{
	struct paxlog_checkpoint *checkpoint = &store->checkpoint;

	store->journal.tail = le64_to_cpu(super->checkpoint.journal_start);
	store->archive.limit = checkpoint->archive_tail + store->layout.archive_blocks;
	checkpoint->durable_generation = le64_to_cpu(super->checkpoint.generation);
	checkpoint->durable_blocks = checkpoint->blocks;
	if (checkpoint->opens_journal) {
		store->journal.open = true;
		paxlog_journal_synced(store->log);
	}
	memzero_explicit(checkpoint->buffer, (size_t)(checkpoint->blocks + 1) * PAXLOG_BLOCK_SIZE);
	vfree(checkpoint->buffer);
	checkpoint->buffer = NULL;
}

void paxlog_checkpoint_run(struct paxlog_store *store)
{
	struct paxlog_checkpoint *checkpoint = &store->checkpoint;
	u32 second = checkpoint->step >= STEP_SECOND_COPY;
	struct paxlog_io *io = checkpoint->io;
	void *super;

	if (!checkpoint->buffer || io[0].busy || io[1].busy ||
	    store->archive.written < checkpoint->archive_head)
		return;
	super = checkpoint->buffer + (size_t)checkpoint->blocks * PAXLOG_BLOCK_SIZE;

	switch (checkpoint->step++) {
	case STEP_FLUSH:
		paxlog_disk_start(&store->disk, io, PAXLOG_IO_FLUSH, 0, 0, NULL);
		break;
	case STEP_FIRST_COPY:
	case STEP_SECOND_COPY:
		paxlog_disk_start(&store->disk, io, PAXLOG_IO_WRITE_FUA,
				  paxlog_checkpoint_at(&store->layout,
						       checkpoint->first_copy ^ second),
				  checkpoint->blocks, checkpoint->buffer);
		break;
	case STEP_FIRST_SUPERS:
	case STEP_SECOND_SUPERS:
		for (u32 i = 0; i < PAXLOG_SUPER_COPIES / 2; i++)
			paxlog_disk_start(&store->disk, &io[i], PAXLOG_IO_WRITE_FUA,
					  (2 * i + (checkpoint->first_supers ^ second)) *
						  PAXLOG_SUPER_STRIDE,
					  1, super);
		break;
	default:
		finish(store, super);
	}
}
