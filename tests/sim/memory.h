/* SPDX-License-Identifier: GPL-2.0 */
/* The portable code's allocator: it counts, poisons, and fails for a node that is short. */
#ifndef _SIM_MEMORY_H
#define _SIM_MEMORY_H

#include "sim.h"

void sim_memory_init(void);
/* Fails unless everything has been freed. */
void sim_memory_check(void);

#endif
