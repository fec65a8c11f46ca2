// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include <linux/bug.h>

#include "fuzz.h"
#include "host.h"
#include "store/cursor.h"

/* Far more than it takes to rewrite the whole disk. */
#define ROUNDS_MAX 10000

struct request {
	struct paxlog_request core;
	struct list_head link;
	u8 body[];
};

struct reader {
	struct paxlog_cursor cursor;
	const struct host *host;
};

void *paxlog_shim_alloc(size_t size, size_t alignment, bool zeroed)
{
	void *memory;

	assert(!posix_memalign(&memory, alignment, size));
	return memset(memory, zeroed ? 0 : 0xa5, size);
}

void paxlog_shim_free(const void *memory)
{
	free((void *)memory);
}

void paxlog_shim_warn(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: warning: %s\n", file, line, condition);
	abort();
}

static struct host *host_of(struct paxlog_host *ops)
{
	return container_of(ops, struct host, ops);
}

static void send(struct paxlog_host *ops, struct paxlog_packet *packet)
{
	list_add_tail(&packet->link, &host_of(ops)->sent);
}

static void submit(struct paxlog_host *ops, struct paxlog_io *io)
{
	list_add_tail(&io->link, &host_of(ops)->ios);
}

static void publish(struct paxlog_host *ops, const struct paxlog_view *view)
{
	host_of(ops)->view = *view;
	host_of(ops)->has_view = true;
}

static void complete(struct paxlog_host *ops, struct list_head *requests)
{
	struct request *request, *next;

	list_for_each_entry_safe(request, next, requests, core.link) {
		host_of(ops)->answered = request->core;
		list_del(&request->core.link);
		list_del(&request->link);
		free(request);
	}
}

static void changed(struct paxlog_host *ops)
{
}

static void lock_changed(struct paxlog_host *ops, struct paxlog_lock *lock)
{
}

static void tenure_changed(struct paxlog_host *ops, const struct paxlog_tenure *tenure)
{
}

struct host *host_create(u32 member, enum paxlog_election election)
{
	struct host *host = kvzalloc(sizeof(*host), GFP_KERNEL);

	host->ops = (struct paxlog_host){
		.send = send,
		.submit = submit,
		.publish = publish,
		.complete = complete,
		.changed = changed,
		.lock = lock_changed,
		.tenure = tenure_changed,
	};
	host->params = (struct paxlog_params){
		.start = member == 1 ? PAXLOG_START_INIT : PAXLOG_START_JOIN,
		.device_blocks = HOST_BLOCKS,
		.seed = member * 0x9e3779b97f4a7c15ULL,
		.id = member,
		.entry_max = HOST_ENTRY_MAX,
		.election = election,
		.name = { 'a' + member - 1 },
		.addr = { .ip = { 0xfd }, .port = cpu_to_le16(member) },
		.serial = member,
		.boot_id = { member },
		.seed_count = member != 1,
		.seeds = { { cpu_to_le64(1), { .ip = { 0xfd }, .port = cpu_to_le16(1) } } },
	};
	host->now_us = USEC_PER_SEC;
	INIT_LIST_HEAD(&host->ios);
	INIT_LIST_HEAD(&host->requests);
	INIT_LIST_HEAD(&host->sent);
	return host;
}

static void power_off(struct host *host)
{
	struct request *request, *next;

	if (host->replica)
		paxlog_replica_destroy(host->replica);
	list_for_each_entry_safe(request, next, &host->requests, link)
		free(request);
	INIT_LIST_HEAD(&host->requests);
	host->has_view = false;
}

void host_destroy(struct host *host)
{
	struct paxlog_packet *packet, *next;

	power_off(host);
	list_for_each_entry_safe(packet, next, &host->sent, link)
		kvfree(packet);
	kvfree(host);
}

static size_t disk_offset(u64 block, u32 count)
{
	assert(count && block < HOST_BLOCKS && count <= HOST_BLOCKS - block);
	return block * PAXLOG_BLOCK_SIZE;
}

void host_read_disk(const struct host *host, u64 block, u32 count, void *data)
{
	memcpy(data, host->disk + disk_offset(block, count), count * PAXLOG_BLOCK_SIZE);
}

static void finish_io(struct host *host, struct paxlog_io *io)
{
	list_del(&io->link);
	if (io->op == PAXLOG_IO_READ)
		host_read_disk(host, io->block, io->count, io->data);
	else if (io->op != PAXLOG_IO_FLUSH)
		memcpy(host->disk + disk_offset(io->block, io->count), io->data,
		       io->count * PAXLOG_BLOCK_SIZE);
	io->error = 0;
	paxlog_replica_io_done(host->replica, io);
}

/* The disk takes no time, so this leaves the replica waiting for a later time or for a peer. */
static void settle(struct host *host)
{
	for (int round = 0;; round++) {
		assert(round < ROUNDS_MAX);
		assert(paxlog_replica_run(host->replica) > host->now_us);
		if (list_empty(&host->ios))
			return;
		while (!list_empty(&host->ios))
			finish_io(host, list_first_entry(&host->ios, struct paxlog_io, link));
	}
}

void host_start(struct host *host)
{
	host->replica = paxlog_replica_create(&host->ops, &host->params, host->now_us);
	host->params.start = PAXLOG_START_OPEN;
	host->params.seed++;
	host->lock.state = PAXLOG_LOCK_DONE;
	settle(host);
}

enum paxlog_phase host_phase(const struct host *host)
{
	struct paxlog_network network;
	struct paxlog_status status;

	paxlog_replica_network(host->replica, &network);
	paxlog_replica_status(host->replica, &status);
	return status.phase;
}

static void receive(struct host *host, u8 argument, const void *data, u32 size)
{
	struct paxlog_packet *packet = paxlog_packet_alloc(argument / 2, argument % 2, size);

	memcpy(packet->data, data, size);
	paxlog_replica_receive(host->replica, packet);
}

/* Keeps to what the kernel layer lets through. */
static void ask(struct host *host, enum paxlog_op op, const u8 *data, u32 size)
{
	bool has_body = op >= PAXLOG_OP_APPEND && op < PAXLOG_OP_MEMBER_BIND;
	struct request *request;

	if ((!has_body && (op < PAXLOG_OP_BARRIER || op > PAXLOG_OP_VERIFY)) || !size ||
	    size > paxlog_body_max(HOST_ENTRY_MAX) || host_phase(host) != PAXLOG_PHASE_RUNNING)
		return;
	request = kvzalloc(sizeof(*request) + size, GFP_KERNEL);
	request->core = (struct paxlog_request){
		.op = op,
		.body = has_body ? memcpy(request->body, data, size) : nullptr,
		.size = has_body ? size : 0,
		.value = has_body ? 0 : data[0],
		.deadline_us = host->now_us + USEC_PER_SEC,
	};
	list_add_tail(&request->link, &host->requests);
	paxlog_replica_submit(host->replica, &request->core);
}

static void toggle_lock(struct host *host, u8 flags)
{
	if (host->lock.state != PAXLOG_LOCK_DONE) {
		if (!host->unlocking)
			paxlog_replica_unlock(host->replica, &host->lock);
		host->unlocking = true;
	} else if (host_phase(host) == PAXLOG_PHASE_RUNNING) {
		flags &= PAXLOG_CLAIM_SHARED | PAXLOG_CLAIM_TRY;
		host->lock = (struct paxlog_lock){ .name = "lock", .flags = flags };
		host->unlocking = false;
		paxlog_replica_lock(host->replica, &host->lock);
	}
}

void host_apply(struct host *host, const struct item *event, const void *data)
{
	switch ((event->kind & ~EVENT_MORE) % EVENT_KINDS) {
	case EVENT_PACKET:
		receive(host, event->argument, data, le16_to_cpu(event->size));
		break;
	case EVENT_LINK:
		paxlog_replica_link(host->replica, event->argument / 2, event->argument % 2);
		break;
	case EVENT_WAIT:
		host->now_us += event->argument * USEC_PER_MSEC;
		paxlog_replica_set_time(host->replica, host->now_us, host->now_us / USEC_PER_MSEC);
		break;
	case EVENT_REQUEST:
		ask(host, event->argument, data, le16_to_cpu(event->size));
		break;
	case EVENT_DAMAGE:
		memset(host->disk + disk_offset(event->argument % HOST_BLOCKS, 1), 0,
		       PAXLOG_BLOCK_SIZE);
		break;
	case EVENT_RESTART:
		power_off(host);
		if (event->argument == U8_MAX)
			host->params.start = PAXLOG_START_RECOVER;
		host_start(host);
		break;
	case EVENT_LOCK:
		toggle_lock(host, event->argument);
		break;
	case EVENT_ARM:
		paxlog_replica_arm(host->replica, event->argument);
	}
	if (!(event->kind & EVENT_MORE))
		settle(host);
}

static int read_for_cursor(struct paxlog_cursor *cursor, u64 block, u32 count, void *data)
{
	host_read_disk(container_of(cursor, struct reader, cursor)->host, block, count, data);
	return 0;
}

static void read_to_end(struct paxlog_cursor *cursor, const struct paxlog_view *view)
{
	static u8 copy[sizeof(((struct host *)0)->disk)];
	const void *data;
	int size;

	/* Checksums would end a log that goes round the disk for ever. */
	for (int round = 0; round < ROUNDS_MAX && paxlog_cursor_next(cursor, view) > 0; round++) {
		size = paxlog_cursor_map(cursor, view, &data);
		if (size < 0)
			return;
		assert(size && size <= cursor->at.left);
		memcpy(copy, data, size);
		paxlog_cursor_advance(cursor, size);
	}
}

static void read_all(const struct host *host)
{
	const struct paxlog_view *view = &host->view;
	u8 buffer[2 * PAXLOG_BLOCK_SIZE];
	struct reader reader = { .host = host };
	struct paxlog_cursor *cursor = &reader.cursor;

	cursor->archive = paxlog_replica_archive(host->replica);
	cursor->read = read_for_cursor;
	cursor->buffer = buffer;
	cursor->buffer_blocks = sizeof(buffer) / PAXLOG_BLOCK_SIZE;
	paxlog_cursor_rewind(cursor, view);
	read_to_end(cursor, view);
	if (!paxlog_cursor_seek(cursor, view, view->first.seq / 2 + view->next.seq / 2))
		read_to_end(cursor, view);
	if (!paxlog_cursor_seek_snapshot(cursor, view))
		read_to_end(cursor, view);
}

void host_finish(struct host *host)
{
	if (host_phase(host) == PAXLOG_PHASE_RUNNING && host->has_view)
		read_all(host);
	paxlog_replica_stop(host->replica);
	settle(host);
	assert(host_phase(host) == PAXLOG_PHASE_STOPPED && list_empty(&host->requests));
}

const struct item *item_take(struct paxlog_bytes *input, const void **data)
{
	const struct item *item = paxlog_bytes_take(input, sizeof(*item));

	*data = item ? paxlog_bytes_take(input, le16_to_cpu(item->size)) : nullptr;
	return *data ? item : nullptr;
}
