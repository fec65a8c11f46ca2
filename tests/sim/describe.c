// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "describe.h"
#include "wire/message.h"

#define NAME_IN(names, index) name_in(names, ARRAY_SIZE(names), index)

static char text[1024];
static size_t length;

static const char *name_in(const char *const *names, size_t count, size_t index)
{
	return index < count && names[index] ? names[index] : "?";
}

const char *sim_result_name(enum paxlog_result result)
{
	static const char *const names[] = {
		[PAXLOG_OK] = "OK",
		[PAXLOG_UNCHANGED] = "UNCHANGED",
		[PAXLOG_UNKNOWN] = "UNKNOWN",
		[PAXLOG_NO_QUORUM] = "NO_QUORUM",
		[PAXLOG_DOWN] = "DOWN",
		[PAXLOG_DAMAGED] = "DAMAGED",
		[PAXLOG_DISK_FAILED] = "DISK_FAILED",
		[PAXLOG_NO_MEMORY] = "NO_MEMORY",
		[PAXLOG_MALFORMED] = "MALFORMED",
		[PAXLOG_FULL] = "FULL",
		[PAXLOG_CONDITION] = "CONDITION",
		[PAXLOG_REMOVED] = "REMOVED",
		[PAXLOG_SUPERSEDED] = "SUPERSEDED",
		[PAXLOG_BROKEN] = "BROKEN",
		[PAXLOG_NOT_FORMATTED] = "NOT_FORMATTED",
	};

	return result < ARRAY_SIZE(names) && names[result] ? names[result] :
							     paxlog_result_text(result);
}

const char *sim_op_name(enum paxlog_op op)
{
	static const char *const names[] = {
		[PAXLOG_OP_APPEND] = "APPEND",
		[PAXLOG_OP_APPEND_IF] = "APPEND_IF",
		[PAXLOG_OP_TRIM] = "TRIM",
		[PAXLOG_OP_SNAPSHOT_BEGIN] = "SNAPSHOT_BEGIN",
		[PAXLOG_OP_SNAPSHOT_PIECE] = "SNAPSHOT_PIECE",
		[PAXLOG_OP_SNAPSHOT_COMMIT] = "SNAPSHOT_COMMIT",
		[PAXLOG_OP_SET] = "SET",
		[PAXLOG_OP_MEMBER_ADD] = "MEMBER_ADD",
		[PAXLOG_OP_MEMBER_REMOVE] = "MEMBER_REMOVE",
		[PAXLOG_OP_MEMBER_REPLACE] = "MEMBER_REPLACE",
		[PAXLOG_OP_MEMBER_PROMOTE] = "MEMBER_PROMOTE",
		[PAXLOG_OP_MEMBER_ADDRESS] = "MEMBER_ADDRESS",
		[PAXLOG_OP_BARRIER] = "BARRIER",
		[PAXLOG_OP_TRANSFER] = "TRANSFER",
		[PAXLOG_OP_REPAIR] = "REPAIR",
		[PAXLOG_OP_VERIFY] = "VERIFY",
	};

	return NAME_IN(names, op);
}

static __printf(1, 2) const char *add(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	length += vsnprintf(text + length, sizeof(text) - length, format, arguments);
	length = min(length, sizeof(text) - 1);
	va_end(arguments);
	return text;
}

static void add_flag(const char *name, bool set)
{
	if (set)
		add(" %s", name);
}

static void add_number(const char *name, u64 value)
{
	if (value)
		add(" %s=%llu", name, value);
}

static void add_point(const char *name, struct paxlog_point point)
{
	if (point.term || point.index)
		add(" %s=%llx:%llu", name, point.term, point.index);
}

const char *sim_describe_io(const struct paxlog_io *io)
{
	static const char *const names[] = { "read", "write", "write-fua" };

	length = 0;
	if (io->op == PAXLOG_IO_FLUSH)
		return "flush";
	return add("%s %llu+%u", NAME_IN(names, io->op), io->block, io->count);
}

const char *sim_describe_view(const struct paxlog_view *view)
{
	length = 0;
	add("first=%llu@%llu next=%llu@%llu tail=%llu", view->first.seq, view->first.offset,
	    view->next.seq, view->next.offset, view->tail);
	if (view->snapshot.end)
		add(" snapshot=%llu@%llu..%llu", view->snapshot.through, view->snapshot.start,
		    view->snapshot.end);
	return text;
}

static void add_member(const struct paxlog_member_status *member)
{
	static const char *const standings[] = {
		"invited", "joining", "learner", "follower", "candidate", "leader", "leaving",
	};

	add("%s", NAME_IN(standings, member->standing));
	add_flag("superseded", member->superseded);
	add_flag("relayed", member->relayed);
}

const char *sim_describe_status(const struct paxlog_status *status)
{
	static const char *const phases[] = { "asking", "loading", "running", "stopping",
					      "stopped" };

	length = 0;
	add("%s ", NAME_IN(phases, status->phase));
	if (status->stopped_by)
		add("(%s) ", sim_result_name(status->stopped_by));
	add_member(&status->self);
	add(" term=%llx leader=%c last=%llu commit=%llu applied=%llu", status->term,
	    sim_letter_of(status->leader), status->last_index, status->commit_index,
	    status->applied_index);
	add_flag("no-quorum", !status->quorum);
	add_flag("changing", status->changing);
	add_flag("full", status->full);
	add_flag("disk-stalled", status->disk_stalled);
	add_flag("journal-damaged", status->journal_damaged);
	add_number("damaged-ranges", status->damage_count);
	add_number("catching-up", status->catch_up_total);
	for (const struct paxlog_member_status *peer = status->peers;
	     peer < status->peers + status->peer_count; peer++) {
		add(" [%s ", peer->name);
		add_member(peer);
		add(peer->connected ? "]" : " silent]");
	}
	return text;
}

const char *sim_describe_request(const struct sim_request *request)
{
	const struct sim_condition *condition = &request->condition;
	const struct paxlog_op_set *set = request->core.body;
	const struct paxlog_op_trim *trim = request->core.body;
	u32 size = request->core.size;

	length = 0;
	add("%s", sim_op_name(request->op));
	add_number("entries", request->count);
	add_number("bytes", size);
	if (condition->if_last)
		add(" if-last=%llu", condition->last);
	add_number("producer", condition->producer);
	add_number("seq", condition->producer_seq);
	if (request->op == PAXLOG_OP_TRANSFER)
		add(" to %c", sim_letter_of(request->core.value));
	if (request->op == PAXLOG_OP_REPAIR)
		add(" block %llu", request->core.value);
	if (request->op == PAXLOG_OP_SET && size == sizeof(*set))
		add(" setting %u to %llu", set->setting, le64_to_cpu(set->value));
	if (request->op == PAXLOG_OP_TRIM && size == sizeof(*trim))
		add(" before %llu%s", le64_to_cpu(trim->seq), trim->force ? " by force" : "");
	if (request->op >= PAXLOG_OP_MEMBER_ADD && request->op <= PAXLOG_OP_MEMBER_ADDRESS &&
	    size == sizeof(struct paxlog_op_member))
		add(" %.*s", PAXLOG_NAME_SIZE, (const char *)request->core.body);
	return text;
}

const char *sim_describe_packet(const struct paxlog_packet *packet)
{
	static const char *const flags[] = { "rejected", "behind", "busy", "unfit", "abstain" };
	struct paxlog_msg msg;

	length = 0;
	if (!paxlog_msg_decode(packet, &msg))
		return add("%u malformed bytes", packet->size);
	add("%s", paxlog_msg_name(msg.type));
	if (msg.from != packet->peer && msg.to != packet->peer)
		add(" from %c for %c", sim_letter_of(msg.from), sim_letter_of(msg.to));
	for (u32 i = 0; i < ARRAY_SIZE(flags); i++)
		add_flag(flags[i], msg.flags & BIT(i));
	if (msg.term)
		add(" term=%llx", msg.term);
	add_point("prev", msg.prev);
	add_point("last", msg.last);
	add_number("commit", msg.commit);
	add_number("round", msg.round);
	add_number("keep", msg.keep);
	add_number("token", msg.token % 10000);
	add_number("offset", msg.offset);
	add_number("total", msg.total);
	add_number("first", msg.first.seq);
	add_number("tail", msg.tail);
	add_number("seq", msg.seq);
	add_number("bytes", msg.size);
	if (msg.result)
		add(" %s", sim_result_name(msg.result));
	return text;
}
