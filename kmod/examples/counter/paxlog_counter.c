// SPDX-License-Identifier: GPL-2.0
/*
 * A counter that every node of a cluster agrees on.
 *
 *	insmod paxlog_counter.ko log=default
 *	echo 5 >/sys/kernel/paxlog_counter/add
 *	cat /sys/kernel/paxlog_counter/value
 *
 * The state is the sum of the log's entries of the form "add N", so loading replays it.
 */
#include <linux/completion.h>
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/wait.h>

#include <paxlog_kernel.h>

#define PREFIX "add "
#define ENTRY_SIZE_MAX 32

static char *log_name = "default";
module_param_named(log, log_name, charp, 0444);
MODULE_PARM_DESC(log, "the log that holds the counter");

static struct paxlog_client *client;
static struct paxlog_subscription *subscription;
static struct kobject *directory;

/* Only the subscriber writes these. */
static atomic64_t value;
static atomic64_t applied;
static int failure;
static DECLARE_WAIT_QUEUE_HEAD(progress);

static void apply(void *context, u64 seq, const void *data, size_t size)
{
	char text[ENTRY_SIZE_MAX] = "";
	s64 amount;

	if (size < sizeof(text))
		memcpy(text, data, size);
	if (strstarts(text, PREFIX) && !kstrtos64(text + strlen(PREFIX), 10, &amount))
		atomic64_add(amount, &value);
	atomic64_set_release(&applied, seq);
	wake_up_all(&progress);
}

static void fail(void *context, int err)
{
	WRITE_ONCE(failure, err);
	wake_up_all(&progress);
}

static const struct paxlog_subscriber subscriber = { .entry = apply, .ended = fail };

/* The barrier makes this linearizable: it shows every addition that has returned on any node. */
static ssize_t value_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	u64 last;
	int err;

	err = paxlog_client_barrier(client, &last);
	if (err)
		return err;
	err = wait_event_killable(progress,
				  atomic64_read_acquire(&applied) >= last || READ_ONCE(failure));
	return err ?: READ_ONCE(failure) ?: sysfs_emit(buf, "%lld\n", atomic64_read(&value));
}

struct addition {
	struct paxlog_completion completion;
	struct completion finished;
	int err;
};

static void added(struct paxlog_completion *completion, int err, u64 seq)
{
	struct addition *addition = container_of(completion, struct addition, completion);

	addition->err = err;
	complete(&addition->finished);
}

static ssize_t add_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			 size_t count)
{
	struct addition addition = { .completion.done = added };
	char entry[ENTRY_SIZE_MAX];
	s64 amount;
	int size, err;

	err = kstrtos64(buf, 10, &amount);
	if (err)
		return err;
	size = scnprintf(entry, sizeof(entry), PREFIX "%lld\n", amount);
	init_completion(&addition.finished);
	err = paxlog_client_append(client, entry, size, &addition.completion);
	if (err)
		return err;
	/* The log's timeout bounds this wait. */
	wait_for_completion(&addition.finished);
	return addition.err ?: (ssize_t)count;
}

static struct kobj_attribute value_attribute = __ATTR_RO(value);
static struct kobj_attribute add_attribute = __ATTR_WO(add);
static struct attribute *attributes[] = { &value_attribute.attr, &add_attribute.attr, NULL };
static const struct attribute_group group = { .attrs = attributes };

static int __init counter_init(void)
{
	int err;

	client = paxlog_client_open(log_name);
	if (IS_ERR(client))
		return PTR_ERR(client);
	/* From 1 and not from the oldest, so that a trimmed log is an error and not a wrong sum. */
	subscription = paxlog_client_subscribe(client, 1, &subscriber, NULL);
	if (IS_ERR(subscription)) {
		err = PTR_ERR(subscription);
		goto close;
	}
	directory = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	err = directory ? sysfs_create_group(directory, &group) : -ENOMEM;
	if (!err)
		return 0;

	kobject_put(directory);
	paxlog_subscription_cancel(subscription);
close:
	paxlog_client_close(client);
	return err;
}

static void __exit counter_exit(void)
{
	sysfs_remove_group(directory, &group);
	kobject_put(directory);
	paxlog_subscription_cancel(subscription);
	paxlog_client_close(client);
}

module_init(counter_init);
module_exit(counter_exit);

MODULE_DESCRIPTION("A replicated counter, as an example of paxlog's kernel API");
MODULE_LICENSE("GPL");
