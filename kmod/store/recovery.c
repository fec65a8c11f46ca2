// SPDX-License-Identifier: GPL-2.0
/*
 * Starting from a device: the superblocks, the checkpoint, then the journal. Each step is the
 * completion of the read before it. Nothing is written.
 */
#include "store/internal.h"

enum {
	FIRST_COPY,
	SECOND_COPY,
	OTHER
};

static struct paxlog_store *store_of(struct paxlog_io *io)
{
	return container_of(io, struct paxlog_store, io);
}

static void read_into(struct paxlog_store *store, u32 scratch, u64 block, u32 count,
		      void (*next)(struct paxlog_io *io))
{
	void *buffer = paxlog_store_scratch(store, scratch, count);

	store->io.done = next;
	if (buffer)
		paxlog_disk_start(&store->disk, &store->io, PAXLOG_IO_READ, block, count, buffer);
}

static void flushed(struct paxlog_io *io)
{
	store_of(io)->loaded = true;
}

static void journal_read(struct paxlog_io *io)
{
	struct paxlog_store *store = store_of(io);
	struct paxlog_log *log = store->log;

	paxlog_disk_fail(&store->disk, paxlog_journal_scan(store, io->data));
	if (log->intact < log->last)
		log->claim = paxlog_log_claimed(log);
	log->submitted = log->intact;
	log->durable = log->intact;
	/* What could be read may have come from a cache, and is about to be relied on. */
	io->done = flushed;
	paxlog_disk_start(&store->disk, io, PAXLOG_IO_FLUSH, 0, 0, NULL);
}

static const struct paxlog_sector *copy_sector(const struct paxlog_store *store, u32 copy, u32 i)
{
	return (const struct paxlog_sector *)store->scratch[copy] + i;
}

/* Counts what each copy lacks of a generation. Returns whether the two have all of it. */
static bool is_whole(const struct paxlog_store *store, u64 generation, u32 sectors, u32 bad[2])
{
	for (u32 i = 0; i < sectors; i++) {
		u32 good = 0;

		for (u32 copy = 0; copy < 2; copy++) {
			if (paxlog_sector_in_checkpoint(&store->layout, copy_sector(store, copy, i),
							generation, i))
				good++;
			else
				bad[copy]++;
		}
		if (!good)
			return false;
	}
	return true;
}

/* The newest whole checkpoint, as one of its sectors, or NULL. */
static const struct paxlog_sector *choose(struct paxlog_store *store)
{
	const struct paxlog_sector *best = NULL;
	u64 tried = 0;

	for (u32 i = 0; i < 2 * PAXLOG_BLOCK_SECTORS; i++) {
		const struct paxlog_sector *sector =
			copy_sector(store, i / PAXLOG_BLOCK_SECTORS, i % PAXLOG_BLOCK_SECTORS);
		u64 generation = le64_to_cpu(sector->run);
		u32 blocks = le32_to_cpu(sector->blocks), bad[2] = {};

		if (generation == tried || generation < store->oldest_generation ||
		    (best && generation <= le64_to_cpu(best->run)) ||
		    blocks > store->checkpoint.blocks ||
		    !paxlog_sector_valid(&store->layout, PAXLOG_REGION_CHECKPOINT, sector))
			continue;
		tried = generation;
		if (!is_whole(store, generation, blocks * PAXLOG_BLOCK_SECTORS, bad))
			continue;
		best = sector;
		store->findings.bad_checkpoint_sectors = bad[0] + bad[1];
		store->checkpoint.first_copy = bad[1] > bad[0];
	}
	return best;
}

/* Packs the checkpoint's bytes at the front of the first copy's buffer. */
static struct paxlog_bytes gather(struct paxlog_store *store, u64 generation, u32 sectors)
{
	for (u32 i = 0; i < sectors; i++) {
		const struct paxlog_sector *sector = copy_sector(store, FIRST_COPY, i);

		if (!paxlog_sector_in_checkpoint(&store->layout, sector, generation, i))
			sector = copy_sector(store, SECOND_COPY, i);
		memmove(store->scratch[FIRST_COPY] + (size_t)i * PAXLOG_SECTOR_DATA, sector->data,
			PAXLOG_SECTOR_DATA);
	}
	return (struct paxlog_bytes){ store->scratch[FIRST_COPY],
				      (size_t)sectors * PAXLOG_SECTOR_DATA };
}

static enum paxlog_result load_checkpoint(struct paxlog_store *store, struct paxlog_bytes bytes)
{
	const struct paxlog_checkpoint_header *header = paxlog_bytes_take(&bytes, sizeof(*header));
	u64 newest = le64_to_cpu(store->super.checkpoint.generation);

	store->state.size = le32_to_cpu(header->state_size);
	store->state.data = paxlog_bytes_take(&bytes, store->state.size);
	if (!store->state.data || le32_to_cpu(header->batch.size) > bytes.size)
		return PAXLOG_BROKEN;
	bytes.size = le32_to_cpu(header->batch.size);
	store->super.checkpoint = *header;
	/* The next generation must outrank every superblock too. */
	store->super.checkpoint.generation =
		cpu_to_le64(max(newest, le64_to_cpu(header->generation)));
	paxlog_log_reset(store->log, paxlog_point_load(header->batch.prev));
	return paxlog_batch_replay(store->log, &header->batch, bytes, false);
}

static void second_copy_read(struct paxlog_io *io)
{
	struct paxlog_store *store = store_of(io);
	const struct paxlog_checkpoint_header *header = &store->super.checkpoint;
	const struct paxlog_sector *best = choose(store);

	if (best) {
		u32 sectors = le32_to_cpu(best->blocks) * PAXLOG_BLOCK_SECTORS;

		paxlog_disk_fail(&store->disk,
				 load_checkpoint(store,
						 gather(store, le64_to_cpu(best->run), sectors)));
	} else {
		/* The state must come from a peer, but what this node promised still stands. */
		paxlog_mark(checkpoint_lost);
		store->findings.checkpoint_lost = true;
		paxlog_batch_claim(store->log, &header->batch);
	}
	store->floor.seq = le64_to_cpu(header->floor_seq);
	store->floor.offset = le64_to_cpu(header->floor_offset);
	store->floor_tail = le64_to_cpu(header->floor_tail);
	read_into(store, SECOND_COPY, store->layout.journal_at, store->layout.journal_blocks,
		  journal_read);
}

static void first_copy_read(struct paxlog_io *io)
{
	struct paxlog_store *store = store_of(io);

	read_into(store, SECOND_COPY, paxlog_checkpoint_at(&store->layout, 1),
		  store->checkpoint.blocks, second_copy_read);
}

/* The first block of each copy says how much of the copies is in use. */
static void head_read(struct paxlog_io *io)
{
	struct paxlog_store *store = store_of(io);
	const struct paxlog_sector *sectors = io->data;
	u32 *blocks = &store->checkpoint.blocks;

	for (u32 i = 0; i < PAXLOG_BLOCK_SECTORS; i++)
		if (paxlog_sector_valid(&store->layout, PAXLOG_REGION_CHECKPOINT, &sectors[i]))
			*blocks = max(*blocks, le32_to_cpu(sectors[i].blocks));
	if (io->block == paxlog_checkpoint_at(&store->layout, 0))
		read_into(store, OTHER, paxlog_checkpoint_at(&store->layout, 1), 1, head_read);
	else
		read_into(store, FIRST_COPY, paxlog_checkpoint_at(&store->layout, 0), *blocks,
			  first_copy_read);
}

static enum paxlog_result load_super(struct paxlog_store *store, const u8 *blocks)
{
	const struct paxlog_super *best = NULL;

	store->oldest_generation = U64_MAX;
	for (u32 copy = 0; copy < PAXLOG_SUPER_COPIES; copy++) {
		const struct paxlog_super *super =
			(const void *)(blocks + copy * PAXLOG_SUPER_STRIDE * PAXLOG_BLOCK_SIZE);
		u64 generation = le64_to_cpu(super->checkpoint.generation);

		if (!paxlog_super_valid(super)) {
			store->findings.bad_supers++;
			continue;
		}
		if (le32_to_cpu(super->format) != PAXLOG_FORMAT || super->features ||
		    (le32_to_cpu(super->flags) & ~PAXLOG_SUPER_FLAGS) ||
		    le32_to_cpu(super->block_size) != PAXLOG_BLOCK_SIZE)
			return PAXLOG_UNKNOWN_FORMAT;
		store->oldest_generation = min(store->oldest_generation, generation);
		if (!best || generation > le64_to_cpu(best->checkpoint.generation)) {
			best = super;
			store->checkpoint.first_supers = !(copy & 1);
		}
	}
	if (!best)
		return PAXLOG_NOT_FORMATTED;
	store->super = *best;
	store->super.name[PAXLOG_NAME_SIZE - 1] = '\0';
	if (!paxlog_layout_load(&store->layout, best) || !best->id ||
	    le32_to_cpu(best->election) > PAXLOG_ELECT_RAFT ||
	    le32_to_cpu(best->retired) >= PAXLOG_RESULTS)
		return PAXLOG_UNKNOWN_FORMAT;
	if (store->layout.archive_at + store->layout.archive_blocks > store->device_blocks)
		return PAXLOG_DEVICE_SHRUNK;
	return PAXLOG_OK;
}

static void supers_read(struct paxlog_io *io)
{
	struct paxlog_store *store = store_of(io);

	paxlog_disk_fail(&store->disk, load_super(store, io->data));
	memzero_explicit(io->data, (size_t)io->count * PAXLOG_BLOCK_SIZE);
	store->checkpoint.blocks = 1;
	if (!store->disk.failure && paxlog_store_allocate(store))
		read_into(store, OTHER, paxlog_checkpoint_at(&store->layout, 0), 1, head_read);
}

void paxlog_store_recover(struct paxlog_store *store, u64 device_blocks)
{
	store->device_blocks = device_blocks;
	if (device_blocks < PAXLOG_SUPER_BLOCKS)
		paxlog_disk_fail(&store->disk, PAXLOG_NOT_FORMATTED);
	else
		read_into(store, OTHER, 0, PAXLOG_SUPER_BLOCKS, supers_read);
}
