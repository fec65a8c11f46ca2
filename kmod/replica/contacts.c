// SPDX-License-Identifier: GPL-2.0
/*
 * Where the members listen. The superblock has its own list, which follows the roster, so that a
 * member can find the others before it has a state or after it has lost one.
 */
#include "replica/internal.h"

#define CONTACTS (PAXLOG_MEMBERS_MAX + 1)

static int find(const struct paxlog_super *super, __le64 id)
{
	for (int i = 0; id && i < CONTACTS; i++)
		if (super->contacts[i].contact.id == id)
			return i;
	return -1;
}

const struct paxlog_addr *paxlog_contacts_address(const struct paxlog_replica *r,
						  const struct paxlog_member *member)
{
	int i = find(&r->store.super, member->id);

	if (i >= 0 && r->store.super.contacts[i].mended)
		return &r->store.super.contacts[i].contact.addr;
	return &member->addr;
}

void paxlog_contacts_refresh(struct paxlog_replica *r)
{
	struct paxlog_super *super = &r->store.super;
	struct paxlog_disk_contact contacts[CONTACTS] = { super->contacts[0] };

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		const struct paxlog_member *member = &r->machine->roster.members[slot];
		const struct paxlog_addr *addr = paxlog_contacts_address(r, member);

		if (member->id)
			contacts[slot == r->slot ? 0 : slot + 1] = (struct paxlog_disk_contact){
				.contact = { member->id, *addr },
				.mended = memcmp(addr, &member->addr, sizeof(*addr)) != 0,
			};
	}
	memcpy(super->contacts, contacts, sizeof(contacts));
}

enum paxlog_result paxlog_replica_mend_address(struct paxlog_replica *r, const char *name,
					       const struct paxlog_addr *addr)
{
	struct paxlog_super *super = &r->store.super;
	int slot, i = -1;

	if (r->phase != PAXLOG_PHASE_RUNNING)
		return PAXLOG_DOWN;
	slot = paxlog_roster_by_name(&r->machine->roster, name);
	if (!strncmp(name, super->name, sizeof(super->name)))
		i = 0;
	else if (slot >= 0)
		i = find(super, r->machine->roster.members[slot].id);
	else
		return PAXLOG_NO_SUCH_MEMBER;
	if (i < 0 || !memcmp(&super->contacts[i].contact.addr, addr, sizeof(*addr)))
		return PAXLOG_UNCHANGED;

	super->contacts[i].contact.addr = *addr;
	super->contacts[i].mended = true;
	if (paxlog_has_state(r))
		paxlog_contacts_refresh(r);
	r->checkpoint_wanted = true;
	r->changed = true;
	return PAXLOG_OK;
}

u64 paxlog_contacts_next(const struct paxlog_replica *r, u32 *turn)
{
	while (*turn < PAXLOG_MEMBERS_MAX) {
		u64 id = le64_to_cpu(r->store.super.contacts[++*turn].contact.id);

		if (paxlog_router_reaches(r, id))
			return id;
	}
	*turn = 0;
	return 0;
}

u64 paxlog_contacts_cycle(const struct paxlog_replica *r, u32 *turn)
{
	return paxlog_contacts_next(r, turn) ?: paxlog_contacts_next(r, turn);
}

bool paxlog_replica_network(const struct paxlog_replica *r, struct paxlog_network *network)
{
	const struct paxlog_super *super = &r->store.super;

	if (r->phase >= PAXLOG_PHASE_STOPPING ||
	    (r->phase == PAXLOG_PHASE_LOADING && r->start != PAXLOG_START_JOIN))
		return false;
	memset(network, 0, sizeof(*network));
	memcpy(network->cluster_id, super->cluster_id, sizeof(network->cluster_id));
	memcpy(network->key, super->key, sizeof(network->key));
	memcpy(network->old_key, super->old_key, sizeof(network->old_key));
	network->self = super->contacts[0].contact;
	for (int i = 1; i < CONTACTS; i++)
		if (super->contacts[i].contact.id)
			network->peers[network->peer_count++] = super->contacts[i].contact;
	return true;
}
