// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>

#include "node/muster.h"

/* A success saves about one commit and a failure can waste two, so it counts for more. */
#define PENALTY 4U

static void fail(struct paxlog_muster *muster)
{
	muster->credit -= min(muster->credit, PENALTY);
	muster->missing = 0;
}

void paxlog_muster_begin(struct paxlog_muster *muster, const struct paxlog_writers *writers,
			 u64 until_us)
{
	if (muster->missing)
		fail(muster);
	muster->absent = *writers;
	muster->missing = bitmap_weight(writers->bits, PAXLOG_WRITER_BITS);
	muster->until_us = until_us;
	if (!muster->missing)
		muster->credit = 0;
}

void paxlog_muster_expire(struct paxlog_muster *muster, u64 now_us)
{
	if (muster->missing && now_us >= muster->until_us)
		fail(muster);
}

void paxlog_muster_return(struct paxlog_muster *muster, pid_t thread, u64 now_us)
{
	paxlog_muster_expire(muster, now_us);
	if (muster->missing &&
	    __test_and_clear_bit(thread % PAXLOG_WRITER_BITS, muster->absent.bits) &&
	    !--muster->missing)
		muster->credit = min(muster->credit + 1, 2 * PAXLOG_MUSTER_TRUST);
}
