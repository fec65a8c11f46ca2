/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and stopping a node's watchdog, in a caller's context. A failure may set @why. */
#ifndef _PAXLOG_NODE_ARM_H
#define _PAXLOG_NODE_ARM_H

#include <linux/types.h>

struct paxlog_node;

/*
 * Returns the real timeout in seconds, once the watchdog runs. The log has it armed a moment
 * later, or as soon as there is a quorum and fencing is not paused. It can be repeated.
 */
int paxlog_node_arm(struct paxlog_node *node, const char *path, int seconds, int __user *scratch,
		    const char **why);
/* Waits up to @timeout_ms for the log to have it disarmed, and only then stops it. */
int paxlog_node_disarm(struct paxlog_node *node, u32 timeout_ms, int __user *scratch,
		       const char **why);

#endif
