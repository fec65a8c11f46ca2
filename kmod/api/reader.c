// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "api/reader.h"
#include "node/job.h"
#include "node/trace.h"
#include "uapi/paxlog.h"

/* One block serves a follower of the tail. A few readers at a time may read ahead on disk. */
#define LARGE_BUFFER_BLOCKS 128
#define LARGE_BUFFERS_MAX 12
#define DISK_READS_BEFORE_GROWING 2

/* How one call has fared with damaged blocks. */
struct attempt {
	u64 block;
	unsigned int failures;
};

static int read_disk(struct paxlog_cursor *cursor, u64 device_block, u32 count, void *data)
{
	struct paxlog_reader *reader = container_of(cursor, struct paxlog_reader, cursor);

	reader->disk_reads++;
	return paxlog_node_read(reader->node, device_block, count, data);
}

static void set_buffer(struct paxlog_reader *reader, void *buffer, u32 blocks)
{
	struct paxlog_cursor *cursor = &reader->cursor;

	if (cursor->buffer_blocks > 1)
		atomic_dec(&reader->node->large_buffers);
	kvfree(cursor->buffer);
	cursor->buffer = buffer;
	cursor->buffer_blocks = blocks;
	paxlog_cursor_forget(cursor);
}

static void try_growing(struct paxlog_reader *reader)
{
	void *buffer;

	reader->disk_reads = 0;
	if (!atomic_add_unless(&reader->node->large_buffers, 1, LARGE_BUFFERS_MAX))
		return;
	buffer = __vmalloc(LARGE_BUFFER_BLOCKS * PAXLOG_BLOCK_SIZE,
			   GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (buffer)
		set_buffer(reader, buffer, LARGE_BUFFER_BLOCKS);
	else
		atomic_dec(&reader->node->large_buffers);
}

static int fit_buffer(struct paxlog_reader *reader)
{
	void *buffer;

	if (reader->disk_reads >= DISK_READS_BEFORE_GROWING && reader->cursor.buffer_blocks <= 1)
		try_growing(reader);
	if (likely(reader->cursor.buffer))
		return 0;

	/* A power of two is aligned to its size, as the disk needs. */
	buffer = kmalloc(PAXLOG_BLOCK_SIZE, GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return -ENOMEM;
	set_buffer(reader, buffer, 1);
	return 0;
}

static void shrink_buffer(struct paxlog_reader *reader)
{
	reader->disk_reads = 0;
	if (reader->cursor.buffer_blocks > 1)
		set_buffer(reader, NULL, 0);
}

static int node_error(const struct paxlog_node *node)
{
	return paxlog_node_error(node) ?:
		       paxlog_result_errno(node->witness ? PAXLOG_IS_WITNESS : PAXLOG_OK);
}

static int refresh(struct paxlog_reader *reader)
{
	paxlog_node_view(reader->node, &reader->view);
	return node_error(reader->node) ?: fit_buffer(reader);
}

static int repair(struct paxlog_reader *reader, u64 block)
{
	struct paxlog_outcome outcome = { .value = block };
	int err = paxlog_job_ask(reader->node, PAXLOG_OP_REPAIR, NULL, 0, 0, &outcome);

	if (!err || err == -EINTR || err == -ENOMEM)
		return err;
	return paxlog_node_error(reader->node) ?: -EIO;
}

/* Returns whether to call the cursor again. If not, @ret is the call's result. */
static bool retry(struct paxlog_reader *reader, struct attempt *attempt, int *ret)
{
	if (likely(*ret != -EBADMSG))
		return false;
	if (attempt->block != reader->cursor.damaged)
		*attempt = (struct attempt){ .block = reader->cursor.damaged };

	/* At first, the block may only have been trimmed and reused since the view was taken. */
	attempt->failures++;
	if (attempt->failures == 1)
		*ret = 0;
	else if (attempt->failures == 2)
		*ret = repair(reader, attempt->block);
	else
		*ret = -EIO;
	if (!*ret)
		*ret = refresh(reader);
	return !*ret;
}

void paxlog_reader_init(struct paxlog_reader *reader, struct paxlog_node *node)
{
	*reader = (struct paxlog_reader){
		.node = node,
		.cursor = { .archive = node->archive, .read = read_disk },
	};
	paxlog_node_view(node, &reader->view);
	paxlog_cursor_rewind(&reader->cursor, &reader->view);
}

void paxlog_reader_destroy(struct paxlog_reader *reader)
{
	set_buffer(reader, NULL, 0);
}

static int seek_once(struct paxlog_reader *reader, u64 seq)
{
	if (seq == PAXLOG_SEEK_FIRST) {
		paxlog_cursor_rewind(&reader->cursor, &reader->view);
		return 0;
	}
	if (seq == PAXLOG_SEEK_END)
		seq = reader->view.next.seq;
	return paxlog_cursor_seek(&reader->cursor, &reader->view, seq);
}

int paxlog_reader_seek(struct paxlog_reader *reader, u64 seq)
{
	struct paxlog_cursor_place before = reader->cursor.at;
	struct attempt attempt = {};
	int ret;

	shrink_buffer(reader);
	ret = refresh(reader);
	if (ret)
		return ret;
	do {
		ret = seek_once(reader, seq);
		reader->disk_reads = 0;
	} while (retry(reader, &attempt, &ret));
	if (ret)
		reader->cursor.at = before;
	return ret;
}

int paxlog_reader_seek_snapshot(struct paxlog_reader *reader)
{
	struct attempt attempt = {};
	int ret = refresh(reader);

	if (ret)
		return ret;
	do {
		ret = paxlog_cursor_seek_snapshot(&reader->cursor, &reader->view);
	} while (retry(reader, &attempt, &ret));
	return ret;
}

int paxlog_reader_next(struct paxlog_reader *reader)
{
	struct attempt attempt = {};
	int ret = refresh(reader);

	if (ret)
		return ret;
	do {
		ret = paxlog_cursor_next(&reader->cursor, &reader->view);
	} while (retry(reader, &attempt, &ret));
	if (!ret)
		shrink_buffer(reader);
	return ret;
}

static int map(struct paxlog_reader *reader, const void **data)
{
	struct attempt attempt = {};
	int ret = fit_buffer(reader);

	if (ret)
		return ret;
	do {
		ret = paxlog_cursor_map(&reader->cursor, &reader->view, data);
	} while (retry(reader, &attempt, &ret));
	return ret;
}

int paxlog_reader_copy(struct paxlog_reader *reader, struct iov_iter *to, u32 size)
{
	struct paxlog_cursor_place before = reader->cursor.at;
	const void *data;
	int ret = 0;

	for (; size; size -= ret) {
		ret = map(reader, &data);
		if (ret < 0)
			break;
		ret = min_t(u32, ret, size);
		if (copy_to_iter(data, ret, to) != ret) {
			ret = -EFAULT;
			break;
		}
		paxlog_cursor_advance(&reader->cursor, ret);
	}
	if (ret < 0) {
		reader->cursor.at = before;
		return ret;
	}
	if (!before.snapshot)
		trace_paxlog_read(reader->node, before.seq, before.size);
	/* It may never read again, and so never be told that this was the end. */
	if (!reader->cursor.at.snapshot && reader->cursor.at.seq == reader->view.next.seq)
		shrink_buffer(reader);
	return 0;
}

bool paxlog_reader_ready(const struct paxlog_reader *reader)
{
	struct paxlog_view view;

	paxlog_node_view(reader->node, &view);
	return READ_ONCE(reader->cursor.at.seq) < view.next.seq || node_error(reader->node);
}
