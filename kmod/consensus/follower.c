// SPDX-License-Identifier: GPL-2.0
/* Taking entries from a leader, and acknowledging them once they are durable. */
#include "consensus/internal.h"

static void follow(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	const struct paxlog_log *log = c->log;

	if (c->leader != msg->from) {
		paxlog_consensus_become(c, PAXLOG_ROLE_FOLLOWER);
		c->leader = msg->from;
		c->last_leader = msg->from;
		c->failures = 0;
		c->verified = min(log->commit, log->intact);
		c->leader_commit = 0;
		c->acked = 0;
	}
	c->leader_commit = max(c->leader_commit, msg->commit);
	paxlog_election_wait(c);
}

static void commit(struct paxlog_consensus *c)
{
	c->log->commit = max(c->log->commit, min(c->leader_commit, c->verified));
}

/* Bundles wait for room. The few small entries that make progress possible never do. */
static bool has_room(const struct paxlog_consensus *c, u64 after,
		     const struct paxlog_entry_header *header)
{
	return paxlog_entry_type(header) != PAXLOG_ENTRY_BUNDLE ||
	       paxlog_log_bytes(c->log, c->log->applied, after) + paxlog_entry_bytes(header) <=
		       c->tail_bytes;
}

/* Puts the entry at @index, in place of whatever is there and after it. */
static bool replace(struct paxlog_consensus *c, u64 index, const struct paxlog_entry_header *header)
{
	struct paxlog_log *log = c->log;
	struct paxlog_entry *entry;

	if (index <= min(log->commit, log->intact) || !has_room(c, index - 1, header) ||
	    !paxlog_log_reserve(log))
		return false;
	entry = paxlog_entry_copy(header);
	if (!entry)
		return false;
	if (index <= log->last) {
		paxlog_mark(log_truncated);
		paxlog_log_truncate(log, index - 1);
		paxlog_membership_rescan(c);
	}
	paxlog_log_append(log, entry, le64_to_cpu(header->term));
	if (paxlog_entry_type(header) == PAXLOG_ENTRY_CONFIG)
		paxlog_membership_adopt(c, index);
	return true;
}

/*
 * Makes the log agree with @msg's entries, given that it agrees through @msg->prev. Sets @through
 * to how far it now does, and returns whether that is all of them.
 */
bool paxlog_follower_accept(struct paxlog_consensus *c, const struct paxlog_msg *msg, u64 *through)
{
	struct paxlog_bytes bytes = { msg->data, msg->size };
	struct paxlog_point point = msg->prev;

	for (*through = point.index; bytes.size; *through = point.index) {
		const struct paxlog_entry_header *header = paxlog_entry_take(&bytes);

		if (!header || paxlog_entry_type(header) == PAXLOG_ENTRY_HOLE ||
		    le64_to_cpu(header->term) < point.term || le64_to_cpu(header->term) > msg->term)
			return false;
		point.term = le64_to_cpu(header->term);
		point.index++;
		if (point.index > c->log->base.index && !paxlog_log_holds(c->log, point) &&
		    !replace(c, point.index, header))
			return false;
	}
	return true;
}

static u64 match(const struct paxlog_consensus *c)
{
	return c->witness ? paxlog_witness_match(c) : min(c->verified, c->log->durable);
}

static void reply(struct paxlog_consensus *c, struct paxlog_msg *msg)
{
	msg->flags |= paxlog_consensus_health(c);
	msg->last = paxlog_log_claimed(c->log);
	paxlog_consensus_send(c, c->leader, msg);
}

void paxlog_follower_on_append(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	const struct paxlog_log *log = c->log;
	struct paxlog_msg rejection = {
		.type = PAXLOG_MSG_APPEND_REPLY,
		.flags = PAXLOG_MSG_REJECTED,
		.token = msg->token,
	};
	bool accepted = false;
	u64 through;

	follow(c, msg);
	c->heard_us = c->now_us;
	if (msg->prev.index < log->base.index || paxlog_log_holds(log, msg->prev)) {
		accepted = paxlog_follower_accept(c, msg, &through);
		c->verified = max(c->verified, through);
		rejection.flags |= PAXLOG_MSG_BUSY;
	} else {
		/* This skips every entry of a term that the leader cannot have here. */
		through = paxlog_log_find_term(log, msg->prev.index - 1, msg->prev.term);
	}
	commit(c);
	if (!accepted) {
		rejection.prev = paxlog_log_point(log, max(through, log->base.index));
		reply(c, &rejection);
	}
}

static void note_gap(struct paxlog_consensus *c)
{
	u64 gap_us = min(c->now_us - c->heard_us, paxlog_consensus_timeout_us(c));

	c->gap_us -= c->gap_us / 128;
	if (c->heard_us)
		c->gap_us = max(c->gap_us, gap_us);
	c->heard_us = c->now_us;
}

void paxlog_follower_on_heartbeat(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	struct paxlog_msg answer = { .type = PAXLOG_MSG_HEARTBEAT_REPLY, .round = msg->round };

	note_gap(c);
	follow(c, msg);
	if (paxlog_log_holds(c->log, msg->prev))
		c->verified = max(c->verified, msg->prev.index);
	commit(c);
	c->behind = (msg->flags & PAXLOG_MSG_BEHIND) && c->verified < msg->prev.index;
	c->keep = msg->keep;
	if (c->log->amnesia)
		paxlog_amnesia_ask(c);
	answer.prev.index = match(c);
	reply(c, &answer);
}

void paxlog_follower_on_mark(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	follow(c, msg);
	if (c->witness)
		paxlog_witness_mark(c, msg->prev.index);
}

void paxlog_follower_on_read_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	follow(c, msg);
	commit(c);
	c->read_token = msg->token;
	c->read_index = msg->commit;
	/* A witness asks only when it has lost its mark, and has nothing to apply. */
	if (c->witness)
		paxlog_witness_mark(c, msg->commit);
}

/* An acknowledgment follows from the state of the disk, never from a message. */
void paxlog_follower_acknowledge(struct paxlog_consensus *c)
{
	u64 index = match(c);

	if (c->leader && index > c->acked) {
		struct paxlog_msg ack = { .type = PAXLOG_MSG_APPEND_REPLY, .prev.index = index };

		c->acked = index;
		reply(c, &ack);
	}
}
