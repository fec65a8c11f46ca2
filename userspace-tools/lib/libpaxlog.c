// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libpaxlog.h"
#include "paxlog_netlink.h"

struct paxlog_reader {
	int fd;
	size_t start; /* the records that have been read but not handed out */
	size_t end;
	uint64_t buffer[PAXLOG_RECORD_SPACE(PAXLOG_ENTRY_MAX) / sizeof(uint64_t)];
};

static int call(int fd, unsigned long request, void *argument)
{
	return ioctl(fd, request, argument) < 0 ? -errno : 0;
}

int paxlog_path(const char *log, char path[PAXLOG_PATH_SIZE])
{
	if (!log || !strcmp(log, PAXLOG_LOG_DEFAULT)) {
		snprintf(path, PAXLOG_PATH_SIZE, "/dev/paxlog");
		return 0;
	}
	if (!*log || strlen(log) >= PAXLOG_LOG_NAME_SIZE || strchr(log, '/'))
		return -EINVAL;
	snprintf(path, PAXLOG_PATH_SIZE, "/dev/paxlog-%s", log);
	return 0;
}

int paxlog_open(const char *log, int flags)
{
	char path[PAXLOG_PATH_SIZE];
	int fd;

	if (flags & ~(O_ACCMODE | O_NONBLOCK | O_CLOEXEC) || paxlog_path(log, path))
		return -EINVAL;
	fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int paxlog_get_info(int fd, struct paxlog_info *info)
{
	return call(fd, PAXLOG_IOC_INFO, info);
}

int paxlog_get_reason(int fd, struct paxlog_reason *reason)
{
	return call(fd, PAXLOG_IOC_REASON, reason);
}

int paxlog_set_timeout(int fd, uint32_t timeout_ms)
{
	return call(fd, PAXLOG_IOC_SET_TIMEOUT, &timeout_ms);
}

int paxlog_clear_error(int fd)
{
	return call(fd, PAXLOG_IOC_CLEAR_ERROR, nullptr);
}

int paxlog_barrier(int fd, uint64_t *last)
{
	uint64_t unwanted;

	return call(fd, PAXLOG_IOC_BARRIER, last ? last : &unwanted);
}

static int set_condition(struct paxlog_append *append, const struct paxlog_condition *condition)
{
	append->flags = condition->flags;
	if (condition->flags & PAXLOG_APPEND_IF_LAST)
		append->if_last = condition->if_last;
	if (condition->flags & PAXLOG_APPEND_TOKEN)
		append->token = condition->token;
	if (condition->flags & PAXLOG_APPEND_PRODUCER) {
		if (!condition->producer || strlen(condition->producer) >= PAXLOG_NAME_SIZE)
			return -EINVAL;
		memcpy(append->producer, condition->producer, strlen(condition->producer) + 1);
		append->producer_seq = condition->producer_seq;
		append->producer_since = condition->producer_since;
	}
	return 0;
}

int paxlog_append_batch(int fd, const struct iovec *entries, size_t count,
			const struct paxlog_condition *condition, uint64_t *last)
{
	struct paxlog_append append = { .count = count };
	struct paxlog_payload *payloads;
	int err;

	if (!count || (condition && set_condition(&append, condition)))
		return -EINVAL;
	if (count > PAXLOG_BATCH_MAX)
		return -EMSGSIZE;
	for (size_t i = 0; i < count; i++)
		if (entries[i].iov_len > PAXLOG_ENTRY_MAX)
			return -EMSGSIZE;

	payloads = calloc(count, sizeof(*payloads));
	if (!payloads)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		payloads[i].data = (uintptr_t)entries[i].iov_base;
		payloads[i].size = entries[i].iov_len;
	}
	append.payloads = (uintptr_t)payloads;
	err = call(fd, PAXLOG_IOC_APPEND, &append);
	free(payloads);

	if (last && (!err || err == -ECANCELED))
		*last = append.last;
	return err ? err : !!(append.outcome & PAXLOG_APPENDED_BEFORE);
}

int paxlog_append_one(int fd, const void *data, size_t size, uint64_t *last)
{
	struct iovec entry = { .iov_base = (void *)data, .iov_len = size };

	return paxlog_append_batch(fd, &entry, 1, nullptr, last);
}

int paxlog_trim_before(int fd, uint64_t seq, uint32_t flags, uint64_t *first)
{
	struct paxlog_trim trim = { .seq = seq, .flags = flags };
	int err = call(fd, PAXLOG_IOC_TRIM, &trim);

	if (!err && first)
		*first = trim.seq;
	return err;
}

int paxlog_reader_create(int fd, struct paxlog_reader **reader)
{
	struct paxlog_reader *created = malloc(sizeof(*created));
	uint32_t mode = PAXLOG_READ_RECORDS;
	int err;

	if (!created)
		return -ENOMEM;
	err = call(fd, PAXLOG_IOC_SET_READ_MODE, &mode);
	if (err) {
		free(created);
		return err;
	}
	created->fd = fd;
	created->start = 0;
	created->end = 0;
	*reader = created;
	return 0;
}

void paxlog_reader_destroy(struct paxlog_reader *reader)
{
	free(reader);
}

int paxlog_reader_seek(struct paxlog_reader *reader, uint64_t seq, uint64_t *at)
{
	int err = call(reader->fd, PAXLOG_IOC_SEEK, &seq);

	if (err)
		return err;
	reader->start = reader->end;
	if (at)
		*at = seq;
	return 0;
}

bool paxlog_reader_pending(const struct paxlog_reader *reader)
{
	return reader->start < reader->end;
}

int paxlog_reader_next(struct paxlog_reader *reader, struct paxlog_entry *entry)
{
	const struct paxlog_record *record;

	if (!paxlog_reader_pending(reader)) {
		ssize_t size = read(reader->fd, reader->buffer, sizeof(reader->buffer));

		if (size <= 0)
			return size ? -errno : -ENODEV;
		reader->start = 0;
		reader->end = size;
	}
	record = (const void *)((const char *)reader->buffer + reader->start);
	reader->start += PAXLOG_RECORD_SPACE(record->size);
	entry->seq = record->seq;
	entry->data = record + 1;
	entry->size = record->size;
	return 0;
}

int paxlog_snapshot_begin(int fd, uint64_t through, uint64_t size)
{
	struct paxlog_snapshot_info info = { .through = through, .size = size };

	return call(fd, PAXLOG_IOC_SNAPSHOT_BEGIN, &info);
}

int paxlog_snapshot_write(int fd, const void *data, size_t size)
{
	struct paxlog_snapshot_data piece = { .data = (uintptr_t)data, .size = size };

	return call(fd, PAXLOG_IOC_SNAPSHOT_WRITE, &piece);
}

int paxlog_snapshot_commit(int fd)
{
	return call(fd, PAXLOG_IOC_SNAPSHOT_COMMIT, nullptr);
}

int paxlog_snapshot_open(int fd, struct paxlog_snapshot_info *info)
{
	return call(fd, PAXLOG_IOC_SNAPSHOT_OPEN, info);
}

ssize_t paxlog_snapshot_read(int fd, void *data, size_t size)
{
	struct paxlog_snapshot_data piece = { .data = (uintptr_t)data, .size = size };
	int err = call(fd, PAXLOG_IOC_SNAPSHOT_READ, &piece);

	return err ? err : (ssize_t)piece.size;
}

int paxlog_lock_take(int fd, const char *name, uint32_t flags, int64_t wait_ms, int kill_fd,
		     uint64_t *token)
{
	struct paxlog_lock_request request = { .flags = flags };
	int lock;

	if ((flags & ~PAXLOG_LOCK_SHARED) || strlen(name) >= sizeof(request.name) ||
	    wait_ms > UINT32_MAX)
		return -EINVAL;
	memcpy(request.name, name, strlen(name) + 1);
	if (wait_ms >= 0) {
		request.flags |= PAXLOG_LOCK_TIMED;
		request.wait_ms = wait_ms;
	}
	if (kill_fd >= 0) {
		request.flags |= PAXLOG_LOCK_CGROUP;
		request.kill_fd = kill_fd;
	}
	lock = ioctl(fd, PAXLOG_IOC_LOCK, &request);
	if (lock < 0)
		return -errno;
	if (token)
		*token = request.token;
	return lock;
}

int paxlog_lock_list(int fd, uint64_t after, struct paxlog_lock_info *locks, uint32_t count)
{
	struct paxlog_lock_list list = { .locks = (uintptr_t)locks,
					 .after = after,
					 .count = count };
	int err = call(fd, PAXLOG_IOC_LOCK_LIST, &list);

	return err ? err : (int)list.count;
}
