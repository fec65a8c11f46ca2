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

/* As sim_form(), for nodes that take locks. */
struct sim_node *tenants_form(u32 voters);
struct tenant *tenant_lock(struct sim_node *node, const char *name, u8 flags);
/* These two wait until the lock is held, or is in the queue. */
struct tenant *tenant_hold(struct sim_node *node, const char *name);
struct tenant *tenant_queue(struct sim_node *node, const char *name, u8 flags);
/* Whether the log would take an append with the tenant's token. */
bool tenant_is_accepted(const struct tenant *tenant, struct sim_node *via);
void tenant_unlock(struct tenant *tenant);
bool tenant_running(const struct tenant *tenant);

/* Runs a watchdog on the node, on every start from now on; 0 disarms. */
void machine_arm(struct sim_node *node, u32 watchdog_ms);
bool machine_is_armed(struct sim_node *node);
/* Fails the run if it is confirmed while the victim could still be running. */
struct sim_request *machine_fence(struct sim_node *via, struct sim_node *victim);
struct sim_request *machine_pause(struct sim_node *via, bool paused);

#endif
