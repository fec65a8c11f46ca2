// SPDX-License-Identifier: GPL-2.0
/* The input is one packet. Whatever decodes must encode to the same bytes. */
#include "fuzz.h"
#include "wire/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int lane = 0; lane < PAXLOG_LANES; lane++) {
		struct paxlog_packet *packet = paxlog_packet_alloc(1, lane, size), *again;
		struct paxlog_msg msg;

		memcpy(packet->data, data, size);
		if (paxlog_msg_decode(packet, &msg)) {
			again = paxlog_msg_encode(&msg, 1);
			assert(again->lane == lane && again->size == size);
			assert(!memcmp(again->data, data, size));
			kvfree(again);
		}
		kvfree(packet);
	}
	return 0;
}
