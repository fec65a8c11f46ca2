/* SPDX-License-Identifier: GPL-2.0 */
/* A packet is this header, then the type's fields as __le64, then the type's data if it has any. */
#ifndef _PAXLOG_WIRE_MESSAGE_H
#define _PAXLOG_WIRE_MESSAGE_H

#include "base/msg.h"
#include "base/packet.h"

struct paxlog_msg_header {
	u8 type;
	u8 flags;
	__le16 reserved; /* 0 */
	__le32 serial;
	__le64 from;
	__le64 to; /* not the connection's own end, when a member relays */
	__le64 run;
} __packed;

static_assert(sizeof(struct paxlog_msg_header) == 32);

/*
 * Returns a packet for @peer, or NULL without memory. With no @msg->data, the caller fills in the
 * packet's last @msg->size bytes.
 */
struct paxlog_packet *paxlog_msg_encode(const struct paxlog_msg *msg, u64 peer);
/* Returns false for anything malformed. @msg->data points into the packet. */
bool paxlog_msg_decode(const struct paxlog_packet *packet, struct paxlog_msg *msg);
const char *paxlog_msg_name(enum paxlog_msg_type type);

#endif
