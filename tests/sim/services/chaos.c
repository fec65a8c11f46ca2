// SPDX-License-Identifier: GPL-2.0
#include "services/chaos.h"

enum fault {
	ISOLATE,
	CUT,
	CUT_ONE_WAY,
	RESET,
	PAUSE,
	HANG,
	CRASH,
	STOP,
	TRANSFER,
	FAULTS
};

static struct {
	u32 gap_us, length_us;
	bool over;
} chaos;

struct sim_node *chaos_any_node(void)
{
	return &sim_nodes[sim_below(sim_node_count)];
}

static void revive(struct sim_node *node)
{
	if (!node->replica && !node->retired)
		sim_start(node);
}

static void pass_due(void *object, u64 unused)
{
	struct sim_node *node = object;

	sim_for_each_node(other)
		if (other != node)
			sim_mend(node, other);
	sim_disk_release(&node->disk);
	sim_resume(node);
}

static void strike(struct sim_node *node, struct sim_node *other)
{
	switch (sim_below(FAULTS)) {
	case ISOLATE:
		sim_isolate(node);
		break;
	case CUT:
		sim_cut(node, other);
		break;
	case CUT_ONE_WAY:
		sim_cut_one_way(node, other);
		break;
	case RESET:
		sim_reset_link(node, other);
		break;
	case PAUSE:
		sim_pause(node);
		break;
	case HANG:
		sim_disk_hold(&node->disk);
		break;
	case CRASH:
		sim_crash(node, sim_one_in(2) ? SIM_KILL : SIM_POWER_CUT, SIM_KEEP_ANY);
		break;
	case STOP:
		sim_stop(node);
		break;
	default:
		sim_transfer(node, nullptr);
	}
}

static void fault_due(void *object, u64 unused)
{
	struct sim_node *node = chaos_any_node(), *other = chaos_any_node();

	if (chaos.over)
		return;
	if (sim_one_in(3) && sim_leader())
		node = sim_leader();
	if (sim_is_running(node) && node != other) {
		strike(node, other);
		sim_after(sim_spread(chaos.length_us / 32, chaos.length_us), pass_due, node, 0);
	}
	sim_after(sim_below(2 * chaos.gap_us), fault_due, nullptr, 0);
}

static void work_due(void *object, u64 unused)
{
	struct sim_node *node = chaos_any_node();

	if (chaos.over)
		return;
	if (sim_one_in(8))
		revive(node);
	else if (sim_is_running(node) && node->status.full)
		sim_trim(node, sim_history_last() + 1, true);
	else if (sim_is_running(node))
		sim_one_in(4) ? sim_barrier(node) :
				sim_append(node, sim_spread(SIM_ENTRY_MIN, 2000));
	sim_after(sim_below(chaos.gap_us / 8), work_due, nullptr, 0);
}

void chaos_start(u32 gap_us, u32 length_us)
{
	chaos.gap_us = gap_us;
	chaos.length_us = length_us;
	chaos.over = false;
	sim_after(0, fault_due, nullptr, 0);
	sim_after(0, work_due, nullptr, 0);
}

void chaos_stop(void)
{
	chaos.over = true;
	sim_end_faults();
	sim_for_each_node(node)
		revive(node);
}
