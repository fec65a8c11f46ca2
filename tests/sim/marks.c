// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "marks.h"
#include "node.h"
#include "runner.h"

#define MARKS_MAX 512

static u64 in_world[MARKS_MAX];
static u64 *totals;

static size_t mark_count(void)
{
	return sim_marks_end - sim_marks_start;
}

void sim_marks_init(void)
{
	sim_require(mark_count() <= MARKS_MAX, nullptr, "more than %d marks", MARKS_MAX);
	totals = sim_alloc_shared(sizeof(in_world));
}

void sim_marks_reset(void)
{
	memset(in_world, 0, sizeof(in_world));
}

void sim_mark_hit(const char **mark)
{
	size_t index = mark - sim_marks_start;

	__atomic_fetch_add(&totals[index], 1, __ATOMIC_RELAXED);
	sim_trace(sim_running, "mark %s", *mark);
	if (!in_world[index]++ && sim_running && sim_hooks.first_mark)
		sim_hooks.first_mark(sim_running);
}

u64 sim_marked(const char *name)
{
	bool found = false;
	u64 count = 0;

	for (size_t i = 0; i < mark_count(); i++) {
		if (!strcmp(sim_marks_start[i], name)) {
			found = true;
			count += in_world[i];
		}
	}
	sim_require(found, nullptr, "there is no mark named %s", name);
	return count;
}

u32 sim_marks_report(void)
{
	u32 missed = 0;

	for (size_t i = 0; i < mark_count(); i++) {
		missed += !totals[i];
		printf("# %10llu %s%s\n", totals[i], sim_marks_start[i],
		       totals[i] ? "" : " NEVER RAN");
	}
	return missed;
}
