// SPDX-License-Identifier: GPL-2.0
/*
 * Process 1 in a guest of the power-cut and lock tests. It takes one command a line from the host,
 * and answers with the events that history.py describes.
 *
 *   wake SEED SECONDS    makes this copy of a saved machine its own: new randomness, the time
 *   run COMMAND          runs a shell command, and answers "ran STATUS"
 *   start WRITER SEQ     starts writers numbered from WRITER, and a reader that follows from SEQ
 *   allow COUNT          lets each writer append COUNT entries from now on
 *   barrier FLOOR        takes a barrier
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/random.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "libpaxlog.h"
#include "must.h"
#include "payload.h"

#define WRITERS 3
/* One writer gives up within an election, so that the history has errors of both kinds. */
#define IMPATIENT_MS 300

static struct writer {
	uint32_t id;
	sem_t allowed;
} writers[WRITERS];

static void append(int fd, uint32_t writer, uint32_t number)
{
	struct payload payload;
	uint64_t seq;
	int result = paxlog_append_one(fd, &payload, payload_make(&payload, writer, number), &seq);

	if (result == -ETIMEDOUT || result == -EHOSTUNREACH) {
		printf("%s %u %u\n", result == -ETIMEDOUT ? "unknown" : "refused", writer, number);
		must(paxlog_clear_error(fd), "clear the error");
		return;
	}
	must(result, "append");
	printf("acked %u %u %" PRIu64 "\n", writer, number, seq);
}

static void *write_entries(void *argument)
{
	int fd = must(paxlog_open(nullptr, O_WRONLY), "open the log");
	struct writer *writer = argument;

	if (writer == writers)
		must(paxlog_set_timeout(fd, IMPATIENT_MS), "set the timeout");
	for (uint32_t number = 1; !sem_wait(&writer->allowed); number++)
		append(fd, writer->id, number);
	err(1, "cannot wait for the host");
}

static void *read_entries(void *reader)
{
	struct paxlog_entry entry;

	for (;;) {
		const struct payload *payload;

		must(paxlog_reader_next(reader, &entry), "read");
		payload = entry.data;
		if (payload_valid(entry.data, entry.size))
			printf("read %u %u %" PRIu64 "\n", payload->writer, payload->number,
			       entry.seq);
		else
			printf("garbled %" PRIu64 "\n", entry.seq);
	}
	return nullptr;
}

static void spawn(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	must(-pthread_create(&thread, nullptr, function, argument), "start a thread");
}

static uint64_t take_barrier(int fd)
{
	uint64_t last;
	int result;

	do
		result = paxlog_barrier(fd, &last);
	while (result == -EHOSTUNREACH);
	must(result, "take a barrier");
	return last;
}

static void start(uint32_t first_writer, uint64_t seq)
{
	int fd = must(paxlog_open(nullptr, O_RDONLY), "open the log");
	struct paxlog_reader *reader;

	for (int i = 0; i < WRITERS; i++) {
		writers[i].id = first_writer + i;
		spawn(write_entries, &writers[i]);
	}
	/* A node that has just started may show less than it did. */
	take_barrier(fd);
	must(paxlog_reader_create(fd, &reader), "make a reader");
	must(paxlog_reader_seek(reader, seq, nullptr), "seek to an entry that was read before");
	spawn(read_entries, reader);
}

static void allow(int count)
{
	for (int i = 0; i < WRITERS; i++) {
		int left;

		sem_getvalue(&writers[i].allowed, &left);
		for (; left < count; left++)
			sem_post(&writers[i].allowed);
	}
}

static void report_barrier(uint64_t floor)
{
	int fd = must(paxlog_open(nullptr, O_RDONLY), "open the log");

	printf("barrier %" PRIu64 " %" PRIu64 "\n", floor, take_barrier(fd));
	close(fd);
}

static void make_unique(uint64_t seed, time_t seconds)
{
	struct timespec now = { .tv_sec = seconds };
	int fd = open("/dev/urandom", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, &seed, sizeof(seed)) < 0 || ioctl(fd, RNDRESEEDCRNG) ||
	    clock_settime(CLOCK_REALTIME, &now))
		err(1, "cannot wake");
	close(fd);
}

static void obey(const char *line)
{
	uint64_t first, second;

	if (sscanf(line, "wake %" SCNu64 " %" SCNu64, &first, &second) == 2)
		make_unique(first, second);
	else if (!strncmp(line, "run ", 4))
		printf("ran %d\n", system(line + 4));
	else if (sscanf(line, "start %" SCNu64 " %" SCNu64, &first, &second) == 2)
		start(first, second);
	else if (sscanf(line, "allow %" SCNu64, &first) == 1)
		allow(first);
	else if (sscanf(line, "barrier %" SCNu64, &first) == 1)
		report_barrier(first);
	else
		errx(1, "unknown command: %s", line);
}

int main(void)
{
	char line[4096];

	setlinebuf(stdout);
	for (int i = 0; i < WRITERS; i++)
		sem_init(&writers[i].allowed, 0, 0);
	puts("booted");
	while (fgets(line, sizeof(line), stdin))
		obey(line);
	return 0;
}
