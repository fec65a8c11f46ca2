/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a device as a start would, with no running log, and checks all of it. Writes nothing. */
#ifndef _PAXLOG_REPLICA_INSPECT_H
#define _PAXLOG_REPLICA_INSPECT_H

#include "machine/machine.h"
#include "store/store.h"

struct paxlog_inspection {
	/* The caller's. @read is as PAXLOG_IO_READ, and returns 0 or a negative errno. */
	int (*read)(struct paxlog_inspection *inspection, u64 block, u32 count, void *data);
	u64 device_blocks;

	struct paxlog_super super; /* without the key */
	struct paxlog_layout layout;
	struct paxlog_findings findings;
	u64 term;
	u64 vote;
	u64 checkpoint_index, commit_index, last_index;
	bool journal_damaged;

	/* As of the last entry known to be committed. The roster is empty if there is no state. */
	struct paxlog_roster roster;
	struct paxlog_view view;
	u64 used;
	u64 settings[PAXLOG_SETTINGS];

	u64 archive_blocks_checked;
	u64 archive_blocks_damaged;
};

enum paxlog_result paxlog_inspect(struct paxlog_inspection *inspection);

#endif
