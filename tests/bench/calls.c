// SPDX-License-Identifier: GPL-2.0
/* Times each of libpaxlog's calls from one thread, on the leader of a running, empty cluster. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libpaxlog.h"
#include "loadgen.h"

#define SECONDS_EACH 1
#define SAMPLES_MAX 20000
#define ENTRY_BYTES 128
#define BATCH 1024

static int log_fd, follower_fd;
static struct paxlog_reader *reader;
static char data[PAXLOG_ENTRY_MAX];
static struct iovec entries[BATCH];
static uint64_t last, calls_made;

static long checked(long result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

#define CHECK(call) checked(call, #call)

static void append_batch(void)
{
	CHECK(paxlog_append_batch(log_fd, entries, BATCH, NULL, &last));
}

static void append_if_last(void)
{
	struct paxlog_condition condition = { .flags = PAXLOG_APPEND_IF_LAST, .if_last = last };

	CHECK(paxlog_append_batch(log_fd, entries, 1, &condition, &last));
}

static void append_as_producer(void)
{
	struct paxlog_condition condition = {
		.flags = PAXLOG_APPEND_PRODUCER,
		.producer = "bench",
		.producer_seq = calls_made + 1,
	};

	CHECK(paxlog_append_batch(log_fd, entries, 1, &condition, &last));
}

static void barrier_on_leader(void)
{
	CHECK(paxlog_barrier(log_fd, NULL));
}

static void barrier_on_follower(void)
{
	CHECK(paxlog_barrier(follower_fd, NULL));
}

static void seek(void)
{
	CHECK(paxlog_reader_seek(reader, 1 + random() % last, NULL));
}

static void read_records(void)
{
	struct paxlog_entry entry;

	if (!calls_made)
		CHECK(paxlog_reader_seek(reader, PAXLOG_SEEK_FIRST, NULL));
	for (int i = 0; i < BATCH; i++) {
		CHECK(paxlog_reader_next(reader, &entry));
		if (entry.seq == last)
			CHECK(paxlog_reader_seek(reader, PAXLOG_SEEK_FIRST, NULL));
	}
}

static void trim(void)
{
	CHECK(paxlog_trim_before(log_fd, calls_made + 2, 0, NULL));
}

static void save_snapshot(void)
{
	CHECK(paxlog_snapshot_begin(log_fd, last, sizeof(data)));
	CHECK(paxlog_snapshot_write(log_fd, data, sizeof(data)));
	CHECK(paxlog_snapshot_commit(log_fd));
}

static void load_snapshot(void)
{
	struct paxlog_snapshot_info info;

	CHECK(paxlog_snapshot_open(log_fd, &info));
	if (CHECK(paxlog_snapshot_read(log_fd, data, sizeof(data))) != sizeof(data))
		errx(1, "the snapshot is short");
}

static void lock_and_unlock(void)
{
	close(CHECK(paxlog_lock_take(log_fd, "bench", 0, -1, -1, NULL)));
}

/* In this order: the later ones use the entries and the snapshot that the earlier ones leave. */
static const struct call {
	const char *description;
	void (*make)(void);
	unsigned int entries;
} calls[] = {
	{ "Batch of 1,024 x 128 B", append_batch, BATCH },
	{ "Append if last", append_if_last, 1 },
	{ "Append as a producer", append_as_producer, 1 },
	{ "Barrier on the leader", barrier_on_leader, 1 },
	{ "Barrier on a follower", barrier_on_follower, 1 },
	{ "Seek", seek, 1 },
	{ "Read 1,024 records", read_records, BATCH },
	{ "Trim", trim, 1 },
	{ "Save a 1 MiB snapshot", save_snapshot, 1 },
	{ "Load it", load_snapshot, 1 },
	{ "Lock and unlock", lock_and_unlock, 1 },
};

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void time_call(const struct call *call)
{
	static uint64_t samples_ns[SAMPLES_MAX];
	uint64_t start_ns = now_ns(), at_ns = start_ns;

	for (calls_made = 0;
	     calls_made < SAMPLES_MAX && at_ns - start_ns < SECONDS_EACH * 1000000000ULL;
	     calls_made++) {
		call->make();
		samples_ns[calls_made] = now_ns() - at_ns;
		at_ns += samples_ns[calls_made];
	}
	qsort(samples_ns, calls_made, sizeof(*samples_ns), compare);
	printf("%s\tpaxlog\t%.0f\t%.0f\t%.0f\n", call->description,
	       1e9 * calls_made * call->entries / (at_ns - start_ns),
	       samples_ns[calls_made / 2] / 1e3, samples_ns[calls_made * 99 / 100] / 1e3);
}

void time_calls(char **targets)
{
	log_fd = open(targets[0], O_RDWR);
	follower_fd = open(targets[1], O_RDONLY);
	if (log_fd < 0 || follower_fd < 0)
		err(1, "cannot open the log");
	CHECK(paxlog_reader_create(log_fd, &reader));
	for (int i = 0; i < BATCH; i++)
		entries[i] = (struct iovec){ data, ENTRY_BYTES };
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		time_call(&calls[i]);
}
