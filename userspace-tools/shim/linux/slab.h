/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_SLAB_H
#define _PAXLOG_SHIM_SLAB_H

#include <stdckdint.h>

#include <linux/string.h>
#include <linux/types.h>

#define GFP_KERNEL 0U
#define __GFP_NOWARN 0U
#define __GFP_ZERO 1U

/* In shim.c, unless the program has its own. @alignment is a power of two. */
void *paxlog_shim_alloc(size_t size, size_t alignment, bool zeroed);
void paxlog_shim_free(const void *memory);

static inline void *kvmalloc(size_t size, gfp_t flags __maybe_unused)
{
	return paxlog_shim_alloc(size, sizeof(u64), false);
}

static inline void *kvzalloc(size_t size, gfp_t flags __maybe_unused)
{
	return paxlog_shim_alloc(size, sizeof(u64), true);
}

static inline void *kvcalloc(size_t count, size_t size, gfp_t flags)
{
	size_t total;

	return ckd_mul(&total, count, size) ? nullptr : kvzalloc(total, flags);
}

static inline void kvfree(const void *memory)
{
	paxlog_shim_free(memory);
}

static inline void kvfree_sensitive(const void *memory, size_t size)
{
	if (memory)
		memzero_explicit((void *)memory, size);
	kvfree(memory);
}

#endif
