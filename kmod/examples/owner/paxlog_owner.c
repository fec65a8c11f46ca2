// SPDX-License-Identifier: GPL-2.0
/*
 * Ownership of something that only one node of a cluster may use at a time.
 *
 *	insmod paxlog_owner.ko log=default lock=array
 *	echo 1 >/sys/kernel/paxlog_owner/claim		takes it, or fails with EAGAIN
 *	cat /sys/kernel/paxlog_owner/token		0 unless this node owns it
 *	echo 0 >/sys/kernel/paxlog_owner/claim
 */
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include <paxlog_kernel.h>

static char *log_name = "default";
module_param_named(log, log_name, charp, 0444);
MODULE_PARM_DESC(log, "the log that holds the lock");

static char *lock_name = KBUILD_MODNAME;
module_param_named(lock, lock_name, charp, 0444);
MODULE_PARM_DESC(lock, "the name of the lock");

static struct paxlog_client *client;
static struct kobject *directory;

static DEFINE_MUTEX(hold_lock); /* the next two */
static struct paxlog_hold *hold;
static u64 token;
static bool lost;

/* A driver would stop issuing I/O here. This can run before paxlog_client_lock() returns. */
static void lose(void *context)
{
	WRITE_ONCE(lost, true);
}

static void give_up(void)
{
	if (hold)
		paxlog_client_unlock(hold);
	hold = NULL;
}

static int take(void)
{
	struct paxlog_hold *taken;

	if (hold && !READ_ONCE(lost))
		return 0;
	give_up();
	WRITE_ONCE(lost, false);
	taken = paxlog_client_lock(client, lock_name, false, 0, lose, NULL, &token);
	if (IS_ERR(taken))
		return PTR_ERR(taken);
	hold = taken;
	return 0;
}

static ssize_t claim_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			   size_t count)
{
	bool wanted;
	int err = kstrtobool(buf, &wanted) ?: mutex_lock_killable(&hold_lock);

	if (err)
		return err;
	if (wanted)
		err = take();
	else
		give_up();
	mutex_unlock(&hold_lock);
	return err ?: (ssize_t)count;
}

static ssize_t token_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	ssize_t ret = mutex_lock_killable(&hold_lock);

	if (ret)
		return ret;
	ret = sysfs_emit(buf, "%llu\n", hold && !READ_ONCE(lost) ? token : 0);
	mutex_unlock(&hold_lock);
	return ret;
}

static struct kobj_attribute claim_attribute = __ATTR_WO(claim);
static struct kobj_attribute token_attribute = __ATTR_RO(token);
static struct attribute *attributes[] = { &claim_attribute.attr, &token_attribute.attr, NULL };
static const struct attribute_group group = { .attrs = attributes };

static int __init owner_init(void)
{
	int err;

	client = paxlog_client_open(log_name);
	if (IS_ERR(client))
		return PTR_ERR(client);
	directory = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	err = directory ? sysfs_create_group(directory, &group) : -ENOMEM;
	if (err) {
		kobject_put(directory);
		paxlog_client_close(client);
	}
	return err;
}

static void __exit owner_exit(void)
{
	sysfs_remove_group(directory, &group);
	kobject_put(directory);
	give_up();
	paxlog_client_close(client);
}

module_init(owner_init);
module_exit(owner_exit);

MODULE_DESCRIPTION("Cluster-wide ownership, as an example of paxlog's kernel locks");
MODULE_LICENSE("GPL");
