// SPDX-License-Identifier: GPL-2.0
/* Record mode: as many whole entries as fit, each after its number and size. */
#include <linux/sched/signal.h>

#include "api/reader.h"
#include "base/entry.h"
#include "node/trace.h"
#include "uapi/paxlog.h"

/* Small records are put together here first, since each copy to the user has a fixed cost. */
#define STAGE_BYTES (2 * PAXLOG_BLOCK_SIZE)
/* With fewer entries to come than this, a stage is not worth allocating. */
#define STAGE_ENTRIES_MIN 8

static int read_record(struct paxlog_reader *reader, struct iov_iter *to)
{
	int size = paxlog_reader_next(reader);
	struct paxlog_cursor_place before = reader->cursor.at;
	struct paxlog_record record = { .seq = before.seq, .size = size };
	size_t padding = PAXLOG_RECORD_SPACE(record.size) - sizeof(record) - record.size;
	int err;

	if (size <= 0)
		return size;
	if (PAXLOG_RECORD_SPACE(record.size) > iov_iter_count(to))
		return -EMSGSIZE;
	if (copy_to_iter(&record, sizeof(record), to) != sizeof(record))
		return -EFAULT;
	err = paxlog_reader_copy(reader, to, size);
	if (err)
		return err;
	if (padding && iov_iter_zero(padding, to) != padding) {
		reader->cursor.at = before;
		return -EFAULT;
	}
	return PAXLOG_RECORD_SPACE(record.size);
}

/* Takes one whole entry from the front of @bytes, if its record fits in @room. */
static u32 stage_record(struct paxlog_bytes *bytes, u64 seq, void *stage, size_t room)
{
	const struct paxlog_record_header *header = (const void *)bytes->data;
	struct paxlog_record *record = stage;
	u32 size;

	if (bytes->size < sizeof(*header) || paxlog_record_kind(header) != PAXLOG_RECORD_ENTRY)
		return 0;
	size = paxlog_record_size(header);
	if (!size || PAXLOG_RECORD_SPACE(size) > room ||
	    !paxlog_bytes_take(bytes, sizeof(*header) + size))
		return 0;

	*record = (struct paxlog_record){ .seq = seq, .size = size };
	/* The last word holds all of the padding. */
	*(u64 *)(stage + PAXLOG_RECORD_SPACE(size) - sizeof(u64)) = 0;
	memcpy(stage + sizeof(*record), header + 1, size);
	return PAXLOG_RECORD_SPACE(size);
}

/* The entries that lie whole in the present block. Whatever is unusual is left to read_record(). */
static int read_staged(struct paxlog_reader *reader, struct iov_iter *to, void *stage)
{
	size_t room = min_t(size_t, iov_iter_count(to), STAGE_BYTES);
	struct paxlog_cursor *cursor = &reader->cursor;
	u32 peeked, space, copied, used = 0, count = 0;
	struct paxlog_bytes bytes;
	const void *data = NULL;

	peeked = paxlog_cursor_peek(cursor, &reader->view, &data);
	bytes = (struct paxlog_bytes){ data, peeked };
	while ((space = stage_record(&bytes, cursor->at.seq + count, stage + used, room - used))) {
		used += space;
		count++;
	}
	copied = copy_to_iter(stage, used, to);
	if (copied != used) {
		iov_iter_revert(to, copied);
		return 0;
	}
	paxlog_cursor_skip(cursor, count, peeked - bytes.size);
	return used;
}

/* The tracepoint reports each entry, which only read_record() does. */
static bool worth_staging(const struct paxlog_reader *reader)
{
	return reader->view.next.seq - reader->cursor.at.seq >= STAGE_ENTRIES_MIN &&
	       !trace_paxlog_read_enabled();
}

/* An error after the first record is left for the next call to meet. */
ssize_t paxlog_reader_records(struct paxlog_reader *reader, struct iov_iter *to)
{
	void *stage = NULL;
	ssize_t total = 0;
	int ret;

	while ((ret = read_record(reader, to)) > 0) {
		total += ret;
		if (!stage && worth_staging(reader))
			stage = kmalloc(STAGE_BYTES, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (stage)
			total += read_staged(reader, to, stage);
		if (fatal_signal_pending(current))
			break;
		cond_resched();
	}
	kfree(stage);
	return total ?: ret;
}
