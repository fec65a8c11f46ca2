/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_CONSENSUS_INTERNAL_H
#define _PAXLOG_CONSENSUS_INTERNAL_H

#include "consensus/consensus.h"
#include "consensus/quorum.h"

static inline u64 paxlog_slot_id(const struct paxlog_consensus *c, int slot)
{
	return le64_to_cpu(c->config.id[slot]);
}

static inline bool paxlog_slot_is_witness(const struct paxlog_consensus *c, int slot)
{
	return le16_to_cpu(c->config.witnesses) & BIT(slot);
}

/* The first slot from @slot on that holds another member, or PAXLOG_MEMBERS_MAX. */
static inline int paxlog_slot_next(const struct paxlog_consensus *c, int slot)
{
	while (slot < PAXLOG_MEMBERS_MAX && (!c->config.id[slot] || slot == c->slot))
		slot++;
	return slot;
}

#define paxlog_for_each_peer(c, slot)                                      \
	for (int slot = paxlog_slot_next(c, 0); slot < PAXLOG_MEMBERS_MAX; \
	     slot = paxlog_slot_next(c, slot + 1))

/* What distinguishes one election from the other. */
struct paxlog_election_ops {
	u64 (*next_term)(const struct paxlog_consensus *c);
	/* How long after the timeout this node stands. */
	u64 (*delay_us)(struct paxlog_consensus *c);
	/* Whether to back a candidate whose log ends at @last. */
	bool (*eligible)(const struct paxlog_consensus *c, struct paxlog_point last);
	/* Whether this candidate may lead now. If not, it may work toward that. */
	bool (*won)(struct paxlog_consensus *c);
};

extern const struct paxlog_election_ops paxlog_paxos_ops;
extern const struct paxlog_election_ops paxlog_raft_ops;

/* consensus.c */
void paxlog_consensus_send(struct paxlog_consensus *c, u64 to, struct paxlog_msg *msg);
void paxlog_consensus_become(struct paxlog_consensus *c, enum paxlog_role role);
u64 paxlog_consensus_timeout_us(const struct paxlog_consensus *c);
u64 paxlog_consensus_random(struct paxlog_consensus *c, u64 below);
u8 paxlog_consensus_health(const struct paxlog_consensus *c);
/* Sets @msg to carry one message's worth of the entries after @after. */
void paxlog_consensus_load(const struct paxlog_consensus *c, struct paxlog_msg *msg, u64 after);

/* election.c */
void paxlog_election_wait(struct paxlog_consensus *c);
void paxlog_election_hurry(struct paxlog_consensus *c);
void paxlog_election_stand(struct paxlog_consensus *c);
u16 paxlog_election_granted(const struct paxlog_consensus *c);
void paxlog_election_on_prevote(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_election_on_vote(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_election_on_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg);
u64 paxlog_election_run(struct paxlog_consensus *c);

/* amnesia.c */
void paxlog_amnesia_ask(struct paxlog_consensus *c);
void paxlog_amnesia_hear(struct paxlog_consensus *c, u64 from);

/* paxos.c */
void paxlog_paxos_on_fetch(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_paxos_on_fetch_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg);

/* follower.c */
bool paxlog_follower_accept(struct paxlog_consensus *c, const struct paxlog_msg *msg, u64 *through);
void paxlog_follower_on_append(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_follower_on_heartbeat(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_follower_on_read_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_follower_on_mark(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_follower_acknowledge(struct paxlog_consensus *c);

/* leader.c */
void paxlog_leader_begin(struct paxlog_consensus *c);
void paxlog_leader_admit(struct paxlog_consensus *c, int slot);
bool paxlog_leader_hears(const struct paxlog_consensus *c, int slot);
void paxlog_leader_probe(struct paxlog_consensus *c, int slot);
void paxlog_leader_on_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg);
void paxlog_leader_on_read(struct paxlog_consensus *c, u64 from, u64 token);
u64 paxlog_leader_run(struct paxlog_consensus *c);

/* witness.c */
u64 paxlog_witness_match(const struct paxlog_consensus *c);
bool paxlog_witness_needed(const struct paxlog_consensus *c);
void paxlog_witness_replicate(struct paxlog_consensus *c, int slot);
void paxlog_witness_resend(struct paxlog_consensus *c, int slot);

/* handover.c */
void paxlog_handover_begin(struct paxlog_consensus *c, u64 to);
void paxlog_handover_run(struct paxlog_consensus *c);

/* membership.c */
void paxlog_membership_adopt(struct paxlog_consensus *c, u64 index);
void paxlog_membership_rescan(struct paxlog_consensus *c);

#endif
