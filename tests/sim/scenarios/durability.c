// SPDX-License-Identifier: GPL-2.0
/* Power cuts and failed writes, on disks that are otherwise sound. */
#include "scenarios/stage.h"

/* Several heartbeats, and less than a leader waits for a quorum. */
#define MOMENT_US (200 * SIM_MS)

/* Takes the power from every node, and requires that the two named ones have the whole log. */
static void expect_outlasts_blackout(struct sim_node *one, struct sim_node *other)
{
	u64 last = sim_history_last();

	sim_for_each_node(node)
		stage_cut_power(node);
	sim_heal();
	sim_boot(one);
	if (other)
		sim_boot(other);
	sim_expect(stage_last(one) >= last);
	stage_expect_readable(one);
	sim_converge();
}

SIM_TEST(success_waits_for_the_followers_disk)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	struct sim_request *request;

	sim_isolate(c);
	sim_disk_hold(&b->disk);
	request = sim_append(a, 100);
	stage_never(request->done, MOMENT_US);
	sim_reset_link(a, b);
	stage_never(request->done, MOMENT_US);

	sim_disk_release(&b->disk);
	sim_expect_result(request, PAXLOG_OK);
	expect_outlasts_blackout(b, c);
}

SIM_TEST(success_waits_for_the_leaders_disk)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	struct sim_request *request;

	sim_isolate(c);
	sim_disk_hold(&a->disk);
	request = sim_append(b, 100);
	stage_never(request->done, MOMENT_US);

	sim_disk_release(&a->disk);
	sim_expect_result(request, PAXLOG_OK);
	expect_outlasts_blackout(a, c);
}

SIM_TEST(success_waits_for_the_only_nodes_disk)
{
	struct sim_node *a = stage_form(1);
	struct sim_request *request;

	sim_disk_hold(&a->disk);
	request = sim_append(a, 100);
	stage_never(request->done, STAGE_WHILE_US);

	sim_disk_release(&a->disk);
	sim_expect_result(request, PAXLOG_OK);
	expect_outlasts_blackout(a, nullptr);
}

SIM_TEST(write_in_flight_does_not_vouch_for_the_entries_that_replace_it)
{
	struct sim_node *a = stage_form(3), *leader, *other;
	struct sim_request *request;

	sim_isolate(a);
	sim_disk_hold(&a->disk);
	sim_timeout_us = 10 * SIM_MS;
	sim_append(a, 1000);
	sim_expect_result(sim_append(a, 1000), PAXLOG_UNKNOWN);
	sim_timeout_us = 10 * SIM_SECOND;
	sim_eventually(sim_leader() && sim_leader() != a);
	leader = sim_leader();
	other = &sim_nodes[3 - leader->index];
	stage_last(leader);

	sim_isolate(other);
	sim_mend(a, leader);
	request = sim_append(leader, 100);
	sim_eventually(sim_marked("log_truncated"));
	stage_never(request->done, MOMENT_US);
	sim_disk_release(&a->disk);
	sim_expect_result(request, PAXLOG_OK);
	expect_outlasts_blackout(a, other);
}

/* A kill leaves the entry in the disk's cache, where recovery reads it. */
SIM_TEST(entry_read_back_from_a_cache_is_not_acknowledged_before_a_flush)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	struct sim_request *request;
	u64 changes;

	sim_drop(nullptr, c, PAXLOG_MSG_APPEND);
	sim_drop(c, nullptr, PAXLOG_MSG_PREVOTE);
	sim_disk_hold(&b->disk);
	request = sim_append(a, 100);
	sim_eventually(stage_log(b)->submitted > stage_log(b)->durable);
	sim_crash(b, SIM_KILL, SIM_KEEP_ALL);
	sim_disk_release(&b->disk);

	changes = b->disk.writes + b->disk.flushes;
	sim_start(b);
	sim_eventually(b->disk.writes + b->disk.flushes > changes);
	sim_disk_hold(&b->disk);
	sim_expect(stage_log(b)->last == stage_log(a)->last);
	stage_never(request->done, STAGE_WHILE_US);
	sim_disk_release(&b->disk);
	sim_expect_result(request, PAXLOG_OK);
	expect_outlasts_blackout(b, c);
}

SIM_TEST(checkpoint_never_outlasts_the_archive_blocks_that_it_counts_on)
{
	struct sim_node *a = stage_form(1);

	sim_fill(a, 30, 2000);
	sim_shut_down(a);
	expect_outlasts_blackout(a, nullptr);
}

SIM_TEST(leader_whose_write_fails_stops_and_never_reuses_the_index)
{
	struct sim_node *a = stage_form(3), *b = a + 1;
	struct sim_request *x, *y;

	sim_disk_hold(&a->disk);
	x = sim_append(a, 100);
	sim_eventually(stage_log(b)->last > stage_log(b)->commit);
	a->disk.fail_after = 1;
	y = sim_append(b, 100);
	sim_disk_release(&a->disk);

	sim_expect_result(x, PAXLOG_UNKNOWN);
	sim_eventually(!a->replica);
	sim_expect(a->stopped_by == PAXLOG_DISK_FAILED);
	sim_expect(sim_expect_result(y, PAXLOG_OK) == 2 && x->first_seq == 1);
	sim_converge();
}

/* The journal's writes, the archive's, and each step of a checkpoint fail in turn. */
SIM_TEST_SEEDS(any_failed_write_or_flush_is_the_last, 4)
{
	struct sim_node *a = stage_form(3), *b = a + 1;

	for (u32 nth = 1; nth <= 24; nth++) {
		u64 changes;

		b->disk.fail_after = nth;
		while (b->disk.fail_after) {
			struct sim_request *request = sim_append(a, 500);

			sim_eventually(request->done || !b->disk.fail_after);
		}
		changes = b->disk.writes + b->disk.flushes;
		sim_eventually(!b->replica);
		sim_expect(b->stopped_by == PAXLOG_DISK_FAILED);
		sim_expect(b->disk.writes + b->disk.flushes == changes);
		sim_boot(b);
		stage_last(b);
	}
	sim_converge();
}

static bool journal_write_in_flight(struct sim_node *node)
{
	return paxlog_journal_busy(&node->replica->store);
}

/* The history's checks fail a node that reports damage, or shows an entry that it should not. */
SIM_TEST(torn_writes_everywhere_need_no_help_and_revive_nothing)
{
	struct sim_node *a = stage_form(3);

	stage_lap(a);
	for (int cuts = 0; cuts < 30; cuts++) {
		sim_fill(a, sim_below(4), 100);
		sim_for_each_node(node)
			sim_append(node, sim_spread(SIM_ENTRY_MIN, sim_options.entry_max));
		sim_eventually(journal_write_in_flight(sim_leader() ?: a));
		sim_run_for(sim_below(sim_options.disk_latency_us));
		sim_for_each_node(node) {
			sim_crash(node, SIM_POWER_CUT, cuts % 2 ? SIM_KEEP_SECTORS : SIM_KEEP_MOST);
			sim_start(node);
		}
		sim_for_each_node(node)
			stage_last(node);
	}
	sim_expect(sim_marked("batch_torn"));
	sim_converge();
}

/* Cuts the power during the next journal write, of whose first block only @sectors arrive. */
static void tear_next_batch(struct sim_node *node, u8 sectors)
{
	const struct paxlog_io *io = node->replica->store.journal.io;
	struct paxlog_sector torn[SIM_SECTORS];
	u64 block;

	sim_eventually(io->busy);
	block = io->block;
	sim_disk_peek(&node->disk, block, 1, torn);
	for (u32 i = 0; i < SIM_SECTORS; i++) {
		if (sectors & BIT(i))
			torn[i] = ((const struct paxlog_sector *)io->data)[i];
	}
	stage_cut_power(node);
	sim_disk_poke(&node->disk, block, torn);
}

SIM_TEST_SEEDS(two_torn_batches_never_add_up_to_a_whole_one, 2)
{
	struct sim_node *a = stage_form(1);

	sim_fill(a, 40, 100);
	sim_append(a, 100);
	tear_next_batch(a, 0x7f);
	sim_start(a);
	tear_next_batch(a, 0x80);
	sim_boot(a);
	sim_expect(stage_last(a) == 40 && sim_marked("batch_torn") == 2);
	sim_converge();
}

static u8 archive_writes[256];

static void count_archive_write(struct sim_node *node, u64 block)
{
	if (block >= sim_layout(node).archive_at)
		sim_require(!archive_writes[block]++, node, "rewrites block %llu", block);
}

SIM_TEST(partial_archive_block_outlasts_restarts_and_is_never_rewritten)
{
	struct sim_node *a = stage_form(1);

	memset(archive_writes, 0, sizeof(archive_writes));
	sim_hooks.writing = count_archive_write;
	for (int starts = 0; starts < 20; starts++) {
		sim_fill(a, 7, 100);
		sim_shut_down(a);
		stage_cut_power(a);
		sim_boot(a);
		stage_expect_readable(a);
	}
	sim_expect(archive_writes[sim_layout(a).archive_at + 2]);
	sim_converge();
}

/* Returns false if the node installed the state and made it durable with fewer writes than that. */
static bool crash_in_transfer(struct sim_node *c, u32 nth_write)
{
	u64 applied = sim_status(sim_leader())->applied_index;

	c->crash_kind = SIM_POWER_CUT;
	c->crash_after = nth_write;
	sim_eventually(!c->replica ||
		       (stage_log(c)->applied >= applied && c->replica->store.journal.open));
	c->crash_after = 0;
	return !c->replica;
}

SIM_TEST_SEEDS(power_cut_at_each_write_of_a_transfer_leaves_one_whole_state, 4)
{
	struct sim_node *a, *c;
	u32 nth_write = 0;

	stage_use_small_devices();
	a = stage_form(3);
	c = a + 2;
	for (;;) {
		struct paxlog_log before;

		sim_fill(a, 5, 3000);
		stage_last(c);
		sim_shut_down(c);
		stage_lap(a);
		sim_boot(c);
		before = *stage_log(c);
		if (!crash_in_transfer(c, ++nth_write))
			break;

		sim_isolate(c);
		sim_boot(c);
		stage_expect_readable(c);
		sim_expect(stage_log(c)->term == before.term && stage_log(c)->vote == before.vote);
		sim_expect(stage_log(c)->last >= before.last);
		sim_heal();
		stage_last(c);
		stage_expect_readable(c);
	}
	sim_expect(nth_write > 10 && sim_marked("transfer_awaits_checkpoint"));
	sim_converge();
}
