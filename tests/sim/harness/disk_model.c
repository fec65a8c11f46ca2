// SPDX-License-Identifier: GPL-2.0
/* A simulated disk that kept more than it promises would hide every missing flush. */
#include "cluster.h"

static u8 block[PAXLOG_BLOCK_SIZE] __aligned(PAXLOG_BLOCK_SIZE);

/* Its completions wait, since there is no replica to take them. */
static struct sim_disk *new_disk(void)
{
	struct sim_node *node = sim_new_node();

	node->paused = true;
	memset(block, 1, sizeof(block));
	return &node->disk;
}

static void perform(struct sim_disk *disk, enum paxlog_io_op op, u64 number)
{
	struct paxlog_io io = { .op = op, .block = number, .count = 1, .data = block };

	sim_disk_submit(disk, &io);
	sim_eventually(list_empty(&disk->flight));
}

static u32 written_sectors(const struct sim_disk *disk, u64 number)
{
	u8 data[PAXLOG_BLOCK_SIZE];
	u32 count = 0;

	sim_disk_peek(disk, number, 1, data);
	for (const u8 *sector = data; sector < data + sizeof(data); sector += SIM_SECTOR_SIZE) {
		sim_expect(!memchr_inv(sector, sector[0], SIM_SECTOR_SIZE));
		count += sector[0];
	}
	return count;
}

SIM_TEST_SEEDS(simulated_disk_keeps_only_flushed_and_fua_writes, 1)
{
	struct sim_disk *disk = new_disk();

	perform(disk, PAXLOG_IO_WRITE, 0);
	perform(disk, PAXLOG_IO_FLUSH, 0);
	perform(disk, PAXLOG_IO_WRITE, 1);
	perform(disk, PAXLOG_IO_WRITE_FUA, 2);
	sim_crash(disk->node, SIM_KILL, SIM_KEEP_NONE);
	sim_expect(written_sectors(disk, 1) == SIM_SECTORS);

	sim_crash(disk->node, SIM_POWER_CUT, SIM_KEEP_NONE);
	sim_expect(written_sectors(disk, 0) == SIM_SECTORS);
	sim_expect(written_sectors(disk, 1) == 0);
	sim_expect(written_sectors(disk, 2) == SIM_SECTORS);
}

SIM_TEST(simulated_flush_misses_a_write_that_was_still_in_flight)
{
	struct paxlog_io write = { .op = PAXLOG_IO_WRITE, .count = 1, .data = block };
	struct sim_disk *disk = new_disk();

	sim_disk_submit(disk, &write);
	perform(disk, PAXLOG_IO_FLUSH, 0);
	sim_crash(disk->node, SIM_POWER_CUT, SIM_KEEP_NONE);
	sim_expect(written_sectors(disk, 0) == 0);
}

SIM_TEST_SEEDS(simulated_power_cut_tears_a_write_between_sectors, 1)
{
	struct sim_disk *disk = new_disk();
	u32 outcomes = 0;

	for (u64 number = 0; number < disk->blocks; number++) {
		struct paxlog_io io = {
			.op = PAXLOG_IO_WRITE_FUA, .block = number, .count = 1, .data = block
		};

		sim_disk_submit(disk, &io);
		sim_crash(disk->node, SIM_POWER_CUT, SIM_KEEP_ANY);
		outcomes |= BIT(written_sectors(disk, number));
	}
	sim_expect((outcomes & BIT(0)) && (outcomes & BIT(SIM_SECTORS / 2)));
	sim_expect((outcomes & BIT(SIM_SECTORS - 1)) && (outcomes & BIT(SIM_SECTORS)));
}
