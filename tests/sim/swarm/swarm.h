/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The random test. Each seed first draws a plan that leaves out most kinds of work and fault:
 * with all of them on at once, each would cut the others' rare cases short.
 */
#ifndef _SIM_SWARM_H
#define _SIM_SWARM_H

#include "cluster.h"

/* How far damage may go. Safety is checked in all cases, and recovery in all but the last. */
enum swarm_damage {
	SWARM_DAMAGE_NONE,
	SWARM_DAMAGE_ONE_NODE, /* anywhere on its disk, among three voters or more */
	SWARM_DAMAGE_ARCHIVES, /* on every node, but no block on two */
	SWARM_DAMAGE_JOURNALS, /* on all nodes but one, at once, when all have the same log */
	SWARM_DAMAGE_ANY,
};

struct swarm_plan {
	u32 voters; /* to begin with */
	u32 device_blocks; /* the least */
	enum swarm_damage damage;
	bool changes_members;
	u32 election_ms; /* faults last for a few of these */
	u32 length_us;

	bool formed; /* it has had its first voters */
	bool over; /* no more work or faults are to begin */
};

extern struct swarm_plan plan;

/* For a plan: gives about half of @weights a random size, and the rest 0. Never all 0. */
void swarm_pick_weights(u32 *weights, u32 count);
/* A running node, or NULL. */
struct sim_node *swarm_any_running(void);

/* Each of these draws its own part of the plan, and goes on by itself until the swarm is over. */
void swarm_clients_start(void);
void swarm_readers_start(void);
void swarm_faults_start(void);
void swarm_damage_start(void);
void swarm_operator_start(void);

/* Saves a snapshot through @node, unless a few saves are under way. */
void swarm_save(struct sim_node *node);
void swarm_savers_reset(void);
/* Appends for a producer, which repeats itself on any node until it has an answer. */
void swarm_produce(struct sim_node *node);
void swarm_producers_reset(void);
struct sim_request *swarm_append(struct sim_node *node, const struct sim_condition *condition);
/* Trims from where a seek on @node ends. */
void swarm_trim(struct sim_node *node);

/* Now and then, a fault comes just as a writer has been told that its entry is safe. */
void swarm_strike_after_answer(struct sim_node *node);
/* Gives fewer than half of the nodes a fault that does not pass. Returns a bit for each. */
u32 swarm_cripple_minority(void);

void swarm_readers_stop(void);
/* Every change of members that was asked for has come about. */
bool swarm_operator_done(void);
void swarm_operator_check(void);

#endif
