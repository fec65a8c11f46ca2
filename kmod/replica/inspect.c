// SPDX-License-Identifier: GPL-2.0
#include "replica/inspect.h"
#include "replica/internal.h"
#include "store/sector.h"

static void recover(struct paxlog_inspection *in, struct paxlog_store *store)
{
	paxlog_store_recover(store, in->device_blocks);
	while (!list_empty(&store->disk.queue)) {
		struct paxlog_io *io = list_first_entry(&store->disk.queue, struct paxlog_io, link);

		list_del(&io->link);
		if (io->op == PAXLOG_IO_READ)
			io->error = in->read(in, io->block, io->count, io->data);
		paxlog_disk_complete(&store->disk, io);
	}
}

/* Only what the checkpoint needs is sure to be on disk. */
static enum paxlog_result check_archive(struct paxlog_inspection *in, struct paxlog_store *store,
					const struct paxlog_machine *machine)
{
	const struct paxlog_layout *layout = &store->layout;
	struct paxlog_block *blocks = (void *)store->journal.buffer;
	u64 block, end = paxlog_block_of(machine->ledger.next.offset);

	paxlog_ledger_view(machine, &in->view);
	block = paxlog_block_of(max(in->view.tail, store->floor_tail));
	if (end > block + layout->archive_blocks)
		return PAXLOG_BROKEN;
	while (block < end) {
		u32 count = min_t(u64, end - block,
				  layout->chunk_blocks - (block & (layout->chunk_blocks - 1)));

		if (in->read(in, paxlog_archive_place(layout, block), count, blocks))
			return PAXLOG_DISK_FAILED;
		for (u32 i = 0; i < count; i++)
			in->archive_blocks_damaged +=
				!paxlog_block_valid(layout, &blocks[i], block++);
		in->archive_blocks_checked += count;
	}
	return PAXLOG_OK;
}

static void discard(struct paxlog_sink *sink, const u8 *records, u32 size, u64 entries)
{
}

static enum paxlog_result examine(struct paxlog_inspection *in, struct paxlog_store *store,
				  struct paxlog_machine *machine)
{
	struct paxlog_sink sink = { .append = discard };
	struct paxlog_bytes state = store->state;
	const struct paxlog_log *log = store->log;
	enum paxlog_result result;
	struct paxlog_point point;

	if (paxlog_state_unknown(state))
		return PAXLOG_UNKNOWN_FORMAT;
	if (state.size && !paxlog_state_load(machine, &point, &state))
		return PAXLOG_BROKEN;
	result = check_archive(in, store, machine);
	for (u64 index = log->applied + 1; index <= min(log->commit, log->intact); index++) {
		const struct paxlog_entry *entry = paxlog_log_slot(log, index)->entry;

		if (paxlog_machine_entry_unknown(entry))
			return PAXLOG_UNKNOWN_FORMAT;
		if (!paxlog_machine_apply(machine, entry, &sink))
			return PAXLOG_NO_MEMORY;
	}

	in->term = log->term;
	in->vote = log->vote;
	in->checkpoint_index = log->applied;
	in->commit_index = log->commit;
	in->last_index = log->last;
	in->journal_damaged = paxlog_store_damaged(store);
	in->roster = machine->roster;
	memzero_explicit(in->roster.key, sizeof(in->roster.key));
	memzero_explicit(in->roster.old_key, sizeof(in->roster.old_key));
	in->used = paxlog_ledger_used(machine);
	paxlog_ledger_view(machine, &in->view);
	memcpy(in->settings, machine->ledger.settings, sizeof(in->settings));
	return result;
}

enum paxlog_result paxlog_inspect(struct paxlog_inspection *in)
{
	struct paxlog_store *store = kvzalloc(sizeof(*store), GFP_KERNEL);
	struct paxlog_machine *machine = NULL;
	struct paxlog_log log = {};
	enum paxlog_result result;

	if (!store)
		return PAXLOG_NO_MEMORY;
	paxlog_store_init(store, &log, 0);
	recover(in, store);
	memzero_explicit(store->super.key, sizeof(store->super.key));
	memzero_explicit(store->super.old_key, sizeof(store->super.old_key));
	in->super = store->super;
	in->layout = store->layout;
	in->findings = store->findings;
	result = store->disk.failure;
	if (!result) {
		machine = paxlog_machine_create(store->layout.entry_max, 0);
		result = machine ? examine(in, store, machine) : PAXLOG_NO_MEMORY;
	}
	paxlog_machine_destroy(machine);
	paxlog_store_free(store);
	paxlog_log_reset(&log, log.base);
	kvfree(store);
	return result;
}
