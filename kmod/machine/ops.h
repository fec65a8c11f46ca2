/* SPDX-License-Identifier: GPL-2.0 */
/* What a request can ask of the state machine, and the body that each request has. */
#ifndef _PAXLOG_MACHINE_OPS_H
#define _PAXLOG_MACHINE_OPS_H

#include "base/types.h"

/*
 * These numbers, the bodies and what each request does are part of the format. A member stops at a
 * committed op that it does not know.
 */
enum paxlog_op {
	/* One or more entry records, appended atomically. The value is the last one's number. */
	PAXLOG_OP_APPEND = 1,
	/* struct paxlog_op_condition, then the same. PAXLOG_CONDITION's value is the log's last. */
	PAXLOG_OP_APPEND_IF,
	/* struct paxlog_op_trim. The value is the first entry that remains. */
	PAXLOG_OP_TRIM,
	/* struct paxlog_op_snapshot_begin. The value is a ticket. Supersedes an unfinished save. */
	PAXLOG_OP_SNAPSHOT_BEGIN,
	/* struct paxlog_op_snapshot_piece, then one snapshot record. */
	PAXLOG_OP_SNAPSHOT_PIECE,
	/* struct paxlog_op_snapshot_piece, with the whole size as the offset. */
	PAXLOG_OP_SNAPSHOT_COMMIT,
	/* struct paxlog_op_set */
	PAXLOG_OP_SET,
	/*
	 * struct paxlog_op_member, for these five. The value is the member's serial, which a join
	 * token carries. They change the roster; the leader then brings the voters into line.
	 */
	PAXLOG_OP_MEMBER_ADD, /* name, addr, duty. Repeating it renews an unused token. */
	PAXLOG_OP_MEMBER_REMOVE, /* name */
	PAXLOG_OP_MEMBER_REPLACE, /* name, and addr unless its port is 0 */
	PAXLOG_OP_MEMBER_PROMOTE, /* name */
	PAXLOG_OP_MEMBER_ADDRESS, /* name, addr */
	/*
	 * struct paxlog_op_key. Members accept the old key too until all have saved the new.
	 * The leader then retires it.
	 */
	PAXLOG_OP_KEY_ROTATE,
	/* struct paxlog_op_restore. Makes an unused log number its entries as a backup does. */
	PAXLOG_OP_RESTORE,
	/*
	 * struct paxlog_op_member's name. Revokes that member's lease, and completes once its
	 * watchdog must have fired.
	 */
	PAXLOG_OP_FENCE,
	/*
	 * struct paxlog_op_pause. Pausing disarms every member; each arms again by itself
	 * afterwards.
	 */
	PAXLOG_OP_FENCE_PAUSE,
	/* The replica's own. */
	PAXLOG_OP_MEMBER_BIND,
	PAXLOG_OP_KEY_RETIRE,
	PAXLOG_OP_LEASE_OPEN, /* The value is the lease's number. */
	PAXLOG_OP_LEASE_ARM,
	PAXLOG_OP_LOCK, /* The name follows, with no NUL. The value is the token. */
	PAXLOG_OP_UNLOCK,

	/* These never enter the log and have no body. */
	PAXLOG_OP_BARRIER = 128, /* The value is the last entry that this node then shows. */
	PAXLOG_OP_TRANSFER, /* Moves leadership to the identity in @value; 0 is any other voter. */
	PAXLOG_OP_REPAIR, /* Rewrites the archive block in @value from a peer's copy. */
	PAXLOG_OP_VERIFY, /* Checks and repairs the disk. The value counts blocks still damaged. */
};

#define PAXLOG_IF_LAST BIT(0)
#define PAXLOG_IF_PRODUCER BIT(1)
#define PAXLOG_IF_TOKEN BIT(2)

struct paxlog_op_condition {
	__le64 flags;
	__le64 last;
	__le64 token; /* of a lock that must be held */
	__le64 producer_seq; /* 1, 2, 3, ... */
	/* The log had reached this entry before the producer's first append was tried; or 0. */
	__le64 producer_since;
	char producer[PAXLOG_NAME_SIZE]; /* padded with NULs, as every name is */
} __packed;

/* The new first entry and where it is, from paxlog_cursor_seek(). */
struct paxlog_op_trim {
	__le64 seq;
	__le64 offset;
	u8 force; /* go past the snapshot, which is then dropped */
} __packed;

struct paxlog_op_snapshot_begin {
	__le64 through;
	__le64 size;
} __packed;

struct paxlog_op_snapshot_piece {
	__le64 ticket;
	__le64 offset;
} __packed;

/* Saved states hold exactly these, so another needs a new PAXLOG_MACHINE_FORMAT. */
enum paxlog_setting {
	PAXLOG_SETTING_HEARTBEAT_MS, /* 5 to a third of the election timeout */
	PAXLOG_SETTING_ELECTION_MS, /* up to 60 s */
	PAXLOG_SETTING_TIMEOUT_MS, /* a request's default wait, for the host; 1 ms to 1 h */
	PAXLOG_SETTING_CAPACITY,
	PAXLOG_SETTING_RETAIN_BYTES, /* 0 is off, here and below */
	PAXLOG_SETTING_RETAIN_MS,
	PAXLOG_SETTING_PREFERRED, /* a member's serial */
	PAXLOG_SETTING_LEASE_MS, /* 1 s to 1 h, for leases opened from then on */
	PAXLOG_SETTINGS,
};

struct paxlog_op_set {
	__le64 value;
	u8 setting;
} __packed;

enum paxlog_duty {
	PAXLOG_DUTY_VOTER,
	PAXLOG_DUTY_LEARNER,
	PAXLOG_DUTY_WITNESS,
};

struct paxlog_op_member {
	char name[PAXLOG_NAME_SIZE];
	struct paxlog_addr addr;
	u8 duty;
} __packed;

struct paxlog_op_key {
	u8 key[PAXLOG_KEY_SIZE];
} __packed;

struct paxlog_op_restore {
	__le64 first_seq;
	__le64 first_token; /* at least; the time in microseconds is taken if that is more */
} __packed;

struct paxlog_op_pause {
	u8 paused;
} __packed;

struct paxlog_op_lease_open {
	u8 boot_id[PAXLOG_BOOT_ID_SIZE];
} __packed;

struct paxlog_op_lease_arm {
	__le64 lease;
	__le32 watchdog_ms; /* 0 disarms */
} __packed;

#define PAXLOG_CLAIM_SHARED BIT(0)
#define PAXLOG_CLAIM_TRY BIT(1)

struct paxlog_op_lock {
	__le64 lease;
	__le32 pid;
	u8 flags;
} __packed;

struct paxlog_op_unlock {
	__le64 token;
} __packed;

struct paxlog_op_bind {
	__le64 id;
	__le64 room;
	__le32 tail_max;
	__le32 locks_max;
	__le32 serial;
	u8 dry_run;
} __packed;

#endif
