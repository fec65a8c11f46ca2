// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "store/sector.h"

/* Start-up reads the whole journal, so this bounds its time and memory. */
#define JOURNAL_ENTRIES_MAX 32

static u32 batch_blocks(u32 entry_max)
{
	return paxlog_run_blocks(paxlog_bundle_max(entry_max) +
				 2 * sizeof(struct paxlog_batch_header));
}

static u32 chunk_blocks(u32 entry_max)
{
	return max(entry_max / 4 / PAXLOG_BLOCK_SIZE, 2U);
}

static u32 checkpoint_blocks_min(u32 entry_max, u32 tail_max)
{
	return paxlog_run_blocks(sizeof(struct paxlog_checkpoint_header) +
				 paxlog_state_max(entry_max) + paxlog_tail_bytes(tail_max));
}

static u32 journal_blocks_max(u32 entry_max)
{
	return JOURNAL_ENTRIES_MAX * (entry_max / PAXLOG_BLOCK_SIZE);
}

static bool entry_max_valid(u32 entry_max)
{
	return is_power_of_2(entry_max) && entry_max >= PAXLOG_ENTRY_MAX_LOWEST &&
	       entry_max <= PAXLOG_ENTRY_MAX;
}

bool paxlog_layout_plan(struct paxlog_super *super, u64 device_blocks)
{
	u32 entry_max = le32_to_cpu(super->entry_max), bundle = paxlog_bundle_max(entry_max);
	u32 share, journal, tail_max, checkpoint;
	struct paxlog_layout layout;
	u64 fixed;

	if (!entry_max_valid(entry_max))
		return false;
	share = min_t(u64, device_blocks / 32, journal_blocks_max(entry_max));
	journal = max(share, 4 * batch_blocks(entry_max));
	tail_max = clamp(journal * (PAXLOG_BLOCK_SIZE / 7), bundle, 4 * bundle);
	/* The share is for locks, and for a journal that damage keeps from being applied. */
	checkpoint = checkpoint_blocks_min(entry_max, tail_max) + share;
	fixed = PAXLOG_SUPER_BLOCKS + 2 * checkpoint + journal;
	if (device_blocks <= fixed)
		return false;

	super->tail_max = cpu_to_le32(tail_max);
	super->checkpoint_blocks = cpu_to_le32(checkpoint);
	super->journal_blocks = cpu_to_le32(journal);
	super->archive_blocks =
		cpu_to_le64((device_blocks - fixed) & ~(u64)(chunk_blocks(entry_max) - 1));
	return paxlog_layout_load(&layout, super);
}

bool paxlog_layout_load(struct paxlog_layout *layout, const struct paxlog_super *super)
{
	u32 entry_max = le32_to_cpu(super->entry_max), slack, share;

	if (!entry_max_valid(entry_max))
		return false;
	*layout = (struct paxlog_layout){
		.salt = le64_to_cpu(super->id),
		.entry_max = entry_max,
		.tail_max = le32_to_cpu(super->tail_max),
		.batch_blocks = batch_blocks(entry_max),
		.chunk_blocks = chunk_blocks(entry_max),
		.checkpoint_blocks = le32_to_cpu(super->checkpoint_blocks),
		.journal_blocks = le32_to_cpu(super->journal_blocks),
		.archive_blocks = le64_to_cpu(super->archive_blocks),
	};
	layout->journal_at = paxlog_checkpoint_at(layout, 2);
	layout->archive_at = layout->journal_at + layout->journal_blocks;
	/*
	 * Trimmed space is reusable only behind a checkpoint, which comes every half journal. The
	 * slack takes the appends until then, and always at least one whole entry.
	 */
	slack = layout->journal_blocks / 2 + layout->chunk_blocks;
	layout->room = (layout->archive_blocks - slack) * PAXLOG_BLOCK_DATA;
	share = layout->checkpoint_blocks - checkpoint_blocks_min(entry_max, layout->tail_max);
	layout->locks_max = min_t(u32, share * PAXLOG_RUN_BLOCK_DATA / PAXLOG_CLAIM_BYTES_MAX,
				  PAXLOG_LOCKS_MAX);

	return layout->tail_max >= paxlog_bundle_max(entry_max) &&
	       layout->tail_max <= 4 * paxlog_bundle_max(entry_max) &&
	       layout->journal_blocks >= 4 * layout->batch_blocks &&
	       layout->journal_blocks <= journal_blocks_max(entry_max) &&
	       layout->checkpoint_blocks >= checkpoint_blocks_min(entry_max, layout->tail_max) &&
	       layout->checkpoint_blocks <= 2 * journal_blocks_max(entry_max) &&
	       !(layout->archive_blocks & (layout->chunk_blocks - 1)) &&
	       layout->archive_blocks >= slack + 2 * layout->batch_blocks &&
	       layout->archive_blocks < 1ULL << 44;
}
