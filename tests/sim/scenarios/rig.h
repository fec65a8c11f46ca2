/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Consensus alone, over logs that are written by hand, one message at a time. Disks are instant,
 * a message carries one entry, and no timer fires unless a test says so.
 *
 * A log reads "1A 2B 2C": a term and a value for each entry. Servers are numbered from 1,
 * and a set of them reads "135".
 *
 * After every step, no two servers may have committed different values at one index, and no term
 * may have had two leaders.
 */
#ifndef _SIM_RIG_H
#define _SIM_RIG_H

#include "cluster.h"
#include "consensus/consensus.h"

#define RIG_SERVERS 7

struct rig_server {
	struct paxlog_log log;
	struct paxlog_consensus consensus;
	struct paxlog_config applied_config;
	bool reachable;
	bool disk_held;
};

static inline bool rig_is_paxos(void)
{
	return sim_options.election == PAXLOG_ELECT_PAXOS;
}

/* Every server starts empty and reachable, and knows of the @voters. */
void rig_begin(const char *voters);
void rig_end(void);
struct rig_server *rig_server(int server);

/* Appends entries, and raises the server's term to theirs. */
void rig_write(int server, const char *entries);
void rig_write_config(int server, u64 term, const char *voters, const char *old_voters);
/* In a configuration, a server has the slot before its number. */
struct paxlog_config rig_config(const char *voters, const char *old_voters);
/* Forgets all but the log and the ballot. */
void rig_restart(int server);

/* From now on, only these servers exchange messages. Those on their way are lost. */
void rig_connect(const char *servers);
/* Delivers one message. Returns false if there was none. */
bool rig_step(void);
void rig_settle(void);
/* Takes the next message off the network, for rig_deliver() at any later time. */
struct paxlog_packet *rig_intercept(void);
void rig_deliver(struct paxlog_packet *packet);
#define rig_run_until(condition)                \
	do {                                    \
		while (!(condition))            \
			sim_expect(rig_step()); \
	} while (0)
/* Lets time pass for one server. */
void rig_wait(int server, u64 duration_us);

/* Stands in a new term, with no pre-vote. */
void rig_stand(int server);
/* Stands until the term is high enough, and stops as soon as it leads. Returns whether it does. */
bool rig_elect(int server);
bool rig_leads(int server);
/* Runs enough heartbeats to bring every reachable server up to date. */
void rig_lead(int server);
void rig_propose(int server, char value);

/* The values in the log, without the protocol's own entries. Valid until the next call. */
const char *rig_values(int server);
#define rig_expect_values(server, values)                                                      \
	sim_require(!strcmp(rig_values(server), values), nullptr, "%s:%d: s%d has %s, not %s", \
		    __FILE__, __LINE__, server, rig_values(server), values)

#endif
