// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster.h"

#define JOBS_MAX 256
/* Of processor time for one seed: only a loop that never ends takes this long. */
#define SEED_SECONDS_MAX 60

static struct sim_test *tests;

struct progress {
	u64 taken;
	u64 current[JOBS_MAX];
};

static struct progress *progress;

void sim_test_register(struct sim_test *test)
{
	struct sim_test **link = &tests;

	while (*link && strcmp((*link)->name, test->name) < 0)
		link = &(*link)->next;
	test->next = *link;
	*link = test;
}

const struct sim_test *sim_tests(void)
{
	return tests;
}

void *sim_alloc_shared(size_t size)
{
	void *memory =
		mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	sim_require(memory != MAP_FAILED, nullptr, "cannot map shared memory: %m");
	return memory;
}

u64 sim_run_seed(const struct sim_test *test, u64 seed)
{
	sim_begin(seed, seed % 2 ? PAXLOG_ELECT_RAFT : PAXLOG_ELECT_PAXOS);
	test->run();
	sim_end();
	return sim.digest;
}

[[noreturn]] static void work(const struct sim_test *test, const struct sim_batch *batch, u32 job)
{
	const struct itimerval limit = { .it_value.tv_sec = SEED_SECONDS_MAX };

	for (;;) {
		u64 number = __atomic_fetch_add(&progress->taken, 1, __ATOMIC_RELAXED);

		if (number >= batch->count)
			exit(EXIT_SUCCESS);
		progress->current[job] = batch->first + number;
		setitimer(ITIMER_VIRTUAL, &limit, nullptr);
		sim_run_seed(test, batch->first + number);
	}
}

static pid_t spawn(const struct sim_test *test, const struct sim_batch *batch, u32 job)
{
	pid_t child;

	fflush(stdout);
	child = fork();
	sim_require(child >= 0, nullptr, "cannot fork: %m");
	if (!child)
		work(test, batch, job);
	return child;
}

static void report(const struct sim_test *test, u64 seed, int status)
{
	if (WIFSIGNALED(status))
		printf("# %s\n", WTERMSIG(status) == SIGVTALRM ? "stuck in a loop" :
								 strsignal(WTERMSIG(status)));
	printf("# replay with: sim --test %s --seed %llu --trace\n", test->name, seed);
}

u64 sim_run_batch(const struct sim_test *test, const struct sim_batch *batch)
{
	u32 jobs = min(batch->jobs, JOBS_MAX), running = jobs;
	pid_t children[JOBS_MAX] = {};
	u64 failures = 0;

	if (!progress)
		progress = sim_alloc_shared(sizeof(*progress));
	progress->taken = 0;
	for (u32 job = 0; job < jobs; job++)
		children[job] = spawn(test, batch, job);
	while (running) {
		int status;
		pid_t child = wait(&status);
		u32 job = 0;

		sim_require(child > 0, nullptr, "cannot wait: %m");
		while (job < jobs - 1 && children[job] != child)
			job++;
		if (!status) {
			running--;
			continue;
		}
		report(test, progress->current[job], status);
		if (++failures >= batch->failures_max)
			__atomic_store_n(&progress->taken, batch->count, __ATOMIC_RELAXED);
		if (__atomic_load_n(&progress->taken, __ATOMIC_RELAXED) < batch->count)
			children[job] = spawn(test, batch, job);
		else
			running--;
	}
	return failures;
}
