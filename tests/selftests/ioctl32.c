// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit program that uses every ioctl on its standard input, which must be a device open for
 * reading and writing. It has no C library, so that no 32-bit one need be installed.
 */
#include <asm/errno.h>
#include <asm/unistd.h>

#include "paxlog.h"

static_assert(sizeof(void *) == 4, "build this with -m32");

#define POINTER(object) ((unsigned long)(object))
#define TEXT(number) #number
#define FAILURE(line, condition) "ioctl32.c:" TEXT(line) ": expected " condition "\n"
#define expect(condition) \
	expect_that(condition, FAILURE(__LINE__, #condition), sizeof(FAILURE(__LINE__, #condition)))

static long call(long number, long first, long second, long third)
{
	asm volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
	return number;
}

static void expect_that(int holds, const char *message, long size)
{
	if (holds)
		return;
	call(__NR_write, 2, POINTER(message), size - 1);
	call(__NR_exit, 1, 0, 0);
}

static long ioctl(unsigned long request, void *argument)
{
	return call(__NR_ioctl, 0, request, POINTER(argument));
}

static void append_and_read(__u64 last)
{
	struct paxlog_payload payloads[] = { { POINTER("one"), 3 }, { POINTER("two!"), 4 } };
	struct paxlog_append append = { POINTER(payloads), 2, PAXLOG_APPEND_IF_LAST, last };
	struct {
		struct paxlog_record record;
		char data[8];
	} got[2];
	__u32 mode = PAXLOG_READ_RECORDS;
	struct paxlog_reason reason;
	__u64 seq = last + 1;

	expect(!ioctl(PAXLOG_IOC_APPEND, &append));
	expect(append.first == last + 1 && append.last == last + 2);
	expect(ioctl(PAXLOG_IOC_APPEND, &append) == -ECANCELED);
	expect(!ioctl(PAXLOG_IOC_REASON, &reason) && reason.text[0]);
	expect(!ioctl(PAXLOG_IOC_SEEK, &seq));
	expect(!ioctl(PAXLOG_IOC_SET_READ_MODE, &mode));
	expect(call(__NR_read, 0, POINTER(got), sizeof(got)) == sizeof(got));
	expect(got[1].record.seq == last + 2 && got[1].record.size == 4 && got[1].data[3] == '!');
	expect(!ioctl(PAXLOG_IOC_TELL, &seq) && seq == last + 3);
}

static void save_and_load(__u64 through)
{
	struct paxlog_snapshot_info saved = { through, 5 }, loaded;
	struct paxlog_snapshot_data data = { POINTER("state"), 5 };
	char state[8];

	expect(!ioctl(PAXLOG_IOC_SNAPSHOT_BEGIN, &saved));
	expect(!ioctl(PAXLOG_IOC_SNAPSHOT_WRITE, &data));
	expect(!ioctl(PAXLOG_IOC_SNAPSHOT_COMMIT, 0));
	expect(!ioctl(PAXLOG_IOC_SNAPSHOT_OPEN, &loaded));
	expect(loaded.through == through && loaded.size == 5);
	data = (struct paxlog_snapshot_data){ POINTER(state), sizeof(state) };
	expect(!ioctl(PAXLOG_IOC_SNAPSHOT_READ, &data) && data.size == 5 && state[4] == 'e');
}

void _start(void)
{
	__u32 timeout_ms = 77777;
	struct paxlog_trim trim = {};
	struct paxlog_info info;
	__u64 last;

	expect(!ioctl(PAXLOG_IOC_SET_TIMEOUT, &timeout_ms));
	expect(!ioctl(PAXLOG_IOC_CLEAR_ERROR, 0));
	expect(!ioctl(PAXLOG_IOC_BARRIER, &last));
	append_and_read(last);
	save_and_load(last + 1);
	trim.seq = last + 2;
	expect(!ioctl(PAXLOG_IOC_TRIM, &trim));
	expect(!ioctl(PAXLOG_IOC_INFO, &info));
	expect(info.first == last + 2 && info.last == last + 2 && info.timeout_ms == timeout_ms);
	call(__NR_exit, 0, 0, 0);
}
