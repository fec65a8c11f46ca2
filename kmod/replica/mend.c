// SPDX-License-Identifier: GPL-2.0
/*
 * Getting back journal entries that damage took, when there is no leader to send them.
 *
 * The damaged member names an anchor: the nearest entry past its intact log whose term it still
 * knows. Any peer that has an entry of that term, at or before the anchor, has the same log up to
 * there. A lost entry is never dropped here. That happens only when a quorum without it has
 * elected a leader, which overwrites it.
 */
#include "replica/internal.h"

static struct paxlog_point anchor(const struct paxlog_log *log)
{
	for (u64 index = log->intact + 1; index <= log->last; index++)
		if (paxlog_log_slot(log, index)->term)
			return paxlog_log_point(log, index);
	return log->claim;
}

void paxlog_mend_run(struct paxlog_replica *r)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_MEND, .offset = r->log.intact };
	u64 peer;

	if (r->consensus.leader || r->consensus.witness || !paxlog_log_damaged(&r->log)) {
		r->mend.source = 0;
		return;
	}
	if (r->catch_up.source || !paxlog_due(r, r->mend.retry_us))
		return;
	r->mend.retry_us = paxlog_after(r, r->consensus.election_us / 2);
	msg.last = anchor(&r->log);
	/* Not just the contacts: the lost entries may be the ones that admitted a member. */
	peer = paxlog_router_cycle(r, &r->mend.turn);
	if (!peer || !paxlog_router_drained(r, peer, r->mend.asked_us[r->mend.turn]))
		return;
	r->mend.asked_us[r->mend.turn] = r->now_us;
	paxlog_router_send(r, peer, &msg);
}

/* The end of the entries after @after that this log has and that @point vouches for. */
static u64 vouched(const struct paxlog_replica *r, u64 after, struct paxlog_point point)
{
	const struct paxlog_log *log = &r->log;
	u64 limit = min(point.index, log->last), through = after;

	while (limit > after && paxlog_log_slot(log, limit)->term != point.term)
		limit--;
	while (through < limit && paxlog_log_slot(log, through + 1)->entry &&
	       (through == after ||
		paxlog_log_bytes(log, after, through + 1) <= r->consensus.message_bytes))
		through++;
	return through;
}

void paxlog_mend_on_request(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	struct paxlog_msg reply = { .type = PAXLOG_MSG_MEND_REPLY, .last = msg->last };

	if (msg->offset < r->log.base.index) {
		reply.flags = PAXLOG_MSG_BEHIND;
		reply.prev.index = msg->offset;
	} else {
		reply.through = vouched(r, msg->offset, msg->last);
		if (reply.through == msg->offset)
			return;
		reply.prev = paxlog_log_point(&r->log, msg->offset);
	}
	paxlog_router_send(r, msg->from, &reply);
}

void paxlog_mend_on_reply(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	struct paxlog_bytes bytes = { msg->data, msg->size };
	struct paxlog_point wanted, point = msg->prev;
	const struct paxlog_entry_header *header;
	struct paxlog_log *log = &r->log;

	if (r->consensus.leader || !paxlog_log_damaged(log) || point.index != log->intact)
		return;
	wanted = anchor(log);
	if (msg->last.term != wanted.term || msg->last.index != wanted.index)
		return;
	if (msg->flags & PAXLOG_MSG_BEHIND) {
		r->mend.source = msg->from;
		return;
	}
	/* A claim, unlike a hole, says nothing of what comes before it. */
	if (log->intact == log->last && !paxlog_log_holds(log, point))
		return;

	while (++point.index <= wanted.index && (header = paxlog_entry_take(&bytes)) &&
	       paxlog_entry_type(header) != PAXLOG_ENTRY_HOLE &&
	       le64_to_cpu(header->term) <= wanted.term &&
	       paxlog_log_put(log, point.index, header)) {
		paxlog_mark(journal_mended);
		r->mend.retry_us = 0;
		memset(r->mend.asked_us, 0, sizeof(r->mend.asked_us));
		r->changed = true;
	}
	paxlog_consensus_start(&r->consensus);
}
