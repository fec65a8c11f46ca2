/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A host's side of locks and fencing, doing everything as late as the contract allows. Each grant
 * fails the run if a holder that conflicts with it could still be running.
 */
#ifndef _SIM_TENANT_H
#define _SIM_TENANT_H

#include "cluster.h"

struct tenant {
	struct paxlog_lock lock;
	struct sim_node *node;
	u32 start; /* of the node's replica */
	u32 boot;
	bool granted;
	bool gone; /* it has ended, and asked to unlock */
	bool stuck; /* it cannot be killed, so only a reset ends it */
	u64 dies_us; /* on its node's clock */
};

/* Call once the nodes have been made, and before any lock is taken. */
void tenants_begin(void);
struct tenant *tenant_lock(struct sim_node *node, const char *name, u8 flags);
void tenant_unlock(struct tenant *tenant);
bool tenant_running(const struct tenant *tenant);

/* Runs a watchdog on the node, on every start from now on; 0 disarms. */
void machine_arm(struct sim_node *node, u32 watchdog_ms);
bool machine_is_armed(struct sim_node *node);
/* Fails the run if it is confirmed while the victim could still be running. */
struct sim_request *machine_fence(struct sim_node *via, struct sim_node *victim);
struct sim_request *machine_pause(struct sim_node *via, bool paused);

#endif
