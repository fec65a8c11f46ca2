// SPDX-License-Identifier: GPL-2.0
/*
 * Drives etcd through its gRPC interface, from one thread over one connection. An entry is a Put,
 * and a batch a Txn of them. The targets are the members' client addresses.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "grpc.h"

#define KV "/etcdserverpb.KV/"
/* A Put that went to a silent leader is lost, and etcd would say so only after 7 s. */
#define RETRY_MS 100

/* Field numbers, from etcd's rpc.proto. */
enum {
	KEY = 1,
	PUT_VALUE = 2,
	PUT_LEASE = 3
};

enum {
	TXN_COMPARE = 1,
	TXN_SUCCESS = 2,
	OP_PUT = 2,
	TXN_SUCCEEDED = 2,
	DELETED = 2
};

enum {
	COMPARE_TARGET = 2,
	COMPARE_KEY = 3,
	COMPARE_CREATED = 5,
	TARGET_CREATED = 1
};

enum {
	REPLY_HEADER = 1,
	HEADER_MEMBER = 2,
	HEADER_REVISION = 3,
	STATUS_LEADER = 4
};

enum {
	LEASE_TTL = 1,
	LEASE_ID = 2
};

static struct channel *channel;
static unsigned int in_flight;
static struct call read_call = { KV "Range" };
static struct call lock_call = { KV "Txn" }, unlock_call = { KV "DeleteRange" };

static struct message keyed(unsigned int number)
{
	struct message message = {};
	char key[16];

	message_add_bytes(&message, KEY, key, sprintf(key, "%u", number));
	return message;
}

static struct message put(unsigned int key)
{
	struct message message = keyed(key);

	message_add_bytes(&message, PUT_VALUE, load.entry, load.entry_bytes);
	return message;
}

static void add_to_txn(struct message *txn, struct message put)
{
	struct message op = {};

	message_add_message(&op, OP_PUT, &put);
	message_add_message(txn, TXN_SUCCESS, &op);
}

static uint64_t from_header(struct message reply, unsigned int field)
{
	return message_number(message_inner(reply, REPLY_HEADER), field);
}

/* Each Put or Txn adds one. The read is linearizable, as by default, and its key is absent. */
static uint64_t revision(const char *address)
{
	struct call call = { KV "Range", keyed(-1) };

	return from_header(grpc_call(grpc_connect(address), &call), HEADER_REVISION);
}

static void appended(struct call *call)
{
	grpc_reply(call);
	meter_record(call->start_ns, now_ns());
	if (meter_running())
		grpc_start(channel, call);
	else
		in_flight--;
}

static void start_appending(unsigned int slot)
{
	struct call *call = allocate(1, sizeof(*call));

	call->done = appended;
	call->method = load.batch > 1 ? KV "Txn" : KV "Put";
	if (load.batch == 1)
		call->request = put(slot);
	for (unsigned int i = 0; load.batch > 1 && i < load.batch; i++)
		add_to_txn(&call->request, put(slot * load.batch + i));
	grpc_start(channel, call);
	in_flight++;
}

static void tried(struct call *call)
{
	if (call->ok)
		meter_record(call->start_ns, now_ns());
	free(call);
}

/* One writer that outlasts faults. It may write an entry twice, so there is nothing to count. */
static void append_with_retries(void)
{
	struct message request = put(0);

	meter_start();
	while (meter_running()) {
		uint64_t answered = meter_answered(), retry_ns = now_ns() + RETRY_MS * 1000000ULL;
		struct call *call = allocate(1, sizeof(*call));

		*call = (struct call){ KV "Put", request, tried };
		grpc_start(channel, call);
		while (meter_answered() == answered && now_ns() < retry_ns)
			grpc_poll(channel, RETRY_MS / 10);
	}
}

static void job_append(char **targets)
{
	uint64_t before = revision(targets[0]);

	channel = grpc_connect(targets[0]);
	if (load.hold) {
		append_with_retries();
		return;
	}
	meter_start();
	for (unsigned int slot = 0; slot < load.depth; slot++)
		start_appending(slot);
	while (in_flight)
		grpc_poll(channel, -1);
	for (; *targets; targets++)
		check_count(*targets, revision(*targets) - before, meter_answered());
}

static void connect_one_caller(const char *address)
{
	if (load.depth > 1)
		errx(2, "this job has a depth of 1");
	channel = grpc_connect(address);
}

static void read_once(unsigned int thread)
{
	grpc_call(channel, &read_call);
}

static void job_barrier(char **targets)
{
	connect_one_caller(targets[0]);
	read_call.request = keyed(-1);
	meter_run_blocking(read_once);
}

static void lock_and_unlock(unsigned int thread)
{
	if (!message_number(grpc_call(channel, &lock_call), TXN_SUCCEEDED) ||
	    message_number(grpc_call(channel, &unlock_call), DELETED) != 1)
		errx(1, "the lock was not free");
}

/* The least that a lock in etcd takes: create a key under a lease if it is absent; delete it. */
static void job_lock(char **targets)
{
	struct call grant = { "/etcdserverpb.Lease/LeaseGrant" };
	struct message compare = {}, create = {};

	connect_one_caller(targets[0]);
	message_add_number(&grant.request, LEASE_TTL, 3600);
	message_add_bytes(&create, KEY, "lock", 4);
	message_add_number(&create, PUT_LEASE,
			   message_number(grpc_call(channel, &grant), LEASE_ID));
	message_add_number(&compare, COMPARE_TARGET, TARGET_CREATED);
	message_add_bytes(&compare, COMPARE_KEY, "lock", 4);
	message_add_number(&compare, COMPARE_CREATED, 0);
	message_add_message(&lock_call.request, TXN_COMPARE, &compare);
	add_to_txn(&lock_call.request, create);
	message_add_bytes(&unlock_call.request, KEY, "lock", 4);
	meter_run_blocking(lock_and_unlock);
}

static void job_leader(char **targets)
{
	struct call call = { "/etcdserverpb.Maintenance/Status" };
	uint64_t agreed = 0;
	int place = -1;

	for (int i = 0; targets[i]; i++) {
		struct message status = grpc_call(grpc_connect(targets[i]), &call);
		uint64_t leader = message_number(status, STATUS_LEADER);

		if (!leader || (i && leader != agreed))
			errx(1, "the members do not agree on a leader");
		agreed = leader;
		if (leader == from_header(status, HEADER_MEMBER))
			place = i;
	}
	if (place < 0)
		errx(1, "the leader is not among the targets");
	printf("%d\n", place);
}

const struct job etcd_jobs[] = {
	{ "append", job_append, "HOST:PORT..." },
	{ "barrier", job_barrier, "HOST:PORT: linearizable reads" },
	{ "lock", job_lock, "HOST:PORT: takes and releases a lock" },
	{ "leader", job_leader, "HOST:PORT...: prints its place among them, from 0" },
	{},
};
