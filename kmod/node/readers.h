/* SPDX-License-Identifier: GPL-2.0 */
/* Waking those who wait for new entries, at a cost to writers that does not grow with them. */
#ifndef _PAXLOG_NODE_READERS_H
#define _PAXLOG_NODE_READERS_H

struct paxlog_node;

void paxlog_readers_init(struct paxlog_node *node);
/* For the worker, after it has published a view. */
void paxlog_readers_wake(struct paxlog_node *node);
/* After the worker's last round. */
void paxlog_readers_close(struct paxlog_node *node);

#endif
