// SPDX-License-Identifier: GPL-2.0
#include "base/result.h"
#include "base/types.h"

static const struct {
	int error;
	const char *text;
} results[PAXLOG_RESULTS] = {
	[PAXLOG_OK] = { 0, "done" },
	[PAXLOG_UNCHANGED] = { 0, "unchanged" },
	[PAXLOG_UNKNOWN] = { ETIMEDOUT, "the outcome is unknown: it may still take effect, once" },
	[PAXLOG_NO_QUORUM] = { EHOSTUNREACH, "no quorum within the wait; nothing was changed" },
	[PAXLOG_DOWN] = { ENODEV, "the log is down" },
	[PAXLOG_DISK_FAILED] = { EIO,
				 "this node's disk failed; see the kernel log, then replace it" },
	[PAXLOG_DAMAGED] = { EIO, "the data is damaged and no connected peer has a good copy" },
	[PAXLOG_NO_MEMORY] = { ENOMEM, "out of memory" },
	[PAXLOG_MALFORMED] = { EINVAL, "the request is malformed" },
	[PAXLOG_FULL] = { ENOSPC,
			  "the log is full; trim it, or set retention or a larger capacity" },
	[PAXLOG_CONDITION] = { ECANCELED, "the log's last entry is not the expected one" },
	[PAXLOG_PRODUCER_GAP] = { EILSEQ, "the producer skipped a number; they go 1, 2, 3, ..." },
	[PAXLOG_PRODUCER_FORGOTTEN] = { EIDRM,
					"the log no longer remembers that producer or number" },
	[PAXLOG_PAST_END] = { ERANGE, "that entry is past the end of the log" },
	[PAXLOG_PAST_SNAPSHOT] = { EBUSY,
				   "that is past the snapshot; save a newer one, or force it" },
	[PAXLOG_SNAPSHOT_STALE] = { EALREADY,
				    "a newer snapshot exists, or later entries are trimmed" },
	[PAXLOG_SNAPSHOT_SUPERSEDED] = { ECANCELED,
					 "another snapshot or a trim overtook this save" },
	[PAXLOG_SNAPSHOT_NO_ROOM] = { ENOSPC, "no room for a snapshot of that size; trim the log" },
	[PAXLOG_BAD_SETTING] = { EINVAL, "the value is out of range for that setting" },
	[PAXLOG_CAPACITY_TOO_LARGE] = { ENOSPC,
					"the smallest member's device cannot hold that much" },
	[PAXLOG_NO_SUCH_MEMBER] = { ENOENT, "no member has that name" },
	[PAXLOG_NAME_TAKEN] = { EEXIST, "a member with that name has another address or role" },
	[PAXLOG_ADDRESS_TAKEN] = { EADDRINUSE, "another member has that address" },
	[PAXLOG_TOO_MANY_MEMBERS] = { EUSERS,
				      "a cluster has at most 16 members; remove one first" },
	[PAXLOG_TOO_MANY_VOTERS] = { EUSERS,
				     "a cluster has at most 9 voters; add it as a learner" },
	[PAXLOG_WOULD_LOSE_QUORUM] = { EBUSY,
				       "the remaining connected voters would not be a quorum" },
	[PAXLOG_NOT_A_VOTER] = { EINVAL, "only a voter can lead, and that names none" },
	[PAXLOG_TRANSFER_FAILED] = { EAGAIN, "no such voter took over in time; is it connected?" },
	[PAXLOG_TOKEN_USED] = { EKEYREJECTED,
				"the token has been used; get one from 'peer replace'" },
	[PAXLOG_TOKEN_EXPIRED] = { EKEYEXPIRED, "the token has expired; run 'peer add' again" },
	[PAXLOG_TOKEN_REVOKED] = { EKEYREVOKED, "the token's member has been removed or replaced" },
	[PAXLOG_DEVICE_TOO_SMALL] = { ENOSPC, "the device is too small for this log's capacity" },
	[PAXLOG_NOT_FORMATTED] = { ENODATA, "the device holds no paxlog; use 'init' or 'join'" },
	[PAXLOG_UNKNOWN_FORMAT] = { EPROTONOSUPPORT,
				    "the log's format needs a newer paxlog; upgrade this node" },
	[PAXLOG_DEVICE_SHRUNK] = { EINVAL, "the device is smaller than when it was formatted" },
	[PAXLOG_REMOVED] = { ENODEV, "this node was removed from the cluster" },
	[PAXLOG_SUPERSEDED] = { ENODEV, "this disk is a copy or an old image; use 'peer replace'" },
	[PAXLOG_BROKEN] = { EIO, "an internal check failed; please report the kernel log" },
	[PAXLOG_IS_WITNESS] = { EOPNOTSUPP, "a witness holds no entries; use a full member" },
	[PAXLOG_SECOND_WITNESS] = { EUSERS, "a cluster has at most one witness" },
	[PAXLOG_ROTATING] = { EBUSY, "the last key has not reached every member yet; see status" },
	[PAXLOG_NOT_EMPTY] = { ENOTEMPTY,
			       "only a log that has never held an entry can be restored to" },
	[PAXLOG_NO_STATE] = { ENODATA, "this node has no copy of the log to recover from" },
	[PAXLOG_QUEUED] = { 0, "waiting for the lock" },
	[PAXLOG_LOCK_BUSY] = { EAGAIN, "the lock is held by another" },
	[PAXLOG_TOO_MANY_LOCKS] = { ENOLCK, "the cluster has as many locks as its devices allow" },
	[PAXLOG_LOCK_LOST] = { ESTALE, "that lock is no longer held" },
	[PAXLOG_LEASE_BUSY] = { EAGAIN, "this node's earlier lease has not expired yet" },
	[PAXLOG_BARRED] = { ESHUTDOWN, "this machine has been fenced, and must reboot" },
	[PAXLOG_NOT_ARMED] = { ENXIO, "that node's watchdog is not armed, so it cannot be fenced" },
	[PAXLOG_FENCE_PAUSED] = { EAGAIN, "fencing is paused; see 'fence resume'" },
};

int paxlog_result_errno(enum paxlog_result result)
{
	return -results[result].error;
}

const char *paxlog_result_text(enum paxlog_result result)
{
	return results[result].text;
}
