// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "node.h"

#define ARRAY_MIN 64

struct event {
	u64 due_us;
	u64 order; /* among events that are due together */
	sim_action *action;
	void *object;
	u64 argument;
};

struct sim_world sim;

/* A binary heap, soonest first. */
static struct {
	struct event *events;
	size_t count, most;
	u64 scheduled;
} queue;

void sim_world_reset(u64 seed)
{
	sim = (struct sim_world){
		.random = sim_mix(seed),
		.tracing = sim.tracing,
		.measuring = sim.measuring,
	};
	queue.count = 0;
}

static bool sooner(const struct event *a, const struct event *b)
{
	return a->due_us != b->due_us ? a->due_us < b->due_us : a->order < b->order;
}

void sim_after(u64 delay_us, sim_action *action, void *object, u64 argument)
{
	struct event event = { sim.now_us + delay_us, queue.scheduled++, action, object, argument };
	size_t at = queue.count++;

	if (at == queue.most)
		queue.events = sim_grow(queue.events, queue.most++, sizeof(event));
	for (; at && sooner(&event, &queue.events[(at - 1) / 2]); at = (at - 1) / 2)
		queue.events[at] = queue.events[(at - 1) / 2];
	queue.events[at] = event;
}

static void remove_soonest(void)
{
	const struct event *last = &queue.events[--queue.count];
	size_t at = 0;

	for (size_t child = 1; child < queue.count; child = 2 * at + 1) {
		child += sooner(&queue.events[child + 1], &queue.events[child]);
		if (!sooner(&queue.events[child], last))
			break;
		queue.events[at] = queue.events[child];
		at = child;
	}
	queue.events[at] = *last;
}

bool sim_step(u64 until_us)
{
	struct event event;

	if (!queue.count || queue.events[0].due_us > until_us) {
		sim.now_us = max(sim.now_us, until_us);
		return false;
	}
	event = queue.events[0];
	remove_soonest();
	sim.now_us = event.due_us;
	sim.events++;
	sim.digest = sim_mix(sim.digest + sim.now_us + sim.random);
	event.action(event.object, event.argument);
	return true;
}

u32 sim_spread(u32 low, u32 high)
{
	u64 from = BIT_ULL(sim_between(ilog2(low), ilog2(high)));

	return sim_between(max_t(u64, from, low), min_t(u64, 2 * from - 1, high));
}

u32 sim_weighted(const u32 *weights, u32 count)
{
	u32 total = 0, index = 0;

	for (u32 i = 0; i < count; i++)
		total += weights[i];
	for (u32 pick = sim_below(total); pick >= weights[index]; index++)
		pick -= weights[index];
	return index;
}

static __printf(3, 0) void print_line(const char *prefix, const struct sim_node *node,
				      const char *format, va_list arguments)
{
	printf("%s%3llu.%06llu %c ", prefix, sim.now_us / SIM_SECOND, sim.now_us % SIM_SECOND,
	       node ? node->letter : '-');
	vprintf(format, arguments);
	putchar('\n');
}

void sim_print(const struct sim_node *node, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("", node, format, arguments);
	va_end(arguments);
}

void sim_fail(const struct sim_node *node, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("# failed at ", node, format, arguments);
	va_end(arguments);
	fflush(stdout);
	/* Not exit(): a leak checker would list the whole world. */
	_exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
	sim_require(memory, nullptr, "the simulator is out of memory");
	return memory;
}

void *sim_alloc(size_t size)
{
	return checked(malloc(size));
}

void *sim_zalloc(size_t size)
{
	return checked(calloc(1, size));
}

void *sim_grow(void *array, size_t count, size_t element_size)
{
	if (count && (count < ARRAY_MIN || !is_power_of_2(count)))
		return array;
	return checked(realloc(array, max_t(size_t, 2 * count, ARRAY_MIN) * element_size));
}
