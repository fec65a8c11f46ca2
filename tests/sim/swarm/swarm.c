// SPDX-License-Identifier: GPL-2.0
#include "swarm/swarm.h"

#define FULL_SIZE_ODDS 400
#define DEFAULT_ELECTION_MS 150
#define DEFAULT_HEARTBEAT_MS 25
#define HEARTBEAT_MIN_MS 5
#define QUIET_US (300 * SIM_MS)
/* For each pair of nodes while all is quiet, at the default heartbeat. */
#define QUIET_PACKETS_MAX 60

struct swarm_plan plan;

void swarm_pick_weights(u32 *weights, u32 count)
{
	u32 odds = sim_between(2, 4);

	for (u32 i = 0; i < count; i++)
		weights[i] = sim_one_in(odds) ? sim_spread(1, 16) : 0;
	weights[sim_below(count)] += 4;
}

struct sim_node *swarm_any_running(void)
{
	u32 start = sim_below(sim_node_count);

	for (u32 i = 0; i < sim_node_count; i++) {
		struct sim_node *node = &sim_nodes[(start + i) % sim_node_count];

		if (sim_is_running(node))
			return node;
	}
	return nullptr;
}

static void draw_plan(void)
{
	static const u32 voter_weights[] = { 0, 2, 3, 16, 3, 5, 1, 1 };
	static const u32 damage_weights[] = { 10, 4, 1, 2, 3 };

	plan = (struct swarm_plan){};
	plan.damage = sim_weighted(damage_weights, ARRAY_SIZE(damage_weights));
	plan.voters = sim_weighted(voter_weights, ARRAY_SIZE(voter_weights));
	if (plan.damage == SWARM_DAMAGE_ONE_NODE || plan.damage == SWARM_DAMAGE_ARCHIVES)
		plan.voters = max(plan.voters, 3);
	plan.changes_members = sim_one_in(3);
	plan.election_ms = sim_one_in(3) ? DEFAULT_ELECTION_MS :
					   sim_spread(3 * HEARTBEAT_MIN_MS, 300);
	plan.length_us = sim_spread(4, 40) * plan.election_ms * SIM_MS;

	if (sim_one_in(FULL_SIZE_ODDS)) {
		sim_options.entry_max = PAXLOG_ENTRY_MAX;
		plan.device_blocks = PAXLOG_DEVICE_MIN / PAXLOG_BLOCK_SIZE;
	} else {
		sim_options.entry_max = PAXLOG_ENTRY_MAX_LOWEST << sim_one_in(4);
		plan.device_blocks = sim_smallest_device() + sim_spread(8, 1000) - 8;
	}
	if (sim_options.entry_max < PAXLOG_ENTRY_MAX && sim_one_in(8))
		sim_network.bytes_per_ms = sim_spread(100, 10000);
	sim_options.wake_us = sim_spread(1, 500);
	sim_network.latency_us = sim_spread(20, plan.election_ms * SIM_MS / 12);
	sim_network.timeout_us = sim_spread(10 * SIM_MS, 10 * SIM_SECOND);
	sim_options.disk_latency_us = sim_spread(20, 8 * SIM_MS);
	sim_trace(nullptr,
		  "PLAN %s, %u voters, damage %d, entries to %u, network %u us, disks %u us",
		  sim_options.election == PAXLOG_ELECT_RAFT ? "raft" : "paxos", plan.voters,
		  plan.damage, sim_options.entry_max, sim_network.latency_us,
		  sim_options.disk_latency_us);
}

static u64 disk_writes(void)
{
	u64 writes = 0;

	sim_for_each_node(node)
		writes += node->disk.writes + node->disk.flushes;
	return writes;
}

static void set(enum paxlog_setting setting, u64 value)
{
	sim_expect(sim_succeeded(sim_await(sim_set(sim_await_leader(), setting, value))));
}

/* The heartbeat must be well inside the election timeout at each step. */
static void set_timers(u32 election_ms, u32 heartbeat_ms)
{
	set(PAXLOG_SETTING_HEARTBEAT_MS, HEARTBEAT_MIN_MS);
	set(PAXLOG_SETTING_ELECTION_MS, election_ms);
	set(PAXLOG_SETTING_HEARTBEAT_MS, heartbeat_ms);
}

static void configure(void)
{
	if (plan.election_ms != DEFAULT_ELECTION_MS)
		set_timers(plan.election_ms,
			   max(plan.election_ms / sim_between(3, 5), HEARTBEAT_MIN_MS));
	if (sim_one_in(4))
		set(PAXLOG_SETTING_CAPACITY,
		    sim_spread(PAXLOG_BLOCK_SIZE, sim_await_leader()->status.capacity_max));
}

/* With nothing to do, the leader stays, the disks rest, and only heartbeats travel. */
static void check_quiet(void)
{
	u64 writes, packets, term;

	set(PAXLOG_SETTING_RETAIN_MS, 0);
	set(PAXLOG_SETTING_PREFERRED, 0);
	set_timers(DEFAULT_ELECTION_MS, DEFAULT_HEARTBEAT_MS);
	/* Transfers of leadership that were asked for earlier may still be queued. */
	sim_for_each_node(node)
		sim_eventually(list_empty(&node->pending));
	sim_run_for(2 * QUIET_US);
	term = sim_await_leader()->status.term;
	writes = disk_writes();
	packets = sim_network.packets;
	sim_run_for(QUIET_US);
	sim_expect(sim_leader() && sim_leader()->status.term == term);
	sim_expect(disk_writes() == writes);
	sim_expect(sim_network.packets - packets <=
		   (u64)QUIET_PACKETS_MAX * sim_node_count * sim_node_count / 2);
}

static u64 repaired_blocks(void)
{
	u64 blocks = 0;

	sim_for_each_node(node)
		blocks += node->replica ? sim_status(node)->repaired_blocks : 0;
	return blocks;
}

/* What a node shows must be on its disk, and what was repaired must stay so. */
static void check_blackout(void)
{
	sim_hooks.down = nullptr;
	sim_for_each_node(node)
		sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
	sim_converge();
	sim_require(!repaired_blocks(), nullptr, "a disk that was verified needed more repair");
}

/* With every copy of something gone, nothing is owed but that no wrong byte is shown. */
static void check_remains(void)
{
	u64 damaged;

	sim_run_for(SIM_SECOND);
	sim_for_each_node(node) {
		if (sim_is_running(node) && node->has_view) {
			sim_append(node, SIM_ENTRY_MIN);
			sim_verify(node);
			sim_read_all(node, &damaged);
		}
	}
	sim_run_for(SIM_SECOND);
}

static void check_recovery(void)
{
	if (!plan.damage && plan.formed && !plan.changes_members && sim_node_count == plan.voters) {
		sim_expect_majority_commits(swarm_cripple_minority());
		sim_end_faults();
	}
	sim_eventually(swarm_operator_done());
	sim_converge();
	swarm_operator_check();
	if (sim_one_in(8))
		check_quiet();
	if (sim_one_in(4))
		check_blackout();
}

static void stop_all(void)
{
	sim_hooks.down = nullptr;
	sim_for_each_node(node) {
		if (node->replica)
			sim_stop(node);
	}
	sim_for_each_node(node)
		sim_eventually(!node->replica);
}

SIM_TEST_SEEDS(swarm, 2000)
{
	draw_plan();
	swarm_operator_start();
	configure();
	if (!sim_one_in(4))
		sim_eventually(plan.formed);
	swarm_clients_start();
	swarm_readers_start();
	swarm_faults_start();
	swarm_damage_start();
	sim_run_for(plan.length_us);

	plan.over = true;
	sim_timeout_us = SIM_PATIENCE_US / 2;
	swarm_readers_stop();
	sim_end_faults();
	if (plan.damage == SWARM_DAMAGE_ANY)
		check_remains();
	else
		check_recovery();
	if (sim_one_in(2))
		stop_all();
}
