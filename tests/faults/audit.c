// SPDX-License-Identifier: GPL-2.0
/*
 * usage: audit LOG WRITER COUNT
 *
 * Appends COUNT entries to a log that is short of memory, then reads the log and checks that every
 * answer was true. Prints how many appends succeeded.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "libpaxlog.h"
#include "must.h"
#include "payload.h"

#define ATTEMPTS 1000
/* In place of an entry's number. */
#define ABSENT 0
#define MAYBE UINT64_MAX

#define persist(call)                                                    \
	({                                                               \
		int answer = -ENOMEM;                                    \
		for (int i = 0; i < ATTEMPTS && is_passing(answer); i++) \
			answer = (call);                                 \
		must(answer, #call);                                     \
	})

static bool is_passing(int error)
{
	return error == -ENOMEM || error == -EHOSTUNREACH;
}

static uint64_t append(int fd, uint32_t writer, uint32_t number)
{
	struct payload payload;
	uint64_t seq;
	int result = paxlog_append_one(fd, &payload, payload_make(&payload, writer, number), &seq);

	if (result == -ETIMEDOUT || result == -EHOSTUNREACH)
		must(paxlog_clear_error(fd), "clear the error");
	else if (result != -ENOMEM)
		must(result, "append");
	if (result == -ETIMEDOUT)
		return MAYBE;
	return result ? ABSENT : seq;
}

/* Crosses each of the writer's entries off @expected. */
static void read_log(int fd, uint32_t writer, uint64_t *expected, uint32_t count)
{
	struct paxlog_reader *reader;
	struct paxlog_entry entry;
	uint64_t last;

	persist(paxlog_barrier(fd, &last));
	persist(paxlog_reader_create(fd, &reader));
	for (uint64_t seq = 1; seq <= last; seq++) {
		const struct payload *payload;

		persist(paxlog_reader_next(reader, &entry));
		payload = entry.data;
		if (entry.seq != seq || !payload_valid(entry.data, entry.size))
			errx(1, "entry %ju is garbled", seq);
		if (payload->writer != writer)
			continue;
		if (payload->number >= count ||
		    (expected[payload->number] != seq && expected[payload->number] != MAYBE))
			errx(1, "entry %ju was refused, moved or doubled", seq);
		expected[payload->number] = ABSENT;
	}
	paxlog_reader_destroy(reader);
}

int main(int argc, char **argv)
{
	uint32_t writer, count, acked = 0;
	uint64_t *expected;
	int fd;

	if (argc != 4)
		errx(2, "usage: audit LOG WRITER COUNT");
	fd = must(paxlog_open(argv[1], O_RDWR), "open the log");
	writer = atoi(argv[2]);
	count = atoi(argv[3]);
	expected = calloc(count, sizeof(*expected));
	if (!expected)
		err(1, "cannot allocate");

	for (uint32_t i = 0; i < count; i++) {
		expected[i] = append(fd, writer, i);
		acked += expected[i] != ABSENT && expected[i] != MAYBE;
	}
	read_log(fd, writer, expected, count);
	for (uint32_t i = 0; i < count; i++)
		if (expected[i] != ABSENT && expected[i] != MAYBE)
			errx(1, "entry %ju was acknowledged, and is lost", expected[i]);
	printf("%u\n", acked);
	free(expected);
	return 0;
}
