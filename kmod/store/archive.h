/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The committed records. They gather in a ring in memory, which also serves readers, and go to
 * disk in long runs of full blocks. The open block is saved only in checkpoints: rewriting it in
 * place could tear it on every member at once.
 */
#ifndef _PAXLOG_STORE_ARCHIVE_H
#define _PAXLOG_STORE_ARCHIVE_H

#include <linux/atomic.h>

#include "base/entry.h"
#include "store/disk.h"
#include "store/layout.h"

struct paxlog_archive {
	/* Readers use these four from any context. */
	const struct paxlog_layout *layout;
	struct paxlog_block *memory;
	u32 memory_blocks;
	atomic64_t memory_first; /* rises before an older block's memory is reused */

	struct paxlog_disk *disk;
	struct paxlog_position next;
	u64 written; /* earlier blocks are on disk, though maybe not durable */
	u64 wanted; /* write up to this block without waiting for a long run */
	u64 limit; /* from this block on, a write would overwrite what the last checkpoint needs */
	struct paxlog_io io; /* one write at a time, so that two laps never race for one place */
};

bool paxlog_archive_init(struct paxlog_archive *archive, const struct paxlog_layout *layout,
			 struct paxlog_disk *disk);
void paxlog_archive_free(struct paxlog_archive *archive);

/* The open block: every earlier one is full. */
static inline u64 paxlog_archive_head(const struct paxlog_archive *archive)
{
	return paxlog_block_of(archive->next.offset);
}

static inline u64 paxlog_archive_place(const struct paxlog_layout *layout, u64 block)
{
	return layout->archive_at + paxlog_mod(block, layout->archive_blocks);
}

/* Whether @size more bytes fit in memory, and whether they fit on disk before a checkpoint. */
bool paxlog_archive_fits_memory(const struct paxlog_archive *archive, u32 size);
bool paxlog_archive_fits_disk(const struct paxlog_archive *archive, u32 size);
/* Appends whole, well-formed records that fit, of which @entries are entries. */
void paxlog_archive_append(struct paxlog_archive *archive, const u8 *records, u32 size,
			   u64 entries);
void paxlog_archive_run(struct paxlog_archive *archive);

/* Writes sealed blocks from a peer, within one chunk and below the limit. The io must be idle. */
void paxlog_archive_store(struct paxlog_archive *archive, u64 block, u32 count, void *data);

/* Saves the open block, and returns its size; with no @out, only the size. */
u32 paxlog_archive_save(const struct paxlog_archive *archive, u8 *out);
/* Continues at @next, with all earlier blocks on disk. Returns false if @open does not fit it. */
bool paxlog_archive_load(struct paxlog_archive *archive, struct paxlog_position next,
			 struct paxlog_bytes open);

/* Copies a block that has been started, if it is still in memory. Safe from any context. */
bool paxlog_archive_peek(const struct paxlog_archive *archive, u64 block, struct paxlog_block *out);

#endif
