/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes that must be dead before a lock moves: a cgroup, or else the one that took it.
 * Only paxlog_victim_init() sleeps, so no shortage of memory and no other task can delay a kill.
 */
#ifndef _PAXLOG_FENCE_VICTIM_H
#define _PAXLOG_FENCE_VICTIM_H

#include <linux/rbtree.h>
#include <linux/types.h>

/* All NULL for a lock that a module holds. */
struct paxlog_victim {
	struct pid *pid;
	const struct cred *cred;
	u64 exec_id;
	struct cgroup *cgroup;
	struct rb_node node; /* among the condemned, by @cgroup */
};

/* The calling process, and the cgroup whose cgroup.kill is open at @kill_fd unless that is -1. */
int paxlog_victim_init(struct paxlog_victim *victim, int kill_fd);
/* Also after a failure. */
void paxlog_victim_release(struct paxlog_victim *victim);

/* Sends SIGTERM to the process. */
void paxlog_victim_warn(const struct paxlog_victim *victim);
/* Adds its cgroup to @condemned, or kills the process if it has none. */
void paxlog_victim_condemn(struct paxlog_victim *victim, struct rb_root *condemned);
void paxlog_victim_forget(struct paxlog_victim *victim, struct rb_root *condemned);
/* Kills all that is in those cgroups. It can miss a child being forked: repeat it until empty. */
void paxlog_victims_kill(const struct rb_root *condemned);
/* Whether its cgroup still has a process. */
bool paxlog_victim_lingers(const struct paxlog_victim *victim);

#endif
