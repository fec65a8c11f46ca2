// SPDX-License-Identifier: GPL-2.0
/* Identities and addresses, and disks that are not what they claim to be. */
#include <stdlib.h>

#include "scenarios/stage.h"

/* One entry is acknowledged, and only the first two nodes have it. */
static void commit_without(struct sim_node *c)
{
	sim_drop(nullptr, c, PAXLOG_MSG_APPEND);
	sim_fill(sim_leader(), 1, 100);
}

static void expect_set_aside(struct sim_node *node, enum paxlog_result why)
{
	sim_excuse(node, why);
	sim_eventually(!node->replica);
	sim_expect(node->stopped_by == why);
}

static void replace(struct sim_node *via, struct sim_node *node)
{
	struct sim_request *request = sim_member(via, PAXLOG_OP_MEMBER_REPLACE, node, 0);

	sim_give_token(node, via, sim_expect_result(request, PAXLOG_OK));
	sim_start_as(node, PAXLOG_START_JOIN);
	sim_eventually(sim_has_duty(node, PAXLOG_DUTY_VOTER));
}

SIM_TEST(wiped_disk_cannot_use_its_token_again)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	u64 writes;

	commit_without(c);
	stage_cut_power(a);
	stage_cut_power(b);
	sim_heal();
	writes = b->disk.writes;
	sim_excuse(b, PAXLOG_TOKEN_USED);
	sim_give_token(b, c, b->params.serial);
	sim_start_as(b, PAXLOG_START_JOIN);
	stage_never(sim_leader(), STAGE_WHILE_US);

	sim_boot(a);
	expect_set_aside(b, PAXLOG_TOKEN_USED);
	sim_expect(b->disk.writes == writes);
	replace(a, b);
	sim_expect(stage_last(b) == 1);
	sim_converge();
}

SIM_TEST(join_cut_short_after_its_token_is_bound_resumes)
{
	struct sim_node *a = stage_form(1), *b = sim_new_node();
	struct sim_request *request = sim_member(a, PAXLOG_OP_MEMBER_ADD, b, PAXLOG_DUTY_VOTER);

	sim_give_token(b, a, sim_expect_result(request, PAXLOG_OK));
	sim_drop(a, b, PAXLOG_MSG_STATE);
	sim_start_as(b, PAXLOG_START_JOIN);
	sim_eventually(sim_find_member(&a->status, b));
	stage_cut_power(b);
	sim_boot(b);
	sim_eventually(!b->replica || b->replica->join.admitted);

	sim_heal();
	sim_eventually(sim_has_duty(b, PAXLOG_DUTY_VOTER));
	sim_converge();
}

SIM_TEST(node_that_slept_forms_a_quorum_with_a_member_it_never_knew)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2, *d;

	sim_shut_down(c);
	d = sim_add(a, PAXLOG_DUTY_VOTER);
	sim_eventually(paxlog_router_hears(b->replica, d->params.id));
	sim_expect_result(sim_member(b, PAXLOG_OP_MEMBER_REMOVE, a, 0), PAXLOG_OK);
	expect_set_aside(a, PAXLOG_REMOVED);
	sim_fill(d, 1, 100);
	sim_retire(b);

	sim_boot(c);
	sim_expect(!sim_find_member(&c->status, d));
	sim_fill(c, 1, 100);
	sim_converge();
}

SIM_TEST(uncommitted_voter_in_a_checkpoint_goes_when_it_is_overwritten)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2, *d = sim_new_node();
	struct sim_request *request = sim_member(a, PAXLOG_OP_MEMBER_ADD, d, PAXLOG_DUTY_VOTER);

	sim_give_token(d, a, sim_expect_result(request, PAXLOG_OK));
	sim_start_as(d, PAXLOG_START_JOIN);
	sim_eventually(a->replica->consensus.config.old_voters);
	sim_isolate(a);
	sim_retire(d);
	sim_shut_down(a);
	sim_fill(b, 1, 100);
	sim_boot(a);
	sim_expect(paxlog_config_is_voter(&a->replica->consensus.config, d->params.id));

	sim_heal();
	sim_expect(stage_last(a) == 1);
	sim_elect(a);
	/* Two are a quorum of the three, but not of the four. */
	stage_cut_power(c);
	sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_REMOVE, d, 0), PAXLOG_OK);
	sim_converge();
}

static void *image_between_runs(struct sim_node *node)
{
	void *image;

	sim_shut_down(node);
	image = sim_disk_save(&node->disk);
	sim_boot(node);
	sim_eventually(sim_linked(node, &sim_nodes[2]));
	stage_last(node);
	sim_run_for(PAXLOG_PING_US);
	return image;
}

static void start_from(struct sim_node *node, void *image)
{
	sim_disk_restore(&node->disk, image);
	free(image);
	sim_excuse(node, PAXLOG_SUPERSEDED);
	sim_start(node);
}

SIM_TEST(image_from_an_earlier_run_is_set_aside_by_any_peer)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	void *image = image_between_runs(b);

	commit_without(c);
	stage_cut_power(a);
	stage_cut_power(b);
	sim_heal();
	start_from(b, image);
	stage_never(sim_leader(), STAGE_WHILE_US);
	expect_set_aside(b, PAXLOG_SUPERSEDED);

	sim_boot(a);
	sim_expect(stage_last(c) == 1);
	sim_start(b);
	expect_set_aside(b, PAXLOG_SUPERSEDED);
	replace(a, b);
	sim_converge();
}

static void retire_without_memory(struct sim_node *node, void *unused)
{
	node->allocation_odds = 1;
	paxlog_replica_retire(node->replica, PAXLOG_SUPERSEDED);
}

SIM_TEST(disk_is_marked_as_set_aside_even_if_memory_is_short)
{
	struct sim_node *b = stage_form(3) + 1;

	sim_excuse(b, PAXLOG_SUPERSEDED);
	sim_node_post_call(b, retire_without_memory, nullptr);
	sim_run_for(SIM_SECOND);
	b->allocation_odds = 0;
	expect_set_aside(b, PAXLOG_SUPERSEDED);
	sim_isolate(b);
	sim_start(b);
	expect_set_aside(b, PAXLOG_SUPERSEDED);
}

SIM_TEST(image_that_lacks_what_it_acknowledged_is_set_aside_by_the_leader)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;
	void *image = sim_disk_save(&b->disk);

	commit_without(c);
	stage_cut_power(b);
	start_from(b, image);
	expect_set_aside(b, PAXLOG_SUPERSEDED);
	sim_converge();
}

SIM_TEST(copy_of_a_disk_cannot_make_a_second_quorum)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2, *copy;
	void *image = image_between_runs(b);

	copy = sim_new_node();
	copy->params.id = b->params.id;
	sim_isolate(copy);
	start_from(copy, image);
	sim_eventually(sim_is_running(copy));
	sim_expect(sim_mend_address(copy, b->params.name, &copy->params.addr) == PAXLOG_OK);

	sim_network.timeout_us = 100 * SIM_MS;
	sim_cut(c, a);
	sim_cut(c, b);
	sim_mend(c, copy);
	sim_fill(b, 1, 100);
	stage_never(sim_leader() != a, STAGE_WHILE_US);
	expect_set_aside(copy, PAXLOG_SUPERSEDED);
	sim_converge();
}

static void mend(struct sim_node *node, const struct sim_node *member)
{
	sim_expect(sim_mend_address(node, member->params.name, &member->params.addr) == PAXLOG_OK);
}

SIM_TEST(renumbered_cluster_is_mended_without_a_quorum)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;

	sim_fill(a, 1, 100);
	sim_for_each_node(node)
		sim_isolate(node);
	a->params.addr.ip[14] = 1;
	swap(b->params.addr, c->params.addr);
	sim_for_each_node(node)
		mend(node, node);
	sim_run_for(SIM_SECOND);
	sim_heal();
	stage_never(sim_leader(), STAGE_WHILE_US);
	sim_expect(!sim_find_member(sim_status(a), b)->connected);

	sim_for_each_node(node) {
		sim_for_each_node(member) {
			if (member != node)
				mend(node, member);
		}
	}
	sim_expect(stage_last(c) == 1);
	sim_for_each_node(node)
		stage_cut_power(node);
	sim_converge();
	sim_for_each_node(node)
		sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_ADDRESS, node, 0), PAXLOG_OK);
	sim_converge();
}
