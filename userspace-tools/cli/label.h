/* SPDX-License-Identifier: GPL-2.0 */
/* Whose disk this is, from its superblock, with no help from the module. */
#ifndef PAXLOG_CLI_LABEL_H
#define PAXLOG_CLI_LABEL_H

#include "token.h"
#include "util.h"

enum label_kind {
	LABEL_UNREADABLE, /* errno says why */
	LABEL_NONE,
	LABEL_UNUSABLE, /* a log whose every superblock is damaged */
	LABEL_VALID, /* in any format: the module says if it cannot open it */
};

struct label {
	uint8_t cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	uint64_t id;
	char name[PAXLOG_NAME_SIZE];
	bool later; /* of a later format, so nothing below is known */
	uint32_t serial;
	uint32_t election;
	struct address address;
	bool has_peers;
	bool retired; /* the member was removed or replaced, and knows it */
};

enum label_kind label_read(const char *path, struct label *label);
/* A size of device that can hold this many bytes of entries' records, and this snapshot. */
uint64_t label_size_for(uint64_t entry_bytes, uint64_t snapshot_bytes);

#endif
