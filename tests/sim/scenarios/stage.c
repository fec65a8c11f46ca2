// SPDX-License-Identifier: GPL-2.0
#include "scenarios/stage.h"

#define LAP_ENTRY_SIZE 3000

struct sim_node *stage_form(u32 voters)
{
	struct sim_node *first = sim_form(voters);

	sim_elect(first);
	sim_run_for(100 * SIM_MS);
	return first;
}

void stage_use_small_devices(void)
{
	sim_options.device_blocks = sim_smallest_device() + 24;
}

void stage_cut_power(struct sim_node *node)
{
	sim_crash(node, SIM_POWER_CUT, SIM_KEEP_NONE);
}

u64 stage_last(struct sim_node *node)
{
	return sim_expect_result(sim_barrier(node), PAXLOG_OK);
}

void stage_lap(struct sim_node *node)
{
	sim_fill(node, sim_layout(node).archive_blocks * PAXLOG_BLOCK_DATA / LAP_ENTRY_SIZE + 1,
		 LAP_ENTRY_SIZE);
}

void stage_fill_up(struct sim_node *node, u32 size)
{
	struct sim_request *request;

	do {
		request = sim_await(sim_append(node, size));
	} while (request->result == PAXLOG_OK);
	sim_expect_result(request, PAXLOG_FULL);
}

void stage_save(struct sim_node *node, u64 size)
{
	struct sim_save save = { .through = sim_history_last(), .size = size };

	save.ticket = sim_expect_result(sim_snapshot_begin(node, &save), PAXLOG_OK);
	for (u64 done = 0, part; done < size; done += part) {
		part = min(size - done, sim_options.entry_max);
		sim_expect_result(sim_snapshot_piece(node, &save, done, part), PAXLOG_OK);
	}
	sim_expect_result(sim_snapshot_commit(node, &save), PAXLOG_OK);
}

void stage_expect_readable(struct sim_node *node)
{
	u64 damaged;

	sim_require(!sim_read_all(node, &damaged), node, "cannot read archive block %llu", damaged);
}
