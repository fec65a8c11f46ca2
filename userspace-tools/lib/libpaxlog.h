/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A thin layer over the device of a log. See libpaxlog(3), and paxlog.h for what each error means.
 *
 * A call returns 0 or more on success, or a negative errno. The library keeps no global state, and
 * no pointer that it is given.
 */
#ifndef LIBPAXLOG_H
#define LIBPAXLOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "paxlog.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Room for the path of any log's device. */
#define PAXLOG_PATH_SIZE 48

/* In both, a NULL @log is the one named "default". */
int paxlog_path(const char *log, char path[PAXLOG_PATH_SIZE]);
/* Returns a descriptor, to close(). @flags is an access mode, with O_NONBLOCK if wanted. */
int paxlog_open(const char *log, int flags);

int paxlog_get_info(int fd, struct paxlog_info *info);
int paxlog_get_reason(int fd, struct paxlog_reason *reason);
int paxlog_set_timeout(int fd, uint32_t timeout_ms);
int paxlog_clear_error(int fd);
/* @last may be NULL. */
int paxlog_barrier(int fd, uint64_t *last);

/* The fields are those of struct paxlog_append. Those that @flags does not ask for are ignored. */
struct paxlog_condition {
	uint32_t flags; /* PAXLOG_APPEND_* */
	uint64_t if_last;
	const char *producer;
	uint64_t producer_seq;
	uint64_t producer_since;
	uint64_t token;
};

/*
 * Both give the number of the last entry in @last, unless that is NULL; with -ECANCELED, that of
 * the log's last. A batch is atomic, @condition may be NULL, and a producer's repeat returns 1.
 */
int paxlog_append_one(int fd, const void *data, size_t size, uint64_t *last);
int paxlog_append_batch(int fd, const struct iovec *entries, size_t count,
			const struct paxlog_condition *condition, uint64_t *last);
/* Drops the entries before @seq. @first may be NULL. */
int paxlog_trim_before(int fd, uint64_t seq, uint32_t flags, uint64_t *first);

struct paxlog_reader;

/* @data is 8-byte aligned, and lasts until the reader's next call. */
struct paxlog_entry {
	uint64_t seq;
	const void *data;
	size_t size;
};

/* Puts @fd in record mode and borrows it: read and seek only through the reader from now on. */
int paxlog_reader_create(int fd, struct paxlog_reader **reader);
void paxlog_reader_destroy(struct paxlog_reader *reader);
/* Takes an entry's number or PAXLOG_SEEK_*. @at, unless NULL, gets the next entry's number. */
int paxlog_reader_seek(struct paxlog_reader *reader, uint64_t seq, uint64_t *at);
/* Blocks at the end of the log, or returns -EAGAIN with O_NONBLOCK. */
int paxlog_reader_next(struct paxlog_reader *reader, struct paxlog_entry *entry);
/* Whether the next entry is already in the buffer, where poll() does not see it. */
bool paxlog_reader_pending(const struct paxlog_reader *reader);

int paxlog_snapshot_begin(int fd, uint64_t through, uint64_t size);
int paxlog_snapshot_write(int fd, const void *data, size_t size);
int paxlog_snapshot_commit(int fd);
int paxlog_snapshot_open(int fd, struct paxlog_snapshot_info *info);
/* Returns the bytes read: fewer than @size only at the end. */
ssize_t paxlog_snapshot_read(int fd, void *data, size_t size);

/*
 * Returns the lock's descriptor, to close(). @flags is 0 or PAXLOG_LOCK_SHARED. A @wait_ms of 0
 * only tries, and -1 waits for ever. @kill_fd is an open cgroup.kill, or -1 for this process.
 */
int paxlog_lock_take(int fd, const char *name, uint32_t flags, int64_t wait_ms, int kill_fd,
		     uint64_t *token);
/* Returns how many holders and waiters it gave, with tokens above @after; 0 at the end. */
int paxlog_lock_list(int fd, uint64_t after, struct paxlog_lock_info *locks, uint32_t count);

#ifdef __cplusplus
}
#endif

#endif
