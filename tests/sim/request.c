// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "describe.h"
#include "history.h"
#include "payload.h"
#include "request.h"

#define LATE_US (100 * SIM_MS)

struct piece {
	struct paxlog_op_snapshot_piece op;
	struct paxlog_record_header header;
	u8 data[];
} __packed;

u64 sim_timeout_us;

static struct sim_request **requests;
static u32 request_count;

void sim_requests_reset(void)
{
	while (request_count)
		free(requests[--request_count]);
	sim_timeout_us = 10 * SIM_SECOND;
}

struct sim_request *sim_request_find(u32 id)
{
	return id && id <= request_count ? requests[id - 1] : nullptr;
}

u32 sim_request_count(void)
{
	return request_count;
}

static struct sim_request *create(struct sim_node *node, enum paxlog_op op, u32 entries)
{
	struct sim_request *request = sim_zalloc(sizeof(*request) + entries * sizeof(u32));

	sim_require(node->replica, node, "gets a request while down");
	requests = sim_grow(requests, request_count, sizeof(struct sim_request *));
	requests[request_count++] = request;
	request->id = request_count;
	request->node = node;
	request->op = op;
	request->count = entries;
	return request;
}

/* Takes @body. */
static struct sim_request *launch(struct sim_request *request, void *body, u32 size)
{
	struct sim_node *node = request->node;

	request->core.op = request->op;
	request->core.body = body;
	request->core.size = size;
	request->core.deadline_us = sim_timeout_us ? sim_clock(node) + sim_timeout_us : U64_MAX;
	request->last_at_start = sim_history_last();
	sim_trace(node, "asks #%u %s", request->id, sim_describe_request(request));
	list_add_tail(&request->link, &node->pending);
	sim_node_post_request(node, &request->core);
	return request;
}

struct sim_request *sim_submit(struct sim_node *node, enum paxlog_op op, const void *body, u32 size)
{
	return launch(create(node, op, 0), size ? memcpy(sim_alloc(size), body, size) : nullptr,
		      size);
}

static struct sim_request *submit_value(struct sim_node *node, enum paxlog_op op, u64 value)
{
	struct sim_request *request = create(node, op, 0);

	request->core.value = value;
	return launch(request, nullptr, 0);
}

static void encode_condition(struct paxlog_op_condition *op, const struct sim_condition *condition)
{
	*op = (struct paxlog_op_condition){
		.flags = cpu_to_le64((condition->if_last ? PAXLOG_IF_LAST : 0) |
				     (condition->producer ? PAXLOG_IF_PRODUCER : 0)),
		.last = cpu_to_le64(condition->last),
		.producer_seq = cpu_to_le64(condition->producer_seq),
		.producer_since = cpu_to_le64(condition->producer_since),
	};
	if (condition->producer)
		snprintf(op->producer, sizeof(op->producer), "producer-%u", condition->producer);
}

struct sim_request *sim_append_batch(struct sim_node *node, const u32 *sizes, u32 count,
				     const struct sim_condition *condition)
{
	enum paxlog_op op = condition ? PAXLOG_OP_APPEND_IF : PAXLOG_OP_APPEND;
	u32 at = condition ? sizeof(struct paxlog_op_condition) : 0, size = at;
	struct sim_request *request = create(node, op, count);
	void *body;

	sim_require(sizes[0] >= SIM_ENTRY_MIN, node, "an entry of %u bytes has no number",
		    sizes[0]);
	for (u32 i = 0; i < count; i++)
		size += sizeof(struct paxlog_record_header) + sizes[i];
	body = sim_alloc(size);
	if (condition) {
		request->condition = *condition;
		encode_condition(body, condition);
	}
	for (u32 i = 0; i < count; i++) {
		request->sizes[i] = sizes[i];
		paxlog_record_init(body + at, PAXLOG_RECORD_ENTRY, sizes[i]);
		at += sizeof(struct paxlog_record_header);
		sim_payload_fill(body + at, request->id, i, sizes[i]);
		at += sizes[i];
	}
	return launch(request, body, size);
}

struct sim_request *sim_append(struct sim_node *node, u32 size)
{
	return sim_append_batch(node, &size, 1, nullptr);
}

struct sim_request *sim_barrier(struct sim_node *node)
{
	return submit_value(node, PAXLOG_OP_BARRIER, 0);
}

struct sim_request *sim_trim(struct sim_node *node, u64 seq, bool force)
{
	return sim_trim_at(node, seq, sim_history_offset(seq), force);
}

struct sim_request *sim_trim_at(struct sim_node *node, u64 seq, u64 offset, bool force)
{
	struct paxlog_op_trim op = { cpu_to_le64(seq), cpu_to_le64(offset), force };

	sim_history_allow_trim(seq);
	return sim_submit(node, PAXLOG_OP_TRIM, &op, sizeof(op));
}

struct sim_request *sim_set(struct sim_node *node, enum paxlog_setting setting, u64 value)
{
	struct paxlog_op_set op = { cpu_to_le64(value), setting };

	if (value &&
	    (setting == PAXLOG_SETTING_RETAIN_BYTES || setting == PAXLOG_SETTING_RETAIN_MS))
		sim_history_allow_trim(U64_MAX);
	return sim_submit(node, PAXLOG_OP_SET, &op, sizeof(op));
}

struct sim_request *sim_transfer(struct sim_node *node, const struct sim_node *to)
{
	return submit_value(node, PAXLOG_OP_TRANSFER, to ? to->params.id : 0);
}

struct sim_request *sim_repair(struct sim_node *node, u64 archive_block)
{
	return submit_value(node, PAXLOG_OP_REPAIR, archive_block);
}

struct sim_request *sim_verify(struct sim_node *node)
{
	return submit_value(node, PAXLOG_OP_VERIFY, 0);
}

struct sim_request *sim_member(struct sim_node *node, enum paxlog_op op,
			       const struct sim_node *member, enum paxlog_duty duty)
{
	struct paxlog_op_member body = { .addr = member->params.addr, .duty = duty };

	memcpy(body.name, member->params.name, sizeof(body.name));
	if (op == PAXLOG_OP_MEMBER_REMOVE || op == PAXLOG_OP_MEMBER_REPLACE) {
		sim_for_each_node(named) {
			if (strcmp(named->params.name, body.name))
				continue;
			sim_excuse(named, PAXLOG_REMOVED);
			sim_excuse(named, PAXLOG_TOKEN_REVOKED);
		}
	}
	return sim_submit(node, op, &body, sizeof(body));
}

struct sim_request *sim_snapshot_begin(struct sim_node *node, const struct sim_save *save)
{
	struct paxlog_op_snapshot_begin op = { cpu_to_le64(save->through),
					       cpu_to_le64(save->size) };

	return sim_submit(node, PAXLOG_OP_SNAPSHOT_BEGIN, &op, sizeof(op));
}

struct sim_request *sim_snapshot_piece(struct sim_node *node, const struct sim_save *save,
				       u64 offset, u32 size)
{
	struct piece *body = sim_alloc(sizeof(*body) + size);

	body->op.ticket = cpu_to_le64(save->ticket);
	body->op.offset = cpu_to_le64(offset);
	paxlog_record_init(&body->header, PAXLOG_RECORD_SNAPSHOT, size);
	memcpy(body->data, sim_payload_snapshot(save->through, save->size, offset), size);
	return launch(create(node, PAXLOG_OP_SNAPSHOT_PIECE, 0), body, sizeof(*body) + size);
}

struct sim_request *sim_snapshot_commit(struct sim_node *node, const struct sim_save *save)
{
	struct paxlog_op_snapshot_piece op = { cpu_to_le64(save->ticket), cpu_to_le64(save->size) };

	sim_history_allow_snapshot(save->through, save->size);
	return sim_submit(node, PAXLOG_OP_SNAPSHOT_COMMIT, &op, sizeof(op));
}

/* At once, so that a sanitizer sees any later use. */
static void release_body(struct sim_request *request)
{
	free((void *)request->core.body);
	request->core.body = nullptr;
}

void sim_request_returned(struct sim_node *node, struct paxlog_request *core)
{
	struct sim_request *request = container_of(core, struct sim_request, core);

	sim_require(!request->returned, node, "completes #%u twice", request->id);
	request->returned = true;
	request->shown_at_end = node->has_view ? node->view.next.seq - 1 : 0;
	release_body(request);
	list_move_tail(&request->link, &node->completed);
}

static void then_due(void *object, u64 unused)
{
	struct sim_request *request = object;

	request->then(request);
}

static void finish(struct sim_request *request, enum paxlog_result result, u64 value)
{
	list_del(&request->link);
	request->done = true;
	request->result = result;
	request->value = value;
	sim_trace(request->node, "answers #%u %s: %s %llu", request->id, sim_op_name(request->op),
		  sim_result_name(result), value);
	if (request->then)
		sim_after(0, then_due, request, 0);
}

void sim_requests_settle(struct sim_node *node)
{
	struct sim_request *request, *next;

	list_for_each_entry_safe(request, next, &node->completed, link) {
		finish(request, request->core.result, request->core.value);
		sim_history_check_outcome(request);
	}
	request = list_first_entry_or_null(&node->pending, struct sim_request, link);
	if (request && sim_clock(node) > request->core.deadline_us)
		sim_require(sim_clock(node) - request->core.deadline_us < LATE_US, node,
			    "leaves #%u %s waiting past its deadline", request->id,
			    sim_op_name(request->op));
}

void sim_requests_abandon(struct sim_node *node)
{
	struct sim_request *request, *next;

	list_for_each_entry_safe(request, next, &node->pending, link) {
		release_body(request);
		finish(request, PAXLOG_UNKNOWN, 0);
	}
}
