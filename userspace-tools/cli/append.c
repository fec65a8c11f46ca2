// SPDX-License-Identifier: GPL-2.0
/* The verbs that change the entries: append, propose and trim. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "value.h"

/* Standard input, with room for one byte more than fits in a batch. */
struct input {
	char data[PAXLOG_ENTRY_MAX + 1];
	size_t size;
	bool ended;
};

struct batch {
	struct iovec entries[PAXLOG_BATCH_MAX];
	size_t count;
	size_t size;
};

static struct input input;
static struct batch batch;

static void parse_condition(struct paxlog_condition *condition, const struct args *args)
{
	const char *const *option = args->option;

	*condition = (struct paxlog_condition){ .producer = option[OPT_PRODUCER] };
	if (option[OPT_IF_LAST]) {
		condition->flags |= PAXLOG_APPEND_IF_LAST;
		condition->if_last = parse_number("--if-last", option[OPT_IF_LAST], 0);
	}
	if (option[OPT_TOKEN]) {
		condition->flags |= PAXLOG_APPEND_TOKEN;
		condition->token = parse_number("--token", option[OPT_TOKEN], 1);
	}
	if (!option[OPT_PRODUCER] && !option[OPT_SEQ] && !option[OPT_SINCE])
		return;
	if (!option[OPT_PRODUCER] || !option[OPT_SEQ])
		die_usage("--producer and --seq go together; give both");
	if (!*condition->producer || strlen(condition->producer) >= PAXLOG_NAME_SIZE)
		die_usage("bad --producer '%s': use 1 to %d bytes", condition->producer,
			  PAXLOG_NAME_SIZE - 1);
	condition->flags |= PAXLOG_APPEND_PRODUCER;
	condition->producer_seq = parse_number("--seq", option[OPT_SEQ], 1);
	if (option[OPT_SINCE])
		condition->producer_since = parse_number("--since", option[OPT_SINCE], 0);
}

static struct iovec line_of(const char *words)
{
	return (struct iovec){ text("%s\n", words), strlen(words) + 1 };
}

/* Waits for some input, and then takes what else is ready, so that a pipe fills large batches. */
static void read_ready_input(void)
{
	struct pollfd ready = { .fd = STDIN_FILENO, .events = POLLIN };

	do {
		ssize_t got = read(STDIN_FILENO, input.data + input.size,
				   sizeof(input.data) - input.size);

		if (got < 0)
			die("cannot read standard input: %m");
		input.size += got;
		input.ended = !got;
	} while (!input.ended && input.size < sizeof(input.data) && poll(&ready, 1, 0) > 0);
}

/* Fills the batch with whole lines of the input, from @start. */
static void gather_lines(size_t start)
{
	batch.count = 0;
	batch.size = 0;
	while (batch.count < PAXLOG_BATCH_MAX && start + batch.size < input.size) {
		char *line = input.data + start + batch.size;
		size_t left = input.size - start - batch.size;
		char *end = memchr(line, '\n', left);
		size_t size = end ? (size_t)(end + 1 - line) : left;

		if ((!end && !input.ended) || batch.size + size > PAXLOG_ENTRY_MAX)
			return;
		batch.entries[batch.count++] = (struct iovec){ line, size };
		batch.size += size;
	}
}

/* Returns the number of the last entry, or 0 if there was no input. */
static uint64_t stream_lines(struct device *device)
{
	uint64_t lines = 0, last = 0;

	while (!input.ended) {
		size_t start = 0;

		read_ready_input();
		for (gather_lines(0); batch.count; gather_lines(start)) {
			int err = paxlog_append_batch(device->fd, batch.entries, batch.count,
						      nullptr, &last);

			if (err < 0)
				device->action =
					text("append lines %" PRIu64 " to %" PRIu64 "%s", lines + 1,
					     lines + batch.count,
					     lines ? " (those before are in the log)" : "");
			device_check(device, err);
			lines += batch.count;
			start += batch.size;
		}
		input.size -= start;
		memmove(input.data, input.data + start, input.size);
		if (input.size == sizeof(input.data))
			die("cannot append line %" PRIu64 "%s: it is too long; the most is %s",
			    lines + 1, lines ? " (those before are in the log)" : "",
			    format_size(PAXLOG_ENTRY_MAX));
	}
	return last;
}

static void gather_all_input(bool as_lines)
{
	input.size = read_fully(STDIN_FILENO, input.data, sizeof(input.data), "standard input");
	input.ended = true;
	if (!input.size)
		die("cannot append: standard input is empty, and an entry holds at least 1 byte");
	if (!as_lines) {
		if (input.size > PAXLOG_ENTRY_MAX)
			die("cannot append: the input is too large for an entry of %s; %s",
			    format_size(PAXLOG_ENTRY_MAX), "split it, or use --lines");
		batch.entries[batch.count++] = (struct iovec){ input.data, input.size };
		return;
	}
	gather_lines(0);
	if (batch.size < input.size)
		die("cannot append: with a condition the lines are one batch, of at most %d and %s",
		    PAXLOG_BATCH_MAX, format_size(PAXLOG_ENTRY_MAX));
}

static uint64_t append_once(struct device *device, const struct paxlog_condition *condition)
{
	uint64_t last = 0;
	int err = paxlog_append_batch(device->fd, batch.entries, batch.count, condition, &last);

	if (err == -ESTALE)
		die_with(EXIT_CONDITION,
			 "not appended: the lock with token %" PRIu64 " is not held",
			 condition->token);
	if (err == -ECANCELED)
		die_with(EXIT_CONDITION,
			 "not appended: the last entry is %" PRIu64 ", not %" PRIu64 "; %s", last,
			 condition->if_last, "read the log and try again");
	if (condition->producer)
		device->action = text("append number %" PRIu64 " of producer '%s'",
				      condition->producer_seq, condition->producer);
	device_check(device, err);
	return last;
}

void verb_append(const struct args *args)
{
	const char *words = args->operands[0];
	bool lines = args->option[OPT_LINES];
	struct paxlog_condition condition;
	struct device device;
	uint64_t last;

	if (words && lines)
		die_usage("--lines reads standard input; leave out '%s'", words);
	parse_condition(&condition, args);
	device_open(&device, args, O_WRONLY, "append");
	if (lines && !condition.flags) {
		last = stream_lines(&device);
	} else {
		if (words)
			batch.entries[batch.count++] = line_of(words);
		else
			gather_all_input(lines);
		last = append_once(&device, &condition);
	}
	if (last)
		printf("%" PRIu64 "\n", last);
}

static void print_chosen(const struct device *device, uint64_t slot)
{
	struct paxlog_reader *reader;
	struct paxlog_entry entry;
	int err;

	device_check(device, paxlog_reader_create(device->fd, &reader));
	err = paxlog_reader_seek(reader, slot, nullptr);
	if (err == -EPIPE)
		die("cannot %s: it was decided, and has since been trimmed", device->action);
	device_check(device, err);
	device_check(device, paxlog_reader_next(reader, &entry));
	fwrite(entry.data, 1, entry.size, stdout);
	paxlog_reader_destroy(reader);
}

void verb_propose(const struct args *args)
{
	uint64_t slot = parse_number("slot", args->operands[0], 1), last = 0;
	struct paxlog_condition condition = { .flags = PAXLOG_APPEND_IF_LAST, .if_last = slot - 1 };
	struct iovec value = line_of(args->operands[1]);
	struct device device;
	int err;

	device_open(&device, args, O_RDWR, text("propose for slot %" PRIu64, slot));
	err = paxlog_append_batch(device.fd, &value, 1, &condition, &last);
	if (err == -ECANCELED && last < slot)
		die_with(EXIT_CONDITION, "cannot %s: slots fill in order, and the next is %" PRIu64,
			 device.action, last + 1);
	if (err == -ECANCELED) {
		print_chosen(&device, slot);
		return;
	}
	device_check(&device, err);
	fwrite(value.iov_base, 1, value.iov_len, stdout);
}

void verb_trim(const struct args *args)
{
	uint64_t seq = parse_number("entry number", args->operands[0], 1), first;
	uint32_t flags = args->option[OPT_FORCE] ? PAXLOG_TRIM_FORCE : 0;
	struct device device;
	int err;

	device_open(&device, args, O_WRONLY, text("trim the entries before %" PRIu64, seq));
	err = paxlog_trim_before(device.fd, seq, flags, &first);
	if (err == -ERANGE)
		die("cannot %s: that is past the end; the last entry is %" PRIu64, device.action,
		    (uint64_t)device_info(&device).last);
	if (err == -EBUSY)
		die("cannot %s: the snapshot ends at %" PRIu64 "; save a newer one, or use --force",
		    device.action, (uint64_t)device_info(&device).snapshot_through);
	device_check(&device, err);
	printf("%" PRIu64 "\n", first);
}
