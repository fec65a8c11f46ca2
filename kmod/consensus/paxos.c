// SPDX-License-Identifier: GPL-2.0
/*
 * Multi-Paxos's election: each member owns its terms, and a candidate that lacks entries fetches
 * them from the newest log in its quorum. They keep their terms. Relabelling them would let a
 * follower cut a committed entry whose replacement had not reached it yet.
 */
#include "consensus/internal.h"

#define SLOT_BITS 8

static u64 next_term(const struct paxlog_consensus *c)
{
	return ((c->log->term >> SLOT_BITS) + 1) << SLOT_BITS | c->slot;
}

/* Voters take turns, and one that knows that it lags lets the others go first. */
static u64 delay_us(struct paxlog_consensus *c)
{
	u32 turn = 0;

	paxlog_for_each_peer(c, slot)
		if (slot < c->slot && paxlog_slot_id(c, slot) != c->last_leader &&
		    !paxlog_slot_is_witness(c, slot) &&
		    (paxlog_config_all_voters(&c->config) & BIT(slot)))
			turn++;
	return turn * c->heartbeat_us + (c->leader_commit > c->log->intact ? c->election_us : 0);
}

/*
 * A candidate that needs entries which this voter cannot send would keep everyone waiting: they
 * have left memory, or are only claimed, as a witness's always are.
 */
static bool eligible(const struct paxlog_consensus *c, struct paxlog_point last)
{
	const struct paxlog_log *log = c->log;

	if (!paxlog_point_newer(paxlog_log_claimed(log), last))
		return true;
	return last.index >= log->base.index && !paxlog_point_newer(log->base, last) &&
	       !paxlog_log_damaged(log);
}

/* The voter with the newest log that is newer than this node's, or 0. */
static u64 best_source(const struct paxlog_consensus *c)
{
	struct paxlog_point best = paxlog_log_point(c->log, c->log->last);
	u64 id = 0;

	paxlog_for_each_peer(c, slot) {
		const struct paxlog_progress *p = &c->progress[slot];

		if (p->granted && paxlog_point_newer(p->promised, best)) {
			best = p->promised;
			id = paxlog_slot_id(c, slot);
		}
	}
	return id;
}

static void fetch(struct paxlog_consensus *c)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_FETCH };
	u64 source = best_source(c);

	if (source != c->fetch_from) {
		c->fetch_from = source;
		c->fetch_after = c->log->last;
	} else if (c->now_us < c->fetch_retry_us) {
		return;
	}
	if (!source)
		return;
	c->fetch_after = max(c->fetch_after, c->log->base.index);
	/* On a slow link a repeat would only delay the next piece. A new link asks again. */
	c->fetch_retry_us = U64_MAX;
	msg.prev = paxlog_log_point(c->log, c->fetch_after);
	paxlog_consensus_send(c, source, &msg);
}

/* A fetched piece can change the voters, so this is judged afresh each time. */
static bool won(struct paxlog_consensus *c)
{
	struct paxlog_point durable = paxlog_log_point(c->log, c->log->durable);
	u16 granted = paxlog_election_granted(c), covered = granted;

	paxlog_for_each_peer(c, slot)
		if (paxlog_point_newer(c->progress[slot].promised, durable))
			covered &= ~BIT(slot);
	if (paxlog_quorum_has(&c->config, covered))
		return true;
	if (paxlog_quorum_has(&c->config, granted))
		fetch(c);
	return false;
}

const struct paxlog_election_ops paxlog_paxos_ops = {
	.next_term = next_term,
	.delay_us = delay_us,
	.eligible = eligible,
	.won = won,
};

void paxlog_paxos_on_fetch(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	const struct paxlog_log *log = c->log;
	struct paxlog_msg reply = {
		.type = PAXLOG_MSG_FETCH_REPLY,
		.last = paxlog_log_point(log, log->intact),
		.commit = log->commit,
	};

	if (log->vote != msg->from || msg->prev.index < log->base.index)
		return;
	if (paxlog_log_holds(log, msg->prev)) {
		paxlog_consensus_load(c, &reply, msg->prev.index);
	} else {
		reply.flags = PAXLOG_MSG_REJECTED;
		reply.prev = paxlog_log_point(log, paxlog_log_find_term(log, msg->prev.index - 1,
									msg->prev.term));
	}
	paxlog_consensus_send(c, msg->from, &reply);
}

/* While a fetch makes progress, the voters go on waiting for it. */
static void hold_voters(struct paxlog_consensus *c)
{
	paxlog_election_wait(c);
	paxlog_for_each_peer(c, slot) {
		struct paxlog_msg msg = {
			.type = PAXLOG_MSG_VOTE,
			.last = paxlog_log_point(c->log, c->log->last),
		};

		if (c->progress[slot].granted)
			paxlog_consensus_send(c, paxlog_slot_id(c, slot), &msg);
	}
}

void paxlog_paxos_on_fetch_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	struct paxlog_log *log = c->log;
	u64 through;

	/* Only a newer log may overrule this one. */
	if (msg->from != c->fetch_from ||
	    !paxlog_point_newer(msg->last, paxlog_log_point(log, log->last)))
		return;

	c->fetch_retry_us = c->now_us + c->election_us / 2;
	if (msg->flags & PAXLOG_MSG_REJECTED) {
		paxlog_mark(fetch_diverged);
		through = paxlog_log_find_term(log, msg->prev.index, msg->prev.term);
		if (through >= c->fetch_after)
			return;
	} else {
		if (!paxlog_log_holds(log, msg->prev))
			return;
		paxlog_follower_accept(c, msg, &through);
		log->commit = max(log->commit, min(msg->commit, through));
		if (through == msg->prev.index)
			return;
		paxlog_mark(fetch_entries);
		hold_voters(c);
	}
	c->fetch_after = through;
	c->fetch_retry_us = 0;
}
