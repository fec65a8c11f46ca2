// SPDX-License-Identifier: GPL-2.0
/* Founding a new cluster on what an old one left. */
#include "cluster.h"

static void start_recovery(struct sim_node *node)
{
	node->params.cluster_id[0]++;
	node->params.key[0]++;
	sim_start_as(node, PAXLOG_START_RECOVER);
}

/* The last entry is on the survivor's disk, but it has not heard that it is committed. */
static struct sim_node *lose_all_but_one(void)
{
	struct sim_node *leader = sim_form(3), *survivor = &sim_nodes[1];

	sim_isolate(&sim_nodes[2]);
	sim_fill(leader, sim_between(1, 200), 700);
	sim_for_each_node(node)
		sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
	leader->retired = true;
	sim_nodes[2].retired = true;
	sim_heal();
	return survivor;
}

SIM_TEST_SEEDS(recovery_keeps_all_that_the_survivor_had_through_any_crash, 64)
{
	struct sim_node *survivor = lose_all_but_one();
	u64 last = sim_history_last();

	for (u32 writes = sim_between(1, 8); !sim_is_running(survivor);
	     writes += sim_between(1, 8)) {
		start_recovery(survivor);
		survivor->crash_after = writes;
		sim_eventually(!survivor->replica || sim_is_running(survivor));
	}
	survivor->crash_after = 0;
	sim_expect(sim_expect_result(sim_barrier(survivor), PAXLOG_OK) == last);
	sim_expect(sim_status(survivor)->last_token >= 1ULL << 32 && !survivor->status.peer_count);
	sim_add(survivor, PAXLOG_DUTY_VOTER);
	sim_converge();
}

SIM_TEST(old_member_cannot_reach_a_recovered_cluster)
{
	struct sim_node *survivor = lose_all_but_one();

	start_recovery(survivor);
	sim_await_leader();
	sim_boot(&sim_nodes[0]);
	sim_expect(!sim_run_until(sim_linked(survivor, &sim_nodes[0]), 2 * SIM_SECOND));
}

SIM_TEST(witness_has_nothing_to_recover)
{
	struct sim_node *witness = sim_add(sim_form(2), PAXLOG_DUTY_WITNESS);

	sim_shut_down(witness);
	sim_excuse(witness, PAXLOG_NO_STATE);
	start_recovery(witness);
	sim_eventually(!witness->replica);
	sim_expect(witness->stopped_by == PAXLOG_NO_STATE);
	sim_converge();
}

SIM_TEST(restored_log_numbers_on_from_its_backup)
{
	struct paxlog_op_restore op = { .first_seq = cpu_to_le64(1ULL << 40) };
	struct sim_node *node = sim_form(1), *joiner;
	struct paxlog_cursor *cursor = &node->auditor.cursor;

	sim_history_ignore();
	sim_expect_result(sim_submit(node, PAXLOG_OP_RESTORE, &op, sizeof(op)), PAXLOG_OK);
	sim_expect(sim_expect_result(sim_append(node, 3000), PAXLOG_OK) == 1ULL << 40);
	sim_fill(node, 4, 3000);
	sim_expect(!paxlog_cursor_seek(cursor, &node->view, (1ULL << 40) + 3));
	sim_expect(cursor->at.offset == 3 * (3000 + sizeof(struct paxlog_record_header)));
	sim_expect_result(sim_submit(node, PAXLOG_OP_RESTORE, &op, sizeof(op)), PAXLOG_NOT_EMPTY);
	joiner = sim_add(node, PAXLOG_DUTY_VOTER);
	sim_expect(sim_expect_result(sim_barrier(joiner), PAXLOG_OK) == (1ULL << 40) + 4);
}
