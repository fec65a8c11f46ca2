/* SPDX-License-Identifier: GPL-2.0 */
/* Writers that each ask again as soon as they are answered. */
#ifndef _SIM_LOAD_H
#define _SIM_LOAD_H

#include "cluster.h"

/* Must outlast its appends, or else the running of the world. */
struct load {
	struct sim_node *node;
	u32 size; /* of each entry */
	u32 left; /* entries still to ask for; a test may lower it */

	u32 in_flight, succeeded, failed;
};

/* The writers end early if their node goes down. */
void load_start(struct load *load, u32 writers);

#endif
