/* SPDX-License-Identifier: GPL-2.0 */
/* A replica on a tiny disk in memory. All that happens to it is an event, so a file can hold it. */
#ifndef FUZZ_HOST_H
#define FUZZ_HOST_H

#include "base/entry.h"
#include "replica/replica.h"
#include "store/layout.h"

/* tests/format has the module's sizes. */
#ifndef HOST_BLOCKS
#define HOST_BLOCKS 80
#define HOST_ENTRY_MAX PAXLOG_ENTRY_MAX_LOWEST
#endif
#define HOST_SECTORS (HOST_BLOCKS * PAXLOG_BLOCK_SECTORS)
/* Member 1 founds the cluster. A member's number is its identity and its serial. */
#define HOST_MEMBERS 3

enum event_kind {
	EVENT_PACKET, /* the argument is twice the peer, plus the lane */
	EVENT_LINK, /* twice the peer, plus 1 if it is up */
	EVENT_WAIT, /* milliseconds */
	EVENT_REQUEST, /* an enum paxlog_op; the data is its body, or one byte of value */
	EVENT_DAMAGE, /* a block of the disk */
	EVENT_RESTART, /* 255 forces a recovery */
	EVENT_LOCK, /* PAXLOG_CLAIM_* flags; or, if it was taken, unlocks it */
	EVENT_ARM, /* the watchdog's milliseconds */
	EVENT_KINDS,
};

/* In @kind: the next event arrives before the replica runs. */
#define EVENT_MORE 0x80

/* Precedes each event's data; and in a disk's image, each sector's bytes up to the last nonzero. */
struct item {
	union {
		struct {
			u8 kind;
			u8 argument;
		};
		__le16 sector;
	};
	__le16 size;
} __packed;

struct host {
	struct paxlog_host ops;
	struct paxlog_params params;
	struct paxlog_replica *replica;
	u64 now_us;
	struct list_head ios, requests;
	struct list_head sent; /* packets, for the owner to take or leave */
	struct paxlog_view view;
	bool has_view;
	struct paxlog_request answered; /* the last one */
	struct paxlog_lock lock;
	bool unlocking;
	u8 disk[HOST_BLOCKS * PAXLOG_BLOCK_SIZE];
};

/* The disk is blank, and the replica not yet started. */
struct host *host_create(u32 member, enum paxlog_election election);
void host_destroy(struct host *host);
void host_start(struct host *host);
void host_apply(struct host *host, const struct item *event, const void *data);
enum paxlog_phase host_phase(const struct host *host);
void host_read_disk(const struct host *host, u64 block, u32 count, void *data);
/* Reads all that the replica shows, then stops it. */
void host_finish(struct host *host);

/* Returns the next item of @input, with its data; or NULL at the end. */
const struct item *item_take(struct paxlog_bytes *input, const void **data);

#endif
