// SPDX-License-Identifier: GPL-2.0
/* Which configuration is in force, and the steps by which a leader changes it. */
#include "consensus/internal.h"

static void use(struct paxlog_consensus *c, const struct paxlog_config *config, u64 index)
{
	c->config.witnesses = config->witnesses;
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		if (c->config.id[slot] == config->id[slot])
			continue;
		memset(&c->progress[slot], 0, sizeof(c->progress[slot]));
		if (c->role == PAXLOG_ROLE_LEADER)
			paxlog_leader_admit(c, slot);
	}
	c->config = *config;
	c->config_index = index;
	c->slot = paxlog_config_slot(config, c->id);
}

void paxlog_membership_adopt(struct paxlog_consensus *c, u64 index)
{
	use(c, (const void *)paxlog_log_slot(c->log, index)->entry->data, index);
}

void paxlog_membership_rescan(struct paxlog_consensus *c)
{
	for (u64 index = c->log->intact; index > c->log->applied; index--) {
		const struct paxlog_entry *entry = paxlog_log_slot(c->log, index)->entry;

		if (paxlog_entry_type(&entry->header) == PAXLOG_ENTRY_CONFIG) {
			paxlog_membership_adopt(c, index);
			return;
		}
	}
	use(c, c->applied_config, 0);
}

/* Making it a voter will not hold up commits. */
static bool caught_up(const struct paxlog_consensus *c, int slot)
{
	const struct paxlog_progress *p = &c->progress[slot];

	if ((p->flags & PAXLOG_MSG_UNFIT) || !paxlog_leader_hears(c, slot))
		return false;
	if (paxlog_slot_is_witness(c, slot))
		return true;
	return p->match >= max(c->log->base.index, c->opening) &&
	       paxlog_log_bytes(c->log, p->match, c->log->last) <= c->window_bytes;
}

/* Members that do not vote come and go freely. Returns whether any did. */
static bool change_learners(struct paxlog_config *next, const struct paxlog_config *wanted,
			    int self)
{
	bool changed = false;

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		if (slot == self || (le16_to_cpu(next->voters) & BIT(slot)))
			continue;
		changed |= next->id[slot] != wanted->id[slot];
		next->id[slot] = wanted->id[slot];
		next->witnesses &= ~cpu_to_le16(BIT(slot));
		next->witnesses |= wanted->witnesses & cpu_to_le16(BIT(slot));
	}
	return changed;
}

static bool change_voters(const struct paxlog_consensus *c, struct paxlog_config *next,
			  const struct paxlog_config *wanted)
{
	u16 now = le16_to_cpu(next->voters), voters = now & BIT(c->slot), heard = BIT(c->slot);

	paxlog_for_each_peer(c, slot) {
		if ((now & BIT(slot)) || caught_up(c, slot))
			voters |= BIT(slot);
		if (paxlog_leader_hears(c, slot))
			heard |= BIT(slot);
	}
	voters &= le16_to_cpu(wanted->voters);
	if (!(voters & ~le16_to_cpu(next->witnesses)) || voters == now)
		return false;
	next->old_voters = next->voters;
	next->voters = cpu_to_le16(voters);
	return paxlog_quorum_has(next, heard);
}

void paxlog_consensus_steer(struct paxlog_consensus *c, const struct paxlog_config *wanted)
{
	struct paxlog_config next = c->config;

	/* One change at a time, and none before an earlier leader's have been settled. */
	if (c->config_index > c->log->applied || c->log->applied < c->opening)
		return;
	if (next.old_voters)
		next.old_voters = 0;
	else if (!change_learners(&next, wanted, c->slot) && !change_voters(c, &next, wanted))
		return;
	if (paxlog_config_valid(&next) &&
	    paxlog_consensus_append(c, PAXLOG_ENTRY_CONFIG, &next, sizeof(next)))
		paxlog_membership_adopt(c, c->log->last);
}
