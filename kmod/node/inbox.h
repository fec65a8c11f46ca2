/* SPDX-License-Identifier: GPL-2.0 */
/* What others leave for a node's worker, and when and where its next round runs. */
#ifndef _PAXLOG_NODE_INBOX_H
#define _PAXLOG_NODE_INBOX_H

#include <linux/completion.h>

#include "node/node.h"

/* One paxlog_node_call(). */
struct paxlog_errand {
	struct list_head link;
	int (*fn)(struct paxlog_node *node, void *arg);
	void *arg;
	int result;
	struct completion done;
};

/* What one round has to do. */
struct paxlog_round {
	struct list_head requests;
	struct list_head ios;
	struct list_head errands;
};

void paxlog_inbox_init(struct paxlog_node *node);
/* Takes no more, and waits for the last round. */
void paxlog_inbox_close(struct paxlog_node *node);

/* Both from any context. */
void paxlog_inbox_kick(struct paxlog_node *node);
void paxlog_inbox_io_done(struct paxlog_bdev *disk, struct paxlog_io *io);

/* The rest is for the worker. */
void paxlog_inbox_begin_round(struct paxlog_node *node, struct paxlog_round *round);
/* As paxlog_muster_begin(). */
void paxlog_inbox_expect(struct paxlog_node *node, const struct paxlog_writers *writers,
			 u64 until_us);
/* The next round may start on another processor before this returns. */
void paxlog_inbox_end_round(struct paxlog_node *node, u32 patience_bytes, u64 next_us);

#endif
