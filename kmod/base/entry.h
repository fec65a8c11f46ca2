/* SPDX-License-Identifier: GPL-2.0 */
/* Consensus entries, which have the same bytes in memory, on the wire and on disk. */
#ifndef _PAXLOG_BASE_ENTRY_H
#define _PAXLOG_BASE_ENTRY_H

#include "base/buffer.h"
#include "base/types.h"

enum paxlog_entry_type {
	PAXLOG_ENTRY_NOOP, /* opens a term, or tells the time */
	PAXLOG_ENTRY_CONFIG, /* struct paxlog_config */
	PAXLOG_ENTRY_BUNDLE, /* one member's requests */
	PAXLOG_ENTRY_HOLE, /* only in a checkpoint: stands for an entry lost to damage */
	PAXLOG_ENTRY_EXPIRY, /* struct paxlog_expiry */
};

struct paxlog_entry_header {
	__le64 term;
	__le64 time_ms; /* the leader's wall clock */
	__le32 size; /* of what follows */
	__le32 type;
} __packed;

static_assert(sizeof(struct paxlog_entry_header) == 24);

/* Who is replicated to and who votes. It takes effect when appended. Masks have a bit a slot. */
struct paxlog_config {
	__le64 id[PAXLOG_MEMBERS_MAX]; /* 0 in an empty slot */
	__le16 voters;
	__le16 old_voters; /* not 0 during joint consensus, which needs a majority of both */
	__le16 witnesses; /* are sent no entries and never lead */
} __packed;

static_assert(sizeof(struct paxlog_config) == 134);

/* A leader has waited a lease out. It is never forwarded or proposed again, and always counts. */
struct paxlog_expiry {
	__le64 lease;
	__le64 watchdog_ms; /* that it waited for as well */
} __packed;

struct paxlog_entry {
	struct list_head link; /* while it waits for room in the log */
	struct paxlog_entry_header header;
	u8 data[];
};

/* The encoded size, with the header. */
static inline u32 paxlog_entry_bytes(const struct paxlog_entry_header *header)
{
	return sizeof(*header) + le32_to_cpu(header->size);
}

static inline enum paxlog_entry_type paxlog_entry_type(const struct paxlog_entry_header *header)
{
	return le32_to_cpu(header->type);
}

/* These two return NULL without memory. Free an entry with paxlog_buffer_free(). */
struct paxlog_entry *paxlog_entry_create(enum paxlog_entry_type type, const void *data, u32 size);
struct paxlog_entry *paxlog_entry_copy(const struct paxlog_entry_header *header);

/* Untrusted bytes being taken apart. */
struct paxlog_bytes {
	const u8 *data;
	size_t size;
};

/* Takes @size bytes from the front, or returns NULL if there are fewer. */
static inline const void *paxlog_bytes_take(struct paxlog_bytes *bytes, size_t size)
{
	const u8 *taken = bytes->data;

	if (size > bytes->size)
		return NULL;
	bytes->data += size;
	bytes->size -= size;
	return taken;
}

/* Takes one whole, well-formed entry from the front, or returns NULL. */
const struct paxlog_entry_header *paxlog_entry_take(struct paxlog_bytes *bytes);

/* The slot that holds @id, or -1. */
int paxlog_config_slot(const struct paxlog_config *config, u64 id);
bool paxlog_config_is_voter(const struct paxlog_config *config, u64 id);
bool paxlog_config_valid(const struct paxlog_config *config);

static inline u16 paxlog_config_all_voters(const struct paxlog_config *config)
{
	return le16_to_cpu(config->voters | config->old_voters);
}

#endif
