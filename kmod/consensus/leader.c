// SPDX-License-Identifier: GPL-2.0
/* Leading a term: replication, commitment, heartbeats and barriers. */
#include "consensus/internal.h"

/* How long a commit waits for an append to carry it to members that have no request in it. */
#define NOTICE_DELAY_US 4000

/* The log is assumed to match up to the newest entry, until the member says otherwise. */
void paxlog_leader_admit(struct paxlog_consensus *c, int slot)
{
	struct paxlog_progress *p = &c->progress[slot];

	p->start = paxlog_slot_is_witness(c, slot) ? 0 : c->log->last - 1;
	p->sent = p->start;
	p->heard_us = c->now_us;
	p->flags = PAXLOG_MSG_UNFIT;
}

bool paxlog_consensus_append(struct paxlog_consensus *c, enum paxlog_entry_type type,
			     const void *data, u32 size)
{
	struct paxlog_entry *entry = paxlog_entry_create(type, data, size);

	if (entry && paxlog_consensus_propose(c, entry, c->id))
		return true;
	paxlog_buffer_free(entry);
	return false;
}

bool paxlog_consensus_propose(struct paxlog_consensus *c, struct paxlog_entry *entry, u64 origin)
{
	struct paxlog_log *log = c->log;
	int slot = paxlog_config_slot(&c->config, origin);
	u64 bytes =
		paxlog_log_bytes(log, log->applied, log->last) + paxlog_entry_bytes(&entry->header);

	if (paxlog_entry_type(&entry->header) == PAXLOG_ENTRY_BUNDLE && bytes > c->window_bytes)
		return false;
	if (c->successor || !paxlog_log_reserve(log))
		return false;
	entry->header.term = cpu_to_le64(log->term);
	entry->header.time_ms = cpu_to_le64(c->wall_ms);
	paxlog_log_append(log, entry, log->term);
	if (slot >= 0)
		c->progress[slot].awaits = log->last;
	return true;
}

void paxlog_leader_begin(struct paxlog_consensus *c)
{
	if (!paxlog_consensus_append(c, PAXLOG_ENTRY_NOOP, NULL, 0)) {
		paxlog_consensus_become(c, PAXLOG_ROLE_FOLLOWER);
		return;
	}
	paxlog_consensus_become(c, PAXLOG_ROLE_LEADER);
	c->leader = c->id;
	c->last_leader = c->id;
	c->failures = 0;
	c->opening = c->log->last;
	c->opened_us = c->now_us;
	c->notice_us = U64_MAX;
	c->handover_us = c->now_us + c->election_us;
	paxlog_for_each_peer(c, slot)
		paxlog_leader_admit(c, slot);
}

/* Long enough to outlast TCP's retransmission of one lost packet. */
bool paxlog_leader_hears(const struct paxlog_consensus *c, int slot)
{
	return c->now_us < c->progress[slot].heard_us + 3 * paxlog_consensus_timeout_us(c);
}

static bool counts(const struct paxlog_progress *p)
{
	return !(p->flags & PAXLOG_MSG_ABSTAIN);
}

static bool is_behind(const struct paxlog_consensus *c, const struct paxlog_progress *p)
{
	return p->sent < c->log->base.index && !paxlog_slot_is_witness(c, p - c->progress);
}

static void send_append(struct paxlog_consensus *c, int slot, bool with_entries)
{
	struct paxlog_progress *p = &c->progress[slot];
	struct paxlog_msg msg = {
		.type = PAXLOG_MSG_APPEND,
		.token = p->epoch,
		.prev = paxlog_log_point(c->log, p->sent),
		.commit = c->log->commit,
	};

	if (with_entries) {
		paxlog_consensus_load(c, &msg, p->sent);
		p->sent = msg.through;
		p->moved = true;
	}
	p->commit_sent = msg.commit;
	paxlog_consensus_send(c, paxlog_slot_id(c, slot), &msg);
}

/*
 * An empty append follows the entries down their lane, so its rejection shows that some were lost.
 */
void paxlog_leader_probe(struct paxlog_consensus *c, int slot)
{
	const struct paxlog_progress *p = &c->progress[slot];

	if (p->match >= p->sent || is_behind(c, p))
		return;
	if (paxlog_slot_is_witness(c, slot))
		paxlog_witness_resend(c, slot);
	else
		send_append(c, slot, false);
}

static void replicate(struct paxlog_consensus *c, int slot)
{
	const struct paxlog_log *log = c->log;
	struct paxlog_progress *p = &c->progress[slot];

	if (is_behind(c, p))
		return;
	p->start = max(p->start, log->base.index);
	while (p->sent < log->last && !p->paused &&
	       paxlog_log_bytes(log, p->start, p->sent) < c->window_bytes / 2)
		send_append(c, slot, true);

	if (p->commit_sent == log->commit)
		return;
	if (p->commit_sent < p->awaits || c->now_us >= c->notice_us)
		send_append(c, slot, false);
	else if (c->notice_us == U64_MAX)
		c->notice_us = c->now_us + NOTICE_DELAY_US;
}

static void replicate_all(struct paxlog_consensus *c)
{
	bool owed = false;

	c->marking = paxlog_witness_needed(c);
	paxlog_for_each_peer(c, slot) {
		const struct paxlog_progress *p = &c->progress[slot];

		if (paxlog_slot_is_witness(c, slot)) {
			paxlog_witness_replicate(c, slot);
			continue;
		}
		replicate(c, slot);
		owed |= p->commit_sent != c->log->commit && !is_behind(c, p);
	}
	if (!owed)
		c->notice_us = U64_MAX;
}

static void rewind_to(struct paxlog_consensus *c, struct paxlog_progress *p,
		      const struct paxlog_msg *msg)
{
	const struct paxlog_log *log = c->log;
	u64 index = paxlog_log_find_term(log, msg->prev.index, msg->prev.term);

	if (index > msg->prev.index || paxlog_log_point(log, index).term > msg->prev.term)
		index = 0;
	p->sent = max(index, p->match);
	p->start = p->sent;
	p->epoch++;
	p->paused = msg->flags & PAXLOG_MSG_BUSY;
}

static void acknowledged(struct paxlog_progress *p, u64 index)
{
	if (index <= p->match)
		return;
	p->match = index;
	p->start = max(p->start, index);
	p->sent = max(p->sent, index);
	p->moved = true;
	p->paused = false;
}

void paxlog_leader_on_reply(struct paxlog_consensus *c, const struct paxlog_msg *msg)
{
	int slot = paxlog_config_slot(&c->config, msg->from);
	struct paxlog_progress *p;

	if (slot < 0)
		return;
	p = &c->progress[slot];
	p->flags = msg->flags;
	if (msg->last.index < p->owed && !(msg->flags & PAXLOG_MSG_UNFIT)) {
		c->rolled_back(c, msg->from);
		return;
	}
	p->owed = 0;
	p->heard_us = c->now_us;
	if (counts(p) && msg->round <= c->round)
		p->round = max(p->round, msg->round);

	if (!(msg->flags & PAXLOG_MSG_REJECTED)) {
		if (msg->prev.index <= c->log->last)
			acknowledged(p, msg->prev.index);
	} else if (msg->token == p->epoch) {
		rewind_to(c, p, msg);
	}
}

/* Damage may have taken what the member acknowledged, so it must acknowledge it again. */
void paxlog_consensus_restarted(struct paxlog_consensus *c, u64 id)
{
	int slot = paxlog_config_slot(&c->config, id);
	struct paxlog_progress *p;

	if (c->role != PAXLOG_ROLE_LEADER || slot < 0)
		return;
	p = &c->progress[slot];
	p->owed = max(p->owed, p->match);
	p->match = 0;
	p->round = 0;
}

void paxlog_consensus_commit(struct paxlog_consensus *c)
{
	u64 matches[PAXLOG_MEMBERS_MAX] = {};
	u64 index;

	if (c->role != PAXLOG_ROLE_LEADER || c->log->commit == c->log->last)
		return;
	matches[c->slot] = c->log->durable;
	paxlog_for_each_peer(c, slot)
		if (counts(&c->progress[slot]))
			matches[slot] = c->progress[slot].match;
	index = paxlog_quorum_reached(&c->config, matches);
	/*
	 * An older term's entry can be overwritten even from a quorum, until one of ours follows
	 * it.
	 */
	if (index >= c->opening)
		c->log->commit = max(c->log->commit, index);
}

void paxlog_leader_on_read(struct paxlog_consensus *c, u64 from, u64 token)
{
	int slot = paxlog_config_slot(&c->config, from);

	if (slot < 0 || (c->progress[slot].read_round && c->progress[slot].read_token == token))
		return;
	/* Replies to a round that has already begun say nothing about who leads now. */
	c->progress[slot].read_round = c->round + 1;
	c->progress[slot].read_token = token;
	c->round_wanted = true;
}

static void answer_read(struct paxlog_consensus *c, int slot)
{
	struct paxlog_msg msg = {
		.type = PAXLOG_MSG_READ_REPLY,
		.token = c->progress[slot].read_token,
		.commit = c->log->commit,
	};

	c->progress[slot].read_round = 0;
	if (slot != c->slot) {
		c->progress[slot].awaits = max(c->progress[slot].awaits, msg.commit);
		paxlog_consensus_send(c, paxlog_slot_id(c, slot), &msg);
		return;
	}
	c->read_token = msg.token;
	c->read_index = msg.commit;
}

static void answer_reads(struct paxlog_consensus *c)
{
	u64 rounds[PAXLOG_MEMBERS_MAX];
	bool waiting = false;
	u64 confirmed;

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		rounds[slot] = slot == c->slot ? c->round : c->progress[slot].round;
		waiting |= c->progress[slot].read_round != 0;
	}
	/* Until the opening entry commits, the commit index may be short of an earlier leader's. */
	if (!waiting || c->log->commit < c->opening)
		return;
	confirmed = paxlog_quorum_reached(&c->config, rounds);
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		if (c->progress[slot].read_round && c->progress[slot].read_round <= confirmed)
			answer_read(c, slot);
}

static void begin_round(struct paxlog_consensus *c)
{
	c->round++;
	c->round_wanted = false;
	paxlog_for_each_peer(c, slot) {
		const struct paxlog_progress *p = &c->progress[slot];
		struct paxlog_msg msg = {
			.type = PAXLOG_MSG_HEARTBEAT,
			.flags = is_behind(c, p) ? PAXLOG_MSG_BEHIND : 0,
			.round = c->round,
			.prev = paxlog_log_point(c->log, max(p->match, c->log->base.index)),
			.commit = c->log->commit,
			.keep = c->keep,
		};

		paxlog_consensus_send(c, paxlog_slot_id(c, slot), &msg);
	}
}

/* Once a heartbeat. Returns whether a quorum still follows. */
static bool tick(struct paxlog_consensus *c)
{
	u16 heard = BIT(c->slot);

	c->resend_us = c->now_us + c->heartbeat_us;
	c->round_wanted = true;
	c->gap_us -= c->gap_us / 128;
	c->keep = c->log->last;
	paxlog_for_each_peer(c, slot) {
		struct paxlog_progress *p = &c->progress[slot];

		if (paxlog_leader_hears(c, slot)) {
			heard |= counts(p) ? BIT(slot) : 0;
			if (!paxlog_slot_is_witness(c, slot))
				c->keep = min(c->keep, p->match);
			if (!p->moved)
				paxlog_leader_probe(c, slot);
		}
		p->moved = false;
		p->paused = false;
	}
	return paxlog_quorum_has(&c->config, heard);
}

u64 paxlog_leader_run(struct paxlog_consensus *c)
{
	if (c->now_us >= c->resend_us && !tick(c)) {
		paxlog_mark(leader_lost_quorum);
		paxlog_consensus_become(c, PAXLOG_ROLE_FOLLOWER);
		return c->deadline_us;
	}
	if (c->round_wanted)
		begin_round(c);
	answer_reads(c);
	replicate_all(c);
	paxlog_handover_run(c);
	return c->role == PAXLOG_ROLE_LEADER ? min(c->resend_us, c->notice_us) : c->deadline_us;
}
