// SPDX-License-Identifier: GPL-2.0
/* The device as a file: read(), write(), poll() and signals. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "devtest.h"

CASE(one_call_is_one_entry)
{
	struct iovec parts[] = { { "in ", 3 }, { "", 0 }, { "parts", 5 } };
	int writer = open_device(0, O_WRONLY | O_TRUNC | O_APPEND | O_CREAT);
	int reader = open_at_end(1, O_RDONLY);

	write_text(writer, "two\nlines\n");
	expect_equal(0, write(writer, "", 0));
	expect_equal(8, writev(writer, parts, ARRAY_SIZE(parts)));
	write_text(writer, "x");
	expect_text(reader, "two\nlines\n");
	expect_text(reader, "in parts");
	expect_text(reader, "x");
	expect_end(reader);
}

CASE(entries_are_at_most_a_mebibyte)
{
	int writer = open_device(0, O_WRONLY), reader = open_at_end(1, O_RDONLY);
	char *data = noise(MIB + 1, 1), *got = malloc(2 * MIB);

	expect_error(EMSGSIZE, write(writer, data, MIB + 1));
	expect_equal(MIB, write(writer, data, MIB));
	expect_equal(MIB, read(reader, got, 2 * MIB));
	expect(!memcmp(data, got, MIB));
	expect_end(reader);
}

CASE(short_reads_get_the_rest)
{
	int fd = open_at_end(0, O_RDWR);
	char *data = noise(10000, 2), got[10000 + 777];
	uint64_t seq = tell(fd);

	expect_equal(10000, write(fd, data, 10000));
	write_text(fd, "next");
	expect_equal(0, read(fd, got, 0));
	for (int done = 0; done < 10000; done += 777) {
		expect_equal(seq, tell(fd));
		expect_equal(done + 777 > 10000 ? 10000 - done : 777, read(fd, got + done, 777));
	}
	expect(!memcmp(data, got, 10000));
	expect_text(fd, "next");
}

CASE(bytes_have_no_offsets)
{
	int fd = open_at_end(0, O_RDWR);
	char byte = 0;

	expect_error(ESPIPE, lseek(fd, 0, SEEK_SET));
	expect_error(ESPIPE, lseek(fd, 0, SEEK_CUR));
	expect_error(ESPIPE, pread(fd, &byte, 1, 0));
	expect_error(ESPIPE, pwrite(fd, &byte, 1, 0));
	expect_end(fd);
}

CASE(nonblocking_writes_still_wait)
{
	char byte;

	for (int node = 0; node < device_count; node++) {
		int fd = open_at_end(node, O_RDWR | O_NONBLOCK);

		for (int i = 0; i < 10; i++) {
			expect_error(EAGAIN, read(fd, &byte, 1));
			write_text(fd, "readable at once");
			expect_text(fd, "readable at once");
		}
	}
}

static pid_t write_soon(int index, const char *text)
{
	pid_t child = fork();

	if (child)
		return child;
	usleep(50000);
	write_text(open_device(index, O_WRONLY), text);
	exit(0);
}

CASE(poll_wakes_for_another_nodes_entry)
{
	struct pollfd wait = { .fd = open_at_end(0, O_RDWR), .events = POLLIN | POLLOUT };
	pid_t writer;
	char byte;

	expect_equal(1, poll(&wait, 1, 0));
	expect_equal(POLLOUT, wait.revents);
	wait.events = POLLIN;
	writer = write_soon(1, "ab");
	expect_equal(1, poll(&wait, 1, PATIENCE_MS));
	expect_equal(POLLIN, wait.revents);
	expect_equal(1, read(wait.fd, &byte, 1));
	expect_equal(1, poll(&wait, 1, 0));
	expect_text(wait.fd, "b");
	expect_equal(0, poll(&wait, 1, 0));
	expect_success(writer);
}

CASE(epoll_has_an_edge_for_each_entry)
{
	int fd = open_at_end(0, O_RDONLY | O_NONBLOCK), epoll = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	expect_equal(0, epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	for (int node = 0; node < device_count; node++) {
		pid_t writer;

		expect_equal(0, epoll_wait(epoll, &event, 1, 0));
		writer = write_soon(node, "edge");
		expect_equal(1, epoll_wait(epoll, &event, 1, PATIENCE_MS));
		expect_equal(EPOLLIN, event.events);
		expect_text(fd, "edge");
		expect_success(writer);
	}
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

static void count_on(int number, int flags)
{
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = flags };

	expect_equal(0, sigaction(number, &action, nullptr));
}

CASE(a_signal_interrupts_a_read)
{
	int fd = open_at_end(0, O_RDWR);
	pid_t child;
	char byte;

	count_on(SIGUSR1, 0);
	child = fork();
	if (!child) {
		expect_error(EINTR, read(fd, &byte, 1));
		exit(0);
	}
	await_sleep(child);
	kill(child, SIGUSR1);
	expect_success(child);
}

/* One signal would make a system call fail, one would restart it, and a stop needs no handler. */
static pid_t start_storm(void)
{
	static const int storm[] = { SIGUSR1, SIGUSR2, SIGSTOP, SIGCONT };
	pid_t target = getpid(), child;

	count_on(SIGUSR1, 0);
	count_on(SIGUSR2, SA_RESTART);
	child = fork();
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* SIGUSR1 calls it off, and never between a stop and its end. */
	for (unsigned int i = 0; !signals || i % ARRAY_SIZE(storm); i++) {
		kill(target, storm[i % ARRAY_SIZE(storm)]);
		usleep(200);
	}
	exit(0);
}

CASE(a_signal_storm_doubles_nothing)
{
	int writer = open_device(0, O_WRONLY), reader = open_at_end(1, O_RDONLY), count, got;
	pid_t storm = start_storm();

	for (count = 0; count < 100 || signals < 500; count++) {
		expect_equal(sizeof(count), write(writer, &count, sizeof(count)));
		if (count % 10 == 0)
			expect_equal(0, fsync(writer));
	}
	kill(storm, SIGUSR1);
	barrier(reader);
	for (int i = 0; i < count; i++) {
		expect_equal(sizeof(got), read(reader, &got, sizeof(got)));
		expect_equal(i, got);
	}
	expect_end(reader);
}
