// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "history.h"
#include "payload.h"

#define READ_ALL_BLOCKS 16

static int read_disk(struct paxlog_cursor *cursor, u64 device_block, u32 count, void *data)
{
	struct sim_reader *reader = container_of(cursor, struct sim_reader, cursor);

	if (sim_one_in(reader->error_odds))
		return -EIO;
	sim_disk_peek(&reader->node->disk, device_block, count, data);
	return 0;
}

void sim_reader_open(struct sim_reader *reader, struct sim_node *node, u32 buffer_blocks)
{
	sim_reader_destroy(reader);
	reader->node = node;
	reader->open = true;
	reader->cursor = (struct paxlog_cursor){
		.archive = paxlog_replica_archive(node->replica),
		.read = read_disk,
		.buffer = sim_alloc((size_t)buffer_blocks * PAXLOG_BLOCK_SIZE),
		.buffer_blocks = buffer_blocks,
	};
	paxlog_cursor_rewind(&reader->cursor, &node->view);
}

void sim_reader_destroy(struct sim_reader *reader)
{
	free(reader->cursor.buffer);
	reader->cursor.buffer = nullptr;
	reader->open = false;
}

/* With an old view, a block that has been reused since looks like damage. */
static int check_error(const struct sim_reader *reader, const struct paxlog_view *view, int error,
		       u64 seq)
{
	const struct sim_node *node = reader->node;
	bool stale = view->tail != node->view.tail, explained;

	if (error == -EPIPE && reader->cursor.at.snapshot)
		explained = reader->snapshot.start != node->view.snapshot.start ||
			    !node->view.snapshot.end || seq < node->view.first.seq;
	else if (error == -EPIPE)
		explained = seq < node->view.first.seq;
	else if (error == -EBADMSG)
		explained = stale || node->disk.damaged;
	else
		explained = error == -EIO && reader->error_odds;
	sim_trace(node, "reader at entry %llu gets error %d", seq, error);
	sim_require(explained, node, "gives a reader at entry %llu the error %d for no reason", seq,
		    error);
	return error;
}

static u64 end_of_entry(u64 seq)
{
	const struct sim_entry *entry = sim_history_entry(seq);

	return entry->offset + sizeof(struct paxlog_record_header) +
	       entry->request->sizes[entry->index];
}

int sim_reader_seek(struct sim_reader *reader, const struct paxlog_view *view, u64 seq)
{
	const struct paxlog_cursor_place *at = &reader->cursor.at;
	int error = paxlog_cursor_seek(&reader->cursor, view, seq);

	if (error == -ERANGE && seq > view->next.seq)
		return error;
	if (error)
		return check_error(reader, view, error, seq);
	sim_require(seq <= max(view->next.seq, view->first.seq) && at->seq == seq && !at->left &&
			    !at->snapshot && at->offset <= sim_history_offset(seq) &&
			    (seq == 1 || at->offset >= end_of_entry(seq - 1)),
		    reader->node, "seeks entry %llu and finds %llu at offset %llu", seq, at->seq,
		    at->offset);
	return 0;
}

int sim_reader_seek_snapshot(struct sim_reader *reader, const struct paxlog_view *view)
{
	int error = paxlog_cursor_seek_snapshot(&reader->cursor, view);

	sim_require(error == (view->snapshot.end ? 0 : -ENOENT), reader->node,
		    "seeks the snapshot and gets %d", error);
	if (!error) {
		reader->snapshot = view->snapshot;
		reader->snapshot_read = 0;
	}
	return error;
}

static void check_bytes(struct sim_reader *reader, const void *data, u32 size)
{
	const struct paxlog_cursor_place *at = &reader->cursor.at;
	const struct paxlog_snapshot *snapshot = &reader->snapshot;
	const struct sim_entry *entry;

	if (at->snapshot) {
		const void *right = sim_payload_snapshot(snapshot->through, snapshot->size,
							 reader->snapshot_read);

		sim_require(!memcmp(data, right, size), reader->node,
			    "shows wrong bytes at %llu in its snapshot", reader->snapshot_read);
		reader->snapshot_read += size;
		return;
	}
	entry = sim_history_entry(at->seq);
	sim_require(at->size == entry->request->sizes[entry->index] &&
			    sim_payload_matches(data, entry->request->id, entry->index,
						at->size - at->left, size),
		    reader->node, "shows wrong bytes in entry %llu, which is #%u elsewhere",
		    at->seq, entry->request->id);
}

static void check_end(const struct sim_reader *reader, const struct paxlog_view *view)
{
	const struct paxlog_cursor_place *at = &reader->cursor.at;

	if (at->snapshot)
		sim_require(reader->snapshot_read == reader->snapshot.size, reader->node,
			    "ends a snapshot of %llu bytes after %llu", reader->snapshot.size,
			    reader->snapshot_read);
	else
		sim_require(at->seq >= view->next.seq, reader->node,
			    "ends the log before entry %llu", at->seq);
}

int sim_reader_read(struct sim_reader *reader, const struct paxlog_view *view, u32 most)
{
	struct paxlog_cursor *cursor = &reader->cursor;
	u64 seq = cursor->at.seq;
	const void *data;
	int size = paxlog_cursor_next(cursor, view);

	if (size > 0)
		size = paxlog_cursor_map(cursor, view, &data);
	sim_require(cursor->at.snapshot || cursor->at.seq == seq, reader->node,
		    "moves a reader from entry %llu to %llu", seq, cursor->at.seq);
	if (size < 0)
		return check_error(reader, view, size, seq);
	if (!size) {
		check_end(reader, view);
		return 0;
	}
	size = min_t(u32, size, most);
	check_bytes(reader, data, size);
	paxlog_cursor_advance(cursor, size);
	return size;
}

static int read_to_end(struct sim_reader *reader)
{
	int size;

	do {
		size = sim_reader_read(reader, &reader->node->view, U32_MAX);
	} while (size > 0);
	return size;
}

int sim_read_all(struct sim_node *node, u64 *damaged)
{
	struct sim_reader reader = {};
	int error;

	sim_reader_open(&reader, node, READ_ALL_BLOCKS);
	error = read_to_end(&reader);
	if (!error && !sim_reader_seek_snapshot(&reader, &node->view))
		error = read_to_end(&reader);
	*damaged = reader.cursor.damaged;
	sim_reader_destroy(&reader);
	return error;
}
