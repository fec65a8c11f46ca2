/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What committed entries do. The state is a pure function of the log, so every member decides
 * each request alike: its number, whether it is a repeat, whether it fits.
 */
#ifndef _PAXLOG_MACHINE_H
#define _PAXLOG_MACHINE_H

#include "base/entry.h"
#include "base/result.h"
#include "machine/locks.h"
#include "machine/ops.h"

/* A bundle entry is this header, then @count requests, numbered from @first. */
struct paxlog_bundle_header {
	__le64 origin;
	__le64 run;
	__le64 floor; /* the origin has seen or given up every request before this */
	__le64 first;
	__le32 count;
	__le32 locks; /* how many of them are PAXLOG_OP_LOCK */
} __packed;

static_assert(sizeof(struct paxlog_bundle_header) == 40);

struct paxlog_request_header {
	__le32 word; /* the body's size, and the op in the top byte */
} __packed;

/* A run is one start of a member: its count of starts, above 32 random bits. */
static inline u32 paxlog_starts_of(u64 run)
{
	return run >> 32;
}

/* Whether @run is of an old image or a copy of the disk that has had the run @known. */
static inline bool paxlog_superseded(u64 run, u64 known)
{
	return known && run != known && paxlog_starts_of(run) <= paxlog_starts_of(known);
}

/* How far one member's requests have got. They are taken strictly in order. */
struct paxlog_session {
	u64 run;
	u64 floor;
	u64 next;
};

struct paxlog_member {
	__le64 id; /* 0 until its token is used */
	__le64 room;
	__le64 expires_ms;
	__le32 serial; /* never reused; 0 in an empty slot */
	__le32 tail_max;
	__le32 locks_max;
	char name[PAXLOG_NAME_SIZE];
	struct paxlog_addr addr;
	u8 duty;
	u8 leaving; /* removed, but reachable until consensus has let it go */
} __packed;

static_assert(sizeof(struct paxlog_member) == 120);

/* Of the saved state, and of the rules by which entries are applied. */
#define PAXLOG_MACHINE_FORMAT 1

struct paxlog_roster {
	__le32 format; /* starts a saved machine and a summary, in every format */
	struct paxlog_member members[PAXLOG_MEMBERS_MAX];
	struct paxlog_config config; /* the last one applied */
	__le32 serials;
	__le64 version; /* counts changes to all of this and to the settings */
	__le64 key_version; /* when @key was set */
	u8 key[PAXLOG_KEY_SIZE];
	u8 old_key[PAXLOG_KEY_SIZE]; /* the same as @key outside a rotation */
} __packed;

/* The archive's ends. Like each struct below, it is saved as a run of 64-bit words. */
struct paxlog_ledger {
	struct paxlog_position first;
	struct paxlog_position next;
	struct paxlog_snapshot snapshot;
	struct paxlog_snapshot draft; /* being saved, if @draft_ticket is not 0 */
	u64 draft_ticket;
	u64 draft_done;
	u64 tickets;
	u64 tokens; /* the last one issued */
	u64 leases; /* likewise */
	u64 fence_paused;
	u64 appended_ms;
	u64 full;
	u64 settings[PAXLOG_SETTINGS];
	u64 waypoint_count;
	u64 producer_count;
	u64 forgotten_through; /* the newest entry of any producer that has been forgotten */
};

/* Where retention may trim to, and the time of the last entry before it. */
struct paxlog_waypoint {
	struct paxlog_position position;
	u64 time_ms;
};

#define PAXLOG_PRODUCER_HISTORY 16

struct paxlog_producer {
	u64 hash[2]; /* of its name */
	u64 seq;
	u64 entries[PAXLOG_PRODUCER_HISTORY]; /* what its last appends returned, by seq */
};

enum paxlog_lease_state {
	PAXLOG_LEASE_NONE,
	PAXLOG_LEASE_HELD,
	PAXLOG_LEASE_REVOKED, /* never renewed again, but its holders may still be running */
	PAXLOG_LEASE_FENCED, /* it was armed, and its watchdog has fired */
};

/* One member's lease, which all its locks hang on. */
struct paxlog_lease {
	u64 number;
	u64 state;
	u64 run; /* of its holder; only recorded */
	u64 lease_ms;
	u64 watchdog_ms; /* 0 while not armed */
	u64 boot; /* a hash of the kernel's boot id */
};

static inline bool paxlog_lease_live(const struct paxlog_lease *lease)
{
	return lease->state == PAXLOG_LEASE_HELD || lease->state == PAXLOG_LEASE_REVOKED;
}

struct paxlog_machine {
	u32 entry_max;
	u64 now_ms; /* of the entry being applied */
	u64 room; /* the smallest among the members, as are the next two */
	u32 tail_max;
	u32 locks_max;

	struct paxlog_roster roster;
	struct paxlog_ledger ledger;
	struct paxlog_session sessions[PAXLOG_MEMBERS_MAX];
	struct paxlog_lease leases[PAXLOG_MEMBERS_MAX];
	struct paxlog_locks locks;
	u64 *results; /* a window of them for each session, by request number */
	struct paxlog_waypoint *waypoints;
	struct paxlog_producer *producers;
	u64 *forgotten; /* a Bloom filter of producers */
};

/* Where applied records go. It has room for an entry's worth. */
struct paxlog_sink {
	void (*append)(struct paxlog_sink *sink, const u8 *records, u32 size, u64 entries);
	/* Optional: a claim that had to wait, and has an owner, now holds its lock. */
	void (*granted)(struct paxlog_sink *sink, struct paxlog_claim *claim);
};

/* An empty machine, with no members. Returns NULL without memory. */
struct paxlog_machine *paxlog_machine_create(u32 entry_max, u64 seed);
void paxlog_machine_destroy(struct paxlog_machine *machine);
/* Makes @founder the only member of a new cluster. Any entries and settings stay. */
void paxlog_machine_found(struct paxlog_machine *machine, const struct paxlog_member *founder,
			  const u8 key[PAXLOG_KEY_SIZE]);
/* Puts tokens beyond any that a lost cluster can have issued, by the time @now_ms. */
void paxlog_machine_skip_tokens(struct paxlog_machine *machine, u64 now_ms);
/* Whether a later format wrote @entry. Neither it nor any entry after it may be applied then. */
bool paxlog_machine_entry_unknown(const struct paxlog_entry *entry);
/* Returns false, with nothing changed, if there is no memory for the locks in @entry. */
bool paxlog_machine_apply(struct paxlog_machine *machine, const struct paxlog_entry *entry,
			  struct paxlog_sink *sink);

/* Returns the size of the saved state; with no @out, only that. */
u32 paxlog_machine_save(const struct paxlog_machine *machine, u8 *out);
/*
 * Takes a saved state from @bytes into an empty machine. Returns false if it is malformed, or
 * without memory.
 */
bool paxlog_machine_load(struct paxlog_machine *machine, struct paxlog_bytes *bytes);

/* Whether @bytes, the start of a saved machine or a summary, are of another format. */
bool paxlog_machine_image_unknown(struct paxlog_bytes bytes);

/* All that a witness keeps. */
struct paxlog_summary {
	struct paxlog_roster roster;
	__le64 settings[PAXLOG_SETTINGS];
} __packed;

void paxlog_machine_summarize(const struct paxlog_machine *machine, struct paxlog_summary *summary);
/* Returns false, and changes nothing, if it is malformed or not newer. */
bool paxlog_machine_take_summary(struct paxlog_machine *machine,
				 const struct paxlog_summary *summary);

/* The bundle in these bytes, if they are a well-formed one. */
const struct paxlog_bundle_header *paxlog_bundle_check(u32 entry_max, const void *data, u32 size);
/* Whether @bundle is the next of its session, which then moves past it. */
bool paxlog_session_admit(struct paxlog_session *session,
			  const struct paxlog_bundle_header *bundle);
/* The outcome of a request from the floor up to, but not including, its session's next. */
enum paxlog_result paxlog_machine_result(const struct paxlog_machine *machine, int slot, u64 number,
					 u64 *value);

void paxlog_ledger_view(const struct paxlog_machine *machine, struct paxlog_view *view);
u64 paxlog_ledger_used(const struct paxlog_machine *machine);
/* Drops what a local @view does not have. Only for a member that is about to found a cluster. */
void paxlog_ledger_restrict(struct paxlog_machine *machine, const struct paxlog_view *view);
/* When retention will next have something to drop, on the wall clock; or U64_MAX. */
u64 paxlog_retention_due_ms(const struct paxlog_machine *machine);

/* These return a slot, or -1. A member that is leaving is not found by its name. */
int paxlog_roster_by_id(const struct paxlog_roster *roster, u64 id);
int paxlog_roster_by_serial(const struct paxlog_roster *roster, u32 serial);
int paxlog_roster_by_name(const struct paxlog_roster *roster, const char *name);
/* The configuration that consensus should come to. */
void paxlog_roster_wanted(const struct paxlog_machine *machine, struct paxlog_config *wanted);

static inline bool paxlog_roster_rotating(const struct paxlog_roster *roster)
{
	return memcmp(roster->key, roster->old_key, sizeof(roster->key));
}

/* A quarter of the room is kept for an old and a new snapshot. */
static inline u64 paxlog_capacity_max(u64 room)
{
	return room - room / 4;
}

#endif
