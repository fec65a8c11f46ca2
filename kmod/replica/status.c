// SPDX-License-Identifier: GPL-2.0
/* What this member knows of itself and the others, for people. */
#include "consensus/quorum.h"
#include "replica/internal.h"

u16 paxlog_status_connected(const struct paxlog_replica *r)
{
	u16 mask = 0;

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		u64 id = le64_to_cpu(r->consensus.config.id[slot]);

		if (id == r->id || paxlog_router_hears(r, id))
			mask |= BIT(slot);
	}
	return mask;
}

static enum paxlog_standing standing(const struct paxlog_replica *r,
				     const struct paxlog_member *member, bool voter)
{
	const struct paxlog_consensus *c = &r->consensus;
	u64 id = le64_to_cpu(member->id);

	if (!id)
		return PAXLOG_STANDING_INVITED;
	if (id == c->leader)
		return PAXLOG_STANDING_LEADER;
	if (member->leaving)
		return PAXLOG_STANDING_LEAVING;
	if (member->duty == PAXLOG_DUTY_LEARNER)
		return PAXLOG_STANDING_LEARNER;
	if (!voter)
		return PAXLOG_STANDING_JOINING;
	if (member->duty == PAXLOG_DUTY_WITNESS)
		return PAXLOG_STANDING_WITNESS;
	if (id == r->id && c->role != PAXLOG_ROLE_FOLLOWER)
		return PAXLOG_STANDING_CANDIDATE;
	return PAXLOG_STANDING_FOLLOWER;
}

static void describe_link(const struct paxlog_replica *r, struct paxlog_member_status *out)
{
	const struct paxlog_peer *peer = paxlog_router_find(r, out->id);
	u64 next = r->view.next.seq;

	out->silent_us = peer && peer->heard_us ? r->now_us - peer->heard_us : U64_MAX;
	out->connected = paxlog_router_hears(r, out->id);
	out->lag = next - 1;
	if (out->duty == PAXLOG_DUTY_WITNESS)
		out->lag = 0;
	if (!peer)
		return;
	out->relayed = peer->via;
	out->superseded = peer->superseded_us;
	/* A ping is already old when it is compared with a busy log. */
	if (out->lag)
		out->lag = out->connected ? peer->lag : next - clamp_t(u64, peer->seq, 1, next);
}

static void describe(const struct paxlog_replica *r, int slot, struct paxlog_member_status *out)
{
	const struct paxlog_roster *roster = &r->machine->roster;
	const struct paxlog_member *member = &roster->members[slot];
	const struct paxlog_config *config = &roster->config;
	const struct paxlog_lease *lease = &r->machine->leases[slot];

	out->id = le64_to_cpu(member->id);
	out->serial = le32_to_cpu(member->serial);
	memcpy(out->name, member->name, sizeof(out->name));
	out->addr = *paxlog_contacts_address(r, member);
	out->duty = member->duty;
	out->fencing = member->id && lease->state == PAXLOG_LEASE_REVOKED;
	out->fenced = member->id && lease->state == PAXLOG_LEASE_FENCED;
	out->watchdog_ms = paxlog_lease_live(lease) ? lease->watchdog_ms : 0;
	out->locks = r->machine->locks.counts[slot];
	out->has_key = paxlog_versions_has_key(r, out->id);
	/* Not while the change that makes it one is still joint. */
	out->voter = config->id[slot] == member->id &&
		     (le16_to_cpu(config->old_voters ?: config->voters) & BIT(slot));
	out->standing = standing(r, member, out->voter);
	out->expires_ms = member->id ? 0 : le64_to_cpu(member->expires_ms);
}

static void describe_members(const struct paxlog_replica *r, struct paxlog_status *status)
{
	const struct paxlog_roster *roster = &r->machine->roster;
	int spare = paxlog_quorum_spare(&r->consensus.config, paxlog_status_connected(r));

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		if (slot == r->slot) {
			describe(r, slot, &status->self);
		} else if (roster->members[slot].serial) {
			describe(r, slot, &status->peers[status->peer_count]);
			describe_link(r, &status->peers[status->peer_count++]);
		}
	}
	status->can_lose = status->quorum ? max(spare, 0) : 0;
	status->changing = memcmp(&r->wanted, &roster->config, sizeof(r->wanted)) != 0;
	status->capacity_max = paxlog_capacity_max(r->machine->room);
	status->used = paxlog_ledger_used(r->machine);
	status->full = r->machine->ledger.full;
	status->fence_paused = r->machine->ledger.fence_paused;
	status->last_token = r->machine->ledger.tokens;
	status->locks = r->machine->locks.count;
	status->locks_max = r->machine->locks_max;
	status->barred = r->holder.barred && status->self.fenced;
	status->rotating = paxlog_roster_rotating(roster);
}

static void describe_progress(const struct paxlog_replica *r, struct paxlog_status *status)
{
	const struct paxlog_catch_up *cu = &r->catch_up;
	u64 tail = paxlog_apply_tail_block(r), meta = r->store.layout.archive_at;

	if (cu->machine) {
		u64 end = max(paxlog_block_of(cu->machine->ledger.next.offset), tail);

		status->catch_up_total = end - tail + 1;
		status->catch_up_done = clamp(cu->written, tail, end) - tail;
	}
	if (!list_empty(&r->scrub.verifying)) {
		u64 end = max(r->store.archive.written, tail);

		status->verify_total = meta + end - tail;
		status->verify_done =
			min(r->scrub.place, meta) + clamp(r->scrub.block, tail, end) - tail;
	}
}

void paxlog_replica_status(const struct paxlog_replica *r, struct paxlog_status *status)
{
	const struct paxlog_super *super = &r->store.super;
	const struct paxlog_log *log = &r->log;

	memset(status, 0, sizeof(*status));
	status->phase = r->phase;
	status->stopped_by = r->stopped_by;
	memcpy(status->cluster_id, super->cluster_id, sizeof(status->cluster_id));
	status->election = le32_to_cpu(super->election);
	status->self.id = r->id;
	status->self.serial = le32_to_cpu(super->serial);
	memcpy(status->self.name, super->name, sizeof(status->self.name));
	status->self.addr = super->contacts[0].contact.addr;
	status->self.standing = PAXLOG_STANDING_JOINING;
	status->self.duty = r->consensus.witness ? PAXLOG_DUTY_WITNESS : PAXLOG_DUTY_VOTER;
	status->self.connected = true;
	status->disk_stalled = r->consensus.disk_stalled;
	status->disk_latency_us = r->store.disk.latency_us;
	status->view = r->view;
	status->tenure = r->holder.tenure;

	if (!r->machine)
		return;

	status->leader = r->consensus.leader;
	status->quorum = status->leader;
	status->term = log->term;
	status->last_index = log->last;
	status->commit_index = log->commit;
	status->applied_index = log->applied;
	status->journal_damaged = paxlog_store_damaged(&r->store);
	status->marking = r->consensus.marking;
	status->repaired_blocks = r->scrub.repaired;
	memcpy(status->settings, r->machine->ledger.settings, sizeof(status->settings));
	if (paxlog_has_state(r))
		describe_members(r, status);
	describe_progress(r, status);
	paxlog_damage_report(r, status);
}
