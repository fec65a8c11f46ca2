/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_LOG2_H
#define _PAXLOG_SHIM_LOG2_H

#include <linux/bitops.h>

static inline bool is_power_of_2(unsigned long value)
{
	return hweight64(value) == 1;
}

/* @value is not 0, here and below. */
static inline int ilog2(u64 value)
{
	return fls64(value) - 1;
}

static inline unsigned long roundup_pow_of_two(unsigned long value)
{
	return BIT(fls64(value - 1));
}

#endif
