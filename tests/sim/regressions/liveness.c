// SPDX-License-Identifier: GPL-2.0
/* Ways of getting stuck that the random test has found. */
#include "cluster.h"

SIM_TEST(links_slower_than_the_election_timeout_still_elect)
{
	struct sim_node *leader = sim_form(3);

	sim_network.latency_us = 1200 * SIM_MS;
	sim_crash(leader, SIM_KILL, SIM_KEEP_ALL);
	sim_timeout_us = SIM_PATIENCE_US;
	sim_expect_result(sim_append(&sim_nodes[1], 100), PAXLOG_OK);
}
