// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include <linux/xxhash.h>

#include "describe.h"
#include "node.h"

#define ALL_SECTORS (BIT(SIM_SECTORS) - 1)
#define SLOW_ODDS 16
#define WATCHED_ODDS 16

struct sim_block {
	struct list_head link; /* in the cache, or spare */
	u64 number;
	u64 completed;
	u8 data[PAXLOG_BLOCK_SIZE];
};

struct transfer {
	struct list_head link;
	struct paxlog_io *io;
	u64 submitted;
	u64 checksum; /* of a write's buffer, which must not change in flight; 0 if not watched */
	bool overdue; /* would have completed, but for a hold */
};

static LIST_HEAD(spare_blocks);

static struct sim_block *block_alloc(u64 number)
{
	struct sim_block *block = list_first_entry_or_null(&spare_blocks, struct sim_block, link);

	if (block)
		list_del(&block->link);
	else
		block = sim_alloc(sizeof(*block));
	block->number = number;
	return block;
}

void sim_disk_init(struct sim_disk *disk, struct sim_node *node, u64 blocks)
{
	*disk = (struct sim_disk){ .node = node, .blocks = blocks };
	disk->media = sim_zalloc(blocks * sizeof(struct sim_block *));
	INIT_LIST_HEAD(&disk->cache);
	INIT_LIST_HEAD(&disk->flight);
}

void sim_disk_destroy(struct sim_disk *disk)
{
	list_splice_init(&disk->cache, &spare_blocks);
	for (u64 i = 0; i < disk->blocks; i++) {
		if (disk->media[i])
			list_add(&disk->media[i]->link, &spare_blocks);
	}
	free(disk->media);
}

static void read_media(const struct sim_disk *disk, u64 number, void *data)
{
	if (disk->media[number])
		memcpy(data, disk->media[number]->data, PAXLOG_BLOCK_SIZE);
	else
		memset(data, disk->blank, PAXLOG_BLOCK_SIZE);
}

static void check_range(const struct sim_disk *disk, u64 block, u32 count)
{
	sim_require(count && block < disk->blocks && count <= disk->blocks - block, disk->node,
		    "uses blocks %llu+%u of a device of %llu", block, count, disk->blocks);
}

void sim_disk_peek(const struct sim_disk *disk, u64 block, u32 count, void *data)
{
	const struct sim_block *cached;

	check_range(disk, block, count);
	for (size_t i = 0; i < count; i++)
		read_media(disk, block + i, data + i * PAXLOG_BLOCK_SIZE);
	list_for_each_entry(cached, &disk->cache, link) {
		if (cached->number - block < count)
			memcpy(data + (cached->number - block) * PAXLOG_BLOCK_SIZE, cached->data,
			       PAXLOG_BLOCK_SIZE);
	}
}

static void copy_sectors(void *to, const void *from, u32 sectors)
{
	for (size_t at = 0; sectors; sectors >>= 1, at += SIM_SECTOR_SIZE) {
		if (sectors & 1)
			memcpy(to + at, from + at, SIM_SECTOR_SIZE);
	}
}

static void install(struct sim_disk *disk, struct sim_block *block)
{
	if (disk->media[block->number])
		list_add(&disk->media[block->number]->link, &spare_blocks);
	disk->media[block->number] = block;
}

static void write_durably(struct sim_disk *disk, u64 number, const void *data)
{
	struct sim_block *block = block_alloc(number), *cached, *next;

	memcpy(block->data, data, PAXLOG_BLOCK_SIZE);
	install(disk, block);
	list_for_each_entry_safe(cached, next, &disk->cache, link) {
		if (cached->number == number)
			list_move(&cached->link, &spare_blocks);
	}
}

static void write_cached(struct sim_disk *disk, u64 number, const void *data, u32 sectors)
{
	struct sim_block *block = block_alloc(number);

	if (sectors == ALL_SECTORS) {
		memcpy(block->data, data, PAXLOG_BLOCK_SIZE);
	} else {
		sim_disk_peek(disk, number, 1, block->data);
		copy_sectors(block->data, data, sectors);
	}
	block->completed = ++disk->clock;
	list_add_tail(&block->link, &disk->cache);
}

static void flush(struct sim_disk *disk, u64 submitted)
{
	struct sim_block *block, *next;

	list_for_each_entry_safe(block, next, &disk->cache, link) {
		if (block->completed > submitted)
			break;
		list_del(&block->link);
		install(disk, block);
	}
}

static u32 surviving_sectors(enum sim_survivors survivors)
{
	switch (survivors) {
	case SIM_KEEP_NONE:
		return 0;
	case SIM_KEEP_BLOCKS:
		return sim_one_in(2) ? ALL_SECTORS : 0;
	case SIM_KEEP_SECTORS:
		return sim_random() & ALL_SECTORS;
	case SIM_KEEP_MOST:
		return ALL_SECTORS & ~BIT(sim_below(2 * SIM_SECTORS));
	default:
		return ALL_SECTORS;
	}
}

static enum sim_survivors choose(enum sim_survivors survivors)
{
	return survivors == SIM_KEEP_ANY ? sim_below(SIM_KEEP_ANY) : survivors;
}

static bool is_write(const struct paxlog_io *io)
{
	return io->op == PAXLOG_IO_WRITE || io->op == PAXLOG_IO_WRITE_FUA;
}

static void write_partly(struct sim_disk *disk, const struct paxlog_io *io,
			 enum sim_survivors survivors)
{
	for (size_t i = 0; is_write(io) && i < io->count; i++) {
		u32 sectors = surviving_sectors(survivors);

		sim_trace(disk->node, "disk caches sectors 0x%02x of block %llu", sectors,
			  io->block + i);
		write_cached(disk, io->block + i, io->data + i * PAXLOG_BLOCK_SIZE, sectors);
	}
}

static void perform(struct sim_disk *disk, const struct transfer *transfer)
{
	const struct paxlog_io *io = transfer->io;

	if (io->op == PAXLOG_IO_READ)
		sim_disk_peek(disk, io->block, io->count, io->data);
	if (io->op == PAXLOG_IO_FLUSH)
		flush(disk, transfer->submitted);
	for (size_t i = 0; is_write(io) && i < io->count; i++) {
		const void *data = io->data + i * PAXLOG_BLOCK_SIZE;

		if (sim_hooks.writing)
			sim_hooks.writing(disk->node, io->block + i);
		if (io->op == PAXLOG_IO_WRITE_FUA)
			write_durably(disk, io->block + i, data);
		else
			write_cached(disk, io->block + i, data, ALL_SECTORS);
		disk->last_written = io->block + i;
	}
}

static u64 buffer_checksum(const struct paxlog_io *io)
{
	return xxh64(io->data, (size_t)io->count * PAXLOG_BLOCK_SIZE, 0) | 1;
}

static void complete(struct sim_disk *disk, struct transfer *transfer)
{
	struct paxlog_io *io = transfer->io;

	sim_require(!transfer->checksum || transfer->checksum == buffer_checksum(io), disk->node,
		    "changed the buffer of %s in flight", sim_describe_io(io));
	io->error = disk->fail_after && !--disk->fail_after ? -EIO : 0;
	sim_trace(disk->node, "disk %s %s", io->error ? "FAILS" : "completes", sim_describe_io(io));
	if (io->error) {
		sim_excuse(disk->node, PAXLOG_DISK_FAILED);
		write_partly(disk, io, choose(SIM_KEEP_ANY));
	} else {
		perform(disk, transfer);
	}
	list_del(&transfer->link);
	free(transfer);
	sim_node_post_io(disk->node, io);
}

static void transfer_due(void *object, u64 submitted)
{
	struct sim_disk *disk = object;
	struct transfer *transfer;

	list_for_each_entry(transfer, &disk->flight, link) {
		if (transfer->submitted != submitted)
			continue;
		transfer->overdue = disk->held;
		if (!disk->held)
			complete(disk, transfer);
		return;
	}
}

static void schedule(struct sim_disk *disk, const struct transfer *transfer)
{
	u32 most_us = disk->latency_us * (sim_one_in(SLOW_ODDS) ? 10 : 1);
	u32 extra_us = transfer->io->op == PAXLOG_IO_FLUSH ? disk->flush_us : 0;

	if (sim_one_in(disk->straggle_odds))
		most_us += disk->straggle_us;
	sim_after(extra_us + sim_between(disk->latency_us / 8, most_us), transfer_due, disk,
		  transfer->submitted);
}

void sim_disk_submit(struct sim_disk *disk, struct paxlog_io *io)
{
	struct transfer *transfer;

	sim_trace(disk->node, "disk starts %s", sim_describe_io(io));
	list_for_each_entry(transfer, &disk->flight, link)
		sim_require(transfer->io != io, disk->node, "submits a request that is in flight");
	if (io->op != PAXLOG_IO_FLUSH) {
		check_range(disk, io->block, io->count);
		sim_require(!((uintptr_t)io->data % PAXLOG_BLOCK_SIZE), disk->node,
			    "submits %s from an unaligned buffer", sim_describe_io(io));
	}
	disk->reads += io->op == PAXLOG_IO_READ;
	disk->writes += is_write(io);
	disk->flushes += io->op == PAXLOG_IO_FLUSH;

	transfer = sim_alloc(sizeof(*transfer));
	*transfer = (struct transfer){ .io = io, .submitted = ++disk->clock };
	if (is_write(io) && sim_one_in(WATCHED_ODDS))
		transfer->checksum = buffer_checksum(io);
	list_add_tail(&transfer->link, &disk->flight);
	schedule(disk, transfer);
}

void sim_disk_abandon(struct sim_disk *disk, enum sim_survivors survivors)
{
	struct transfer *transfer, *next;

	survivors = choose(survivors);
	list_for_each_entry_safe(transfer, next, &disk->flight, link) {
		write_partly(disk, transfer->io, survivors);
		free(transfer);
	}
	INIT_LIST_HEAD(&disk->flight);
}

void sim_disk_lose_power(struct sim_disk *disk, enum sim_survivors survivors)
{
	struct sim_block *cached;

	survivors = choose(survivors);
	list_for_each_entry(cached, &disk->cache, link) {
		struct sim_block *block = block_alloc(cached->number);
		u32 sectors = surviving_sectors(survivors);

		sim_trace(disk->node, "disk keeps sectors 0x%02x of block %llu", sectors,
			  cached->number);
		read_media(disk, block->number, block->data);
		copy_sectors(block->data, cached->data, sectors);
		install(disk, block);
	}
	list_splice_init(&disk->cache, &spare_blocks);
}

void sim_disk_hold(struct sim_disk *disk)
{
	sim_trace(disk->node, "disk HANGS");
	disk->held = true;
}

void sim_disk_release(struct sim_disk *disk)
{
	struct transfer *transfer;

	if (disk->held)
		sim_trace(disk->node, "disk RESUMES");
	disk->held = false;
	list_for_each_entry(transfer, &disk->flight, link) {
		if (transfer->overdue)
			schedule(disk, transfer);
		transfer->overdue = false;
	}
}

void sim_disk_poke(struct sim_disk *disk, u64 block, const void *data)
{
	sim_trace(disk->node, "disk is DAMAGED in block %llu", block);
	check_range(disk, block, 1);
	disk->damaged = true;
	write_durably(disk, block, data);
}

void sim_disk_flip(struct sim_disk *disk, u64 block, u32 bit)
{
	u8 data[PAXLOG_BLOCK_SIZE];

	sim_disk_peek(disk, block, 1, data);
	data[bit / 8] ^= BIT(bit % 8);
	sim_disk_poke(disk, block, data);
}

void sim_disk_fill(struct sim_disk *disk, u64 block, u32 sector, u32 sectors, u8 byte)
{
	u8 data[PAXLOG_BLOCK_SIZE];

	sim_disk_peek(disk, block, 1, data);
	memset(data + (size_t)sector * SIM_SECTOR_SIZE, byte, (size_t)sectors * SIM_SECTOR_SIZE);
	sim_disk_poke(disk, block, data);
}

void *sim_disk_save(const struct sim_disk *disk)
{
	void *image = sim_alloc(disk->blocks * PAXLOG_BLOCK_SIZE);

	sim_disk_peek(disk, 0, disk->blocks, image);
	return image;
}

void sim_disk_restore(struct sim_disk *disk, const void *image)
{
	sim_trace(disk->node, "disk is RESTORED from an image");
	for (u64 i = 0; i < disk->blocks; i++)
		write_durably(disk, i, image + i * PAXLOG_BLOCK_SIZE);
}
