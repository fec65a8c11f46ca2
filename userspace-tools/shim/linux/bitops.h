/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_BITOPS_H
#define _PAXLOG_SHIM_BITOPS_H

#include <linux/types.h>

#define BIT(bit) (1UL << (bit))
#define BIT_ULL(bit) (1ULL << (bit))

static inline unsigned int hweight32(u32 word)
{
	return __builtin_popcount(word);
}

static inline unsigned int hweight64(u64 word)
{
	return __builtin_popcountll(word);
}

/* The highest set bit, from 1; or 0. */
static inline int fls64(u64 word)
{
	return word ? 64 - __builtin_clzll(word) : 0;
}

#endif
