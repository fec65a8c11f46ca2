// SPDX-License-Identifier: GPL-2.0
/*
 * usage: crash-replay RECORDING DEVICE BYTES POINTS
 *
 * dm-log-writes records a write only once it is durable: at its completion if it has FUA, and
 * otherwise at the next flush. So each prefix of RECORDING is a disk that lost power and dropped
 * its cache. For POINTS of them, this puts that disk on DEVICE, brings it up, and checks it
 * against the marks of the prefix. Every other disk also gets part of the write that came next.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "crash-mark.h"
#include "libpaxlog.h"
#include "must.h"
#include "payload.h"

#define SECTOR 512
#define ENTRIES_MAX 100000
/* A checkpoint begins with a flush, and is over within this many writes. */
#define CHECKPOINT_WRITES 12

/* The format of the recording: a header, then each record in a sector, followed by its data. */
#define RECORDING_MAGIC 0x6a736677736872ULL
#define RECORD_FLUSH 0x1
#define RECORD_MARK 0x8

struct recording {
	uint64_t magic, version, count;
	uint32_t sector_size;
};

struct record {
	uint64_t sector, sectors, flags, mark_size;
	char mark[];
};

/* Half of the points are spread over each kind of write. */
enum kind {
	IN_CHECKPOINT,
	ELSEWHERE,
	KINDS
};

static struct {
	uint32_t writer, number;
} acked[ENTRIES_MAX];
static uint32_t last_acked, trim_asked = 1;

static const char *device;
static uint8_t *disk;
static size_t disk_bytes;

static void *map_private(int fd, size_t size)
{
	void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map %zu bytes", size);
	return memory;
}

static const uint8_t *sector_after(const void *start, uint64_t sectors)
{
	return (const uint8_t *)start + (1 + sectors) * SECTOR;
}

static void note_mark(const struct record *record)
{
	uint32_t seq, writer, number;

	if (sscanf(record->mark, MARK_TRIM, &seq) == 1 && seq > trim_asked)
		trim_asked = seq;
	if (sscanf(record->mark, MARK_ACKED, &seq, &writer, &number) != 3)
		return;
	if (seq >= ENTRIES_MAX || acked[seq].number)
		errx(1, "entry %u cannot be acknowledged", seq);
	acked[seq].writer = writer;
	acked[seq].number = number;
	if (seq > last_acked)
		last_acked = seq;
}

static void apply(const struct record *record)
{
	if ((record->sector + record->sectors) * SECTOR > disk_bytes)
		errx(1, "a write is beyond the disk");
	memcpy(disk + record->sector * SECTOR, sector_after(record, 0), record->sectors * SECTOR);
}

static void put(int fd, const void *data, size_t size, uint64_t sector)
{
	if (pwrite(fd, data, size, sector * SECTOR) != (ssize_t)size)
		err(1, "cannot write %s", device);
}

/* Writes the disk so far; and if @torn, random stretches of @next. */
static void put_disk(const struct record *next, bool torn)
{
	int fd = open(device, O_WRONLY | O_DIRECT);

	if (fd < 0)
		err(1, "cannot open %s", device);
	put(fd, disk, disk_bytes, 0);
	for (uint64_t at = 0, count; torn && at < next->sectors; at += count) {
		count = 1 + random() % (next->sectors - at);
		if (random() % 2)
			put(fd, sector_after(next, at), count * SECTOR, next->sector + at);
	}
	close(fd);
}

static const char *check_entries(int fd, struct paxlog_reader *reader)
{
	struct paxlog_entry entry;
	uint64_t seq, last;

	if (paxlog_barrier(fd, &last) || paxlog_reader_seek(reader, PAXLOG_SEEK_FIRST, &seq))
		return "it does not serve";
	if (last < last_acked || seq > trim_asked)
		return "acknowledged entries are missing";
	for (; seq <= last; seq++) {
		const struct payload *payload;

		if (paxlog_reader_next(reader, &entry))
			return "an entry cannot be read";
		payload = entry.data;
		if (entry.seq != seq || !payload_valid(entry.data, entry.size))
			return "an entry is garbled";
		if (seq <= last_acked && acked[seq].number &&
		    (acked[seq].writer != payload->writer || acked[seq].number != payload->number))
			return "an acknowledged entry has changed";
	}
	return nullptr;
}

static const char *check_log(void)
{
	int fd = must(paxlog_open(nullptr, O_RDONLY | O_NONBLOCK), "open the log");
	struct paxlog_reader *reader;
	const char *problem;

	must(paxlog_reader_create(fd, &reader), "make a reader");
	problem = check_entries(fd, reader);
	paxlog_reader_destroy(reader);
	close(fd);
	return problem;
}

/* Returns what is wrong after a crash before @next was durable, or NULL. */
static const char *crash(const struct record *next, bool torn)
{
	const char *problem;
	char up[128];

	put_disk(next, torn);
	snprintf(up, sizeof(up), "exec paxlog up %s >/dev/null", device);
	problem = system(up) ? "it does not start" : check_log();
	if (system("exec paxlog down --forget >/dev/null"))
		errx(1, "cannot take the log down");
	return problem;
}

/* Calls @visit before each write that follows the first acknowledgment. */
static void replay(const struct recording *recording,
		   void (*visit)(const struct record *next, enum kind kind))
{
	const struct record *record = (const void *)sector_after(recording, 0);
	unsigned int since_flush = 0;

	memset(disk, 0, disk_bytes);
	memset(acked, 0, sizeof(acked));
	last_acked = 0;
	trim_asked = 1;
	for (uint64_t i = 0; i < recording->count; i++) {
		if (record->flags & RECORD_FLUSH)
			since_flush = 0;
		if (record->flags & RECORD_MARK)
			note_mark(record);
		if (record->sectors && last_acked)
			visit(record,
			      since_flush++ < CHECKPOINT_WRITES ? IN_CHECKPOINT : ELSEWHERE);
		apply(record);
		record = (const void *)sector_after(record, record->sectors);
	}
}

static unsigned int unvisited[KINDS], untried[KINDS], tried, failures;

static void count_write(const struct record *next, enum kind kind)
{
	unvisited[kind]++;
}

/* Selection sampling: every write of a kind is as likely to be tried. */
static void sample_write(const struct record *next, enum kind kind)
{
	const char *problem;

	if (random() % unvisited[kind]-- >= untried[kind])
		return;
	untried[kind]--;
	problem = crash(next, tried++ % 2);
	if (problem) {
		printf("crash after entry %u, before sector %" PRIu64 " was written: %s\n",
		       last_acked, next->sector, problem);
		failures++;
	}
}

int main(int argc, char **argv)
{
	const struct recording *recording;
	unsigned int points;
	int fd;

	if (argc != 5)
		errx(2, "usage: crash-replay RECORDING DEVICE BYTES POINTS");
	fd = open(argv[1], O_RDONLY);
	if (fd < 0)
		err(1, "cannot open %s", argv[1]);
	recording = map_private(fd, lseek(fd, 0, SEEK_END));
	if (recording->magic != RECORDING_MAGIC || recording->sector_size != SECTOR)
		errx(1, "%s is not from dm-log-writes", argv[1]);
	device = argv[2];
	disk_bytes = atol(argv[3]);
	disk = map_private(-1, disk_bytes);
	points = atoi(argv[4]);

	replay(recording, count_write);
	printf("%u entries; %u writes in checkpoints and %u elsewhere\n", last_acked,
	       unvisited[IN_CHECKPOINT], unvisited[ELSEWHERE]);
	untried[IN_CHECKPOINT] = unvisited[IN_CHECKPOINT] < points / 2 ? unvisited[IN_CHECKPOINT] :
									 points / 2;
	untried[ELSEWHERE] = points - untried[IN_CHECKPOINT];
	replay(recording, sample_write);
	printf("%u crash points, %u failed\n", tried, failures);
	return failures || !tried;
}
