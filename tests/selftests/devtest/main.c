// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "devtest.h"

int device_count;
static char **devices;

void expect_at(const char *file, int line, const char *text, long long expected, long long got)
{
	if (got == expected)
		return;
	fprintf(stderr, "%s:%d: %s: expected %lld, got %lld (errno: %m)\n", file, line, text,
		expected, got);
	exit(1);
}

int open_device(int index, int flags)
{
	int fd = open(devices[index % device_count], flags);

	expect(fd >= 0);
	return fd;
}

int open_at_end(int index, int flags)
{
	int fd = open_device(index, flags);

	seek(fd, barrier(fd) + 1);
	return fd;
}

uint64_t barrier(int fd)
{
	uint64_t last;

	expect_ioctl(fd, PAXLOG_IOC_BARRIER, &last);
	return last;
}

uint64_t seek(int fd, uint64_t seq)
{
	expect_ioctl(fd, PAXLOG_IOC_SEEK, &seq);
	return seq;
}

uint64_t tell(int fd)
{
	uint64_t seq;

	expect_ioctl(fd, PAXLOG_IOC_TELL, &seq);
	return seq;
}

struct paxlog_info info_of(int fd)
{
	struct paxlog_info info;

	expect_ioctl(fd, PAXLOG_IOC_INFO, &info);
	return info;
}

void set_timeout(int fd, uint32_t timeout_ms)
{
	expect_ioctl(fd, PAXLOG_IOC_SET_TIMEOUT, &timeout_ms);
}

void write_text(int fd, const char *text)
{
	expect_equal(strlen(text), write(fd, text, strlen(text)));
}

void expect_text(int fd, const char *text)
{
	char got[256];

	expect_equal(strlen(text), read(fd, got, sizeof(got)));
	expect(!memcmp(text, got, strlen(text)));
}

void expect_end(int fd)
{
	expect_equal(tell(fd), barrier(fd) + 1);
}

void *noise(size_t size, uint32_t seed)
{
	uint32_t *words = malloc(size + sizeof(*words));

	expect(words);
	for (size_t i = 0; i <= size / sizeof(*words); i++) {
		seed = seed * 1664525 + 1013904223;
		words[i] = seed;
	}
	return words;
}

void await_sleep(pid_t pid)
{
	double deadline = now_s() + PATIENCE_MS / 1000;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stack", pid);
	for (;;) {
		char stack[4096] = "";
		int fd = open(path, O_RDONLY);

		expect(read(fd, stack, sizeof(stack) - 1) >= 0);
		close(fd);
		if (strstr(stack, "[paxlog]"))
			return;
		expect(now_s() < deadline);
		usleep(1000);
	}
}

void expect_success(pid_t child)
{
	int status;

	expect_equal(child, waitpid(child, &status, 0));
	expect_equal(0, status);
}

void save_snapshot(int fd, uint64_t through, const void *data, size_t size)
{
	struct paxlog_snapshot_info info = { .through = through, .size = size };
	struct paxlog_snapshot_data all = { .data = (uintptr_t)data, .size = size };

	expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_BEGIN, &info);
	expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_WRITE, &all);
	expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_COMMIT, nullptr);
}

void expect_snapshot(int fd, uint64_t through, const void *data, size_t size)
{
	char *got = malloc(size + 1);
	struct paxlog_snapshot_data all = { .data = (uintptr_t)got, .size = size + 1 };
	struct paxlog_snapshot_info info;

	barrier(fd);
	expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_OPEN, &info);
	expect_equal(through, info.through);
	expect_equal(size, info.size);
	expect_ioctl(fd, PAXLOG_IOC_SNAPSHOT_READ, &all);
	expect_equal(size, all.size);
	expect(!memcmp(data, got, size));
	free(got);
}

double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* The linker's bounds of the section that CASE() fills. */
extern const struct test_case __start_cases[], __stop_cases[];

int main(int argc, char **argv)
{
	devices = argv + 2;
	device_count = argc - 2;
	for (const struct test_case *test = __start_cases; test < __stop_cases; test++) {
		if (device_count > 0 && !strcmp(test->name, argv[1])) {
			test->run();
			return 0;
		}
	}
	fprintf(stderr, "usage: devtest CASE DEVICE [DEVICE]...\n");
	return 2;
}
