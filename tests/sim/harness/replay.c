// SPDX-License-Identifier: GPL-2.0
/* A failing seed is of use only if it fails again, alone and with its trace on. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cluster.h"

static const struct sim_test *find_test(const char *name)
{
	const struct sim_test *test = sim_tests();

	while (strcmp(test->name, name))
		test = test->next;
	return test;
}

static u64 run_traced(const struct sim_test *test, u64 seed)
{
	int saved = dup(STDOUT_FILENO), sink = open("/dev/null", O_WRONLY);
	bool tracing = sim.tracing;
	u64 digest;

	sim_expect(saved >= 0 && sink >= 0 && dup2(sink, STDOUT_FILENO) >= 0);
	sim.tracing = true;
	digest = sim_run_seed(test, seed);
	sim.tracing = tracing;
	sim_expect(dup2(saved, STDOUT_FILENO) >= 0);
	close(saved);
	close(sink);
	return digest;
}

SIM_TEST_SEEDS(seed_replays_exactly_after_another_and_when_traced, 20)
{
	const struct sim_test *swarm = find_test("swarm");
	u64 seed = sim_below(1000), digest = sim_run_seed(swarm, seed);

	sim_expect(sim_run_seed(swarm, seed + 1) != digest);
	sim_expect(run_traced(swarm, seed) == digest);
	sim_begin(seed, sim_options.election);
}
