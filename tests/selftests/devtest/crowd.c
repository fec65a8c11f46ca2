// SPDX-License-Identifier: GPL-2.0
/* Many writes in flight, and many readers. */
#include <liburing.h>
#include <pthread.h>
#include <sys/resource.h>

#include "devtest.h"

#define DEPTH 1024
#define FOLLOWERS 1000
#define FOLLOWED_ENTRIES 20

static volatile sig_atomic_t stopping;

static void stop(int number)
{
	stopping = true;
}

/* Entries differ in size, so that a completion can be told from its neighbours. */
static size_t size_of(uint64_t number)
{
	return 8 + number % 7;
}

static void submit(struct io_uring *ring, int fd, uint64_t number)
{
	static uint64_t slots[2 * DEPTH][2];
	struct io_uring_sqe *sqe = io_uring_get_sqe(ring);
	uint64_t *slot = slots[number % ARRAY_SIZE(slots)];

	*slot = number;
	io_uring_prep_write(sqe, fd, slot, size_of(number), -1);
	sqe->user_data = number;
}

static unsigned int reap(struct io_uring *ring)
{
	struct io_uring_cqe *cqe;
	unsigned int count;
	int ret = io_uring_submit_and_wait(ring, 1);

	expect(ret >= 0 || ret == -EINTR);
	for (count = 0; !io_uring_peek_cqe(ring, &cqe); count++) {
		expect_equal(size_of(cqe->user_data), cqe->res);
		io_uring_cqe_seen(ring, cqe);
	}
	return count;
}

static void expect_numbers(int fd, uint64_t count)
{
	uint32_t mode = PAXLOG_READ_RECORDS;
	char *buffer = malloc(MIB);
	uint64_t number = 0;

	expect_ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &mode);
	expect_equal(tell(fd) + count - 1, barrier(fd));
	while (number < count) {
		ssize_t size = read(fd, buffer, MIB);

		expect(size > 0);
		for (char *at = buffer; at < buffer + size; number++) {
			struct paxlog_record *record = (void *)at;

			expect_equal(size_of(number), record->size);
			expect_equal(number, *(uint64_t *)(record + 1));
			at += PAXLOG_RECORD_SPACE(record->size);
		}
	}
}

/* Says "flowing" after the first completions, and goes on until a little after SIGUSR1. */
CASE(io_uring_keeps_the_order_of_submission)
{
	int fd = open_at_end(0, O_RDWR), other = open_at_end(1, O_RDONLY);
	uint64_t submitted = 0, completed = 0, total = UINT64_MAX;
	struct io_uring ring;

	signal(SIGUSR1, stop);
	expect_equal(0, io_uring_queue_init(DEPTH, &ring, 0));
	while (completed < total) {
		unsigned int count;

		if (stopping && total == UINT64_MAX)
			total = submitted + DEPTH;
		while (submitted < total && submitted - completed < DEPTH)
			submit(&ring, fd, submitted++);
		count = reap(&ring);
		if (count && !completed)
			dprintf(STDOUT_FILENO, "flowing\n");
		completed += count;
	}
	expect_numbers(fd, total);
	expect_numbers(other, total);
}

static void *follow(void *argument)
{
	int fd = (intptr_t)argument, got;

	for (int i = 0; i < FOLLOWED_ENTRIES; i++) {
		expect_equal(sizeof(got), read(fd, &got, sizeof(got)));
		expect_equal(i, got);
	}
	return nullptr;
}

/* Returns the time of one write, in milliseconds. */
static double write_numbers(int fd)
{
	double start = now_s();

	for (int i = 0; i < FOLLOWED_ENTRIES; i++)
		expect_equal(sizeof(i), write(fd, &i, sizeof(i)));
	return (now_s() - start) * 1000 / FOLLOWED_ENTRIES;
}

/* As many again never read. No write may outlast the default wait. */
CASE(a_thousand_followers_do_not_stall_a_writer)
{
	struct rlimit files = { 3 * FOLLOWERS, 3 * FOLLOWERS };
	int fd = open_device(0, O_WRONLY), idle;
	double alone_ms = write_numbers(fd);
	pthread_t threads[FOLLOWERS];
	pthread_attr_t small;

	expect_equal(0, setrlimit(RLIMIT_NOFILE, &files));
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	for (int i = 0; i < FOLLOWERS; i++) {
		intptr_t reader = open_device(0, O_RDONLY);

		seek(reader, PAXLOG_SEEK_END);
		expect_equal(0, pthread_create(&threads[i], &small, follow, (void *)reader));
		idle = open_device(0, O_RDONLY);
		seek(idle, PAXLOG_SEEK_END);
	}
	set_timeout(fd, 10000);
	printf("a write takes %.1f ms alone, and %.1f ms with %d followers\n", alone_ms,
	       write_numbers(fd), FOLLOWERS);
	for (int i = 0; i < FOLLOWERS; i++)
		expect_equal(0, pthread_join(threads[i], nullptr));
	follow((void *)(intptr_t)idle);
}
