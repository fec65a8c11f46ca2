/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The device of a log: /dev/paxlog for the one named "default", /dev/paxlog-NAME for any other.
 *
 * write()  One call is one entry of 1 to PAXLOG_ENTRY_MAX bytes. It returns once the entry is
 *          durable on a quorum and readable on this node, even with O_NONBLOCK. Through io_uring
 *          or aio it is asynchronous, and entries keep the order of submission. Writing 0 bytes
 *          does nothing.
 * read()   One entry a call, from the oldest; a short buffer gets the rest on the next call.
 *          Blocks at the end of the log, or fails with EAGAIN.
 * fsync()  As PAXLOG_IOC_BARRIER.
 * lseek()  Fails with ESPIPE: see PAXLOG_IOC_SEEK.
 *
 * Entries are numbered 1, 2, 3, ... with no gaps, the same on every node.
 *
 * ETIMEDOUT     Outcome unknown: the change may still appear, once. No other error means that.
 * EHOSTUNREACH  No quorum within the wait. Nothing changed, and nothing will.
 * EBADFD        A change through this open file met one of those two errors. The file refuses
 *               further changes until PAXLOG_IOC_CLEAR_ERROR.
 * ENOSPC        The log is full.
 * EMSGSIZE      The entry or the batch is too large.
 * EPIPE         Trimming overtook this reader. A seek recovers.
 * EIO           This node's disk failed, or an entry is damaged and no peer can supply it.
 * ENODEV        The log is down, or this node was removed.
 * EOPNOTSUPP    This node is a witness, which holds no entries.
 * EBADF         The ioctl needs the file open for reading [r] or for writing [w].
 * EINVAL        An unknown flag, or a reserved field that is not zero.
 *
 * Only a fatal signal ends the wait for a change or a barrier: neither fails with EINTR.
 * Every struct has the same layout in 32-bit and 64-bit programs. Pointers travel as 64 bits.
 */
#ifndef _UAPI_PAXLOG_H
#define _UAPI_PAXLOG_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "paxlog_limits.h"

/**
 * struct paxlog_info - the log as this node shows it now; take a barrier first to be up to date
 * @first: the oldest entry; @last + 1 when the log is empty
 * @last: the newest entry that was ever appended, or 0
 * @used: bytes of @capacity that are taken
 * @capacity: bytes that the log can hold
 * @snapshot_through: the last entry that the snapshot covers
 * @snapshot_size: its size in bytes
 * @flags: PAXLOG_INFO_*
 * @timeout_ms: the wait in force for this open file
 * @reserved: zero
 */
struct paxlog_info {
	__aligned_u64 first;
	__aligned_u64 last;
	__aligned_u64 used;
	__aligned_u64 capacity;
	__aligned_u64 snapshot_through;
	__aligned_u64 snapshot_size;
	__u32 flags;
	__u32 timeout_ms;
	__aligned_u64 reserved[5];
};

#define PAXLOG_INFO_SNAPSHOT 0x1U /* there is a snapshot */
#define PAXLOG_INFO_POISONED 0x2U /* this open file refuses changes with EBADFD */

/* For PAXLOG_IOC_SEEK, in place of an entry's number. */
#define PAXLOG_SEEK_FIRST 0ULL /* the oldest entry */
#define PAXLOG_SEEK_END (~0ULL) /* the next entry to be appended */

enum paxlog_read_mode {
	PAXLOG_READ_PAYLOAD, /* bare payloads, one entry a call: the default */
	PAXLOG_READ_RECORDS, /* struct paxlog_record, as many as fit */
};

/**
 * struct paxlog_record - what precedes each payload in PAXLOG_READ_RECORDS mode
 * @seq: the entry's number
 * @size: bytes of payload that follow; zeroes then pad it to PAXLOG_RECORD_SPACE(@size)
 * @reserved: zero
 *
 * read() returns whole records only. If the next one does not fit, it fails with EMSGSIZE and
 * consumes nothing. A buffer of PAXLOG_RECORD_SPACE(PAXLOG_ENTRY_MAX) bytes always suffices.
 */
struct paxlog_record {
	__aligned_u64 seq;
	__u32 size;
	__u32 reserved;
};

/* From the start of one record to the start of the next. */
#define PAXLOG_RECORD_SPACE(size) (sizeof(struct paxlog_record) + (((size) + 7UL) & ~7UL))

/**
 * struct paxlog_payload - one entry of a batch
 * @data: pointer to its bytes
 * @size: 1 or more
 * @reserved: zero
 */
struct paxlog_payload {
	__aligned_u64 data;
	__u32 size;
	__u32 reserved;
};

/**
 * struct paxlog_append - entries that are appended side by side, all or none
 * @payloads: pointer to @count of struct paxlog_payload, with at most PAXLOG_ENTRY_MAX bytes in all
 * @count: 1 to PAXLOG_BATCH_MAX
 * @flags: PAXLOG_APPEND_*. The fields of a condition that is not asked for must be zero.
 * @if_last: the number that the log's last entry must have; 0 if nothing was ever appended
 * @producer_seq: 1 for a producer's first append, and one more for each next one
 * @producer_since: an entry that the log had reached before the producer first tried to append,
 *	or 0. The log remembers a bounded number of producers; once it has forgotten any, this is
 *	how it tells a new producer from a forgotten one that repeats its first append.
 * @producer: the producer's name, 1 or more bytes and a NUL
 * @first: out: the number of the first entry
 * @last: out: the number of the last entry; with ECANCELED, that of the log's last
 * @outcome: out: PAXLOG_APPENDED_*
 * @reserved: zero
 * @token: of a lock that must still be held, on any node
 *
 * Repeating a producer's append succeeds with the original numbers, before @if_last is looked at.
 *
 * ECANCELED  @if_last is not the log's last entry
 * ESTALE     @token is not held
 * EILSEQ     @producer_seq leaves a gap
 * EIDRM      the log has forgotten the producer, or that append of it
 */
struct paxlog_append {
	__aligned_u64 payloads;
	__u32 count;
	__u32 flags;
	__aligned_u64 if_last;
	__aligned_u64 producer_seq;
	__aligned_u64 producer_since;
	char producer[PAXLOG_NAME_SIZE];
	__aligned_u64 first;
	__aligned_u64 last;
	__u32 outcome;
	__u32 reserved[3];
	__aligned_u64 token;
};

#define PAXLOG_APPEND_IF_LAST 0x1U
#define PAXLOG_APPEND_PRODUCER 0x2U
#define PAXLOG_APPEND_TOKEN 0x4U

#define PAXLOG_APPENDED_BEFORE 0x1U /* the producer repeated itself: nothing was added */

/**
 * struct paxlog_trim - drops the entries before @seq, on every node
 * @seq: in: the first entry to keep, at most the last plus 1; out: the first that remains
 * @flags: PAXLOG_TRIM_*
 * @reserved: zero
 *
 * ERANGE  @seq is past the end of the log
 * EBUSY   it would drop entries that the snapshot does not cover
 */
struct paxlog_trim {
	__aligned_u64 seq;
	__u32 flags;
	__u32 reserved;
};

#define PAXLOG_TRIM_FORCE 0x1U /* go past the snapshot, which is then dropped */

/**
 * struct paxlog_snapshot_info - an application's state
 * @through: the last entry that it covers
 * @size: in bytes, maybe 0
 * @reserved: zero
 */
struct paxlog_snapshot_info {
	__aligned_u64 through;
	__aligned_u64 size;
	__aligned_u64 reserved[2];
};

/**
 * struct paxlog_snapshot_data - the next bytes of a snapshot
 * @data: pointer to the buffer
 * @size: in: its size, with no limit; out, when reading: the bytes read, fewer only at the end
 */
struct paxlog_snapshot_data {
	__aligned_u64 data;
	__aligned_u64 size;
};

/**
 * struct paxlog_reason - the cause and the remedy, in words
 * @text: ends with a NUL; empty if there is nothing to add to the errno
 */
struct paxlog_reason {
	char text[128];
};

/**
 * struct paxlog_lock_request - a cluster-wide lock, first come first served
 * @name: 1 or more bytes and a NUL
 * @flags: PAXLOG_LOCK_*
 * @wait_ms: with PAXLOG_LOCK_TIMED, how long to wait behind others; 0 only tries
 * @kill_fd: with PAXLOG_LOCK_CGROUP, a cgroup.kill that is open for writing
 * @reserved: zero
 * @token: out: greater than that of every earlier holder that this one excludes
 *
 * The ioctl returns a close-on-exec descriptor, and the lock ends with its last close.
 *
 * When a quarter of this node's lease is left, the calling process gets SIGTERM and the descriptor
 * POLLPRI. Before the lease ends, the cgroup is killed, or else that process, and the descriptor
 * gets POLLHUP. The last close also kills the cgroup, and the lock lasts until that is empty. A
 * process that enters the cgroup after the grant must then check that neither event has come.
 *
 * EAGAIN        another holds it, and the wait is over
 * EBUSY         the machine is going to sleep
 * EHOSTUNREACH  no quorum; the lock is not held
 * EINTR         a signal ended the wait
 * ENOLCK        the cluster, or this user, has too many locks
 * ESHUTDOWN     this machine has been fenced
 */
struct paxlog_lock_request {
	char name[PAXLOG_LOCK_NAME_SIZE];
	__u32 flags;
	__u32 wait_ms;
	__s32 kill_fd;
	__u32 reserved[3];
	__aligned_u64 token;
};

#define PAXLOG_LOCK_SHARED 0x1U
#define PAXLOG_LOCK_TIMED 0x2U
#define PAXLOG_LOCK_CGROUP 0x4U
#define PAXLOG_LOCK_QUEUED 0x8U /* only in struct paxlog_lock_info: not yet held */

/* One holder or waiter. @pid is as its own node's first namespace sees it, and 0 for a module. */
struct paxlog_lock_info {
	char name[PAXLOG_LOCK_NAME_SIZE];
	char node[PAXLOG_NAME_SIZE];
	__aligned_u64 token;
	__u32 pid;
	__u32 flags;
};

/**
 * struct paxlog_lock_list - some holders and waiters, in the order of their tokens
 * @locks: pointer to @count of struct paxlog_lock_info
 * @after: the last token that the previous call gave, or 0
 * @count: in: the room; out: how many were given, and 0 at the end
 * @reserved: zero
 */
struct paxlog_lock_list {
	__aligned_u64 locks;
	__aligned_u64 after;
	__u32 count;
	__u32 reserved;
};

enum paxlog_fence_action {
	PAXLOG_FENCE_DO_ARM, /* starts the watchdog at @text, which the log has armed soon after */
	PAXLOG_FENCE_DO_DISARM,
	PAXLOG_FENCE_DO_PAUSE,
	PAXLOG_FENCE_DO_RESUME,
	PAXLOG_FENCE_DO_NODE, /* returns once the member named in @text must have reset */
};

/**
 * struct paxlog_fence - needs CAP_SYS_ADMIN
 * @action: an enum paxlog_fence_action
 * @seconds: to arm. In: the timeout wanted; out: the one that the watchdog has.
 * @scratch: the kernel's
 * @reserved: zero
 * @text: in: see @action; out: the cause of a failure, or empty
 */
struct paxlog_fence {
	__u32 action;
	__u32 seconds;
	__s32 scratch;
	__u32 reserved;
	char text[128];
};

enum paxlog_fence_state {
	PAXLOG_FENCE_UNARMED,
	PAXLOG_FENCE_ARMED,
	PAXLOG_FENCE_UNDER_WAY,
	PAXLOG_FENCE_FENCED, /* its watchdog has fired, and it has not been back since */
};

struct paxlog_fence_member {
	char name[PAXLOG_NAME_SIZE];
	__u32 state;
	__u32 watchdog_ms;
	__u32 locks; /* held or waited for */
	__u32 reserved;
};

/* This node comes first among the @count @members. */
struct paxlog_fence_status {
	__u32 flags;
	__u32 lease_ms;
	__u32 count;
	__u32 reserved;
	struct paxlog_fence_member members[PAXLOG_MEMBERS_MAX];
};

#define PAXLOG_FENCE_IS_PAUSED 0x1U
#define PAXLOG_FENCE_HAS_WATCHDOG 0x2U /* this node runs one */
#define PAXLOG_FENCE_IS_ENFORCED 0x4U /* and feeds it only while its lease holds */

#define PAXLOG_IOC_MAGIC 0xB9

#define PAXLOG_IOC_INFO _IOR(PAXLOG_IOC_MAGIC, 0x40, struct paxlog_info)
/*
 * Waits until this node shows everything that was acknowledged anywhere before the call, and
 * gives the last entry that it then shows. Without a quorum it fails with EHOSTUNREACH, which
 * does not lead to EBADFD. It also works on a file that is open only for reading.
 */
#define PAXLOG_IOC_BARRIER _IOR(PAXLOG_IOC_MAGIC, 0x41, __u64)
/* Sets this open file's wait in milliseconds. 0 means the log's setting, 10 s by default. */
#define PAXLOG_IOC_SET_TIMEOUT _IOW(PAXLOG_IOC_MAGIC, 0x42, __u32)
/* Ends EBADFD. The argument must be 0. */
#define PAXLOG_IOC_CLEAR_ERROR _IO(PAXLOG_IOC_MAGIC, 0x43)
/* Explains the log's most recent refusal of a request from this open file. */
#define PAXLOG_IOC_REASON _IOR(PAXLOG_IOC_MAGIC, 0x44, struct paxlog_reason)

/*
 * [r] Makes the given entry the next to be read, and gives back its number. EPIPE if it has been
 * trimmed, ERANGE if it is past the last plus 1. A seek that fails leaves the position alone.
 */
#define PAXLOG_IOC_SEEK _IOWR(PAXLOG_IOC_MAGIC, 0x48, __u64)
/* [r] Gives the number of the entry that the next read() starts or continues. */
#define PAXLOG_IOC_TELL _IOR(PAXLOG_IOC_MAGIC, 0x49, __u64)
/* [r] Sets an enum paxlog_read_mode. EBUSY in the middle of an entry. */
#define PAXLOG_IOC_SET_READ_MODE _IOW(PAXLOG_IOC_MAGIC, 0x4a, __u32)

/* [w] */
#define PAXLOG_IOC_APPEND _IOWR(PAXLOG_IOC_MAGIC, 0x50, struct paxlog_append)
/* [w] Trimming what is already gone succeeds. */
#define PAXLOG_IOC_TRIM _IOWR(PAXLOG_IOC_MAGIC, 0x51, struct paxlog_trim)

/*
 * [w] To save a snapshot: BEGIN, WRITE until its size is reached, COMMIT. It replaces the old one
 * at COMMIT, atomically. After any error, begin again. The wait applies to each mebibyte.
 *
 * ERANGE     @through is past the end of the log
 * EALREADY   a newer snapshot exists, or the entries that follow @through have been trimmed
 * ENOSPC     there is no room for a snapshot of this size
 * ECANCELED  a later BEGIN, on any node, took over
 * EINVAL     no BEGIN, or more or fewer bytes than it announced
 */
#define PAXLOG_IOC_SNAPSHOT_BEGIN _IOW(PAXLOG_IOC_MAGIC, 0x58, struct paxlog_snapshot_info)
#define PAXLOG_IOC_SNAPSHOT_WRITE _IOW(PAXLOG_IOC_MAGIC, 0x59, struct paxlog_snapshot_data)
#define PAXLOG_IOC_SNAPSHOT_COMMIT _IO(PAXLOG_IOC_MAGIC, 0x5a)
/*
 * [r] To load the newest snapshot that this node shows: OPEN, then READ until it gives 0 bytes.
 * Neither moves the position of read().
 *
 * ENOENT  there is no snapshot
 * EPIPE   it was replaced and its space reused while being read: open the new one
 * EINVAL  no OPEN
 */
#define PAXLOG_IOC_SNAPSHOT_OPEN _IOR(PAXLOG_IOC_MAGIC, 0x5b, struct paxlog_snapshot_info)
#define PAXLOG_IOC_SNAPSHOT_READ _IOWR(PAXLOG_IOC_MAGIC, 0x5c, struct paxlog_snapshot_data)

/* [w] */
#define PAXLOG_IOC_LOCK _IOWR(PAXLOG_IOC_MAGIC, 0x60, struct paxlog_lock_request)
/* [r] */
#define PAXLOG_IOC_LOCK_LIST _IOWR(PAXLOG_IOC_MAGIC, 0x61, struct paxlog_lock_list)
/* [w] */
#define PAXLOG_IOC_FENCE _IOWR(PAXLOG_IOC_MAGIC, 0x68, struct paxlog_fence)
#define PAXLOG_IOC_FENCE_STATUS _IOR(PAXLOG_IOC_MAGIC, 0x69, struct paxlog_fence_status)

#endif
