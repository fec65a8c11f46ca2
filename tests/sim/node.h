/* SPDX-License-Identifier: GPL-2.0 */
/* One machine: the host of a replica, with a clock and a disk of its own. */
#ifndef _SIM_NODE_H
#define _SIM_NODE_H

#include "disk.h"
#include "reader.h"
#include "replica/replica.h"

/* In a world's whole life: a replaced member is a new node. */
#define SIM_NODES_MAX 20

enum sim_crash {
	SIM_POWER_CUT, /* the disk's cache is lost, and connections fall silent */
	SIM_KILL, /* the cache stays, as volatile as before, and connections close */
};

struct sim_node {
	u32 index;
	char letter; /* A, B, C, ... in traces */
	struct sim_disk disk;

	/* For tests to set. */
	struct paxlog_params params; /* for the next start */
	u32 allocation_odds; /* one allocation in this many fails; 0 is none */
	u32 wake_us; /* the most that the host takes to react */
	u32 crash_after; /* it crashes on starting this many more writes or flushes; 0 is never */
	enum sim_crash crash_kind; /* for @crash_after */
	s64 wall_skew_ms;

	/* For tests to read. */
	struct paxlog_replica *replica; /* NULL while the node is down */
	u32 starts;
	u32 boots; /* power cuts so far */
	bool paused;
	bool retired; /* see sim_retire() */
	bool formatted; /* it has been seen running, so its disk must open */
	bool online; /* @network is valid */
	bool has_view;
	struct paxlog_network network;
	struct paxlog_view view;
	struct paxlog_status status; /* as of its last change; sim_status() is fresh */
	enum paxlog_result stopped_by; /* while down; PAXLOG_OK after a crash */

	/* The harness's. */
	struct paxlog_host host;
	u64 excuses; /* a bit for each result that something done to this node explains */
	struct sim_input *inbox;
	u32 inbox_count;
	struct list_head pending, completed; /* of struct sim_request */
	u64 wake_at_us, alarm_at_us, timer_at_us;
	u64 clock_base_us, clock_set_us;
	u32 clock_rate; /* in 1024ths */
	u64 idle_since_us;
	u32 idle_runs, requests_seen;
	bool changed, published, doomed;
	u32 last_applied; /* the newest of its requests that is in the log */
	struct sim_reader auditor;
};

/* Each may be NULL. */
struct sim_hooks {
	/* The node has gone down, for any reason. */
	void (*down)(struct sim_node *node);
	/* These two run inside the replica's and the disk's calls, and may only schedule. */
	void (*first_mark)(struct sim_node *node);
	void (*writing)(struct sim_node *node, u64 block);
};

extern struct sim_hooks sim_hooks;
extern struct sim_node sim_nodes[SIM_NODES_MAX];
extern u32 sim_node_count;
/* The node whose replica is being called, or NULL. */
extern struct sim_node *sim_running;

#define sim_for_each_node(node) \
	for (typeof(sim_nodes + 0) node = sim_nodes; (node) < sim_nodes + sim_node_count; (node)++)

/* These five only begin what they name; time must pass for it to happen. */
void sim_start_as(struct sim_node *node, enum paxlog_start start);
void sim_start(struct sim_node *node);
void sim_stop(struct sim_node *node);
/* A paused node hears nothing and does nothing, while its clock and its disk go on. */
void sim_pause(struct sim_node *node);
void sim_resume(struct sim_node *node);
/* At once. A power cut also reaches the cache of a node that is already down. */
void sim_crash(struct sim_node *node, enum sim_crash kind, enum sim_survivors survivors);
enum paxlog_result sim_mend_address(struct sim_node *node, const char *name,
				    const struct paxlog_addr *addr);

u64 sim_clock(const struct sim_node *node);
void sim_set_clock_rate(struct sim_node *node, u32 rate_in_1024ths);
/* Of a node that is down, its last. */
const struct paxlog_status *sim_status(struct sim_node *node);
bool sim_is_running(const struct sim_node *node);
char sim_letter_of(u64 id);

/*
 * A node that stops, or fails a request, for a reason that nothing explains fails the run. The
 * harness excuses what it causes itself; a test excuses the rest, such as PAXLOG_SUPERSEDED.
 */
static inline void sim_excuse(struct sim_node *node, enum paxlog_result result)
{
	node->excuses |= BIT_ULL(result);
}

static inline bool sim_is_witness(const struct sim_node *node)
{
	return node->status.self.duty == PAXLOG_DUTY_WITNESS;
}

bool sim_is_excused(const struct sim_node *node, enum paxlog_result result);

/* For the harness. */
void sim_node_init(struct sim_node *node, u32 index, u64 blocks);
void sim_node_destroy(struct sim_node *node);
void sim_node_post_packet(struct sim_node *node, struct paxlog_packet *packet);
void sim_node_post_link(struct sim_node *node, u64 peer, bool up);
void sim_node_post_io(struct sim_node *node, struct paxlog_io *io);
void sim_node_post_request(struct sim_node *node, struct paxlog_request *request);
/* Runs among the replica's events, unless the node goes down first. */
typedef void sim_call(struct sim_node *node, void *object);
void sim_node_post_call(struct sim_node *node, sim_call *call, void *object);

#endif
