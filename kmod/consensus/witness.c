// SPDX-License-Identifier: GPL-2.0
/*
 * A witness votes but holds no entries. Its log is empty, and its claim is its mark: it backs only
 * a candidate whose log reaches that, exactly as if it had held the entries and lost them.
 *
 * While the full voters keep up, they commit alone and the mark stays behind, so either can take
 * over. When they are too few, the leader moves the mark and counts it. What it commits then may
 * be on its own disk alone, and nobody else can lead without it.
 */
#include "consensus/internal.h"

void paxlog_witness_mark(struct paxlog_consensus *c, u64 index)
{
	struct paxlog_log *log = c->log;
	struct paxlog_point mark = { log->term, index };

	if (paxlog_point_newer(mark, log->claim)) {
		log->claim = mark;
		paxlog_log_set_ballot(log, log->term, log->vote);
	}
}

u64 paxlog_witness_match(const struct paxlog_consensus *c)
{
	return c->log->claim.term == c->log->term ? c->log->claim.index : 0;
}

static bool keeps_up(const struct paxlog_consensus *c, int slot)
{
	const struct paxlog_progress *p = &c->progress[slot];

	if (paxlog_slot_is_witness(c, slot))
		return false;
	/* It has had no time to answer yet. */
	if (c->now_us < c->opened_us + 2 * c->heartbeat_us)
		return true;
	return !(p->flags & PAXLOG_MSG_UNFIT) &&
	       c->now_us < p->heard_us + paxlog_consensus_timeout_us(c) &&
	       p->match >= c->log->base.index &&
	       paxlog_log_bytes(c->log, p->match, max(p->match, c->log->commit)) <
		       c->window_bytes / 2;
}

bool paxlog_witness_needed(const struct paxlog_consensus *c)
{
	u16 full = BIT(c->slot);

	if (!c->config.witnesses)
		return false;
	paxlog_for_each_peer(c, slot)
		if (keeps_up(c, slot))
			full |= BIT(slot);
	return !paxlog_quorum_has(&c->config, full);
}

void paxlog_witness_resend(struct paxlog_consensus *c, int slot)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_MARK, .prev.index = c->progress[slot].sent };

	paxlog_consensus_send(c, paxlog_slot_id(c, slot), &msg);
}

/* A mark beyond this disk could name an entry that nobody has, and then nobody could lead. */
void paxlog_witness_replicate(struct paxlog_consensus *c, int slot)
{
	struct paxlog_progress *p = &c->progress[slot];
	u64 index = c->log->durable;

	if (!c->marking || p->match < p->sent || index <= max(p->sent, c->log->commit) ||
	    index < c->opening)
		return;
	paxlog_mark(witness_marked);
	p->sent = index;
	p->moved = true;
	paxlog_witness_resend(c, slot);
}
