// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "wire/message.h"

#define PEER 9

KUNIT_DEFINE_ACTION_WRAPPER(free_packet, paxlog_buffer_free, void *);

static const struct paxlog_msg sample = {
	.flags = PAXLOG_MSG_REJECTED,
	.serial = 0x04030201,
	.from = 0x11,
	.to = 0x12,
	.run = 0x1400000013,
	.term = 0x21,
	.prev = { 0x22, 0x23 },
	.last = { 0x24, 0x25 },
	.commit = 0x2700000026,
	.round = 0x28,
	.keep = 0x29,
	.token = 0x2a,
	.result = 0x2b,
	.offset = 0x2c,
	.total = 0x2d,
	.first = { 0x2e, 0x2f },
	.tail = 0x30,
	.seq = 0x31,
};

static struct paxlog_packet *encode(struct kunit *test, const struct paxlog_msg *msg)
{
	struct paxlog_packet *packet = paxlog_msg_encode(msg, PEER);

	KUNIT_ASSERT_NOT_NULL(test, packet);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_packet, packet), 0);
	return packet;
}

static struct paxlog_packet *encode_sample(struct kunit *test, enum paxlog_msg_type type,
					   const char *data)
{
	struct paxlog_msg msg = sample;

	msg.type = type;
	msg.data = data;
	msg.size = strlen(data);
	return encode(test, &msg);
}

static void every_type_survives_a_round_trip(struct kunit *test)
{
	for (int type = PAXLOG_MSG_PING; type < PAXLOG_MSG_TYPES; type++) {
		struct paxlog_packet *packet = encode_sample(test, type, ""), *again;
		struct paxlog_msg msg;

		KUNIT_ASSERT_TRUE_MSG(test, paxlog_msg_decode(packet, &msg), "%s",
				      paxlog_msg_name(type));
		KUNIT_EXPECT_EQ(test, msg.type, type);
		KUNIT_EXPECT_EQ(test, msg.run, sample.run);
		KUNIT_EXPECT_EQ(test, msg.term, paxlog_msg_has_term(type) ? sample.term : 0);
		again = encode(test, &msg);
		KUNIT_ASSERT_EQ(test, again->size, packet->size);
		KUNIT_EXPECT_MEMEQ(test, &again->data[0], &packet->data[0], packet->size);
	}
}

static void an_append_has_these_bytes(struct kunit *test)
{
	static const char expected[] = "\x18\x01\0\0\x01\x02\x03\x04"
				       "\x11\0\0\0\0\0\0\0"
				       "\x12\0\0\0\0\0\0\0"
				       "\x13\0\0\0\x14\0\0\0"
				       "\x21\0\0\0\0\0\0\0"
				       "\x2a\0\0\0\0\0\0\0"
				       "\x22\0\0\0\0\0\0\0"
				       "\x23\0\0\0\0\0\0\0"
				       "\x26\0\0\0\x27\0\0\0"
				       "text";
	struct paxlog_packet *packet = encode_sample(test, PAXLOG_MSG_APPEND, "text");

	KUNIT_ASSERT_EQ(test, packet->size, sizeof(expected) - 1);
	KUNIT_EXPECT_MEMEQ(test, &packet->data[0], &expected[0], packet->size);
	KUNIT_EXPECT_EQ(test, packet->lane, PAXLOG_LANE_BULK);
	KUNIT_EXPECT_EQ(test, packet->peer, PEER);
}

static void a_short_packet_or_the_wrong_lane_is_refused(struct kunit *test)
{
	for (int type = PAXLOG_MSG_PING; type < PAXLOG_MSG_TYPES; type++) {
		struct paxlog_packet *packet = encode_sample(test, type, "");
		struct paxlog_msg msg;

		packet->lane = !packet->lane;
		KUNIT_EXPECT_FALSE(test, paxlog_msg_decode(packet, &msg));
		packet->lane = !packet->lane;
		while (packet->size--)
			KUNIT_ASSERT_FALSE(test, paxlog_msg_decode(packet, &msg));
	}
}

static void what_this_version_does_not_know_is_refused(struct kunit *test)
{
	static const struct {
		size_t at;
		u8 value;
	} changes[] = {
		{ offsetof(struct paxlog_msg_header, type), 0 },
		{ offsetof(struct paxlog_msg_header, type), PAXLOG_MSG_TYPES },
		{ offsetof(struct paxlog_msg_header, flags), 0x80 },
		{ offsetof(struct paxlog_msg_header, reserved), 1 },
		{ offsetof(struct paxlog_msg_header, from), 0 },
	};
	struct paxlog_msg msg;

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		struct paxlog_packet *packet = encode_sample(test, PAXLOG_MSG_VOTE, "");

		packet->data[changes[i].at] = changes[i].value;
		KUNIT_EXPECT_FALSE_MSG(test, paxlog_msg_decode(packet, &msg), "change %zu", i);
	}
	KUNIT_EXPECT_FALSE(test,
			   paxlog_msg_decode(encode_sample(test, PAXLOG_MSG_VOTE, "x"), &msg));
}

static struct kunit_case message_cases[] = { KUNIT_CASE(every_type_survives_a_round_trip),
					     KUNIT_CASE(an_append_has_these_bytes),
					     KUNIT_CASE(
						     a_short_packet_or_the_wrong_lane_is_refused),
					     KUNIT_CASE(what_this_version_does_not_know_is_refused),
					     {} };

static struct kunit_suite message_suite = {
	.name = "paxlog_message",
	.test_cases = message_cases,
};

kunit_test_suite(message_suite);
