// SPDX-License-Identifier: GPL-2.0
#include "wire/frame.h"

#define LENGTH_BYTES ((u32)sizeof(__le16))
#define SIZE_BYTES ((u32)sizeof(__le32))

static const struct lane_limits {
	u32 message; /* one Noise message, with its tag */
	u32 packet;
	u32 queue;
} limits[PAXLOG_LANES] = {
	[PAXLOG_LANE_CONTROL] = { 4080, PAXLOG_CONTROL_PACKET_MAX, 1 << 20 },
	/* Just under Noise's limit, so that a frame and the next length fit in 64 KiB. */
	[PAXLOG_LANE_BULK] = { 65520, PAXLOG_PACKET_MAX, 16 << 20 },
};

static u32 buffer_size(enum paxlog_lane lane)
{
	return LENGTH_BYTES + limits[lane].message + LENGTH_BYTES;
}

static u32 get_length(const u8 *frame)
{
	__le16 length;

	memcpy(&length, frame, sizeof(length));
	return le16_to_cpu(length);
}

static size_t footprint(const struct paxlog_packet *packet)
{
	return sizeof(*packet) + packet->size;
}

int paxlog_frame_writer_init(struct paxlog_frame_writer *writer, enum paxlog_lane lane,
			     const struct paxlog_cipher *cipher)
{
	*writer = (struct paxlog_frame_writer){ .cipher = *cipher, .lane = lane };
	INIT_LIST_HEAD(&writer->queue);
	writer->buffer = kvmalloc(buffer_size(lane), GFP_KERNEL | __GFP_NOWARN);
	return writer->buffer ? 0 : -ENOMEM;
}

void paxlog_frame_writer_destroy(struct paxlog_frame_writer *writer)
{
	struct paxlog_packet *packet, *next;

	list_for_each_entry_safe(packet, next, &writer->queue, link)
		paxlog_buffer_free(packet);
	kvfree(writer->buffer);
	memzero_explicit(writer, sizeof(*writer));
}

int paxlog_frame_queue(struct paxlog_frame_writer *writer, struct paxlog_packet *packet)
{
	int err = 0;

	if (!packet->size || packet->size > limits[writer->lane].packet)
		err = -EMSGSIZE;
	else if (writer->queued_bytes + footprint(packet) > limits[writer->lane].queue)
		err = -ENOBUFS;
	if (err) {
		paxlog_buffer_free(packet);
		return err;
	}
	list_add_tail(&packet->link, &writer->queue);
	writer->queued_bytes += footprint(packet);
	return 0;
}

static void seal(struct paxlog_frame_writer *writer, const u8 *plain, u32 size)
{
	__le16 length = cpu_to_le16(size + PAXLOG_NOISE_TAG_SIZE);

	memcpy(writer->buffer, &length, sizeof(length));
	paxlog_cipher_seal(&writer->cipher, writer->buffer + LENGTH_BYTES, plain, size);
	writer->start = 0;
	writer->end = size + PAXLOG_FRAME_EMPTY_SIZE;
}

static void take(struct paxlog_frame_writer *writer, struct paxlog_packet *packet, u32 size)
{
	writer->taken += size;
	if (writer->taken < packet->size)
		return;
	writer->taken = 0;
	writer->queued_bytes -= footprint(packet);
	list_del(&packet->link);
	paxlog_buffer_free(packet);
}

/* Copies from the queue into @plain, and returns how much of @room that used. */
static u32 gather(struct paxlog_frame_writer *writer, u8 *plain, u32 room)
{
	struct paxlog_packet *packet, *next;
	u32 used = 0, piece;

	list_for_each_entry_safe(packet, next, &writer->queue, link) {
		if (!writer->taken) {
			__le32 size = cpu_to_le32(packet->size);

			/* A size goes with at least one byte, so @taken says that it has gone. */
			if (room - used <= SIZE_BYTES)
				break;
			memcpy(plain + used, &size, SIZE_BYTES);
			used += SIZE_BYTES;
		}
		piece = min(packet->size - writer->taken, room - used);
		memcpy(plain + used, packet->data + writer->taken, piece);
		take(writer, packet, piece);
		used += piece;
		if (used == room)
			break;
	}
	return used;
}

static void seal_next(struct paxlog_frame_writer *writer)
{
	struct paxlog_packet *packet = list_first_entry(&writer->queue, struct paxlog_packet, link);
	u32 room = limits[writer->lane].message - PAXLOG_NOISE_TAG_SIZE;
	u8 *plain = writer->buffer + LENGTH_BYTES;
	u32 piece;

	if (!writer->taken) {
		seal(writer, plain, gather(writer, plain, room));
		return;
	}
	/* The rest of a large packet gets frames of its own, which neither end has to copy. */
	piece = min(packet->size - writer->taken, room);
	seal(writer, packet->data + writer->taken, piece);
	take(writer, packet, piece);
}

void paxlog_frame_keepalive(struct paxlog_frame_writer *writer)
{
	if (writer->start == writer->end && list_empty(&writer->queue))
		seal(writer, writer->buffer + LENGTH_BYTES, 0);
}

u32 paxlog_frame_output(struct paxlog_frame_writer *writer, u8 **data)
{
	if (writer->start == writer->end && !list_empty(&writer->queue))
		seal_next(writer);
	*data = writer->buffer + writer->start;
	return writer->end - writer->start;
}

void paxlog_frame_sent(struct paxlog_frame_writer *writer, u32 size)
{
	writer->start += size;
}

int paxlog_frame_reader_init(struct paxlog_frame_reader *reader, enum paxlog_lane lane, u64 peer,
			     const struct paxlog_cipher *cipher)
{
	*reader = (struct paxlog_frame_reader){ .cipher = *cipher, .lane = lane, .peer = peer };
	reader->buffer = kvmalloc(buffer_size(lane), GFP_KERNEL | __GFP_NOWARN);
	return reader->buffer ? 0 : -ENOMEM;
}

void paxlog_frame_reader_destroy(struct paxlog_frame_reader *reader)
{
	paxlog_buffer_free(reader->packet);
	kvfree(reader->buffer);
	memzero_explicit(reader, sizeof(*reader));
}

u32 paxlog_frame_space(struct paxlog_frame_reader *reader, u8 **data)
{
	u32 end = buffer_size(reader->lane);

	/* Stopping after the next length leaves almost nothing to move to the front. */
	if (reader->buffered >= LENGTH_BYTES)
		end = LENGTH_BYTES + get_length(reader->buffer) + LENGTH_BYTES;
	*data = reader->buffer + reader->buffered;
	return end - reader->buffered;
}

static int start_packet(struct paxlog_frame_reader *reader, const u8 *plain, u32 available)
{
	__le32 word;
	u32 size;

	if (available < SIZE_BYTES)
		return -EPROTO;
	memcpy(&word, plain, SIZE_BYTES);
	size = le32_to_cpu(word);
	if (!size || size > limits[reader->lane].packet)
		return -EPROTO;
	reader->packet = paxlog_packet_alloc(reader->peer, reader->lane, size);
	reader->filled = 0;
	return reader->packet ? 0 : -ENOMEM;
}

static void fill(struct paxlog_frame_reader *reader, u32 size, struct list_head *packets)
{
	reader->filled += size;
	if (reader->filled < reader->packet->size)
		return;
	list_add_tail(&reader->packet->link, packets);
	reader->packet = NULL;
}

static int scatter(struct paxlog_frame_reader *reader, const u8 *plain, u32 size,
		   struct list_head *packets)
{
	u32 used = 0, piece;
	int err;

	while (used < size) {
		if (!reader->packet) {
			err = start_packet(reader, plain + used, size - used);
			if (err)
				return err;
			used += SIZE_BYTES;
		}
		piece = min(reader->packet->size - reader->filled, size - used);
		memcpy(reader->packet->data + reader->filled, plain + used, piece);
		fill(reader, piece, packets);
		used += piece;
	}
	return 0;
}

static int open_message(struct paxlog_frame_reader *reader, u8 *message, u32 size,
			struct list_head *packets)
{
	struct paxlog_packet *packet = reader->packet;
	bool direct = packet && size <= packet->size - reader->filled;
	u8 *plain = direct ? packet->data + reader->filled : message;

	if (!paxlog_cipher_open(&reader->cipher, plain, message, size))
		return -EBADMSG;
	if (!direct)
		return scatter(reader, plain, size, packets);
	fill(reader, size, packets);
	return 0;
}

int paxlog_frame_received(struct paxlog_frame_reader *reader, u32 size, struct list_head *packets)
{
	u32 left = reader->buffered + size;
	u8 *frame = reader->buffer;
	int frames = 0, err;

	while (left >= LENGTH_BYTES) {
		u32 length = get_length(frame);

		if (length < PAXLOG_NOISE_TAG_SIZE || length > limits[reader->lane].message)
			return -EPROTO;
		if (left < LENGTH_BYTES + length)
			break;
		err = open_message(reader, frame + LENGTH_BYTES, length - PAXLOG_NOISE_TAG_SIZE,
				   packets);
		if (err)
			return err;
		frame += LENGTH_BYTES + length;
		left -= LENGTH_BYTES + length;
		frames++;
	}
	if (frames)
		memmove(reader->buffer, frame, left);
	reader->buffered = left;
	return frames;
}

bool paxlog_frame_confirm(struct paxlog_cipher *cipher, u8 frame[PAXLOG_FRAME_EMPTY_SIZE])
{
	return get_length(frame) == PAXLOG_NOISE_TAG_SIZE &&
	       paxlog_cipher_open(cipher, frame + LENGTH_BYTES, frame + LENGTH_BYTES, 0);
}
