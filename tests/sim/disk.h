/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A disk with a volatile cache, on which only a sector is atomic. Requests complete in any order.
 * It promises what base/io.h says, and nothing more.
 */
#ifndef _SIM_DISK_H
#define _SIM_DISK_H

#include "base/io.h"
#include "sim.h"

#define SIM_SECTOR_SIZE 512U
#define SIM_SECTORS (PAXLOG_BLOCK_SIZE / SIM_SECTOR_SIZE)

/* Which of the sectors that were not yet durable outlast a crash. */
enum sim_survivors {
	SIM_KEEP_NONE,
	SIM_KEEP_ALL,
	SIM_KEEP_BLOCKS, /* whole blocks, at random */
	SIM_KEEP_SECTORS, /* half of them, at random */
	SIM_KEEP_MOST,
	SIM_KEEP_ANY, /* one of the above */
};

struct sim_disk {
	struct sim_node *node;
	u64 blocks;
	struct sim_block **media; /* NULL where nothing was written */
	struct list_head cache; /* complete but not durable, oldest first */
	struct list_head flight;
	u64 clock; /* orders submissions and completions */

	/* For tests to set. */
	u32 latency_us; /* the usual most; a few requests take ten times as long */
	u32 straggle_odds, straggle_us; /* one request in so many takes up to this much longer */
	u32 flush_us; /* a flush takes this much longer */
	u32 fail_after; /* this many requests from now, one fails; 0 is never */
	bool held; /* nothing completes; see sim_disk_release() */
	u8 blank; /* the byte that unwritten blocks hold */

	/* For tests to read. */
	u64 reads, writes, flushes;
	u64 last_written; /* a block */
	bool damaged; /* on purpose, so the node may report it */
};

void sim_disk_init(struct sim_disk *disk, struct sim_node *node, u64 blocks);
void sim_disk_destroy(struct sim_disk *disk);

void sim_disk_submit(struct sim_disk *disk, struct paxlog_io *io);
/* Forgets the requests in flight. Some of their sectors reach the cache. */
void sim_disk_abandon(struct sim_disk *disk, enum sim_survivors survivors);
void sim_disk_lose_power(struct sim_disk *disk, enum sim_survivors survivors);

/* A held disk hangs, with no error. */
void sim_disk_hold(struct sim_disk *disk);
void sim_disk_release(struct sim_disk *disk);

/* What a read would return now. */
void sim_disk_peek(const struct sim_disk *disk, u64 block, u32 count, void *data);
/* Replaces a block for good, behind the node's back. This and the next two are damage. */
void sim_disk_poke(struct sim_disk *disk, u64 block, const void *data);
void sim_disk_flip(struct sim_disk *disk, u64 block, u32 bit);
void sim_disk_fill(struct sim_disk *disk, u64 block, u32 sector, u32 sectors, u8 byte);

/* An image of what reads would return, for free(); and the way back, onto any disk as large. */
void *sim_disk_save(const struct sim_disk *disk);
void sim_disk_restore(struct sim_disk *disk, const void *image);

#endif
