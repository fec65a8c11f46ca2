// SPDX-License-Identifier: GPL-2.0
/* A request's way in and out, and its deadline. */
#include "consensus/quorum.h"
#include "replica/internal.h"

void paxlog_request_finish(struct paxlog_replica *r, struct paxlog_request *request,
			   enum paxlog_result result)
{
	request->result = result;
	list_del(&request->link);
	if (request->op == PAXLOG_OP_FENCE && result == PAXLOG_QUEUED)
		list_add_tail(&request->link, &r->fences);
	else if (request->done)
		request->done(r, request);
	else
		list_add_tail(&request->link, &r->done);
}

u64 paxlog_requests_expire(struct paxlog_replica *r, struct list_head *list, u64 time_us,
			   enum paxlog_result result)
{
	struct paxlog_request *request, *next;
	u64 bytes = 0;

	list_for_each_entry_safe(request, next, list, link) {
		if (request->deadline_us > time_us) {
			r->expiry_us = min(r->expiry_us, request->deadline_us);
			continue;
		}
		bytes += request->size;
		paxlog_request_finish(r, request, result);
	}
	return bytes;
}

void paxlog_requests_expire_all(struct paxlog_replica *r, u64 time_us, enum paxlog_result why)
{
	bool late = why == PAXLOG_NO_QUORUM;

	r->expiry_us = U64_MAX;
	paxlog_forward_expire(r, time_us, why);
	paxlog_requests_expire(r, &r->fences, time_us, PAXLOG_UNKNOWN);
	paxlog_requests_expire(r, &r->barriers.waiting, time_us, why);
	paxlog_requests_expire(r, &r->barriers.asked, time_us, why);
	paxlog_requests_expire(r, &r->barriers.confirmed, time_us, why);
	paxlog_requests_expire(r, &r->transfers, time_us, late ? PAXLOG_TRANSFER_FAILED : why);
	paxlog_requests_expire(r, &r->scrub.repairs, time_us, late ? PAXLOG_DAMAGED : why);
	paxlog_requests_expire(r, &r->scrub.verifies, time_us, late ? PAXLOG_UNKNOWN : why);
	paxlog_requests_expire(r, &r->scrub.verifying, time_us, late ? PAXLOG_UNKNOWN : why);
}

/* Only this member can say who is connected, so this is judged here and not by the machine. */
static bool would_lose_quorum(const struct paxlog_replica *r, const struct paxlog_request *request)
{
	const struct paxlog_op_member *args = request->body;
	struct paxlog_config after = r->consensus.config;
	int slot;

	if ((request->op != PAXLOG_OP_MEMBER_REMOVE && request->op != PAXLOG_OP_MEMBER_REPLACE) ||
	    request->size != sizeof(*args) || !r->consensus.leader)
		return false;
	slot = paxlog_roster_by_name(&r->machine->roster, args->name);
	if (slot < 0 || !(le16_to_cpu(after.voters) & BIT(slot)))
		return false;
	after.voters &= r->wanted.voters & ~cpu_to_le16(BIT(slot));
	after.old_voters = 0;
	return !(after.voters & ~after.witnesses) ||
	       !paxlog_quorum_has(&after, paxlog_status_connected(r));
}

static struct list_head *queue_of(struct paxlog_replica *r, enum paxlog_op op)
{
	switch (op) {
	case PAXLOG_OP_BARRIER:
		return &r->barriers.waiting;
	case PAXLOG_OP_TRANSFER:
		return &r->transfers;
	case PAXLOG_OP_REPAIR:
		return &r->scrub.repairs;
	case PAXLOG_OP_VERIFY:
		return &r->scrub.verifies;
	default:
		return &r->forward.waiting;
	}
}

void paxlog_request_start(struct paxlog_replica *r, struct paxlog_request *request)
{
	struct list_head *queue = queue_of(r, request->op);

	request->number = 0;
	list_add_tail(&request->link, queue);
	if (would_lose_quorum(r, request)) {
		paxlog_request_finish(r, request, PAXLOG_WOULD_LOSE_QUORUM);
		return;
	}
	if (queue == &r->forward.waiting)
		r->forward.waiting_bytes += request->size;
	r->expiry_us = min(r->expiry_us, request->deadline_us);
}

void paxlog_request_own(struct paxlog_replica *r, struct paxlog_request *request, enum paxlog_op op,
			const void *body, u32 size,
			void (*done)(struct paxlog_replica *r, struct paxlog_request *request))
{
	*request = (struct paxlog_request){
		.body = body,
		.size = size,
		.op = op,
		.deadline_us = U64_MAX,
		.done = done,
	};
	paxlog_request_start(r, request);
}

void paxlog_replica_submit(struct paxlog_replica *r, struct paxlog_request *request)
{
	request->done = NULL;
	if (r->consensus.witness && request->op <= PAXLOG_OP_BARRIER) {
		request->result = PAXLOG_IS_WITNESS;
		list_add_tail(&request->link, &r->done);
		return;
	}
	paxlog_request_start(r, request);
}
