// SPDX-License-Identifier: GPL-2.0
/* The errors of a node that is cut off, or that goes down. */
#include <poll.h>

#include "devtest.h"

#define WAIT_MS 100

static void expect_poisoned(int fd)
{
	struct paxlog_payload payload = { .data = POINTER("x"), .size = 1 };
	struct paxlog_append append = { .payloads = (uintptr_t)&payload, .count = 1 };

	expect_error(EBADFD, write(fd, "x", 1));
	expect_error(EBADFD, ioctl(fd, PAXLOG_IOC_APPEND, &append));
	expect_error(EBADFD, ioctl(fd, PAXLOG_IOC_TRIM, &(struct paxlog_trim){ .seq = 1 }));
	expect(info_of(fd).flags & PAXLOG_INFO_POISONED);
}

/* On a node that knows of no leader, and whose log is not empty. */
CASE(no_quorum_changes_nothing)
{
	int fd = open_device(0, O_RDWR);
	uint64_t last = info_of(fd).last, seq;
	struct paxlog_reason reason;
	double start = now_s();
	char byte;

	set_timeout(fd, WAIT_MS);
	expect_error(EHOSTUNREACH, fsync(fd));
	expect(now_s() - start >= WAIT_MS / 1000.0);
	expect_error(EHOSTUNREACH, ioctl(fd, PAXLOG_IOC_BARRIER, &seq));
	expect_error(EHOSTUNREACH, write(fd, "never", 5));
	expect_ioctl(fd, PAXLOG_IOC_REASON, &reason);
	expect(strstr(reason.text, "no quorum"));
	expect_poisoned(fd);
	expect_equal(1, read(fd, &byte, 1));

	expect_ioctl(fd, PAXLOG_IOC_CLEAR_ERROR, nullptr);
	expect_error(EHOSTUNREACH, write(fd, "never", 5));
	fd = open_device(0, O_WRONLY | O_NONBLOCK);
	set_timeout(fd, WAIT_MS);
	expect_error(EHOSTUNREACH, write(fd, "never", 5));
	expect_equal(last, info_of(fd).last);
}

/* On a leader that has not yet noticed that it is cut off. */
CASE(a_write_in_doubt_times_out)
{
	int fd = open_device(0, O_RDWR | O_NONBLOCK);
	char byte;

	seek(fd, PAXLOG_SEEK_END);
	set_timeout(fd, WAIT_MS);
	expect_error(ETIMEDOUT, write(fd, "in doubt\n", 9));
	expect_poisoned(fd);
	expect_error(EAGAIN, read(fd, &byte, 1));
	expect_error(EHOSTUNREACH, fsync(fd));
}

/* On a node that knows of no leader. */
CASE(only_a_fatal_signal_ends_a_write)
{
	int fd = open_device(0, O_WRONLY), status;
	pid_t child;

	set_timeout(fd, 100 * PATIENCE_MS);
	child = fork();
	if (!child)
		exit(write(fd, "killed\n", 7) < 0);
	await_sleep(child);
	kill(child, SIGTERM);
	expect_equal(child, waitpid(child, &status, 0));
	expect_equal(SIGTERM, status);
}

static void blocked_read(int fd)
{
	char byte;

	expect_error(ENODEV, read(fd, &byte, 1));
}

static void blocked_write(int fd)
{
	expect_error(ENODEV, write(fd, "never", 5));
}

static void blocked_barrier(int fd)
{
	expect_error(ENODEV, fsync(fd));
}

/* On a node that knows of no leader. Says "blocked" when the log should be taken down. */
CASE(down_wakes_every_caller)
{
	static void (*const calls[])(int fd) = { blocked_read, blocked_write, blocked_barrier };
	struct pollfd wait = { .fd = open_device(0, O_RDWR), .events = POLLIN };
	pid_t children[ARRAY_SIZE(calls)];
	struct paxlog_info info;

	seek(wait.fd, PAXLOG_SEEK_END);
	set_timeout(wait.fd, 100 * PATIENCE_MS);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		children[i] = fork();
		if (!children[i]) {
			calls[i](wait.fd);
			exit(0);
		}
		await_sleep(children[i]);
	}
	dprintf(STDOUT_FILENO, "blocked\n");
	expect_equal(1, poll(&wait, 1, PATIENCE_MS));
	expect(wait.revents & POLLHUP);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		expect_success(children[i]);
		calls[i](wait.fd);
	}
	expect_error(ENODEV, ioctl(wait.fd, PAXLOG_IOC_INFO, &info));
}
