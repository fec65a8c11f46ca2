/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOADGEN_H
#define LOADGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NODES 3

/* A closed loop: each of @depth appends is followed by another as soon as it is acknowledged. */
struct load {
	const char *name;
	unsigned int depth;
	size_t entry_bytes;
	/* One thread keeps them all in flight. Otherwise each has a thread that blocks. */
	bool async;
	const char *description;
	/* Leadership moves meanwhile, and a latency is the longest wait around each move. */
	bool handover;
	/* Not a load of appends: each of libpaxlog's calls in turn. */
	bool calls;
};

/*
 * A system under test. @targets names the nodes, the leader first. run() applies the load until
 * meter_running() is false and nothing is in flight. count() then says how many entries a node
 * holds. Both exit on any error.
 */
struct system {
	const char *name;
	void (*run)(const struct load *load, char **targets);
	uint64_t (*count)(const struct load *load, char **targets, unsigned int node);
};

extern const struct system paxlog_system, libraft_system;

/* Prints a line of figures for each call. */
void time_calls(char **targets);

/* Call once the system is ready, just before the first append. */
void meter_start(const struct load *load);
bool meter_running(void);
/* Records the acknowledgment of an append that began at @start_ns. Any thread may call it. */
void meter_record(uint64_t start_ns);
/* Ends one handover: the longest wait since the last call is its pause. */
void meter_record_pause(void);
uint64_t meter_acknowledged(void);
/* Prints entries a second, and the median and 99th percentile of latency in microseconds. */
void meter_print(void);

uint64_t now_ns(void);
/* Zeroed memory; exits if there is none. */
void *allocate(size_t count, size_t size);

#endif
