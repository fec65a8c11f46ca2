// SPDX-License-Identifier: GPL-2.0
#include "base/result.h"
#include "base/types.h"

static const struct {
	int error;
	const char *text;
} results[PAXLOG_RESULTS] = {
#define RESULT(name, error, text) [PAXLOG_##name] = { error, text }
	RESULT(OK, 0, "done"),
	RESULT(UNCHANGED, 0, "unchanged"),
	RESULT(UNKNOWN, ETIMEDOUT, "the outcome is unknown: it may still take effect, once"),
	RESULT(NO_QUORUM, EHOSTUNREACH, "no quorum within the wait; nothing was changed"),
	RESULT(DOWN, ENODEV, "the log is down"),
	RESULT(DISK_FAILED, EIO, "this node's disk failed; see the kernel log, then replace it"),
	RESULT(DAMAGED, EIO, "the data is damaged and no connected peer has a good copy"),
	RESULT(NO_MEMORY, ENOMEM, "out of memory"),
	RESULT(MALFORMED, EINVAL, "the request is malformed"),
	RESULT(FULL, ENOSPC, "the log is full; trim it, or set retention or a larger capacity"),
	RESULT(CONDITION, ECANCELED, "the log's last entry is not the expected one"),
	RESULT(PRODUCER_GAP, EILSEQ, "the producer skipped a number; they go 1, 2, 3, ..."),
	RESULT(PRODUCER_FORGOTTEN, EIDRM, "the log no longer remembers that producer or number"),
	RESULT(PAST_END, ERANGE, "that entry is past the end of the log"),
	RESULT(PAST_SNAPSHOT, EBUSY, "that is past the snapshot; save a newer one, or force it"),
	RESULT(SNAPSHOT_STALE, EALREADY, "a newer snapshot exists, or later entries are trimmed"),
	RESULT(SNAPSHOT_SUPERSEDED, ECANCELED, "another snapshot or a trim overtook this save"),
	RESULT(SNAPSHOT_NO_ROOM, ENOSPC, "no room for a snapshot of that size; trim the log"),
	RESULT(BAD_SETTING, EINVAL, "the value is out of range for that setting"),
	RESULT(CAPACITY_TOO_LARGE, ENOSPC, "the smallest member's device cannot hold that much"),
	RESULT(NO_SUCH_MEMBER, ENOENT, "no member has that name"),
	RESULT(NAME_TAKEN, EEXIST, "a member with that name has another address or role"),
	RESULT(ADDRESS_TAKEN, EADDRINUSE, "another member has that address"),
	RESULT(TOO_MANY_MEMBERS, EUSERS, "a cluster has at most 16 members; remove one first"),
	RESULT(TOO_MANY_VOTERS, EUSERS, "a cluster has at most 9 voters; add it as a learner"),
	RESULT(WOULD_LOSE_QUORUM, EBUSY, "the remaining connected voters would not be a quorum"),
	RESULT(NOT_A_VOTER, EINVAL, "only a voter can lead, and that names none"),
	RESULT(TRANSFER_FAILED, EAGAIN, "no such voter took over in time; is it connected?"),
	RESULT(TOKEN_USED, EKEYREJECTED, "the token has been used; get one from 'peer replace'"),
	RESULT(TOKEN_EXPIRED, EKEYEXPIRED, "the token has expired; run 'peer add' again"),
	RESULT(TOKEN_REVOKED, EKEYREVOKED, "the token's member has been removed or replaced"),
	RESULT(DEVICE_TOO_SMALL, ENOSPC, "the device is too small for this log's capacity"),
	RESULT(NOT_FORMATTED, ENODATA, "the device holds no paxlog; use 'init' or 'join'"),
	RESULT(UNKNOWN_FORMAT, EPROTONOSUPPORT, "the device's format needs a newer paxlog"),
	RESULT(DEVICE_SHRUNK, EINVAL, "the device is smaller than when it was formatted"),
	RESULT(REMOVED, ENODEV, "this node was removed from the cluster"),
	RESULT(SUPERSEDED, ENODEV, "this disk is a copy or an old image; use 'peer replace'"),
	RESULT(BROKEN, EIO, "an internal check failed; please report the kernel log"),
	RESULT(IS_WITNESS, EOPNOTSUPP, "a witness holds no entries; use a full member"),
	RESULT(SECOND_WITNESS, EUSERS, "a cluster has at most one witness"),
	RESULT(ROTATING, EBUSY, "the last key has not reached every member yet; see status"),
	RESULT(NOT_EMPTY, ENOTEMPTY, "only a log that has never held an entry can be restored to"),
	RESULT(NO_STATE, ENODATA, "this node has no copy of the log to recover from"),
	RESULT(QUEUED, 0, "waiting for the lock"),
	RESULT(LOCK_BUSY, EAGAIN, "the lock is held by another"),
	RESULT(TOO_MANY_LOCKS, ENOLCK, "the cluster has as many locks as its devices allow"),
	RESULT(LOCK_LOST, ESTALE, "that lock is no longer held"),
	RESULT(LEASE_BUSY, EAGAIN, "this node's earlier lease has not expired yet"),
	RESULT(BARRED, ESHUTDOWN, "this machine has been fenced, and must reboot"),
	RESULT(NOT_ARMED, ENXIO, "that node's watchdog is not armed, so it cannot be fenced"),
	RESULT(FENCE_PAUSED, EAGAIN, "fencing is paused; see 'fence resume'"),
#undef RESULT
};

int paxlog_result_errno(enum paxlog_result result)
{
	return -results[result].error;
}

const char *paxlog_result_text(enum paxlog_result result)
{
	return results[result].text;
}
