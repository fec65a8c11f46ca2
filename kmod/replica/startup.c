// SPDX-License-Identifier: GPL-2.0
/*
 * From nothing to running: format or recover, apply what is known to be committed, and write a
 * checkpoint. Nothing is said to a peer until that has made this start's number durable.
 */
#include "replica/internal.h"

/* For the time before the settings are known. */
#define ASKING_ELECTION_US (150 * USEC_PER_MSEC)

static void send_for_consensus(struct paxlog_consensus *c, struct paxlog_msg *msg)
{
	paxlog_router_send(container_of(c, struct paxlog_replica, consensus), msg->to, msg);
}

static void rolled_back(struct paxlog_consensus *c, u64 id)
{
	paxlog_mark(peer_rolled_back);
	paxlog_router_refuse(container_of(c, struct paxlog_replica, consensus), id,
			     PAXLOG_SUPERSEDED);
}

static void describe_new(struct paxlog_super *super, const struct paxlog_params *params)
{
	memcpy(super->cluster_id, params->cluster_id, sizeof(super->cluster_id));
	memcpy(super->key, params->key, sizeof(super->key));
	memcpy(super->old_key, params->key, sizeof(super->old_key));
	memcpy(super->name, params->name, sizeof(super->name) - 1);
	super->id = cpu_to_le64(params->id);
	super->serial = cpu_to_le32(params->start == PAXLOG_START_INIT ? 1 : params->serial);
	super->election = cpu_to_le32(params->election);
	super->entry_max = cpu_to_le32(params->entry_max);
	super->contacts[0].contact = (struct paxlog_contact){ super->id, params->addr };
	for (u32 i = 0; i < min_t(u32, params->seed_count, PAXLOG_MEMBERS_MAX); i++)
		super->contacts[i + 1].contact = params->seeds[i];
}

void paxlog_startup_describe(struct paxlog_replica *r, const struct paxlog_params *params)
{
	struct paxlog_consensus *c = &r->consensus;

	r->start = params->start;
	r->phase = r->start == PAXLOG_START_JOIN ? PAXLOG_PHASE_ASKING : PAXLOG_PHASE_LOADING;
	r->device_blocks = params->device_blocks;
	r->run = (u32)params->seed;
	r->tokens = params->seed | 1;
	memcpy(r->holder.open.boot_id, params->boot_id, sizeof(params->boot_id));
	c->log = &r->log;
	c->random = params->seed;
	c->slot = -1;
	c->send = send_for_consensus;
	c->rolled_back = rolled_back;
	c->election_us = ASKING_ELECTION_US;
	paxlog_store_init(&r->store, &r->log, params->seed >> 32);
	if (r->start == PAXLOG_START_RECOVER) {
		memcpy(r->new_cluster_id, params->cluster_id, sizeof(r->new_cluster_id));
		memcpy(r->new_key.key, params->key, sizeof(r->new_key.key));
	} else if (r->start != PAXLOG_START_OPEN) {
		r->id = params->id;
		describe_new(&r->store.super, params);
	}
}

void paxlog_startup_format(struct paxlog_replica *r)
{
	r->phase = PAXLOG_PHASE_LOADING;
	paxlog_store_format(&r->store);
}

static void begin(struct paxlog_replica *r)
{
	struct paxlog_store *store = &r->store;
	struct paxlog_super *super = &store->super;

	if (r->start == PAXLOG_START_OPEN || r->start == PAXLOG_START_RECOVER)
		paxlog_store_recover(store, r->device_blocks);
	else if (!super->id || !super->serial || !super->name[0] ||
		 le32_to_cpu(super->election) > PAXLOG_ELECT_RAFT)
		paxlog_replica_halt(r, PAXLOG_MALFORMED);
	else if (!paxlog_layout_plan(super, r->device_blocks) ||
		 !paxlog_layout_load(&store->layout, super))
		paxlog_replica_halt(r, PAXLOG_DEVICE_TOO_SMALL);
	else if (r->start == PAXLOG_START_INIT)
		paxlog_startup_format(r);
}

static void found(struct paxlog_replica *r, struct paxlog_machine *machine)
{
	const struct paxlog_super *super = &r->store.super;
	struct paxlog_member founder = {
		.id = super->id,
		.room = cpu_to_le64(r->store.layout.room),
		.serial = super->serial,
		.tail_max = super->tail_max,
		.locks_max = cpu_to_le32(r->store.layout.locks_max),
		.addr = super->contacts[0].contact.addr,
		.duty = PAXLOG_DUTY_VOTER,
	};

	memcpy(founder.name, super->name, sizeof(founder.name));
	paxlog_machine_found(machine, &founder, super->key);
	/*
	 * No entry leads to the founding state, so every member that joins is sent a state first.
	 */
	paxlog_log_reset(&r->log, (struct paxlog_point){ r->log.term, r->log.last + 1 });
}

static bool restore(struct paxlog_replica *r, struct paxlog_machine *machine)
{
	struct paxlog_bytes state = r->store.state;
	struct paxlog_point point;

	if (!state.size)
		return !r->log.last;
	return paxlog_state_load(machine, &point, &state) && point.index == r->log.base.index &&
	       paxlog_archive_load(&r->store.archive, machine->ledger.next, state);
}

/* The first checkpoint takes this disk out of its cluster, before anything else is changed. */
static enum paxlog_result begin_recovery(struct paxlog_replica *r)
{
	struct paxlog_super *super = &r->store.super;

	if (!r->store.state.size || paxlog_super_has(r, PAXLOG_SUPER_WITNESS))
		return PAXLOG_NO_STATE;
	memcpy(super->cluster_id, r->new_cluster_id, sizeof(super->cluster_id));
	memcpy(super->key, r->new_key.key, sizeof(super->key));
	super->flags |= cpu_to_le32(PAXLOG_SUPER_RECOVERING);
	super->retired = 0;
	return PAXLOG_OK;
}

/* Any entry here may have been acknowledged, so all are kept, up to the first that is damaged. */
static void continue_recovery(struct paxlog_replica *r)
{
	struct paxlog_store *store = &r->store;
	struct paxlog_log *log = &r->log;
	struct paxlog_view view;

	log->commit = max(log->commit, log->durable);
	paxlog_apply_run(r);
	if (log->applied < log->durable || !paxlog_checkpoint_ready(store))
		return;

	paxlog_mark(recovered);
	paxlog_apply_view(r, &view);
	paxlog_ledger_restrict(r->machine, &view);
	store->floor = (struct paxlog_position){};
	store->floor_tail = 0;
	found(r, r->machine);
	paxlog_machine_skip_tokens(r->machine, r->wall_ms);
	log->claim = (struct paxlog_point){};
	log->amnesia = false;
	store->super.flags &= ~cpu_to_le32(PAXLOG_SUPER_RECOVERING);
	store->journal.open = false;
}

static enum paxlog_result load(struct paxlog_replica *r)
{
	struct paxlog_consensus *c = &r->consensus;
	struct paxlog_store *store = &r->store;
	struct paxlog_super *super = &store->super;
	struct paxlog_machine *machine;

	r->id = le64_to_cpu(super->id);
	if (paxlog_state_unknown(store->state))
		return PAXLOG_UNKNOWN_FORMAT;
	if (r->start == PAXLOG_START_RECOVER) {
		enum paxlog_result result = begin_recovery(r);

		if (result)
			return result;
	}
	if (super->retired)
		return le32_to_cpu(super->retired);
	machine = paxlog_machine_create(store->layout.entry_max, r->tokens);
	if (!machine)
		return PAXLOG_NO_MEMORY;
	if (r->start == PAXLOG_START_INIT) {
		found(r, machine);
	} else if (!restore(r, machine)) {
		enum paxlog_result result = machine->locks.starved ? PAXLOG_NO_MEMORY :
								     PAXLOG_BROKEN;

		paxlog_machine_destroy(machine);
		return result;
	}
	paxlog_store_release(store);

	super->starts = cpu_to_le32(le32_to_cpu(super->starts) + 1);
	r->run |= (u64)le32_to_cpu(super->starts) << 32;
	c->id = r->id;
	c->witness = paxlog_super_has(r, PAXLOG_SUPER_WITNESS);
	c->election = le32_to_cpu(super->election);
	c->message_bytes = store->layout.entry_max / 4;
	c->tail_bytes = paxlog_tail_bytes(store->layout.tail_max);
	paxlog_apply_adopt(r, machine);
	store->archive.limit = paxlog_apply_tail_block(r) + store->layout.archive_blocks;
	return PAXLOG_OK;
}

static void run_loading(struct paxlog_replica *r)
{
	struct paxlog_store *store = &r->store;
	enum paxlog_result result = r->machine ? PAXLOG_OK : load(r);

	if (result) {
		paxlog_replica_halt(r, result);
		return;
	}
	paxlog_checkpoint_run(store);
	if (store->journal.open && paxlog_super_has(r, PAXLOG_SUPER_RECOVERING)) {
		continue_recovery(r);
	} else if (store->journal.open) {
		r->phase = PAXLOG_PHASE_RUNNING;
		paxlog_consensus_start(&r->consensus);
		return;
	}
	/* Applying first keeps the checkpoint's tail within what it can carry. */
	if (store->journal.open || (paxlog_checkpoint_ready(store) && paxlog_apply_run(r)))
		paxlog_state_run(r);
	paxlog_store_run(store);
}

void paxlog_startup_run(struct paxlog_replica *r)
{
	if (!r->started) {
		r->started = true;
		begin(r);
	}
	if (r->phase == PAXLOG_PHASE_ASKING) {
		paxlog_router_run(r);
		paxlog_join_run(r);
	} else if (r->phase == PAXLOG_PHASE_LOADING && r->store.loaded) {
		run_loading(r);
	}
}
