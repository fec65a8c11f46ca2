/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Blocking writers tend to split into two groups, each of which arrives just after the other's
 * batch has left, so that every write takes two commits. A muster watches whether the writers that
 * a batch answered all write again at once. While they keep doing so, the next batch waits for
 * them. Writers that come and go at their own pace are never waited for.
 *
 * The caller provides exclusion.
 */
#ifndef _PAXLOG_NODE_MUSTER_H
#define _PAXLOG_NODE_MUSTER_H

#include <linux/bitmap.h>

/* A set of threads. Two may share a bit, and then the batch leaves without one of them. */
#define PAXLOG_WRITER_BITS 512
/* The credit from which writers are waited for. */
#define PAXLOG_MUSTER_TRUST 12U

struct paxlog_writers {
	DECLARE_BITMAP(bits, PAXLOG_WRITER_BITS);
};

struct paxlog_muster {
	struct paxlog_writers absent;
	unsigned int missing; /* the weight of @absent */
	u64 until_us;
	unsigned int credit; /* grows with each muster that is complete in time */
};

static inline void paxlog_writers_add(struct paxlog_writers *writers, pid_t thread)
{
	__set_bit(thread % PAXLOG_WRITER_BITS, writers->bits);
}

/* @writers are about to be answered, and have until @until_us to return. */
void paxlog_muster_begin(struct paxlog_muster *muster, const struct paxlog_writers *writers,
			 u64 until_us);
void paxlog_muster_return(struct paxlog_muster *muster, pid_t thread, u64 now_us);
/* Gives up on those still missing, if their time is over. */
void paxlog_muster_expire(struct paxlog_muster *muster, u64 now_us);

static inline bool paxlog_muster_trusted(const struct paxlog_muster *muster)
{
	return muster->credit >= PAXLOG_MUSTER_TRUST;
}

static inline bool paxlog_muster_waits(const struct paxlog_muster *muster)
{
	return muster->missing && paxlog_muster_trusted(muster);
}

#endif
