// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cluster.h"
#include "memory.h"
#include "payload.h"

#define EXIT_USAGE 2

static const char usage[] =
	"usage: sim [OPTION]...\n"
	"Runs every test, or with --seed or --seeds the random test `swarm`. Prints TAP.\n"
	"  --test PATTERN  only the tests whose names match\n"
	"  --seed N        start at this seed; alone, run just that one, in this process\n"
	"  --seeds COUNT   this many seeds of each test\n"
	"  --share PERCENT only this much of each test's usual seeds\n"
	"  --trace         print every event\n"
	"  --measure       print the figures that tests take\n"
	"  --jobs N        this many processes at a time\n"
	"  --failures N    give up on a test after this many seeds fail (default 1)\n"
	"  --bail          stop at the first test that fails\n"
	"  --marks         print how often each rare branch ran, and fail if one never did\n"
	"  --list          print the tests' names\n";

static const struct option long_options[] = {
	{ "test", required_argument, nullptr, 't' },
	{ "seed", required_argument, nullptr, 's' },
	{ "seeds", required_argument, nullptr, 'n' },
	{ "share", required_argument, nullptr, 'a' },
	{ "trace", no_argument, nullptr, 'v' },
	{ "jobs", required_argument, nullptr, 'j' },
	{ "failures", required_argument, nullptr, 'f' },
	{ "bail", no_argument, nullptr, 'b' },
	{ "marks", no_argument, nullptr, 'm' },
	{ "list", no_argument, nullptr, 'l' },
	{ "help", no_argument, nullptr, 'h' },
	{ "measure", no_argument, nullptr, 'e' },
	{},
};

static struct {
	const char *pattern;
	struct sim_batch batch;
	u64 share;
	bool seeded, bail, marks, list;
} options = { .batch = { .jobs = 1, .failures_max = 1 }, .share = 100 };

static u64 parse_number(const char *text, u64 low, u64 high)
{
	char *end;
	u64 number;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit(*text) || *end || errno || number < low || number > high) {
		fprintf(stderr, "sim: '%s' is not a number from %llu to %llu\n", text, low, high);
		exit(EXIT_USAGE);
	}
	return number;
}

static void parse_option(int option)
{
	switch (option) {
	case 't':
		options.pattern = optarg;
		break;
	case 's':
		options.batch.first = parse_number(optarg, 0, U64_MAX);
		options.seeded = true;
		break;
	case 'n':
		options.batch.count = parse_number(optarg, 1, S64_MAX);
		break;
	case 'a':
		options.share = parse_number(optarg, 1, 100);
		break;
	case 'v':
		sim.tracing = true;
		break;
	case 'e':
		sim.measuring = true;
		break;
	case 'j':
		options.batch.jobs = parse_number(optarg, 1, U32_MAX);
		break;
	case 'f':
		options.batch.failures_max = parse_number(optarg, 1, U32_MAX);
		break;
	case 'b':
		options.bail = true;
		break;
	case 'm':
		options.marks = true;
		break;
	case 'l':
		options.list = true;
		break;
	default:
		fputs(usage, option == 'h' ? stdout : stderr);
		exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
	}
}

static bool is_chosen(const struct sim_test *test)
{
	return !options.pattern || !fnmatch(options.pattern, test->name, 0);
}

static bool passes(const struct sim_test *test)
{
	struct sim_batch batch = options.batch;

	if (options.seeded && !batch.count) {
		u64 digest = sim_run_seed(test, batch.first);

		printf("# %llu events in %llu ms, digest %016llx\n", sim.events,
		       sim.now_us / SIM_MS, digest);
		return true;
	}
	if (!batch.count)
		batch.count = DIV_ROUND_UP(test->seeds * options.share, 100);
	return !sim_run_batch(test, &batch);
}

static bool tell(bool passed, u32 number, const char *name)
{
	printf("%s %u %s\n", passed ? "ok" : "not ok", number, name);
	return passed;
}

static bool run_tests(u32 count)
{
	bool passed = true;
	u32 number = 0;

	printf("TAP version 13\n1..%u\n", count + options.marks);
	for (const struct sim_test *test = sim_tests(); test; test = test->next) {
		if (is_chosen(test))
			passed &= tell(passes(test), ++number, test->name);
		if (!passed && options.bail)
			return false;
	}
	if (options.marks)
		passed &= tell(!sim_marks_report(), ++number, "every_rare_branch_ran");
	return passed;
}

int main(int argc, char **argv)
{
	u32 count = 0;
	int option;

	while ((option = getopt_long(argc, argv, "", long_options, nullptr)) != -1)
		parse_option(option);
	if (optind < argc)
		parse_option('?');
	if (!options.pattern && (options.seeded || options.batch.count))
		options.pattern = "swarm";
	for (const struct sim_test *test = sim_tests(); test; test = test->next) {
		count += is_chosen(test);
		if (options.list && is_chosen(test))
			puts(test->name);
	}
	if (!count) {
		fprintf(stderr, "sim: no test matches '%s'; see --list\n", options.pattern);
		return EXIT_USAGE;
	}
	if (options.list)
		return EXIT_SUCCESS;

	/* A trace must not lose its last lines to a crash. */
	setlinebuf(stdout);
	sim_memory_init();
	sim_marks_init();
	sim_payload_init();
	return run_tests(count) ? EXIT_SUCCESS : EXIT_FAILURE;
}
