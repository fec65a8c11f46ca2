// SPDX-License-Identifier: GPL-2.0
/* Batches, conditions, records, seeks and barriers. */
#include "devtest.h"

#define RACE_ROUNDS 15
#define SEEKS 1000

/* A batch of @count entries: the numbers from @first on, as 4 bytes each. */
static struct paxlog_append numbers(uint32_t first, uint32_t count)
{
	struct paxlog_payload *payloads = calloc(count, sizeof(*payloads));
	uint32_t *values = calloc(count, sizeof(*values));

	for (uint32_t i = 0; i < count; i++) {
		values[i] = first + i;
		payloads[i].data = (uintptr_t)&values[i];
		payloads[i].size = sizeof(*values);
	}
	return (struct paxlog_append){ .payloads = (uintptr_t)payloads, .count = count };
}

static uint32_t read_number(int fd)
{
	uint32_t number[2];

	expect_equal(sizeof(*number), read(fd, number, sizeof(number)));
	return *number;
}

/* Runs @racer on every node at once. */
static void race(void (*racer)(int fd, int node))
{
	pid_t children[PAXLOG_MEMBERS_MAX];

	for (int node = 0; node < device_count; node++) {
		children[node] = fork();
		if (!children[node]) {
			racer(open_device(node, O_RDWR), node);
			exit(0);
		}
	}
	for (int node = 0; node < device_count; node++)
		expect_success(children[node]);
}

static void append_hundreds(int fd, int node)
{
	for (int round = 0; round < RACE_ROUNDS; round++) {
		uint32_t first = (node * RACE_ROUNDS + round) * 100;
		struct paxlog_append append = numbers(first, 100);

		expect_ioctl(fd, PAXLOG_IOC_APPEND, &append);
		expect_equal(append.first + 99, append.last);
		seek(fd, append.first);
		for (int i = 0; i < 100; i++)
			expect_equal(first + i, read_number(fd));
	}
}

CASE(racing_batches_stay_whole)
{
	int fd = open_device(0, O_RDONLY);
	uint64_t before = barrier(fd);

	race(append_hundreds);
	expect_equal(before + device_count * RACE_ROUNDS * 100, barrier(fd));
}

CASE(batches_have_limits)
{
	int fd = open_at_end(0, O_RDWR);
	struct paxlog_append append = numbers(0, PAXLOG_BATCH_MAX + 1);
	uintptr_t data = (uintptr_t)noise(MIB, 3);
	struct paxlog_payload large[] = { { data, MIB }, { data, 1 } };

	expect_error(EMSGSIZE, ioctl(fd, PAXLOG_IOC_APPEND, &append));
	append.count--;
	expect_ioctl(fd, PAXLOG_IOC_APPEND, &append);
	expect_equal(tell(fd), append.first);
	seek(fd, append.last);
	expect_equal(PAXLOG_BATCH_MAX - 1, read_number(fd));

	append = (struct paxlog_append){ .payloads = (uintptr_t)large, .count = 2 };
	expect_error(EMSGSIZE, ioctl(fd, PAXLOG_IOC_APPEND, &append));
	expect_end(fd);
}

/* Each entry holds the number that its writer believed it would get. */
static void append_after_last(int fd, int node)
{
	uint64_t last = 0;

	for (int wins = 0; wins < RACE_ROUNDS;) {
		struct paxlog_append append = numbers(last + 1, 1);

		append.flags = PAXLOG_APPEND_IF_LAST;
		append.if_last = last;
		if (ioctl(fd, PAXLOG_IOC_APPEND, &append))
			expect_equal(ECANCELED, errno);
		else
			wins++;
		expect(append.last > last);
		last = append.last;
	}
}

CASE(one_racing_condition_wins)
{
	int fd = open_at_end(0, O_RDONLY);

	race(append_after_last);
	for (int i = 0; i < device_count * RACE_ROUNDS; i++) {
		uint64_t seq = tell(fd);

		expect_equal(seq, read_number(fd));
	}
	expect_end(fd);
}

static struct paxlog_append produced(uint64_t producer_seq)
{
	struct paxlog_append append = numbers(producer_seq * 10, 2);

	append.flags = PAXLOG_APPEND_PRODUCER;
	append.producer_seq = producer_seq;
	snprintf(append.producer, sizeof(append.producer), "devtest %d", getpid());
	return append;
}

CASE(a_producer_may_repeat_itself_on_any_node)
{
	int fd = open_at_end(0, O_RDWR), other = open_device(1, O_WRONLY);
	struct paxlog_append first = produced(1), again = produced(1), next = produced(3);

	expect_ioctl(fd, PAXLOG_IOC_APPEND, &first);
	expect_equal(0, first.outcome);
	expect_error(EILSEQ, ioctl(fd, PAXLOG_IOC_APPEND, &next));
	next = produced(2);
	expect_ioctl(other, PAXLOG_IOC_APPEND, &next);

	again.flags |= PAXLOG_APPEND_IF_LAST;
	expect_ioctl(other, PAXLOG_IOC_APPEND, &again);
	expect_equal(PAXLOG_APPENDED_BEFORE, again.outcome);
	expect_equal(first.first, again.first);
	expect_equal(first.last, again.last);
	expect_equal(tell(fd) + 3, barrier(fd));
}

static const char *expect_record(const char *at, uint64_t seq, const char *text)
{
	const struct paxlog_record *record = (const void *)at;
	char padded[16] = "";

	strcpy(padded, text);
	expect_equal(seq, record->seq);
	expect_equal(strlen(text), record->size);
	expect_equal(0, record->reserved);
	expect(!memcmp(padded, record + 1, PAXLOG_RECORD_SPACE(record->size) - sizeof(*record)));
	return at + PAXLOG_RECORD_SPACE(record->size);
}

CASE(records_come_whole_and_numbered)
{
	uint32_t records = PAXLOG_READ_RECORDS, payloads = PAXLOG_READ_PAYLOAD;
	int fd = open_at_end(0, O_RDWR);
	char *buffer = noise(4096, 4);
	uint64_t seq = tell(fd);

	write_text(fd, "a");
	write_text(fd, "8 bytes.");
	write_text(fd, "nine long");
	expect_ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &records);
	expect_error(EMSGSIZE, read(fd, buffer, 23));
	expect_equal(24 + 24, read(fd, buffer, 24 + 24 + 31));
	expect_record(expect_record(buffer, seq, "a"), seq + 1, "8 bytes.");
	expect_equal(32, read(fd, buffer, 4096));
	expect_record(buffer, seq + 2, "nine long");

	seek(fd, seq + 2);
	expect_ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &payloads);
	expect_equal(5, read(fd, buffer, 5));
	expect_error(EBUSY, ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &records));
	expect_text(fd, "long");
}

CASE(seek_finds_any_entry)
{
	int writer = open_device(0, O_WRONLY), fd = open_device(1, O_RDONLY);
	struct paxlog_append append = numbers(0, 5000);
	uint64_t seq;

	expect_ioctl(writer, PAXLOG_IOC_APPEND, &append);
	barrier(fd);
	for (int i = 0, at = 0; i < 100; i++, at = (at + 1237) % 5000) {
		expect_equal(append.first + at, seek(fd, append.first + at));
		expect_equal(at, read_number(fd));
	}
	expect_equal(info_of(fd).first, seek(fd, PAXLOG_SEEK_FIRST));
	expect_equal(append.last + 1, seek(fd, PAXLOG_SEEK_END));
	seek(fd, append.last);
	seq = append.last + 2;
	expect_error(ERANGE, ioctl(fd, PAXLOG_IOC_SEEK, &seq));
	expect_equal(4999, read_number(fd));
}

CASE(a_barrier_shows_what_was_acknowledged_anywhere)
{
	for (int i = 0; i < 30; i++) {
		int writer = open_device(i, O_WRONLY);
		int reader = open_device(i + 1 + i / 15, O_RDONLY | O_NONBLOCK);
		struct paxlog_append append = numbers(i, 1);

		expect_ioctl(writer, PAXLOG_IOC_APPEND, &append);
		if (i % 2)
			expect_equal(append.last, barrier(reader));
		else
			expect_equal(0, fsync(reader));
		seek(reader, append.last);
		expect_equal(i, read_number(reader));
		close(writer);
		close(reader);
	}
}

/* Prints the mean time of a seek and a read, in microseconds. */
CASE(seeks_all_over)
{
	int fd = open_device(0, O_RDONLY);
	uint64_t last = barrier(fd);
	uint32_t *places = noise(SEEKS * sizeof(*places), 8), mode = PAXLOG_READ_RECORDS;
	double start = now_s();

	expect_ioctl(fd, PAXLOG_IOC_SET_READ_MODE, &mode);
	for (int i = 0; i < SEEKS; i++) {
		struct paxlog_record records[4];
		uint64_t seq = seek(fd, places[i] % last + 1);

		expect(read(fd, records, sizeof(records)) > 0);
		expect_equal(seq, records[0].seq);
	}
	printf("%.0f\n", (now_s() - start) * 1e6 / SEEKS);
}
