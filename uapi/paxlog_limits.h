/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
#ifndef _UAPI_PAXLOG_LIMITS_H
#define _UAPI_PAXLOG_LIMITS_H

/* Payload bytes in one entry, one atomic batch or one piece of a snapshot. */
#define PAXLOG_ENTRY_MAX (1 << 20)
/* Entries in one atomic batch. */
#define PAXLOG_BATCH_MAX 8192

#define PAXLOG_VOTERS_MAX 9
#define PAXLOG_MEMBERS_MAX 16
#define PAXLOG_LOGS_MAX 32

/* A member's or a producer's name, with its terminating NUL. */
#define PAXLOG_NAME_SIZE 64
#define PAXLOG_CLUSTER_ID_SIZE 16
#define PAXLOG_KEY_SIZE 32

/* Holders and waiters together, if every member's device has 512 MiB. */
#define PAXLOG_LOCKS_MAX 100000
/* A lock's name, with its terminating NUL. */
#define PAXLOG_LOCK_NAME_SIZE 128

#define PAXLOG_DEVICE_MIN (16 << 20)

#endif
