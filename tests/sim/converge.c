// SPDX-License-Identifier: GPL-2.0
/* What a cluster owes once its faults have ended. */
#include "cluster.h"

#define ATTEMPTS 5
#define SETTLE_POLL_US (5 * SIM_MS)

static bool has_left(const struct sim_node *node)
{
	return node->retired || !node->formatted || node->stopped_by == PAXLOG_REMOVED ||
	       node->stopped_by == PAXLOG_SUPERSEDED || node->stopped_by == PAXLOG_TOKEN_REVOKED ||
	       node->stopped_by == PAXLOG_TOKEN_USED;
}

void sim_end_faults(void)
{
	sim_trace(nullptr, "FAULTS END");
	sim_heal();
	sim_network.spike_odds = 0;
	sim_for_each_node(node) {
		node->allocation_odds = 0;
		node->crash_after = 0;
		node->disk.fail_after = 0;
		node->disk.straggle_odds = 0;
		sim_disk_release(&node->disk);
		sim_resume(node);
	}
}

/* A node may still be stopping for a fault that has since ended. */
static void revive_all(void)
{
	sim_for_each_node(node) {
		if (!node->replica && !has_left(node))
			sim_start(node);
	}
}

static bool knows_a_member(const struct sim_node *node, const struct paxlog_status *status)
{
	sim_for_each_node(other) {
		if (other != node && sim_find_member(status, other) && sim_lists(node, other))
			return true;
	}
	return false;
}

/* A node that was removed must find out and stop, unless it has nobody left to ask. */
static bool only_members_run(void)
{
	const struct paxlog_status *status = sim_status(sim_leader());

	sim_for_each_node(node) {
		if (node->replica ? sim_is_running(node) && sim_find_member(status, node) :
				    has_left(node))
			continue;
		if (!node->replica || sim_find_member(status, node) ||
		    node->status.phase == PAXLOG_PHASE_LOADING)
			return false;
		if (!sim_is_excused(node, PAXLOG_REMOVED) || knows_a_member(node, status))
			return false;
		sim_retire(node);
	}
	return true;
}

static void settle(void)
{
	u64 until_us = sim.now_us + SIM_PATIENCE_US;

	do {
		if (sim.now_us > until_us)
			sim_stuck(__FILE__, __LINE__, "a leader, with only its members running");
		revive_all();
		sim_run_for(SETTLE_POLL_US);
	} while (!sim_is_settled() || !only_members_run());
}

/* Requests from before may still be filling the log, or removing the node. */
static void commit_from(struct sim_node *node)
{
	for (u32 attempt = 1; sim_is_running(node) && !sim_is_witness(node); attempt++) {
		struct sim_request *request = sim_await(sim_append(node, SIM_ENTRY_MIN));

		if (!sim_is_running(node))
			break;
		if (request->result != PAXLOG_FULL || attempt == ATTEMPTS) {
			sim_expect_result(request, PAXLOG_OK);
			return;
		}
		sim_await(sim_trim(node, sim_history_last() + 1, true));
	}
}

static void check_whole(struct sim_node *node)
{
	u64 damaged;

	if (!sim_is_witness(node))
		sim_expect(sim_expect_result(sim_barrier(node), PAXLOG_OK) == sim_history_last());
	sim_require(!sim_expect_result(sim_verify(node), PAXLOG_OK), node,
		    "still has damaged blocks after verifying");
	sim_require(!sim_read_all(node, &damaged), node, "cannot read archive block %llu", damaged);
	sim_require(!sim_status(node)->damage_count, node, "still reports damage after verifying");
	/* A node that lost its ballot must hear from every voter, and a link may still be down. */
	sim_eventually(!sim_status(node)->journal_damaged);
}

void sim_converge(void)
{
	u64 timeout_us = sim_timeout_us;

	sim_end_faults();
	sim_timeout_us = SIM_PATIENCE_US / 2;
	settle();
	sim_for_each_node(node)
		commit_from(node);
	settle();
	sim_for_each_node(node) {
		if (node->replica)
			check_whole(node);
	}
	sim_timeout_us = timeout_us;
}

/* Two faulty nodes together can hold a quorum from where one relay does not reach the rest. */
static bool is_out_of_reach(const struct sim_node *node, const struct sim_node *leader)
{
	if (!leader || leader == node || sim_linked(node, leader))
		return false;
	sim_for_each_node(relay)
		if (sim_linked(node, relay) && sim_linked(relay, leader))
			return false;
	return true;
}

/* Only a committed request can find the log full. */
static bool was_committed(const struct sim_request *request)
{
	return request->result == PAXLOG_OK || request->result == PAXLOG_FULL;
}

void sim_expect_majority_commits(u32 faulty)
{
	sim_for_each_node(node) {
		struct sim_request *request;

		if (faulty & BIT(node->index))
			continue;
		do {
			sim_eventually(sim_is_running(node));
			request = sim_await(sim_append(node, SIM_ENTRY_MIN));
		} while (node->status.phase != PAXLOG_PHASE_RUNNING);
		if (!was_committed(request) && is_out_of_reach(node, sim_leader()))
			request = sim_await(sim_append(sim_leader(), SIM_ENTRY_MIN));
		if (!was_committed(request))
			sim_expect_result(request, PAXLOG_OK);
	}
}
