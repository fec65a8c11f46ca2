/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Connections that behave as TCP does. Two nodes connect by themselves when either lists the other
 * at its address and neither direction is cut. A cut is silent: packets wait, and arrive late when
 * it heals, unless the connection has timed out by then. Each end hears of a change separately.
 */
#ifndef _SIM_NETWORK_H
#define _SIM_NETWORK_H

#include "base/msg.h"
#include "base/packet.h"
#include "sim.h"

enum sim_verdict {
	SIM_PASS,
	SIM_DROP, /* silently, which no real lane does; sim_heal() then resets the link */
	SIM_STALL, /* with everything behind it in its lane, until sim_mend() or sim_heal() */
};

struct sim_network {
	/* For tests to set. */
	u32 latency_us; /* the usual most, one way */
	u32 bytes_per_ms; /* of each lane, in each direction */
	u32 spike_odds; /* one packet in this many takes up to 100 times as long */
	u32 timeout_us; /* the longest that a connection outlives a silence; 0 is for ever */
	/* Sees each packet as it is about to arrive, and may change it. */
	enum sim_verdict (*filter)(struct sim_node *from, struct sim_node *to,
				   struct paxlog_packet *packet);

	/* For tests to read. */
	u64 packets, bytes;
};

extern struct sim_network sim_network;

/* Between two nodes, in both directions or in one. */
void sim_cut(struct sim_node *a, struct sim_node *b);
void sim_cut_one_way(struct sim_node *from, struct sim_node *to);
void sim_isolate(struct sim_node *node);
/* Holds up one lane in one direction, while the rest of the link works. */
void sim_stall(struct sim_node *from, struct sim_node *to, enum paxlog_lane lane);
/* Drops messages of one type until mended. NULL stands for every node. */
void sim_drop(struct sim_node *from, struct sim_node *to, enum paxlog_msg_type type);
/* Undoes cuts, drops and stalls between two nodes. */
void sim_mend(struct sim_node *a, struct sim_node *b);
/* Mends every pair, and removes the filter. */
void sim_heal(void);
/* Closes the connection, losing what is on its way. Both ends hear of it. */
void sim_reset_link(struct sim_node *a, struct sim_node *b);
bool sim_linked(const struct sim_node *a, const struct sim_node *b);
/* @node knows where @peer listens. */
bool sim_lists(const struct sim_node *node, const struct sim_node *peer);
/* In this world so far. NULL stands for every node, and a @type of 0 for every type. */
u64 sim_bytes_sent(const struct sim_node *from, const struct sim_node *to,
		   enum paxlog_msg_type type);

/* For the harness. */
void sim_network_reset(void);
void sim_network_send(struct sim_node *from, struct paxlog_packet *packet);
/* The node's contacts or address may have changed. */
void sim_network_review(struct sim_node *node);
/* Its connections end: with a goodbye, or in silence as when the power fails. */
void sim_network_leave(struct sim_node *node, bool silently);

#endif
