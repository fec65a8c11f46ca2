// SPDX-License-Identifier: GPL-2.0
/* Applies one load to one running system, and prints its figures. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "loadgen.h"

struct load load = {
	.depth = 1,
	.batch = 1,
	.entry_bytes = 128,
	.warm_up_ns = NS_PER_S,
	.window_ns = 3 * NS_PER_S,
	.window_bytes = 192 << 20,
};

static const struct system {
	const char *name;
	const struct job *jobs;
} systems[] = {
	{ "paxlog", paxlog_jobs }, { "libraft", libraft_jobs }, { "etcd", etcd_jobs },
	{ "nats", nats_jobs },	   { "floor", floor_jobs },	{},
};

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

int open_or_exit(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

long checked(long result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

void check_count(const char *target, uint64_t held, uint64_t acknowledged)
{
	if (held != acknowledged)
		errx(1, "%s gained %" PRIu64 " entries, but %" PRIu64 " were acknowledged", target,
		     held, acknowledged);
}

void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

void wait_for_end_of_input(void)
{
	while (getchar() != EOF)
		continue;
}

static void explain_and_exit(void)
{
	fputs("usage: loadgen [OPTION]... SYSTEM JOB TARGET...\n\n"
	      "  --depth N      requests in flight; default 1\n"
	      "  --size BYTES   of an entry; default 128\n"
	      "  --batch N      entries in a request; default 1\n"
	      "  --uring        writes to paxlog from one thread\n"
	      "  --warm-up S    default 1\n"
	      "  --seconds S    to measure; default 3\n"
	      "  --bytes N      ends the measurement early; default 192 MiB, and 0 never\n"
	      "  --hold         says \"ready\", then measures until standard input ends\n"
	      "  --timeline     also gives the rate in each sixtieth of the time\n\n",
	      stderr);
	for (const struct system *system = systems; system->name; system++)
		for (const struct job *job = system->jobs; job->name; job++)
			fprintf(stderr, "  %s %s %s\n", system->name, job->name, job->help);
	exit(2);
}

static double argument(double least, double most)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || *end || !(value >= least && value <= most))
		errx(2, "'%s' is not a number from %g to %.0f", optarg, least, most);
	return value;
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "depth", 1, nullptr, 'd' },	 { "size", 1, nullptr, 's' },
		{ "batch", 1, nullptr, 'b' },	 { "uring", 0, nullptr, 'u' },
		{ "warm-up", 1, nullptr, 'w' },	 { "seconds", 1, nullptr, 't' },
		{ "bytes", 1, nullptr, 'B' },	 { "hold", 0, nullptr, 'H' },
		{ "timeline", 0, nullptr, 'T' }, {},
	};
	int option;

	while ((option = getopt_long(argc, argv, "", options, nullptr)) != -1) {
		if (option == 'd')
			load.depth = argument(1, 32768);
		else if (option == 's')
			load.entry_bytes = argument(1, 1 << 20);
		else if (option == 'b')
			load.batch = argument(1, 8192);
		else if (option == 'u')
			load.uring = true;
		else if (option == 'w')
			load.warm_up_ns = argument(0, 1e6) * NS_PER_S;
		else if (option == 't')
			load.window_ns = argument(0.001, 1e6) * NS_PER_S;
		else if (option == 'B')
			load.window_bytes = argument(0, 1e15);
		else if (option == 'H')
			load.hold = true;
		else if (option == 'T')
			load.timeline = true;
		else
			explain_and_exit();
	}
	if (argc - optind < 3)
		explain_and_exit();
	if (load.uring && load.batch > 1)
		errx(2, "a batch is an ioctl, which --uring cannot make");
}

static const struct job *find_job(const char *system_name, const char *name)
{
	for (const struct system *system = systems; system->name; system++)
		for (const struct job *job = system->jobs; job->name; job++)
			if (!strcmp(system->name, system_name) && !strcmp(job->name, name))
				return job;
	errx(2, "there is no job '%s %s': run loadgen alone for a list", system_name, name);
}

int main(int argc, char **argv)
{
	char *entry;

	parse_options(argc, argv);
	entry = allocate(1, load.entry_bytes);
	for (size_t i = 0; i < load.entry_bytes; i++)
		entry[i] = 'a' + i % 26;
	load.entry = entry;
	signal(SIGPIPE, SIG_IGN);
	find_job(argv[optind], argv[optind + 1])->run(argv + optind + 2);
	meter_print();
	return 0;
}
