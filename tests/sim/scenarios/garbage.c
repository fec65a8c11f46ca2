// SPDX-License-Identifier: GPL-2.0
/* Members are trusted not to lie, but no bytes from one may crash or hang another. */
#include "scenarios/stage.h"

static u32 spoil_odds, spoiled;

/* Every type begins with a header, and its fields are whole words. */
static void spoil_field(struct paxlog_packet *packet)
{
	u32 words = min(packet->size / sizeof(u64), sim_one_in(2) ? 12U : U32_MAX);
	u8 *at = packet->data + sizeof(u64) * sim_below(words);
	__le64 word;

	memcpy(&word, at, sizeof(word));
	switch (sim_below(4)) {
	case 0:
		word = 0;
		break;
	case 1:
		word = cpu_to_le64(U64_MAX - sim_below(3));
		break;
	case 2:
		word = cpu_to_le64(le64_to_cpu(word) + sim_below(9) - 4);
		break;
	default:
		word ^= cpu_to_le64(BIT_ULL(sim_below(64)));
	}
	memcpy(at, &word, sizeof(word));
}

static enum sim_verdict spoil(struct sim_node *from, struct sim_node *to,
			      struct paxlog_packet *packet)
{
	if (packet->size < sizeof(struct paxlog_msg_header) || !sim_one_in(spoil_odds))
		return SIM_PASS;
	spoiled++;
	if (sim_one_in(8))
		packet->size = sim_between(1, packet->size);
	else if (sim_one_in(8))
		packet->data[sim_below(2)] = sim_below(2 * PAXLOG_MSG_TYPES);
	else
		spoil_field(packet);
	return SIM_PASS;
}

static void act_on(struct sim_node *node)
{
	if (!node->replica)
		sim_start(node);
	else if (sim_one_in(40))
		sim_crash(node, SIM_KILL, SIM_KEEP_ANY);
	else if (sim_one_in(20))
		sim_transfer(node, nullptr);
	else if (sim_one_in(5))
		sim_barrier(node);
	else
		sim_append(node, sim_spread(SIM_ENTRY_MIN, sim_options.entry_max));
}

/* A node may stop, for any reason. The run fails on a crash, a warning, a leak or a busy loop. */
SIM_TEST_SEEDS(spoiled_messages_never_crash_a_node, 200)
{
	struct sim_node *a = stage_form(3);

	sim_history_ignore();
	spoil_odds = sim_spread(4, 100);
	spoiled = 0;
	sim_network.filter = spoil;
	for (int step = 0; step < 300; step++) {
		act_on(a + sim_below(3));
		sim_for_each_node(node)
			node->excuses = U64_MAX;
		sim_run_for(sim_spread(100, 30 * SIM_MS));
	}
	sim_expect(spoiled);
}
