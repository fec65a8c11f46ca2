/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The disk format:
 *
 *   superblock copies | checkpoint, twice | journal (a ring) | archive (a ring)
 *
 * Every checksum is xxh64, seeded with the member's identity and with what the data is, so that
 * a block from another place, lap or format is never taken for the right one.
 */
#ifndef _PAXLOG_STORE_LAYOUT_H
#define _PAXLOG_STORE_LAYOUT_H

#include "base/types.h"

#define PAXLOG_MAGIC "PAXLOG\r\n"
#define PAXLOG_FORMAT 1

/* Copy i is in block i * PAXLOG_SUPER_STRIDE. */
#define PAXLOG_SUPER_COPIES 4
#define PAXLOG_SUPER_STRIDE 8
#define PAXLOG_SUPER_BLOCKS (PAXLOG_SUPER_COPIES * PAXLOG_SUPER_STRIDE)

struct paxlog_disk_point {
	__le64 term;
	__le64 index;
} __packed;

#define PAXLOG_BATCH_CUT BIT(0) /* entries after @prev from earlier batches are void */
#define PAXLOG_BATCH_AMNESIA BIT(1)

/* Opens and closes each journal batch, and describes a checkpoint's entries. */
struct paxlog_batch_header {
	__le64 term;
	__le64 vote;
	__le64 commit;
	struct paxlog_disk_point claim;
	struct paxlog_disk_point prev;
	struct paxlog_disk_point last;
	__le32 size; /* of the entries after @prev, through @last */
	__le32 flags;
} __packed;

static_assert(sizeof(struct paxlog_batch_header) == 80);

/* Where a checkpoint stands. The superblock repeats it, for when the checkpoint is lost. */
struct paxlog_checkpoint_header {
	__le64 generation;
	__le64 journal_start; /* the first journal block that is not part of this checkpoint */
	/* Archive data before this may have been overwritten, whatever the state says. */
	__le64 floor_seq;
	__le64 floor_offset;
	__le64 floor_tail;
	__le32 state_size;
	__le32 closed; /* written at a clean stop: the journal holds nothing after it */
	struct paxlog_batch_header batch;
} __packed;

static_assert(sizeof(struct paxlog_checkpoint_header) == 128);

struct paxlog_disk_contact {
	struct paxlog_contact contact;
	u8 mended; /* set by hand; overrules the roster until the two agree */
	u8 reserved;
} __packed;

#define PAXLOG_SUPER_WITNESS BIT(0)
/* A forced recovery has begun: this disk has left its cluster, and must finish founding its own. */
#define PAXLOG_SUPER_RECOVERING BIT(1)
#define PAXLOG_SUPER_FLAGS (PAXLOG_SUPER_WITNESS | PAXLOG_SUPER_RECOVERING)

/* The fields through @id keep their places in every format, so that any version knows the disk. */
struct paxlog_super {
	char magic[8];
	__le64 checksum; /* of the rest of the block, with a seed of 0 */
	__le32 format;
	__le32 block_size;
	__le64 features; /* any bit that is not known refuses the device */

	u8 cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	u8 key[PAXLOG_KEY_SIZE];
	u8 old_key[PAXLOG_KEY_SIZE]; /* also accepted; the same as @key outside a rotation */
	char name[PAXLOG_NAME_SIZE];
	__le64 id;
	__le32 serial;
	__le32 starts;
	__le32 election;
	__le32 flags;
	__le32 retired; /* an enum paxlog_result: why this disk must never run again; or 0 */

	__le32 entry_max;
	__le32 tail_max;
	__le32 checkpoint_blocks;
	__le32 journal_blocks;
	__le64 archive_blocks;

	struct paxlog_checkpoint_header checkpoint;
	/* This member first, then the others as last known. Any of those may be empty. */
	struct paxlog_disk_contact contacts[PAXLOG_MEMBERS_MAX + 1];
} __packed;

static_assert(sizeof(struct paxlog_super) == 832);

/* Journal batches and checkpoints are runs of sectors, the unit that a disk writes atomically. */
#define PAXLOG_SECTOR_SIZE 512U
#define PAXLOG_SECTOR_DATA 488U
#define PAXLOG_BLOCK_SECTORS (PAXLOG_BLOCK_SIZE / PAXLOG_SECTOR_SIZE)

struct paxlog_sector {
	__le64 checksum;
	__le64 run; /* a batch's first block, counted over all laps; or a checkpoint's generation */
	__le32 index; /* within the run */
	__le32 blocks; /* in the run */
	u8 data[PAXLOG_SECTOR_DATA];
} __packed;

static_assert(sizeof(struct paxlog_sector) == PAXLOG_SECTOR_SIZE);

#define PAXLOG_BLOCK_DATA 4076U

/* Block n of the archive holds its bytes from n * PAXLOG_BLOCK_DATA, the same on every member. */
struct paxlog_block {
	__le64 checksum;
	__le64 seq; /* of the first entry at or after @skip */
	__le32 skip; /* from @data to the next record boundary, which may be in a later block */
	u8 data[PAXLOG_BLOCK_DATA];
} __packed;

static_assert(sizeof(struct paxlog_block) == PAXLOG_BLOCK_SIZE);

static inline u64 paxlog_block_of(u64 offset)
{
	return div_u64(offset, PAXLOG_BLOCK_DATA);
}

/* The superblock's sizes, and what follows from them. Places are device blocks. */
struct paxlog_layout {
	u64 salt;
	u32 entry_max;
	u32 tail_max; /* bytes of uncommitted entries that this member allows the cluster */
	u32 batch_blocks; /* the largest journal write */
	u32 chunk_blocks; /* the unit of transfer and scrubbing; divides the archive */
	u32 checkpoint_blocks;
	u32 journal_blocks;
	u64 archive_blocks;
	u64 journal_at;
	u64 archive_at;
	u64 room; /* archive bytes that may be live at once */
	u32 locks_max; /* that a checkpoint can hold */
};

static inline u64 paxlog_checkpoint_at(const struct paxlog_layout *layout, u32 copy)
{
	return PAXLOG_SUPER_BLOCKS + (u64)copy * layout->checkpoint_blocks;
}

/* A follower is often a little further from applying than its leader was. */
static inline u32 paxlog_tail_bytes(u32 tail_max)
{
	return tail_max + tail_max / 2;
}

/* The most that one holder or waiter takes in a checkpoint. */
#define PAXLOG_CLAIM_BYTES_MAX (PAXLOG_LOCK_NAME_SIZE + 16)

/* The most that the rest of the state machine and the archive's open block take there. */
static inline u32 paxlog_state_max(u32 entry_max)
{
	return entry_max + entry_max / 8 + 4 * PAXLOG_BLOCK_SIZE;
}

/* Divides a device up, given @super->entry_max. Returns false if it is too small. */
bool paxlog_layout_plan(struct paxlog_super *super, u64 device_blocks);
/* Returns false if @super's sizes make no sense. */
bool paxlog_layout_load(struct paxlog_layout *layout, const struct paxlog_super *super);

#endif
