/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What else a disk holds. Signatures are noted before a format and wiped only after it, so that a
 * refusal leaves the disk as it was.
 */
#ifndef PAXLOG_CLI_SIGNATURE_H
#define PAXLOG_CLI_SIGNATURE_H

#include "disk.h"

#define SIGNATURE_BLOCK_SIZE 4096

struct signature {
	uint64_t offset;
	size_t size;
	char block[SIGNATURE_BLOCK_SIZE]; /* the one around @offset, as it was */
};

struct signatures {
	const char *description; /* of the first thing found, or NULL for a blank disk */
	size_t count;
	struct signature *found; /* the caller frees it */
};

/* On a claimed disk. */
void signatures_find(struct signatures *signatures, const struct disk *disk);
/* Whether the format left any of them. The log may be up. */
bool signatures_remain(const struct signatures *signatures, const struct disk *disk);
/* Leaves alone each block that the log has written since. The log must be down. */
void signatures_wipe(const struct signatures *signatures, const struct disk *disk);

#endif
