// SPDX-License-Identifier: GPL-2.0
/*
 * Recalling the term after damage has taken it. A quorum's word is not enough: one candidate may
 * hold this node's forgotten vote, in a term that nobody else has heard of. If this node then
 * acknowledged entries of an earlier term, that candidate could win without them.
 */
#include "consensus/internal.h"

static bool awaited(const struct paxlog_consensus *c, int slot)
{
	return (paxlog_config_all_voters(&c->config) & BIT(slot)) &&
	       c->told[slot] != paxlog_slot_id(c, slot);
}

/* A pre-vote changes nothing where it arrives, and any answer to it carries the term. */
void paxlog_amnesia_ask(struct paxlog_consensus *c)
{
	paxlog_for_each_peer(c, slot) {
		struct paxlog_msg msg = { .type = PAXLOG_MSG_PREVOTE };

		if (awaited(c, slot))
			paxlog_consensus_send(c, paxlog_slot_id(c, slot), &msg);
	}
}

void paxlog_amnesia_hear(struct paxlog_consensus *c, u64 from)
{
	int slot = paxlog_config_slot(&c->config, from);

	if (slot >= 0)
		c->told[slot] = from;
}

bool paxlog_consensus_term_recalled(const struct paxlog_consensus *c)
{
	paxlog_for_each_peer(c, slot)
		if (awaited(c, slot))
			return false;
	return true;
}
