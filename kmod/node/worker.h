/* SPDX-License-Identifier: GPL-2.0 */
/* Between a node's lifecycle and its worker. */
#ifndef _PAXLOG_NODE_WORKER_H
#define _PAXLOG_NODE_WORKER_H

#include "node/node.h"

extern const struct paxlog_net_ops paxlog_worker_net_ops;

void paxlog_worker_init(struct paxlog_node *node);
int paxlog_worker_open(struct paxlog_node *node);
/* Shuts the inbox, and waits for the last round. */
void paxlog_worker_close(struct paxlog_node *node);
/* Asks for a round, from any context. */
void paxlog_worker_kick(struct paxlog_node *node);
void paxlog_worker_io_done(struct paxlog_bdev *disk, struct paxlog_io *io);

#endif
