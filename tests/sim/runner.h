/* SPDX-License-Identifier: GPL-2.0 */
/* Runs tests and seeds in child processes, so that one failure or crash hides no other. */
#ifndef _SIM_RUNNER_H
#define _SIM_RUNNER_H

#include "sim.h"

struct sim_test {
	const char *name;
	void (*run)(void);
	u32 seeds;
	struct sim_test *next;
};

void sim_test_register(struct sim_test *test);

/* Defines a test that runs in @count new worlds: `paxos` for even seeds and `raft` for odd. */
#define SIM_TEST_SEEDS(name, count)                                            \
	static void name(void);                                                \
	static void __attribute__((constructor)) register_##name(void)         \
	{                                                                      \
		static struct sim_test test = { #name, name, count, nullptr }; \
		sim_test_register(&test);                                      \
	}                                                                      \
	static void name(void)

#define SIM_TEST(name) SIM_TEST_SEEDS(name, 8)

/* In the order of their names. */
const struct sim_test *sim_tests(void);
/* In this process. Returns the world's digest, and does not return from a failure. */
u64 sim_run_seed(const struct sim_test *test, u64 seed);

struct sim_batch {
	u64 first, count;
	u32 jobs;
	u32 failures_max; /* give up after this many */
};

/* Prints each seed that fails, and returns how many did. */
u64 sim_run_batch(const struct sim_test *test, const struct sim_batch *batch);

/* Zeroed memory that children share with their parent. */
void *sim_alloc_shared(size_t size);

#endif
