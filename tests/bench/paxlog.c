// SPDX-License-Identifier: GPL-2.0
/* Drives paxlog as any program would. The targets are devices of one running cluster. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <liburing.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libpaxlog.h"
#include "loadgen.h"

/* A replay leaves out twice what a node keeps in memory. */
#define UNREAD_TAIL_BYTES (8 << 20)

static int *fds;
static struct iovec *batch;
static struct paxlog_reader *reader;
static uint64_t replay_first, replay_end, replay_next;

static void open_descriptors(const char *device, int flags)
{
	unsigned int threads = load.uring ? 1 : load.depth;

	fds = allocate(threads, sizeof(*fds));
	for (unsigned int i = 0; i < threads; i++)
		fds[i] = open_or_exit(device, flags);
}

/* @result is a length, or a negative errno. */
static void check_write(ssize_t result)
{
	if (checked(result, "write") != (ssize_t)load.entry_bytes)
		errx(1, "a write was cut short");
}

static void write_entry(unsigned int thread)
{
	ssize_t written = write(fds[thread], load.entry, load.entry_bytes);

	check_write(written < 0 ? -errno : written);
}

static void write_batch(unsigned int thread)
{
	CHECK(paxlog_append_batch(fds[thread], batch, load.batch, nullptr, nullptr));
}

static void write_through_uring(void)
{
	unsigned int in_flight = 0, head, seen;
	struct io_uring_cqe *cqe;
	struct io_uring ring;
	uint64_t at_ns;

	CHECK(io_uring_queue_init(load.depth, &ring, 0));
	meter_start();
	at_ns = now_ns();
	do {
		for (; in_flight < load.depth && meter_running(); in_flight++) {
			struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

			io_uring_prep_write(sqe, fds[0], load.entry, load.entry_bytes, 0);
			io_uring_sqe_set_data64(sqe, at_ns);
		}
		CHECK(io_uring_submit_and_wait(&ring, 1));
		seen = io_uring_cq_ready(&ring);
		at_ns = now_ns();
		for (head = 0; head < seen; head++, in_flight--) {
			CHECK(io_uring_peek_cqe(&ring, &cqe));
			check_write(cqe->res);
			meter_record(io_uring_cqe_get_data64(cqe), at_ns);
			io_uring_cqe_seen(&ring, cqe);
		}
	} while (in_flight || meter_running());
	io_uring_queue_exit(&ring);
}

static uint64_t last_entry(const char *device)
{
	int fd = open_or_exit(device, O_RDONLY);
	uint64_t last;

	CHECK(paxlog_barrier(fd, &last));
	close(fd);
	return last;
}

static void job_append(char **targets)
{
	uint64_t before = last_entry(targets[0]);

	open_descriptors(targets[0], O_WRONLY);
	batch = allocate(load.batch, sizeof(*batch));
	for (unsigned int i = 0; i < load.batch; i++)
		batch[i] = (struct iovec){ (void *)load.entry, load.entry_bytes };
	if (load.uring)
		write_through_uring();
	else
		meter_run_blocking(load.batch > 1 ? write_batch : write_entry);
	for (; *targets; targets++)
		check_count(*targets, last_entry(*targets) - before, meter_answered() * load.batch);
}

static void take_barrier(unsigned int thread)
{
	CHECK(paxlog_barrier(fds[thread], nullptr));
}

static void job_barrier(char **targets)
{
	open_descriptors(targets[0], O_RDONLY);
	meter_run_blocking(take_barrier);
}

static void lock_and_unlock(unsigned int thread)
{
	close(CHECK(paxlog_lock_take(fds[thread], "bench", 0, -1, -1, nullptr)));
}

static void job_lock(char **targets)
{
	open_descriptors(targets[0], O_WRONLY);
	meter_run_blocking(lock_and_unlock);
}

static void job_holder(char **targets)
{
	CHECK(paxlog_lock_take(open_or_exit(targets[0], O_WRONLY), "bench", 0, -1, -1, nullptr));
	say_ready();
	wait_for_end_of_input();
	raise(SIGKILL);
}

static void read_batch(unsigned int thread)
{
	struct paxlog_entry entry;

	if (replay_next + load.batch > replay_end)
		CHECK(paxlog_reader_seek(reader, replay_first, &replay_next));
	for (unsigned int i = 0; i < load.batch; i++) {
		CHECK(paxlog_reader_next(reader, &entry));
		if (entry.seq != replay_next++ || entry.size != load.entry_bytes ||
		    (!i && memcmp(entry.data, load.entry, entry.size)))
			errx(1, "entry %" PRIu64 " is not what was written", entry.seq);
	}
}

static void job_replay(char **targets)
{
	uint64_t tail = UNREAD_TAIL_BYTES / load.entry_bytes;
	int fd = open_or_exit(targets[0], O_RDONLY);
	struct paxlog_info info;

	CHECK(paxlog_get_info(fd, &info));
	if (load.depth > 1 || info.last < info.first + 2 * tail + load.batch)
		errx(1, "a replay takes one reader, and a log of over 16 MiB");
	replay_first = info.first;
	replay_end = info.last - tail;
	replay_next = replay_end;
	CHECK(paxlog_reader_create(fd, &reader));
	meter_run_blocking(read_batch);
}

const struct job paxlog_jobs[] = {
	{ "append", job_append, "DEVICE..." },
	{ "barrier", job_barrier, "DEVICE" },
	{ "lock", job_lock, "DEVICE: takes and releases a lock" },
	{ "holder", job_holder, "DEVICE: takes it, says \"ready\", and dies when its input ends" },
	{ "replay", job_replay, "DEVICE: reads entries of --size from disk, again and again" },
	{ "calls", time_calls, "DEVICE: times each library call; TRIMS the log" },
	{},
};
