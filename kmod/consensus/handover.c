// SPDX-License-Identifier: GPL-2.0
/* Giving up the lead: when asked, to the preferred member, or because this node is unfit. */
#include "consensus/internal.h"

/* In election timeouts. Proposals wait during an attempt, so a failed one is not soon repeated. */
#define RETRY_TIMEOUTS 20

static bool can_lead(const struct paxlog_consensus *c, int slot)
{
	const struct paxlog_progress *p = &c->progress[slot];

	return (le16_to_cpu(c->config.voters) & BIT(slot)) && !paxlog_slot_is_witness(c, slot) &&
	       !(p->flags & PAXLOG_MSG_UNFIT) && p->match >= c->log->base.index &&
	       c->now_us < p->heard_us + c->election_us;
}

/* The member that could lead soonest, among all for a @wanted of 0. Returns its slot or -1. */
static int choose(const struct paxlog_consensus *c, u64 wanted)
{
	int best = -1;

	paxlog_for_each_peer(c, slot)
		if (can_lead(c, slot) && (!wanted || paxlog_slot_id(c, slot) == wanted) &&
		    (best < 0 || c->progress[slot].match > c->progress[best].match))
			best = slot;
	return best;
}

void paxlog_handover_begin(struct paxlog_consensus *c, u64 to)
{
	int slot = choose(c, to);

	if (slot < 0 || c->successor)
		return;
	c->successor = paxlog_slot_id(c, slot);
	c->handover_us = c->now_us + 2 * paxlog_consensus_timeout_us(c);
}

static void step_down(struct paxlog_consensus *c, int successor)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_STAND };

	if (successor >= 0)
		paxlog_consensus_send(c, paxlog_slot_id(c, successor), &msg);
	paxlog_consensus_become(c, PAXLOG_ROLE_FOLLOWER);
}

void paxlog_handover_run(struct paxlog_consensus *c)
{
	bool removed = c->config_index <= c->log->commit &&
		       !paxlog_config_is_voter(&c->config, c->id);
	int slot;

	if (removed || (c->disk_stalled && choose(c, 0) >= 0)) {
		paxlog_mark(leader_gave_way);
		step_down(c, choose(c, 0));
		return;
	}
	if (!c->successor) {
		if (c->preferred && c->preferred != c->id && c->now_us >= c->handover_us)
			paxlog_handover_begin(c, c->preferred);
		if (!c->successor)
			return;
	}

	slot = paxlog_config_slot(&c->config, c->successor);
	if (slot >= 0 && c->progress[slot].match == c->log->last) {
		step_down(c, slot);
	} else if (c->now_us >= c->handover_us) {
		c->successor = 0;
		c->handover_us = c->now_us + RETRY_TIMEOUTS * c->election_us;
	}
}
