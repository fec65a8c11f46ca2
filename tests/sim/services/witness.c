// SPDX-License-Identifier: GPL-2.0
/* Two full members and a witness. */
#include "scenarios/load.h"
#include "services/chaos.h"

static struct sim_node *form(void)
{
	struct sim_node *first = sim_form(2);

	sim_add(first, PAXLOG_DUTY_WITNESS);
	sim_elect(first);
	return first;
}

SIM_TEST(two_nodes_and_a_witness_survive_the_loss_of_any_one)
{
	form();
	sim_for_each_node(lost) {
		struct sim_node *writer = &sim_nodes[lost == &sim_nodes[0]];

		sim_crash(lost, SIM_POWER_CUT, SIM_KEEP_NONE);
		sim_fill(writer, 20, 100);
		sim_expect_result(sim_barrier(writer), PAXLOG_OK);
		sim_converge();
	}
	sim_expect_result(sim_append(&sim_nodes[2], 100), PAXLOG_IS_WITNESS);
}

SIM_TEST(stale_node_never_wins_with_the_witness)
{
	struct sim_node *ahead = form(), *stale = &sim_nodes[1], *witness = &sim_nodes[2];

	sim_isolate(stale);
	sim_fill(ahead, 5, 100);
	sim_expect(sim_status(ahead)->marking);
	sim_crash(ahead, SIM_POWER_CUT, SIM_KEEP_NONE);
	sim_crash(witness, SIM_POWER_CUT, SIM_KEEP_NONE);
	sim_heal();
	sim_boot(witness);
	sim_expect(!sim_run_until(sim_leader(), 10 * SIM_SECOND));
	sim_converge();
	sim_expect(!sim_status(sim_leader())->marking);
}

/* If the mark could name an entry that only the leader's memory held, nobody could ever lead. */
SIM_TEST(mark_never_passes_the_leaders_disk)
{
	struct sim_node *leader = form();

	sim_isolate(&sim_nodes[1]);
	sim_fill(leader, 1, 100);
	sim_disk_hold(&leader->disk);
	sim_append(leader, 100);
	sim_run_for(SIM_SECOND);
	sim_crash(leader, SIM_POWER_CUT, SIM_KEEP_NONE);
	sim_disk_release(&leader->disk);
	sim_boot(leader);
	sim_await_leader();
	sim_converge();
}

SIM_TEST(witness_writes_nothing_while_both_full_members_keep_up)
{
	struct sim_node *leader = form(), *witness = &sim_nodes[2];
	u64 writes;

	sim_run_for(SIM_SECOND);
	writes = witness->disk.writes;
	sim_fill(leader, 200, 1000);
	sim_expect(witness->disk.writes == writes);
}

#define LOAD_ENTRY_SIZE (64 << 10)

/* Writes on both full members, with their link silent for @silence_us after every 32 entries. */
static void expect_witness_spared(u32 bytes_per_ms, u32 latency_us, u32 silence_us)
{
	struct sim_node *a = &sim_nodes[0], *b = a + 1, *witness = a + 2;
	u64 all = sim_bytes_sent(nullptr, nullptr, 0), its = sim_bytes_sent(nullptr, witness, 0);

	sim_network.bytes_per_ms = bytes_per_ms;
	sim_network.latency_us = latency_us;
	for (u32 round = 0; round < 3; round++) {
		struct load here = { a, LOAD_ENTRY_SIZE, 16 }, there = { b, LOAD_ENTRY_SIZE, 16 };

		load_start(&here, 1);
		load_start(&there, 1);
		if (silence_us) {
			sim_eventually(there.succeeded);
			sim_cut(a, b);
			sim_run_for(silence_us);
			sim_mend(a, b);
		}
		sim_eventually(!here.in_flight && !there.in_flight);
		sim_expect(!here.failed && !there.failed);
	}
	all = sim_bytes_sent(nullptr, nullptr, 0) - all;
	its = sim_bytes_sent(nullptr, witness, 0) - its;
	sim_trace(witness, "has had %llu of %llu bytes", its, all);
	sim_require(its < all / 100, witness, "gets %llu of %llu bytes", its, all);
}

SIM_TEST_SEEDS(witness_gets_under_a_hundredth_of_the_bytes, 4)
{
	sim_options.entry_max = LOAD_ENTRY_SIZE;
	sim_options.device_blocks = 16384;
	form();
	expect_witness_spared(1000000, 200, 0);
	expect_witness_spared(2000, 200, 0);
	expect_witness_spared(100000, 40 * SIM_MS, 0);
	expect_witness_spared(100000, 200, 120 * SIM_MS);
	expect_witness_spared(100000, 200, SIM_SECOND);
}

SIM_TEST(witness_relays_for_a_link_that_stays_silent)
{
	struct sim_node *a = form(), *b = a + 1;

	sim_cut(a, b);
	sim_expect_result(sim_append(b, 100), PAXLOG_OK);
	sim_expect(sim_find_member(sim_status(a), b)->relayed);
}

SIM_TEST(witness_that_lost_its_mark_learns_a_new_one_first)
{
	struct sim_node *ahead = form(), *stale = &sim_nodes[1], *witness = &sim_nodes[2];
	struct paxlog_layout layout = sim_layout(witness);

	sim_isolate(stale);
	sim_fill(ahead, 5, 100);
	sim_crash(ahead, SIM_POWER_CUT, SIM_KEEP_NONE);
	sim_crash(witness, SIM_POWER_CUT, SIM_KEEP_NONE);
	for (u32 i = 0; i < layout.journal_blocks; i++)
		sim_disk_fill(&witness->disk, layout.journal_at + i, 0, PAXLOG_BLOCK_SECTORS, 0);
	sim_heal();
	sim_boot(witness);
	sim_expect(!sim_run_until(sim_leader(), 10 * SIM_SECOND));
	sim_boot(ahead);
	sim_eventually(!sim_status(witness)->journal_damaged);
	sim_converge();
}

SIM_TEST(witness_and_full_member_can_each_be_replaced)
{
	struct sim_node *leader = form();

	for (u32 i = 1; i <= 2; i++) {
		enum paxlog_duty duty = i == 2 ? PAXLOG_DUTY_WITNESS : PAXLOG_DUTY_VOTER;

		sim_retire(&sim_nodes[i]);
		sim_fill(leader, 3, 100);
		sim_expect_result(sim_member(leader, PAXLOG_OP_MEMBER_REMOVE, &sim_nodes[i], duty),
				  PAXLOG_OK);
		sim_eventually(sim_is_settled());
		sim_add(leader, duty);
		sim_run_for(SIM_SECOND);
	}
	sim_expect_result(sim_member(leader, PAXLOG_OP_MEMBER_PROMOTE, &sim_nodes[4], 0),
			  PAXLOG_IS_WITNESS);
	sim_expect_result(sim_transfer(leader, &sim_nodes[4]), PAXLOG_NOT_A_VOTER);
	sim_retire(leader);
	sim_converge();
}

SIM_TEST_SEEDS(witness_under_random_faults, 300)
{
	sim_add(sim_form(sim_one_in(4) ? 4 : 2), PAXLOG_DUTY_WITNESS);
	chaos_start(sim_spread(50, 600) * SIM_MS, 2 * SIM_SECOND);
	sim_run_for(6 * SIM_SECOND);
	chaos_stop();
	sim_converge();
}
