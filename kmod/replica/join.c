// SPDX-License-Identifier: GPL-2.0
/*
 * Using a token. The joiner asks any member to put its identity through the log: first as a dry
 * run, before it touches its disk, and then for real, once the identity is durable.
 */
#include "replica/internal.h"

#define RETRY_US (500 * USEC_PER_MSEC)
#define SPONSOR_WAIT_US (2 * USEC_PER_SEC)

void paxlog_join_run(struct paxlog_replica *r)
{
	const struct paxlog_super *super = &r->store.super;
	struct paxlog_op_bind bind = {
		.id = super->id,
		.room = cpu_to_le64(r->store.layout.room),
		.tail_max = super->tail_max,
		.locks_max = cpu_to_le32(r->store.layout.locks_max),
		.serial = super->serial,
		.dry_run = r->phase == PAXLOG_PHASE_ASKING,
	};
	struct paxlog_msg msg = {
		.type = PAXLOG_MSG_JOIN,
		.token = r->run,
		.data = &bind,
		.size = sizeof(bind),
	};
	u64 sponsor;

	if (r->slot >= 0 || r->join.admitted || !paxlog_due(r, r->join.retry_us))
		return;
	r->join.retry_us = paxlog_after(r, RETRY_US);
	sponsor = paxlog_contacts_cycle(r, &r->join.turn);
	if (sponsor)
		paxlog_router_send(r, sponsor, &msg);
}

void paxlog_join_on_reply(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	if (msg->token != r->run || r->slot >= 0 || msg->result >= PAXLOG_RESULTS)
		return;
	if (paxlog_result_errno(msg->result)) {
		paxlog_replica_halt(r, msg->result);
	} else if (r->phase == PAXLOG_PHASE_ASKING) {
		r->join.retry_us = 0;
		if (msg->total == PAXLOG_DUTY_WITNESS)
			r->store.super.flags |= cpu_to_le32(PAXLOG_SUPER_WITNESS);
		paxlog_startup_format(r);
	} else {
		r->join.admitted = true;
		r->router.ping_us = 0;
	}
}

static void sponsored(struct paxlog_replica *r, struct paxlog_request *request)
{
	struct paxlog_sponsored *join = container_of(request, struct paxlog_sponsored, request);
	struct paxlog_msg reply = {
		.type = PAXLOG_MSG_JOIN_REPLY,
		.token = join->token,
		.result = request->result,
		.total = request->value,
	};

	join->busy = false;
	if (r->phase == PAXLOG_PHASE_RUNNING && request->result != PAXLOG_UNKNOWN &&
	    request->result != PAXLOG_NO_QUORUM)
		paxlog_router_send(r, le64_to_cpu(join->bind.id), &reply);
}

void paxlog_join_on_request(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	const struct paxlog_op_bind *bind = msg->data;
	struct paxlog_sponsored *join = NULL;

	if (r->consensus.witness || msg->size != sizeof(*bind) ||
	    le64_to_cpu(bind->id) != msg->from)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(r->join.sponsored); i++) {
		struct paxlog_sponsored *other = &r->join.sponsored[i];

		if (!other->busy)
			join = other;
		else if (other->token == msg->token)
			return;
	}
	if (!join)
		return;
	*join = (struct paxlog_sponsored){
		.request = {
			.body = &join->bind,
			.size = sizeof(join->bind),
			.op = PAXLOG_OP_MEMBER_BIND,
			.deadline_us = r->now_us + SPONSOR_WAIT_US,
			.done = sponsored,
		},
		.bind = *bind,
		.token = msg->token,
		.busy = true,
	};
	paxlog_request_start(r, &join->request);
}
