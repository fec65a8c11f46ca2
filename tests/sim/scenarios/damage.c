// SPDX-License-Identifier: GPL-2.0
/* Acknowledged data that a disk loses is waited for and fetched, never written over. */
#include "payload.h"
#include "scenarios/stage.h"

/* Its batch is one block: the ballot in the first sector, and the entry in the first two. */
#define ENTRY_SIZE 600
#define BALLOT_SECTOR 0
#define ENTRY_SECTOR 1

static struct sim_node *form_with_long_journals(u32 voters)
{
	sim_options.entry_max = 64 << 10;
	sim_options.device_blocks = 8192;
	return stage_form(voters);
}

/* All three have entries 1 to 50, and the first two have 51 to 100. Then the power fails. */
static struct sim_node *begin_with_100_entries_on_two(void)
{
	struct sim_node *a = form_with_long_journals(3);

	for (int seq = 1; seq <= 100; seq++) {
		sim_fill(a, 1, ENTRY_SIZE);
		if (seq == 50) {
			stage_last(a + 2);
			stage_cut_power(a + 2);
		}
		/* Or the follower might put two entries in a batch. */
		sim_eventually(stage_log(a + 1)->durable == stage_log(a)->last);
	}
	stage_cut_power(a);
	stage_cut_power(a + 1);
	return a;
}

static u64 journal_block_of(const struct sim_node *node, const struct sim_request *request)
{
	struct paxlog_layout layout = sim_layout(node);
	u8 data[PAXLOG_BLOCK_SIZE], start[32];

	sim_payload_fill(start, request->id, 0, sizeof(start));
	for (u64 block = layout.journal_at; block < layout.archive_at; block++) {
		sim_disk_peek(&node->disk, block, 1, data);
		if (memmem(data, sizeof(data), start, sizeof(start)))
			return block;
	}
	sim_fail(node, "does not have #%u in its journal", request->id);
}

static void flip_in_sector(struct sim_node *node, u64 block, u32 sector)
{
	sim_disk_flip(&node->disk, block, 8 * sector * SIM_SECTOR_SIZE + sim_below(8 * 100));
}

static void flip_in_batch(struct sim_node *node, u64 seq, u32 sector)
{
	flip_in_sector(node, journal_block_of(node, sim_history_entry(seq)->request), sector);
}

static void flip_in_checkpoint(struct sim_node *node, u32 copy, u32 sector)
{
	struct paxlog_layout layout = sim_layout(node);

	flip_in_sector(node, paxlog_checkpoint_at(&layout, copy), sector);
}

/* Without its peers, a node shows whether its own disk is sound. */
static void expect_repaired(struct sim_node *node)
{
	const struct paxlog_findings *findings;

	sim_converge();
	stage_cut_power(node);
	sim_isolate(node);
	sim_boot(node);
	findings = &node->replica->store.findings;
	sim_expect(!findings->bad_journal_sectors && !findings->bad_checkpoint_sectors);
	sim_expect(!sim_status(node)->journal_damaged);
}

static void expect_others_wait_for(struct sim_node *a)
{
	struct sim_node *b = a + 1, *c = a + 2;

	sim_boot(b);
	sim_boot(c);
	stage_never(sim_leader(), STAGE_WHILE_US);
	sim_expect(sim_status(b)->journal_damaged);
	sim_boot(a);
	sim_expect(stage_last(b) == 100 && stage_last(c) == 100);
	expect_repaired(b);
}

SIM_TEST_SEEDS(damaged_entry_in_the_middle_is_waited_for, 4)
{
	struct sim_node *a = begin_with_100_entries_on_two();

	flip_in_batch(a + 1, 60, ENTRY_SECTOR);
	expect_others_wait_for(a);
}

SIM_TEST_SEEDS(damaged_last_entry_is_not_taken_for_a_torn_write, 4)
{
	struct sim_node *a = begin_with_100_entries_on_two();

	flip_in_batch(a + 1, 100, ENTRY_SECTOR);
	expect_others_wait_for(a);
}

SIM_TEST_SEEDS(damaged_ballot_is_read_from_the_end_of_its_batch, 4)
{
	struct sim_node *a = begin_with_100_entries_on_two();

	flip_in_batch(a + 1, 100, BALLOT_SECTOR);
	expect_others_wait_for(a);
	sim_expect(sim_marked("batch_header_from_trailer") && !sim_marked("journal_end_lost"));
}

SIM_TEST_SEEDS(node_whose_last_batch_is_unreadable_abstains, 4)
{
	struct sim_node *a = begin_with_100_entries_on_two(), *b = a + 1;

	sim_disk_fill(&b->disk, journal_block_of(b, sim_history_entry(100)->request), 0,
		      SIM_SECTORS, 0);
	expect_others_wait_for(a);
	sim_expect(sim_marked("amnesia_ended"));
}

/*
 * The second node's disk drops the write of one entry, and then loses those of the next two but for
 * @kept sectors. The others are still running when it comes back.
 */
static struct sim_node *drop_a_write_and_spoil_the_rest(u32 kept)
{
	struct sim_node *a = form_with_long_journals(3), *b = a + 1;
	struct paxlog_layout layout = sim_layout(b);
	u8 old[PAXLOG_BLOCK_SIZE];
	u64 blocks[3];

	for (u32 i = 0; i < ARRAY_SIZE(blocks); i++) {
		sim_run_for(100 * SIM_MS);
		blocks[i] =
			layout.journal_at + b->replica->store.journal.head % layout.journal_blocks;
		if (!i)
			sim_disk_peek(&b->disk, blocks[i], 1, old);
		sim_fill(a, 1, ENTRY_SIZE);
	}
	sim_run_for(100 * SIM_MS);
	stage_cut_power(b);
	sim_disk_poke(&b->disk, blocks[0], old);
	sim_disk_fill(&b->disk, blocks[1], 0, SIM_SECTORS - kept, 0);
	sim_disk_fill(&b->disk, blocks[2], 0, SIM_SECTORS, 0);
	sim_isolate(b);
	sim_boot(b);
	return b;
}

SIM_TEST_SEEDS(dropped_write_is_damage_while_one_later_sector_remains, 4)
{
	struct sim_node *b = drop_a_write_and_spoil_the_rest(1);

	sim_expect(sim_status(b)->journal_damaged && stage_log(b)->amnesia);
	expect_repaired(b);
}

/* This is outside the fault model: the disk looks as if the write had never begun. */
SIM_TEST_SEEDS(dropped_write_with_no_later_sector_left_is_set_aside_by_the_leader, 4)
{
	struct sim_node *b = drop_a_write_and_spoil_the_rest(0);

	sim_excuse(b, PAXLOG_SUPERSEDED);
	sim_heal();
	sim_eventually(!b->replica);
	sim_expect(b->stopped_by == PAXLOG_SUPERSEDED);
	sim_converge();
}

/* Only @voter hears of the new term. The leader is paused, and the candidate ends so. */
static void collect_one_vote(struct sim_node *candidate, struct sim_node *voter)
{
	const struct paxlog_consensus *consensus = &candidate->replica->consensus;

	sim_cut(sim_leader(), candidate);
	sim_cut(sim_leader(), voter);
	sim_pause(sim_leader());
	sim_for_each_node(node) {
		if (node != candidate)
			sim_drop(node, nullptr, PAXLOG_MSG_PREVOTE);
		if (node != voter)
			sim_drop(candidate, node, PAXLOG_MSG_VOTE);
	}
	sim_eventually(consensus->role == PAXLOG_ROLE_CANDIDATE &&
		       consensus->progress[voter->index].granted);
	sim_pause(candidate);
	sim_isolate(candidate);
}

SIM_TEST(forgotten_vote_cannot_elect_a_leader_that_lacks_later_entries)
{
	struct sim_node *a = form_with_long_journals(5), *b = a + 1, *d = a + 3, *e = a + 4;
	struct sim_request *request;
	struct paxlog_layout layout;
	u64 head;

	sim_expect_result(sim_set(a, PAXLOG_SETTING_ELECTION_MS, 1000), PAXLOG_OK);
	sim_run_for(SIM_SECOND);
	collect_one_vote(e, b);
	layout = sim_layout(b);
	head = b->replica->store.journal.head;
	stage_cut_power(b);
	for (u64 block = head - 2; block < head; block++)
		sim_disk_fill(&b->disk, layout.journal_at + block % layout.journal_blocks, 0,
			      SIM_SECTORS, 0);
	sim_resume(a);
	sim_boot(b);
	sim_expect(stage_log(b)->amnesia && stage_log(b)->term == a->status.term);
	for (struct sim_node *node = a; node < e; node++)
		sim_mend(b, node);
	stage_last(b);

	/* The entry gets to A, B and C. D and E, with the vote of B, are a quorum too. */
	sim_drop(nullptr, d, PAXLOG_MSG_APPEND);
	request = sim_append(a, 100);
	stage_never(request->done, STAGE_WHILE_US);
	sim_isolate(d);
	sim_mend(d, e);
	sim_resume(e);
	sim_eventually(sim_leader() == e);
	sim_converge();
}

SIM_TEST_SEEDS(node_that_lost_its_checkpoint_still_claims_its_entries, 4)
{
	struct sim_node *a = begin_with_100_entries_on_two();

	flip_in_checkpoint(a + 1, 0, 1);
	flip_in_checkpoint(a + 1, 1, 1);
	expect_others_wait_for(a);
}

SIM_TEST_SEEDS(damaged_checkpoint_copies_mend_each_other, 4)
{
	struct sim_node *b = begin_with_100_entries_on_two() + 1, *c = b + 1;

	flip_in_checkpoint(b, 0, 0);
	flip_in_checkpoint(b, 1, 1);
	sim_boot(b);
	sim_boot(c);
	sim_expect(stage_last(c) == 100);
	expect_repaired(b);
}

/* Neither can lead until it has the entry that only the other has. */
SIM_TEST_SEEDS(damaged_entries_come_from_a_peer_when_nobody_can_lead, 4)
{
	struct sim_node *a = begin_with_100_entries_on_two(), *b = a + 1;

	flip_in_batch(a, 90, ENTRY_SECTOR);
	flip_in_batch(b, 95, BALLOT_SECTOR);
	sim_boot(a);
	sim_boot(b);
	sim_expect(stage_last(a) == 100 && stage_last(b) == 100);
	expect_repaired(a);
}

SIM_TEST_SEEDS(damaged_entry_is_dropped_only_once_a_quorum_never_had_it, 4)
{
	struct sim_node *a = form_with_long_journals(3), *b = a + 1, *c = a + 2;
	struct sim_request *request;

	stage_cut_power(b);
	stage_cut_power(c);
	request = sim_append(a, ENTRY_SIZE);
	sim_eventually(stage_log(a)->durable > stage_log(a)->commit);
	stage_cut_power(a);
	flip_in_sector(a, journal_block_of(a, request), ENTRY_SECTOR);

	sim_boot(a);
	sim_boot(b);
	stage_never(sim_leader(), STAGE_WHILE_US);
	sim_expect(sim_status(a)->journal_damaged);
	sim_boot(c);
	sim_expect(stage_last(a) == 0);
	expect_repaired(a);
}

SIM_TEST(archive_block_from_an_earlier_lap_is_found_and_repaired)
{
	struct paxlog_block old;
	struct sim_node *a;
	u64 place, damaged;

	stage_use_small_devices();
	a = stage_form(3);
	stage_lap(a);
	place = paxlog_archive_place(&a->replica->store.layout,
				     a->replica->store.archive.written - 1);
	sim_disk_peek(&a->disk, place, 1, &old);
	stage_lap(a);
	sim_shut_down(a);
	sim_disk_poke(&a->disk, place, &old);
	sim_boot(a);

	sim_expect(sim_read_all(a, &damaged) == -EBADMSG);
	stage_last(a);
	sim_expect_result(sim_repair(a, damaged), PAXLOG_OK);
	stage_expect_readable(a);
	sim_converge();
}
