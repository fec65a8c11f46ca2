// SPDX-License-Identifier: GPL-2.0
/*
 * The portable code alone: three replicas in one thread, with no cipher and no I/O. Each entry is
 * a request of its own, and is bundled, encoded, checksummed, journalled, applied and archived.
 * Prints entries a second.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "replica/replica.h"

#define NODES 3
#define DEVICE_BLOCKS ((1U << 30) / PAXLOG_BLOCK_SIZE)
#define IN_FLIGHT 4096
#define ENTRIES 20000000
#define ROUNDS_MAX 100000

#define for_each_node(node) \
	for (struct node *node = nodes; node < nodes + NODES && node->replica; node++)

static struct node {
	struct paxlog_host host;
	struct paxlog_replica *replica;
	struct list_head packets, ios;
	struct paxlog_view view;
	u8 *disk;
} nodes[NODES];

static LIST_HEAD(completed);
static u64 now_us = USEC_PER_SEC;
static bool measuring;

static struct node *node_of(struct paxlog_host *host)
{
	return container_of(host, struct node, host);
}

static u64 id_of(const struct node *node)
{
	return node - nodes + 1;
}

static void host_send(struct paxlog_host *host, struct paxlog_packet *packet)
{
	list_add_tail(&packet->link, &nodes[packet->peer - 1].packets);
	packet->peer = id_of(node_of(host));
}

static void host_submit(struct paxlog_host *host, struct paxlog_io *io)
{
	list_add_tail(&io->link, &node_of(host)->ios);
}

static void host_publish(struct paxlog_host *host, const struct paxlog_view *view)
{
	node_of(host)->view = *view;
}

static void host_complete(struct paxlog_host *host, struct list_head *requests)
{
	list_splice_tail_init(requests, &completed);
}

static void host_changed(struct paxlog_host *host)
{
}

static void perform(struct node *node, struct paxlog_io *io)
{
	u8 *place = node->disk + io->block * PAXLOG_BLOCK_SIZE;
	size_t size = (size_t)io->count * PAXLOG_BLOCK_SIZE;

	if (io->op == PAXLOG_IO_READ)
		memcpy(io->data, place, size);
	else if (size && !measuring)
		memcpy(place, io->data, size);
}

static void run_round(void)
{
	for_each_node(node) {
		struct paxlog_packet *packet, *next_packet;
		struct paxlog_io *io, *next_io;

		paxlog_replica_set_time(node->replica, now_us, now_us / USEC_PER_MSEC);
		list_for_each_entry_safe(io, next_io, &node->ios, link) {
			list_del(&io->link);
			perform(node, io);
			paxlog_replica_io_done(node->replica, io);
		}
		list_for_each_entry_safe(packet, next_packet, &node->packets, link) {
			list_del(&packet->link);
			paxlog_replica_receive(node->replica, packet);
		}
		paxlog_replica_run(node->replica);
	}
}

static void pass_time(u32 time_ms)
{
	for (; time_ms; time_ms--, now_us += USEC_PER_MSEC)
		run_round();
}

/* Runs until one has completed. */
static struct paxlog_request *take_completed(void)
{
	struct paxlog_request *request;

	for (u32 round = 0; list_empty(&completed); round++) {
		if (round == ROUNDS_MAX)
			errx(1, "the cluster is stuck");
		run_round();
	}
	request = list_first_entry(&completed, struct paxlog_request, link);
	list_del(&request->link);
	if (request->result)
		errx(1, "a request failed: %s", paxlog_result_text(request->result));
	return request;
}

static void submit(struct paxlog_request *request, enum paxlog_op op, const void *body, u32 size)
{
	*request = (struct paxlog_request){
		.op = op, .body = body, .size = size, .deadline_us = U64_MAX
	};
	paxlog_replica_submit(nodes->replica, request);
}

static void ask(enum paxlog_op op, const void *body, u32 size)
{
	struct paxlog_request request;

	submit(&request, op, body, size);
	take_completed();
}

static struct paxlog_addr address(u64 id)
{
	return (struct paxlog_addr){ .ip = { 0xfd }, .port = cpu_to_le16(id) };
}

static void start(struct node *node)
{
	u64 id = id_of(node);
	struct paxlog_op_member add = { { 'a' + id - 1 }, address(id), PAXLOG_DUTY_VOTER };
	struct paxlog_params params = {
		.start = id == 1 ? PAXLOG_START_INIT : PAXLOG_START_JOIN,
		.device_blocks = DEVICE_BLOCKS,
		.seed = id,
		.id = id,
		.entry_max = PAXLOG_ENTRY_MAX,
		.name = { add.name[0] },
		.addr = add.addr,
		.serial = id,
		.seed_count = id != 1,
		.seeds = { { cpu_to_le64(1), address(1) } },
	};

	if (id != 1)
		ask(PAXLOG_OP_MEMBER_ADD, &add, sizeof(add));
	node->host = (struct paxlog_host){ host_send, host_submit, host_publish, host_complete,
					   host_changed };
	INIT_LIST_HEAD(&node->packets);
	INIT_LIST_HEAD(&node->ios);
	node->disk = calloc(DEVICE_BLOCKS, PAXLOG_BLOCK_SIZE);
	node->replica = paxlog_replica_create(&node->host, &params, now_us);
	if (!node->disk || !node->replica)
		errx(1, "out of memory");
	for (struct node *other = nodes; other < node; other++) {
		paxlog_replica_link(other->replica, id, true);
		paxlog_replica_link(node->replica, id_of(other), true);
	}
	pass_time(2000);
}

static void form_cluster(void)
{
	struct paxlog_op_set retain = { cpu_to_le64(256 << 20), PAXLOG_SETTING_RETAIN_BYTES };
	struct paxlog_status status;

	for (struct node *node = nodes; node < nodes + NODES; node++)
		start(node);
	ask(PAXLOG_OP_SET, &retain, sizeof(retain));
	paxlog_replica_status(nodes->replica, &status);
	if (status.leader != id_of(nodes) || status.can_lose != NODES / 2)
		errx(1, "the cluster did not form");
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static double measure(const void *record, u32 size)
{
	static struct paxlog_request requests[IN_FLIGHT];
	double start_s = seconds();

	measuring = true;
	for (u32 i = 0; i < IN_FLIGHT; i++)
		submit(&requests[i], PAXLOG_OP_APPEND, record, size);
	for (u64 seq = 1; seq <= ENTRIES; seq++) {
		struct paxlog_request *request = take_completed();

		if (request->value != seq)
			errx(1, "entry %llu is out of order", (unsigned long long)seq);
		if (seq + IN_FLIGHT <= ENTRIES)
			submit(request, PAXLOG_OP_APPEND, record, size);
	}
	return ENTRIES / (seconds() - start_s);
}

int main(int argc, char **argv)
{
	static u8 record[sizeof(struct paxlog_record_header) + 4096];
	unsigned long size = argc == 2 ? strtoul(argv[1], nullptr, 10) : 0;
	double rate;

	if (!size || size > 4096)
		errx(2, "usage: core BYTES, from 1 to 4096");
	paxlog_record_init((void *)record, PAXLOG_RECORD_ENTRY, size);
	form_cluster();
	rate = measure(record, sizeof(struct paxlog_record_header) + size);
	pass_time(100);
	for_each_node(node)
		if (node->view.next.seq != ENTRIES + 1)
			errx(1, "a replica lacks entries");
	printf("%.0f\n", rate);
	return 0;
}
