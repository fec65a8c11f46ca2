// SPDX-License-Identifier: GPL-2.0
/* The division of a device, and records on their way through the archive and back. */
#include <stdlib.h>

#include "cluster.h"
#include "machine/machine.h"
#include "payload.h"
#include "store/archive.h"
#include "store/sector.h"

#define ENTRIES 1200
#define BUFFER_BLOCKS_MAX 5

static bool plan(struct paxlog_layout *layout, u32 entry_max, u64 blocks)
{
	struct paxlog_super super = { .entry_max = cpu_to_le32(entry_max) };

	return paxlog_layout_plan(&super, blocks) && paxlog_layout_load(layout, &super);
}

static void check_layout(u32 entry_max, u64 blocks)
{
	u32 bundle = paxlog_bundle_max(entry_max);
	struct paxlog_layout l;

	sim_require(plan(&l, entry_max, blocks), nullptr,
		    "%llu blocks are refused for entries of %u", blocks, entry_max);
	sim_expect(l.journal_at == PAXLOG_SUPER_BLOCKS + 2 * l.checkpoint_blocks);
	sim_expect(l.archive_at == l.journal_at + l.journal_blocks);
	sim_expect(blocks - (l.archive_at + l.archive_blocks) < l.chunk_blocks);
	sim_expect(l.archive_blocks % l.chunk_blocks == 0);

	sim_expect(l.batch_blocks * PAXLOG_RUN_BLOCK_DATA >=
		   bundle + 2 * sizeof(struct paxlog_batch_header));
	sim_expect(l.journal_blocks / 2 >= 2 * l.batch_blocks);
	sim_expect(l.tail_max >= bundle);
	sim_expect(l.checkpoint_blocks * PAXLOG_RUN_BLOCK_DATA >=
		   sizeof(struct paxlog_checkpoint_header) + paxlog_state_max(entry_max) +
			   paxlog_tail_bytes(l.tail_max));
	sim_expect(paxlog_capacity_max(l.room) >= paxlog_body_max(entry_max));
	/* A full log, both of its ends partial, leaves space for a bundle before a checkpoint. */
	sim_expect(l.archive_blocks * PAXLOG_BLOCK_DATA >= l.room + bundle + PAXLOG_BLOCK_DATA);
}

/* Every size up to where the journal stops growing and well beyond, then a sample up to 32 PiB. */
SIM_TEST_SEEDS(layout_fits_every_device_from_the_smallest_up, 1)
{
	for (u32 entry_max = PAXLOG_ENTRY_MAX_LOWEST; entry_max <= PAXLOG_ENTRY_MAX;
	     entry_max *= 2) {
		struct paxlog_layout layout;
		u64 blocks = 0;

		while (!plan(&layout, entry_max, blocks))
			sim_expect(++blocks <= PAXLOG_DEVICE_MIN / PAXLOG_BLOCK_SIZE);
		for (; blocks < entry_max / 2; blocks++)
			check_layout(entry_max, blocks);
		for (; blocks < BIT_ULL(43); blocks += blocks / 64 + sim_below(64))
			check_layout(entry_max, blocks);
	}
}

static struct {
	struct paxlog_layout layout;
	struct paxlog_disk disk;
	struct paxlog_archive archive;
	struct paxlog_cursor cursor;
	struct paxlog_view view;
	struct paxlog_block *device;
	struct {
		u64 offset;
		u32 size;
	} entries[ENTRIES + 1];
} world;

static int read_device(struct paxlog_cursor *cursor, u64 block, u32 count, void *data)
{
	sim_expect(block >= world.layout.archive_at && count <= cursor->buffer_blocks);
	sim_expect(block + count <= world.layout.archive_at + world.layout.archive_blocks);
	memcpy(data, &world.device[block], (size_t)count * PAXLOG_BLOCK_SIZE);
	return 0;
}

static void write_out(void)
{
	struct paxlog_io *io = &world.archive.io;

	world.archive.wanted = paxlog_archive_head(&world.archive);
	for (paxlog_archive_run(&world.archive); io->busy; paxlog_archive_run(&world.archive)) {
		list_del(&io->link);
		memcpy(&world.device[io->block], io->data, (size_t)io->count * PAXLOG_BLOCK_SIZE);
		paxlog_disk_complete(&world.disk, io);
	}
}

static void begin_archive(void)
{
	static struct paxlog_block buffer[BUFFER_BLOCKS_MAX];
	u64 blocks = sim_smallest_device() + sim_between(16, 64);

	memset(&world, 0, sizeof(world));
	sim_expect(plan(&world.layout, sim_options.entry_max, blocks));
	world.device = sim_zalloc(blocks * PAXLOG_BLOCK_SIZE);
	paxlog_disk_init(&world.disk);
	sim_expect(paxlog_archive_init(&world.archive, &world.layout, &world.disk));
	world.cursor = (struct paxlog_cursor){
		.archive = &world.archive,
		.read = read_device,
		.buffer = buffer,
		.buffer_blocks = sim_between(1, BUFFER_BLOCKS_MAX),
	};
	world.view.first = world.archive.next;
	world.view.next = world.archive.next;
	paxlog_cursor_rewind(&world.cursor, &world.view);
}

static void end_archive(void)
{
	paxlog_archive_free(&world.archive);
	free(world.device);
}

/* As a restart does: memory is lost, but for the open block. */
static void reload(void)
{
	struct paxlog_position next = world.archive.next;
	u8 open[PAXLOG_BLOCK_SIZE];
	struct paxlog_bytes bytes = { open, paxlog_archive_save(&world.archive, open) };

	write_out();
	paxlog_archive_free(&world.archive);
	memset(&world.archive, 0, sizeof(world.archive));
	sim_expect(paxlog_archive_init(&world.archive, &world.layout, &world.disk));
	sim_expect(paxlog_archive_load(&world.archive, next, bytes));
}

/* Often ends within a record header's length of a block's end. */
static u32 pick_size(u64 offset)
{
	u32 rest = PAXLOG_BLOCK_DATA - offset % PAXLOG_BLOCK_DATA;

	if (rest > 16 && sim_one_in(4))
		return rest - sim_below(10);
	return sim_spread(SIM_ENTRY_MIN, sim_options.entry_max);
}

/* Appends a few entries and snapshot pieces at once, and trims what no longer fits. */
static void append_records(void)
{
	u8 records[3 * (PAXLOG_ENTRY_MAX_LOWEST + sizeof(struct paxlog_record_header))];
	struct paxlog_view *view = &world.view;
	u32 used = 0, seq = view->next.seq;

	for (u32 left = sim_between(1, 3); left && seq <= ENTRIES; left--) {
		u32 size = pick_size(view->next.offset + used);
		bool piece = sim_one_in(8);

		paxlog_record_init((void *)(records + used),
				   piece ? PAXLOG_RECORD_SNAPSHOT : PAXLOG_RECORD_ENTRY, size);
		sim_payload_fill(records + used + sizeof(struct paxlog_record_header),
				 piece ? 0 : seq, 0, size);
		if (!piece) {
			world.entries[seq].offset = view->next.offset + used;
			world.entries[seq++].size = size;
		}
		used += sizeof(struct paxlog_record_header) + size;
	}
	if (!paxlog_archive_fits_memory(&world.archive, used) || sim_one_in(4))
		write_out();
	paxlog_archive_append(&world.archive, records, used, seq - view->next.seq);
	view->next = world.archive.next;
	while (view->next.offset - view->first.offset > world.layout.room)
		view->first.offset = world.entries[++view->first.seq].offset;
	view->tail = view->first.offset;
}

/* Reads the entry at the cursor in random bites, and checks it. Returns 0 or an error. */
static int read_entry(u64 seq)
{
	struct paxlog_cursor *cursor = &world.cursor;
	int size = paxlog_cursor_next(cursor, &world.view);

	if (size < 0)
		return size;
	sim_expect(cursor->at.seq == seq && size == world.entries[seq].size);
	for (u32 done = 0; done < world.entries[seq].size; done += size) {
		const void *data;

		size = paxlog_cursor_map(cursor, &world.view, &data);
		if (size < 0)
			return size;
		size = sim_one_in(2) ? size : sim_between(1, size);
		sim_expect(sim_payload_matches(data, seq, 0, done, size));
		paxlog_cursor_advance(cursor, size);
	}
	return 0;
}

static void read_some(void)
{
	const struct paxlog_view *view = &world.view;
	struct paxlog_cursor *cursor = &world.cursor;
	u64 seq = cursor->at.seq;

	if (seq < view->first.seq)
		sim_expect(paxlog_cursor_next(cursor, view) == -EPIPE);
	if (seq < view->first.seq || sim_one_in(3)) {
		seq = sim_between(view->first.seq, view->next.seq);
		sim_expect(!paxlog_cursor_seek(cursor, view, seq));
	}
	sim_expect(paxlog_cursor_seek(cursor, view, view->first.seq - 1) == -EPIPE);
	sim_expect(paxlog_cursor_seek(cursor, view, view->next.seq + 1) == -ERANGE);
	for (u32 left = sim_below(6); left && seq < view->next.seq; left--)
		sim_expect(!read_entry(seq++));
	sim_expect(seq < view->next.seq || !paxlog_cursor_next(cursor, view));
}

SIM_TEST_SEEDS(archive_gives_back_every_record_through_laps_trims_and_reloads, 24)
{
	begin_archive();
	while (world.view.next.seq <= ENTRIES) {
		append_records();
		if (sim_one_in(30))
			reload();
		read_some();
	}
	sim_expect(world.archive.written > 2 * world.layout.archive_blocks);
	end_archive();
}

SIM_TEST_SEEDS(archive_damage_costs_only_the_entries_in_that_block, 100)
{
	const struct paxlog_view *view = &world.view;
	u64 bad;

	begin_archive();
	while (world.archive.written < world.layout.archive_blocks)
		append_records();
	reload();
	bad = sim_between(paxlog_block_of(view->tail), world.archive.written - 1);
	world.device[paxlog_archive_place(&world.layout, bad)].data[sim_below(100)] ^= 1;

	for (u64 seq = view->first.seq; seq < view->next.seq; seq++) {
		u64 start = world.entries[seq].offset;
		u64 end = start + sizeof(struct paxlog_record_header) + world.entries[seq].size;
		bool hit = paxlog_block_of(start) <= bad && bad <= paxlog_block_of(end - 1);
		int err = paxlog_cursor_seek(&world.cursor, view, seq) ?: read_entry(seq);

		sim_require(err == (hit ? -EBADMSG : 0), nullptr,
			    "entry %llu, in blocks %llu to %llu, gives %d with block %llu damaged",
			    seq, paxlog_block_of(start), paxlog_block_of(end - 1), err, bad);
		sim_expect(!hit || world.cursor.damaged == bad);
	}
	end_archive();
}
