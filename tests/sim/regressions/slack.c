// SPDX-License-Identifier: GPL-2.0
/* The archive's ring at its very fullest, which the random test hardly ever sees. */
#include "cluster.h"

/* Nearly fills a journal block, so that the archive grows as fast as the journal does. */
#define DENSE_ENTRY 3600
#define BURST 40

static void fill_every_byte_of_room(struct sim_node *node)
{
	struct sim_save save;

	while (sim_await(sim_append(node, DENSE_ENTRY))->result != PAXLOG_FULL)
		;
	save.through = sim_history_last();
	save.size = sim_layout(node).room - (node->view.next.offset - node->view.tail);
	save.size -= save.size / 512; /* for the pieces' headers */
	save.ticket = sim_expect_result(sim_snapshot_begin(node, &save), PAXLOG_OK);
	for (u64 offset = 0; offset < save.size; offset += DENSE_ENTRY) {
		u32 size = min(save.size - offset, DENSE_ENTRY);

		sim_expect_result(sim_snapshot_piece(node, &save, offset, size), PAXLOG_OK);
	}
	sim_expect_result(sim_snapshot_commit(node, &save), PAXLOG_OK);
}

SIM_TEST(appends_after_a_trim_wait_for_the_checkpoint_that_frees_their_space)
{
	struct sim_node *node;
	u64 last, damaged;

	/* Half of the journal is how far appends can run ahead, so it must not be the shortest. */
	sim_options.device_blocks = 768;
	node = sim_form(1);
	fill_every_byte_of_room(node);
	last = sim_history_last();
	/* A start writes a checkpoint, so the next one is as far off as it can be. */
	sim_shut_down(node);
	sim_boot(node);
	sim_expect_result(sim_barrier(node), PAXLOG_OK);

	node->disk.flush_us = 50 * SIM_MS;
	sim_trim(node, last + 1, false);
	for (int i = 0; i < BURST; i++)
		sim_append(node, DENSE_ENTRY);
	sim_eventually(sim_marked("archive_awaits_checkpoint"));

	sim_run_for(sim_below(2 * node->disk.flush_us));
	sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
	sim_boot(node);
	sim_expect(!sim_read_all(node, &damaged));
	sim_converge();
}
