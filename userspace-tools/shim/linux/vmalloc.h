/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_VMALLOC_H
#define _PAXLOG_SHIM_VMALLOC_H

#include <linux/slab.h>

#define PAXLOG_SHIM_PAGE_SIZE 4096

static inline void *__vmalloc(size_t size, unsigned int flags)
{
	return paxlog_shim_alloc(size, PAXLOG_SHIM_PAGE_SIZE, flags & __GFP_ZERO);
}

static inline void *vzalloc(size_t size)
{
	return paxlog_shim_alloc(size, PAXLOG_SHIM_PAGE_SIZE, true);
}

static inline void vfree(const void *memory)
{
	paxlog_shim_free(memory);
}

#endif
