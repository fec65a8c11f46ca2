// SPDX-License-Identifier: GPL-2.0
/* Ways of getting stuck that the random test has found. */
#include "cluster.h"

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
	sim_drop(a, NULL, PAXLOG_MSG_PREVOTE);
	sim_drop(b, NULL, PAXLOG_MSG_PREVOTE);
	sim_drop(c, NULL, PAXLOG_MSG_VOTE);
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
