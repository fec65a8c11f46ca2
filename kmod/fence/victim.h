/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that must be dead before a lock moves: a cgroup, or else the one that took it. */
#ifndef _PAXLOG_FENCE_VICTIM_H
#define _PAXLOG_FENCE_VICTIM_H

#include <linux/types.h>

/* All NULL for a lock that a module holds. */
struct paxlog_victim {
	struct pid *pid;
	const struct cred *cred;
	struct file *kill_file;
	struct cgroup *cgroup;
};

/* The calling process, and the cgroup whose cgroup.kill is open at @kill_fd unless that is -1. */
int paxlog_victim_init(struct paxlog_victim *victim, int kill_fd);
void paxlog_victim_release(struct paxlog_victim *victim);

/* Sends SIGTERM to the process. Does not sleep. */
void paxlog_victim_warn(const struct paxlog_victim *victim);
void paxlog_victim_kill(const struct paxlog_victim *victim);
/* Whether its cgroup still has a process. */
bool paxlog_victim_lingers(const struct paxlog_victim *victim);

#endif
