// SPDX-License-Identifier: GPL-2.0
#include "format.h"
#include "store/cursor.h"

#define TICK_MS 50
#define START_US (1798761600ULL * USEC_PER_SEC)

struct host *members[MEMBERS];
void (*cluster_tap)(const struct paxlog_packet *packet);

static bool linked[MEMBERS];

struct reader {
	struct paxlog_cursor cursor;
	const struct host *host;
};

struct host *member_create(int member)
{
	members[member] = host_create(member + 1, PAXLOG_ELECT_PAXOS);
	members[member]->now_us = members[0] && member ? members[0]->now_us : START_US;
	return members[member];
}

struct host *member_open(int member, const char *path)
{
	struct paxlog_bytes image = file_load(path);
	struct host *host = member_create(member);

	require(image.size == sizeof(host->disk));
	memcpy(host->disk, image.data, image.size);
	host->params.start = PAXLOG_START_OPEN;
	host_start(host);
	return host;
}

void member_event(int member, enum event_kind kind, u8 argument, const void *data, u16 size)
{
	struct item event = { { { kind, argument } }, cpu_to_le16(size) };

	host_apply(members[member], &event, data);
}

static void run(int member)
{
	member_event(member, EVENT_WAIT, 0, nullptr, 0);
}

void member_link(int member, bool up)
{
	linked[member] = up;
	for (int other = 0; other < MEMBERS; other++) {
		if (other == member || !linked[other])
			continue;
		paxlog_replica_link(members[other]->replica, members[member]->replica->id, up);
		paxlog_replica_link(members[member]->replica, members[other]->replica->id, up);
		run(other);
		run(member);
	}
}

static bool deliver_one(int from)
{
	struct paxlog_packet *packet;

	if (!members[from] || list_empty(&members[from]->sent))
		return false;
	packet = list_first_entry(&members[from]->sent, struct paxlog_packet, link);
	list_del(&packet->link);
	for (int to = 0; linked[from] && to < MEMBERS; to++) {
		if (!linked[to] || members[to]->replica->id != packet->peer)
			continue;
		if (cluster_tap)
			cluster_tap(packet);
		packet->peer = members[from]->replica->id;
		paxlog_replica_receive(members[to]->replica, packet);
		run(to);
		return true;
	}
	paxlog_buffer_free(packet);
	return true;
}

void cluster_deliver(void)
{
	for (bool more = true; more;) {
		more = false;
		for (int member = 0; member < MEMBERS; member++)
			more |= deliver_one(member);
	}
}

void cluster_wait(u32 ms)
{
	for (u32 waited = 0; waited < ms; waited += TICK_MS) {
		for (int member = 0; member < MEMBERS; member++) {
			if (members[member])
				member_event(member, EVENT_WAIT, TICK_MS, nullptr, 0);
			cluster_deliver();
		}
	}
}

u64 member_ask(int member, enum paxlog_op op, const void *body, u16 size,
	       enum paxlog_result expected)
{
	struct host *host = members[member];

	require(host_phase(host) == PAXLOG_PHASE_RUNNING);
	member_event(member, EVENT_REQUEST, op, body, size);
	cluster_deliver();
	while (!list_empty(&host->requests))
		cluster_wait(TICK_MS);
	if (host->answered.result != expected)
		errx(1, "op %d on member %d: %s, not %s", op, member,
		     paxlog_result_text(host->answered.result), paxlog_result_text(expected));
	return host->answered.value;
}

static int read_disk(struct paxlog_cursor *cursor, u64 block, u32 count, void *data)
{
	host_read_disk(container_of(cursor, struct reader, cursor)->host, block, count, data);
	return 0;
}

static void print_records(struct paxlog_cursor *cursor, const struct paxlog_view *view)
{
	const void *data;
	int size;

	while ((size = paxlog_cursor_next(cursor, view))) {
		require(size > 0);
		if (!cursor->at.snapshot && cursor->at.left == cursor->at.size)
			printf("%llu:", (unsigned long long)cursor->at.seq);
		size = paxlog_cursor_map(cursor, view, &data);
		require(size > 0);
		fwrite(data, 1, size, stdout);
		paxlog_cursor_advance(cursor, size);
	}
}

void member_print_contents(int member)
{
	struct reader reader = { .host = members[member] };
	const struct paxlog_view *view = &reader.host->view;
	struct paxlog_cursor *cursor = &reader.cursor;
	u8 buffer[PAXLOG_BLOCK_SIZE];

	require(reader.host->has_view);
	cursor->archive = paxlog_replica_archive(reader.host->replica);
	cursor->read = read_disk;
	cursor->buffer = buffer;
	cursor->buffer_blocks = 1;
	/* Only a seek relies on the blocks' headers. */
	for (u64 seq = view->next.seq; seq-- > view->first.seq;) {
		char label[32];
		const void *data;
		int size;

		require(!paxlog_cursor_seek(cursor, view, seq));
		require(paxlog_cursor_next(cursor, view) > 0);
		size = min(paxlog_cursor_map(cursor, view, &data),
			   sprintf(label, "entry %llu ", (unsigned long long)seq));
		require(size > 0 && !memcmp(data, label, size));
	}
	paxlog_cursor_rewind(cursor, view);
	print_records(cursor, view);
	require(!paxlog_cursor_seek_snapshot(cursor, view));
	print_records(cursor, view);
}
