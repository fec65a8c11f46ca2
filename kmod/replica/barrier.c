// SPDX-License-Identifier: GPL-2.0
/* Barriers. All that are waiting share one question to the leader; later ones wait for the next. */
#include "replica/internal.h"

/*
 * A quorum without this member has confirmed a leader, and this member has all that it had
 * committed. Whatever was forgotten no longer matters, but for a vote in this very term.
 */
static void recalled(struct paxlog_replica *r, struct paxlog_request *request)
{
	r->barriers.recalling = false;
	/* What has been applied meanwhile may have changed the voters. */
	if (request->result || !paxlog_consensus_term_recalled(&r->consensus))
		return;
	paxlog_mark(amnesia_ended);
	r->log.amnesia = false;
	r->changed = true;
	paxlog_log_set_ballot(&r->log, r->log.term, r->log.vote ?: r->id);
}

static void confirm(struct paxlog_replica *r)
{
	struct paxlog_barriers *b = &r->barriers;
	struct paxlog_request *request;

	if (r->consensus.read_token != b->token)
		return;
	list_for_each_entry(request, &b->asked, link)
		request->number = r->consensus.witness ? 0 : r->consensus.read_index;
	list_splice_tail_init(&b->asked, &b->confirmed);
}

void paxlog_barriers_ask(struct paxlog_replica *r)
{
	struct paxlog_barriers *b = &r->barriers;

	if (r->log.amnesia && !b->recalling && paxlog_consensus_term_recalled(&r->consensus)) {
		b->recalling = true;
		paxlog_request_own(r, &b->recall, PAXLOG_OP_BARRIER, NULL, 0, recalled);
	}
	confirm(r);
	if (list_empty(&b->asked)) {
		if (list_empty(&b->waiting))
			return;
		list_splice_tail_init(&b->waiting, &b->asked);
		b->token = ++r->tokens;
		b->retry_us = 0;
	}
	if (r->consensus.leader && (b->term != r->log.term || paxlog_due(r, b->retry_us))) {
		b->term = r->log.term;
		b->retry_us = paxlog_after(r, r->consensus.election_us);
		paxlog_consensus_read(&r->consensus, b->token);
	}
}

bool paxlog_barriers_finish(struct paxlog_replica *r)
{
	struct paxlog_barriers *b = &r->barriers;
	struct paxlog_request *request, *next;

	confirm(r);
	list_for_each_entry_safe(request, next, &b->confirmed, link) {
		if (request->number > r->log.applied)
			break;
		request->value = r->view.next.seq - 1;
		paxlog_request_finish(r, request, PAXLOG_OK);
	}
	return list_empty(&b->asked) && !list_empty(&b->waiting);
}
