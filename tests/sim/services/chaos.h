/* SPDX-License-Identifier: GPL-2.0 */
/* Passing faults and a trickle of appends, for tests that lay out a cluster of their own. */
#ifndef _SIM_CHAOS_H
#define _SIM_CHAOS_H

#include "cluster.h"

/* Partitions, pauses, hung disks, crashes and handovers, each lasting up to @length_us. */
void chaos_start(u32 gap_us, u32 length_us);
/* Nothing new begins, every fault ends, and every node starts. */
void chaos_stop(void);
/* Any node that has been made, running or not. */
struct sim_node *chaos_any_node(void);

#endif
