// SPDX-License-Identifier: GPL-2.0
/* A user's request to move the lead, from any member. consensus/handover.c does the moving. */
#include "consensus/quorum.h"
#include "replica/internal.h"

static bool can_transfer(const struct paxlog_consensus *c, u64 to)
{
	u16 leaders = paxlog_config_all_voters(&c->config) & ~le16_to_cpu(c->config.witnesses);
	int slot = paxlog_config_slot(&c->config, to);

	return to ? slot >= 0 && (leaders & BIT(slot)) : hweight32(leaders) > 1;
}

/* A transfer is done when its leader is seen. Its @number is the leader that it found. */
void paxlog_transfers_run(struct paxlog_replica *r)
{
	struct paxlog_consensus *c = &r->consensus;

	while (c->leader && !list_empty(&r->transfers)) {
		struct paxlog_request *request =
			list_first_entry(&r->transfers, struct paxlog_request, link);
		u64 from = request->number;

		if (request->value ? c->leader == request->value : from && c->leader != from) {
			paxlog_request_finish(r, request, from ? PAXLOG_OK : PAXLOG_UNCHANGED);
		} else if (!can_transfer(c, request->value)) {
			paxlog_request_finish(r, request, PAXLOG_NOT_A_VOTER);
		} else {
			if (!from || paxlog_due(r, r->transfer_retry_us)) {
				request->number = c->leader;
				r->transfer_retry_us = paxlog_after(r, c->election_us);
				paxlog_consensus_transfer(c, request->value);
			}
			return;
		}
	}
}
