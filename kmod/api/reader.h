/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A position in a log, read in its owner's context: a cursor with a buffer that fits the job, and
 * with damage repaired on the way. The owner makes one call at a time.
 *
 * Calls fail with -EPIPE once the position has been trimmed, -EIO on damage that no peer can mend,
 * -ENOMEM, the node's error, or -EINTR on a fatal signal.
 */
#ifndef _PAXLOG_API_READER_H
#define _PAXLOG_API_READER_H

#include <linux/uio.h>

#include "node/node.h"
#include "store/cursor.h"

struct paxlog_reader {
	struct paxlog_node *node;
	struct paxlog_cursor cursor;
	struct paxlog_view view;
	unsigned int disk_reads; /* since it last seeked or reached the end */
};

/* Starts at the oldest entry. The node must have been running. Allocates nothing. */
void paxlog_reader_init(struct paxlog_reader *reader, struct paxlog_node *node);
void paxlog_reader_destroy(struct paxlog_reader *reader);

/* Takes PAXLOG_SEEK_FIRST and PAXLOG_SEEK_END too. After a failure the position is as before. */
int paxlog_reader_seek(struct paxlog_reader *reader, u64 seq);
/* Goes to the snapshot that @view then describes, or fails with -ENOENT. */
int paxlog_reader_seek_snapshot(struct paxlog_reader *reader);

/* Opens the next record unless one is open. Returns its bytes still unread, or 0 at the end. */
int paxlog_reader_next(struct paxlog_reader *reader);
/* Copies @size bytes of the open record. After a failure the position is as before. */
int paxlog_reader_copy(struct paxlog_reader *reader, struct iov_iter *to, u32 size);

/* Copies whole records as PAXLOG_READ_RECORDS has them. Returns their bytes, or 0 at the end. */
ssize_t paxlog_reader_records(struct paxlog_reader *reader, struct iov_iter *to);

/* Whether reading would give something other than "the end". Needs no exclusion. */
bool paxlog_reader_ready(const struct paxlog_reader *reader);

#endif
