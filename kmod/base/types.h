/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every layer shares. The portable code (base, consensus, store, machine, wire and replica)
 * never locks, reads a clock or a random source, or waits except to allocate, so that the module,
 * the simulator and the offline tools can all run it.
 */
#ifndef _PAXLOG_BASE_TYPES_H
#define _PAXLOG_BASE_TYPES_H

#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/types.h>

#include "uapi/paxlog_limits.h"

#define PAXLOG_BLOCK_SIZE 4096U

#define PAXLOG_BOOT_ID_SIZE 16

/* Counts a rare branch, so that the simulator can show that it ran. */
#ifndef paxlog_mark
#define paxlog_mark(name) ((void)sizeof(#name))
#endif

enum paxlog_election {
	PAXLOG_ELECT_PAXOS,
	PAXLOG_ELECT_RAFT,
};

/* An IPv6 address, or an IPv4 one mapped into ::ffff:0:0/96. */
struct paxlog_addr {
	u8 ip[16];
	__le16 port;
} __packed;

/* Where a member listens. */
struct paxlog_contact {
	__le64 id;
	struct paxlog_addr addr;
} __packed;

/* A place in the consensus log. */
struct paxlog_point {
	u64 term;
	u64 index;
};

static inline bool paxlog_point_newer(struct paxlog_point a, struct paxlog_point b)
{
	return a.term != b.term ? a.term > b.term : a.index > b.index;
}

/* A record boundary in the archive, and the number of the first entry at or after it. */
struct paxlog_position {
	u64 seq;
	u64 offset;
};

/* The application's state through entry @through, in pieces within [@start, @end). */
struct paxlog_snapshot {
	u64 through;
	u64 size;
	u64 start;
	u64 end; /* 0 while there is no snapshot */
};

/* What readers may see at one moment. The log is empty when @first.seq >= @next.seq. */
struct paxlog_view {
	struct paxlog_position first;
	struct paxlog_position next;
	u64 tail; /* archive bytes before this offset may be overwritten at any time */
	struct paxlog_snapshot snapshot;
};

/* The archive is a stream of records: this header, then the payload, with no padding. */
struct paxlog_record_header {
	__le32 word; /* the payload's size, and the kind in the top byte */
} __packed;

enum paxlog_record_kind {
	PAXLOG_RECORD_ENTRY,
	PAXLOG_RECORD_SNAPSHOT,
};

static inline void paxlog_record_init(struct paxlog_record_header *header, u8 kind, u32 size)
{
	header->word = cpu_to_le32((u32)kind << 24 | size);
}

static inline u32 paxlog_record_size(const struct paxlog_record_header *header)
{
	return le32_to_cpu(header->word) & 0xffffff;
}

static inline u8 paxlog_record_kind(const struct paxlog_record_header *header)
{
	return le32_to_cpu(header->word) >> 24;
}

/*
 * Every bound scales with the largest payload, @entry_max. The module uses PAXLOG_ENTRY_MAX; the
 * simulator goes down to PAXLOG_ENTRY_MAX_LOWEST so that its rings wrap after a few entries.
 */
#define PAXLOG_ENTRY_MAX_LOWEST 4096U

/* The largest body of a request: the payload, its record headers and the arguments. */
static inline u32 paxlog_body_max(u32 entry_max)
{
	return entry_max + entry_max / 32 + 256;
}

/* The largest consensus entry, with its header. */
static inline u32 paxlog_bundle_max(u32 entry_max)
{
	return paxlog_body_max(entry_max) + 256;
}

/* How many requests one member may have undecided. A power of two. */
static inline u32 paxlog_window(u32 entry_max)
{
	return entry_max / 256;
}

static inline u64 paxlog_mod(u64 value, u64 modulus)
{
	u64 rest;

	div64_u64_rem(value, modulus, &rest);
	return rest;
}

#endif
