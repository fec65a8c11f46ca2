// SPDX-License-Identifier: GPL-2.0
/* Faults that pass, and lose nothing that was durable. They overlap freely. */
#include "swarm/swarm.h"

#define FAULTS_MAX 60

static u32 span_us;

static u32 draw_span(void)
{
	return sim_spread(span_us / 8, span_us);
}

static struct sim_node *any_node(void)
{
	return &sim_nodes[sim_below(sim_node_count)];
}

static void mend_due(void *object, u64 others)
{
	sim_for_each_node(other) {
		if ((others & BIT(other->index)) && !plan.over)
			sim_mend(object, other);
	}
}

static void cut_from(struct sim_node *node, u64 others, u32 for_us)
{
	u32 ways = sim_one_in(3) ? sim_between(1, 2) : 3;

	others &= ~BIT(node->index);
	sim_for_each_node(other) {
		if ((others & BIT(other->index)) && (ways & 1))
			sim_cut_one_way(node, other);
		if ((others & BIT(other->index)) && (ways & 2))
			sim_cut_one_way(other, node);
	}
	sim_after(for_us, mend_due, node, others);
}

static void isolate(struct sim_node *node)
{
	cut_from(node, U64_MAX, draw_span());
}

static void cut_link(struct sim_node *node)
{
	u64 other = BIT(any_node()->index);

	cut_from(node, other, 2 * draw_span());
}

static void split(struct sim_node *node)
{
	u64 side = sim_random() | BIT(node->index);
	u32 for_us = draw_span();

	sim_for_each_node(other) {
		if (side & BIT(other->index))
			cut_from(other, ~side, for_us);
	}
}

/* Each leader in turn is left with entries that nobody else has. */
static void depose(struct sim_node *node)
{
	struct sim_node *leader = sim_leader();

	if (!leader)
		return;
	sim_heal();
	cut_from(leader, U64_MAX, 4 * span_us);
	swarm_append(leader, nullptr);
}

static void stall_lane(struct sim_node *node)
{
	enum paxlog_lane lane = sim_one_in(4) ? PAXLOG_LANE_CONTROL : PAXLOG_LANE_BULK;
	bool outward = sim_one_in(2);

	sim_for_each_node(other) {
		if (other != node && !sim_one_in(3))
			sim_stall(outward ? node : other, outward ? other : node, lane);
	}
	sim_after(draw_span(), mend_due, node, U64_MAX & ~BIT(node->index));
}

static void reset_links(struct sim_node *node)
{
	sim_for_each_node(other) {
		if (other != node && sim_one_in(2))
			sim_reset_link(node, other);
	}
}

static enum sim_crash any_crash(void)
{
	return sim_one_in(3) ? SIM_KILL : SIM_POWER_CUT;
}

static void crash(struct sim_node *node)
{
	sim_crash(node, any_crash(), SIM_KEEP_ANY);
}

static void crash_at_write(struct sim_node *node)
{
	node->crash_kind = any_crash();
	node->crash_after = sim_spread(1, 20);
}

static void black_out(struct sim_node *unused)
{
	sim_for_each_node(node)
		sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
}

static void stop(struct sim_node *node)
{
	if (node->replica)
		sim_stop(node);
}

static void resume_due(void *object, u64 unused)
{
	if (!plan.over)
		sim_resume(object);
}

static void pause_node(struct sim_node *node)
{
	sim_pause(node);
	sim_after(draw_span(), resume_due, node, 0);
}

static void release_due(void *object, u64 unused)
{
	if (!plan.over)
		sim_disk_release(object);
}

static void hang_disk(struct sim_node *node)
{
	sim_disk_hold(&node->disk);
	sim_after(2ULL * draw_span(), release_due, &node->disk, 0);
}

static void slow_disk(struct sim_node *node)
{
	node->disk.straggle_odds = sim_one_in(4) ? 0 : sim_spread(4, 64);
	node->disk.straggle_us = draw_span() / 4;
}

static void fail_disk(struct sim_node *node)
{
	node->disk.fail_after = sim_spread(1, 20);
}

static void relieve_due(void *object, u64 unused)
{
	struct sim_node *node = object;

	node->allocation_odds = 0;
}

static void starve(struct sim_node *node)
{
	node->allocation_odds = sim_spread(1, 64);
	sim_after(draw_span(), relieve_due, node, 0);
}

static void skew_clock(struct sim_node *node)
{
	sim_set_clock_rate(node, sim_one_in(4) ? sim_between(680, 1540) : sim_between(970, 1080));
	node->wall_skew_ms = (s64)sim_below(4000) - 2000;
}

static void (*const kinds[])(struct sim_node *node) = {
	stall_lane,  slow_disk, isolate,	depose,	    cut_link, split,
	reset_links, crash,	crash_at_write, black_out,  stop,     pause_node,
	hang_disk,   fail_disk, starve,		skew_clock,
};

static u32 weights[ARRAY_SIZE(kinds)];
static u32 gap_us, leader_odds, mark_odds, answer_odds;

static void strike_due(void *object, u64 unused)
{
	if (!plan.over)
		kinds[sim_weighted(weights, ARRAY_SIZE(kinds))](object);
}

static void fault_due(void *object, u64 unused)
{
	struct sim_node *leader = sim_one_in(leader_odds) ? sim_leader() : nullptr;

	if (plan.over)
		return;
	strike_due(leader ?: any_node(), 0);
	sim_after(sim_one_in(4) ? sim_spread(1, gap_us) : sim_below(2 * gap_us), fault_due, nullptr,
		  0);
}

void swarm_strike_after_answer(struct sim_node *node)
{
	if (sim_one_in(answer_odds))
		strike_due(node, 0);
}

/* A fault in the middle of handling another finds the most. */
static void strike_at_mark(struct sim_node *node)
{
	struct sim_node *target;

	if (!sim_one_in(mark_odds))
		return;
	target = sim_one_in(3) ? any_node() : node;
	sim_after(sim_spread(1, 8 * (sim_options.disk_latency_us + sim_network.latency_us)),
		  strike_due, target, 0);
}

static void cripple(struct sim_node *node)
{
	switch (sim_below(4)) {
	case 0:
		sim_pause(node);
		break;
	case 1:
		sim_disk_hold(&node->disk);
		break;
	case 2:
		sim_isolate(node);
		break;
	default:
		sim_for_each_node(other) {
			if (sim_one_in(3))
				sim_cut_one_way(node, other);
			if (sim_one_in(3))
				sim_cut_one_way(other, node);
		}
	}
}

u32 swarm_cripple_minority(void)
{
	u32 crippled = 0;

	for (u32 left = (sim_node_count - 1) / 2; left; left--) {
		struct sim_node *node = sim_one_in(2) ? sim_leader() : nullptr;

		node = node ?: any_node();
		crippled |= BIT(node->index);
		cripple(node);
	}
	return crippled;
}

void swarm_faults_start(void)
{
	swarm_pick_weights(weights, ARRAY_SIZE(kinds));
	gap_us = plan.length_us / sim_spread(2, FAULTS_MAX);
	span_us = sim_spread(1, 20) * plan.election_ms * SIM_MS;
	leader_odds = sim_below(4);
	mark_odds = sim_below(4);
	answer_odds = sim_one_in(3) ? sim_spread(16, 128) : 0;
	sim_network.spike_odds = sim_one_in(3) ? sim_spread(20, 2000) : 0;
	sim_hooks.first_mark = strike_at_mark;
	sim_after(sim_below(gap_us), fault_due, nullptr, 0);
}
