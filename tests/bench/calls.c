// SPDX-License-Identifier: GPL-2.0
/* Times each of libpaxlog's calls from one thread, on small and large inputs, on an empty log. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libpaxlog.h"
#include "loadgen.h"

#define SAMPLES_MAX 5000
/* So that no call fills the log, however fast the machine. */
#define BYTES_MAX (32 << 20)
#define SMALL 128
#define MANY_LOCKS 256

static const char *log_name;
static int log_fd;
static struct paxlog_reader *reader;
static char data[8 << 20];
static struct iovec entries[PAXLOG_BATCH_MAX];
static uint64_t last, calls_made, token;
static unsigned int locks_held;

static void open_and_close(size_t unused)
{
	close(CHECK(paxlog_open(log_name, O_RDWR)));
}

static void get_info(size_t unused)
{
	struct paxlog_info info;

	CHECK(paxlog_get_info(log_fd, &info));
}

static void get_reason(size_t unused)
{
	struct paxlog_reason reason;

	CHECK(paxlog_get_reason(log_fd, &reason));
}

static void set_timeout(size_t unused)
{
	CHECK(paxlog_set_timeout(log_fd, 0));
}

static void clear_error(size_t unused)
{
	CHECK(paxlog_clear_error(log_fd));
}

static void append_one(size_t bytes)
{
	CHECK(paxlog_append_one(log_fd, data, bytes, &last));
}

static void append_batch(size_t bytes)
{
	CHECK(paxlog_append_batch(log_fd, entries, bytes / SMALL, nullptr, &last));
}

static void append_if(struct paxlog_condition condition)
{
	CHECK(paxlog_append_batch(log_fd, entries, 1, &condition, &last));
}

static void append_if_last(size_t unused)
{
	append_if((struct paxlog_condition){ PAXLOG_APPEND_IF_LAST, .if_last = last });
}

static void append_as_producer(size_t unused)
{
	append_if((struct paxlog_condition){ PAXLOG_APPEND_PRODUCER, .producer = "bench",
					     .producer_seq = calls_made + 1 });
}

static void append_with_token(size_t unused)
{
	append_if((struct paxlog_condition){ PAXLOG_APPEND_TOKEN, .token = token });
}

static void barrier(size_t unused)
{
	CHECK(paxlog_barrier(log_fd, nullptr));
}

static void create_reader(size_t unused)
{
	paxlog_reader_destroy(reader);
	CHECK(paxlog_reader_create(log_fd, &reader));
}

static void seek(size_t unused)
{
	CHECK(paxlog_reader_seek(reader, 1 + random() % last, nullptr));
}

static void seek_and_read(size_t bytes)
{
	size_t count = bytes / SMALL;
	struct paxlog_entry entry;

	CHECK(paxlog_reader_seek(reader, 1 + random() % (last - count + 1), nullptr));
	while (count--)
		CHECK(paxlog_reader_next(reader, &entry));
}

static void trim_one(size_t unused)
{
	CHECK(paxlog_trim_before(log_fd, calls_made + 2, 0, nullptr));
}

static void save_snapshot(size_t bytes)
{
	CHECK(paxlog_snapshot_begin(log_fd, last, bytes));
	CHECK(paxlog_snapshot_write(log_fd, data, bytes));
	CHECK(paxlog_snapshot_commit(log_fd));
}

static void load_snapshot(size_t bytes)
{
	struct paxlog_snapshot_info info;

	CHECK(paxlog_snapshot_open(log_fd, &info));
	if (CHECK(paxlog_snapshot_read(log_fd, data, sizeof(data))) != (ssize_t)bytes)
		errx(1, "the snapshot has the wrong size");
}

static void lock_and_unlock(size_t unused)
{
	close(CHECK(paxlog_lock_take(log_fd, "bench", 0, -1, -1, nullptr)));
}

static void list_locks(size_t unused)
{
	static struct paxlog_lock_info locks[MANY_LOCKS];
	unsigned int listed = 0, count;

	for (uint64_t after = 0;
	     (count = CHECK(paxlog_lock_list(log_fd, after, locks, MANY_LOCKS)));
	     after = locks[count - 1].token)
		listed += count;
	if (listed < locks_held)
		errx(1, "%u locks are listed, but %u are held", listed, locks_held);
}

/* In this order: the later ones use the entries and the snapshot that the earlier ones leave. */
static const struct call {
	const char *description;
	void (*make)(size_t bytes);
	size_t bytes;
	unsigned int locks; /* that are held meanwhile */
} calls[] = {
	{ "Open and close", open_and_close },
	{ "Get info", get_info },
	{ "Get the reason", get_reason },
	{ "Set the timeout", set_timeout },
	{ "Clear the error", clear_error },
	{ "Append 128 B", append_one, SMALL },
	{ "Append if last", append_if_last },
	{ "Append as a producer", append_as_producer },
	{ "Append with a token", append_with_token, 0, 1 },
	{ "Append a batch of 16 x 128 B", append_batch, 16 * SMALL },
	{ "Append a batch of 1,024 x 128 B", append_batch, 1024 * SMALL },
	{ "Append a batch of 8,192 x 128 B", append_batch, 8192 * SMALL },
	{ "Barrier", barrier },
	{ "Create a reader", create_reader },
	{ "Seek", seek },
	{ "Seek, and read one entry", seek_and_read, SMALL },
	{ "Seek, and read 8,192", seek_and_read, 8192 * SMALL },
	{ "Append 1 MiB", append_one, 1 << 20 },
	{ "Trim one entry", trim_one },
	{ "Save a snapshot of 128 B", save_snapshot, SMALL },
	{ "Load a snapshot of 128 B", load_snapshot, SMALL },
	{ "Save a snapshot of 8 MiB", save_snapshot, sizeof(data) },
	{ "Load a snapshot of 8 MiB", load_snapshot, sizeof(data) },
	{ "List one lock", list_locks, 0, 1 },
	{ "Lock and unlock", lock_and_unlock },
	{ "List 256 locks", list_locks, 0, MANY_LOCKS },
	{ "Lock and unlock beside 256", lock_and_unlock, 0, MANY_LOCKS },
	{},
};

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The descriptors stay open until the program ends. */
static void hold_locks(unsigned int count)
{
	char name[16];

	while (locks_held < count) {
		sprintf(name, "held-%u", locks_held++);
		CHECK(paxlog_lock_take(log_fd, name, 0, -1, -1, &token));
	}
}

static void time_call(const struct call *call)
{
	static uint64_t samples_ns[SAMPLES_MAX];
	uint64_t start_ns = now_ns(), at_ns = start_ns;

	for (calls_made = 0; calls_made < SAMPLES_MAX && at_ns - start_ns < load.window_ns &&
			     calls_made * call->bytes < BYTES_MAX;
	     calls_made++) {
		call->make(call->bytes);
		samples_ns[calls_made] = now_ns() - at_ns;
		at_ns += samples_ns[calls_made];
	}
	qsort(samples_ns, calls_made, sizeof(*samples_ns), compare);
	printf("{\"case\": \"%s\", \"ms\": %.4f}\n", call->description,
	       samples_ns[calls_made / 2] / 1e6);
}

void time_calls(char **targets)
{
	const char *dash = strchr(targets[0], '-');

	log_name = dash ? dash + 1 : nullptr;
	log_fd = open_or_exit(targets[0], O_RDWR);
	CHECK(paxlog_barrier(log_fd, &last));
	if (last)
		errx(1, "%s must be a new log", targets[0]);
	CHECK(paxlog_reader_create(log_fd, &reader));
	for (int i = 0; i < PAXLOG_BATCH_MAX; i++)
		entries[i] = (struct iovec){ data, SMALL };
	for (const struct call *call = calls; call->description; call++) {
		hold_locks(call->locks);
		time_call(call);
	}
}
