/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One member of one log, as its host sees it: events go in and work comes out.
 *
 * The host makes one call at a time. It hands over every event that is waiting, then calls
 * paxlog_replica_run(), which turns them into one disk write and one send a peer. The host's
 * callbacks run inside any of these calls, must not wait, and must not call back in.
 * The replica allocates with GFP_KERNEL and survives any allocation failing.
 */
#ifndef _PAXLOG_REPLICA_H
#define _PAXLOG_REPLICA_H

#include "base/io.h"
#include "base/packet.h"
#include "base/result.h"
#include "machine/ops.h"

struct paxlog_replica;
struct paxlog_archive;

/* The host owns it and its body, and leaves both alone from submission until completion. */
struct paxlog_request {
	struct list_head link;
	const void *body; /* see enum paxlog_op; at most paxlog_body_max() bytes */
	u32 size;
	enum paxlog_op op;
	u64 deadline_us; /* U64_MAX for none */
	u64 value;
	enum paxlog_result result;

	/* Not for the host. */
	u64 number;
	void (*done)(struct paxlog_replica *replica, struct paxlog_request *request);
};

enum paxlog_lock_state {
	PAXLOG_LOCK_ASKING, /* the cluster has not been heard from yet */
	PAXLOG_LOCK_WAITING, /* behind others */
	PAXLOG_LOCK_HELD,
	/*
	 * Its lease has lapsed. The host must already be killing the holder, and then unlocks it.
	 */
	PAXLOG_LOCK_LAPSED,
	PAXLOG_LOCK_DONE, /* released or refused: the replica has let go of it */
};

/* The host owns it, and keeps it until it is PAXLOG_LOCK_DONE or the replica has stopped. */
struct paxlog_lock {
	char name[PAXLOG_LOCK_NAME_SIZE];
	u32 pid; /* only to be shown */
	u8 flags; /* PAXLOG_CLAIM_SHARED, PAXLOG_CLAIM_TRY */

	/* For the host to read, in its lock callback. */
	enum paxlog_lock_state state;
	enum paxlog_result result; /* why it is done; PAXLOG_OK after an unlock */
	u64 token;

	/* Not for the host. */
	struct list_head link;
	u64 lease;
	bool busy;
	bool unwanted;
	struct paxlog_request request;
	u8 body[sizeof(struct paxlog_op_lock) + PAXLOG_LOCK_NAME_SIZE];
};

/*
 * This member's lease, on the clock of paxlog_replica_set_time(), which must count suspend.
 *
 * By @until_us, from a timer that does not depend on the replica, the host must have killed the
 * holder of every lock that it was granted. Others wait an eighth of the lease longer. While
 * @armed, it must not feed the watchdog at or after @until_us; otherwise it feeds it regardless.
 */
struct paxlog_tenure {
	u64 until_us; /* 0 with no lease; it falls to 0 when the lease is revoked */
	u64 lease_us;
	bool armed;
};

enum paxlog_start {
	PAXLOG_START_OPEN, /* a formatted device; resumes a join that was interrupted */
	PAXLOG_START_INIT, /* format, as the only member of a new cluster */
	PAXLOG_START_JOIN, /* have the cluster check the token, then format and join */
	/*
	 * Open, take every entry on the device as committed, and become the only member of a new
	 * cluster with @cluster_id and @key. Once begun, it is finished by any later start.
	 */
	PAXLOG_START_RECOVER,
};

static inline bool paxlog_start_formats(enum paxlog_start start)
{
	return start == PAXLOG_START_INIT || start == PAXLOG_START_JOIN;
}

struct paxlog_params {
	enum paxlog_start start;
	u64 device_blocks; /* to format; when opening, what the device has */
	u64 seed; /* random, new at each start */
	u8 boot_id[PAXLOG_BOOT_ID_SIZE]; /* the same until the machine restarts */

	/* To format. */
	u64 id; /* random, not 0 */
	u32 entry_max; /* a power of two, the same for all members */
	enum paxlog_election election;
	u8 cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	u8 key[PAXLOG_KEY_SIZE];
	char name[PAXLOG_NAME_SIZE];
	struct paxlog_addr addr;

	/* To join. */
	u32 serial;
	u32 seed_count;
	struct paxlog_contact seeds[PAXLOG_MEMBERS_MAX];
};

struct paxlog_host {
	/*
	 * Takes the packet. A lane delivers in order. It may lose packets when there is no link;
	 * any other loss is reported through paxlog_replica_link().
	 */
	void (*send)(struct paxlog_host *host, struct paxlog_packet *packet);
	/* Starts @io, which comes back through paxlog_replica_io_done(). */
	void (*submit)(struct paxlog_host *host, struct paxlog_io *io);
	/* Readers may now use @view. Comes before the completions that it explains. */
	void (*publish)(struct paxlog_host *host, const struct paxlog_view *view);
	/* Takes every request off @requests. */
	void (*complete)(struct paxlog_host *host, struct list_head *requests);
	/*
	 * After the present call, look again at the network and the status: the phase, role, term,
	 * leader, members, settings or damage have changed.
	 */
	void (*changed)(struct paxlog_host *host);
	/* These two are needed only by a host that takes locks or arms. */
	void (*lock)(struct paxlog_host *host,
		     struct paxlog_lock *lock); /* its state has changed */
	/* Must be in force before any packet that is sent after it leaves the machine. */
	void (*tenure)(struct paxlog_host *host, const struct paxlog_tenure *tenure);
};

enum paxlog_phase {
	PAXLOG_PHASE_ASKING, /* for the cluster's word on the token; the disk is untouched */
	PAXLOG_PHASE_LOADING, /* formatting or recovering */
	PAXLOG_PHASE_RUNNING,
	PAXLOG_PHASE_STOPPING,
	PAXLOG_PHASE_STOPPED, /* no I/O is in flight, and every request has completed */
};

enum paxlog_standing {
	PAXLOG_STANDING_INVITED, /* its token is unused */
	PAXLOG_STANDING_JOINING, /* catching up before it takes its duty */
	PAXLOG_STANDING_LEARNER,
	PAXLOG_STANDING_FOLLOWER,
	PAXLOG_STANDING_CANDIDATE,
	PAXLOG_STANDING_LEADER,
	PAXLOG_STANDING_LEAVING,
	PAXLOG_STANDING_WITNESS,
};

struct paxlog_member_status {
	u64 id; /* 0 while invited */
	u32 serial;
	char name[PAXLOG_NAME_SIZE];
	struct paxlog_addr addr;
	enum paxlog_duty duty;
	enum paxlog_standing standing;
	bool voter;
	bool connected; /* heard from lately, directly or not */
	bool relayed;
	bool has_key; /* has saved the newest one */
	bool fencing; /* its lease is revoked and is being waited out */
	bool fenced; /* its watchdog has fired, and it has not been back since */
	u32 watchdog_ms; /* 0 unless the log has it armed */
	u32 locks; /* that it holds or waits for */
	bool superseded; /* an old or copied disk is using this identity */
	u64 lag; /* entries behind this node */
	u64 silent_us; /* U64_MAX if never heard from */
	u64 expires_ms; /* of its token, on the wall clock */
};

#define PAXLOG_DAMAGE_RANGES 16

struct paxlog_status {
	enum paxlog_phase phase;
	/* Why it stopped, or is stopping, by itself; PAXLOG_DOWN after paxlog_replica_stop(). */
	enum paxlog_result stopped_by;
	u8 cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	enum paxlog_election election;
	struct paxlog_member_status self;
	u64 leader; /* an identity, or 0 */
	u64 term;
	u64 last_index, commit_index, applied_index; /* in the consensus log */
	struct paxlog_view view;
	u64 used;
	u64 capacity_max; /* the most that the smallest member's device allows */
	u64 settings[PAXLOG_SETTINGS];
	u32 locks, locks_max;
	u64 last_token;
	struct paxlog_tenure tenure;
	bool barred; /* this boot's fence has been confirmed, and it will get no other lease */
	bool full; /* the last append was refused for lack of space, and nothing was freed since */
	bool quorum;
	bool fence_paused;
	bool rotating; /* the old key is still accepted */
	bool marking; /* this leader commits with the witness, so new entries have fewer copies */
	bool changing; /* the voters are not yet as the roster wants them */
	u32 can_lose; /* connected voters beyond a quorum */

	bool disk_stalled;
	u64 disk_latency_us;
	/* Acknowledged entries or the checkpoint were lost to damage, and no peer has sent them. */
	bool journal_damaged;
	u64 repaired_blocks;
	/* Archive blocks that no peer has supplied, and the entries that they hold. */
	u32 damage_count;
	struct paxlog_damage {
		u64 block, blocks;
		u64 first_seq, last_seq;
	} damage[PAXLOG_DAMAGE_RANGES];
	/* Progress in blocks; the totals are 0 when neither is under way. */
	u64 catch_up_done, catch_up_total;
	u64 verify_done, verify_total;

	u32 peer_count;
	struct paxlog_member_status peers[PAXLOG_MEMBERS_MAX];
};

/* What the transport needs. Any holder of the key may connect, listed here or not. */
struct paxlog_network {
	u8 cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	u8 key[PAXLOG_KEY_SIZE];
	/* Also accepted. The same as @key outside a rotation; no connection may outlive its key. */
	u8 old_key[PAXLOG_KEY_SIZE];
	struct paxlog_contact self;
	u32 peer_count;
	struct paxlog_contact peers[PAXLOG_MEMBERS_MAX];
};

/* Returns NULL without memory. Work starts, and bad parameters show, with the first run. */
struct paxlog_replica *paxlog_replica_create(struct paxlog_host *host,
					     const struct paxlog_params *params, u64 now_us);
/* At any time when the host will complete no more I/O. Unfinished requests are forgotten. */
void paxlog_replica_destroy(struct paxlog_replica *replica);
/* Fails every request and writes a last checkpoint. Keep running it until it has stopped. */
void paxlog_replica_stop(struct paxlog_replica *replica);

/* Call before each round of events. @now_us is monotonic; @wall_ms counts from 1970. */
void paxlog_replica_set_time(struct paxlog_replica *replica, u64 now_us, u64 wall_ms);
/* Requests that enter the log are applied in the order of these calls. The host bounds them. */
void paxlog_replica_submit(struct paxlog_replica *replica, struct paxlog_request *request);
/* Takes the packet, which may hold any bytes. */
void paxlog_replica_receive(struct paxlog_replica *replica, struct paxlog_packet *packet);
/* Both lanes to @peer are now connected, maybe in place of others, or one has closed. */
void paxlog_replica_link(struct paxlog_replica *replica, u64 peer, bool up);
void paxlog_replica_io_done(struct paxlog_replica *replica, struct paxlog_io *io);
/* Returns when to run again if nothing else happens: later than now, and maybe U64_MAX. */
u64 paxlog_replica_run(struct paxlog_replica *replica);
/*
 * After a run: appends of fewer bytes than this, in all, would only wait for earlier ones to be
 * decided. The host may keep them until it has another reason to run.
 */
u32 paxlog_replica_patience(const struct paxlog_replica *replica);

/* Asks for a lock, with no deadline: to give up, unlock it. Only while running. */
void paxlog_replica_lock(struct paxlog_replica *replica, struct paxlog_lock *lock);
/* Once, in any state but done. With no quorum it is done only when the lease has lapsed. */
void paxlog_replica_unlock(struct paxlog_replica *replica, struct paxlog_lock *lock);
/*
 * Says that the watchdog is running with this real timeout, and the log should have it armed
 * whenever fencing is not paused; or, with 0, that it should not. The watchdog may be stopped only
 * once the tenure is no longer armed.
 */
void paxlog_replica_arm(struct paxlog_replica *replica, u32 watchdog_ms);

struct paxlog_lock_status {
	char name[PAXLOG_LOCK_NAME_SIZE];
	char node[PAXLOG_NAME_SIZE];
	u64 token;
	u32 pid;
	bool shared;
	bool held;
};

/* Lists up to @count holders and waiters with tokens above @after, in order. Returns how many. */
u32 paxlog_replica_locks(const struct paxlog_replica *replica, u64 after,
			 struct paxlog_lock_status *out, u32 count);

/*
 * Uses a new address for the named member, maybe this one, at once and with no quorum. It lasts
 * across restarts until the roster has the same address, from PAXLOG_OP_MEMBER_ADDRESS.
 */
enum paxlog_result paxlog_replica_mend_address(struct paxlog_replica *replica, const char *name,
					       const struct paxlog_addr *addr);

void paxlog_replica_status(const struct paxlog_replica *replica, struct paxlog_status *status);
/* Returns false when there should be no listener and no connections. */
bool paxlog_replica_network(const struct paxlog_replica *replica, struct paxlog_network *network);
/* For cursors, from the first published view until the replica is destroyed. */
const struct paxlog_archive *paxlog_replica_archive(const struct paxlog_replica *replica);

#endif
