// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a byte that picks the lane and the size of each receive, then a connection's bytes.
 * They must give the same packets however they are cut up, and again after being framed anew.
 */
#include "fuzz.h"
#include "wire/frame.h"

static const struct paxlog_cipher no_key;

/* With no cipher, a message is authentic if its tag begins with 0. */
void paxlog_cipher_seal(struct paxlog_cipher *cipher, u8 *out, const u8 *in, size_t size)
{
	memmove(out, in, size);
	memset(out + size, 0, PAXLOG_NOISE_TAG_SIZE);
}

bool paxlog_cipher_open(struct paxlog_cipher *cipher, u8 *out, const u8 *in, size_t size)
{
	u8 tag[PAXLOG_NOISE_TAG_SIZE];

	memcpy(tag, in + size, sizeof(tag));
	memmove(out, in, size);
	return !tag[0];
}

static void feed(struct paxlog_frame_reader *reader, const u8 *data, size_t size, u32 step,
		 struct list_head *packets)
{
	while (size) {
		u8 *space;
		u32 piece = min_t(size_t, min(paxlog_frame_space(reader, &space), step), size);

		assert(piece);
		memcpy(space, data, piece);
		if (paxlog_frame_received(reader, piece, packets) < 0)
			return;
		data += piece;
		size -= piece;
	}
}

static void parse(enum paxlog_lane lane, const u8 *data, size_t size, u32 step,
		  struct list_head *packets)
{
	struct paxlog_frame_reader reader;

	assert(!paxlog_frame_reader_init(&reader, lane, 1, &no_key));
	feed(&reader, data, size, step, packets);
	paxlog_frame_reader_destroy(&reader);
}

/* Sends @packets through a writer and a reader, and back onto the list. */
static void reframe(enum paxlog_lane lane, struct list_head *packets)
{
	struct paxlog_frame_writer writer;
	struct paxlog_frame_reader reader;
	struct paxlog_packet *packet, *next;
	u8 *data;
	u32 size;

	assert(!paxlog_frame_writer_init(&writer, lane, &no_key));
	assert(!paxlog_frame_reader_init(&reader, lane, 1, &no_key));
	list_for_each_entry_safe(packet, next, packets, link) {
		list_del(&packet->link);
		assert(!paxlog_frame_queue(&writer, packet));
	}
	while ((size = paxlog_frame_output(&writer, &data))) {
		feed(&reader, data, size, U32_MAX, packets);
		paxlog_frame_sent(&writer, size);
	}
	paxlog_frame_reader_destroy(&reader);
	paxlog_frame_writer_destroy(&writer);
}

static struct paxlog_packet *take(struct list_head *packets)
{
	struct paxlog_packet *packet;

	assert(!list_empty(packets));
	packet = list_first_entry(packets, struct paxlog_packet, link);
	list_del(&packet->link);
	return packet;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LIST_HEAD(whole);
	LIST_HEAD(cut);

	if (!size)
		return 0;
	parse(*data % 2, data + 1, size - 1, U32_MAX, &whole);
	parse(*data % 2, data + 1, size - 1, *data / 2 + 1, &cut);
	reframe(*data % 2, &cut);
	while (!list_empty(&whole) || !list_empty(&cut)) {
		struct paxlog_packet *one = take(&whole), *other = take(&cut);

		assert(one->size == other->size && !memcmp(one->data, other->data, one->size));
		kvfree(one);
		kvfree(other);
	}
	return 0;
}
