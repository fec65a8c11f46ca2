// SPDX-License-Identifier: GPL-2.0
#include <linux/xxhash.h>

#include "store/sector.h"

/* Of @size bytes that start with the place for their checksum. */
static __le64 checksum(const void *unit, size_t size, u64 seed)
{
	return cpu_to_le64(xxh64((const u8 *)unit + sizeof(__le64), size - sizeof(__le64), seed));
}

void paxlog_run_spread(void *buffer, u32 blocks)
{
	struct paxlog_sector *sectors = buffer;

	for (u32 index = blocks * PAXLOG_BLOCK_SECTORS; index--;)
		memmove(sectors[index].data, (u8 *)buffer + index * PAXLOG_SECTOR_DATA,
			PAXLOG_SECTOR_DATA);
}

u32 paxlog_run_put(void *buffer, u32 offset, const void *data, u32 size)
{
	struct paxlog_sector *sector = (struct paxlog_sector *)buffer + offset / PAXLOG_SECTOR_DATA;
	u32 within = offset % PAXLOG_SECTOR_DATA;

	for (u32 done = 0, part; done < size; done += part, sector++, within = 0) {
		part = min(size - done, PAXLOG_SECTOR_DATA - within);
		if (data)
			memcpy(sector->data + within, (const u8 *)data + done, part);
		else
			memset(sector->data + within, 0, part);
	}
	return offset + size;
}

void paxlog_run_seal(const struct paxlog_layout *layout, enum paxlog_region region, void *buffer,
		     u64 run, u32 blocks)
{
	struct paxlog_sector *sector = buffer;

	for (u32 index = 0; index < blocks * PAXLOG_BLOCK_SECTORS; index++, sector++) {
		sector->run = cpu_to_le64(run);
		sector->index = cpu_to_le32(index);
		sector->blocks = cpu_to_le32(blocks);
		sector->checksum = checksum(sector, sizeof(*sector), layout->salt + region);
	}
}

bool paxlog_sector_valid(const struct paxlog_layout *layout, enum paxlog_region region,
			 const struct paxlog_sector *sector)
{
	u32 blocks = le32_to_cpu(sector->blocks);

	return sector->checksum == checksum(sector, sizeof(*sector), layout->salt + region) &&
	       le32_to_cpu(sector->index) / PAXLOG_BLOCK_SECTORS < blocks &&
	       blocks <= (region == PAXLOG_REGION_JOURNAL ? layout->batch_blocks :
							    layout->checkpoint_blocks);
}

bool paxlog_sector_in_checkpoint(const struct paxlog_layout *layout,
				 const struct paxlog_sector *sector, u64 generation, u32 index)
{
	return le64_to_cpu(sector->run) == generation && le32_to_cpu(sector->index) == index &&
	       paxlog_sector_valid(layout, PAXLOG_REGION_CHECKPOINT, sector);
}

bool paxlog_sector_in_journal(const struct paxlog_layout *layout,
			      const struct paxlog_sector *sector, u32 index)
{
	u64 number = le64_to_cpu(sector->run) * PAXLOG_BLOCK_SECTORS + le32_to_cpu(sector->index);

	return paxlog_sector_valid(layout, PAXLOG_REGION_JOURNAL, sector) &&
	       paxlog_mod(number, layout->journal_blocks * PAXLOG_BLOCK_SECTORS) == index;
}

static __le64 block_checksum(const struct paxlog_layout *layout, const struct paxlog_block *block,
			     u64 number)
{
	return checksum(block, sizeof(*block), layout->salt + PAXLOG_REGION_ARCHIVE + number);
}

void paxlog_block_seal(const struct paxlog_layout *layout, struct paxlog_block *block, u64 number)
{
	block->checksum = block_checksum(layout, block, number);
}

bool paxlog_block_valid(const struct paxlog_layout *layout, const struct paxlog_block *block,
			u64 number)
{
	return block->checksum == block_checksum(layout, block, number);
}

static __le64 super_checksum(const struct paxlog_super *super)
{
	size_t skip = offsetof(struct paxlog_super, checksum);

	return checksum((const u8 *)super + skip, PAXLOG_BLOCK_SIZE - skip, 0);
}

void paxlog_super_seal(struct paxlog_super *super)
{
	super->checksum = super_checksum(super);
}

bool paxlog_super_valid(const struct paxlog_super *super)
{
	return !memcmp(super->magic, PAXLOG_MAGIC, sizeof(super->magic)) &&
	       super->checksum == super_checksum(super);
}
