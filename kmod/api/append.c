// SPDX-License-Identifier: GPL-2.0
/* PAXLOG_IOC_APPEND: a batch, with its conditions, becomes one request. */
#include <linux/uaccess.h>

#include "api/file.h"

static int check_arguments(const struct paxlog_append *append)
{
	size_t name_length = strnlen(append->producer, sizeof(append->producer));

	if ((append->flags &
	     ~(PAXLOG_APPEND_IF_LAST | PAXLOG_APPEND_PRODUCER | PAXLOG_APPEND_TOKEN)) ||
	    memchr_inv(append->reserved, 0, sizeof(append->reserved)))
		return -EINVAL;
	if (!(append->flags & PAXLOG_APPEND_IF_LAST) && append->if_last)
		return -EINVAL;
	if (!(append->flags & PAXLOG_APPEND_TOKEN) && append->token)
		return -EINVAL;
	if (append->flags & PAXLOG_APPEND_PRODUCER) {
		if (!append->producer_seq || !name_length ||
		    name_length == sizeof(append->producer))
			return -EINVAL;
	} else if (append->producer_seq || append->producer_since || name_length) {
		return -EINVAL;
	}
	if (!append->count)
		return -EINVAL;
	return append->count > PAXLOG_BATCH_MAX ? -EMSGSIZE : 0;
}

/* Returns the size of the entries' records. */
static int measure(const struct paxlog_payload *payloads, u32 count)
{
	u64 total = 0;

	for (u32 i = 0; i < count; i++) {
		if (!payloads[i].size || payloads[i].reserved)
			return -EINVAL;
		total += payloads[i].size;
	}
	if (total > PAXLOG_ENTRY_MAX)
		return -EMSGSIZE;
	return total + count * sizeof(struct paxlog_record_header);
}

static void put_condition(struct paxlog_op_condition *condition, const struct paxlog_append *append)
{
	u64 flags = 0;

	if (append->flags & PAXLOG_APPEND_IF_LAST)
		flags |= PAXLOG_IF_LAST;
	if (append->flags & PAXLOG_APPEND_PRODUCER)
		flags |= PAXLOG_IF_PRODUCER;
	if (append->flags & PAXLOG_APPEND_TOKEN)
		flags |= PAXLOG_IF_TOKEN;
	condition->token = cpu_to_le64(append->token);
	condition->flags = cpu_to_le64(flags);
	condition->last = cpu_to_le64(append->if_last);
	condition->producer_seq = cpu_to_le64(append->producer_seq);
	condition->producer_since = cpu_to_le64(append->producer_since);
	strscpy_pad(condition->producer, append->producer, sizeof(condition->producer));
}

static int put_records(void *to, const struct paxlog_payload *payloads, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		paxlog_record_init(to, PAXLOG_RECORD_ENTRY, payloads[i].size);
		to += sizeof(struct paxlog_record_header);
		if (copy_from_user(to, u64_to_user_ptr(payloads[i].data), payloads[i].size))
			return -EFAULT;
		to += payloads[i].size;
	}
	return 0;
}

static struct paxlog_job *build_job(struct paxlog_file *file, const struct paxlog_append *append,
				    const struct paxlog_payload *payloads)
{
	enum paxlog_op op = append->flags ? PAXLOG_OP_APPEND_IF : PAXLOG_OP_APPEND;
	u32 head = append->flags ? sizeof(struct paxlog_op_condition) : 0;
	int size = measure(payloads, append->count);
	struct paxlog_job *job;

	if (size < 0)
		return ERR_PTR(size);
	job = paxlog_job_alloc(paxlog_file_node(file), op, head + size,
			       READ_ONCE(file->timeout_ms));
	if (IS_ERR(job))
		return job;
	if (head)
		put_condition((void *)job->body, append);
	if (put_records(job->body + head, payloads, append->count)) {
		paxlog_job_put(job);
		return ERR_PTR(-EFAULT);
	}
	return job;
}

int paxlog_file_append(struct paxlog_file *file, struct paxlog_append *append)
{
	struct paxlog_payload *payloads;
	struct paxlog_job *job;
	int err;

	err = check_arguments(append);
	if (err)
		return err;
	payloads =
		vmemdup_user(u64_to_user_ptr(append->payloads), append->count * sizeof(*payloads));
	if (IS_ERR(payloads))
		return PTR_ERR(payloads);
	job = build_job(file, append, payloads);
	kvfree(payloads);
	if (IS_ERR(job))
		return PTR_ERR(job);

	err = paxlog_file_run(file, job);
	if (err != -EINTR) {
		append->last = job->request.value;
		/* A producer that repeats its number with a larger batch gets no negative one. */
		append->first = err ? 0 :
				      max_t(u64, append->last, append->count) - append->count + 1;
		append->outcome = job->request.result == PAXLOG_UNCHANGED ? PAXLOG_APPENDED_BEFORE :
									    0;
	}
	paxlog_job_put(job);
	return err;
}
