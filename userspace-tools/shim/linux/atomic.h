/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_ATOMIC_H
#define _PAXLOG_SHIM_ATOMIC_H

#include <linux/types.h>

typedef struct {
	s64 counter __aligned(8);
} atomic64_t;

static inline s64 atomic64_read(const atomic64_t *atomic)
{
	return __atomic_load_n(&atomic->counter, __ATOMIC_RELAXED);
}

static inline void atomic64_set(atomic64_t *atomic, s64 value)
{
	__atomic_store_n(&atomic->counter, value, __ATOMIC_RELAXED);
}

static inline s64 atomic64_read_acquire(const atomic64_t *atomic)
{
	return __atomic_load_n(&atomic->counter, __ATOMIC_ACQUIRE);
}

static inline void atomic64_set_release(atomic64_t *atomic, s64 value)
{
	__atomic_store_n(&atomic->counter, value, __ATOMIC_RELEASE);
}

/* Orders the reads on either side. */
#define smp_rmb() __atomic_thread_fence(__ATOMIC_ACQUIRE)
/* Orders the writes on either side. */
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)

#endif
