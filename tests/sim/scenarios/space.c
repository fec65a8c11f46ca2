// SPDX-License-Identifier: GPL-2.0
/* Running out of room never stops a cluster, and every member runs out alike. */
#include "scenarios/stage.h"

static u64 unapplied_bytes(const struct sim_node *node)
{
	const struct paxlog_log *log = stage_log(node);

	return paxlog_log_bytes(log, log->applied, log->last);
}

static bool any_tail_exceeds(u64 bytes)
{
	sim_for_each_node(node) {
		if (unapplied_bytes(node) > bytes)
			return true;
	}
	return false;
}

/* No leader hears that its entries have arrived, so each inherits a full tail and adds to it. */
SIM_TEST_SEEDS(failed_terms_with_a_full_tail_never_fill_the_journal, 4)
{
	struct paxlog_layout layout;
	struct sim_node *a;
	u64 head;

	stage_use_small_devices();
	a = stage_form(5);
	layout = sim_layout(a);
	head = a->replica->store.journal.head;
	sim_timeout_us = 0;
	sim_drop(nullptr, nullptr, PAXLOG_MSG_APPEND_REPLY);
	sim_drop(nullptr, nullptr, PAXLOG_MSG_HEARTBEAT_REPLY);
	sim_for_each_node(node) {
		for (int i = 0; i < 20; i++)
			sim_append(node, 1000);
	}
	stage_never(any_tail_exceeds(paxlog_tail_bytes(layout.tail_max)), 20 * SIM_SECOND);
	sim_expect(any_tail_exceeds(layout.tail_max / 2) && !sim_history_last());
	sim_expect(a->replica->store.journal.head > head + 3 * layout.journal_blocks);

	sim_for_each_node(node)
		sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
	sim_converge();
	sim_expect(sim_history_last() > sim_node_count);
}

SIM_TEST(full_log_still_elects_and_trims)
{
	struct sim_node *a, *b;

	stage_use_small_devices();
	a = stage_form(3);
	b = a + 1;
	stage_fill_up(a, 3000);
	stage_fill_up(a, 100);
	stage_cut_power(a);
	for (u32 i = 0; i < 3 * sim_layout(b).journal_blocks; i++)
		sim_expect_result(sim_append(b, 3000), PAXLOG_FULL);
	sim_expect(sim_status(b)->full);

	sim_expect_result(sim_trim(b, 3, false), PAXLOG_OK);
	sim_expect_result(sim_append(b, 3000), PAXLOG_OK);
	sim_converge();
}

SIM_TEST(full_log_has_room_for_an_old_and_a_new_snapshot)
{
	struct sim_node *a = stage_form(3);
	u64 size = sim_layout(a).room / 9;

	stage_fill_up(a, sim_options.entry_max);
	stage_save(a, size);
	stage_save(a, size);
	sim_converge();
}

/* Entries and a snapshot take all that the members said they had room for. */
SIM_TEST(archive_at_its_limit_still_applies_and_laps)
{
	struct sim_node *a;
	u64 left;

	stage_use_small_devices();
	a = stage_form(3);
	stage_fill_up(a, sim_options.entry_max);
	left = sim_layout(a).room - a->view.next.offset;
	stage_save(a, left - left / 1024 - 64);
	sim_expect_result(sim_append(a, sim_options.entry_max), PAXLOG_FULL);

	sim_expect_result(sim_trim(a, sim_history_last() + 1, false), PAXLOG_OK);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_RETAIN_BYTES, U64_MAX), PAXLOG_OK);
	stage_lap(a);
	sim_for_each_node(node)
		stage_cut_power(node);
	sim_converge();
}

/* The largest that a log with nothing in it has room for. */
static u64 largest_snapshot(const struct sim_node *node)
{
	u64 room = sim_layout(node).room;

	return room - room / 1024 - 64;
}

static void expect_only_force_makes_room(struct sim_node *node)
{
	sim_expect_result(sim_trim(node, 1, true), PAXLOG_UNCHANGED);
	sim_expect_result(sim_append(node, sim_options.entry_max), PAXLOG_FULL);
	sim_expect(sim_succeeded(sim_await(sim_trim(node, 1, false))));
	sim_expect_result(sim_append(node, sim_options.entry_max), PAXLOG_FULL);
	sim_expect_result(sim_trim(node, 1, true), PAXLOG_OK);
	sim_expect_result(sim_append(node, sim_options.entry_max), PAXLOG_OK);
}

SIM_TEST(forced_trim_frees_an_empty_log_from_an_abandoned_save)
{
	struct sim_node *a = stage_form(3);
	struct sim_save save = { .size = largest_snapshot(a) - 200 };

	stage_save(a, 100);
	save.ticket = sim_expect_result(sim_snapshot_begin(a, &save), PAXLOG_OK);
	expect_only_force_makes_room(a);
	sim_expect(a->view.snapshot.size == 100);
	sim_expect_result(sim_snapshot_piece(a, &save, 0, 100), PAXLOG_SNAPSHOT_SUPERSEDED);
	sim_converge();
}

SIM_TEST(forced_trim_frees_an_empty_log_from_a_snapshot_that_fills_it)
{
	struct sim_node *a = stage_form(3);

	stage_save(a, largest_snapshot(a));
	sim_expect_result(sim_trim(a, 1, false), PAXLOG_UNCHANGED);
	expect_only_force_makes_room(a);
	sim_expect(!a->view.snapshot.end);
	sim_converge();
}

SIM_TEST(forced_trim_spares_a_snapshot_that_is_not_in_the_way)
{
	struct sim_node *a = stage_form(1);

	stage_save(a, 100);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_CAPACITY, PAXLOG_BLOCK_SIZE), PAXLOG_OK);
	sim_expect_result(sim_append(a, PAXLOG_BLOCK_SIZE), PAXLOG_FULL);
	sim_expect_result(sim_trim(a, 1, true), PAXLOG_UNCHANGED);
	sim_expect(a->view.snapshot.size == 100);
}

SIM_TEST(device_too_small_for_a_save_under_way_is_refused)
{
	struct sim_node *a = stage_form(1), *b;
	struct sim_save save = { .size = largest_snapshot(a) };

	sim_expect_result(sim_set(a, PAXLOG_SETTING_CAPACITY, PAXLOG_BLOCK_SIZE), PAXLOG_OK);
	sim_expect_result(sim_snapshot_begin(a, &save), PAXLOG_OK);
	stage_use_small_devices();
	b = sim_new_node();
	sim_give_token(b, a,
		       sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_ADD, b, PAXLOG_DUTY_VOTER),
					 PAXLOG_OK));
	sim_excuse(b, PAXLOG_DEVICE_TOO_SMALL);
	sim_start_as(b, PAXLOG_START_JOIN);
	sim_eventually(!b->replica);
	sim_expect(b->stopped_by == PAXLOG_DEVICE_TOO_SMALL);
	sim_expect_result(sim_append(a, SIM_ENTRY_MIN), PAXLOG_OK);
}

SIM_TEST(members_with_unequal_devices_agree_on_what_fits)
{
	struct sim_node *a = stage_form(1), *b, *c;
	struct sim_save save = {};

	sim_options.device_blocks = 4 * a->params.device_blocks;
	b = sim_add(a, PAXLOG_DUTY_VOTER);
	sim_options.device_blocks = a->params.device_blocks - 8;
	c = sim_add(a, PAXLOG_DUTY_VOTER);
	sim_elect(b);
	sim_expect_result(sim_set(b, PAXLOG_SETTING_CAPACITY, sim_layout(c).room),
			  PAXLOG_CAPACITY_TOO_LARGE);

	stage_fill_up(b, sim_options.entry_max);
	save.through = sim_history_last();
	save.size = sim_layout(c).room - b->view.next.offset + 1;
	sim_for_each_node(node) {
		sim_expect_result(sim_append(node, sim_options.entry_max), PAXLOG_FULL);
		sim_expect_result(sim_snapshot_begin(node, &save), PAXLOG_SNAPSHOT_NO_ROOM);
	}
	sim_converge();
}

SIM_TEST(retention_goes_by_logged_times_whatever_each_clock_says)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;

	c->wall_skew_ms = -3600 * 1000;
	sim_expect_result(sim_set(a, PAXLOG_SETTING_RETAIN_MS, 1000), PAXLOG_OK);
	sim_shut_down(c);
	for (int i = 0; i < 20; i++) {
		b->wall_skew_ms += 3600 * 1000;
		sim_fill(b, 1, 100);
		sim_run_for(100 * SIM_MS);
	}
	sim_boot(c);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_RETAIN_MS, 0), PAXLOG_OK);
	sim_for_each_node(node) {
		stage_last(node);
		sim_expect(node->view.first.seq == a->view.first.seq);
	}
	sim_expect(a->view.first.seq > 5 && a->view.first.seq < 15);
	sim_converge();
}

SIM_TEST(device_that_grows_keeps_its_rings)
{
	struct sim_node *a = sim_new_node();

	stage_use_small_devices();
	a->params.device_blocks = sim_options.device_blocks;
	sim_found(a);
	sim_await_leader();
	stage_lap(a);
	stage_lap(a);
	sim_shut_down(a);
	a->params.device_blocks = a->disk.blocks;
	sim_boot(a);
	stage_expect_readable(a);
	stage_lap(a);
	sim_converge();
}
