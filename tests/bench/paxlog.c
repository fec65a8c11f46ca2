// SPDX-License-Identifier: GPL-2.0
/* Drives paxlog as any program would. The targets are the devices of a running, empty cluster. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loadgen.h"

#define HANDOVER_GAP_US 200000

static const char *device;
static size_t entry_bytes;
static char *entry;

static int open_device(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* @result is a length, or a negative errno. */
static void check_write(ssize_t result)
{
	if (result != (ssize_t)entry_bytes)
		errx(1, "write to %s: %s", device, result < 0 ? strerror(-result) : "cut short");
}

static void *blocking_writer(void *unused)
{
	int fd = open_device(device, O_WRONLY);

	while (meter_running()) {
		uint64_t start_ns = now_ns();
		ssize_t written = write(fd, entry, entry_bytes);

		check_write(written < 0 ? -errno : written);
		meter_record(start_ns);
	}
	close(fd);
	return NULL;
}

static void run_blocking(unsigned int writers)
{
	pthread_t *threads = allocate(writers, sizeof(*threads));

	for (unsigned int i = 0; i < writers; i++) {
		errno = pthread_create(&threads[i], NULL, blocking_writer, NULL);
		if (errno)
			err(1, "pthread_create");
	}
	for (unsigned int i = 0; i < writers; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void run_handovers(void)
{
	char command[128];
	pthread_t writer;

	snprintf(command, sizeof(command), "exec paxlog -L %s transfer >/dev/null",
		 strchr(device, '-') + 1);
	errno = pthread_create(&writer, NULL, blocking_writer, NULL);
	if (errno)
		err(1, "pthread_create");
	while (meter_running()) {
		uint64_t acknowledged;

		if (system(command))
			errx(1, "%s failed", command);
		/* The write that the handover held up must have ended. */
		acknowledged = meter_acknowledged();
		do {
			usleep(HANDOVER_GAP_US);
		} while (meter_running() && meter_acknowledged() == acknowledged);
		meter_record_pause();
	}
	pthread_join(writer, NULL);
}

static void run_async(unsigned int depth)
{
	int fd = open_device(device, O_WRONLY);
	unsigned int in_flight = 0;
	struct io_uring_cqe *cqe;
	struct io_uring ring;
	int ret;

	ret = io_uring_queue_init(depth, &ring, 0);
	if (ret)
		errx(1, "io_uring: %s", strerror(-ret));
	do {
		for (; in_flight < depth && meter_running(); in_flight++) {
			struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

			io_uring_prep_write(sqe, fd, entry, entry_bytes, 0);
			io_uring_sqe_set_data64(sqe, now_ns());
		}
		ret = io_uring_submit_and_wait(&ring, 1);
		if (ret < 0)
			errx(1, "io_uring: %s", strerror(-ret));
		for (; !io_uring_peek_cqe(&ring, &cqe); in_flight--) {
			check_write(cqe->res);
			meter_record(io_uring_cqe_get_data64(cqe));
			io_uring_cqe_seen(&ring, cqe);
		}
	} while (in_flight || meter_running());
	io_uring_queue_exit(&ring);
	close(fd);
}

static void paxlog_run(const struct load *load, char **targets)
{
	device = targets[0];
	entry_bytes = load->entry_bytes;
	entry = memset(allocate(1, entry_bytes), 'x', entry_bytes);
	meter_start(load);
	if (load->handover)
		run_handovers();
	else if (load->async)
		run_async(load->depth);
	else
		run_blocking(load->depth);
}

static uint64_t paxlog_count(const struct load *load, char **targets, unsigned int node)
{
	int fd = open_device(targets[node], O_RDONLY | O_NONBLOCK);
	char *buffer = allocate(1, entry_bytes);
	uint64_t count = 0;
	ssize_t length;

	if (fsync(fd))
		err(1, "barrier on %s", targets[node]);
	while ((length = read(fd, buffer, entry_bytes)) >= 0) {
		if (length != (ssize_t)entry_bytes || memcmp(buffer, entry, entry_bytes))
			errx(1, "%s holds an entry that was not written", targets[node]);
		count++;
	}
	if (errno != EAGAIN)
		err(1, "read from %s", targets[node]);
	free(buffer);
	close(fd);
	return count;
}

const struct system paxlog_system = { "paxlog", paxlog_run, paxlog_count };
