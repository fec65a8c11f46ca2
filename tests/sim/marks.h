/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Comes before every source file of the portable code. The linker gathers its marks into one
 * table, so a mark is known whether or not it ever runs.
 */
#ifndef _SIM_MARKS_H
#define _SIM_MARKS_H

#include <linux/types.h>

#undef paxlog_mark
#define paxlog_mark(name)                                                                     \
	do {                                                                                  \
		static const char *mark_ __attribute__((used, section("sim_marks"))) = #name; \
		sim_mark_hit(&mark_);                                                         \
	} while (0)

extern const char *sim_marks_start[] __asm__("__start_sim_marks");
extern const char *sim_marks_end[] __asm__("__stop_sim_marks");

void sim_mark_hit(const char **mark);

/* Before the first fork, so that the totals cover every child. */
void sim_marks_init(void);
/* For a new world. */
void sim_marks_reset(void);
/* How often the mark has run in this world. Fails if there is no such mark. */
u64 sim_marked(const char *name);
/* Prints how often each has run in all worlds. Returns how many never have. */
u32 sim_marks_report(void);

#endif
