// SPDX-License-Identifier: GPL-2.0
/* Who leads a whole cluster, when links, disks and processes fail. */
#include "scenarios/stage.h"

static struct {
	struct sim_node *voter;
	u64 term, candidate;
} vote;

static enum sim_verdict note_vote(struct sim_node *from, struct sim_node *to,
				  struct paxlog_packet *packet)
{
	struct paxlog_msg msg = stage_decode(packet);

	if (msg.type == PAXLOG_MSG_VOTE_REPLY && !(msg.flags & PAXLOG_MSG_REJECTED)) {
		vote.voter = from;
		vote.term = msg.term;
		vote.candidate = msg.to;
	}
	return SIM_PASS;
}

SIM_TEST(vote_is_on_disk_before_the_candidate_hears_of_it)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;

	sim_disk_hold(&c->disk);
	sim_drop(a, nullptr, PAXLOG_MSG_VOTE_REPLY);
	vote.voter = nullptr;
	sim_network.filter = note_vote;
	sim_transfer(a, b);
	sim_eventually(stage_log(c)->vote == b->params.id);
	stage_never(vote.voter, 20 * SIM_MS);
	sim_disk_release(&c->disk);
	sim_eventually(vote.voter == c);

	stage_cut_power(c);
	sim_isolate(c);
	sim_boot(c);
	sim_expect(stage_log(c)->term == vote.term && stage_log(c)->vote == vote.candidate);
	sim_converge();
}

SIM_TEST(node_behind_the_retained_journal_gets_no_pre_vote)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	u64 term = b->status.term;

	sim_shut_down(c);
	sim_fill(a, 60, 1000);
	sim_drop(b, nullptr, PAXLOG_MSG_PREVOTE);
	stage_cut_power(a);
	sim_boot(c);
	stage_never(b->status.term != term || c->status.term != term, STAGE_WHILE_US);

	sim_heal();
	sim_expect(sim_await_leader() == b && stage_last(c) == 60);
	sim_converge();
}

SIM_TEST(follower_cut_from_the_leader_goes_on_through_a_peer)
{
	struct sim_node *a = stage_form(3), *c = a + 2;
	u64 term = a->status.term;

	sim_network.timeout_us = sim_one_in(2) ? SIM_SECOND : 0;
	for (int way = 1; way <= 3; way++) {
		if (way & 1)
			sim_cut_one_way(a, c);
		if (way & 2)
			sim_cut_one_way(c, a);
		for (int i = 0; i < 10; i++) {
			sim_fill(i % 2 ? a : c, 1, 100);
			sim_expect(stage_last(c) == sim_history_last());
			sim_run_for(STAGE_WHILE_US / 10);
		}
		sim_expect(sim_find_member(sim_status(a), c)->relayed);
		sim_heal();
		sim_eventually(!sim_find_member(sim_status(a), c)->relayed);
	}
	sim_for_each_node(node)
		sim_expect(node->status.term == term);
	sim_converge();
}

static struct {
	struct sim_node *leader;
	u64 term;
	bool holding;
	u32 held;
} old;

/* The old leader never hears of a later term, and hears its own term's replies only when let. */
static enum sim_verdict keep_in_the_past(struct sim_node *from, struct sim_node *to,
					 struct paxlog_packet *packet)
{
	struct paxlog_msg msg = stage_decode(packet);

	if (to != old.leader)
		return SIM_PASS;
	if (msg.type == PAXLOG_MSG_HEARTBEAT_REPLY && old.holding) {
		old.held++;
		return SIM_STALL;
	}
	return msg.term > old.term ? SIM_STALL : SIM_PASS;
}

SIM_TEST(old_heartbeat_replies_do_not_confirm_a_deposed_leaders_barrier)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	struct sim_request *barrier;

	old = (typeof(old)){ .leader = a, .term = a->status.term, .holding = true };
	sim_network.filter = keep_in_the_past;
	sim_eventually(old.held == 2);
	sim_pause(a);
	sim_fill(b, 1, 100);

	barrier = sim_barrier(a);
	old.holding = false;
	sim_mend(a, b);
	sim_mend(a, c);
	sim_resume(a);
	stage_never(barrier->done, STAGE_WHILE_US);
	sim_heal();
	sim_expect(sim_expect_result(barrier, PAXLOG_OK) == 1);
	sim_converge();
}

SIM_TEST(leader_whose_disk_hangs_gives_way_and_stays_away)
{
	struct sim_node *a = stage_form(3), *b = a + 1;

	sim_expect_result(sim_set(a, PAXLOG_SETTING_PREFERRED, a->status.self.serial), PAXLOG_OK);
	sim_disk_hold(&a->disk);
	sim_fill(b, 1, 100);
	sim_expect(sim_run_until(sim_leader() && sim_leader() != a, STAGE_WHILE_US));
	sim_expect(sim_status(a)->disk_stalled);
	for (int i = 0; i < 10; i++) {
		sim_fill(b, 1, 100);
		stage_never(sim_leader() == a, SIM_SECOND);
	}

	sim_disk_release(&a->disk);
	sim_eventually(sim_leader() == a);
	sim_converge();
}

/* Terms, indexes, entry numbers, archive offsets and journal blocks start just short of 2^32. */
static u64 advance_counters_to_the_brink(struct paxlog_replica *r)
{
	struct paxlog_bytes nothing = { (const u8 *)"", 0 };
	struct paxlog_position start = { U32_MAX - 20,
					 paxlog_block_of(U32_MAX) * PAXLOG_BLOCK_DATA };

	paxlog_log_reset(&r->log, (struct paxlog_point){ r->log.term, U32_MAX - 40 });
	paxlog_log_set_ballot(&r->log,
			      U32_MAX - (sim_options.election == PAXLOG_ELECT_RAFT ? 2 : 0x200), 0);
	r->machine->ledger.first = start;
	r->machine->ledger.next = start;
	sim_expect(paxlog_archive_load(&r->store.archive, start, nothing));
	r->store.journal.head = U32_MAX - 30;
	r->store.journal.tail = r->store.journal.head;
	return start.seq;
}

static void expect_entries(struct sim_node *node, struct sim_request **appends, u32 count)
{
	struct sim_reader reader = {};
	const void *data;

	sim_expect(stage_last(node) == appends[count - 1]->value);
	sim_reader_open(&reader, node, 2);
	for (u32 i = 0; i < count; i++) {
		sim_expect(!paxlog_cursor_seek(&reader.cursor, &node->view, appends[i]->value));
		sim_expect(paxlog_cursor_next(&reader.cursor, &node->view) == appends[i]->sizes[0]);
		sim_expect(paxlog_cursor_map(&reader.cursor, &node->view, &data) > 0);
		sim_expect(*(const u8 *)data == (u8)appends[i]->id);
	}
	sim_reader_destroy(&reader);
}

SIM_TEST(counters_pass_32_bits_unnoticed)
{
	struct sim_node *a = stage_form(1);
	struct sim_request *appends[60];
	u64 first;

	/* The history counts from entry 1. */
	sim_history_ignore();
	first = advance_counters_to_the_brink(a->replica);
	sim_shut_down(a);
	sim_boot(a);
	sim_add(a, PAXLOG_DUTY_VOTER);
	sim_add(a, PAXLOG_DUTY_VOTER);
	sim_for_each_node(node) {
		node->replica->forward.next_number = U32_MAX - 5;
		node->replica->consensus.round = U32_MAX - 5;
	}
	for (u32 i = 0; i < ARRAY_SIZE(appends); i++) {
		appends[i] = sim_append(&sim_nodes[i % 3], 500 + i);
		sim_expect(sim_expect_result(appends[i], PAXLOG_OK) == first + i);
		if (i % 15 == 14)
			sim_expect_result(sim_transfer(a, nullptr), PAXLOG_OK);
	}

	sim_for_each_node(node) {
		stage_cut_power(node);
		sim_start(node);
	}
	sim_for_each_node(node) {
		expect_entries(node, appends, ARRAY_SIZE(appends));
		sim_expect(node->status.term > U32_MAX && node->status.commit_index > U32_MAX);
	}
}
