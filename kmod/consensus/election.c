// SPDX-License-Identifier: GPL-2.0
/* What both elections share: timeouts, pre-votes, and one durable vote a term. */
#include "consensus/internal.h"

#define BACKOFF_SHIFT_MAX 4U

static const struct paxlog_election_ops *ops(const struct paxlog_consensus *c)
{
	return c->election == PAXLOG_ELECT_RAFT ? &paxlog_raft_ops : &paxlog_paxos_ops;
}

/*
 * A voter that an uncommitted change removes may hold the only copy of that change, so it may
 * have to lead until the change commits.
 */
static bool may_stand(const struct paxlog_consensus *c)
{
	return c->slot >= 0 && !c->witness && !paxlog_consensus_health(c) &&
	       (paxlog_config_is_voter(&c->config, c->id) ||
		(c->config_index && paxlog_config_is_voter(c->applied_config, c->id)));
}

void paxlog_election_wait(struct paxlog_consensus *c)
{
	u64 wait_us = paxlog_consensus_timeout_us(c);

	/* Duelling candidates drift apart, until one has time to finish. */
	if (c->role == PAXLOG_ROLE_CANDIDATE || c->failures > 1)
		wait_us += paxlog_consensus_random(c, wait_us << c->failures);
	c->deadline_us = c->now_us + wait_us + ops(c)->delay_us(c);
}

/* The leader's connection has closed, so there is no silence to wait out. */
void paxlog_election_hurry(struct paxlog_consensus *c)
{
	c->leader = 0;
	c->heard_us = 0;
	c->deadline_us = min(c->deadline_us, c->now_us + ops(c)->delay_us(c));
}

void paxlog_election_stand(struct paxlog_consensus *c)
{
	if (!may_stand(c))
		return;
	paxlog_log_set_ballot(c->log, ops(c)->next_term(c), c->id);
	c->failures = min(c->failures + 1, BACKOFF_SHIFT_MAX);
	c->heard_us = 0;
	paxlog_consensus_become(c, PAXLOG_ROLE_CANDIDATE);
}

static bool leader_is_alive(const struct paxlog_consensus *c)
{
	return c->role == PAXLOG_ROLE_LEADER ||
	       (c->heard_us && c->now_us - c->heard_us < c->election_us - c->heartbeat_us);
}

/* A pre-vote changes nothing here. The reply's term lets the canvasser pick one that can win. */
void paxlog_election_on_prevote(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	struct paxlog_msg reply = { .type = PAXLOG_MSG_PREVOTE_REPLY, .token = msg->token };

	if (leader_is_alive(c) || c->log->amnesia || c->disk_stalled ||
	    !ops(c)->eligible(c, msg->last))
		reply.flags = PAXLOG_MSG_REJECTED;
	paxlog_consensus_send(c, msg->from, &reply);
}

void paxlog_election_on_vote(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	struct paxlog_log *log = c->log;
	struct paxlog_msg reply = {
		.type = PAXLOG_MSG_VOTE_REPLY,
		.flags = paxlog_consensus_health(c),
		.last = paxlog_log_claimed(log),
	};

	if (!log->vote && !log->amnesia && !c->leader && ops(c)->eligible(c, msg->last)) {
		paxlog_log_set_ballot(log, log->term, msg->from);
		paxlog_consensus_become(c, PAXLOG_ROLE_FOLLOWER);
	}
	if (log->vote != msg->from || log->amnesia)
		reply.flags |= PAXLOG_MSG_REJECTED;
	else
		paxlog_election_wait(c);
	paxlog_consensus_send(c, msg->from, &reply);
}

/*
 * A pre-vote's token is when it was sent. Where a round trip outlasts the timeout no canvass could
 * ever finish, so a late reply stretches the timeout, as a late heartbeat does.
 */
static bool in_time(struct paxlog_consensus *c, const struct paxlog_msg *reply)
{
	if (reply->token >= c->canvass_us)
		return reply->token <= c->now_us;
	paxlog_mark(prevote_came_late);
	c->gap_us = max(c->gap_us, min(c->now_us - reply->token, c->deadline_us - c->canvass_us));
	return false;
}

void paxlog_election_on_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	int slot = paxlog_config_slot(&c->config, msg->from);
	bool awaited = msg->type == PAXLOG_MSG_VOTE_REPLY ?
			       c->role == PAXLOG_ROLE_CANDIDATE :
			       c->role == PAXLOG_ROLE_CANVASSER && in_time(c, msg);

	if (slot < 0 || !awaited || (msg->flags & PAXLOG_MSG_REJECTED))
		return;
	c->progress[slot].granted = true;
	c->progress[slot].promised = msg->last;
	c->progress[slot].flags = msg->flags;
}

u16 paxlog_election_granted(const struct paxlog_consensus *c)
{
	u16 mask = BIT(c->slot);

	paxlog_for_each_peer(c, slot)
		if (c->progress[slot].granted)
			mask |= BIT(slot);
	return mask;
}

static void ask(struct paxlog_consensus *c)
{
	bool canvassing = c->role == PAXLOG_ROLE_CANVASSER;

	c->resend_us = c->now_us + c->heartbeat_us;
	paxlog_for_each_peer(c, slot) {
		struct paxlog_msg msg = {
			.type = canvassing ? PAXLOG_MSG_PREVOTE : PAXLOG_MSG_VOTE,
			.token = c->now_us,
			.last = paxlog_log_point(c->log, c->log->last),
		};

		if ((paxlog_config_all_voters(&c->config) & BIT(slot)) &&
		    !c->progress[slot].granted)
			paxlog_consensus_send(c, paxlog_slot_id(c, slot), &msg);
	}
}

u64 paxlog_election_run(struct paxlog_consensus *c)
{
	bool alone = may_stand(c) && paxlog_quorum_has(&c->config, BIT(c->slot));

	if (c->now_us >= c->deadline_us ||
	    (alone && c->role == PAXLOG_ROLE_FOLLOWER && !c->leader && !c->failures)) {
		c->canvass_us = c->now_us;
		paxlog_consensus_become(c, PAXLOG_ROLE_CANVASSER);
	}
	if (c->role != PAXLOG_ROLE_FOLLOWER && !may_stand(c))
		paxlog_consensus_become(c, PAXLOG_ROLE_FOLLOWER);
	if (c->role == PAXLOG_ROLE_FOLLOWER)
		return c->deadline_us;

	if (c->role == PAXLOG_ROLE_CANVASSER &&
	    paxlog_quorum_has(&c->config, paxlog_election_granted(c)))
		paxlog_election_stand(c);
	if (c->role == PAXLOG_ROLE_CANDIDATE && c->log->ballot_durable && ops(c)->won(c)) {
		paxlog_leader_begin(c);
		return c->deadline_us;
	}
	if (c->now_us >= c->resend_us)
		ask(c);
	return min(c->deadline_us, c->resend_us);
}
