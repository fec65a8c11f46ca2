/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own types, on top of the ones that it exports to user space. */
#ifndef _PAXLOG_SHIM_TYPES_H
#define _PAXLOG_SHIM_TYPES_H

#include_next <linux/types.h>

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;
typedef unsigned int gfp_t;

#define __packed __attribute__((__packed__))
#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#define __printf(string, first) __attribute__((__format__(printf, string, first)))
#define __maybe_unused __attribute__((__unused__))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define cpu_to_le16(value) ((__le16)htole16(value))
#define cpu_to_le32(value) ((__le32)htole32(value))
#define cpu_to_le64(value) ((__le64)htole64(value))
#define le16_to_cpu(value) ((u16)le16toh(value))
#define le32_to_cpu(value) ((u32)le32toh(value))
#define le64_to_cpu(value) ((u64)le64toh(value))

struct list_head {
	struct list_head *next, *prev;
};

#endif
