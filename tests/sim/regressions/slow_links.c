// SPDX-License-Identifier: GPL-2.0
/* Whatever takes longer to arrive than any timeout is still sent once, and again only if lost. */
#include "scenarios/load.h"
#include "scenarios/stage.h"

#define ENTRY_SIZE (64 << 10)
#define ENTRIES 16
#define TOTAL_BYTES ((u64)ENTRIES * ENTRY_SIZE)
/* An entry takes 1.6 s, as the largest one does at 5 Mbit/s. */
#define SLOW_BYTES_PER_MS 40

static struct sim_node *form(void)
{
	sim_options.entry_max = ENTRY_SIZE;
	sim_options.device_blocks = 16384;
	sim_timeout_us = SIM_PATIENCE_US;
	return stage_form(3);
}

static void expect_sent_once(struct sim_node *from, struct sim_node *to, enum paxlog_msg_type type,
			     u64 bytes)
{
	u64 sent = sim_bytes_sent(from, to, type);

	sim_require(sent && sent < bytes + bytes / 4, from, "sends %llu bytes of %s for %llu", sent,
		    paxlog_msg_name(type), bytes);
}

SIM_TEST_SEEDS(followers_writes_cross_a_slow_link_once, 2)
{
	struct sim_node *a = form(), *b = a + 1;
	struct load load = { b, ENTRY_SIZE, ENTRIES };

	sim_network.bytes_per_ms = SLOW_BYTES_PER_MS;
	load_start(&load, 4);
	sim_eventually(load.succeeded == ENTRIES);
	expect_sent_once(b, a, PAXLOG_MSG_FORWARD, TOTAL_BYTES);
	expect_sent_once(a, b, PAXLOG_MSG_APPEND, TOTAL_BYTES);
}

SIM_TEST_SEEDS(write_that_the_leader_has_is_not_sent_again_while_it_waits, 2)
{
	struct sim_node *a = form(), *b = a + 1;
	struct sim_request *request;

	sim_disk_hold(&b->disk);
	request = sim_append(b, ENTRY_SIZE);
	stage_never(request->done, STAGE_WHILE_US);
	sim_disk_release(&b->disk);
	sim_expect_result(request, PAXLOG_OK);
	expect_sent_once(b, a, PAXLOG_MSG_FORWARD, ENTRY_SIZE);
}

SIM_TEST_SEEDS(restarted_follower_catches_up_over_a_slow_link_and_writes, 2)
{
	struct sim_node *a = form(), *b = a + 1;

	sim_shut_down(b);
	sim_fill(a, ENTRIES, ENTRY_SIZE);
	sim_network.bytes_per_ms = SLOW_BYTES_PER_MS;
	sim_boot(b);
	sim_expect_result(sim_append(b, 100), PAXLOG_OK);
	expect_sent_once(a, b, PAXLOG_MSG_BLOCKS, TOTAL_BYTES);
}

SIM_TEST_SEEDS(repair_waits_for_a_block_on_a_slow_link, 2)
{
	struct sim_node *a = form();

	sim_fill(a, ENTRIES, ENTRY_SIZE);
	sim_shut_down(a + 2);
	sim_shut_down(a);
	sim_disk_flip(&a->disk, sim_layout(a).archive_at + 1, 0);
	sim_boot(a);
	stage_last(a);
	sim_network.bytes_per_ms = SLOW_BYTES_PER_MS / 8;
	sim_expect_result(sim_repair(a, 1), PAXLOG_OK);
}

static bool lost_one;

static enum sim_verdict lose_first_blocks(struct sim_node *from, struct sim_node *to,
					  struct paxlog_packet *packet)
{
	if (lost_one || packet->data[0] != PAXLOG_MSG_BLOCKS)
		return SIM_PASS;
	lost_one = true;
	return SIM_DROP;
}

SIM_TEST_SEEDS(blocks_that_are_lost_are_asked_for_again, 2)
{
	struct sim_node *a = form(), *b = a + 1;

	sim_shut_down(b);
	sim_fill(a, ENTRIES, ENTRY_SIZE);
	lost_one = false;
	sim_network.filter = lose_first_blocks;
	sim_boot(b);
	sim_expect(stage_last(b) == ENTRIES && lost_one);
}

static void expect_prompt_stop(struct sim_node *node)
{
	struct sim_request *append = sim_append(node, 100), *barrier = sim_barrier(node);

	stage_never(append->done || barrier->done, 100 * SIM_MS);
	sim_stop(node);
	sim_expect(sim_run_until(!node->replica, SIM_SECOND));
	sim_expect(append->done && barrier->done);
}

SIM_TEST_SEEDS(stop_waits_for_neither_a_transfer_nor_a_quorum, 2)
{
	struct sim_node *a = form(), *b = a + 1;

	sim_shut_down(b);
	sim_fill(a, ENTRIES, ENTRY_SIZE);
	sim_network.bytes_per_ms = SLOW_BYTES_PER_MS;
	sim_boot(b);
	sim_eventually(sim_bytes_sent(a, b, PAXLOG_MSG_BLOCKS) > TOTAL_BYTES / 4);
	expect_prompt_stop(b);
	sim_isolate(a);
	expect_prompt_stop(a);
}
