// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "node/job.h"
#include "node/node.h"

/* So that the budget of bytes also bounds the number of jobs. */
#define CHARGE_MIN SZ_1K

struct paxlog_job *paxlog_job_alloc(struct paxlog_node *node, enum paxlog_op op, u32 size,
				    u64 timeout_ms)
{
	size_t bytes = sizeof(struct paxlog_job) + size;
	size_t charge = max_t(size_t, roundup_pow_of_two(bytes), CHARGE_MIN);
	long timeout = MAX_SCHEDULE_TIMEOUT;
	u64 now_us = paxlog_now_us(), deadline_us = U64_MAX;
	struct paxlog_job *job;
	int err;

	if (timeout_ms != PAXLOG_NO_TIMEOUT) {
		timeout_ms = paxlog_node_timeout_ms(node, timeout_ms);
		deadline_us = now_us + timeout_ms * USEC_PER_MSEC;
		timeout = msecs_to_jiffies(timeout_ms);
	}
	err = paxlog_budget_take(&node->budget, charge, timeout);
	if (err)
		return ERR_PTR(err == -ETIME ? -EHOSTUNREACH : err);

	job = paxlog_buffer_alloc(bytes);
	if (!job) {
		paxlog_budget_return(&node->budget, charge);
		return ERR_PTR(-ENOMEM);
	}
	job->request = (struct paxlog_request){
		.body = job->body,
		.size = size,
		.op = op,
		.deadline_us = deadline_us,
	};
	job->node = node;
	job->started_us = now_us;
	job->charge = charge;
	job->thread = 0;
	refcount_set(&job->users, 1);
	return job;
}

struct paxlog_job *paxlog_job_alloc_entry(struct paxlog_node *node, size_t size, u64 timeout_ms)
{
	struct paxlog_record_header *header;
	struct paxlog_job *job;

	if (size > PAXLOG_ENTRY_MAX)
		return ERR_PTR(-EMSGSIZE);
	job = paxlog_job_alloc(node, PAXLOG_OP_APPEND, sizeof(*header) + size, timeout_ms);
	if (!IS_ERR(job)) {
		header = (void *)job->body;
		paxlog_record_init(header, PAXLOG_RECORD_ENTRY, size);
	}
	return job;
}

/* The last user is the worker, or a caller that keeps the node alive. */
void paxlog_job_put(struct paxlog_job *job)
{
	if (refcount_dec_and_test(&job->users)) {
		paxlog_budget_return(&job->node->budget, job->charge);
		if (job->request.op == PAXLOG_OP_KEY_ROTATE)
			memzero_explicit(job->body, job->request.size);
		paxlog_buffer_free(job);
	}
}

int paxlog_job_start(struct paxlog_job *job, void (*done)(struct paxlog_job *job))
{
	enum paxlog_result refusal;

	job->done = done;
	refusal = paxlog_node_enqueue(job->node, job);
	if (refusal)
		job->request.result = refusal;
	return paxlog_result_errno(refusal);
}

void paxlog_job_finish(struct paxlog_job *job)
{
	job->done(job);
	paxlog_job_put(job);
}

static void wake_caller(struct paxlog_job *job)
{
	complete(&job->finished);
}

int paxlog_job_run(struct paxlog_job *job)
{
	int err;

	/* The worker has a reference of its own, since a caller that is killed leaves first. */
	init_completion(&job->finished);
	refcount_set(&job->users, 2);
	job->thread = task_pid_nr(current);
	err = paxlog_job_start(job, wake_caller);
	if (err) {
		refcount_set(&job->users, 1);
		return err;
	}
	if (wait_for_completion_state(&job->finished, TASK_KILLABLE | TASK_FREEZABLE))
		return -EINTR;
	return paxlog_result_errno(job->request.result);
}

int paxlog_job_ask(struct paxlog_node *node, enum paxlog_op op, const void *body, u32 size,
		   u64 timeout_ms, struct paxlog_outcome *outcome)
{
	struct paxlog_job *job = paxlog_job_alloc(node, op, size, timeout_ms);
	int err;

	outcome->result = PAXLOG_UNKNOWN;
	if (IS_ERR(job)) {
		outcome->result = PTR_ERR(job) == -ENOMEM ? PAXLOG_NO_MEMORY : PAXLOG_NO_QUORUM;
		return PTR_ERR(job);
	}
	if (size)
		memcpy(job->body, body, size);
	job->request.value = outcome->value;
	err = paxlog_job_run(job);
	if (err != -EINTR) {
		outcome->value = job->request.value;
		outcome->result = job->request.result;
	}
	paxlog_job_put(job);
	return err;
}
