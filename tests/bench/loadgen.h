/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOADGEN_H
#define LOADGEN_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define NS_PER_S 1000000000ULL

/* A closed loop: each of @depth requests is followed by another as soon as it is answered. */
struct load {
	unsigned int depth;
	unsigned int batch; /* entries in a request */
	size_t entry_bytes;
	/* paxlog only: one thread keeps them all in flight. Otherwise each has a thread. */
	bool uring;
	uint64_t warm_up_ns, window_ns;
	/* Unless 0, ends the window early, and a quarter of it the warm-up: disks are finite. */
	uint64_t window_bytes;
	/* Says "ready" when the window opens, and keeps it open until standard input ends. */
	bool hold;
	bool timeline;
	const char *entry; /* @entry_bytes of payload */
};

extern struct load load;

/*
 * What one run of loadgen does. The requests go to the first of @targets, which ends with NULL.
 * A job that appends then checks that each target holds what was acknowledged. Any error exits.
 */
struct job {
	const char *name;
	void (*run)(char **targets);
	const char *help;
};

/* Each ends with an empty job. */
extern const struct job paxlog_jobs[], libraft_jobs[], etcd_jobs[], nats_jobs[], floor_jobs[];

void time_calls(char **targets);

/* Call once the system is ready, just before the first request. */
void meter_start(void);
bool meter_running(void);
/* Records a request that was answered. Any thread may call it. */
void meter_record(uint64_t start_ns, uint64_t end_ns);
/* Starts the meter, and has a thread for each of the depth repeat @request until it stops. */
void meter_run_blocking(void (*request)(unsigned int thread));
/* Requests that were answered, in or out of the window. */
uint64_t meter_answered(void);
/* Prints the figures as a line of JSON, if the meter was started. */
void meter_print(void);

/* A TCP connection. What is written to @out leaves at the next link_receive(). */
struct link {
	int fd;
	FILE *out;
};

/* An @address is HOST:PORT. link_accept() says "ready" once it listens. */
struct link link_connect(const char *address);
struct link link_accept(const char *address);
/* Returns 0 after @timeout_ms, unless that is -1. Exits if the other end has closed. */
size_t link_receive(struct link *link, void *buffer, size_t size, int timeout_ms);

uint64_t now_ns(void);
/* Zeroed memory; exits if there is none. */
void *allocate(size_t count, size_t size);
int open_or_exit(const char *path, int flags);
/* Returns @result, or exits if it is a negative errno. */
long checked(long result, const char *what);
#define CHECK(call) checked(call, #call)
void check_count(const char *target, uint64_t held, uint64_t acknowledged);
void say_ready(void);
void wait_for_end_of_input(void);

#endif
