/* SPDX-License-Identifier: GPL-2.0 */
/* Latencies, counted in buckets that double. Its one writer also does the reading. */
#ifndef _PAXLOG_NODE_HISTOGRAM_H
#define _PAXLOG_NODE_HISTOGRAM_H

#include <linux/bitops.h>
#include <linux/minmax.h>

#include "uapi/paxlog_netlink.h"

struct paxlog_histogram {
	u64 counts[PAXLOG_NL_BUCKETS];
	u64 sum_us;
};

static inline void paxlog_histogram_add(struct paxlog_histogram *histogram, u64 time_us)
{
	int bucket = time_us ? fls64((time_us - 1) / PAXLOG_NL_FIRST_BUCKET_US) : 0;

	histogram->counts[min(bucket, PAXLOG_NL_BUCKETS - 1)]++;
	histogram->sum_us += time_us;
}

#endif
