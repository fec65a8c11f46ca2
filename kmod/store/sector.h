/* SPDX-License-Identifier: GPL-2.0 */
/* Checksums, and the spreading of bytes over runs of sectors. */
#ifndef _PAXLOG_STORE_SECTOR_H
#define _PAXLOG_STORE_SECTOR_H

#include "store/layout.h"

#define PAXLOG_RUN_BLOCK_DATA (PAXLOG_BLOCK_SECTORS * PAXLOG_SECTOR_DATA)

enum paxlog_region {
	PAXLOG_REGION_JOURNAL,
	PAXLOG_REGION_CHECKPOINT,
	PAXLOG_REGION_ARCHIVE,
};

static inline u32 paxlog_run_blocks(u32 bytes)
{
	return DIV_ROUND_UP(bytes, PAXLOG_RUN_BLOCK_DATA);
}

/* Moves the blocks * PAXLOG_RUN_BLOCK_DATA bytes at the front of @buffer into their sectors. */
void paxlog_run_spread(void *buffer, u32 blocks);
/* Puts @data, or zeroes for NULL, straight into the sectors. Returns the offset after it. */
u32 paxlog_run_put(void *buffer, u32 offset, const void *data, u32 size);
/* Makes a run of sectors that hold their data. */
void paxlog_run_seal(const struct paxlog_layout *layout, enum paxlog_region region, void *buffer,
		     u64 run, u32 blocks);
bool paxlog_sector_valid(const struct paxlog_layout *layout, enum paxlog_region region,
			 const struct paxlog_sector *sector);
/* Whether @sector is a valid one of this checkpoint, and belongs at @index. */
bool paxlog_sector_in_checkpoint(const struct paxlog_layout *layout,
				 const struct paxlog_sector *sector, u64 generation, u32 index);
/* Whether @sector is a valid one of any lap, and belongs at @index in the journal's ring. */
bool paxlog_sector_in_journal(const struct paxlog_layout *layout,
			      const struct paxlog_sector *sector, u32 index);

void paxlog_block_seal(const struct paxlog_layout *layout, struct paxlog_block *block, u64 number);
bool paxlog_block_valid(const struct paxlog_layout *layout, const struct paxlog_block *block,
			u64 number);

/* These two take a whole block. */
void paxlog_super_seal(struct paxlog_super *super);
bool paxlog_super_valid(const struct paxlog_super *super);

#endif
