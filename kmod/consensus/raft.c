// SPDX-License-Identifier: GPL-2.0
/* Raft's election: shared terms, random timeouts, and only the newest logs can win. */
#include "consensus/internal.h"

static u64 next_term(const struct paxlog_consensus *c)
{
	return c->log->term + 1;
}

static u64 delay_us(struct paxlog_consensus *c)
{
	return paxlog_consensus_random(c, paxlog_consensus_timeout_us(c));
}

static bool eligible(const struct paxlog_consensus *c, struct paxlog_point last)
{
	return !paxlog_point_newer(paxlog_log_claimed(c->log), last);
}

static bool won(struct paxlog_consensus *c)
{
	return paxlog_quorum_has(&c->config, paxlog_election_granted(c));
}

const struct paxlog_election_ops paxlog_raft_ops = {
	.next_term = next_term,
	.delay_us = delay_us,
	.eligible = eligible,
	.won = won,
};
