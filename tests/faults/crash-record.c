// SPDX-License-Identifier: GPL-2.0
/*
 * usage: crash-record TARGET WRITER COUNT
 *
 * Appends COUNT entries from each of several writers, numbered from WRITER, and trims behind them.
 * The log is on the dm-log-writes device named TARGET, which gets a mark for each promise.
 */
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "crash-mark.h"
#include "libpaxlog.h"
#include "must.h"
#include "payload.h"

#define WRITERS 4
#define TRIM_EVERY 100
/* Enough that a restart needs the archive, and few enough to fit. */
#define KEEP 500

static const char *target;
static unsigned int count;
static int control;

static void leave_mark(const char *text)
{
	struct {
		struct dm_ioctl head;
		__u64 sector;
		char text[64];
	} message = { .head = { .version = { DM_VERSION_MAJOR },
				.data_size = sizeof(message),
				.data_start = sizeof(message.head) } };

	snprintf(message.head.name, sizeof(message.head.name), "%s", target);
	snprintf(message.text, sizeof(message.text), "mark %s", text);
	if (ioctl(control, DM_TARGET_MSG, &message))
		err(1, "cannot mark %s", target);
}

static void *write_entries(void *argument)
{
	int fd = must(paxlog_open(nullptr, O_WRONLY), "open the log");
	uint32_t writer = (uintptr_t)argument;
	struct payload payload;
	char text[48];
	uint64_t seq;

	for (uint32_t number = 1; number <= count; number++) {
		size_t size = payload_make(&payload, writer, number);

		must(paxlog_append_one(fd, &payload, size, &seq), "append");
		snprintf(text, sizeof(text), MARK_ACKED, (uint32_t)seq, writer, number);
		leave_mark(text);
		if (seq % TRIM_EVERY || seq <= KEEP)
			continue;
		snprintf(text, sizeof(text), MARK_TRIM, (uint32_t)seq - KEEP);
		leave_mark(text);
		must(paxlog_trim_before(fd, seq - KEEP, 0, nullptr), "trim");
	}
	close(fd);
	return nullptr;
}

int main(int argc, char **argv)
{
	pthread_t threads[WRITERS];

	if (argc != 4)
		errx(2, "usage: crash-record TARGET WRITER COUNT");
	target = argv[1];
	count = atoi(argv[3]);
	control = open("/dev/mapper/control", O_RDWR);
	if (control < 0)
		err(1, "cannot open /dev/mapper/control");
	for (uintptr_t i = 0; i < WRITERS; i++)
		must(-pthread_create(&threads[i], nullptr, write_entries,
				     (void *)(atoi(argv[2]) + i)),
		     "start a thread");
	for (int i = 0; i < WRITERS; i++)
		pthread_join(threads[i], nullptr);
	return 0;
}
