/* SPDX-License-Identifier: GPL-2.0 */
/* A request on its way to the replica and back, in one allocation with its body. */
#ifndef _PAXLOG_NODE_JOB_H
#define _PAXLOG_NODE_JOB_H

#include <linux/completion.h>
#include <linux/refcount.h>

#include "replica/replica.h"

struct paxlog_node;

/* As a timeout in milliseconds. 0 means the log's setting. */
#define PAXLOG_NO_TIMEOUT U64_MAX

struct paxlog_job {
	struct paxlog_request request;
	struct paxlog_node *node;
	void (*done)(struct paxlog_job *job);
	void *context; /* the caller's */
	u64 started_us;
	pid_t thread; /* that waits for it, or 0 */
	u32 charge;
	refcount_t users;
	struct completion finished;
	u8 body[];
};

/*
 * Returns a job with @size bytes of body to fill in. Its deadline starts now, and covers the wait
 * for room among the log's other jobs: that can fail with -EHOSTUNREACH, or on a fatal signal.
 */
struct paxlog_job *paxlog_job_alloc(struct paxlog_node *node, enum paxlog_op op, u32 size,
				    u64 timeout_ms);
/* An append of one entry, whose @size bytes the caller puts at paxlog_job_payload(). */
struct paxlog_job *paxlog_job_alloc_entry(struct paxlog_node *node, size_t size, u64 timeout_ms);
void paxlog_job_put(struct paxlog_job *job);

static inline void *paxlog_job_payload(struct paxlog_job *job)
{
	return job->body + sizeof(struct paxlog_record_header);
}

/*
 * Jobs enter the log in the order in which they start. On success the job is no longer the
 * caller's: @done runs on the node's worker, must not sleep, and the job is freed after it.
 */
int paxlog_job_start(struct paxlog_job *job, void (*done)(struct paxlog_job *job));
/*
 * Starts the job, waits, and returns its errno. Only a fatal signal ends the wait early, with
 * -EINTR. After anything else, the request holds its result and value.
 */
int paxlog_job_run(struct paxlog_job *job);
/* For the worker. */
void paxlog_job_finish(struct paxlog_job *job);

struct paxlog_outcome {
	u64 value; /* also the argument, for requests that take one there */
	enum paxlog_result result;
};

/* Allocates, fills, runs and frees a job. */
int paxlog_job_ask(struct paxlog_node *node, enum paxlog_op op, const void *body, u32 size,
		   u64 timeout_ms, struct paxlog_outcome *outcome);

#endif
