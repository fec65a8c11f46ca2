// SPDX-License-Identifier: GPL-2.0
/* Holders and leaders that pause, stop or are overtaken. tenant.c checks exclusion throughout. */
#include "scenarios/stage.h"
#include "services/tenant.h"

#define LEASE_US (4 * SIM_SECOND)

/* The waiter has the entry that hands it the lock, but sleeps before it hears of the commit. */
SIM_TEST(grant_is_not_delivered_once_its_lease_has_lapsed)
{
	struct sim_node *a = tenants_form(3), *b = a + 1, *c = a + 2;
	struct tenant *holder = tenant_hold(a, "x"), *sleeper = tenant_queue(b, "x", 0);
	struct tenant *next = tenant_queue(c, "x", 0);
	u64 last = stage_log(a)->last;

	sim_disk_hold(&c->disk);
	tenant_unlock(holder);
	sim_eventually(stage_log(b)->durable > last);
	sim_pause(b);
	sim_disk_release(&c->disk);
	sim_eventually(next->granted);

	sim_resume(b);
	sim_eventually(sleeper->lock.state == PAXLOG_LOCK_DONE);
	sim_expect(!sleeper->granted && sleeper->lock.result == PAXLOG_NO_QUORUM);
}

SIM_TEST(token_of_a_holder_that_was_frozen_is_refused)
{
	struct sim_node *a = tenants_form(3), *frozen = sim_one_in(2) ? a : a + 1;
	struct tenant *holder = tenant_hold(frozen, "x"), *waiter = tenant_queue(a + 2, "x", 0);

	sim_expect(tenant_is_accepted(holder, frozen));
	sim_pause(frozen);
	sim_eventually(waiter->granted);
	sim_resume(frozen);
	sim_expect(!tenant_is_accepted(holder, frozen) && tenant_is_accepted(waiter, frozen));
	sim_expect(holder->lock.state == PAXLOG_LOCK_LAPSED);
}

static enum sim_verdict note_confirmation(struct sim_node *from, struct sim_node *to,
					  struct paxlog_packet *packet)
{
	if (packet->data[0] == PAXLOG_MSG_RENEWED && to == &sim_nodes[1])
		sim_network.filter = nullptr;
	return SIM_PASS;
}

/* Returns as a renewal reaches the second node. */
static void await_renewal(void)
{
	sim_network.filter = note_confirmation;
	sim_eventually(!sim_network.filter);
}

/* The leader and the holder are cut off, and the rest have just forgotten ever hearing them. */
SIM_TEST(voters_that_restart_after_backing_a_renewal_still_wait_it_out)
{
	struct sim_node *a = tenants_form(5), *b = a + 1, *c = a + 2;
	struct tenant *holder = tenant_hold(b, "x"), *waiter;

	await_renewal();
	for (struct sim_node *node = c; node < a + 5; node++) {
		sim_cut(node, a);
		sim_cut(node, b);
		stage_cut_power(node);
		sim_start(node);
	}
	sim_eventually(sim_is_running(c));
	waiter = tenant_queue(c, "x", 0);
	sim_expect(tenant_running(holder));
	sim_eventually(waiter->granted);
}

static struct paxlog_packet *late_stand;

static enum sim_verdict keep_stand(struct sim_node *from, struct sim_node *to,
				   struct paxlog_packet *packet)
{
	if (packet->data[0] != PAXLOG_MSG_STAND)
		return SIM_PASS;
	if (!late_stand) {
		late_stand = paxlog_packet_alloc(from->params.id, packet->lane, packet->size);
		memcpy(late_stand->data, packet->data, packet->size);
	}
	return SIM_DROP;
}

/* A handover is given up, and its order to stand arrives just after a later leader's renewal. */
SIM_TEST(late_order_to_stand_cuts_no_lease_short)
{
	struct sim_node *a = tenants_form(3), *b = a + 1, *c = a + 2;
	struct tenant *holder = tenant_hold(b, "x"), *waiter = tenant_queue(c, "x", 0);
	struct sim_request *transfer;

	late_stand = nullptr;
	sim_network.filter = keep_stand;
	sim_timeout_us = 50 * SIM_MS;
	transfer = sim_transfer(a, c);
	sim_eventually(late_stand && transfer->done);
	sim_expect(!sim_succeeded(transfer));
	sim_timeout_us = SIM_PATIENCE_US;
	sim_elect(a);

	await_renewal();
	sim_isolate(b);
	sim_node_post_packet(c, late_stand);
	sim_run_for(LEASE_US / 2);
	sim_expect(tenant_running(holder));
	sim_eventually(waiter->granted);
}

SIM_TEST(stopping_with_a_stuck_holder_leaves_the_watchdog_armed)
{
	struct sim_node *a = tenants_form(3), *b = a + 1;
	struct tenant *holder, *waiter;

	machine_arm(b, 2000);
	sim_eventually(machine_is_armed(b));
	holder = tenant_hold(b, "x");
	holder->stuck = true;
	waiter = tenant_queue(a, "x", 0);
	sim_shut_down(b);
	sim_eventually(waiter->granted);
	sim_expect(b->boots == 1);
}

/* The holder's clock is 6% slower than the leader's, which is what the margin covers. */
SIM_TEST(lease_outlasts_a_slow_clock_at_its_holder)
{
	struct sim_node *a = tenants_form(3), *b = a + 1;
	struct tenant *waiter;

	sim_set_clock_rate(b, 964);
	tenant_hold(b, "x");
	waiter = tenant_queue(a, "x", 0);
	await_renewal();
	sim_isolate(b);
	sim_eventually(waiter->granted);
}
