// SPDX-License-Identifier: GPL-2.0
#include "wire/message.h"

#define FIELDS_MAX 7

#define AT(field) offsetof(struct paxlog_msg, field)

enum shape {
	CONTROL,
	CONTROL_DATA,
	BULK,
	BULK_DATA
};

static const struct layout {
	const char *name;
	enum shape shape;
	u8 fields[FIELDS_MAX + 1]; /* offsets in struct paxlog_msg, ended by 0 */
} layouts[PAXLOG_MSG_TYPES] = {
	[PAXLOG_MSG_PING] = { "PING", CONTROL, { AT(seq), AT(version) } },
	[PAXLOG_MSG_PONG] = { "PONG", CONTROL, { AT(seq), AT(version) } },
	[PAXLOG_MSG_REFUSE] = { "REFUSE", CONTROL, { AT(token), AT(result) } },
	[PAXLOG_MSG_JOIN] = { "JOIN", CONTROL_DATA, { AT(token) } },
	[PAXLOG_MSG_JOIN_REPLY] = { "JOIN_REPLY", CONTROL, { AT(token), AT(result), AT(total) } },
	[PAXLOG_MSG_FORWARD] = { "FORWARD", BULK_DATA },
	[PAXLOG_MSG_GET_BLOCKS] = { "GET_BLOCKS", CONTROL, { AT(token), AT(offset), AT(total) } },
	[PAXLOG_MSG_BLOCKS] = { "BLOCKS",
				BULK_DATA,
				{ AT(token), AT(offset), AT(total), AT(first.seq), AT(first.offset),
				  AT(tail) } },
	[PAXLOG_MSG_GET_STATE] = { "GET_STATE", CONTROL, { AT(token), AT(offset) } },
	[PAXLOG_MSG_STATE] = { "STATE",
			       BULK_DATA,
			       { AT(token), AT(offset), AT(total), AT(first.seq), AT(first.offset),
				 AT(tail) } },
	[PAXLOG_MSG_MEND] = { "MEND", CONTROL, { AT(offset), AT(last.term), AT(last.index) } },
	[PAXLOG_MSG_MEND_REPLY] = { "MEND_REPLY",
				    BULK_DATA,
				    { AT(prev.term), AT(prev.index), AT(last.term),
				      AT(last.index) } },
	[PAXLOG_MSG_ROSTER] = { "ROSTER", BULK_DATA },
	[PAXLOG_MSG_RENEW] = { "RENEW", CONTROL, { AT(token), AT(seq) } },
	[PAXLOG_MSG_RENEWED] = { "RENEWED", CONTROL, { AT(token), AT(seq) } },
	[PAXLOG_MSG_PROBE] = { "PROBE", BULK, { AT(token) } },
	[PAXLOG_MSG_PROBE_REPLY] = { "PROBE_REPLY", BULK, { AT(token), AT(seq) } },
	[PAXLOG_MSG_PREVOTE] = { "PREVOTE",
				 CONTROL,
				 { AT(term), AT(token), AT(last.term), AT(last.index) } },
	[PAXLOG_MSG_PREVOTE_REPLY] = { "PREVOTE_REPLY", CONTROL, { AT(term), AT(token) } },
	[PAXLOG_MSG_VOTE] = { "VOTE", CONTROL, { AT(term), AT(last.term), AT(last.index) } },
	[PAXLOG_MSG_VOTE_REPLY] = { "VOTE_REPLY",
				    CONTROL,
				    { AT(term), AT(last.term), AT(last.index) } },
	[PAXLOG_MSG_FETCH] = { "FETCH", CONTROL, { AT(term), AT(prev.term), AT(prev.index) } },
	[PAXLOG_MSG_FETCH_REPLY] = { "FETCH_REPLY",
				     BULK_DATA,
				     { AT(term), AT(prev.term), AT(prev.index), AT(last.term),
				       AT(last.index), AT(commit) } },
	[PAXLOG_MSG_APPEND] = { "APPEND",
				BULK_DATA,
				{ AT(term), AT(token), AT(prev.term), AT(prev.index),
				  AT(commit) } },
	[PAXLOG_MSG_APPEND_REPLY] = { "APPEND_REPLY",
				      BULK,
				      { AT(term), AT(token), AT(prev.term), AT(prev.index),
					AT(last.index) } },
	[PAXLOG_MSG_HEARTBEAT] = { "HEARTBEAT",
				   CONTROL,
				   { AT(term), AT(round), AT(prev.term), AT(prev.index), AT(commit),
				     AT(keep) } },
	[PAXLOG_MSG_HEARTBEAT_REPLY] = { "HEARTBEAT_REPLY",
					 CONTROL,
					 { AT(term), AT(round), AT(prev.index), AT(last.index) } },
	[PAXLOG_MSG_READ] = { "READ", CONTROL, { AT(term), AT(token) } },
	[PAXLOG_MSG_READ_REPLY] = { "READ_REPLY", CONTROL, { AT(term), AT(token), AT(commit) } },
	[PAXLOG_MSG_TRANSFER] = { "TRANSFER", CONTROL, { AT(term), AT(token) } },
	[PAXLOG_MSG_STAND] = { "STAND", CONTROL, { AT(term) } },
	[PAXLOG_MSG_MARK] = { "MARK", CONTROL, { AT(term), AT(prev.index) } },
};

static_assert(sizeof(struct paxlog_msg) <= 256);

static u32 fixed_size(const struct layout *layout)
{
	return sizeof(struct paxlog_msg_header) +
	       strlen((const char *)layout->fields) * sizeof(__le64);
}

static enum paxlog_lane lane_of(const struct layout *layout)
{
	return layout->shape >= BULK ? PAXLOG_LANE_BULK : PAXLOG_LANE_CONTROL;
}

struct paxlog_packet *paxlog_msg_encode(const struct paxlog_msg *msg, u64 peer)
{
	const struct layout *layout = &layouts[msg->type];
	struct paxlog_msg_header *header;
	struct paxlog_packet *packet;
	u8 *out;

	packet = paxlog_packet_alloc(peer, lane_of(layout), fixed_size(layout) + msg->size);
	if (!packet)
		return NULL;
	header = (void *)packet->data;
	*header = (struct paxlog_msg_header){
		.type = msg->type,
		.flags = msg->flags,
		.serial = cpu_to_le32(msg->serial),
		.from = cpu_to_le64(msg->from),
		.to = cpu_to_le64(msg->to),
		.run = cpu_to_le64(msg->run),
	};
	out = packet->data + sizeof(*header);
	for (const u8 *at = layout->fields; *at; at++, out += sizeof(__le64)) {
		__le64 value = cpu_to_le64(*(const u64 *)((const u8 *)msg + *at));

		memcpy(out, &value, sizeof(value));
	}
	if (msg->data)
		memcpy(out, msg->data, msg->size);
	return packet;
}

bool paxlog_msg_decode(const struct paxlog_packet *packet, struct paxlog_msg *msg)
{
	const struct paxlog_msg_header *header = (const void *)packet->data;
	const u8 *in = packet->data + sizeof(*header);
	const struct layout *layout;

	if (packet->size < sizeof(*header) || !header->type || header->type >= PAXLOG_MSG_TYPES ||
	    (header->flags & ~PAXLOG_MSG_FLAGS) || header->reserved || !header->from)
		return false;
	layout = &layouts[header->type];
	if (packet->size < fixed_size(layout) || packet->lane != lane_of(layout))
		return false;

	*msg = (struct paxlog_msg){
		.type = header->type,
		.flags = header->flags,
		.serial = le32_to_cpu(header->serial),
		.from = le64_to_cpu(header->from),
		.to = le64_to_cpu(header->to),
		.run = le64_to_cpu(header->run),
		.size = packet->size - fixed_size(layout),
	};
	for (const u8 *at = layout->fields; *at; at++, in += sizeof(__le64)) {
		__le64 value;

		memcpy(&value, in, sizeof(value));
		*(u64 *)((u8 *)msg + *at) = le64_to_cpu(value);
	}
	msg->data = in;
	return !msg->size || layout->shape == CONTROL_DATA || layout->shape == BULK_DATA;
}

const char *paxlog_msg_name(enum paxlog_msg_type type)
{
	return layouts[type].name;
}
