// SPDX-License-Identifier: GPL-2.0
/* Applies one load to one system, checks that every node holds every entry, and prints figures. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loadgen.h"

static const struct load loads[] = {
	{ "1x128", 1, 128, false, "1 writer, 128 B" },
	{ "64x128", 64, 128, false, "64 writers, 128 B" },
	{ "1024x128", 1024, 128, true, "1,024 in flight, 128 B" },
	{ "64x16k", 64, 16 << 10, false, "64 writers, 16 KiB" },
	{ "4x1m", 4, 1 << 20, false, "4 writers, 1 MiB" },
	{ "handover", 1, 128, false, "1 writer, pause of a handover", true },
	{ "calls", .calls = true },
	{},
};

static const struct system *const systems[] = { &paxlog_system, &libraft_system, NULL };

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

static const struct load *find_load(const char *name)
{
	for (const struct load *load = loads; load->name; load++)
		if (!strcmp(load->name, name))
			return load;
	errx(2, "unknown load '%s': see --loads", name);
}

static const struct system *find_system(const char *name)
{
	for (const struct system *const *system = systems; *system; system++)
		if (!strcmp((*system)->name, name))
			return *system;
	errx(2, "unknown system '%s': see --systems", name);
}

static void measure(const struct system *system, const struct load *load, char **targets)
{
	if (load->calls) {
		time_calls(targets);
		return;
	}
	system->run(load, targets);
	for (unsigned int node = 0; node < NODES; node++) {
		uint64_t count = system->count(load, targets, node);

		if (count != meter_acknowledged())
			errx(1, "%s holds %" PRIu64 " entries, but %" PRIu64 " were acknowledged",
			     targets[node], count, meter_acknowledged());
	}
	printf("%s\t%s\t", load->description, system->name);
	meter_print();
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--loads")) {
		for (const struct load *load = loads; load->name; load++)
			puts(load->name);
	} else if (argc == 2 && !strcmp(argv[1], "--systems")) {
		for (const struct system *const *system = systems; *system; system++)
			puts((*system)->name);
	} else if (argc == 3 + NODES) {
		measure(find_system(argv[1]), find_load(argv[2]), argv + 3);
	} else {
		errx(2,
		     "usage: loadgen SYSTEM LOAD LEADER FOLLOWER FOLLOWER | --loads | --systems");
	}
	return 0;
}
