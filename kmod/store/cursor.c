// SPDX-License-Identifier: GPL-2.0
#include "store/archive.h"
#include "store/cursor.h"
#include "store/sector.h"

/* Returns how many of the blocks it has put in the buffer, at least one, or an error. */
static int load_from_disk(struct paxlog_cursor *cursor, u64 first, u64 count)
{
	const struct paxlog_layout *layout = cursor->archive->layout;
	const struct paxlog_block *blocks = cursor->buffer;
	u32 good = 0;
	int err;

	count = min3(count, (u64)atomic64_read(&cursor->archive->memory_first) - first,
		     layout->archive_blocks - paxlog_mod(first, layout->archive_blocks));
	err = cursor->read(cursor, paxlog_archive_place(layout, first), count, cursor->buffer);
	if (err)
		return err;
	while (good < count && paxlog_block_valid(layout, &blocks[good], first + good))
		good++;
	if (good)
		return good;
	cursor->damaged = first;
	return -EBADMSG;
}

/* Fills the buffer with up to @count blocks. @first holds some of the view's bytes. */
static int load(struct paxlog_cursor *cursor, const struct paxlog_view *view, u64 first, u64 count)
{
	struct paxlog_block *blocks = cursor->buffer;
	int got = 0;

	count = min(count, paxlog_block_of(view->next.offset - 1) - first + 1);
	paxlog_cursor_forget(cursor);
	while ((u64)got < count && paxlog_archive_peek(cursor->archive, first + got, &blocks[got]))
		got++;
	if (!got)
		got = load_from_disk(cursor, first, count);
	if (got < 0)
		return got;
	cursor->held_start = first * PAXLOG_BLOCK_DATA;
	cursor->held_end = min((first + got) * PAXLOG_BLOCK_DATA, view->next.offset);
	return 0;
}

static bool holds(const struct paxlog_cursor *cursor, u64 offset)
{
	return offset >= cursor->held_start && offset < cursor->held_end;
}

static u32 map_held(const struct paxlog_cursor *cursor, u64 offset, const void **data)
{
	const struct paxlog_block *blocks = cursor->buffer;
	u32 within = offset - cursor->held_start;

	*data = blocks[within / PAXLOG_BLOCK_DATA].data + within % PAXLOG_BLOCK_DATA;
	return min_t(u64, PAXLOG_BLOCK_DATA - within % PAXLOG_BLOCK_DATA,
		     cursor->held_end - offset);
}

static int map_at(struct paxlog_cursor *cursor, const struct paxlog_view *view, u64 offset,
		  const void **data)
{
	if (!holds(cursor, offset)) {
		int err = load(cursor, view, paxlog_block_of(offset), cursor->buffer_blocks);

		if (err)
			return err;
	}
	return map_held(cursor, offset, data);
}

static bool trimmed(const struct paxlog_cursor *cursor, const struct paxlog_view *view)
{
	if (cursor->at.snapshot)
		return cursor->at.offset < view->tail;
	return cursor->at.seq < view->first.seq;
}

int paxlog_cursor_map(struct paxlog_cursor *cursor, const struct paxlog_view *view,
		      const void **data)
{
	int size = trimmed(cursor, view) ? -EPIPE : map_at(cursor, view, cursor->at.offset, data);

	return min_t(int, size, cursor->at.left);
}

u32 paxlog_cursor_peek(const struct paxlog_cursor *cursor, const struct paxlog_view *view,
		       const void **data)
{
	if (cursor->at.left || cursor->at.snapshot || trimmed(cursor, view) ||
	    !holds(cursor, cursor->at.offset))
		return 0;
	return map_held(cursor, cursor->at.offset, data);
}

void paxlog_cursor_advance(struct paxlog_cursor *cursor, u32 size)
{
	cursor->at.offset += size;
	cursor->at.left -= size;
	if (size && !cursor->at.left && !cursor->at.snapshot)
		cursor->at.seq++;
}

static int read_header(struct paxlog_cursor *cursor, const struct paxlog_view *view,
		       struct paxlog_record_header *header)
{
	u64 offset = cursor->at.offset, rest = view->next.offset - offset;
	u32 done = 0;

	while (done < sizeof(*header) && rest > sizeof(*header)) {
		const void *data;
		int size = map_at(cursor, view, offset + done, &data);

		if (size < 0)
			return size;
		size = min_t(u32, size, sizeof(*header) - done);
		memcpy((u8 *)header + done, data, size);
		done += size;
	}
	if (done && paxlog_record_size(header) &&
	    paxlog_record_size(header) <= rest - sizeof(*header))
		return 0;
	cursor->damaged = paxlog_block_of(offset);
	return -EBADMSG;
}

int paxlog_cursor_next(struct paxlog_cursor *cursor, const struct paxlog_view *view)
{
	struct paxlog_cursor_place *at = &cursor->at;
	u8 kind = at->snapshot ? PAXLOG_RECORD_SNAPSHOT : PAXLOG_RECORD_ENTRY;

	if (trimmed(cursor, view))
		return -EPIPE;
	/* A trim may have taken snapshot pieces from before the first entry. */
	if (!at->snapshot && !at->left && at->offset < view->first.offset)
		at->offset = view->first.offset;

	while (!at->left) {
		struct paxlog_record_header header;
		int err;

		if (at->snapshot ? at->offset >= at->snapshot_end : at->seq >= view->next.seq)
			return 0;
		err = read_header(cursor, view, &header);
		if (err)
			return err;
		at->offset += sizeof(header);
		at->size = paxlog_record_size(&header);
		if (paxlog_record_kind(&header) == kind)
			at->left = at->size;
		else
			at->offset += at->size;
	}
	return at->left;
}

static void go_to(struct paxlog_cursor *cursor, struct paxlog_position position)
{
	cursor->at = (struct paxlog_cursor_place){ .seq = position.seq, .offset = position.offset };
}

void paxlog_cursor_rewind(struct paxlog_cursor *cursor, const struct paxlog_view *view)
{
	go_to(cursor, view->first);
}

/* Goes to the last boundary named by a block header that is not past entry @seq. */
static int bisect(struct paxlog_cursor *cursor, const struct paxlog_view *view, u64 seq)
{
	u64 low = paxlog_block_of(view->first.offset) + 1;
	u64 high = paxlog_block_of(view->next.offset - 1) + 1;
	const struct paxlog_block *block = cursor->buffer;

	go_to(cursor, view->first);
	while (low < high) {
		u64 middle = low + (high - low) / 2, probe = middle;
		int err;

		/* Damage elsewhere must not hide an entry that is whole. */
		while ((err = load(cursor, view, probe, 1)) == -EBADMSG && probe + 1 < high)
			probe++;
		if (err && err != -EBADMSG)
			return err;
		if (err || le64_to_cpu(block->seq) > seq) {
			high = middle;
			continue;
		}
		cursor->at.seq = le64_to_cpu(block->seq);
		cursor->at.offset = probe * PAXLOG_BLOCK_DATA + le32_to_cpu(block->skip);
		low = probe + 1;
	}
	return 0;
}

int paxlog_cursor_seek(struct paxlog_cursor *cursor, const struct paxlog_view *view, u64 seq)
{
	struct paxlog_cursor_place before = cursor->at;
	int ret;

	if (seq < view->first.seq)
		return -EPIPE;
	if (seq == view->first.seq || seq == view->next.seq) {
		go_to(cursor, view->next.offset > view->first.offset && seq == view->next.seq ?
				      view->next :
				      view->first);
		return 0;
	}
	if (seq > view->next.seq)
		return -ERANGE;

	ret = bisect(cursor, view, seq);
	while (ret >= 0 && cursor->at.seq < seq) {
		ret = paxlog_cursor_next(cursor, view);
		if (ret > 0)
			paxlog_cursor_advance(cursor, ret);
	}
	if (ret < 0)
		cursor->at = before;
	return min(ret, 0);
}

int paxlog_cursor_seek_snapshot(struct paxlog_cursor *cursor, const struct paxlog_view *view)
{
	if (!view->snapshot.end)
		return -ENOENT;
	cursor->at = (struct paxlog_cursor_place){
		.seq = view->snapshot.through,
		.offset = view->snapshot.start,
		.snapshot = true,
		.snapshot_end = view->snapshot.end,
	};
	return 0;
}
