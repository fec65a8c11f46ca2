// SPDX-License-Identifier: GPL-2.0
/*
 * Which version of the roster each member has on disk, as its pings say. A witness applies no
 * entries, so anyone who is ahead sends it the roster; and the old key is retired only when nobody
 * could still need it.
 */
#include "replica/internal.h"

void paxlog_versions_offer(struct paxlog_replica *r, const struct paxlog_peer *peer)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_ROSTER,
				  .size = sizeof(struct paxlog_summary) };
	const struct paxlog_roster *roster = &r->machine->roster;
	int slot = paxlog_roster_by_id(roster, peer->id);
	struct paxlog_summary *summary;

	if (slot < 0 || roster->members[slot].duty != PAXLOG_DUTY_WITNESS ||
	    peer->version >= le64_to_cpu(roster->version))
		return;
	summary = kvmalloc(sizeof(*summary), GFP_KERNEL | __GFP_NOWARN);
	if (!summary)
		return;
	paxlog_machine_summarize(r->machine, summary);
	msg.data = summary;
	paxlog_router_send(r, peer->id, &msg);
	kvfree_sensitive(summary, sizeof(*summary));
}

void paxlog_versions_receive(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	if (paxlog_machine_image_unknown((struct paxlog_bytes){ msg->data, msg->size })) {
		paxlog_replica_halt(r, PAXLOG_UNKNOWN_FORMAT);
		return;
	}
	if (!r->consensus.witness || msg->size != sizeof(struct paxlog_summary) ||
	    !paxlog_machine_take_summary(r->machine, msg->data))
		return;
	r->checkpoint_wanted = true;
	paxlog_consensus_start(&r->consensus);
}

void paxlog_versions_follow_keys(struct paxlog_replica *r)
{
	const struct paxlog_roster *roster = &r->machine->roster;
	struct paxlog_super *super = &r->store.super;

	if (paxlog_super_has(r, PAXLOG_SUPER_RECOVERING))
		return;
	memcpy(super->key, roster->key, sizeof(super->key));
	memcpy(super->old_key, roster->old_key, sizeof(super->old_key));
	if (r->saving_version < le64_to_cpu(roster->key_version))
		r->checkpoint_wanted = true;
}

bool paxlog_versions_has_key(const struct paxlog_replica *r, u64 id)
{
	const struct paxlog_peer *peer = paxlog_router_find(r, id);
	u64 version = peer ? peer->version : 0;

	return (id == r->id ? r->saved_version : version) >=
	       le64_to_cpu(r->machine->roster.key_version);
}

static void retired(struct paxlog_replica *r, struct paxlog_request *request)
{
	r->retiring = false;
}

void paxlog_versions_run(struct paxlog_replica *r)
{
	const struct paxlog_roster *roster = &r->machine->roster;

	if (!r->store.checkpoint.buffer)
		r->saved_version = r->saving_version;
	if (!paxlog_leading(r) || r->retiring || !paxlog_roster_rotating(roster))
		return;
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		if (roster->members[slot].id &&
		    !paxlog_versions_has_key(r, le64_to_cpu(roster->members[slot].id)))
			return;

	paxlog_mark(key_retired);
	memcpy(r->retirement_key.key, roster->key, sizeof(roster->key));
	r->retiring = true;
	paxlog_request_own(r, &r->retirement, PAXLOG_OP_KEY_RETIRE, &r->retirement_key,
			   sizeof(r->retirement_key), retired);
}
