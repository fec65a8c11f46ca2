// SPDX-License-Identifier: GPL-2.0
/* The store's lifetime, and the formatting of a device. */
#include "store/internal.h"

void paxlog_store_init(struct paxlog_store *store, struct paxlog_log *log, u32 nonce)
{
	store->log = log;
	store->nonce = nonce;
	paxlog_disk_init(&store->disk);
}

void paxlog_store_release(struct paxlog_store *store)
{
	for (size_t i = 0; i < ARRAY_SIZE(store->scratch); i++) {
		vfree(store->scratch[i]);
		store->scratch[i] = NULL;
	}
	store->state = (struct paxlog_bytes){};
}

void paxlog_store_free(struct paxlog_store *store)
{
	paxlog_store_release(store);
	paxlog_archive_free(&store->archive);
	vfree(store->checkpoint.buffer);
	vfree(store->journal.buffer);
}

bool paxlog_store_allocate(struct paxlog_store *store)
{
	store->journal.buffer = vzalloc((size_t)store->layout.batch_blocks * PAXLOG_BLOCK_SIZE);
	if (store->journal.buffer &&
	    paxlog_archive_init(&store->archive, &store->layout, &store->disk))
		return true;
	paxlog_disk_fail(&store->disk, PAXLOG_NO_MEMORY);
	return false;
}

void *paxlog_store_scratch(struct paxlog_store *store, u32 which, u32 blocks)
{
	vfree(store->scratch[which]);
	store->scratch[which] = vzalloc((size_t)blocks * PAXLOG_BLOCK_SIZE);
	if (!store->scratch[which])
		paxlog_disk_fail(&store->disk, PAXLOG_NO_MEMORY);
	return store->scratch[which];
}

/*
 * Lap 0 fills the journal with valid old sectors, which recovery can tell from damaged ones. The
 * buffer is new, so their data is all zeroes.
 */
static void format_journal(struct paxlog_io *io)
{
	struct paxlog_store *store = container_of(io, struct paxlog_store, io);
	const struct paxlog_layout *layout = &store->layout;
	struct paxlog_journal *journal = &store->journal;
	u32 blocks = min_t(u64, layout->batch_blocks, layout->journal_blocks - journal->head);

	if (!blocks) {
		journal->tail = journal->head;
		store->loaded = true;
		return;
	}

	paxlog_run_seal(layout, PAXLOG_REGION_JOURNAL, journal->buffer, journal->head, blocks);
	paxlog_disk_start(&store->disk, io, PAXLOG_IO_WRITE, layout->journal_at + journal->head,
			  blocks, journal->buffer);
	journal->head += blocks;
}

void paxlog_store_format(struct paxlog_store *store)
{
	void *zeroes = paxlog_store_scratch(store, 0, PAXLOG_SUPER_BLOCKS);

	memcpy(store->super.magic, PAXLOG_MAGIC, sizeof(store->super.magic));
	store->super.format = cpu_to_le32(PAXLOG_FORMAT);
	store->super.block_size = cpu_to_le32(PAXLOG_BLOCK_SIZE);
	if (!zeroes || !paxlog_store_allocate(store))
		return;
	/*
	 * An earlier log's superblocks go first, so that a crash cannot leave half of it to open.
	 */
	store->io.done = format_journal;
	paxlog_disk_start(&store->disk, &store->io, PAXLOG_IO_WRITE_FUA, 0, PAXLOG_SUPER_BLOCKS,
			  zeroes);
}

void paxlog_store_run(struct paxlog_store *store)
{
	if (!store->loaded || store->disk.failure)
		return;
	paxlog_checkpoint_run(store);
	paxlog_journal_run(store);
	paxlog_archive_run(&store->archive);
}

bool paxlog_store_damaged(const struct paxlog_store *store)
{
	bool witness = le32_to_cpu(store->super.flags) & PAXLOG_SUPER_WITNESS;

	return store->log->amnesia || (!witness && paxlog_log_damaged(store->log));
}

static u32 check_block(const struct paxlog_store *store, u64 block, const void *data)
{
	const struct paxlog_checkpoint *checkpoint = &store->checkpoint;
	const struct paxlog_layout *layout = &store->layout;
	const struct paxlog_sector *sectors = data;
	bool journal = block >= layout->journal_at;
	u32 bad = 0, at;

	if (block < PAXLOG_SUPER_BLOCKS)
		return (u32)block % PAXLOG_SUPER_STRIDE == 0 && !paxlog_super_valid(data);
	at = journal ? block - layout->journal_at :
		       (u32)(block - PAXLOG_SUPER_BLOCKS) % layout->checkpoint_blocks;
	if (!journal && at >= checkpoint->durable_blocks)
		return 0;
	for (u32 i = 0, index = at * PAXLOG_BLOCK_SECTORS; i < PAXLOG_BLOCK_SECTORS; i++, index++)
		bad += journal ?
			       !paxlog_sector_in_journal(layout, &sectors[i], index) :
			       !paxlog_sector_in_checkpoint(layout, &sectors[i],
							    checkpoint->durable_generation, index);
	return bad;
}

u32 paxlog_store_check(const struct paxlog_store *store, u64 block, u32 count, const u8 *data)
{
	u32 bad = 0;

	for (u32 i = 0; i < count; i++)
		bad += check_block(store, block + i, data + (size_t)i * PAXLOG_BLOCK_SIZE);
	return bad;
}
