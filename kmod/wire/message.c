// SPDX-License-Identifier: GPL-2.0
#include "wire/message.h"

#define FIELDS_MAX 7

#define AT(field) offsetof(struct paxlog_msg, field)
#define PREV AT(prev.term), AT(prev.index)
#define LAST AT(last.term), AT(last.index)
#define FLOOR AT(first.seq), AT(first.offset), AT(tail)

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
#define LAYOUT(type, shape, ...) [PAXLOG_MSG_##type] = { #type, shape, { __VA_ARGS__ } }
	LAYOUT(PING, CONTROL, AT(seq), AT(version)),
	LAYOUT(PONG, CONTROL, AT(seq), AT(version)),
	LAYOUT(REFUSE, CONTROL, AT(token), AT(result)),
	LAYOUT(JOIN, CONTROL_DATA, AT(token)),
	LAYOUT(JOIN_REPLY, CONTROL, AT(token), AT(result), AT(total)),
	LAYOUT(FORWARD, BULK_DATA, 0),
	LAYOUT(GET_BLOCKS, CONTROL, AT(token), AT(offset), AT(total)),
	LAYOUT(BLOCKS, BULK_DATA, AT(token), AT(offset), AT(total), FLOOR),
	LAYOUT(GET_STATE, CONTROL, AT(token), AT(offset)),
	LAYOUT(STATE, BULK_DATA, AT(token), AT(offset), AT(total), FLOOR),
	LAYOUT(MEND, CONTROL, AT(offset), LAST),
	LAYOUT(MEND_REPLY, BULK_DATA, PREV, LAST),
	LAYOUT(ROSTER, BULK_DATA, 0),
	LAYOUT(RENEW, CONTROL, AT(token), AT(seq)),
	LAYOUT(RENEWED, CONTROL, AT(token), AT(seq)),
	LAYOUT(PREVOTE, CONTROL, AT(term), AT(token), LAST),
	LAYOUT(PREVOTE_REPLY, CONTROL, AT(term), AT(token)),
	LAYOUT(VOTE, CONTROL, AT(term), LAST),
	LAYOUT(VOTE_REPLY, CONTROL, AT(term), LAST),
	LAYOUT(FETCH, CONTROL, AT(term), PREV),
	LAYOUT(FETCH_REPLY, BULK_DATA, AT(term), PREV, LAST, AT(commit)),
	LAYOUT(APPEND, BULK_DATA, AT(term), AT(token), PREV, AT(commit)),
	LAYOUT(APPEND_REPLY, BULK, AT(term), AT(token), PREV, AT(last.index)),
	LAYOUT(HEARTBEAT, CONTROL, AT(term), AT(round), PREV, AT(commit), AT(keep)),
	LAYOUT(HEARTBEAT_REPLY, CONTROL, AT(term), AT(round), AT(prev.index), AT(last.index)),
	LAYOUT(READ, CONTROL, AT(term), AT(token)),
	LAYOUT(READ_REPLY, CONTROL, AT(term), AT(token), AT(commit)),
	LAYOUT(TRANSFER, CONTROL, AT(term), AT(token)),
	LAYOUT(STAND, CONTROL, AT(term)),
	LAYOUT(MARK, CONTROL, AT(term), AT(prev.index)),
#undef LAYOUT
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
