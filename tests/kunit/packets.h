/* SPDX-License-Identifier: GPL-2.0 */
/* Packets whose bytes follow from their size, for the transport's tests. */
#ifndef _PAXLOG_TESTS_KUNIT_PACKETS_H
#define _PAXLOG_TESTS_KUNIT_PACKETS_H

#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/xxhash.h>

#include "base/packet.h"

static inline struct paxlog_packet *make_packet(struct kunit *test, u64 peer, enum paxlog_lane lane,
						u32 size)
{
	struct paxlog_packet *packet = paxlog_packet_alloc(peer, lane, size);
	struct rnd_state random;

	KUNIT_ASSERT_NOT_NULL(test, packet);
	prandom_seed_state(&random, size);
	prandom_bytes_state(&random, packet->data, size);
	return packet;
}

/* Takes the first packet off @packets. */
static inline void expect_packet(struct kunit *test, struct list_head *packets, u64 peer,
				 enum paxlog_lane lane, u32 size)
{
	struct paxlog_packet *packet, *expected;

	KUNIT_ASSERT_FALSE_MSG(test, list_empty(packets), "no packet of %u bytes", size);
	packet = list_first_entry(packets, struct paxlog_packet, link);
	expected = make_packet(test, peer, lane, size);
	KUNIT_EXPECT_EQ(test, packet->peer, peer);
	KUNIT_EXPECT_EQ(test, packet->lane, lane);
	KUNIT_EXPECT_EQ(test, packet->size, size);
	KUNIT_EXPECT_EQ(test, xxh64(packet->data, packet->size, 0), xxh64(expected->data, size, 0));
	list_del(&packet->link);
	paxlog_buffer_free(packet);
	paxlog_buffer_free(expected);
}

static inline void free_packets(struct list_head *packets)
{
	struct paxlog_packet *packet, *next;

	list_for_each_entry_safe(packet, next, packets, link)
		paxlog_buffer_free(packet);
	INIT_LIST_HEAD(packets);
}

#endif
