/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a node's archive through a cursor, and checks every byte and error against the history. */
#ifndef _SIM_READER_H
#define _SIM_READER_H

#include "sim.h"
#include "store/cursor.h"

struct sim_reader {
	struct paxlog_cursor cursor;
	struct sim_node *node;
	bool open; /* valid only until the node goes down */
	struct paxlog_snapshot snapshot; /* the one being read */
	u64 snapshot_read;
	u32 error_odds; /* one disk read in this many fails with -EIO */
};

/* @reader is zeroed, or has been open before. The node has a view. Starts at the oldest entry. */
void sim_reader_open(struct sim_reader *reader, struct sim_node *node, u32 buffer_blocks);
void sim_reader_destroy(struct sim_reader *reader);

/* These return what the cursor does. */
int sim_reader_seek(struct sim_reader *reader, const struct paxlog_view *view, u64 seq);
int sim_reader_seek_snapshot(struct sim_reader *reader, const struct paxlog_view *view);
/* Reads up to @most bytes of one record. Returns how many, 0 at the end, or an error. */
int sim_reader_read(struct sim_reader *reader, const struct paxlog_view *view, u32 most);

/* Reads every entry and the snapshot. Returns 0, or -EBADMSG with the archive block in @damaged. */
int sim_read_all(struct sim_node *node, u64 *damaged);

#endif
