/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink family that manages logs, from any network namespace. paxlog.yaml is its
 * specification for tools.
 *
 * Every request but a dump names its log with PAXLOG_A_LOG, and fails with ENOENT if that log is
 * not up. Every command but GET needs CAP_SYS_ADMIN in the initial user namespace. A success gets
 * one reply, with PAXLOG_A_LOG and, if things already were as asked, PAXLOG_A_UNCHANGED. A refusal
 * has an extended acknowledgment that names the cause. ETIMEDOUT alone means "outcome unknown";
 * EHOSTUNREACH means no quorum and no change.
 *
 * Commands that wait do so inside sendmsg(), until PAXLOG_A_TIMEOUT_MS or a fatal signal. Numbers
 * are in host order. Nests need NLA_F_NESTED. A message is at most PAXLOG_NL_MESSAGE_MAX bytes.
 */
#ifndef _UAPI_PAXLOG_NETLINK_H
#define _UAPI_PAXLOG_NETLINK_H

#include "paxlog_limits.h"

#define PAXLOG_FAMILY_NAME "paxlog"
#define PAXLOG_FAMILY_VERSION 1
#define PAXLOG_MCGRP_MONITOR "monitor"

#define PAXLOG_NL_MESSAGE_MAX 16384

/*
 * Names of logs and members hold letters, digits, '.', '_' and '-', and start with a letter or a
 * digit. With the NUL, a member's fits in PAXLOG_NAME_SIZE and a log's in PAXLOG_LOG_NAME_SIZE.
 */
#define PAXLOG_LOG_NAME_SIZE 33
#define PAXLOG_LOG_DEFAULT "default"

enum paxlog_cmd {
	/* The status of one log, or with NLM_F_DUMP of all. Never waits for a disk or a peer. */
	PAXLOG_CMD_GET = 1,
	/*
	 * Attaches DEVICE, with sockets in the caller's network namespace. By MODE:
	 *   OPEN  returns once the device has been recovered. ENODATA if it holds no log.
	 *   INIT  formats it, whatever it holds, as a new cluster: NAME, ADDRESS, [ELECTION],
	 *         [SIZE]. The kernel makes the identity, the cluster id and the key.
	 *   JOIN  takes a token's fields (see PEER_ADD), [SIZE] and [TIMEOUT_MS]. Returns once the
	 *         cluster has accepted the token and the device is formatted, or fails with the
	 *         device untouched. Poll GET until SELF's standing is past JOINING.
	 *   RECOVER  opens it as the only member of a new cluster, with every entry that it holds,
	 *         committed or not. For when quorum is lost for good. The log must be down.
	 * UNCHANGED if the log is up on that device and agrees with the rest, or else EEXIST.
	 * EBUSY if the device is in use, EADDRINUSE if the port is.
	 */
	PAXLOG_CMD_UP,
	/*
	 * Hands leadership over, unless FORCE, and detaches. Open files get ENODEV from then on.
	 * Returns once the port and the device are free. UNCHANGED if the log is not up.
	 */
	PAXLOG_CMD_DOWN,
	/*
	 * Admits NAME at ADDRESS, with [DUTY]. The reply holds the fields of its token: CLUSTER_ID,
	 * KEY, ELECTION, SERIAL, NAME, ADDRESS, DUTY and one or more SEED. Repeating it renews an
	 * unused token. Once that member has joined, the reply has UNCHANGED and no token.
	 */
	PAXLOG_CMD_PEER_ADD,
	/* NAME */
	PAXLOG_CMD_PEER_REMOVE,
	/* NAME, [ADDRESS]: gives the member a new identity. Replies as PEER_ADD. */
	PAXLOG_CMD_PEER_REPLACE,
	/* NAME: makes a learner a voter. */
	PAXLOG_CMD_PEER_PROMOTE,
	/*
	 * NAME, ADDRESS, for any member including this one. This node uses the address at once and
	 * keeps it even if telling the cluster then fails with EHOSTUNREACH or ETIMEDOUT.
	 */
	PAXLOG_CMD_PEER_SET,
	/* SETTINGS, holding exactly one. */
	PAXLOG_CMD_SET,
	/* Moves leadership to [NAME], or to any other voter. */
	PAXLOG_CMD_TRANSFER,
	/* Checks and repairs the whole device, by default with no time limit. Replies DAMAGED. */
	PAXLOG_CMD_VERIFY,
	/*
	 * Sent to PAXLOG_MCGRP_MONITOR, with what GET replies, when a log's phase, role, term,
	 * leader, members, settings or damage have changed. The last one has PAXLOG_NL_PHASE_DOWN.
	 */
	PAXLOG_CMD_CHANGE_NTF,
	/*
	 * Gives the cluster a new key, which the kernel makes. The status has ROTATING until every
	 * member has saved it and the old key is retired; until then this fails with EBUSY.
	 */
	PAXLOG_CMD_KEY_ROTATE,
	/*
	 * FIRST, [LAST_TOKEN]: gives the next entry that number, and moves lock tokens past that
	 * one. ENOTEMPTY if the log has ever held an entry or a snapshot.
	 */
	PAXLOG_CMD_RESTORE,

	__PAXLOG_CMD_MAX,
	PAXLOG_CMD_MAX = __PAXLOG_CMD_MAX - 1
};

enum paxlog_nl_mode {
	PAXLOG_NL_MODE_OPEN,
	PAXLOG_NL_MODE_INIT,
	PAXLOG_NL_MODE_JOIN,
	PAXLOG_NL_MODE_RECOVER,
};

enum paxlog_nl_election {
	PAXLOG_NL_ELECTION_PAXOS,
	PAXLOG_NL_ELECTION_RAFT,
};

enum paxlog_nl_duty {
	PAXLOG_NL_DUTY_VOTER,
	PAXLOG_NL_DUTY_LEARNER,
	PAXLOG_NL_DUTY_WITNESS, /* votes, and holds no entries */
};

enum paxlog_nl_phase {
	PAXLOG_NL_PHASE_ASKING, /* for the cluster's word on a token */
	PAXLOG_NL_PHASE_LOADING, /* formatting or recovering */
	PAXLOG_NL_PHASE_RUNNING,
	PAXLOG_NL_PHASE_STOPPING,
	PAXLOG_NL_PHASE_STOPPED, /* see STOP_ERRNO; it stays listed until DOWN */
	PAXLOG_NL_PHASE_DOWN,
};

enum paxlog_nl_standing {
	PAXLOG_NL_STANDING_INVITED, /* its token is unused */
	PAXLOG_NL_STANDING_JOINING, /* catching up before it takes its duty */
	PAXLOG_NL_STANDING_LEARNER,
	PAXLOG_NL_STANDING_FOLLOWER,
	PAXLOG_NL_STANDING_CANDIDATE,
	PAXLOG_NL_STANDING_LEADER,
	PAXLOG_NL_STANDING_LEAVING,
	PAXLOG_NL_STANDING_WITNESS,
};

enum {
	PAXLOG_A_PAD = 1,
	PAXLOG_A_LOG, /* string */
	PAXLOG_A_UNCHANGED, /* flag */
	PAXLOG_A_TIMEOUT_MS, /* u32, 1 or more; without it, the log's setting */
	PAXLOG_A_FORCE, /* flag */
	PAXLOG_A_MODE, /* u32, enum paxlog_nl_mode; OPEN without it */
	PAXLOG_A_DEVICE, /* string: a block device's path; in a status, /dev/ and its kernel name */
	PAXLOG_A_SIZE, /* u64: bytes of the device to format; all of it without this */
	PAXLOG_A_NAME, /* string: a member's */
	PAXLOG_A_ADDRESS, /* nest, PAXLOG_A_ADDRESS_*, with no ID */
	PAXLOG_A_DUTY, /* u32, enum paxlog_nl_duty; VOTER without it */
	PAXLOG_A_ELECTION, /* u32, enum paxlog_nl_election; PAXOS without it */
	PAXLOG_A_CLUSTER_ID, /* PAXLOG_CLUSTER_ID_SIZE bytes */
	PAXLOG_A_KEY, /* PAXLOG_KEY_SIZE bytes: the cluster's secret, never in a status */
	PAXLOG_A_SERIAL, /* u32: which admission a token is for */
	PAXLOG_A_SEED, /* nest, PAXLOG_A_ADDRESS_*, up to PAXLOG_MEMBERS_MAX times */
	PAXLOG_A_SETTINGS, /* nest, PAXLOG_A_SETTING_* */
	PAXLOG_A_DAMAGED, /* u64: blocks that are still damaged */

	/* A status has LOG, DEVICE, CLUSTER_ID, ELECTION, SETTINGS and the following. */
	PAXLOG_A_VERSION, /* string: the module's */
	PAXLOG_A_DEVICE_MAJOR, /* u32 */
	PAXLOG_A_DEVICE_MINOR, /* u32 */
	PAXLOG_A_PHASE, /* u32, enum paxlog_nl_phase */
	PAXLOG_A_STOP_ERRNO, /* u32, if it stopped by itself: EIO for the disk, ENODEV if removed */
	PAXLOG_A_STOP_REASON, /* string, with STOP_ERRNO: the cause and the remedy */
	PAXLOG_A_SELF, /* nest, PAXLOG_A_MEMBER_* */
	PAXLOG_A_PEER, /* nest, PAXLOG_A_MEMBER_*, once for each other member */
	PAXLOG_A_LEADER, /* string: the leader's name, if one is known */
	PAXLOG_A_TERM, /* u64 */
	PAXLOG_A_LAST_INDEX, /* u64: in the consensus log, as are the next two */
	PAXLOG_A_COMMIT_INDEX, /* u64 */
	PAXLOG_A_APPLIED_INDEX, /* u64 */
	PAXLOG_A_FIRST, /* u64: the oldest entry; LAST + 1 when the log is empty */
	PAXLOG_A_LAST, /* u64 */
	PAXLOG_A_USED, /* u64: bytes */
	PAXLOG_A_CAPACITY, /* u64: bytes */
	PAXLOG_A_CAPACITY_MAX, /* u64: the most that the smallest member's device allows */
	PAXLOG_A_SNAPSHOT_THROUGH, /* u64, if there is a snapshot */
	PAXLOG_A_SNAPSHOT_SIZE, /* u64, likewise */
	PAXLOG_A_FULL, /* flag: an append was refused for lack of space, and none was freed since */
	PAXLOG_A_QUORUM, /* flag */
	PAXLOG_A_CHANGING, /* flag: a change of voters is under way */
	PAXLOG_A_CAN_LOSE, /* u32: connected voters beyond a quorum */
	PAXLOG_A_DISK_STALLED, /* flag */
	PAXLOG_A_DISK_LATENCY_US, /* u64 */
	PAXLOG_A_JOURNAL_DAMAGED, /* flag: it lost acknowledged data, and waits for a peer's copy */
	PAXLOG_A_REPAIRED_BLOCKS, /* u64 */
	PAXLOG_A_DAMAGE, /* nest, PAXLOG_A_DAMAGE_*, for each range that no peer has supplied */
	PAXLOG_A_CATCH_UP_DONE, /* u64: blocks, as are the next three; only while under way */
	PAXLOG_A_CATCH_UP_TOTAL, /* u64 */
	PAXLOG_A_VERIFY_DONE, /* u64 */
	PAXLOG_A_VERIFY_TOTAL, /* u64 */
	PAXLOG_A_LISTEN_ERRNO, /* u32: why this node is not listening, if it should be */
	PAXLOG_A_LISTEN_ERROR, /* string, with LISTEN_ERRNO: a sentence that names the address */
	PAXLOG_A_REFUSED, /* string: a node that was just turned away, and why */
	PAXLOG_A_ROTATING, /* flag: the old key is still accepted */
	PAXLOG_A_MARKING, /* flag: this leader commits with the witness, and so with fewer copies */
	PAXLOG_A_LAST_TOKEN, /* u64: the newest lock token */
	PAXLOG_A_COMMIT_LATENCY, /* nest, PAXLOG_A_HISTOGRAM_*: appends made through this node */
	PAXLOG_A_DISK_LATENCY, /* nest, PAXLOG_A_HISTOGRAM_*: durable writes and flushes */

	__PAXLOG_A_MAX,
	PAXLOG_A_MAX = __PAXLOG_A_MAX - 1
};

enum {
	PAXLOG_A_ADDRESS_PAD = 1,
	PAXLOG_A_ADDRESS_IP, /* 16 bytes: IPv6, or IPv4 mapped into ::ffff:0:0/96 */
	PAXLOG_A_ADDRESS_PORT, /* u16, not 0 */
	PAXLOG_A_ADDRESS_ID, /* u64: the identity of the member that listens there */

	__PAXLOG_A_ADDRESS_MAX,
	PAXLOG_A_ADDRESS_MAX = __PAXLOG_A_ADDRESS_MAX - 1
};

enum {
	PAXLOG_A_SETTING_PAD = 1,
	PAXLOG_A_SETTING_HEARTBEAT_MS, /* u64: 5 to a third of the election timeout */
	PAXLOG_A_SETTING_ELECTION_MS, /* u64: up to 60 s */
	PAXLOG_A_SETTING_TIMEOUT_MS, /* u64: a request's default wait, 1 ms to 1 h */
	PAXLOG_A_SETTING_CAPACITY, /* u64: bytes */
	PAXLOG_A_SETTING_RETAIN_BYTES, /* u64; 0 is off */
	PAXLOG_A_SETTING_RETAIN_MS, /* u64; 0 is off */
	PAXLOG_A_SETTING_PREFERRED, /* string: the member that should lead; empty for none */
	PAXLOG_A_SETTING_LEASE_MS, /* u64 */

	__PAXLOG_A_SETTING_MAX,
	PAXLOG_A_SETTING_MAX = __PAXLOG_A_SETTING_MAX - 1
};

enum {
	PAXLOG_A_MEMBER_PAD = 1,
	PAXLOG_A_MEMBER_ID, /* u64; 0 while invited */
	PAXLOG_A_MEMBER_SERIAL, /* u32 */
	PAXLOG_A_MEMBER_NAME, /* string */
	PAXLOG_A_MEMBER_ADDRESS, /* nest, PAXLOG_A_ADDRESS_*, with no ID */
	PAXLOG_A_MEMBER_DUTY, /* u32, enum paxlog_nl_duty */
	PAXLOG_A_MEMBER_STANDING, /* u32, enum paxlog_nl_standing */
	PAXLOG_A_MEMBER_VOTER, /* flag: it counts towards a quorum now */
	PAXLOG_A_MEMBER_CONNECTED, /* flag: heard from lately, directly or not */
	PAXLOG_A_MEMBER_RELAYED, /* flag: only through another member */
	PAXLOG_A_MEMBER_SUPERSEDED, /* flag: an old or copied disk is using this identity */
	PAXLOG_A_MEMBER_LAG, /* u64: entries behind this node */
	PAXLOG_A_MEMBER_SILENT_US, /* u64: since it was last heard from; absent if never */
	PAXLOG_A_MEMBER_EXPIRES_MS, /* u64: when its unused token ends, counted from 1970 */
	PAXLOG_A_MEMBER_ERROR, /* string: why there is no connection to it, if that is known */
	PAXLOG_A_MEMBER_HAS_KEY, /* flag: it has saved the newest key */

	__PAXLOG_A_MEMBER_MAX,
	PAXLOG_A_MEMBER_MAX = __PAXLOG_A_MEMBER_MAX - 1
};

enum {
	PAXLOG_A_DAMAGE_PAD = 1,
	PAXLOG_A_DAMAGE_BLOCK, /* u64: in the archive */
	PAXLOG_A_DAMAGE_BLOCKS, /* u64 */
	PAXLOG_A_DAMAGE_FIRST, /* u64: the entries that cannot be read */
	PAXLOG_A_DAMAGE_LAST, /* u64 */

	__PAXLOG_A_DAMAGE_MAX,
	PAXLOG_A_DAMAGE_MAX = __PAXLOG_A_DAMAGE_MAX - 1
};

/* Each bucket's upper bound is twice that of the one before, and the last has none. */
#define PAXLOG_NL_BUCKETS 21
#define PAXLOG_NL_FIRST_BUCKET_US 32

enum {
	PAXLOG_A_HISTOGRAM_PAD = 1,
	PAXLOG_A_HISTOGRAM_SUM_US, /* u64 */
	PAXLOG_A_HISTOGRAM_COUNT, /* u64, for each bucket in turn: since the log came up */

	__PAXLOG_A_HISTOGRAM_MAX,
	PAXLOG_A_HISTOGRAM_MAX = __PAXLOG_A_HISTOGRAM_MAX - 1
};

#endif
