/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a scripted test needs:
 *
 *	SIM_TEST(entry_outlives_its_leader)
 *	{
 *		struct sim_node *leader = sim_form(3);
 *
 *		sim_expect_result(sim_append(leader, 100), PAXLOG_OK);
 *		sim_crash(leader, SIM_POWER_CUT, SIM_KEEP_NONE);
 *		sim_expect(sim_await(sim_barrier(sim_await_leader()))->value == 1);
 *		sim_converge();
 *	}
 *
 * node.h starts, stops, crashes and pauses; network.h cuts, drops and heals; disk.h holds, fails
 * and corrupts; request.h asks; reader.h reads; marks.h tells whether a rare branch ran. Time
 * passes only in the calls below, and every check in history.h is on throughout.
 */
#ifndef _SIM_CLUSTER_H
#define _SIM_CLUSTER_H

#include "history.h"
#include "marks.h"
#include "network.h"
#include "request.h"
#include "runner.h"
#include "store/layout.h"

/* How long the calls below wait before they fail the run. */
#define SIM_PATIENCE_US (60 * SIM_SECOND)

/* For the nodes that are made from here on. Each world starts with small, quick, healthy ones. */
struct sim_options {
	enum paxlog_election election;
	u32 entry_max;
	u64 device_blocks;
	u32 disk_latency_us;
	u32 wake_us;
};

extern struct sim_options sim_options;

/* The runner calls these around each test. The end checks for leaks. */
void sim_begin(u64 seed, enum paxlog_election election);
void sim_end(void);

void sim_run_for(u64 duration_us);

/* Evaluates @condition after every event. Returns whether it came to hold in time. */
#define sim_run_until(condition, timeout_us)               \
	({                                                 \
		u64 until_us_ = sim.now_us + (timeout_us); \
		bool held_;                                \
		do {                                       \
			held_ = (condition);               \
		} while (!held_ && sim_step(until_us_));   \
		held_;                                     \
	})

#define sim_expect(condition) \
	sim_require(condition, nullptr, "%s:%d: expected %s", __FILE__, __LINE__, #condition)
#define sim_eventually(condition)                                  \
	do {                                                       \
		if (!sim_run_until(condition, SIM_PATIENCE_US))    \
			sim_stuck(__FILE__, __LINE__, #condition); \
	} while (0)
/* Awaits the request, and returns its value. */
#define sim_expect_result(request, result) sim_check_result(request, result, __FILE__, __LINE__)

struct sim_request *sim_await(struct sim_request *request);
u64 sim_check_result(struct sim_request *request, enum paxlog_result result, const char *file,
		     int line);
/* Prints every node's status, and fails the run. */
[[noreturn]] void sim_stuck(const char *file, int line, const char *awaited);

/* A machine with a blank disk, a name and an address. It is down. */
struct sim_node *sim_new_node(void);
/* In blocks, for the present options. */
u64 sim_smallest_device(void);
/* How its disk is, or will be, divided up. */
struct paxlog_layout sim_layout(const struct sim_node *node);
/* Starts @node as a new cluster's only member. */
void sim_found(struct sim_node *node);
/* Gives @node what a join token from @via would carry, for sim_start_as(PAXLOG_START_JOIN). */
void sim_give_token(struct sim_node *node, const struct sim_node *via, u32 serial);

/* These wait until they are done. Forms sim_nodes[0] and on as voters; returns the first. */
struct sim_node *sim_form(u32 voters);
struct sim_node *sim_add(struct sim_node *via, enum paxlog_duty duty);
void sim_shut_down(struct sim_node *node);
void sim_boot(struct sim_node *node);
/* Hands leadership to @node. */
void sim_elect(struct sim_node *node);
/* Appends @count entries of @size bytes one after another, trimming when the log is full. */
void sim_fill(struct sim_node *node, u32 count, u32 size);

/* The running node that leads in the highest term, or NULL. */
struct sim_node *sim_leader(void);
/* Waits for a leader that a quorum follows. */
struct sim_node *sim_await_leader(void);
/* @node as @status sees it, or NULL if it is not a member there. */
const struct paxlog_member_status *sim_find_member(const struct paxlog_status *status,
						   const struct sim_node *node);
/* It is running, and knows that it has finished joining. */
bool sim_has_duty(struct sim_node *node, enum paxlog_duty duty);
/* There is a leader, and no change of members is under way. */
bool sim_is_settled(void);

/*
 * Ends every fault and starts the nodes that are down, but for those that have left for good.
 * Then requires that each member commits, holds the whole log, and has a sound disk.
 */
void sim_converge(void);
/* The first half of that. */
void sim_end_faults(void);
/* Requires a commit through each node that has no bit in @faulty, whatever ails the rest. */
void sim_expect_majority_commits(u32 faulty);
/* Takes @node down for good, as when its machine is lost. */
void sim_retire(struct sim_node *node);

#endif
