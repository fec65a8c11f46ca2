// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "api/file.h"
#include "api/instance.h"

static DEFINE_MUTEX(table_lock);
static struct paxlog_instance *table[PAXLOG_LOGS_MAX];

static void release_log(struct kref *users)
{
	struct paxlog_instance *log = container_of(users, struct paxlog_instance, users);

	paxlog_node_free(&log->node);
	kvfree(log);
}

void paxlog_instance_put(struct paxlog_instance *log)
{
	kref_put(&log->users, release_log);
}

static struct paxlog_instance *find_locked(const char *name)
{
	lockdep_assert_held(&table_lock);
	for (unsigned int slot = 0; slot < PAXLOG_LOGS_MAX; slot++)
		if (table[slot] && !strcmp(table[slot]->name, name))
			return table[slot];
	return NULL;
}

struct paxlog_instance *paxlog_instance_find(const char *name)
{
	struct paxlog_instance *log;

	mutex_lock(&table_lock);
	log = find_locked(name);
	if (log)
		paxlog_instance_get(log);
	mutex_unlock(&table_lock);
	return log;
}

struct paxlog_instance *paxlog_instance_at(unsigned int slot)
{
	struct paxlog_instance *log;

	mutex_lock(&table_lock);
	log = table[slot];
	if (log)
		paxlog_instance_get(log);
	mutex_unlock(&table_lock);
	return log;
}

static int register_device(struct paxlog_instance *log)
{
	if (strcmp(log->name, PAXLOG_LOG_DEFAULT))
		snprintf(log->device_name, sizeof(log->device_name), "paxlog-%s", log->name);
	else
		strscpy(log->device_name, "paxlog", sizeof(log->device_name));
	log->device.name = log->device_name;
	log->device.minor = MISC_DYNAMIC_MINOR;
	log->device.mode = 0600;
	log->device.fops = &paxlog_file_operations;
	return misc_register(&log->device);
}

static int list_locked(struct paxlog_instance *log, const char **why)
{
	int err;

	if (find_locked(log->name)) {
		*why = "another command is bringing this log up";
		return -EEXIST;
	}
	while (log->slot < PAXLOG_LOGS_MAX && table[log->slot])
		log->slot++;
	if (log->slot == PAXLOG_LOGS_MAX) {
		*why = "a machine runs at most " __stringify(PAXLOG_LOGS_MAX) " logs";
		return -EMFILE;
	}
	err = register_device(log);
	if (err) {
		*why = "cannot create the character device";
		return err;
	}
	paxlog_instance_get(log);
	table[log->slot] = log;
	return 0;
}

struct paxlog_instance *paxlog_instance_create(const char *name, const char *path, struct net *ns,
					       void (*changed)(struct paxlog_node *node),
					       const char **why)
{
	struct paxlog_instance *log = kvzalloc(sizeof(*log), GFP_KERNEL);
	int err;

	if (!log)
		return ERR_PTR(-ENOMEM);
	kref_init(&log->users);
	mutex_init(&log->lock);
	strscpy(log->name, name, sizeof(log->name));

	err = paxlog_node_open(&log->node, path, ns, changed, why);
	if (err)
		goto put;
	snprintf(log->disk_path, sizeof(log->disk_path), "/dev/%pg", log->node.disk.bdev);

	mutex_lock(&table_lock);
	err = list_locked(log, why);
	mutex_unlock(&table_lock);
	if (!err)
		return log;

	paxlog_node_close(&log->node);
put:
	paxlog_instance_put(log);
	return ERR_PTR(err);
}

static int start_locked(struct paxlog_instance *log, const struct paxlog_params *params,
			char text[PAXLOG_NET_TEXT_SIZE])
{
	int err;

	if (log->node.stopping)
		return -ENODEV;
	if (paxlog_start_formats(params->start)) {
		paxlog_node_try_listen(&log->node, params);
		err = paxlog_node_wait_listening(&log->node, text);
		if (err)
			return err;
	}
	return paxlog_node_start(&log->node, params);
}

int paxlog_instance_start(struct paxlog_instance *log, const struct paxlog_params *params,
			  char text[PAXLOG_NET_TEXT_SIZE])
{
	int err;

	text[0] = '\0';
	mutex_lock(&log->lock);
	err = start_locked(log, params, text);
	mutex_unlock(&log->lock);
	return err;
}

static void unlist(struct paxlog_instance *log)
{
	/* Opening the device takes its reference under the lock that deregistering waits for. */
	mutex_lock(&table_lock);
	misc_deregister(&log->device);
	table[log->slot] = NULL;
	mutex_unlock(&table_lock);
	paxlog_instance_put(log);
}

const char *paxlog_instance_try_stop(struct paxlog_instance *log, bool force)
{
	const char *objection;

	mutex_lock(&log->lock);
	objection = paxlog_node_try_stop(&log->node, force);
	mutex_unlock(&log->lock);
	return objection;
}

int paxlog_instance_remove(struct paxlog_instance *log, long timeout)
{
	bool first;
	int err;

	mutex_lock(&log->lock);
	paxlog_node_stop(&log->node);
	mutex_unlock(&log->lock);

	err = paxlog_node_wait_stopped(&log->node, timeout);
	if (err)
		return err;

	mutex_lock(&log->lock);
	first = !log->removed;
	if (first) {
		log->removed = true;
		paxlog_node_close(&log->node);
		unlist(log);
	}
	mutex_unlock(&log->lock);
	return first;
}

void paxlog_instances_remove(void)
{
	for (unsigned int slot = 0; slot < PAXLOG_LOGS_MAX; slot++) {
		struct paxlog_instance *log = paxlog_instance_at(slot);

		if (!log)
			continue;
		/* Unloading cannot fail any more, so not even a fatal signal ends this wait. */
		while (paxlog_instance_remove(log, HZ) < 0)
			pr_warn_once("%s: waiting for %s to answer\n", log->name, log->disk_path);
		paxlog_instance_put(log);
	}
}

bool paxlog_instances_busy(void)
{
	bool busy = false;

	mutex_lock(&table_lock);
	for (unsigned int slot = 0; slot < PAXLOG_LOGS_MAX; slot++)
		busy |= table[slot] && paxlog_warden_busy(&table[slot]->node);
	mutex_unlock(&table_lock);
	return busy;
}
