// SPDX-License-Identifier: GPL-2.0
/* Ways of getting stuck that the random test has found. */
#include "scenarios/stage.h"

SIM_TEST(links_slower_than_the_election_timeout_still_elect)
{
	struct sim_node *leader = sim_form(3);

	sim_network.latency_us = 1200 * SIM_MS;
	sim_crash(leader, SIM_KILL, SIM_KEEP_ALL);
	sim_timeout_us = SIM_PATIENCE_US;
	sim_expect_result(sim_append(&sim_nodes[1], 100), PAXLOG_OK);
}

SIM_TEST(member_with_a_higher_term_and_no_link_to_the_leader_rejoins)
{
	struct sim_node *a = sim_form(3), *b = a + 1, *c = a + 2, *leader, *relay;

	/* Only C can canvass, and its candidacies reach nobody. */
	sim_drop(a, nullptr, PAXLOG_MSG_PREVOTE);
	sim_drop(b, nullptr, PAXLOG_MSG_PREVOTE);
	sim_drop(c, nullptr, PAXLOG_MSG_VOTE);
	sim_shut_down(a);
	sim_boot(a);
	for (int candidacies = 0; candidacies < 4; candidacies++) {
		u64 term = c->status.term;

		sim_eventually(c->status.term > term);
	}
	sim_isolate(c);
	sim_mend(a, b);
	leader = sim_await_leader();
	relay = leader == a ? b : a;
	sim_run_for(10 * SIM_SECOND);
	sim_expect(leader->status.term < c->status.term);

	sim_reset_link(c, leader);
	sim_reset_link(c, relay);
	sim_mend(c, relay);
	sim_expect_result(sim_append(c, 100), PAXLOG_OK);
}

SIM_TEST(journal_is_mended_by_a_member_whose_admission_was_lost_with_it)
{
	struct sim_node *voter, *learner;
	struct paxlog_layout layout;
	u64 block;

	/* A journal so long that no checkpoint comes between. */
	sim_options.device_blocks = 1024;
	voter = sim_form(1);
	layout = sim_layout(voter);
	sim_fill(voter, 1, 100);
	block = voter->disk.last_written;
	learner = sim_add(voter, PAXLOG_DUTY_LEARNER);
	sim_expect_result(sim_barrier(learner), PAXLOG_OK);
	sim_crash(voter, SIM_POWER_CUT, SIM_KEEP_ALL);
	sim_expect(block >= layout.journal_at && block < layout.archive_at);
	sim_disk_fill(&voter->disk, block, 0, SIM_SECTORS, 0);

	sim_boot(voter);
	sim_expect(voter->status.journal_damaged && !sim_lists(voter, learner));
	sim_converge();
}

/* Nobody dials its old address, and it knows nobody who is left. */
SIM_TEST(member_that_missed_its_move_and_outlived_its_peers_is_mended_by_hand)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2, *d;

	sim_shut_down(c);
	c->params.addr.ip[14] = 1;
	sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_ADDRESS, c, 0), PAXLOG_OK);
	d = sim_add(a, PAXLOG_DUTY_VOTER);
	sim_add(a, PAXLOG_DUTY_VOTER);
	for (struct sim_node *node = a; node <= b; node++) {
		sim_expect_result(sim_member(d, PAXLOG_OP_MEMBER_REMOVE, node, 0), PAXLOG_OK);
		sim_eventually(!node->replica && sim_is_settled());
	}
	sim_boot(c);
	stage_never(c->status.leader, STAGE_WHILE_US);

	sim_expect(sim_mend_address(c, c->params.name, &c->params.addr) == PAXLOG_OK);
	sim_expect_result(sim_append(c, 100), PAXLOG_OK);
	sim_converge();
}

/* The leader answers as it hands over, when the only node that claims to lead is a deposed one. */
SIM_TEST(full_log_during_a_handover_is_not_taken_for_a_lost_majority)
{
	struct sim_node *a, *b, *c;

	stage_use_small_devices();
	a = stage_form(3);
	b = a + 1;
	c = a + 2;
	stage_fill_up(a, 3000);
	stage_fill_up(a, SIM_ENTRY_MIN);
	sim_isolate(a);
	sim_pause(a);
	sim_eventually(sim_leader() != a);
	sim_elect(b);
	sim_run_for(100 * SIM_MS);

	b->disk.latency_us = 20;
	b->wake_us = SIM_MS;
	sim_transfer(b, c);
	sim_expect_majority_commits(BIT(a->index));
}
