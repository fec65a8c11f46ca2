// SPDX-License-Identifier: GPL-2.0
/* The verb read. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "device.h"
#include "output.h"
#include "value.h"

static void print_entry(const struct paxlog_entry *entry, bool as_json)
{
	struct json_object *json;

	if (!as_json) {
		fwrite_unlocked(entry->data, 1, entry->size, stdout);
		return;
	}
	json = must(json_object_new_object());
	json_put_number(json, "seq", entry->seq);
	json_put_number(json, "size", entry->size);
	json_put_bytes(json, "data", "base64", entry->data, entry->size);
	json_print(json);
}

/* Returns the number of the next entry. A follower may wait for one that does not exist yet. */
static uint64_t seek(const struct device *device, struct paxlog_reader *reader, uint64_t from,
		     bool follow)
{
	uint64_t next, reachable = device_info(device).last + 1;
	int err = paxlog_reader_seek(reader, follow && from > reachable ? reachable : from, &next);

	if (err == -EPIPE)
		die("cannot read from %" PRIu64
		    ": it has been trimmed; the oldest entry is %" PRIu64,
		    from, (uint64_t)device_info(device).first);
	if (err == -ERANGE)
		die("cannot read from %" PRIu64
		    ": that is past the end; the last entry is %" PRIu64,
		    from, reachable - 1);
	device_check(device, err);
	return next;
}

void verb_read(const struct args *args)
{
	const char *const *option = args->option;
	uint64_t from = option[OPT_FROM] ? parse_number("--from", option[OPT_FROM], 1) :
					   PAXLOG_SEEK_FIRST;
	uint64_t left = option[OPT_COUNT] ? parse_number("--count", option[OPT_COUNT], 0) :
					    UINT64_MAX;
	static char buffer[1 << 16];
	struct paxlog_reader *reader;
	struct device device;
	uint64_t next, last;

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	device_open(&device, args, O_RDONLY, "read");
	device_catch_up(&device, args);
	device_check(&device, paxlog_reader_create(device.fd, &reader));
	next = seek(&device, reader, from, option[OPT_FOLLOW]);
	last = option[OPT_FOLLOW] ? UINT64_MAX : device_info(&device).last;

	for (; left && next <= last; next++) {
		struct paxlog_entry entry;
		int err;

		if (!paxlog_reader_pending(reader))
			flush_stdout();
		err = paxlog_reader_next(reader, &entry);
		if (err)
			device.action = text("read entry %" PRIu64, next);
		device_check(&device, err);
		if (entry.seq >= from) {
			print_entry(&entry, option[OPT_JSON]);
			left--;
		}
	}
	paxlog_reader_destroy(reader);
}
