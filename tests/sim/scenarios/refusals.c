// SPDX-License-Identifier: GPL-2.0
/* Requests, tokens and devices that are wrong get an answer that names the cause. */
#include "scenarios/stage.h"
#include "store/sector.h"

static struct sim_request *ask_about(struct sim_node *via, enum paxlog_op op, char name, u16 port,
				     enum paxlog_duty duty)
{
	struct paxlog_op_member body = {
		.name = { name },
		.addr.port = cpu_to_le16(port),
		.duty = duty,
	};

	return sim_submit(via, op, &body, sizeof(body));
}

static struct sim_request *invite(struct sim_node *via, char name, u16 port, enum paxlog_duty duty)
{
	return ask_about(via, PAXLOG_OP_MEMBER_ADD, name, port, duty);
}

SIM_TEST_SEEDS(roster_refuses_clashes_and_unknown_names, 2)
{
	struct sim_node *a = stage_form(1);
	u64 serial = sim_expect_result(invite(a, 'x', 1, PAXLOG_DUTY_VOTER), PAXLOG_OK);

	sim_expect(sim_expect_result(invite(a, 'x', 1, PAXLOG_DUTY_VOTER), PAXLOG_UNCHANGED) ==
		   serial);
	sim_expect_result(invite(a, 'x', 2, PAXLOG_DUTY_VOTER), PAXLOG_NAME_TAKEN);
	sim_expect_result(invite(a, 'x', 1, PAXLOG_DUTY_LEARNER), PAXLOG_NAME_TAKEN);
	sim_expect_result(invite(a, 'y', 1, PAXLOG_DUTY_VOTER), PAXLOG_ADDRESS_TAKEN);
	sim_expect_result(invite(a, '\0', 2, PAXLOG_DUTY_VOTER), PAXLOG_MALFORMED);
	sim_expect_result(invite(a, 'y', 0, PAXLOG_DUTY_VOTER), PAXLOG_MALFORMED);
	sim_expect_result(invite(a, 'y', 2, 99), PAXLOG_MALFORMED);
	for (int op = PAXLOG_OP_MEMBER_REMOVE; op <= PAXLOG_OP_MEMBER_ADDRESS; op++)
		sim_expect_result(ask_about(a, op, 'y', 2, 0), PAXLOG_NO_SUCH_MEMBER);
	sim_expect_result(ask_about(a, PAXLOG_OP_MEMBER_ADDRESS, 'x', 0, 0), PAXLOG_MALFORMED);
	sim_expect_result(ask_about(a, PAXLOG_OP_MEMBER_REPLACE, 'x', 0, 0), PAXLOG_UNCHANGED);
	sim_expect_result(ask_about(a, PAXLOG_OP_MEMBER_REPLACE, 'a', 0, 0),
			  PAXLOG_WOULD_LOSE_QUORUM);
	sim_expect_result(ask_about(a, PAXLOG_OP_MEMBER_REMOVE, 'a', 0, 0),
			  PAXLOG_WOULD_LOSE_QUORUM);
	sim_expect(sim_status(a)->peer_count == 1);
}

SIM_TEST_SEEDS(roster_holds_nine_voters_and_sixteen_members, 2)
{
	struct sim_node *a = stage_form(1);
	int count = 1;

	for (; count < PAXLOG_VOTERS_MAX; count++)
		sim_expect_result(invite(a, 'a' + count, count, PAXLOG_DUTY_VOTER), PAXLOG_OK);
	sim_expect_result(invite(a, 'z', 99, PAXLOG_DUTY_VOTER), PAXLOG_TOO_MANY_VOTERS);
	for (; count < PAXLOG_MEMBERS_MAX; count++)
		sim_expect_result(invite(a, 'a' + count, count, PAXLOG_DUTY_LEARNER), PAXLOG_OK);
	sim_expect_result(invite(a, 'z', 99, PAXLOG_DUTY_LEARNER), PAXLOG_TOO_MANY_MEMBERS);
	sim_expect_result(ask_about(a, PAXLOG_OP_MEMBER_PROMOTE, 'p', 0, 0),
			  PAXLOG_TOO_MANY_VOTERS);

	sim_expect_result(ask_about(a, PAXLOG_OP_MEMBER_REMOVE, 'b', 0, 0), PAXLOG_OK);
	sim_expect_result(ask_about(a, PAXLOG_OP_MEMBER_PROMOTE, 'p', 0, 0), PAXLOG_OK);
	sim_expect_result(invite(a, 'z', 99, PAXLOG_DUTY_LEARNER), PAXLOG_OK);
}

SIM_TEST_SEEDS(removal_that_would_strand_the_rest_is_refused, 2)
{
	struct sim_node *a = stage_form(3), *b = a + 1, *c = a + 2;

	sim_shut_down(c);
	sim_eventually(!sim_find_member(sim_status(a), c)->connected);
	sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_REMOVE, b, 0), PAXLOG_WOULD_LOSE_QUORUM);
	sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_REMOVE, c, 0), PAXLOG_OK);
	sim_converge();
	sim_expect(c->stopped_by == PAXLOG_REMOVED);
}

SIM_TEST_SEEDS(settings_and_leaders_out_of_range_are_refused, 2)
{
	struct sim_node *a = stage_form(1), *learner = sim_add(a, PAXLOG_DUTY_LEARNER);
	u64 election_ms = a->status.settings[PAXLOG_SETTING_ELECTION_MS];

	sim_expect_result(sim_set(a, PAXLOG_SETTING_ELECTION_MS, election_ms), PAXLOG_UNCHANGED);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_ELECTION_MS, U64_MAX), PAXLOG_BAD_SETTING);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_HEARTBEAT_MS, 0), PAXLOG_BAD_SETTING);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_HEARTBEAT_MS, election_ms / 2),
			  PAXLOG_BAD_SETTING);
	sim_expect_result(sim_set(a, PAXLOG_SETTINGS, 1), PAXLOG_MALFORMED);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_PREFERRED, 99), PAXLOG_NOT_A_VOTER);
	sim_expect_result(sim_set(a, PAXLOG_SETTING_PREFERRED, learner->params.serial),
			  PAXLOG_NOT_A_VOTER);
	sim_expect_result(sim_transfer(a, learner), PAXLOG_NOT_A_VOTER);
	sim_expect_result(sim_transfer(a, nullptr), PAXLOG_NOT_A_VOTER);
	sim_converge();
}

SIM_TEST_SEEDS(malformed_request_fails_alone, 2)
{
	static const u8 zeroes[2 * PAXLOG_ENTRY_MAX_LOWEST];
	struct sim_node *b = stage_form(2) + 1;
	struct sim_request *before = sim_append(b, 100), *bad[4], *after;

	bad[0] = sim_submit(b, PAXLOG_OP_APPEND, nullptr, 0);
	bad[1] = sim_submit(b, PAXLOG_OP_APPEND, zeroes, 10);
	bad[2] = sim_submit(b, PAXLOG_OP_APPEND, zeroes, sizeof(zeroes));
	bad[3] = sim_submit(b, PAXLOG_OP_TRIM, zeroes, 3);
	after = sim_append(b, 100);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		sim_expect_result(bad[i], PAXLOG_MALFORMED);
	sim_expect(sim_expect_result(before, PAXLOG_OK) == 1);
	sim_expect(sim_expect_result(after, PAXLOG_OK) == 2);
	sim_converge();
}

static void expect_refused(struct sim_node *node, enum paxlog_start start, enum paxlog_result why)
{
	u64 writes = node->disk.writes;

	sim_excuse(node, why);
	sim_start_as(node, start);
	sim_eventually(!node->replica);
	sim_expect(node->stopped_by == why && node->disk.writes == writes);
}

static struct sim_node *give_token_to_new_node(struct sim_node *via)
{
	struct sim_node *node = sim_new_node();
	struct sim_request *request =
		sim_member(via, PAXLOG_OP_MEMBER_ADD, node, PAXLOG_DUTY_VOTER);

	sim_give_token(node, via, sim_expect_result(request, PAXLOG_OK));
	return node;
}

SIM_TEST_SEEDS(expired_token_is_refused_until_it_is_renewed, 2)
{
	struct sim_node *a = stage_form(1), *b = give_token_to_new_node(a);

	a->wall_skew_ms = 25 * 3600 * 1000;
	expect_refused(b, PAXLOG_START_JOIN, PAXLOG_TOKEN_EXPIRED);
	sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_ADD, b, PAXLOG_DUTY_VOTER),
			  PAXLOG_UNCHANGED);
	sim_start_as(b, PAXLOG_START_JOIN);
	sim_eventually(sim_has_duty(b, PAXLOG_DUTY_VOTER));
}

SIM_TEST_SEEDS(token_of_a_removed_member_is_refused, 2)
{
	struct sim_node *a = stage_form(1), *b = give_token_to_new_node(a);

	sim_expect_result(sim_member(a, PAXLOG_OP_MEMBER_REMOVE, b, 0), PAXLOG_OK);
	expect_refused(b, PAXLOG_START_JOIN, PAXLOG_TOKEN_REVOKED);
}

SIM_TEST_SEEDS(device_too_small_for_the_capacity_is_refused, 2)
{
	struct sim_node *a = stage_form(1);

	stage_use_small_devices();
	expect_refused(give_token_to_new_node(a), PAXLOG_START_JOIN, PAXLOG_DEVICE_TOO_SMALL);
}

SIM_TEST_SEEDS(blank_tiny_or_shrunken_device_is_refused, 2)
{
	struct sim_node *a = stage_form(1), *b = sim_new_node();

	expect_refused(b, PAXLOG_START_OPEN, PAXLOG_NOT_FORMATTED);
	b->params.device_blocks = sim_smallest_device() - 1;
	expect_refused(b, PAXLOG_START_INIT, PAXLOG_DEVICE_TOO_SMALL);
	b->params.device_blocks = 1;
	expect_refused(b, PAXLOG_START_OPEN, PAXLOG_NOT_FORMATTED);

	sim_shut_down(a);
	a->params.device_blocks /= 2;
	expect_refused(a, PAXLOG_START_OPEN, PAXLOG_DEVICE_SHRUNK);
}

/* The change is sealed, as a newer version would write it. */
static void flip_in_superblocks(struct sim_node *node, size_t offset)
{
	for (u32 block = 0; block < PAXLOG_SUPER_BLOCKS; block += PAXLOG_SUPER_STRIDE) {
		u8 data[PAXLOG_BLOCK_SIZE];

		sim_disk_peek(&node->disk, block, 1, data);
		data[offset] ^= 0x80;
		paxlog_super_seal((void *)data);
		sim_disk_poke(&node->disk, block, data);
	}
}

SIM_TEST_SEEDS(superblock_that_this_version_does_not_understand_is_refused, 2)
{
	static const size_t offsets[] = {
		offsetof(struct paxlog_super, format),
		offsetof(struct paxlog_super, block_size),
		offsetof(struct paxlog_super, features),
		offsetof(struct paxlog_super, election),
		offsetof(struct paxlog_super, flags),
		offsetof(struct paxlog_super, retired),
		offsetof(struct paxlog_super, entry_max),
		offsetofend(struct paxlog_super, tail_max) - 1,
		offsetofend(struct paxlog_super, checkpoint_blocks) - 1,
		offsetofend(struct paxlog_super, journal_blocks) - 1,
		offsetofend(struct paxlog_super, archive_blocks) - 1,
	};
	struct sim_node *a = stage_form(1);

	sim_fill(a, 3, 100);
	sim_shut_down(a);
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		flip_in_superblocks(a, offsets[i]);
		expect_refused(a, PAXLOG_START_OPEN, PAXLOG_UNKNOWN_FORMAT);
		flip_in_superblocks(a, offsets[i]);
	}
	sim_converge();
}
