// SPDX-License-Identifier: GPL-2.0
/* Terms and roles, and the routing of each event to the role that handles it. */
#include "consensus/internal.h"

void paxlog_consensus_send(struct paxlog_consensus *c, u64 to, struct paxlog_msg *msg)
{
	msg->to = to;
	msg->term = c->log->term;
	c->send(c, msg);
}

void paxlog_consensus_load(const struct paxlog_consensus *c, struct paxlog_msg *msg, u64 after)
{
	const struct paxlog_log *log = c->log;

	msg->prev = paxlog_log_point(log, after);
	if (after < log->intact)
		msg->through =
			max(after + 1, paxlog_log_fit(log, after, log->intact, c->message_bytes));
}

u64 paxlog_consensus_random(struct paxlog_consensus *c, u64 below)
{
	c->random = c->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return paxlog_mod(c->random >> 32, below);
}

/* The election timeout, stretched where heartbeats have been late or disks slow. */
u64 paxlog_consensus_timeout_us(const struct paxlog_consensus *c)
{
	return clamp(max(2 * c->gap_us, 4 * c->disk_latency_us), c->election_us,
		     20 * c->election_us);
}

u8 paxlog_consensus_health(const struct paxlog_consensus *c)
{
	if (c->log->amnesia)
		return PAXLOG_MSG_ABSTAIN | PAXLOG_MSG_UNFIT;
	if (c->disk_stalled || (!c->witness && paxlog_log_damaged(c->log)))
		return PAXLOG_MSG_UNFIT;
	return 0;
}

void paxlog_consensus_become(struct paxlog_consensus *c, enum paxlog_role role)
{
	c->role = role;
	c->leader = 0;
	c->behind = false;
	c->marking = false;
	c->successor = 0;
	c->fetch_from = 0;
	c->resend_us = c->now_us;
	memset(c->progress, 0, sizeof(c->progress));
	paxlog_election_wait(c);
}

static void adopt_term(struct paxlog_consensus *c, u64 term)
{
	u64 deadline_us = c->deadline_us;
	bool following = c->role == PAXLOG_ROLE_FOLLOWER;

	paxlog_log_set_ballot(c->log, term, 0);
	paxlog_consensus_become(c, PAXLOG_ROLE_FOLLOWER);
	c->heard_us = 0;
	/* A candidate that cannot win must not keep one that can from standing. */
	if (following)
		c->deadline_us = deadline_us;
}

void paxlog_consensus_start(struct paxlog_consensus *c)
{
	paxlog_membership_rescan(c);
	c->verified = max(c->verified, min(c->log->commit, c->log->intact));
	c->behind = false;
	if (!c->deadline_us)
		paxlog_election_wait(c);
}

static void receive_stale(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	/* Any reply carries the term, which is all that a deposed leader needs. */
	if (msg->type == PAXLOG_MSG_HEARTBEAT || msg->type == PAXLOG_MSG_VOTE) {
		struct paxlog_msg reply = {
			.type = PAXLOG_MSG_VOTE_REPLY,
			.flags = PAXLOG_MSG_REJECTED,
		};

		paxlog_consensus_send(c, msg->from, &reply);
	}
}

static void receive_as_leader(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	switch (msg->type) {
	case PAXLOG_MSG_APPEND_REPLY:
	case PAXLOG_MSG_HEARTBEAT_REPLY:
		paxlog_leader_on_reply(c, msg);
		break;
	case PAXLOG_MSG_READ:
		paxlog_leader_on_read(c, msg->from, msg->token);
		break;
	case PAXLOG_MSG_TRANSFER:
		paxlog_handover_begin(c, msg->token);
		break;
	default:
		break;
	}
}

static void receive_as_other(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	switch (msg->type) {
	case PAXLOG_MSG_APPEND:
		paxlog_follower_on_append(c, msg);
		break;
	case PAXLOG_MSG_HEARTBEAT:
		paxlog_follower_on_heartbeat(c, msg);
		break;
	case PAXLOG_MSG_MARK:
		paxlog_follower_on_mark(c, msg);
		break;
	case PAXLOG_MSG_READ_REPLY:
		paxlog_follower_on_read_reply(c, msg);
		break;
	case PAXLOG_MSG_VOTE:
		paxlog_election_on_vote(c, msg);
		break;
	case PAXLOG_MSG_PREVOTE_REPLY:
	case PAXLOG_MSG_VOTE_REPLY:
		paxlog_election_on_reply(c, msg);
		break;
	case PAXLOG_MSG_FETCH:
		paxlog_paxos_on_fetch(c, msg);
		break;
	case PAXLOG_MSG_FETCH_REPLY:
		paxlog_paxos_on_fetch_reply(c, msg);
		break;
	case PAXLOG_MSG_STAND:
		paxlog_election_stand(c);
		break;
	default:
		break;
	}
}

/* Senders need not be members: this node may be the one that is out of date. */
void paxlog_consensus_receive(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	if (msg->type == PAXLOG_MSG_PREVOTE) {
		paxlog_election_on_prevote(c, msg);
		return;
	}
	if (c->log->amnesia)
		paxlog_amnesia_hear(c, msg->from);
	if (msg->term < c->log->term && msg->type != PAXLOG_MSG_PREVOTE_REPLY) {
		receive_stale(c, msg);
		return;
	}
	if (msg->term > c->log->term)
		adopt_term(c, msg->term);
	if (c->role == PAXLOG_ROLE_LEADER)
		receive_as_leader(c, msg);
	else
		receive_as_other(c, msg);
}

void paxlog_consensus_link(struct paxlog_consensus *c, u64 id, bool up)
{
	int slot = paxlog_config_slot(&c->config, id);

	if (up && slot >= 0) {
		c->resend_us = c->now_us;
		if (id == c->fetch_from)
			c->fetch_retry_us = 0;
		if (c->role == PAXLOG_ROLE_LEADER)
			paxlog_leader_probe(c, slot);
	} else if (!up && id == c->leader) {
		paxlog_election_hurry(c);
	}
}

void paxlog_consensus_read(struct paxlog_consensus *c, u64 token)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_READ, .token = token };

	if (c->role == PAXLOG_ROLE_LEADER)
		paxlog_leader_on_read(c, c->id, token);
	else
		paxlog_consensus_send(c, c->leader, &msg);
}

void paxlog_consensus_transfer(struct paxlog_consensus *c, u64 to)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_TRANSFER, .token = to };

	if (c->role == PAXLOG_ROLE_LEADER)
		paxlog_handover_begin(c, to);
	else
		paxlog_consensus_send(c, c->leader, &msg);
}

/*
 * A node that was itself paused has heard nothing through no fault of the others. It gives them
 * a moment, but only once in a row, so that a node that is always late still notices a failure.
 */
static void forgive_pause(struct paxlog_consensus *c)
{
	bool late = c->wake_us && c->now_us > c->wake_us &&
		    c->now_us - c->wake_us > c->heartbeat_us;

	if (late && !c->reprieved) {
		c->deadline_us = max(c->deadline_us, c->now_us + 2 * c->heartbeat_us);
		paxlog_for_each_peer(c, slot)
			if (c->progress[slot].heard_us)
				c->progress[slot].heard_us += c->now_us - c->wake_us;
	}
	c->reprieved = late;
}

u64 paxlog_consensus_run(struct paxlog_consensus *c)
{
	forgive_pause(c);
	if (c->config_index <= c->log->applied)
		c->config_index = 0;
	if (c->role != PAXLOG_ROLE_LEADER) {
		paxlog_follower_acknowledge(c);
		c->wake_us = paxlog_election_run(c);
	}
	if (c->role == PAXLOG_ROLE_LEADER)
		c->wake_us = paxlog_leader_run(c);
	return c->wake_us;
}
