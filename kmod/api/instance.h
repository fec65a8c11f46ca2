/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's logs, by name. An instance of a log is a node with a character device. */
#ifndef _PAXLOG_API_INSTANCE_H
#define _PAXLOG_API_INSTANCE_H

#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/mutex.h>

#include "node/node.h"
#include "uapi/paxlog_netlink.h"

#define PAXLOG_MODULE_VERSION "0.1.0"

struct paxlog_instance {
	struct kref users; /* the table, open files, clients and running commands */
	char name[PAXLOG_LOG_NAME_SIZE];
	unsigned int slot; /* in the table */
	char disk_path[sizeof("/dev/") + BDEVNAME_SIZE];

	char device_name[sizeof("paxlog-") + PAXLOG_LOG_NAME_SIZE];
	struct miscdevice device;

	/* Orders start against removal. Never held while waiting for the disk or the cluster. */
	struct mutex lock;
	bool removed;

	struct paxlog_node node;
};

/*
 * Claims the block device at @path, lists the log and creates its character device. @changed is the
 * node's. A failure may set @why.
 */
struct paxlog_instance *paxlog_instance_create(const char *name, const char *path, struct net *ns,
					       void (*changed)(struct paxlog_node *node),
					       const char **why);
/* Starts the replica. Nothing is formatted unless the port is free; @text may say why not. */
int paxlog_instance_start(struct paxlog_instance *log, const struct paxlog_params *params,
			  char text[PAXLOG_NET_TEXT_SIZE]);
/* As paxlog_node_try_stop(). */
const char *paxlog_instance_try_stop(struct paxlog_instance *log, bool force);
/*
 * Stops the log, releases all that it holds and unlists it. Returns 1 if this call did so, 0 if
 * another did, and -ETIME or -EINTR if the disk has not answered: the log then stays listed.
 */
int paxlog_instance_remove(struct paxlog_instance *log, long timeout);
void paxlog_instances_remove(void);
/* Whether any log holds a lock or runs a watchdog. */
bool paxlog_instances_busy(void);

/* Each returns a reference, or NULL. */
struct paxlog_instance *paxlog_instance_find(const char *name);
struct paxlog_instance *paxlog_instance_at(unsigned int slot);
/* May sleep. */
void paxlog_instance_put(struct paxlog_instance *log);

static inline void paxlog_instance_get(struct paxlog_instance *log)
{
	kref_get(&log->users);
}

#endif
