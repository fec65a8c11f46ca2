// SPDX-License-Identifier: GPL-2.0
/*
 * The worked examples of Howard and Mortier, "Paxos vs Raft" (2020), and of Ongaro and Ousterhout,
 * "In Search of an Understandable Consensus Algorithm" (2014), under both elections.
 */
#include "scenarios/rig.h"

static void connect_servers(int a, int b)
{
	rig_connect((char[]){ '0' + a, '0' + b, '\0' });
}

static void expect_all_committed(int leader, int servers, const char *values)
{
	rig_connect("1234567");
	rig_lead(leader);
	for (int server = 1; server <= servers; server++) {
		rig_expect_values(server, values);
		sim_expect(rig_server(server)->log.commit == rig_server(leader)->log.last);
	}
}

SIM_TEST_SEEDS(paxos_vs_raft_figure_2_chooses_the_papers_values, 2)
{
	static const struct {
		int candidate, voter;
		const char *values[2]; /* under paxos and raft; NULL if the vote is refused */
	} cases[] = {
		{ 1, 2, { "ABC", "ABC" } },   { 1, 3, { "ABDE", nullptr } },
		{ 2, 1, { "ABC", nullptr } }, { 2, 3, { "ABDE", nullptr } },
		{ 3, 1, { "ABDE", "ABDE" } }, { 3, 2, { "ABDE", "ABDE" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *values = cases[i].values[sim_options.election];

		rig_begin("123");
		rig_write(1, "1A 2B 2C");
		rig_write(2, "1A 2B");
		rig_write(3, "1A 3B 3D 3E");
		for (int server = 1; server <= 3; server++) {
			rig_server(server)->log.term = 3;
			rig_server(server)->log.commit = 1;
		}
		connect_servers(cases[i].candidate, cases[i].voter);
		sim_expect(rig_elect(cases[i].candidate) == !!values);
		if (values)
			expect_all_committed(cases[i].candidate, 3, values);
		rig_end();
	}
}

/* s1 is the figure's leader, and s2 to s7 are its followers (a) to (f). */
static void begin_figure_7(void)
{
	rig_begin("1234567");
	rig_write(1, "1A 1B 1C 4D 4E 5F 5G 6H 6I 6J");
	rig_write(2, "1A 1B 1C 4D 4E 5F 5G 6H 6I");
	rig_write(3, "1A 1B 1C 4D");
	rig_write(4, "1A 1B 1C 4D 4E 5F 5G 6H 6I 6J 6K");
	rig_write(5, "1A 1B 1C 4D 4E 5F 5G 6H 6I 6J 7L 7M");
	rig_write(6, "1A 1B 1C 4D 4E 4N 4O");
	rig_write(7, "1A 1B 1C 2P 2Q 2R 3S 3T 3U 3V 3W");
	for (int server = 1; server <= 7; server++)
		rig_server(server)->log.term = 7;
}

SIM_TEST_SEEDS(raft_figure_7_followers_come_to_match_the_leader, 2)
{
	begin_figure_7();
	rig_connect("12367");
	sim_expect(rig_elect(1));
	expect_all_committed(1, 7, "ABCDEFGHIJ");
	rig_end();
}

/* A to I are on a majority. (b), (e) and (f) lack some: they lose, or else fetch them. */
SIM_TEST_SEEDS(raft_figure_7_every_winner_has_the_majoritys_entries, 2)
{
	for (int server = 1; server <= 7; server++) {
		bool lacking = server == 3 || server >= 6;

		begin_figure_7();
		sim_expect(rig_elect(server) == (rig_is_paxos() || !lacking));
		if (rig_leads(server))
			sim_expect(!strncmp(rig_values(server), "ABCDEFGHI", 9));
		rig_end();
	}
}

/* Up to (c): X, from an old term, is on a majority, and s1 knows it. s5 has Y, from a newer one. */
static void begin_figure_8(void)
{
	const struct paxlog_progress *progress = rig_server(1)->consensus.progress;

	rig_begin("12345");
	rig_write(1, "1A 2X");
	rig_write(2, "1A 2X");
	rig_write(3, "1A");
	rig_write(4, "1A");
	rig_write(5, "1A 3Y");
	for (int server = 1; server <= 5; server++)
		rig_server(server)->log.term = 3;

	rig_connect("123");
	sim_expect(rig_elect(1));
	rig_run_until(rig_server(3)->log.last == 2);
	/* The opening entry is lost on its way to s3, whose answer to a heartbeat tells of X. */
	rig_connect("13");
	rig_wait(1, rig_server(1)->consensus.heartbeat_us);
	rig_run_until(progress[2].match == 2);
	sim_expect(progress[1].match >= 2 && rig_server(3)->log.last == 2);
}

SIM_TEST_SEEDS(raft_figure_8_old_entry_on_a_majority_is_not_committed, 2)
{
	begin_figure_8();
	sim_expect(rig_server(1)->log.commit < 2);

	rig_connect("345");
	sim_expect(rig_elect(5));
	expect_all_committed(5, 5, "AY");
	rig_end();
}

SIM_TEST_SEEDS(raft_figure_8_old_entry_commits_through_a_new_one, 2)
{
	begin_figure_8();
	rig_connect("123");
	rig_lead(1);
	sim_expect(rig_server(1)->log.commit == 3);

	rig_connect("345");
	sim_expect(rig_elect(5) == rig_is_paxos());
	sim_expect(rig_is_paxos() || rig_elect(3));
	expect_all_committed(rig_is_paxos() ? 5 : 3, 5, "AX");
	rig_end();
}
