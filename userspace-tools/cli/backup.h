/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A backup: this header; each entry from @first to @last, after its 4-byte size; the snapshot; and
 * the canonical XXH3-128 of all that. Numbers are little-endian. It holds no key and no members.
 */
#ifndef PAXLOG_CLI_BACKUP_H
#define PAXLOG_CLI_BACKUP_H

#include <xxhash.h>

#include "paxlog_limits.h"
#include "util.h"

#define BACKUP_MAGIC "paxlogbk"
#define BACKUP_VERSION 1
#define BACKUP_SETTINGS 32

struct backup_header {
	char magic[8];
	uint32_t version;
	uint32_t election;
	uint8_t cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	uint64_t first, last;
	uint64_t last_token;
	uint64_t has_snapshot, snapshot_through, snapshot_size;
	uint64_t settings[BACKUP_SETTINGS]; /* by PAXLOG_A_SETTING_* */
};

#endif
