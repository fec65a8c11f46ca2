// SPDX-License-Identifier: GPL-2.0
/* Locks, leases and fences. tenant.c checks exclusion throughout. */
#include <stdio.h>

#include "replica/internal.h"
#include "services/chaos.h"
#include "services/tenant.h"

#define WATCHDOG_MS 2000

static void arm(struct sim_node *node)
{
	machine_arm(node, WATCHDOG_MS);
	sim_eventually(machine_is_armed(node));
}

SIM_TEST(locks_are_granted_in_order_of_arrival)
{
	struct sim_node *a = tenants_form(3), *b = &sim_nodes[1], *c = &sim_nodes[2];
	struct tenant *first = tenant_hold(a, "x"),
		      *reader = tenant_queue(b, "x", PAXLOG_CLAIM_SHARED);
	struct tenant *other_reader = tenant_queue(c, "x", PAXLOG_CLAIM_SHARED),
		      *writer = tenant_queue(a, "x", 0);
	struct tenant *late_reader = tenant_queue(b, "x", PAXLOG_CLAIM_SHARED);
	struct tenant *try = tenant_lock(c, "x", PAXLOG_CLAIM_TRY);
	struct paxlog_lock_status listed[8];

	sim_eventually(try->lock.state == PAXLOG_LOCK_DONE);
	sim_expect(try->lock.result == PAXLOG_LOCK_BUSY);
	sim_expect(paxlog_replica_locks(c->replica, 0, listed, 8) == 5 && listed[0].held &&
		   !listed[1].held);
	sim_expect(paxlog_replica_locks(c->replica, listed[2].token, listed, 8) == 2);
	sim_expect(tenant_is_accepted(first, b));
	sim_expect(!tenant_is_accepted(writer, b));

	tenant_unlock(first);
	sim_eventually(reader->granted && other_reader->granted);
	sim_expect(!tenant_is_accepted(first, b));
	sim_expect(!writer->granted && !late_reader->granted);
	tenant_unlock(writer);
	sim_eventually(late_reader->granted);
}

SIM_TEST(one_lock_past_the_limit_is_refused)
{
	struct sim_node *node = tenants_form(1);
	struct tenant *extra;
	char name[PAXLOG_LOCK_NAME_SIZE];

	for (u32 i = 0; i < sim_status(node)->locks_max; i++) {
		snprintf(name, sizeof(name), "%0127u", i);
		tenant_hold(node, name);
	}
	extra = tenant_lock(node, "extra", 0);
	sim_eventually(extra->lock.state == PAXLOG_LOCK_DONE);
	sim_expect(extra->lock.result == PAXLOG_TOO_MANY_LOCKS);
	sim_expect(sim_status(sim_add(node, PAXLOG_DUTY_VOTER))->locks == node->status.locks_max);
}

SIM_TEST(lock_of_a_lost_node_moves_within_six_seconds)
{
	struct sim_node *leader = tenants_form(3), *lost = sim_one_in(2) ? leader : &sim_nodes[1];
	struct tenant *holder = tenant_hold(lost, "x"),
		      *waiter = tenant_queue(&sim_nodes[2], "x", 0);

	sim_run_for(sim_below(SIM_SECOND));
	sim_isolate(lost);
	sim_expect(sim_run_until(waiter->granted, 6 * SIM_SECOND));
	sim_expect(holder->lock.state == PAXLOG_LOCK_LAPSED);
	sim_expect(!tenant_is_accepted(holder, &sim_nodes[2]));
}

static bool renewal_stalled;

/* Holds up the next confirmation to the second node, and lets it ask for no other. */
static enum sim_verdict delay_renewal(struct sim_node *from, struct sim_node *to,
				      struct paxlog_packet *packet)
{
	if (packet->data[0] == PAXLOG_MSG_RENEW && from == &sim_nodes[1] && renewal_stalled)
		return SIM_DROP;
	if (packet->data[0] != PAXLOG_MSG_RENEWED || to != &sim_nodes[1] || renewal_stalled)
		return SIM_PASS;
	renewal_stalled = true;
	return SIM_STALL;
}

SIM_TEST(lease_counts_from_before_it_was_asked_for)
{
	struct sim_node *leader = tenants_form(3);
	struct tenant *waiter;

	tenant_hold(&sim_nodes[1], "x");
	waiter = tenant_queue(leader, "x", 0);
	renewal_stalled = false;
	sim_network.timeout_us = 0;
	sim_network.filter = delay_renewal;
	sim_eventually(renewal_stalled);
	sim_run_for(2 * SIM_SECOND);
	sim_mend(leader, &sim_nodes[1]);
	sim_eventually(waiter->granted);
}

SIM_TEST(lock_survives_leader_changes_restarts_and_a_broken_link)
{
	struct sim_node *node = tenants_form(3);
	struct tenant *holder;

	arm(node);
	holder = tenant_hold(node, "x");
	for (u32 i = 0; i < 50; i++) {
		struct sim_node *other = &sim_nodes[1 + i % 2];

		sim_elect(other);
		sim_run_for(sim_below(SIM_SECOND));
		sim_crash(other, SIM_POWER_CUT, SIM_KEEP_ANY);
		sim_await_leader();
		sim_boot(other);
		sim_expect_result(sim_barrier(other), PAXLOG_OK);
	}
	sim_elect(&sim_nodes[1]);
	sim_cut(node, &sim_nodes[1]);
	sim_run_for(20 * SIM_SECOND);
	sim_expect(tenant_running(holder) && holder->lock.state == PAXLOG_LOCK_HELD);
}

static u32 renewals;

static enum sim_verdict lose_every_other_renewal(struct sim_node *from, struct sim_node *to,
						 struct paxlog_packet *packet)
{
	return packet->data[0] == PAXLOG_MSG_RENEW && renewals++ % 2 ? SIM_DROP : SIM_PASS;
}

SIM_TEST(lock_survives_a_lost_renewal_under_a_long_election_timeout)
{
	struct sim_node *leader = tenants_form(3);
	struct tenant *holder;

	sim_expect_result(sim_set(leader, PAXLOG_SETTING_ELECTION_MS, 5000), PAXLOG_OK);
	holder = tenant_hold(&sim_nodes[1], "x");
	renewals = 0;
	sim_network.filter = lose_every_other_renewal;
	sim_run_for(20 * SIM_SECOND);
	sim_expect(renewals > 2 && holder->lock.state == PAXLOG_LOCK_HELD);
}

SIM_TEST(tokens_and_leases_pass_32_bits_unnoticed)
{
	struct tenant *tenant = nullptr;

	tenants_form(3);
	sim_converge();
	sim_history_ignore();
	sim_for_each_node(node) {
		node->replica->machine->ledger.tokens = U32_MAX - 1;
		node->replica->machine->ledger.leases = U32_MAX - 1;
	}
	sim_for_each_node(node) {
		tenant = tenant_hold(node, "x");
		sim_expect(tenant_is_accepted(tenant, node));
		tenant_unlock(tenant);
	}
	sim_expect(tenant->lock.token > U32_MAX && tenant->lock.lease > U32_MAX);
}

SIM_TEST(lock_survives_its_leaders_stalled_disk)
{
	struct sim_node *leader = tenants_form(3);
	struct tenant *here = tenant_hold(leader, "x"), *there = tenant_hold(&sim_nodes[1], "y");

	sim_disk_hold(&leader->disk);
	sim_append(&sim_nodes[2], 100);
	sim_run_for(100 * SIM_SECOND);
	sim_expect(tenant_running(there));
	sim_converge();
	sim_expect(tenant_running(there) && tenant_running(here));
}

SIM_TEST(full_log_stops_no_lock)
{
	struct sim_node *node = tenants_form(3);

	while (sim_await(sim_append(node, 4000))->result == PAXLOG_OK)
		;
	for (u32 i = 0; i < 200; i++)
		tenant_unlock(tenant_hold(&sim_nodes[i % 3], "x"));
}

SIM_TEST(fence_is_confirmed_after_the_reset_and_within_nine_seconds)
{
	struct sim_node *leader = tenants_form(3), *victim = sim_one_in(2) ? leader : &sim_nodes[1];
	struct sim_request *fence;

	sim_expect_result(machine_fence(&sim_nodes[2], victim), PAXLOG_NOT_ARMED);
	arm(victim);
	sim_run_for(sim_below(SIM_SECOND));
	sim_isolate(victim);
	fence = machine_fence(&sim_nodes[2], victim);
	sim_expect(sim_run_until(fence->done, 9 * SIM_SECOND) && fence->result == PAXLOG_OK);
	sim_expect_result(machine_fence(&sim_nodes[2], victim), PAXLOG_OK);

	sim_heal();
	machine_arm(victim, 0);
	sim_eventually(!victim->replica);
	sim_boot(victim);
	sim_eventually(sim_status(victim)->tenure.until_us);
	sim_expect_result(machine_fence(&sim_nodes[2], victim), PAXLOG_NOT_ARMED);
}

SIM_TEST(fence_of_a_connected_leader_is_confirmed_within_nine_seconds)
{
	struct sim_node *leader = tenants_form(3);
	struct sim_request *fence;

	arm(leader);
	fence = machine_fence(&sim_nodes[2], leader);
	sim_expect(sim_run_until(fence->done, 9 * SIM_SECOND) && fence->result == PAXLOG_OK);
}

SIM_TEST(two_fenced_members_do_not_pass_the_lead_back_and_forth)
{
	struct sim_node *leader = tenants_form(2), *other = &sim_nodes[1];
	u64 term;

	arm(leader);
	arm(other);
	term = sim_status(leader)->term;
	machine_fence(leader, other);
	machine_fence(other, leader);
	sim_run_for(3 * SIM_SECOND);
	sim_expect(sim_status(leader)->term <= term + 1);
}

SIM_TEST(fenced_boot_gets_no_other_lease)
{
	struct sim_node *leader = tenants_form(3), *victim = &sim_nodes[1];
	struct tenant *tenant;

	arm(victim);
	machine_fence(leader, victim);
	sim_eventually(!sim_status(victim)->tenure.until_us);
	sim_crash(victim, SIM_KILL, SIM_KEEP_ALL);
	sim_boot(victim);
	tenant = tenant_lock(victim, "x", 0);
	sim_eventually(tenant->lock.state == PAXLOG_LOCK_DONE);
	sim_expect(tenant->lock.result == PAXLOG_BARRED);
}

SIM_TEST(nothing_resets_while_paused_or_after_a_disarm_or_removal)
{
	struct sim_node *leader = tenants_form(4), *node = &sim_nodes[1], *leaver = &sim_nodes[3];

	arm(node);
	sim_expect_result(machine_pause(leader, true), PAXLOG_OK);
	sim_expect_result(machine_fence(leader, node), PAXLOG_FENCE_PAUSED);
	sim_eventually(!sim_status(node)->tenure.armed);
	sim_isolate(node);
	sim_run_for(20 * SIM_SECOND);
	sim_heal();
	sim_expect_result(machine_pause(leader, false), PAXLOG_OK);
	sim_eventually(machine_is_armed(node));
	machine_arm(node, 0);
	sim_eventually(!sim_status(node)->tenure.armed);
	sim_shut_down(node);

	arm(leaver);
	sim_expect_result(sim_member(leader, PAXLOG_OP_MEMBER_REMOVE, leaver, 0), PAXLOG_OK);
	sim_run_for(20 * SIM_SECOND);
	sim_expect(!node->boots && !leaver->boots && leaver->stopped_by == PAXLOG_REMOVED);
}

static struct {
	bool over;
	bool pauses;
	u32 lease_us;
} plan;

static void end_due(void *object, u64 unused)
{
	tenant_unlock(object);
}

static void act(struct sim_node *node)
{
	static const char *const names[] = { "x", "y" };
	struct tenant *tenant;
	u8 flags;

	if (sim_one_in(24)) {
		machine_fence(node, chaos_any_node());
	} else if (plan.pauses && sim_one_in(12)) {
		machine_pause(node, sim_one_in(3));
	} else {
		flags = sim_below(4);
		tenant = tenant_lock(node, names[sim_below(ARRAY_SIZE(names))], flags);
		tenant->stuck = !plan.pauses && machine_is_armed(node);
		sim_after(sim_spread(SIM_MS, 6 * plan.lease_us), end_due, tenant, 0);
	}
}

static void act_due(void *object, u64 unused)
{
	struct sim_node *node = chaos_any_node();

	if (plan.over)
		return;
	if (sim_is_running(node))
		act(node);
	sim_after(sim_below(plan.lease_us / 3), act_due, nullptr, 0);
}

SIM_TEST_SEEDS(locks_under_random_faults, 300)
{
	struct sim_node *first = tenants_form(sim_between(2, 5));

	plan.over = false;
	plan.pauses = sim_one_in(4);
	plan.lease_us = SIM_SECOND;
	sim_expect_result(sim_set(first, PAXLOG_SETTING_LEASE_MS, 1000), PAXLOG_OK);
	sim_network.latency_us = sim_spread(20, 20 * SIM_MS);
	sim_network.spike_odds = sim_one_in(2) ? 100 : 0;
	sim_for_each_node(node) {
		sim_set_clock_rate(node, sim_between(1000, 1048));
		if (sim_one_in(3))
			machine_arm(node, sim_spread(100, 1000));
	}
	chaos_start(sim_spread(200, 2000) * SIM_MS, 3 * plan.lease_us);
	sim_after(0, act_due, nullptr, 0);
	sim_run_for(15 * plan.lease_us);

	plan.over = true;
	chaos_stop();
	sim_run_for(12 * plan.lease_us);
	sim_converge();
	tenant_unlock(tenant_hold(first, "x"));
}

static struct paxlog_packet *late_renewal;

/* Drops every renewal but keeps a copy of one, and fails if any is confirmed from then on. */
static enum sim_verdict keep_renewal(struct sim_node *from, struct sim_node *to,
				     struct paxlog_packet *packet)
{
	sim_require(packet->data[0] != PAXLOG_MSG_RENEWED || !late_renewal, from,
		    "confirms a renewal too late");
	if (packet->data[0] != PAXLOG_MSG_RENEW)
		return SIM_PASS;
	if (!late_renewal) {
		late_renewal = paxlog_packet_alloc(from->params.id, packet->lane, packet->size);
		memcpy(late_renewal->data, packet->data, packet->size);
	}
	return SIM_DROP;
}

/*
 * The leader has appended the expiry, but cannot commit it, when the holder's renewal gets through.
 */
SIM_TEST(no_renewal_is_confirmed_once_its_expiry_is_in_the_log)
{
	struct sim_node *leader = tenants_form(3), *node = &sim_nodes[1];
	u64 last;

	tenant_hold(node, "x");
	sim_stall(leader, node, PAXLOG_LANE_BULK);
	sim_stall(leader, &sim_nodes[2], PAXLOG_LANE_BULK);
	sim_network.timeout_us = 0;
	late_renewal = nullptr;
	sim_network.filter = keep_renewal;
	last = sim_status(leader)->last_index;
	sim_eventually(sim_status(leader)->last_index > last);
	sim_node_post_packet(leader, late_renewal);
	sim_run_for(SIM_SECOND);
	sim_expect(sim_status(leader)->commit_index == last);
}
