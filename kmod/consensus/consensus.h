/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One replication engine with two elections. It changes the log and sends messages; it knows
 * nothing of disks beyond the log's durable marks, nor of what entries mean.
 */
#ifndef _PAXLOG_CONSENSUS_H
#define _PAXLOG_CONSENSUS_H

#include "base/log.h"
#include "base/msg.h"

enum paxlog_role {
	PAXLOG_ROLE_FOLLOWER,
	PAXLOG_ROLE_CANVASSER, /* asking for pre-votes, with its term unchanged */
	PAXLOG_ROLE_CANDIDATE,
	PAXLOG_ROLE_LEADER,
};

/* What is known of the member in one slot, since this node took its present role. */
struct paxlog_progress {
	/* For a canvasser or a candidate. */
	bool granted;
	struct paxlog_point promised; /* its last entry, when it voted */

	/* For a leader. */
	u8 flags; /* of its last reply */
	u64 match; /* durable there */
	u64 start; /* entries after this, through @sent, are in flight */
	u64 sent;
	u64 epoch; /* changes with each rewind, to tell old rejections from new */
	bool moved; /* @sent or @match has grown since the last heartbeat */
	bool paused;
	u64 owed; /* what it had acknowledged before it restarted */
	u64 commit_sent;
	u64 awaits; /* its own newest request; it hears at once when that commits */
	u64 round;
	u64 heard_us;
	u64 read_token;
	u64 read_round; /* 0 if no barrier of its waits */
};

struct paxlog_consensus {
	/* Set by the owner before paxlog_consensus_start(). */
	struct paxlog_log *log;
	enum paxlog_election election;
	bool witness;
	u64 id;
	u64 random;
	u32 message_bytes; /* entries in one message, unless one alone is larger */
	u32 tail_bytes; /* the most unapplied entries that this node's checkpoint can carry */
	/* The owner holds messages back until the log's ballot is durable. */
	void (*send)(struct paxlog_consensus *c, struct paxlog_msg *msg);
	/* A member has less than it acknowledged: its disk is an old image. */
	void (*rolled_back)(struct paxlog_consensus *c, u64 id);

	/* Kept up to date by the owner. */
	u64 now_us;
	u64 wall_ms;
	u64 heartbeat_us;
	u64 election_us;
	u64 disk_latency_us;
	bool disk_stalled;
	u32 window_bytes; /* the cluster's cap on uncommitted entries */
	u64 preferred;
	const struct paxlog_config *applied_config;

	/* For the owner to read. */
	enum paxlog_role role;
	u64 leader;
	struct paxlog_config config; /* the newest in the log */
	u64 config_index; /* 0 if it has been applied */
	bool behind; /* the leader no longer has the entries that this node needs */
	u64 keep;
	u64 read_token; /* the last barrier confirmed, and the index that it must wait for */
	u64 read_index;
	bool marking; /* as leader, it commits with the witness in place of a full member */

	int slot; /* this node's in @config, or -1 */
	struct paxlog_progress progress[PAXLOG_MEMBERS_MAX];
	u64 deadline_us; /* of the present role, for all but a leader */
	u64 resend_us; /* the next heartbeat, or repeat of a request for votes */
	u64 wake_us;
	bool reprieved;
	u32 failures; /* candidacies since a leader was last known */

	/* Following. */
	u64 last_leader;
	u64 heard_us; /* 0 once the leader is known to be gone */
	u64 gap_us; /* a decaying peak of the time between heartbeats */
	u64 verified; /* the log matches the leader's through here */
	u64 leader_commit;
	u64 acked;
	u64 told[PAXLOG_MEMBERS_MAX]; /* under amnesia: who, in each slot, has told its term */

	/* Standing. */
	u64 canvass_us; /* when the present canvass began */
	u64 fetch_from;
	u64 fetch_after;
	u64 fetch_retry_us;

	/* Leading. */
	u64 opening; /* the index of this term's first entry */
	u64 round;
	bool round_wanted;
	u64 opened_us;
	u64 notice_us; /* when to tell idle members of a new commit */
	u64 successor;
	u64 handover_us; /* when to give up on @successor, or else to try another */
};

/* Once the log has been recovered, and again whenever it is replaced or mended. */
void paxlog_consensus_start(struct paxlog_consensus *c);
void paxlog_consensus_receive(struct paxlog_consensus *c, const struct paxlog_msg *msg);
/* Acts on the time and on all that has changed. Returns when to call it again. */
u64 paxlog_consensus_run(struct paxlog_consensus *c);
/* Raises the log's commit index to what a quorum has. */
void paxlog_consensus_commit(struct paxlog_consensus *c);

/* Under amnesia: whether the term is now as high as any that this node can have voted in. */
bool paxlog_consensus_term_recalled(const struct paxlog_consensus *c);

void paxlog_consensus_link(struct paxlog_consensus *c, u64 id, bool up);
void paxlog_consensus_restarted(struct paxlog_consensus *c, u64 id);

/* Takes @entry, from member @origin, and returns true; or returns false if it must wait. */
bool paxlog_consensus_propose(struct paxlog_consensus *c, struct paxlog_entry *entry, u64 origin);
/* A leader appends an entry of its own. Returns false without memory. */
bool paxlog_consensus_append(struct paxlog_consensus *c, enum paxlog_entry_type type,
			     const void *data, u32 size);
/* A leader takes the next safe step toward @wanted, if there is one now. */
void paxlog_consensus_steer(struct paxlog_consensus *c, const struct paxlog_config *wanted);

/* A witness takes this term's entry @index as its mark. Its messages wait until that is durable. */
void paxlog_witness_mark(struct paxlog_consensus *c, u64 index);

/* These two ask the leader, of which there must be one. They may be lost, and may be repeated. */
void paxlog_consensus_read(struct paxlog_consensus *c, u64 token);
void paxlog_consensus_transfer(struct paxlog_consensus *c, u64 to);

#endif
