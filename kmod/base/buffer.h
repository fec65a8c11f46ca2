/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for what passes through: requests, bundles, entries and packets. */
#ifndef _PAXLOG_BASE_BUFFER_H
#define _PAXLOG_BASE_BUFFER_H

#include <linux/slab.h>

/* Allocating gives 8-byte aligned memory with any contents, or NULL. Freeing accepts NULL. */
#ifdef __KERNEL__
void *paxlog_buffer_alloc(size_t size);
void paxlog_buffer_free(void *data);
/* Frees the spare buffers, once the last one has been returned. */
void paxlog_buffers_exit(void);
#else
#define paxlog_buffer_alloc(size) kvmalloc(size, GFP_KERNEL)
#define paxlog_buffer_free(data) kvfree(data)
#endif

#endif
