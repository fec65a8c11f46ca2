// SPDX-License-Identifier: GPL-2.0
/* The calls that paxlog_kernel.h offers to other modules. */
#include <linux/export.h>

#include "api/instance.h"
#include "api/paxlog_kernel.h"
#include "api/reader.h"
#include "compat.h"
#include "node/hold.h"
#include "node/job.h"

#define SHORT_OF_MEMORY_PAUSE (HZ / 10)

struct paxlog_client {
	struct paxlog_instance *log;
	refcount_t users; /* the owner, and appends in flight */
	struct completion idle;
};

struct paxlog_subscription {
	const struct paxlog_subscriber *subscriber;
	void *context;
	struct wait_queue_entry wait;
	struct delayed_work work;
	bool cancelled;

	/* The work item's. */
	struct paxlog_reader reader;
	bool ended;
};

struct paxlog_client *paxlog_client_open(const char *name)
{
	struct paxlog_instance *log = paxlog_instance_find(name);
	struct paxlog_client *client;
	int err;

	if (!log)
		return ERR_PTR(-ENODEV);
	err = paxlog_node_error(&log->node);
	client = err ? NULL : kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client) {
		paxlog_instance_put(log);
		return ERR_PTR(err ?: -ENOMEM);
	}
	client->log = log;
	refcount_set(&client->users, 1);
	init_completion(&client->idle);
	return client;
}
EXPORT_SYMBOL_GPL(paxlog_client_open);

static void put_client(struct paxlog_client *client)
{
	if (refcount_dec_and_test(&client->users))
		complete(&client->idle);
}

void paxlog_client_close(struct paxlog_client *client)
{
	put_client(client);
	wait_for_completion(&client->idle);
	paxlog_instance_put(client->log);
	kfree(client);
}
EXPORT_SYMBOL_GPL(paxlog_client_close);

static void complete_append(struct paxlog_job *job)
{
	struct paxlog_completion *completion = job->context;
	struct paxlog_client *client = completion->client;
	int err = paxlog_result_errno(job->request.result);

	completion->done(completion, err, err ? 0 : job->request.value);
	put_client(client);
}

int paxlog_client_append(struct paxlog_client *client, const void *data, size_t size,
			 struct paxlog_completion *completion)
{
	struct paxlog_job *job;
	int err;

	if (!size)
		return -EINVAL;
	job = paxlog_job_alloc_entry(&client->log->node, size, 0);
	if (IS_ERR(job))
		return PTR_ERR(job);

	memcpy(paxlog_job_payload(job), data, size);
	job->context = completion;
	completion->client = client;
	refcount_inc(&client->users);
	err = paxlog_job_start(job, complete_append);
	if (err) {
		put_client(client);
		paxlog_job_put(job);
	}
	return err;
}
EXPORT_SYMBOL_GPL(paxlog_client_append);

int paxlog_client_barrier(struct paxlog_client *client, u64 *last)
{
	struct paxlog_outcome outcome = {};
	int err = paxlog_job_ask(&client->log->node, PAXLOG_OP_BARRIER, NULL, 0, 0, &outcome);

	if (!err)
		*last = outcome.value;
	return err;
}
EXPORT_SYMBOL_GPL(paxlog_client_barrier);

/* Returns the entry's size, or 0 at the end of the log. */
static int deliver_entry(struct paxlog_subscription *subscription)
{
	struct paxlog_reader *reader = &subscription->reader;
	int size = paxlog_reader_next(reader);
	u64 seq = reader->cursor.at.seq;
	struct iov_iter iter;
	struct kvec buffer;
	int err;

	if (size <= 0)
		return size;
	buffer.iov_len = size;
	buffer.iov_base = kvmalloc(size, GFP_KERNEL);
	if (!buffer.iov_base)
		return -ENOMEM;

	iov_iter_kvec(&iter, ITER_DEST, &buffer, 1, size);
	err = paxlog_reader_copy(reader, &iter, size);
	if (!err)
		subscription->subscriber->entry(subscription->context, seq, buffer.iov_base, size);
	kvfree(buffer.iov_base);
	return err ?: size;
}

static void deliver_entries(struct work_struct *work)
{
	struct paxlog_subscription *subscription =
		container_of(work, struct paxlog_subscription, work.work);
	int ret;

	if (subscription->ended)
		return;
	do {
		if (READ_ONCE(subscription->cancelled))
			return;
		ret = deliver_entry(subscription);
		cond_resched();
	} while (ret > 0);

	if (ret == -ENOMEM) {
		queue_delayed_work(system_dfl_wq, &subscription->work, SHORT_OF_MEMORY_PAUSE);
	} else if (ret) {
		subscription->ended = true;
		subscription->subscriber->ended(subscription->context, ret);
	}
}

static int wake_subscription(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	struct paxlog_subscription *subscription = wait->private;

	queue_delayed_work(system_dfl_wq, &subscription->work, 0);
	return 0;
}

struct paxlog_subscription *paxlog_client_subscribe(struct paxlog_client *client, u64 from,
						    const struct paxlog_subscriber *subscriber,
						    void *context)
{
	struct paxlog_subscription *subscription = kzalloc(sizeof(*subscription), GFP_KERNEL);
	struct paxlog_node *node = &client->log->node;
	int err;

	if (!subscription)
		return ERR_PTR(-ENOMEM);
	paxlog_reader_init(&subscription->reader, node);
	err = paxlog_reader_seek(&subscription->reader, from);
	if (err) {
		paxlog_reader_destroy(&subscription->reader);
		kfree(subscription);
		return ERR_PTR(err);
	}

	subscription->subscriber = subscriber;
	subscription->context = context;
	INIT_DELAYED_WORK(&subscription->work, deliver_entries);
	init_waitqueue_func_entry(&subscription->wait, wake_subscription);
	subscription->wait.private = subscription;
	atomic_inc(&node->followers);
	add_wait_queue(&node->readable, &subscription->wait);
	queue_delayed_work(system_dfl_wq, &subscription->work, 0);
	return subscription;
}
EXPORT_SYMBOL_GPL(paxlog_client_subscribe);

void paxlog_subscription_cancel(struct paxlog_subscription *subscription)
{
	struct paxlog_node *node = subscription->reader.node;

	WRITE_ONCE(subscription->cancelled, true);
	remove_wait_queue(&node->readable, &subscription->wait);
	atomic_dec(&node->followers);
	cancel_delayed_work_sync(&subscription->work);
	paxlog_reader_destroy(&subscription->reader);
	kfree(subscription);
}
EXPORT_SYMBOL_GPL(paxlog_subscription_cancel);

struct paxlog_hold *paxlog_client_lock(struct paxlog_client *client, const char *name, bool shared,
				       long wait, void (*lost)(void *context), void *context,
				       u64 *token)
{
	u8 flags = (shared ? PAXLOG_CLAIM_SHARED : 0) | (wait ? 0 : PAXLOG_CLAIM_TRY);
	struct paxlog_hold *hold = paxlog_hold_create(&client->log->node, name, flags);
	enum paxlog_result result;
	int err;

	if (IS_ERR(hold))
		return hold;
	hold->lost = lost;
	hold->context = context;
	err = paxlog_hold_acquire(hold, 0, wait, &result);
	if (err) {
		paxlog_hold_put(hold);
		return ERR_PTR(err);
	}
	*token = hold->lock.token;
	return hold;
}
EXPORT_SYMBOL_GPL(paxlog_client_lock);

void paxlog_client_unlock(struct paxlog_hold *hold)
{
	paxlog_hold_release(hold, true);
}
EXPORT_SYMBOL_GPL(paxlog_client_unlock);
