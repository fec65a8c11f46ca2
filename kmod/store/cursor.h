/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the archive in the reader's own context, beside the running replica and with no lock.
 *
 * Each call takes a view that the replica has published, as new as the caller likes, and may fail:
 *   -EPIPE    the position has been trimmed; a seek recovers
 *   -EBADMSG  block @damaged failed its checksum. Take a new view and call again; if that fails
 *             alike, ask for PAXLOG_OP_REPAIR and call again.
 *   whatever @read returned
 * A call that fails loses nothing and can be repeated.
 */
#ifndef _PAXLOG_STORE_CURSOR_H
#define _PAXLOG_STORE_CURSOR_H

#include "base/types.h"

struct paxlog_archive;

struct paxlog_cursor {
	/* The caller's. Call paxlog_cursor_forget() after changing the buffer. */
	const struct paxlog_archive *archive;
	/* As PAXLOG_IO_READ, into part of @buffer, but returns when done. */
	int (*read)(struct paxlog_cursor *cursor, u64 device_block, u32 count, void *data);
	void *buffer;
	u32 buffer_blocks; /* 1 or more: how far to read ahead */

	/* To read, and to save and restore around an attempt. */
	struct paxlog_cursor_place {
		u64 seq; /* the entry being read, or the next one */
		u64 offset;
		u32 size; /* of the record being read */
		u32 left; /* of its bytes; 0 between records */
		bool snapshot; /* reading a snapshot's pieces, not entries */
		u64 snapshot_end;
	} at;
	u64 damaged;

	/* The archive bytes that @buffer holds. */
	u64 held_start;
	u64 held_end;
};

static inline void paxlog_cursor_forget(struct paxlog_cursor *cursor)
{
	cursor->held_start = 0;
	cursor->held_end = 0;
}

/* Goes to the oldest entry. Reads nothing. */
void paxlog_cursor_rewind(struct paxlog_cursor *cursor, const struct paxlog_view *view);
/* Goes to entry @seq, in logarithmic time; to the end for view->next.seq; -ERANGE past that. */
int paxlog_cursor_seek(struct paxlog_cursor *cursor, const struct paxlog_view *view, u64 seq);
/* Goes to the start of the snapshot, whose pieces then read like entries; or -ENOENT. */
int paxlog_cursor_seek_snapshot(struct paxlog_cursor *cursor, const struct paxlog_view *view);

/* Opens the next record unless one is open. Returns its bytes still unread, or 0 at the end. */
int paxlog_cursor_next(struct paxlog_cursor *cursor, const struct paxlog_view *view);
/* Points @data at the open record's next bytes, and returns how many are there: at least 1. */
int paxlog_cursor_map(struct paxlog_cursor *cursor, const struct paxlog_view *view,
		      const void **data);
/*
 * Between entries: points @data at the records that come next, with their headers, and returns how
 * many bytes of them are there already. The last may be cut short. Reads nothing, and never fails.
 */
u32 paxlog_cursor_peek(const struct paxlog_cursor *cursor, const struct paxlog_view *view,
		       const void **data);
/* Passes @count whole entries that were peeked at, which take @size bytes. */
static inline void paxlog_cursor_skip(struct paxlog_cursor *cursor, u32 count, u32 size)
{
	cursor->at.seq += count;
	cursor->at.offset += size;
}

/* Passes up to @at.left bytes, mapped or not. */
void paxlog_cursor_advance(struct paxlog_cursor *cursor, u32 size);

#endif
