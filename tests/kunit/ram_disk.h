/* SPDX-License-Identifier: GPL-2.0 */
/* A device in memory with a cursor over it, and entries whose bytes follow from their number. */
#ifndef _PAXLOG_TESTS_KUNIT_RAM_DISK_H
#define _PAXLOG_TESTS_KUNIT_RAM_DISK_H

#include <kunit/test.h>
#include <linux/vmalloc.h>

#include "base/io.h"
#include "store/cursor.h"
#include "store/layout.h"

#define RAM_DISK_READ_AHEAD 4

struct ram_disk {
	struct paxlog_block *blocks;
	u64 count;
	struct paxlog_cursor cursor;
};

KUNIT_DEFINE_ACTION_WRAPPER(free_buffer, vfree, const void *);

/* Zeroed, and freed when the test ends. */
static inline void *make_buffer(struct kunit *test, size_t size)
{
	void *buffer = vzalloc(size);

	KUNIT_ASSERT_NOT_NULL(test, buffer);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_buffer, buffer), 0);
	return buffer;
}

static inline int ram_disk_read(struct paxlog_cursor *cursor, u64 block, u32 count, void *data)
{
	struct ram_disk *disk = container_of(cursor, struct ram_disk, cursor);

	memcpy(data, disk->blocks + block, (size_t)count * PAXLOG_BLOCK_SIZE);
	return 0;
}

static inline void ram_disk_init(struct kunit *test, struct ram_disk *disk, u64 count)
{
	disk->blocks = make_buffer(test, count * PAXLOG_BLOCK_SIZE);
	disk->count = count;
	disk->cursor.read = ram_disk_read;
	disk->cursor.buffer = make_buffer(test, RAM_DISK_READ_AHEAD * PAXLOG_BLOCK_SIZE);
	disk->cursor.buffer_blocks = RAM_DISK_READ_AHEAD;
}

static inline void ram_disk_perform(struct kunit *test, struct ram_disk *disk,
				    const struct paxlog_io *io)
{
	if (io->op == PAXLOG_IO_FLUSH)
		return;
	KUNIT_ASSERT_LE(test, io->block + io->count, disk->count);
	if (io->op == PAXLOG_IO_READ)
		ram_disk_read(&disk->cursor, io->block, io->count, io->data);
	else
		memcpy(disk->blocks + io->block, io->data, (size_t)io->count * PAXLOG_BLOCK_SIZE);
}

static inline u8 entry_byte(u64 seq, u32 offset)
{
	return seq * 31 + offset + (offset >> 8);
}

/* Returns the record's size. */
static inline u32 make_record(u8 *out, u64 seq, u32 size)
{
	paxlog_record_init((void *)out, PAXLOG_RECORD_ENTRY, size);
	for (u32 i = 0; i < size; i++)
		out[sizeof(struct paxlog_record_header) + i] = entry_byte(seq, i);
	return sizeof(struct paxlog_record_header) + size;
}

/* Checks the bytes of the next entry. Returns its size, 0 at the end, or the cursor's error. */
static inline int read_entry(struct kunit *test, struct paxlog_cursor *cursor,
			     const struct paxlog_view *view)
{
	int size = paxlog_cursor_next(cursor, view);
	u64 seq = cursor->at.seq;
	bool same = true;

	for (int done = 0; done < size;) {
		const void *data;
		int part = paxlog_cursor_map(cursor, view, &data);

		if (part < 0)
			return part;
		for (int i = 0; i < part; i++)
			same &= ((const u8 *)data)[i] == entry_byte(seq, done++);
		paxlog_cursor_advance(cursor, part);
	}
	KUNIT_ASSERT_TRUE_MSG(test, same, "entry %llu has other bytes", seq);
	return size;
}

#endif
