/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_KERNEL_H
#define _PAXLOG_SHIM_KERNEL_H

/* Some system headers include this name, and need the system's file. */
#include_next <linux/kernel.h>

#include <limits.h>

#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/build_bug.h>
#include <linux/log2.h>
#include <linux/types.h>

#define U8_MAX ((u8)UINT8_MAX)
#define U16_MAX ((u16)UINT16_MAX)
#define U32_MAX ((u32)UINT32_MAX)
#define U64_MAX ((u64)UINT64_MAX)
#define S64_MAX ((s64)INT64_MAX)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define sizeof_field(type, member) sizeof(((type *)nullptr)->member)
#define offsetofend(type, member) (offsetof(type, member) + sizeof_field(type, member))
#define container_of(pointer, type, member) ((type *)(((char *)(pointer)) - offsetof(type, member)))

/*
 * Functions, so that arguments are evaluated once, calls nest without shadowing, and a coverage
 * report does not count each use as a branch of its caller.
 */
static inline u64 paxlog_shim_pick(bool is_signed, bool larger, u64 a, u64 b)
{
	bool a_is_larger = is_signed ? (s64)a > (s64)b : a > b;

	return a_is_larger == larger ? a : b;
}

#define paxlog_shim_pick_as(type, larger, a, b) \
	((type)paxlog_shim_pick((type)(-1) < (type)1, larger, (type)(a), (type)(b)))

#define min_t(type, a, b) paxlog_shim_pick_as(type, false, a, b)
#define max_t(type, a, b) paxlog_shim_pick_as(type, true, a, b)
#define min(a, b) min_t(typeof((a) + (b)), a, b)
#define max(a, b) max_t(typeof((a) + (b)), a, b)
#define min3(a, b, c) min(min(a, b), c)
#define clamp(value, low, high) min(max(value, low), high)
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)

#define swap(a, b)                        \
	do {                              \
		typeof(a) swapped_ = (a); \
		(a) = (b);                \
		(b) = swapped_;           \
	} while (0)

#define DIV_ROUND_UP(value, divisor) ((((value) + (divisor)) - 1) / (divisor))
/* @step is a power of two. */
#define round_down(value, step) ((value) & ~(((typeof(value))(step)) - 1))
#define round_up(value, step) round_down(((value) + (typeof(value))(step)) - 1, step)

#define PTR_ALIGN(pointer, step) ((typeof(pointer))round_up((uintptr_t)(pointer), step))

#define READ_ONCE(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define WRITE_ONCE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

#endif
