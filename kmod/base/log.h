/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recent end of the consensus log, in memory, and the promises that go with it. Consensus
 * changes it, the store makes it durable, and the replica applies it.
 *
 *   base <= applied <= durable <= submitted <= intact <= last
 *           applied <= commit  <= last
 *
 * The journal is replayed only at start-up. A member that needs entries at or before @base is sent
 * the archive and the state instead.
 */
#ifndef _PAXLOG_BASE_LOG_H
#define _PAXLOG_BASE_LOG_H

#include "base/entry.h"

struct paxlog_slot {
	struct paxlog_entry *entry; /* NULL in a hole that damage left */
	u64 term; /* 0 if a hole's is unknown; the last of a run of holes always has one */
	u64 end; /* a running total of encoded bytes, through this entry */
};

struct paxlog_log {
	u64 term;
	u64 vote;
	/*
	 * The newest entry that damage took. It may have been acknowledged, so it counts in votes.
	 */
	struct paxlog_point claim;
	/* Damage took the end of the journal, so what this node has promised is unknown. */
	bool amnesia;

	/* Journal writes that must yet begin, and whether the last of them has completed. */
	u8 ballot_writes_owed;
	bool ballot_durable;

	struct paxlog_point base; /* the last entry that has left memory */
	u64 applied;
	u64 commit;
	u64 durable;
	u64 submitted; /* handed to the disk */
	u64 intact; /* the last entry before any hole */
	u64 last;
	bool cut; /* entries have been removed since the last journal write began */

	u64 base_end;
	struct paxlog_slot *slots; /* a ring, by index */
	u32 slot_count;
};

static inline struct paxlog_slot *paxlog_log_slot(const struct paxlog_log *log, u64 index)
{
	return &log->slots[index & (log->slot_count - 1)];
}

/* @index is from base to last, here and below. */
static inline struct paxlog_point paxlog_log_point(const struct paxlog_log *log, u64 index)
{
	if (index == log->base.index)
		return log->base;
	return (struct paxlog_point){ paxlog_log_slot(log, index)->term, index };
}

static inline u64 paxlog_log_end(const struct paxlog_log *log, u64 index)
{
	return index == log->base.index ? log->base_end : paxlog_log_slot(log, index)->end;
}

/* The encoded size of the entries after @after, through @through. */
static inline u64 paxlog_log_bytes(const struct paxlog_log *log, u64 after, u64 through)
{
	return paxlog_log_end(log, through) - paxlog_log_end(log, after);
}

/* Whether @point, which may be anything, is an intact entry of this log or its base. */
bool paxlog_log_holds(const struct paxlog_log *log, struct paxlog_point point);
/* The last entry that this node answers for in an election, whether or not it still has it. */
struct paxlog_point paxlog_log_claimed(const struct paxlog_log *log);
bool paxlog_log_damaged(const struct paxlog_log *log);
/* The last index at or before @index, and not before base, whose term is at most @term. */
u64 paxlog_log_find_term(const struct paxlog_log *log, u64 index, u64 term);
/* The last index up to @limit such that the entries after @after fit in @bytes. */
u64 paxlog_log_fit(const struct paxlog_log *log, u64 after, u64 limit, u64 bytes);
/* Fills in the header of the entry or hole at @index, and returns what follows the header. */
const void *paxlog_log_describe(const struct paxlog_log *log, u64 index,
				struct paxlog_entry_header *header);
/* Encodes the entries after @after, through @through. */
void paxlog_log_encode(const struct paxlog_log *log, u64 after, u64 through, u8 *out);

/* Makes room for one more entry. Returns false without memory. */
bool paxlog_log_reserve(struct paxlog_log *log);
/* Takes @entry, or appends a hole for NULL. Needs room from paxlog_log_reserve(). */
void paxlog_log_append(struct paxlog_log *log, struct paxlog_entry *entry, u64 term);
/* Copies an entry to the end or into a hole, unless one is there. Returns false without memory. */
bool paxlog_log_put(struct paxlog_log *log, u64 index, const struct paxlog_entry_header *header);
/* Removes the entries after @last. */
void paxlog_log_truncate(struct paxlog_log *log, u64 last);
/* Frees applied entries through @index. */
void paxlog_log_release(struct paxlog_log *log, u64 index);
/* Frees everything and starts again after @base, which counts as applied. Promises stay. */
void paxlog_log_reset(struct paxlog_log *log, struct paxlog_point base);
/* Likewise, but keeps the entries after @base if they are known to follow it. */
void paxlog_log_skip(struct paxlog_log *log, struct paxlog_point base);

/* Until ballot_durable, nothing that depends on the new term or vote may leave this node. */
void paxlog_log_set_ballot(struct paxlog_log *log, u64 term, u64 vote);

#endif
