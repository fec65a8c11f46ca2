// SPDX-License-Identifier: GPL-2.0
/* Each request enters the log once, in its writer's order, and its writer is never misled. */
#include "scenarios/stage.h"

static u32 forwards_seen;

static enum sim_verdict lose_first_forward(struct sim_node *from, struct sim_node *to,
					   struct paxlog_packet *packet)
{
	return stage_decode(packet).type == PAXLOG_MSG_FORWARD && !forwards_seen++ ? SIM_DROP :
										     SIM_PASS;
}

static struct sim_request *append_and_lose(struct sim_node *node)
{
	struct sim_request *request = sim_append(node, 100);

	forwards_seen = 0;
	sim_network.filter = lose_first_forward;
	sim_eventually(forwards_seen);
	return request;
}

/* A small second request would wait to share a bundle, and so could not overtake. */
SIM_TEST(lost_request_is_not_overtaken_by_the_next)
{
	struct sim_node *b = stage_form(3) + 1;
	struct sim_request *first = append_and_lose(b), *second = sim_append(b, 1000);

	sim_expect(sim_run_until(forwards_seen == 2, 10 * SIM_MS));
	sim_expect(sim_expect_result(first, PAXLOG_OK) == 1);
	sim_expect(sim_expect_result(second, PAXLOG_OK) == 2);
	sim_converge();
}

SIM_TEST(abandoned_request_does_not_hold_up_the_next)
{
	struct sim_node *b = stage_form(3) + 1;
	struct sim_request *first, *second;

	sim_timeout_us = 50 * SIM_MS;
	first = append_and_lose(b);
	sim_timeout_us = 10 * SIM_SECOND;
	second = sim_append(b, 100);
	sim_expect_result(first, PAXLOG_UNKNOWN);
	sim_expect(sim_expect_result(second, PAXLOG_OK) == 1);
	sim_converge();
	sim_expect(!first->first_seq);
}

SIM_TEST(request_resent_to_a_new_leader_is_applied_once)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	struct sim_request *request;

	sim_drop(nullptr, c, PAXLOG_MSG_APPEND);
	request = sim_append(c, 100);
	sim_eventually(sim_history_last() == 1);
	stage_cut_power(a);
	sim_drop(c, nullptr, PAXLOG_MSG_PREVOTE);
	sim_eventually(sim_leader() == b &&
		       stage_log(b)->last == b->replica->consensus.opening + 1);

	sim_heal();
	sim_expect(sim_expect_result(request, PAXLOG_OK) == 1 && stage_last(c) == 1);
	sim_converge();
	sim_expect(sim_marked("bundle_dropped"));
}

SIM_TEST(writer_learns_its_results_from_an_installed_state)
{
	static const struct sim_condition never = { .if_last = true, .last = 1000 };
	struct sim_node *a = stage_form(3), *c = a + 2;
	u64 installs = sim_marked("state_installed");
	struct sim_request *taken, *refused;

	sim_fill(a, 5, 100);
	sim_drop(nullptr, c, PAXLOG_MSG_APPEND);
	taken = sim_append(c, 100);
	refused = sim_append_batch(c, (u32[]){ 100 }, 1, &never);
	sim_eventually(sim_history_last() == 6);
	sim_fill(a, 60, 1000);

	sim_heal();
	sim_expect(sim_expect_result(taken, PAXLOG_OK) == 6);
	sim_expect(sim_expect_result(refused, PAXLOG_CONDITION) == 6);
	sim_expect(sim_marked("state_installed") > installs);
	sim_converge();
}

SIM_TEST(only_a_request_that_went_nowhere_is_reported_as_failed)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	struct sim_request *sent, *journalled, *unsent;

	sim_timeout_us = SIM_SECOND;
	sim_drop(nullptr, c, PAXLOG_MSG_APPEND);
	sent = sim_append(c, 100);
	sim_expect_result(sent, PAXLOG_UNKNOWN);

	sim_isolate(a);
	sim_cut(b, c);
	journalled = sim_append(a, 100);
	sim_expect_result(journalled, PAXLOG_UNKNOWN);

	unsent = sim_append(a, 100);
	sim_expect_result(unsent, PAXLOG_NO_QUORUM);
	sim_expect_result(sim_barrier(a), PAXLOG_NO_QUORUM);

	sim_drop(b, nullptr, PAXLOG_MSG_PREVOTE);
	sim_mend(a, c);
	sim_eventually(sim_history_last() == 2);
	sim_converge();
	sim_expect(sent->first_seq == 1 && journalled->first_seq == 2 && !unsent->first_seq);
}

static void drop_appends_to_the_last_three(void)
{
	for (u32 i = 2; i < 5; i++)
		sim_drop(nullptr, &sim_nodes[i], PAXLOG_MSG_APPEND);
}

SIM_TEST(entry_overwritten_at_its_writer_but_committed_elsewhere_succeeds)
{
	struct sim_node *a = stage_form(5), *b = a + 1, *usurper;
	u64 index = stage_log(a)->last + 1, term = a->status.term;
	struct sim_request *request;

	sim_timeout_us = 0;
	drop_appends_to_the_last_three();
	request = sim_append(a, 100);
	sim_eventually(stage_log(b)->durable == index);
	sim_isolate(a);
	sim_isolate(b);
	sim_eventually(sim_leader() && sim_leader() != a);
	usurper = sim_leader();
	sim_mend(a, usurper);
	sim_drop(a, nullptr, PAXLOG_MSG_FORWARD);
	sim_eventually(paxlog_log_point(stage_log(a), index).term != term);
	sim_isolate(a);
	stage_cut_power(usurper);

	for (struct sim_node *node = a + 2; node < a + 5; node++) {
		sim_reset_link(b, node);
		sim_mend(b, node);
		sim_drop(node, nullptr, PAXLOG_MSG_PREVOTE);
	}
	sim_eventually(request->first_seq);
	sim_expect(!request->done);
	sim_heal();
	sim_expect(sim_expect_result(request, PAXLOG_OK) == 1);
	sim_converge();
}

static struct sim_request *produce(struct sim_node *node, u32 producer)
{
	struct sim_condition condition = { .producer = producer, .producer_seq = 1 };

	return sim_append_batch(node, (u32[]){ 100 }, 1, &condition);
}

SIM_TEST(producers_retry_is_one_copy_after_failover_transfer_restart_and_eviction)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;

	sim_shut_down(c);
	sim_expect(sim_expect_result(produce(a, 1), PAXLOG_OK) == 1);
	sim_fill(a, 60, 1000);
	stage_cut_power(a);
	sim_boot(c);
	sim_expect(sim_expect_result(produce(b, 1), PAXLOG_UNCHANGED) == 1);
	sim_expect(sim_expect_result(produce(c, 1), PAXLOG_UNCHANGED) == 1);
	sim_boot(a);
	sim_expect(sim_expect_result(produce(a, 1), PAXLOG_UNCHANGED) == 1);

	for (u32 producer = 2; !sim_marked("producer_forgotten"); producer++)
		sim_expect_result(produce(b, producer), PAXLOG_OK);
	sim_shut_down(b);
	sim_boot(b);
	sim_expect_result(produce(b, 1), PAXLOG_PRODUCER_FORGOTTEN);
	sim_converge();
}
