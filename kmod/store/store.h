/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the log durable, and brings it back.
 *
 * The journal takes one batch at a time, each in blocks of its own. A checkpoint holds the applied
 * state, the ballot and every entry not yet applied, so it frees the whole journal before it. Each
 * checkpoint is written twice, one copy after the other: a crash leaves one whole, and damage is
 * mended sector by sector from the other.
 */
#ifndef _PAXLOG_STORE_H
#define _PAXLOG_STORE_H

#include <linux/vmalloc.h>

#include "base/log.h"
#include "store/archive.h"

struct paxlog_journal {
	/* Blocks, counted over all laps. */
	u64 head;
	u64 tail; /* where recovery would start */
	u64 rewrite_until; /* write empty batches up to here, to cover damaged blocks */
	bool open; /* false until a checkpoint has been written, after a start or an install */
	u8 *buffer;
	struct paxlog_io io[2]; /* the second is for a batch that wraps */
};

struct paxlog_checkpoint {
	u8 *buffer; /* the sealed run, then the superblock; NULL when none is being written */
	u32 blocks;
	u32 step;
	/*
	 * Which copy, and which half of the superblocks, go first: the other may be the only good
	 * one.
	 */
	u32 first_copy;
	u32 first_supers;
	u64 archive_head;
	u64 archive_tail;
	bool opens_journal;
	struct paxlog_io io[2];

	/* The last one that completed. */
	u64 durable_generation;
	u32 durable_blocks;
};

/* What start-up found. */
struct paxlog_findings {
	u32 bad_supers;
	u32 bad_checkpoint_sectors;
	u32 bad_journal_sectors;
	u32 batches;
	bool checkpoint_lost;
	bool torn;
};

struct paxlog_store {
	struct paxlog_log *log;
	struct paxlog_super super; /* as the next checkpoint will write it */
	struct paxlog_layout layout;
	struct paxlog_disk disk;
	struct paxlog_journal journal;
	struct paxlog_checkpoint checkpoint;
	struct paxlog_archive archive;
	u32 nonce;

	/* Raised before a transfer overwrites old archive blocks, and saved before it does. */
	struct paxlog_position floor;
	u64 floor_tail;

	/* Starting up. */
	bool loaded;
	struct paxlog_findings findings;
	struct paxlog_bytes state; /* from the checkpoint; empty if it was lost or is new */
	u64 device_blocks;
	u8 *scratch[3];
	struct paxlog_io io;
	u64 oldest_generation;
};

void paxlog_store_init(struct paxlog_store *store, struct paxlog_log *log, u32 nonce);
void paxlog_store_free(struct paxlog_store *store);

/*
 * Each of these two ends by setting @loaded or the disk's failure. To format, fill in the
 * superblock and plan the layout first; the device holds no log until the first checkpoint.
 */
void paxlog_store_format(struct paxlog_store *store);
void paxlog_store_recover(struct paxlog_store *store, u64 device_blocks);
/* Frees what start-up held, @state included. */
void paxlog_store_release(struct paxlog_store *store);

/* Starts whatever writes are due. */
void paxlog_store_run(struct paxlog_store *store);

/* Whether damage has taken something that this member promised, and it has not come back. */
bool paxlog_store_damaged(const struct paxlog_store *store);

bool paxlog_journal_busy(const struct paxlog_store *store);
/* Takes the checkpoint that is under way one step on. Part of paxlog_store_run(). */
void paxlog_checkpoint_run(struct paxlog_store *store);
bool paxlog_checkpoint_due(const struct paxlog_store *store);
/* Whether one may begin: none is under way, nor a write to a journal that has been closed. */
bool paxlog_checkpoint_ready(const struct paxlog_store *store);
/*
 * Begins one. @save writes @state_size bytes: the state as of the log's applied index, which needs
 * the archive from block @tail on. The @last one leaves the journal closed. False without memory.
 */
bool paxlog_checkpoint_begin(struct paxlog_store *store, u32 state_size,
			     void (*save)(struct paxlog_store *store, u8 *out), u64 tail,
			     bool last);

/* How many of the sectors or superblocks in these blocks, from before the archive, are damaged. */
u32 paxlog_store_check(const struct paxlog_store *store, u64 block, u32 count, const u8 *data);

/* Zeroed blocks for I/O, for vfree(). Failure prints nothing: the caller tries again later. */
static inline void *paxlog_blocks_alloc(u32 count)
{
	return __vmalloc((size_t)count * PAXLOG_BLOCK_SIZE, GFP_KERNEL | __GFP_NOWARN | __GFP_ZERO);
}

static inline struct paxlog_disk_point paxlog_point_save(struct paxlog_point point)
{
	return (struct paxlog_disk_point){ cpu_to_le64(point.term), cpu_to_le64(point.index) };
}

static inline struct paxlog_point paxlog_point_load(struct paxlog_disk_point point)
{
	return (struct paxlog_point){ le64_to_cpu(point.term), le64_to_cpu(point.index) };
}

#endif
