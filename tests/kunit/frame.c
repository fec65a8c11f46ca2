// SPDX-License-Identifier: GPL-2.0
#include "tests/kunit/packets.h"
#include "wire/frame.h"

#define PEER 5
#define CONTROL_ROOM 4064 /* the plaintext of a full control frame */

static const struct paxlog_cipher cipher = { .key = { 1, 2, 3 } };

/* A writer, the bytes that it has put out, and a reader. */
struct pipe {
	enum paxlog_lane lane;
	struct paxlog_frame_writer writer;
	struct paxlog_frame_reader reader;
	struct list_head packets;
	u32 size;
	u8 wire[2 * PAXLOG_PACKET_MAX];
};

static void restart_reader(struct kunit *test, struct pipe *p)
{
	free_packets(&p->packets);
	paxlog_frame_reader_destroy(&p->reader);
	KUNIT_ASSERT_EQ(test, paxlog_frame_reader_init(&p->reader, p->lane, PEER, &cipher), 0);
}

static struct pipe *restart(struct kunit *test, enum paxlog_lane lane)
{
	struct pipe *p = test->priv;

	p->lane = lane;
	p->size = 0;
	paxlog_frame_writer_destroy(&p->writer);
	KUNIT_ASSERT_EQ(test, paxlog_frame_writer_init(&p->writer, lane, &cipher), 0);
	restart_reader(test, p);
	return p;
}

static int pipe_init(struct kunit *test)
{
	struct pipe *p = kvzalloc(sizeof(*p), GFP_KERNEL);

	if (!p)
		return -ENOMEM;
	test->priv = p;
	INIT_LIST_HEAD(&p->packets);
	return paxlog_frame_writer_init(&p->writer, PAXLOG_LANE_CONTROL, &cipher);
}

static void pipe_exit(struct kunit *test)
{
	struct pipe *p = test->priv;

	if (!p)
		return;
	free_packets(&p->packets);
	paxlog_frame_reader_destroy(&p->reader);
	paxlog_frame_writer_destroy(&p->writer);
	kvfree(p);
}

/* Queues the packets, then takes the output at most @step bytes at a time. */
static void write_packets(struct kunit *test, struct pipe *p, const u32 *sizes, u32 count, u32 step)
{
	u32 i, size;
	u8 *data;

	for (i = 0; i < count; i++) {
		struct paxlog_packet *packet = make_packet(test, PEER, p->lane, sizes[i]);

		KUNIT_ASSERT_EQ(test, paxlog_frame_queue(&p->writer, packet), 0);
	}
	while ((size = min(paxlog_frame_output(&p->writer, &data), step))) {
		memcpy(p->wire + p->size, data, size);
		p->size += size;
		paxlog_frame_sent(&p->writer, size);
	}
	KUNIT_EXPECT_EQ(test, p->writer.queued_bytes, 0);
}

/* Gives the reader part of the wire. Returns the number of frames, or an error. */
static int feed(struct pipe *p, u32 from, u32 to)
{
	int total = 0, frames;
	u32 size;
	u8 *data;

	for (; from < to; from += size) {
		size = min(paxlog_frame_space(&p->reader, &data), to - from);
		memcpy(data, p->wire + from, size);
		frames = paxlog_frame_received(&p->reader, size, &p->packets);
		if (frames < 0)
			return frames;
		total += frames;
	}
	return total;
}

static void expect_packets(struct kunit *test, struct pipe *p, const u32 *sizes, u32 count)
{
	u32 i;

	for (i = 0; i < count; i++)
		expect_packet(test, &p->packets, PEER, p->lane, sizes[i]);
	KUNIT_EXPECT_TRUE(test, list_empty(&p->packets));
}

static const u32 small[] = { 1, 32, 7, 3 };

/* Two frames of two packets each. Returns the size of the first. */
static u32 write_small(struct kunit *test, struct pipe *p)
{
	u32 first;

	write_packets(test, p, small, 2, 1);
	first = p->size;
	write_packets(test, p, small + 2, 2, 1);
	return first;
}

static void packets_survive_a_split_at_every_byte(struct kunit *test)
{
	struct pipe *p = restart(test, PAXLOG_LANE_CONTROL);
	u32 i;

	write_small(test, p);
	for (i = 0; i <= p->size; i++) {
		int frames;

		restart_reader(test, p);
		frames = feed(p, 0, i);
		KUNIT_ASSERT_EQ(test, frames + feed(p, i, p->size), 2);
		expect_packets(test, p, small, ARRAY_SIZE(small));
	}
	restart_reader(test, p);
	for (i = 0; i < p->size; i++)
		KUNIT_ASSERT_GE(test, feed(p, i, i + 1), 0);
	expect_packets(test, p, small, ARRAY_SIZE(small));
}

static void a_packet_may_end_anywhere_near_the_end_of_a_frame(struct kunit *test)
{
	u32 sizes[] = { 1020, 1020, 1020, 0, 9, 2 };
	u32 exact = CONTROL_ROOM - 3 * 1024 - sizeof(__le32);

	for (sizes[3] = exact - 8; sizes[3] <= exact + 8; sizes[3]++) {
		struct pipe *p = restart(test, PAXLOG_LANE_CONTROL);

		write_packets(test, p, sizes, ARRAY_SIZE(sizes), U32_MAX);
		KUNIT_ASSERT_GE(test, feed(p, 0, p->size), 2);
		expect_packets(test, p, sizes, ARRAY_SIZE(sizes));
	}
}

static void the_largest_packet_spans_frames(struct kunit *test)
{
	static const u32 sizes[] = { 10, PAXLOG_PACKET_MAX, 1, 70000 };
	struct pipe *p = restart(test, PAXLOG_LANE_BULK);

	write_packets(test, p, sizes, ARRAY_SIZE(sizes), 50000);
	KUNIT_ASSERT_GT(test, feed(p, 0, p->size), PAXLOG_PACKET_MAX >> 16);
	expect_packets(test, p, sizes, ARRAY_SIZE(sizes));
}

static void a_flipped_bit_delivers_nothing_from_its_frame_on(struct kunit *test)
{
	struct pipe *p = restart(test, PAXLOG_LANE_CONTROL);
	u32 first = write_small(test, p), i;

	for (i = 0; i < p->size; i++) {
		restart_reader(test, p);
		p->wire[i] ^= BIT(i % 8);
		/* A length that grew is no error yet: the frame seems to be incomplete. */
		KUNIT_EXPECT_LT(test, feed(p, 0, p->size), i < first ? 1 : 2);
		expect_packets(test, p, small, i < first ? 0 : 2);
		p->wire[i] ^= BIT(i % 8);
	}
}

static void a_repeated_or_skipped_frame_is_refused(struct kunit *test)
{
	struct pipe *p = restart(test, PAXLOG_LANE_CONTROL);
	u32 first = write_small(test, p);

	KUNIT_EXPECT_EQ(test, feed(p, 0, first), 1);
	KUNIT_EXPECT_EQ(test, feed(p, 0, first), -EBADMSG);
	restart_reader(test, p);
	KUNIT_EXPECT_EQ(test, feed(p, first, p->size), -EBADMSG);
}

/* One authentic frame, whose plaintext is the first @size bytes of a packet's size. */
static int feed_size(struct kunit *test, enum paxlog_lane lane, u32 packet_size, u32 size)
{
	struct pipe *p = restart(test, lane);
	__le32 word = cpu_to_le32(packet_size);

	*(__le16 *)p->wire = cpu_to_le16(size + PAXLOG_NOISE_TAG_SIZE);
	paxlog_cipher_seal(&p->writer.cipher, p->wire + sizeof(__le16), (u8 *)&word, size);
	return feed(p, 0, size + PAXLOG_FRAME_EMPTY_SIZE);
}

static int feed_length(struct kunit *test, enum paxlog_lane lane, u16 length)
{
	struct pipe *p = restart(test, lane);

	*(__le16 *)p->wire = cpu_to_le16(length);
	return feed(p, 0, sizeof(__le16));
}

static void sizes_past_the_limits_are_refused(struct kunit *test)
{
	const enum paxlog_lane control = PAXLOG_LANE_CONTROL, bulk = PAXLOG_LANE_BULK;

	KUNIT_EXPECT_EQ(test, feed_size(test, control, PAXLOG_CONTROL_PACKET_MAX, 4), 1);
	KUNIT_EXPECT_EQ(test, feed_size(test, control, PAXLOG_CONTROL_PACKET_MAX + 1, 4), -EPROTO);
	KUNIT_EXPECT_EQ(test, feed_size(test, bulk, PAXLOG_PACKET_MAX + 1, 4), -EPROTO);
	KUNIT_EXPECT_EQ(test, feed_size(test, bulk, U32_MAX, 4), -EPROTO);
	KUNIT_EXPECT_EQ(test, feed_size(test, bulk, 0, 4), -EPROTO);
	KUNIT_EXPECT_EQ(test, feed_size(test, bulk, 1, 3), -EPROTO);
	KUNIT_EXPECT_EQ(test, feed_length(test, control, PAXLOG_NOISE_TAG_SIZE - 1), -EPROTO);
	KUNIT_EXPECT_EQ(test, feed_length(test, control, CONTROL_ROOM + 16), 0);
	KUNIT_EXPECT_EQ(test, feed_length(test, control, CONTROL_ROOM + 17), -EPROTO);
	KUNIT_EXPECT_EQ(test, feed_length(test, bulk, U16_MAX), -EPROTO);
}

static int queue_blank(struct kunit *test, struct pipe *p, u32 size)
{
	struct paxlog_packet *packet = paxlog_packet_alloc(PEER, p->lane, size);

	KUNIT_ASSERT_NOT_NULL(test, packet);
	return paxlog_frame_queue(&p->writer, packet);
}

static void the_send_queue_is_bounded(struct kunit *test)
{
	struct pipe *p = restart(test, PAXLOG_LANE_BULK);
	int i;

	KUNIT_EXPECT_EQ(test, queue_blank(test, p, 0), -EMSGSIZE);
	KUNIT_EXPECT_EQ(test, queue_blank(test, p, PAXLOG_PACKET_MAX + 1), -EMSGSIZE);
	for (i = 0; i < 15; i++)
		KUNIT_ASSERT_EQ(test, queue_blank(test, p, 1 << 20), 0);
	KUNIT_EXPECT_EQ(test, queue_blank(test, p, 1 << 20), -ENOBUFS);
}

static void a_keepalive_is_one_empty_frame_that_confirms_the_key(struct kunit *test)
{
	struct pipe *p = restart(test, PAXLOG_LANE_CONTROL);
	struct paxlog_cipher receive = cipher;

	paxlog_frame_keepalive(&p->writer);
	paxlog_frame_keepalive(&p->writer);
	write_packets(test, p, NULL, 0, U32_MAX);
	KUNIT_EXPECT_EQ(test, p->size, PAXLOG_FRAME_EMPTY_SIZE);
	KUNIT_EXPECT_EQ(test, feed(p, 0, p->size), 1);
	KUNIT_EXPECT_TRUE(test, list_empty(&p->packets));
	KUNIT_EXPECT_TRUE(test, paxlog_frame_confirm(&receive, p->wire));
	KUNIT_EXPECT_FALSE(test, paxlog_frame_confirm(&receive, p->wire));
}

static struct kunit_case frame_cases[] = {
	KUNIT_CASE(packets_survive_a_split_at_every_byte),
	KUNIT_CASE(a_packet_may_end_anywhere_near_the_end_of_a_frame),
	KUNIT_CASE(the_largest_packet_spans_frames),
	KUNIT_CASE(a_flipped_bit_delivers_nothing_from_its_frame_on),
	KUNIT_CASE(a_repeated_or_skipped_frame_is_refused),
	KUNIT_CASE(sizes_past_the_limits_are_refused),
	KUNIT_CASE(the_send_queue_is_bounded),
	KUNIT_CASE(a_keepalive_is_one_empty_frame_that_confirms_the_key),
	{}
};

static struct kunit_suite frame_suite = {
	.name = "paxlog_frame",
	.init = pipe_init,
	.exit = pipe_exit,
	.test_cases = frame_cases,
};

kunit_test_suite(frame_suite);
