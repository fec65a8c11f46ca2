// SPDX-License-Identifier: GPL-2.0
/*
 * One link's bytes, in both directions of both lanes. The dialler sends messages from a real
 * cluster. Their fields often have equal values, so the listener sends each type again with none
 * alike.
 */
#include "format.h"
#include "wire/frame.h"
#include "wire/message.h"
#include "wire/noise_hello.h"

#define DIALLER 0x1112131415161718
#define LISTENER 0x2122232425262728
#define LINK_ID 0x3132333435363738

static const char *const files[PAXLOG_LANES][2] = {
	{ "control.dialler", "control.listener" },
	{ "bulk.dialler", "bulk.listener" },
};

struct end {
	struct paxlog_credentials self;
	struct paxlog_noise noise;
	struct paxlog_ciphers session;
	u8 ephemeral[PAXLOG_NOISE_KEY_SIZE];
};

struct handshake {
	struct end dialler, listener;
	struct paxlog_hello hello;
	struct paxlog_answer answer;
};

static void end_init(struct end *end, u64 id, enum paxlog_lane lane)
{
	end->self.id = id;
	count_from(0x40, end->self.cluster_id, sizeof(end->self.cluster_id));
	count_from(0x60, end->self.key, sizeof(end->self.key));
	count_from((u8)id + lane, end->ephemeral, sizeof(end->ephemeral));
}

static void say_hello(struct handshake *h, enum paxlog_lane lane)
{
	struct paxlog_route route = { LISTENER, LINK_ID, lane };

	end_init(&h->dialler, DIALLER, lane);
	end_init(&h->listener, LISTENER, lane);
	require(paxlog_hello_write(&h->hello, &h->dialler.noise, &h->dialler.self, &route,
				   h->dialler.ephemeral));
}

static void shake_hands(struct handshake *h, enum paxlog_lane lane)
{
	struct paxlog_route route;

	say_hello(h, lane);
	require(!paxlog_hello_read(&h->hello, &h->listener.noise, &h->listener.self, &route));
	require(route.peer == DIALLER && route.link_id == LINK_ID && route.lane == lane);
	require(paxlog_answer_accept(&h->answer, &h->listener.noise, h->listener.ephemeral,
				     &h->listener.session));
	require(!paxlog_answer_read(&h->answer, &h->dialler.noise, &h->dialler.session));
}

static void flush(struct paxlog_frame_writer *writer, FILE *file)
{
	u8 *data;

	for (u32 size; (size = paxlog_frame_output(writer, &data)); paxlog_frame_sent(writer, size))
		fwrite(data, 1, size, file);
}

/* An empty frame, then those of @packets that belong on @lane. */
static void write_frames(FILE *file, enum paxlog_lane lane, const struct paxlog_cipher *cipher,
			 struct list_head *packets)
{
	struct paxlog_frame_writer writer;
	struct paxlog_packet *packet, *next;

	require(!paxlog_frame_writer_init(&writer, lane, cipher));
	paxlog_frame_keepalive(&writer);
	flush(&writer, file);
	list_for_each_entry_safe(packet, next, packets, link) {
		if (packet->lane != lane)
			continue;
		list_del(&packet->link);
		require(!paxlog_frame_queue(&writer, packet));
	}
	flush(&writer, file);
	paxlog_frame_writer_destroy(&writer);
	require(!fclose(file));
}

static void read_frames(struct paxlog_bytes bytes, enum paxlog_lane lane,
			const struct paxlog_cipher *cipher, struct list_head *packets)
{
	struct paxlog_frame_reader reader;

	require(!paxlog_frame_reader_init(&reader, lane, 1, cipher));
	while (bytes.size) {
		u8 *space;
		u32 size = min_t(size_t, paxlog_frame_space(&reader, &space), bytes.size);

		memcpy(space, paxlog_bytes_take(&bytes, size), size);
		require(paxlog_frame_received(&reader, size, packets) >= 0);
	}
	paxlog_frame_reader_destroy(&reader);
}

static void add_distinct(struct list_head *packets, enum paxlog_msg_type type, u32 size)
{
	static const u8 zeroes[PAXLOG_CONTROL_PACKET_MAX];
	struct paxlog_msg msg = {
		.type = type,
		.flags = type & PAXLOG_MSG_FLAGS,
		.serial = 0x01020304,
		.from = LISTENER,
		.to = DIALLER,
		.run = 0x4142434445464748,
		.term = 101,
		.prev = { 102, 103 },
		.last = { 104, 105 },
		.commit = 106,
		.round = 107,
		.keep = 108,
		.token = 109,
		.result = 110,
		.offset = 111,
		.total = 112,
		.first = { 113, 114 },
		.tail = 115,
		.seq = 116,
		.version = 117,
		.data = zeroes,
		.size = size,
	};

	list_add_tail(&paxlog_msg_encode(&msg, DIALLER)->link, packets);
}

void exchange_record(struct list_head *packets)
{
	LIST_HEAD(distinct);

	for (int type = PAXLOG_MSG_PING; type < PAXLOG_MSG_TYPES; type++)
		add_distinct(&distinct, type, 0);
	/* One of these spans two frames. */
	for (int i = 0; i < 4; i++)
		add_distinct(&distinct, PAXLOG_MSG_JOIN, 900);
	for (int lane = 0; lane < PAXLOG_LANES; lane++) {
		FILE *dialler = file_create(files[lane][0]),
		     *listener = file_create(files[lane][1]);
		struct handshake h;

		shake_hands(&h, lane);
		fwrite(&h.hello, sizeof(h.hello), 1, dialler);
		fwrite(&h.answer, sizeof(h.answer), 1, listener);
		write_frames(dialler, lane, &h.dialler.session.send, packets);
		write_frames(listener, lane, &h.listener.session.send, &distinct);
	}
}

/* What this version would send must be the same bytes, or the earlier one could not read it. */
static void replay(const char *path, const void *greeting, size_t size, enum paxlog_lane lane,
		   const struct paxlog_cipher *cipher)
{
	struct paxlog_bytes bytes = file_load(path);
	struct paxlog_packet *packet;
	LIST_HEAD(packets);

	printf("# %s\n", path);
	require(bytes.size > size && !memcmp(paxlog_bytes_take(&bytes, size), greeting, size));
	read_frames(bytes, lane, cipher, &packets);
	list_for_each_entry(packet, &packets, link) {
		struct paxlog_packet *again;
		struct paxlog_msg msg;

		require(paxlog_msg_decode(packet, &msg));
		describe_message(&msg);
		again = paxlog_msg_encode(&msg, 1);
		require(again->lane == lane && again->size == packet->size);
		require(!memcmp(again->data, packet->data, packet->size));
	}
}

void exchange_replay(void)
{
	for (int lane = 0; lane < PAXLOG_LANES; lane++) {
		struct handshake h;

		shake_hands(&h, lane);
		replay(files[lane][0], &h.hello, sizeof(h.hello), lane,
		       &h.listener.session.receive);
		replay(files[lane][1], &h.answer, sizeof(h.answer), lane,
		       &h.dialler.session.receive);
	}
}

static enum paxlog_verdict hear_hello_with(size_t offset, u8 value)
{
	struct paxlog_route route;
	struct handshake h;

	say_hello(&h, PAXLOG_LANE_CONTROL);
	((u8 *)&h.hello)[offset] = value;
	return paxlog_hello_read(&h.hello, &h.listener.noise, &h.listener.self, &route);
}

static bool decodes_with(size_t offset, u8 value)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_PING, .from = DIALLER };
	struct paxlog_packet *packet = paxlog_msg_encode(&msg, LISTENER);

	packet->data[offset] = value;
	return paxlog_msg_decode(packet, &msg);
}

void exchange_refusals(void)
{
	struct handshake h;

	require(hear_hello_with(6, 1) == PAXLOG_VERDICT_ACCEPTED);
	require(hear_hello_with(7, 0x80) == PAXLOG_VERDICT_VERSION);
	require(hear_hello_with(11, 0x80) == PAXLOG_VERDICT_FEATURES);
	shake_hands(&h, PAXLOG_LANE_CONTROL);
	say_hello(&h, PAXLOG_LANE_CONTROL);
	((u8 *)&h.answer)[7] = 0x80;
	require(paxlog_answer_read(&h.answer, &h.dialler.noise, &h.dialler.session) ==
		PAXLOG_VERDICT_VERSION);

	require(decodes_with(0, PAXLOG_MSG_PONG));
	require(!decodes_with(0, 0xff) && !decodes_with(1, 0x80) && !decodes_with(3, 0x80));
}

/* Frames too large to keep as fixtures: none may pass @frame_max, and one of that size is read. */
static void check_limits(enum paxlog_lane lane, u32 frame_max, u32 packet_max)
{
	struct paxlog_cipher cipher = {}, sealer = {};
	u32 size, room = frame_max - PAXLOG_NOISE_TAG_SIZE;
	u8 *frame = calloc(1, sizeof(__le16) + frame_max);
	LIST_HEAD(packets);
	size_t length;
	char *sent;

	for (int i = 0; i < 8; i++)
		list_add_tail(&paxlog_packet_alloc(1, lane, packet_max)->link, &packets);
	write_frames(open_memstream(&sent, &length), lane, &cipher, &packets);
	for (size_t at = 0; at < length; at += sizeof(__le16) + size) {
		size = (u8)sent[at] | (u8)sent[at + 1] << 8;
		require(size <= frame_max);
	}
	read_frames((struct paxlog_bytes){ (u8 *)sent, length }, lane, &cipher, &packets);
	require(list_last_entry(&packets, struct paxlog_packet, link)->size == packet_max);

	memcpy(frame, &(__le16){ cpu_to_le16(frame_max) }, sizeof(__le16));
	for (u32 at = 0; at + sizeof(__le32) <= room; at += sizeof(__le32) + packet_max)
		memcpy(frame + 2 + at, &(__le32){ cpu_to_le32(packet_max) }, sizeof(__le32));
	paxlog_cipher_seal(&sealer, frame + 2, frame + 2, room);
	read_frames((struct paxlog_bytes){ frame, 2 + frame_max }, lane, &cipher, &packets);
}

void exchange_limits(void)
{
	check_limits(PAXLOG_LANE_CONTROL, 4080, 1024);
	check_limits(PAXLOG_LANE_BULK, 65520, 1088 << 10);
}
