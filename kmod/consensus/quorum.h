/* SPDX-License-Identifier: GPL-2.0 */
/* Majorities of a configuration, which while joint means a majority of each half. */
#ifndef _PAXLOG_CONSENSUS_QUORUM_H
#define _PAXLOG_CONSENSUS_QUORUM_H

#include "base/entry.h"

/* Whether the slots in @mask are a quorum. A half with no voters agrees to anything. */
bool paxlog_quorum_has(const struct paxlog_config *config, u16 mask);
/* The highest value that a quorum has reached. */
u64 paxlog_quorum_reached(const struct paxlog_config *config, const u64 values[PAXLOG_MEMBERS_MAX]);
/* How many of the voters in @mask can fail and leave a quorum; negative if they are not one. */
int paxlog_quorum_spare(const struct paxlog_config *config, u16 mask);

#endif
