// SPDX-License-Identifier: GPL-2.0
/* One election a seed, after the leader is lost under load. `make elections` sums them up. */
#include <stdio.h>

#include "scenarios/load.h"
#include "scenarios/stage.h"

#define WRITERS 4
#define ENTRY_SIZE 256
#define HEARTBEAT_US (25 * SIM_MS)

static const enum paxlog_msg_type election_types[] = {
	PAXLOG_MSG_PREVOTE,    PAXLOG_MSG_PREVOTE_REPLY, PAXLOG_MSG_VOTE,
	PAXLOG_MSG_VOTE_REPLY, PAXLOG_MSG_FETCH,	 PAXLOG_MSG_FETCH_REPLY,
};

static u64 election_bytes(void)
{
	u64 bytes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(election_types); i++)
		bytes += sim_bytes_sent(nullptr, nullptr, election_types[i]);
	return bytes;
}

/* Nothing is staged: the followers' logs differ by what was still on its way to each. */
static void lose_leader_under_load(enum sim_crash kind)
{
	static struct load loads[SIM_NODES_MAX];
	struct sim_node *leader = sim_leader();

	sim_for_each_node(node) {
		loads[node->index] = (struct load){ node, ENTRY_SIZE, U32_MAX };
		load_start(&loads[node->index], WRITERS);
	}
	sim_run_for(10ULL * (sim_network.latency_us + sim_options.disk_latency_us));
	sim_run_for(sim_below(HEARTBEAT_US));
	sim_crash(leader, kind, SIM_KEEP_ANY);
	sim_for_each_node(node)
		loads[node->index].left = 0;
}

static bool anyone_stands(u64 old_term)
{
	sim_for_each_node(node) {
		if (node->replica && stage_log(node)->term > old_term)
			return true;
	}
	return false;
}

static bool logs_differ(void)
{
	u64 shortest = U64_MAX, longest = 0;

	sim_for_each_node(node) {
		if (node->replica) {
			shortest = min(shortest, stage_log(node)->last);
			longest = max(longest, stage_log(node)->last);
		}
	}
	return shortest != longest;
}

static bool has_committed_in_its_term(const struct sim_node *node)
{
	return node && stage_log(node)->commit >= node->replica->consensus.opening;
}

static void fail_over(const char *setting, u32 voters, u32 latency_us, enum sim_crash kind)
{
	u64 term, lost_us, bytes, took_us;
	bool differed;

	sim_options.entry_max = 16 << 10;
	sim_options.device_blocks = 2048;
	sim_form(voters);
	sim_elect(&sim_nodes[sim_below(voters)]);
	sim_network.latency_us = latency_us;
	term = sim_leader()->status.term;
	lose_leader_under_load(kind);
	lost_us = sim.now_us;
	bytes = election_bytes();

	sim_eventually(anyone_stands(term));
	differed = logs_differ();
	sim_eventually(has_committed_in_its_term(sim_leader()));
	took_us = sim.now_us - lost_us;
	bytes = election_bytes() - bytes;
	sim_expect(stage_last(sim_leader()) == sim_history_last());
	if (sim.measuring)
		printf("# failover\t%s\t%s\t%llu\t%llu\t%d\t%d\n", setting,
		       sim_options.election == PAXLOG_ELECT_RAFT ? "raft" : "paxos", took_us, bytes,
		       differed, sim_marked("fetch_entries") != 0);
}

SIM_TEST(failover_among_three)
{
	fail_over("3 nodes", 3, 200, SIM_POWER_CUT);
}

SIM_TEST(failover_among_three_when_connections_close)
{
	fail_over("3 nodes, connections close", 3, 200, SIM_KILL);
}

SIM_TEST(failover_among_five_that_are_far_apart)
{
	fail_over("5 nodes, far apart", 5, 20 * SIM_MS, SIM_POWER_CUT);
}
