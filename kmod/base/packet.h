/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_BASE_PACKET_H
#define _PAXLOG_BASE_PACKET_H

#include "base/buffer.h"
#include "base/types.h"

#define PAXLOG_PACKET_MAX (PAXLOG_ENTRY_MAX + (64 << 10))
#define PAXLOG_CONTROL_PACKET_MAX 1024

/* Each lane is a connection of its own, so that heartbeats never queue behind data. */
enum paxlog_lane {
	PAXLOG_LANE_CONTROL,
	PAXLOG_LANE_BULK,
	PAXLOG_LANES,
};

/* One encoded message, opaque to the transport. Its holder owns it, as a paxlog buffer. */
struct paxlog_packet {
	struct list_head link;
	u64 peer; /* the identity at the other end of the connection */
	u32 size;
	enum paxlog_lane lane;
	u8 data[];
};

static inline struct paxlog_packet *paxlog_packet_alloc(u64 peer, enum paxlog_lane lane, u32 size)
{
	struct paxlog_packet *packet = paxlog_buffer_alloc(sizeof(*packet) + size);

	if (packet) {
		packet->peer = peer;
		packet->size = size;
		packet->lane = lane;
	}
	return packet;
}

#endif
