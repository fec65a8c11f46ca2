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

#endif
