/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of every entry and snapshot, which follow from a few numbers and are never stored. */
#ifndef _SIM_PAYLOAD_H
#define _SIM_PAYLOAD_H

#include "sim.h"

void sim_payload_init(void);

/* Entry @index of request @id. Entry 0 begins with @id. */
void sim_payload_fill(void *data, u32 id, u32 index, u32 size);
bool sim_payload_matches(const void *data, u32 id, u32 index, u32 offset, u32 size);
/* Up to PAXLOG_ENTRY_MAX bytes of a snapshot, from @offset on. */
const void *sim_payload_snapshot(u64 through, u64 size, u64 offset);

#endif
