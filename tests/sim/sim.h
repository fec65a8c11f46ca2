/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Simulated time, chance and failure. A process holds one world at a time, and its seed decides
 * everything in it. Draw at most one random number in an expression: C leaves their order open,
 * and a seed must mean the same to every compiler.
 */
#ifndef _SIM_H
#define _SIM_H

#include "base/types.h"

#define SIM_MS 1000ULL
#define SIM_SECOND 1000000ULL

struct sim_node;

struct sim_world {
	u64 now_us;
	u64 random;
	u64 events;
	u64 digest; /* of all that has happened; equal in equal runs */
	bool tracing;
	bool measuring; /* tests that take figures print them */
};

extern struct sim_world sim;

void sim_world_reset(u64 seed);

/* Events cannot be cancelled: an action tells from @argument that it is out of date. */
typedef void sim_action(void *object, u64 argument);
void sim_after(u64 delay_us, sim_action *action, void *object, u64 argument);
/* Runs the next event. If none is due by @until_us, moves the clock there and returns false. */
bool sim_step(u64 until_us);

static inline u64 sim_mix(u64 value)
{
	value = (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
	value = (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
	return value ^ value >> 32;
}

static inline u64 sim_random(void)
{
	sim.random += 0x9e3779b97f4a7c15ULL;
	return sim_mix(sim.random);
}

static inline u32 sim_below(u32 limit)
{
	return (sim_random() >> 32) * limit >> 32;
}

/* Both ends are included. */
static inline u32 sim_between(u32 low, u32 high)
{
	return low + sim_below(high - low + 1);
}

/* Never, for 0. */
static inline bool sim_one_in(u32 odds)
{
	return odds && !sim_below(odds);
}

/* As sim_between(), but each power of two is as likely as the next. @low is not 0. */
u32 sim_spread(u32 low, u32 high);
/* An index into @weights, in proportion to them. They are not all 0. */
u32 sim_weighted(const u32 *weights, u32 count);

/* @node may be NULL, here and below. */
__printf(2, 3) void sim_print(const struct sim_node *node, const char *format, ...);
#define sim_trace(...)                          \
	do {                                    \
		if (unlikely(sim.tracing))      \
			sim_print(__VA_ARGS__); \
	} while (0)

/* Says why, and ends the process. */
[[noreturn]] __printf(2, 3) void sim_fail(const struct sim_node *node, const char *format, ...);
#define sim_require(condition, ...)            \
	do {                                   \
		if (unlikely(!(condition)))    \
			sim_fail(__VA_ARGS__); \
	} while (0)

/* The simulator's own memory, which never runs out. Release it with free(). */
void *sim_alloc(size_t size);
void *sim_zalloc(size_t size);
/* Returns @array, which has @count elements, with room for one more. */
void *sim_grow(void *array, size_t count, size_t element_size);

#endif
