/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The path of a write: forward.c bundles it and gets it to the leader, consensus replicates it,
 * the store makes it durable, apply.c gives it to the machine and the archive, and forward.c
 * reads its result from the machine.
 */
#ifndef _PAXLOG_REPLICA_INTERNAL_H
#define _PAXLOG_REPLICA_INTERNAL_H

#include "consensus/consensus.h"
#include "machine/machine.h"
#include "replica/replica.h"
#include "store/store.h"
#include "wire/message.h"

#define PAXLOG_PING_US (250 * USEC_PER_MSEC)
/* After an allocation has failed. */
#define PAXLOG_RETRY_US (10 * USEC_PER_MSEC)

/* Anyone who has connected or spoken, member or not. */
struct paxlog_peer {
	u64 id;
	u64 run;
	bool linked;
	u64 via; /* the member that relays to it, or 0 */
	u64 heard_us;
	u64 answered_us; /* when the present route last proved to work both ways */
	u64 superseded_us;
	u64 seq; /* its last entry, as of its last ping */
	u64 lag;
	u64 version; /* of the roster on its disk */
	u64 probe_us; /* no probe goes to it before this */
	u64 drained_us; /* when the last probe that it answered was sent */
	u64 taken; /* by then it had, as leader, this member's requests before this one */
};

#define PAXLOG_PEERS_MAX (2 * PAXLOG_MEMBERS_MAX + 2)

struct paxlog_router {
	struct paxlog_peer peers[PAXLOG_PEERS_MAX];
	struct list_head held; /* packets that wait for the ballot to be durable */
	u32 held_count;
	u64 leader; /* for whom the routes were found */
	u64 ping_us;
	u64 detour_us;
	u32 detour_turn;
};

struct paxlog_forward {
	/* This member's requests. */
	struct list_head waiting;
	u64 waiting_bytes;
	struct list_head bundles; /* sent or being sent, and not yet applied */
	u32 bundle_count;
	u32 bundle_bytes;
	u64 next_number;
	u64 sent_through; /* requests before this have been sent in @term */
	u64 term;
	u64 trip_us; /* from packing a bundle to applying it, lately */
	u64 resend_us;
	u32 resends;

	/* As leader: everyone's bundles, until the log has room. */
	struct list_head queue;
	u64 queue_bytes;
	u64 queue_term;
	struct paxlog_intake {
		u64 id;
		struct paxlog_session session;
	} intakes[PAXLOG_MEMBERS_MAX];
};

struct paxlog_barriers {
	struct list_head waiting; /* for the next round */
	struct list_head asked;
	struct list_head confirmed; /* waiting for the index in @number to be applied */
	u64 token;
	u64 term;
	u64 retry_us;
	struct paxlog_request recall; /* the barrier that ends amnesia */
	bool recalling;
};

struct paxlog_join {
	bool admitted;
	u64 retry_us;
	u32 turn;
	/* Others' joins that this member is putting through the log. */
	struct paxlog_sponsored {
		struct paxlog_request request;
		struct paxlog_op_bind bind;
		u64 token;
		bool busy;
	} sponsored[4];
};

/* Up to a chunk of archive blocks on their way from a peer to the disk. */
struct paxlog_fetch {
	struct paxlog_block *blocks;
	u64 first;
	u32 count;
	u64 token;
	u64 peer;
	u64 retry_us;
	u64 missing; /* a bit a block */
	u64 unwritten;
};

#define PAXLOG_CATCH_UP_WINDOW 4

struct paxlog_catch_up {
	u64 source; /* 0 while inactive */
	u64 retry_us;
	/* The state being fetched, and then parsed. */
	u8 *image;
	u32 image_size;
	u32 image_done;
	u64 image_index;
	struct paxlog_machine *machine;
	struct paxlog_point point;
	struct paxlog_bytes open_block;
	/* The blocks before it. They stay good while this member's archive ends at @own_end. */
	u64 own_end;
	u64 written;
	u64 asked;
	bool incomplete;
	struct paxlog_fetch fetches[PAXLOG_CATCH_UP_WINDOW];
	u32 front;
	u32 in_flight;
};

struct paxlog_serve {
	u8 *image;
	u32 image_size;
	u64 image_index;
	u64 image_until_us;
	struct paxlog_served {
		struct paxlog_replica *replica;
		struct paxlog_io io;
		void *buffer; /* NULL while idle */
		struct paxlog_block *blocks; /* in @buffer */
		struct paxlog_msg reply;
	} reads[2 * PAXLOG_CATCH_UP_WINDOW];
};

struct paxlog_scrub {
	struct list_head repairs;
	struct list_head verifies; /* waiting for a pass to begin */
	struct list_head verifying;
	bool hurried;
	u64 next_us;
	u64 place; /* the next device block before the archive, or U64_MAX once past them */
	u64 block; /* the next archive block */
	u64 unrepaired; /* in this pass */
	u64 retry_from; /* known damage from this block on is worth another try */

	/* The chunk in hand. */
	enum {
		PAXLOG_SCRUB_IDLE,
		PAXLOG_SCRUB_META,
		PAXLOG_SCRUB_READ,
		PAXLOG_SCRUB_ASK
	} step;
	bool in_pass;
	bool writing;
	u8 *buffer;
	struct paxlog_io io[3];
	struct paxlog_fetch fetch;
	u64 generation;
	u32 turn;

	u64 repaired;
	u32 damage_count;
	struct paxlog_damage damage[2 * PAXLOG_DAMAGE_RANGES]; /* in order, each within a chunk */
};

struct paxlog_mend {
	u64 retry_us;
	u32 turn;
	u64 asked_us[PAXLOG_PEERS_MAX]; /* by @turn; 0 once some answer has helped */
	u64 source; /* has applied what this member lost, and must send its state */
};

/* This member's side of its lease. */
struct paxlog_holder {
	struct paxlog_op_lease_open open;
	struct paxlog_op_lease_arm arm;
	struct paxlog_request request; /* to open or to arm */
	bool busy;
	bool barred;
	u64 retry_us;
	u64 number; /* 0 with no lease */
	u64 asked_us; /* when @request was started */
	u64 renew_us;
	u32 watchdog_ms; /* wanted */
	struct paxlog_tenure tenure; /* as the host last heard it */
	u64 until_us;

	struct list_head new_locks; /* waiting for a lease */
	struct list_head locks;
};

/* A leader's count for one member's lease. */
struct paxlog_lessee {
	u64 term;
	u64 number;
	u64 watchdog_ms;
	u64 renewed_us;
	bool expiring; /* an expiry is in the log, at @expiry_index */
	u64 expiry_index;

	struct paxlog_request barrier;
	bool busy;
	struct paxlog_msg reply;
	u64 reply_term;
};

struct paxlog_replica {
	struct paxlog_host *host;
	enum paxlog_start start;
	enum paxlog_phase phase;
	enum paxlog_result stopped_by;
	bool started;
	bool closing; /* a last checkpoint is still to begin */
	u64 device_blocks;
	u64 id;
	u64 run;
	u64 tokens;
	u64 now_us;
	u64 wall_ms;
	u64 wake_us;
	u64 expiry_us; /* no request's deadline is earlier */

	struct paxlog_log log;
	struct paxlog_store store;
	struct paxlog_consensus consensus;
	struct paxlog_machine *machine;
	struct paxlog_sink sink;
	int slot; /* in the roster, or -1 */
	u64 machine_version;
	struct paxlog_config wanted;
	bool checkpoint_wanted;
	/* The roster's version in the last checkpoint begun, and in the last one finished. */
	u64 saving_version;
	u64 saved_version;
	struct paxlog_request retirement;
	struct paxlog_op_key retirement_key;
	bool retiring;
	struct paxlog_op_key new_key; /* for a forced recovery, as is this */
	u8 new_cluster_id[PAXLOG_CLUSTER_ID_SIZE];

	struct paxlog_view view; /* as last published */
	struct list_head done;
	bool changed;
	u64 shown[4]; /* the phase, role, term and leader that the host last heard of */

	struct paxlog_router router;
	struct paxlog_forward forward;
	struct paxlog_barriers barriers;
	struct list_head transfers;
	u64 transfer_retry_us;
	struct paxlog_join join;
	struct paxlog_catch_up catch_up;
	struct paxlog_serve serve;
	struct paxlog_scrub scrub;
	struct paxlog_mend mend;
	struct paxlog_holder holder;
	struct paxlog_lessee lessees[PAXLOG_MEMBERS_MAX];
	struct list_head fences; /* waiting for the lease in @value to end */
};

static inline bool paxlog_has_state(const struct paxlog_replica *r)
{
	return r->machine && r->machine->roster.serials;
}

static inline bool paxlog_super_has(const struct paxlog_replica *r, u32 flag)
{
	return le32_to_cpu(r->store.super.flags) & flag;
}

static inline bool paxlog_leading(const struct paxlog_replica *r)
{
	return r->consensus.role == PAXLOG_ROLE_LEADER;
}

/* Whether @at_us has come. If not, the replica will run again when it does. */
static inline bool paxlog_due(struct paxlog_replica *r, u64 at_us)
{
	if (at_us <= r->now_us)
		return true;
	r->wake_us = min(r->wake_us, at_us);
	return false;
}

/* Returns the time @delay_us from now, at which the replica will run again. */
static inline u64 paxlog_after(struct paxlog_replica *r, u64 delay_us)
{
	paxlog_due(r, r->now_us + delay_us);
	return r->now_us + delay_us;
}

/* replica.c */
void paxlog_replica_halt(struct paxlog_replica *r, enum paxlog_result why);
void paxlog_replica_retire(struct paxlog_replica *r, enum paxlog_result why);

/* startup.c */
void paxlog_startup_describe(struct paxlog_replica *r, const struct paxlog_params *params);
void paxlog_startup_format(struct paxlog_replica *r);
void paxlog_startup_run(struct paxlog_replica *r);

/* request.c */
void paxlog_request_start(struct paxlog_replica *r, struct paxlog_request *request);
/* Starts one of the replica's own, with no deadline. */
void paxlog_request_own(struct paxlog_replica *r, struct paxlog_request *request, enum paxlog_op op,
			const void *body, u32 size,
			void (*done)(struct paxlog_replica *r, struct paxlog_request *request));
/* Takes @request off its list. */
void paxlog_request_finish(struct paxlog_replica *r, struct paxlog_request *request,
			   enum paxlog_result result);
/* Finishes those in @list whose deadline is at or before @time_us. Returns their bodies' size. */
u64 paxlog_requests_expire(struct paxlog_replica *r, struct list_head *list, u64 time_us,
			   enum paxlog_result result);
/* The same for every request. @why is for those that have not taken effect and never will. */
void paxlog_requests_expire_all(struct paxlog_replica *r, u64 time_us, enum paxlog_result why);

/* transfer.c */
void paxlog_transfers_run(struct paxlog_replica *r);

/* router.c */
const struct paxlog_peer *paxlog_router_find(const struct paxlog_replica *r, u64 id);
bool paxlog_router_reaches(const struct paxlog_replica *r, u64 id);
bool paxlog_router_hears(const struct paxlog_replica *r, u64 id);
/* The next peer after *@turn that is within reach, member or not, round and round; or 0. */
u64 paxlog_router_cycle(const struct paxlog_replica *r, u32 *turn);
void paxlog_router_send(struct paxlog_replica *r, u64 to, struct paxlog_msg *msg);
/*
 * Whether all that was on the bulk lanes to and from @id at @since_us has arrived or been lost. If
 * that is not known, this finds out, and the replica runs again. Whatever is large waits for this
 * before it is sent or asked for again: on a slow link, repeats would crowd out all else for good.
 */
bool paxlog_router_drained(struct paxlog_replica *r, u64 id, u64 since_us);
void paxlog_router_refuse(struct paxlog_replica *r, u64 id, enum paxlog_result why);
/* Returns whether the decoded message is for this replica's other parts. Takes a relayed packet. */
bool paxlog_router_receive(struct paxlog_replica *r, struct paxlog_packet **packet,
			   const struct paxlog_msg *msg);
void paxlog_router_run(struct paxlog_replica *r);
void paxlog_router_release(struct paxlog_replica *r);
void paxlog_router_free(struct paxlog_replica *r);

/* contacts.c */
void paxlog_contacts_refresh(struct paxlog_replica *r);
const struct paxlog_addr *paxlog_contacts_address(const struct paxlog_replica *r,
						  const struct paxlog_member *member);
/* The next linked contact from *@turn on, which then moves past it; or 0 after the last. */
u64 paxlog_contacts_next(const struct paxlog_replica *r, u32 *turn);
/* The same, going round and round. */
u64 paxlog_contacts_cycle(const struct paxlog_replica *r, u32 *turn);

/* forward.c */
void paxlog_forward_receive(struct paxlog_replica *r, const struct paxlog_msg *msg);
/* The first request from @msg's sender that this member has not taken in as leader. */
u64 paxlog_forward_taken(const struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_forward_resend(struct paxlog_replica *r);
void paxlog_forward_expire(struct paxlog_replica *r, u64 time_us, enum paxlog_result why);
void paxlog_forward_collect(struct paxlog_replica *r);
void paxlog_forward_run(struct paxlog_replica *r);
void paxlog_forward_free(struct paxlog_replica *r);

/* barrier.c */
void paxlog_barriers_ask(struct paxlog_replica *r);
/* Returns whether others are now ready to be asked about. */
bool paxlog_barriers_finish(struct paxlog_replica *r);

/* apply.c */
/* Returns false if it waits for an archive write or for memory, or has halted the replica. */
bool paxlog_apply_run(struct paxlog_replica *r);
void paxlog_apply_adopt(struct paxlog_replica *r, struct paxlog_machine *machine);
void paxlog_apply_view(const struct paxlog_replica *r, struct paxlog_view *view);
void paxlog_apply_publish(struct paxlog_replica *r);
/* The first archive block that must be kept. */
u64 paxlog_apply_tail_block(const struct paxlog_replica *r);

/* state.c */
u32 paxlog_state_save(const struct paxlog_replica *r, u8 *out);
/* Whether @bytes start a state of another format, which must not be loaded. */
bool paxlog_state_unknown(struct paxlog_bytes bytes);
/* Parses a saved state into an empty machine, leaving the open block in @bytes. */
bool paxlog_state_load(struct paxlog_machine *machine, struct paxlog_point *point,
		       struct paxlog_bytes *bytes);
/* Returns false without memory. */
bool paxlog_state_checkpoint(struct paxlog_replica *r, bool last);
/* Begins a checkpoint if one is wanted or due. */
void paxlog_state_run(struct paxlog_replica *r);
/* Asks for a checkpoint, if one would free archive space. */
void paxlog_state_reclaim(struct paxlog_replica *r);

/* holder.c */
void paxlog_holder_on_renewed(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_holder_run(struct paxlog_replica *r);

/* lessor.c */
void paxlog_lessor_on_renew(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_lessor_run(struct paxlog_replica *r);
void paxlog_fences_run(struct paxlog_replica *r);

/* lock.c */
void paxlog_lock_granted(struct paxlog_sink *sink, struct paxlog_claim *claim);
/* Asks for the locks that have been waiting for a lease; or, with a @result, refuses them. */
void paxlog_locks_start(struct paxlog_replica *r, enum paxlog_result result);
void paxlog_locks_lapse(struct paxlog_replica *r);
/* Finds this member's waiters again in a machine that has been replaced. */
void paxlog_locks_relink(struct paxlog_replica *r);
void paxlog_locks_stop(struct paxlog_replica *r);

/* versions.c */
void paxlog_versions_offer(struct paxlog_replica *r, const struct paxlog_peer *peer);
void paxlog_versions_receive(struct paxlog_replica *r, const struct paxlog_msg *msg);
bool paxlog_versions_has_key(const struct paxlog_replica *r, u64 id);
void paxlog_versions_follow_keys(struct paxlog_replica *r);
void paxlog_versions_run(struct paxlog_replica *r);

/* join.c */
void paxlog_join_on_request(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_join_on_reply(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_join_run(struct paxlog_replica *r);

/* serve.c */
void paxlog_serve_blocks(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_serve_state(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_serve_run(struct paxlog_replica *r);
void paxlog_serve_free(struct paxlog_replica *r);

/* fetch.c */
/* Aims @fetch at the blocks from @first up to @end or the end of their chunk. */
void paxlog_fetch_aim(const struct paxlog_replica *r, struct paxlog_fetch *fetch, u64 first,
		      u64 end);
void paxlog_fetch_ask(struct paxlog_replica *r, struct paxlog_fetch *fetch, u64 peer);
/* Whether the answer is overdue, and not merely still on its way. */
bool paxlog_fetch_lost(struct paxlog_replica *r, const struct paxlog_fetch *fetch);
/* Returns whether @msg is the answer. */
bool paxlog_fetch_take(struct paxlog_replica *r, struct paxlog_fetch *fetch,
		       const struct paxlog_msg *msg);
/* Returns true once all that has arrived is on disk. */
bool paxlog_fetch_write(struct paxlog_replica *r, struct paxlog_fetch *fetch);
/* Blocks that have been trimmed are no longer missing. */
void paxlog_fetch_prune(const struct paxlog_replica *r, struct paxlog_fetch *fetch);

/* catch_up.c */
void paxlog_catch_up_on_state(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_catch_up_on_blocks(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_catch_up_run(struct paxlog_replica *r);
void paxlog_catch_up_free(struct paxlog_replica *r);

/* scrub.c */
void paxlog_scrub_run(struct paxlog_replica *r);
void paxlog_scrub_hurry(struct paxlog_replica *r);

/* damage.c */
void paxlog_damage_record(struct paxlog_replica *r, const struct paxlog_fetch *fetch);
void paxlog_damage_prune(struct paxlog_replica *r);
void paxlog_damage_report(const struct paxlog_replica *r, struct paxlog_status *status);

/* mend.c */
void paxlog_mend_on_request(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_mend_on_reply(struct paxlog_replica *r, const struct paxlog_msg *msg);
void paxlog_mend_run(struct paxlog_replica *r);

/* status.c */
/* The slots of the configuration that this member hears from, with its own. */
u16 paxlog_status_connected(const struct paxlog_replica *r);

#endif
