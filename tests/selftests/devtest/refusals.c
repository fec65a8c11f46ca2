// SPDX-License-Identifier: GPL-2.0
/* Calls that must fail, and change nothing. */
#include <sys/mman.h>
#include <sys/uio.h>

#include "devtest.h"

#define PAGE 4096

static struct paxlog_payload one_byte;

static struct paxlog_append valid_append(void)
{
	one_byte = (struct paxlog_payload){ .data = POINTER("x"), .size = 1 };
	return (struct paxlog_append){ .payloads = (uintptr_t)&one_byte, .count = 1 };
}

static void expect_unchanged(int fd, struct paxlog_info before)
{
	struct paxlog_info after;

	barrier(fd);
	after = info_of(fd);
	expect(!memcmp(&before, &after, sizeof(after)));
}

/* A page that cannot be touched, after one that can. */
static char *hole(void)
{
	char *pages =
		mmap(nullptr, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	expect_equal(0, mprotect(pages + PAGE, PAGE, PROT_NONE));
	return pages + PAGE;
}

CASE(a_reader_changes_nothing)
{
	struct paxlog_snapshot_data data = { .data = POINTER("x"), .size = 1 };
	struct paxlog_append append = valid_append();
	int fd = open_at_end(0, O_RDONLY);
	struct paxlog_info before = info_of(fd);
	struct paxlog_snapshot_info snapshot = { .through = before.last };
	struct paxlog_trim trim = { .seq = before.last, .flags = PAXLOG_TRIM_FORCE };

	expect_error(EBADF, write(fd, "x", 1));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_APPEND, &append));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_TRIM, &trim));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_SNAPSHOT_BEGIN, &snapshot));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_SNAPSHOT_WRITE, &data));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_SNAPSHOT_COMMIT, nullptr));
	expect_error(EINVAL, ftruncate(fd, 0));
	expect(mmap(nullptr, PAGE, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
	open_device(0, O_RDONLY | O_TRUNC);
	set_timeout(open_device(0, O_RDONLY), 1);
	expect_unchanged(fd, before);
}

CASE(a_writer_reads_nothing)
{
	struct paxlog_snapshot_data data = { .data = (uintptr_t)noise(8, 0), .size = 8 };
	struct paxlog_snapshot_info snapshot;
	int fd = open_device(0, O_WRONLY);
	uint64_t seq = 0;

	expect_error(EBADF, read(fd, &seq, 1));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_SEEK, &seq));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_TELL, &seq));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_SNAPSHOT_OPEN, &snapshot));
	expect_error(EBADF, ioctl(fd, PAXLOG_IOC_SNAPSHOT_READ, &data));
}

CASE(bad_pointers_append_nothing)
{
	static const unsigned long requests[] = {
		PAXLOG_IOC_INFO,	   PAXLOG_IOC_BARRIER,	      PAXLOG_IOC_SET_TIMEOUT,
		PAXLOG_IOC_REASON,	   PAXLOG_IOC_SEEK,	      PAXLOG_IOC_TELL,
		PAXLOG_IOC_SET_READ_MODE,  PAXLOG_IOC_APPEND,	      PAXLOG_IOC_TRIM,
		PAXLOG_IOC_SNAPSHOT_BEGIN, PAXLOG_IOC_SNAPSHOT_WRITE, PAXLOG_IOC_SNAPSHOT_READ,
	};
	char *bad = hole();
	struct iovec parts[] = { { "good", 4 }, { bad, 4 } };
	struct paxlog_payload payloads[] = { { POINTER("good"), 4 }, { (uintptr_t)bad - 2, 4 } };
	struct paxlog_append append = { .payloads = (uintptr_t)payloads, .count = 2 };
	struct paxlog_append *constant = (void *)(bad - PAGE);
	int fd = open_at_end(0, O_RDWR);
	struct paxlog_info before = info_of(fd);

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		expect_error(EFAULT, ioctl(fd, requests[i], nullptr));
		expect_error(EFAULT, ioctl(fd, requests[i], bad - 2));
	}
	expect_error(EFAULT, write(fd, bad - 10, 20));
	expect_error(EFAULT, writev(fd, parts, 2));
	expect_error(EFAULT, ioctl(fd, PAXLOG_IOC_APPEND, &append));
	payloads[1].data = -PAGE;
	expect_error(EFAULT, ioctl(fd, PAXLOG_IOC_APPEND, &append));
	append.payloads = (uintptr_t)bad - sizeof(*payloads);
	expect_error(EFAULT, ioctl(fd, PAXLOG_IOC_APPEND, &append));

	*constant = valid_append();
	expect_equal(0, mprotect(constant, PAGE, PROT_READ));
	expect_error(EFAULT, ioctl(fd, PAXLOG_IOC_APPEND, constant));
	expect_unchanged(fd, before);
}

CASE(a_bad_buffer_skips_nothing)
{
	uint32_t mode = PAXLOG_READ_RECORDS;
	int fd = open_at_end(0, O_RDWR);
	char *bad = hole();

	write_text(fd, "still here");
	expect_error(EFAULT, read(fd, bad - 4, 100));
	expect_ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &mode);
	for (int room = 0; room < 32; room++)
		expect_error(EFAULT, read(fd, bad - room, 100));
	mode = PAXLOG_READ_PAYLOAD;
	expect_ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &mode);
	expect_text(fd, "still here");
}

/* A valid append, after the statement @change, fails with @error. */
#define expect_append_error(error, fd, change)                              \
	do {                                                                \
		struct paxlog_append append = valid_append();               \
		change;                                                     \
		expect_error(error, ioctl(fd, PAXLOG_IOC_APPEND, &append)); \
	} while (0)

static void name_producer(struct paxlog_append *append, size_t length, uint64_t seq)
{
	append->flags = PAXLOG_APPEND_PRODUCER;
	append->producer_seq = seq;
	memset(append->producer, 'p', length);
}

CASE(bad_appends_are_refused)
{
	int fd = open_at_end(0, O_RDWR);
	struct paxlog_info before = info_of(fd);

	expect_append_error(EINVAL, fd, append.count = 0);
	expect_append_error(EMSGSIZE, fd, append.count = UINT32_MAX);
	expect_append_error(EINVAL, fd, append.flags = 0x80000000);
	expect_append_error(EINVAL, fd, append.reserved[2] = 1);
	expect_append_error(EINVAL, fd, append.token = 1);
	expect_append_error(EINVAL, fd, append.if_last = 1);
	expect_append_error(EINVAL, fd, append.producer_seq = 1);
	expect_append_error(EINVAL, fd, name_producer(&append, 0, 1));
	expect_append_error(EINVAL, fd, name_producer(&append, 1, 0));
	expect_append_error(EINVAL, fd, name_producer(&append, PAXLOG_NAME_SIZE, 1));
	expect_append_error(EINVAL, fd, one_byte.size = 0);
	expect_append_error(EMSGSIZE, fd, one_byte.size = UINT32_MAX);
	expect_append_error(EINVAL, fd, one_byte.reserved = 1);
	expect_unchanged(fd, before);
}

CASE(bad_requests_are_refused)
{
	int fd = open_at_end(0, O_RDWR);
	struct paxlog_info before = info_of(fd), info;
	uint32_t mode = 2;

	expect_error(ENOTTY, ioctl(fd, _IO(PAXLOG_IOC_MAGIC, 0xff), nullptr));
	expect_error(ENOTTY, ioctl(fd, _IOR(PAXLOG_IOC_MAGIC, 0x40, __u32), &info));
	expect_error(ENOTTY, ioctl(fd, _IOR(PAXLOG_IOC_MAGIC, 0x40, char[PAGE]), &info));
	expect_equal(0, isatty(fd));
	expect_error(EINVAL, ioctl(fd, PAXLOG_IOC_CLEAR_ERROR, 1));
	expect_error(EINVAL, ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &mode));
	expect_error(EINVAL, ioctl(fd, PAXLOG_IOC_TRIM, &(struct paxlog_trim){ .flags = 2 }));
	expect_error(EINVAL, ioctl(fd, PAXLOG_IOC_TRIM, &(struct paxlog_trim){ .reserved = 1 }));
	expect_error(ERANGE, ioctl(fd, PAXLOG_IOC_TRIM, &(struct paxlog_trim){ before.last + 2 }));
	expect_error(ERANGE, ioctl(fd, PAXLOG_IOC_TRIM, &(struct paxlog_trim){ UINT64_MAX }));
	expect_unchanged(fd, before);
}

static int begin(int fd, uint64_t through, uint64_t size, uint64_t reserved)
{
	struct paxlog_snapshot_info info = { through, size, { reserved } };

	return ioctl(fd, PAXLOG_IOC_SNAPSHOT_BEGIN, &info);
}

static int transfer(int fd, unsigned long request, const void *data, uint64_t size)
{
	return ioctl(fd, request, &(struct paxlog_snapshot_data){ (uintptr_t)data, size });
}

/* On a log that has no snapshot. */
CASE(bad_snapshots_are_refused)
{
	int fd = open_at_end(0, O_RDWR);
	struct paxlog_info before = info_of(fd);
	struct paxlog_snapshot_info info;

	expect_error(EINVAL, transfer(fd, PAXLOG_IOC_SNAPSHOT_WRITE, "x", 1));
	expect_error(EINVAL, transfer(fd, PAXLOG_IOC_SNAPSHOT_READ, &info, 1));
	expect_error(EINVAL, ioctl(fd, PAXLOG_IOC_SNAPSHOT_COMMIT, nullptr));
	expect_error(EINVAL, begin(fd, before.last, 1, 1));
	expect_error(ERANGE, begin(fd, before.last + 1, 1, 0));
	expect_error(ERANGE, begin(fd, UINT64_MAX, 1, 0));
	expect_error(ENOSPC, begin(fd, before.last, UINT64_MAX, 0));

	expect_equal(0, begin(fd, before.last, 2, 0));
	expect_error(EINVAL, transfer(fd, PAXLOG_IOC_SNAPSHOT_WRITE, "x", UINT64_MAX));
	expect_equal(0, begin(fd, before.last, 2, 0));
	expect_error(EFAULT, transfer(fd, PAXLOG_IOC_SNAPSHOT_WRITE, hole() - 1, 2));
	expect_error(EINVAL, ioctl(fd, PAXLOG_IOC_SNAPSHOT_COMMIT, nullptr));
	expect_equal(0, begin(fd, before.last, 2, 0));
	expect_equal(0, transfer(fd, PAXLOG_IOC_SNAPSHOT_WRITE, "x", 1));
	expect_error(EINVAL, ioctl(fd, PAXLOG_IOC_SNAPSHOT_COMMIT, nullptr));

	expect_error(ENOENT, ioctl(fd, PAXLOG_IOC_SNAPSHOT_OPEN, &info));
	expect_unchanged(fd, before);
}
