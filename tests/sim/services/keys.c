// SPDX-License-Identifier: GPL-2.0
/* Replacing the cluster key. */
#include "services/chaos.h"

static struct sim_request *rotate(struct sim_node *node, u8 fill)
{
	struct paxlog_op_key op;

	memset(op.key, fill, sizeof(op.key));
	return sim_submit(node, PAXLOG_OP_KEY_ROTATE, &op, sizeof(op));
}

static bool all_have_only(const u8 *key)
{
	sim_for_each_node(node)
		if (!node->retired &&
		    (!node->online || memcmp(node->network.key, key, PAXLOG_KEY_SIZE) ||
		     memcmp(node->network.old_key, key, PAXLOG_KEY_SIZE)))
			return false;
	return true;
}

SIM_TEST(old_key_is_accepted_until_a_member_that_was_down_has_the_new_one)
{
	struct sim_node *leader = sim_form(3), *sleeper = &sim_nodes[2];

	sim_shut_down(sleeper);
	sim_expect_result(rotate(leader, 1), PAXLOG_OK);
	sim_run_for(2 * SIM_SECOND);
	sim_expect(sim_status(leader)->rotating &&
		   !sim_find_member(&leader->status, sleeper)->has_key);
	sim_expect_result(rotate(leader, 2), PAXLOG_ROTATING);
	sim_boot(sleeper);
	sim_eventually(all_have_only(leader->network.key));
	sim_expect(sleeper->network.key[0] == 1 && sleeper->network.key[1] == 1);
	sim_converge();
}

SIM_TEST(member_with_a_retired_key_is_shut_out)
{
	struct sim_node *leader = sim_form(3), *removed = &sim_nodes[2];

	sim_shut_down(removed);
	sim_expect_result(rotate(leader, 1), PAXLOG_OK);
	sim_expect_result(sim_member(leader, PAXLOG_OP_MEMBER_REMOVE, removed, 0), PAXLOG_OK);
	sim_eventually(!sim_status(leader)->rotating && !sim_status(&sim_nodes[1])->rotating);
	sim_boot(removed);
	sim_expect(!sim_run_until(sim_linked(removed, leader) || sim_linked(removed, &sim_nodes[1]),
				  2 * SIM_SECOND));
}

SIM_TEST_SEEDS(rotation_under_random_faults_strands_nobody, 100)
{
	struct sim_node *first = sim_form(sim_between(2, 3));

	if (sim_one_in(2))
		sim_add(first, PAXLOG_DUTY_WITNESS);
	chaos_start(sim_spread(50, 600) * SIM_MS, SIM_SECOND);
	for (u8 fill = 1; fill < 20; fill++) {
		struct sim_node *node = chaos_any_node();

		if (sim_is_running(node))
			rotate(node, fill);
		sim_run_for(250 * SIM_MS);
	}
	chaos_stop();
	sim_converge();
	sim_eventually(all_have_only(first->network.key));
}
