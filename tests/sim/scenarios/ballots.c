// SPDX-License-Identifier: GPL-2.0
/* Elections, and what a new leader may do, one message at a time. */
#include "scenarios/rig.h"

static enum paxlog_role role_of(int server)
{
	return rig_server(server)->consensus.role;
}

/* X and Y were committed, but after a restart nobody knows it. */
SIM_TEST_SEEDS(recovered_entries_survive_a_leader_that_dies_while_resending_them, 2)
{
	bool more = true;

	for (int steps = 0; more; steps++) {
		rig_begin("123");
		rig_write(1, "1X 1Y");
		rig_write(2, "1X 1Y");
		rig_connect("12");
		sim_expect(rig_elect(1));
		for (int i = 0; i < steps; i++)
			more = rig_step();

		rig_connect("23");
		sim_expect(rig_elect(2));
		rig_lead(2);
		rig_expect_values(3, "XY");
		rig_end();
	}
}

/* The voters have gone from 1, 2 and 3 to 1 and 4. s2 has seen only the start of that. */
SIM_TEST_SEEDS(candidate_needs_a_quorum_of_the_voters_that_it_fetches, 2)
{
	rig_begin("123");
	for (const char *s = "124"; *s; s++) {
		rig_write(*s - '0', "1X");
		rig_write_config(*s - '0', 1, "14", "123");
	}
	for (const char *s = "14"; *s; s++) {
		rig_write_config(*s - '0', 1, "14", "");
		rig_write(*s - '0', "1Y");
	}
	rig_server(3)->log.term = 1;

	rig_connect("23");
	sim_expect(!rig_elect(3) && !rig_elect(2));
	rig_expect_values(3, rig_is_paxos() ? "X" : "");
	rig_connect("1234");
	sim_expect(rig_elect(4));
	rig_lead(4);
	rig_expect_values(1, "XY");
	rig_end();
}

SIM_TEST_SEEDS(paxos_candidate_leads_only_once_what_it_fetched_is_durable, 1)
{
	sim_options.election = PAXLOG_ELECT_PAXOS;
	rig_begin("123");
	rig_write(2, "1X 1Y");
	rig_connect("12");
	rig_server(1)->disk_held = true;
	rig_stand(1);
	rig_settle();
	rig_expect_values(1, "XY");
	sim_expect(!rig_leads(1));

	rig_server(1)->disk_held = false;
	rig_wait(1, 0);
	sim_expect(rig_leads(1));
	rig_end();
}

/* s4 has taken the slot of s1, which does not know it. So under paxos they own the same terms. */
SIM_TEST_SEEDS(voter_backs_one_identity_a_term_even_when_a_slot_is_reused, 2)
{
	rig_begin("123");
	rig_server(4)->applied_config.id[0] = cpu_to_le64(4);
	rig_restart(4);
	rig_connect("12");
	sim_expect(rig_elect(1));

	rig_connect("24");
	rig_restart(2);
	rig_stand(4);
	rig_settle();
	sim_expect(rig_server(4)->log.term == rig_server(1)->log.term && !rig_leads(4));
	sim_expect(rig_elect(4));
	rig_end();
}

SIM_TEST_SEEDS(promise_for_an_old_ballot_is_ignored, 2)
{
	struct paxlog_packet *promise;

	rig_begin("123");
	rig_connect("12");
	rig_stand(1);
	sim_expect(rig_step());
	promise = rig_intercept();

	rig_connect("23");
	sim_expect(rig_elect(3));
	rig_propose(3, 'Y');
	rig_lead(3);

	rig_connect("1");
	while (rig_server(1)->log.term <= rig_server(3)->log.term)
		rig_stand(1);
	rig_deliver(promise);
	sim_expect(role_of(1) == PAXLOG_ROLE_CANDIDATE);
	rig_connect("123");
	sim_expect(rig_elect(2));
	rig_lead(2);
	rig_expect_values(1, "Y");
	rig_end();
}

SIM_TEST_SEEDS(paxos_voters_wait_for_a_fetch_that_makes_progress, 1)
{
	u64 waited_us = 0;

	sim_options.election = PAXLOG_ELECT_PAXOS;
	rig_begin("123");
	rig_write(2, "1A 1B 1C 1D 1E 1F 1G 1H 1I 1J 1K 1L 1M 1N 1O 1P 1Q 1R 1S 1T");
	rig_connect("12");
	rig_stand(1);
	for (; !rig_leads(1); waited_us += 10 * SIM_MS) {
		sim_expect(role_of(1) == PAXLOG_ROLE_CANDIDATE);
		sim_expect(role_of(2) == PAXLOG_ROLE_FOLLOWER);
		sim_expect(rig_step());
		rig_wait(1, 10 * SIM_MS);
		rig_wait(2, 10 * SIM_MS);
	}
	sim_expect(waited_us > 3 * rig_server(2)->consensus.election_us);
	rig_end();
}

/* By its slot, s1 would stand before s2. */
SIM_TEST_SEEDS(paxos_voter_that_lags_lets_the_others_stand_first, 1)
{
	sim_options.election = PAXLOG_ELECT_PAXOS;
	rig_begin("123");
	rig_connect("23");
	sim_expect(rig_elect(3));
	rig_propose(3, 'X');
	rig_lead(3);
	rig_connect("13");
	rig_wait(3, rig_server(3)->consensus.heartbeat_us);
	rig_run_until(rig_server(1)->consensus.leader_commit);

	rig_connect("12");
	while (role_of(2) == PAXLOG_ROLE_FOLLOWER) {
		sim_expect(role_of(1) == PAXLOG_ROLE_FOLLOWER);
		rig_wait(1, SIM_MS);
		rig_wait(2, SIM_MS);
	}
	rig_end();
}

/* s4 is being removed. s1 and s2 have the longer log, and s3 and s4 the higher term. */
SIM_TEST(leader_emerges_when_half_have_the_log_and_half_the_term)
{
	bool led = false;

	rig_begin("1234");
	for (int server = 1; server <= 4; server++) {
		rig_write(server, "1X");
		if (server <= 2)
			rig_write_config(server, 1, "123", "1234");
		else
			rig_server(server)->log.term = 0x900;
	}
	for (u64 waited_us = 0; !led; waited_us += SIM_MS) {
		sim_expect(waited_us < SIM_PATIENCE_US);
		for (int server = 1; server <= 4; server++) {
			rig_wait(server, SIM_MS);
			led |= rig_leads(server) && rig_server(server)->log.commit;
		}
		rig_settle();
	}
	rig_end();
}

/* s1 leads and is answered, but its opening entry is not yet on the disk of s3. */
static struct paxlog_consensus *begin_with_opening_uncommitted(void)
{
	rig_begin("123");
	rig_write(1, "1X");
	rig_write(2, "1X");
	rig_connect("13");
	rig_server(3)->disk_held = true;
	sim_expect(rig_elect(1));
	rig_lead(1);
	return &rig_server(1)->consensus;
}

SIM_TEST_SEEDS(barrier_waits_for_the_terms_opening_entry, 2)
{
	struct paxlog_consensus *leader = begin_with_opening_uncommitted();

	paxlog_consensus_read(leader, 7);
	rig_lead(1);
	sim_expect(leader->read_token != 7);

	rig_server(3)->disk_held = false;
	rig_lead(1);
	sim_expect(leader->read_token == 7 && leader->read_index == 2);
	rig_end();
}

SIM_TEST_SEEDS(change_of_members_waits_for_the_terms_opening_entry, 2)
{
	struct paxlog_consensus *leader = begin_with_opening_uncommitted();
	struct paxlog_config wanted = rig_config("13", "");

	paxlog_consensus_steer(leader, &wanted);
	sim_expect(leader->log->last == leader->opening);

	rig_server(3)->disk_held = false;
	rig_lead(1);
	leader->log->applied = leader->log->commit;
	paxlog_consensus_steer(leader, &wanted);
	sim_expect(leader->config.voters == wanted.voters && leader->config.old_voters);
	rig_end();
}
