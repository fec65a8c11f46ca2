// SPDX-License-Identifier: GPL-2.0
/*
 * A member that meets what a later format wrote stops and says why, having applied none of it. The
 * network's filter plays the later version.
 */
#include "scenarios/stage.h"

#define LATER_OP (PAXLOG_OP_BARRIER - 1)

static struct sim_node *old;
static u32 rewritten;

static void expect_stops(struct sim_node *node)
{
	sim_excuse(node, PAXLOG_UNKNOWN_FORMAT);
	sim_eventually(!node->replica);
	sim_expect(node->stopped_by == PAXLOG_UNKNOWN_FORMAT);
}

static void expect_refuses_its_disk(struct sim_node *node, enum paxlog_start start)
{
	u64 writes = node->disk.writes;

	sim_start_as(node, start);
	expect_stops(node);
	sim_expect(node->disk.writes == writes);
}

/* The append shares the unknown request's bundle, and comes first. */
SIM_TEST_SEEDS(unknown_request_stops_a_member_before_its_bundle, 4)
{
	struct sim_node *a = stage_form(1);
	struct sim_request *append;

	sim_fill(a, 3, 100);
	sim_pause(a);
	append = sim_append(a, 100);
	sim_submit(a, LATER_OP, "later", 5);
	sim_resume(a);
	expect_stops(a);
	sim_expect(sim_await(append)->result == PAXLOG_UNKNOWN && !append->first_seq);
	expect_refuses_its_disk(a, PAXLOG_START_OPEN);
	expect_refuses_its_disk(a, PAXLOG_START_RECOVER);
}

static enum sim_verdict retype_entries(struct sim_node *from, struct sim_node *to,
				       struct paxlog_packet *packet)
{
	struct paxlog_msg msg = stage_decode(packet);

	if (to == old && msg.type == PAXLOG_MSG_APPEND && msg.size)
		((struct paxlog_entry_header *)msg.data)->type = cpu_to_le32(U32_MAX);
	return SIM_PASS;
}

SIM_TEST_SEEDS(unknown_entry_stops_a_follower_and_the_rest_go_on, 4)
{
	struct sim_node *a = stage_form(3);

	old = a + 2;
	sim_history_ignore();
	sim_excuse(old, PAXLOG_UNKNOWN_FORMAT);
	sim_network.filter = retype_entries;
	sim_fill(a, 1, 100);
	expect_stops(old);
	expect_refuses_its_disk(old, PAXLOG_START_OPEN);
	sim_fill(a, 3, 100);
}

static enum sim_verdict raise_format(struct sim_node *from, struct sim_node *to,
				     struct paxlog_packet *packet)
{
	struct paxlog_msg msg = stage_decode(packet);

	if (msg.type == PAXLOG_MSG_STATE && !msg.offset)
		((u8 *)msg.data)[sizeof(struct paxlog_disk_point)]++;
	else if (msg.type == PAXLOG_MSG_ROSTER)
		((u8 *)msg.data)[0]++;
	return SIM_PASS;
}

/* With the filter gone, the member stands for one that has been upgraded. */
static void expect_stops_until_upgraded(struct sim_node *node)
{
	expect_stops(node);
	sim_heal();
	sim_boot(node);
	sim_converge();
	sim_expect(node->replica);
}

SIM_TEST_SEEDS(state_of_a_later_format_stops_a_lagging_member, 4)
{
	struct sim_node *a = stage_form(3), *c = a + 2;

	sim_shut_down(c);
	sim_fill(a, 40, sim_options.entry_max / 2);
	sim_network.filter = raise_format;
	sim_start(c);
	expect_stops_until_upgraded(c);
}

SIM_TEST_SEEDS(roster_of_a_later_format_stops_a_witness, 4)
{
	struct sim_node *a = stage_form(2), *witness = sim_add(a, PAXLOG_DUTY_WITNESS);

	sim_network.filter = raise_format;
	sim_excuse(witness, PAXLOG_UNKNOWN_FORMAT);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_TIMEOUT_MS, 1234), PAXLOG_OK);
	expect_stops_until_upgraded(witness);
}

/* Every other ping becomes a message of a type, or with a flag, that this version lacks. */
static enum sim_verdict offer_features(struct sim_node *from, struct sim_node *to,
				       struct paxlog_packet *packet)
{
	struct paxlog_msg_header *header = (void *)packet->data;

	if (header->type != PAXLOG_MSG_PING || sim_one_in(2))
		return SIM_PASS;
	if (rewritten++ % 2)
		header->type = PAXLOG_MSG_TYPES;
	else
		header->flags = ~PAXLOG_MSG_FLAGS;
	return SIM_PASS;
}

/* This is how a later version can ask who supports it. */
SIM_TEST_SEEDS(unknown_message_disturbs_nobody, 4)
{
	struct sim_node *a = stage_form(3);
	u64 term = sim_status(a)->term;

	rewritten = 0;
	sim_network.filter = offer_features;
	sim_eventually(rewritten > 20);
	sim_fill(a + 1, 3, 100);
	sim_expect(sim_status(a)->term == term);
	sim_converge();
}
