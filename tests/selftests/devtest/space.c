// SPDX-License-Identifier: GPL-2.0
/* A full log, trims and snapshots. */
#include "devtest.h"

static int trim(int fd, uint64_t seq, uint32_t flags)
{
	return ioctl(fd, PAXLOG_IOC_TRIM, &(struct paxlog_trim){ .seq = seq, .flags = flags });
}

static void expect_full(void)
{
	struct paxlog_info first = info_of(open_at_end(0, O_RDONLY));

	expect(first.used <= first.capacity && first.capacity - first.used < 16);
	for (int node = 0; node < device_count; node++) {
		int fd = open_device(node, O_WRONLY);

		/* Twice, because this error does not lead to EBADFD. */
		expect_error(ENOSPC, write(fd, "x", 1));
		expect_error(ENOSPC, write(fd, "x", 1));
		expect_equal(first.used, info_of(fd).used);
		expect_equal(first.last, info_of(fd).last);
	}
}

CASE(a_full_log_refuses_every_node)
{
	int fd = open_device(0, O_WRONLY);
	void *data = noise(MIB, 5);

	for (size_t size = MIB; size; size /= 2) {
		while (write(fd, data, size) > 0)
			;
		expect_equal(ENOSPC, errno);
	}
	expect_full();
}

CASE(a_snapshot_and_a_trim_free_a_full_log)
{
	int fd = open_device(0, O_RDWR);
	uint64_t last = barrier(fd);
	size_t size = MIB + 12345;
	void *state = noise(size, 6);

	expect_full();
	save_snapshot(fd, last - 1, state, size);
	expect_error(EBUSY, trim(fd, last + 1, 0));
	expect_equal(0, trim(fd, last, 0));
	for (int node = 0; node < device_count; node++) {
		fd = open_device(node, O_RDWR);
		expect_equal(MIB / 4, write(fd, state, MIB / 4));
		expect_equal(last, info_of(fd).first);
		expect_snapshot(fd, last - 1, state, size);
	}
}

CASE(an_overtaken_reader_is_told)
{
	int fd = open_at_end(0, O_RDWR), waiting = open_at_end(1, O_RDONLY);
	int midway = open_at_end(2, O_RDONLY), ahead = open_at_end(2, O_RDONLY);
	uint64_t seq = tell(fd);
	char byte;

	write_text(fd, "dropped");
	write_text(fd, "kept");
	expect_equal(1, read(midway, &byte, 1));
	expect_text(ahead, "dropped");
	expect_equal(0, trim(fd, seq + 1, PAXLOG_TRIM_FORCE));
	barrier(waiting);
	barrier(midway);

	expect_text(ahead, "kept");
	expect_error(EPIPE, read(midway, &byte, 1));
	expect_error(EPIPE, read(waiting, &byte, 1));
	expect_error(EPIPE, ioctl(waiting, PAXLOG_IOC_SEEK, &(uint64_t){ seq }));
	expect_error(EPIPE, read(waiting, &byte, 1));
	expect_equal(seq + 1, seek(waiting, PAXLOG_SEEK_FIRST));
	expect_text(waiting, "kept");
	expect_text(open_device(1, O_RDONLY), "kept");
}

CASE(a_killed_save_leaves_the_previous_snapshot)
{
	int fd = open_device(0, O_RDWR), status;
	void *state = noise(8 * MIB, 7);
	uint64_t last = barrier(fd);
	struct paxlog_snapshot_info info = { .through = last, .size = 8 * MIB };
	struct paxlog_snapshot_data data = { (uintptr_t)state, MIB };
	pid_t saver;

	save_snapshot(fd, last - 1, "previous", 8);
	saver = fork();
	if (!saver) {
		fd = open_device(1, O_WRONLY);
		expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_BEGIN, &info);
		expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_WRITE, &data);
		raise(SIGSTOP);
		data.size = 7 * MIB;
		expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_WRITE, &data);
		/* If the kill is late, it still finds the process in the module. */
		exit(read(open_at_end(1, O_RDONLY), state, 1));
	}
	expect_equal(saver, waitpid(saver, &status, WUNTRACED));
	kill(saver, SIGCONT);
	await_sleep(saver);
	kill(saver, SIGKILL);
	expect_equal(saver, waitpid(saver, &status, 0));
	expect_equal(SIGKILL, status);

	for (int node = 0; node < device_count; node++)
		expect_snapshot(open_device(node, O_RDONLY), last - 1, "previous", 8);
	save_snapshot(fd, last, state, 100000);
	expect_snapshot(open_device(1, O_RDONLY), last, state, 100000);
	expect_equal(last, barrier(fd));
}

CASE(a_later_save_takes_over)
{
	int slow = open_device(0, O_RDWR), quick = open_device(1, O_RDWR);
	uint64_t last = barrier(slow);
	struct paxlog_snapshot_info info = { .through = last, .size = 4 };
	struct paxlog_snapshot_data data = { POINTER("slow"), 4 };

	expect_ioctl(slow, PAXLOG_IOC_SNAPSHOT_BEGIN, &info);
	expect_ioctl(slow, PAXLOG_IOC_SNAPSHOT_WRITE, &data);
	save_snapshot(quick, last, "quick", 5);
	expect_error(ECANCELED, ioctl(slow, PAXLOG_IOC_SNAPSHOT_COMMIT, nullptr));
	info.through--;
	expect_error(EALREADY, ioctl(slow, PAXLOG_IOC_SNAPSHOT_BEGIN, &info));
	expect_snapshot(slow, last, "quick", 5);
}
