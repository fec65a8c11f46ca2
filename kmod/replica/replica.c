// SPDX-License-Identifier: GPL-2.0
/* The replica's lifetime, and the order in which one run does its work. */
#include "replica/internal.h"

/* In election timeouts. */
#define DISK_STALL_TIMEOUTS 10

struct paxlog_replica *paxlog_replica_create(struct paxlog_host *host,
					     const struct paxlog_params *params, u64 now_us)
{
	struct paxlog_replica *r = kvzalloc(sizeof(*r), GFP_KERNEL | __GFP_NOWARN);

	if (!r)
		return NULL;
	r->host = host;
	r->slot = -1;
	r->expiry_us = U64_MAX;
	INIT_LIST_HEAD(&r->done);
	INIT_LIST_HEAD(&r->transfers);
	INIT_LIST_HEAD(&r->fences);
	INIT_LIST_HEAD(&r->holder.new_locks);
	INIT_LIST_HEAD(&r->holder.locks);
	INIT_LIST_HEAD(&r->router.held);
	INIT_LIST_HEAD(&r->forward.waiting);
	INIT_LIST_HEAD(&r->forward.bundles);
	INIT_LIST_HEAD(&r->forward.queue);
	INIT_LIST_HEAD(&r->barriers.waiting);
	INIT_LIST_HEAD(&r->barriers.asked);
	INIT_LIST_HEAD(&r->barriers.confirmed);
	INIT_LIST_HEAD(&r->scrub.repairs);
	INIT_LIST_HEAD(&r->scrub.verifies);
	INIT_LIST_HEAD(&r->scrub.verifying);
	paxlog_startup_describe(r, params);
	paxlog_replica_set_time(r, now_us, 0);
	return r;
}

void paxlog_replica_destroy(struct paxlog_replica *r)
{
	vfree(r->scrub.buffer);
	paxlog_serve_free(r);
	paxlog_catch_up_free(r);
	paxlog_forward_free(r);
	paxlog_router_free(r);
	paxlog_machine_destroy(r->machine);
	paxlog_store_free(&r->store);
	paxlog_log_reset(&r->log, r->log.base);
	kvfree_sensitive(r, sizeof(*r));
}

void paxlog_replica_halt(struct paxlog_replica *r, enum paxlog_result why)
{
	if (r->phase >= PAXLOG_PHASE_STOPPING)
		return;
	r->closing = r->phase == PAXLOG_PHASE_RUNNING;
	if (!r->closing)
		paxlog_disk_fail(&r->store.disk, why);
	r->phase = PAXLOG_PHASE_STOPPING;
	r->stopped_by = why;
	r->consensus.role = PAXLOG_ROLE_FOLLOWER;
	r->consensus.leader = 0;
}

/* Stops for good: the last checkpoint marks the disk. */
void paxlog_replica_retire(struct paxlog_replica *r, enum paxlog_result why)
{
	r->store.super.retired = cpu_to_le32(why);
	paxlog_replica_halt(r, why);
}

void paxlog_replica_stop(struct paxlog_replica *r)
{
	paxlog_replica_halt(r, PAXLOG_DOWN);
}

void paxlog_replica_set_time(struct paxlog_replica *r, u64 now_us, u64 wall_ms)
{
	struct paxlog_consensus *c = &r->consensus;

	/* A time of 0 means never. */
	r->now_us = max_t(u64, now_us, 1);
	r->wall_ms = wall_ms;
	r->store.disk.now_us = r->now_us;
	c->now_us = r->now_us;
	c->wall_ms = wall_ms;
	c->disk_latency_us = r->store.disk.latency_us;
	c->disk_stalled = paxlog_disk_wait_us(&r->store.disk) >
			  DISK_STALL_TIMEOUTS * c->election_us;
}

static void dispatch(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	switch (msg->type) {
	case PAXLOG_MSG_JOIN:
		paxlog_join_on_request(r, msg);
		break;
	case PAXLOG_MSG_FORWARD:
		paxlog_forward_receive(r, msg);
		break;
	case PAXLOG_MSG_GET_BLOCKS:
		paxlog_serve_blocks(r, msg);
		break;
	case PAXLOG_MSG_BLOCKS:
		if (!paxlog_fetch_take(r, &r->scrub.fetch, msg))
			paxlog_catch_up_on_blocks(r, msg);
		break;
	case PAXLOG_MSG_GET_STATE:
		paxlog_serve_state(r, msg);
		break;
	case PAXLOG_MSG_STATE:
		paxlog_catch_up_on_state(r, msg);
		break;
	case PAXLOG_MSG_ROSTER:
		paxlog_versions_receive(r, msg);
		break;
	case PAXLOG_MSG_RENEW:
		paxlog_lessor_on_renew(r, msg);
		break;
	case PAXLOG_MSG_RENEWED:
		paxlog_holder_on_renewed(r, msg);
		break;
	case PAXLOG_MSG_MEND:
		paxlog_mend_on_request(r, msg);
		break;
	case PAXLOG_MSG_MEND_REPLY:
		paxlog_mend_on_reply(r, msg);
		break;
	default:
		paxlog_consensus_receive(&r->consensus, msg);
	}
}

void paxlog_replica_receive(struct paxlog_replica *r, struct paxlog_packet *packet)
{
	bool running = r->phase == PAXLOG_PHASE_RUNNING;
	struct paxlog_msg msg;

	if ((running || r->phase == PAXLOG_PHASE_ASKING) && !r->store.disk.failure &&
	    paxlog_msg_decode(packet, &msg) && paxlog_router_receive(r, &packet, &msg)) {
		if (msg.type == PAXLOG_MSG_JOIN_REPLY)
			paxlog_join_on_reply(r, &msg);
		else if (running)
			dispatch(r, &msg);
	}
	paxlog_buffer_free(packet);
}

void paxlog_replica_io_done(struct paxlog_replica *r, struct paxlog_io *io)
{
	paxlog_disk_complete(&r->store.disk, io);
}

/* What only a leader proposes: changes of voters, expiries, and the time for retention. */
static void lead(struct paxlog_replica *r)
{
	paxlog_consensus_steer(&r->consensus, &r->wanted);
	paxlog_lessor_run(r);
	if (r->log.applied == r->log.last && r->wall_ms >= paxlog_retention_due_ms(r->machine))
		paxlog_consensus_append(&r->consensus, PAXLOG_ENTRY_NOOP, NULL, 0);
}

static void replicate(struct paxlog_replica *r)
{
	struct paxlog_consensus *c = &r->consensus;
	bool was_leading;

	do {
		was_leading = paxlog_leading(r);
		paxlog_forward_collect(r);
		paxlog_holder_run(r);
		paxlog_fences_run(r);
		paxlog_forward_run(r);
		paxlog_barriers_ask(r);
		paxlog_transfers_run(r);
		if (was_leading)
			lead(r);
		paxlog_due(r, paxlog_consensus_run(c));
	} while (paxlog_barriers_finish(r) || (paxlog_leading(r) && !was_leading));
}

static void run_running(struct paxlog_replica *r)
{
	paxlog_checkpoint_run(&r->store);
	paxlog_catch_up_run(r);
	paxlog_consensus_commit(&r->consensus);
	paxlog_apply_run(r);
	paxlog_apply_publish(r);
	if (r->phase != PAXLOG_PHASE_RUNNING)
		return;
	paxlog_router_release(r);
	paxlog_versions_run(r);
	replicate(r);
	paxlog_router_run(r);
	paxlog_join_run(r);
	paxlog_mend_run(r);
	paxlog_serve_run(r);
	paxlog_scrub_run(r);
	paxlog_state_run(r);
	paxlog_store_run(&r->store);
}

static void run_stopping(struct paxlog_replica *r)
{
	struct paxlog_store *store = &r->store;

	paxlog_requests_expire_all(r, U64_MAX, r->stopped_by);
	paxlog_locks_stop(r);
	if (!store->disk.failure) {
		paxlog_checkpoint_run(store);
		store->journal.open = false;
		/* Without memory the last checkpoint is left out, unless it retires the disk. */
		if (r->closing && paxlog_checkpoint_ready(store))
			r->closing = !paxlog_state_checkpoint(r, true) && store->super.retired;
		paxlog_store_run(store);
	}
	if (!list_empty(&store->disk.flight))
		return;
	if (r->closing && !store->disk.failure && paxlog_checkpoint_ready(store))
		paxlog_after(r, PAXLOG_RETRY_US);
	else
		r->phase = PAXLOG_PHASE_STOPPED;
}

static void tell_host(struct paxlog_replica *r)
{
	const struct paxlog_consensus *c = &r->consensus;
	u64 shown[] = { r->phase, c->role, r->log.term, c->leader };
	struct paxlog_io *io, *next;

	list_for_each_entry_safe(io, next, &r->store.disk.queue, link) {
		list_del(&io->link);
		r->host->submit(r->host, io);
	}
	if (!list_empty(&r->done)) {
		r->host->complete(r->host, &r->done);
		INIT_LIST_HEAD(&r->done);
	}
	if (r->changed || memcmp(shown, r->shown, sizeof(shown))) {
		r->changed = false;
		memcpy(r->shown, shown, sizeof(shown));
		r->host->changed(r->host);
	}
}

static void check_disk(struct paxlog_replica *r)
{
	if (r->store.disk.failure)
		paxlog_replica_halt(r, r->store.disk.failure);
}

u64 paxlog_replica_run(struct paxlog_replica *r)
{
	r->wake_us = U64_MAX;
	check_disk(r);
	if (r->expiry_us <= r->now_us)
		paxlog_requests_expire_all(r, r->now_us, PAXLOG_NO_QUORUM);
	if (r->phase < PAXLOG_PHASE_RUNNING)
		paxlog_startup_run(r);
	check_disk(r);
	if (r->phase == PAXLOG_PHASE_RUNNING)
		run_running(r);
	check_disk(r);
	if (r->phase >= PAXLOG_PHASE_STOPPING)
		run_stopping(r);
	paxlog_due(r, r->expiry_us);
	tell_host(r);
	return r->wake_us;
}

const struct paxlog_archive *paxlog_replica_archive(const struct paxlog_replica *r)
{
	return &r->store.archive;
}
