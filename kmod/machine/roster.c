// SPDX-License-Identifier: GPL-2.0
/*
 * The members as the operator wants them. These are ordinary requests, decided once and from any
 * node; the leader then steers consensus toward the result.
 */
#include "machine/internal.h"

#define TOKEN_LIFE_MS (24 * 3600 * 1000ULL)

#define for_each_member(member, roster)                        \
	for (struct paxlog_member *member = (roster)->members; \
	     member < (roster)->members + PAXLOG_MEMBERS_MAX; member++)

static bool staying(const struct paxlog_member *member)
{
	return member->serial && !member->leaving;
}

int paxlog_roster_by_id(const struct paxlog_roster *roster, u64 id)
{
	for (int slot = 0; id && slot < PAXLOG_MEMBERS_MAX; slot++)
		if (le64_to_cpu(roster->members[slot].id) == id)
			return slot;
	return -1;
}

int paxlog_roster_by_serial(const struct paxlog_roster *roster, u32 serial)
{
	for (int slot = 0; serial && slot < PAXLOG_MEMBERS_MAX; slot++)
		if (le32_to_cpu(roster->members[slot].serial) == serial)
			return slot;
	return -1;
}

int paxlog_roster_by_name(const struct paxlog_roster *roster, const char *name)
{
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		if (staying(&roster->members[slot]) &&
		    !strncmp(roster->members[slot].name, name, PAXLOG_NAME_SIZE))
			return slot;
	return -1;
}

/* A member that is leaving follows the log until its lease has ended, so that it can disarm. */
void paxlog_roster_wanted(const struct paxlog_machine *machine, struct paxlog_config *wanted)
{
	memset(wanted, 0, sizeof(*wanted));
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		const struct paxlog_member *member = &machine->roster.members[slot];

		if (!member->id || (member->leaving && !paxlog_lease_live(&machine->leases[slot])))
			continue;
		wanted->id[slot] = member->id;
		if (member->duty != PAXLOG_DUTY_LEARNER && !member->leaving)
			wanted->voters |= cpu_to_le16(BIT(slot));
		if (member->duty == PAXLOG_DUTY_WITNESS)
			wanted->witnesses |= cpu_to_le16(BIT(slot));
	}
}

/* Finds the limits that every member with a copy of the log can meet. */
void paxlog_roster_measure(struct paxlog_machine *machine)
{
	machine->room = U64_MAX;
	machine->tail_max = U32_MAX;
	machine->locks_max = PAXLOG_LOCKS_MAX;
	for_each_member(member, &machine->roster) {
		if (!member->id || member->duty == PAXLOG_DUTY_WITNESS)
			continue;
		machine->room = min(machine->room, le64_to_cpu(member->room));
		machine->tail_max = min(machine->tail_max, le32_to_cpu(member->tail_max));
		machine->locks_max = min(machine->locks_max, le32_to_cpu(member->locks_max));
	}
}

/* Also forgets members that have left, once their locks have been waited out. */
void paxlog_roster_changed(struct paxlog_machine *machine)
{
	u64 *preferred = &machine->ledger.settings[PAXLOG_SETTING_PREFERRED];
	struct paxlog_roster *roster = &machine->roster;

	for_each_member(member, roster)
		if (member->leaving &&
		    !paxlog_lease_live(&machine->leases[member - roster->members]) &&
		    paxlog_config_slot(&roster->config, le64_to_cpu(member->id)) < 0)
			memset(member, 0, sizeof(*member));
	if (paxlog_roster_by_serial(roster, *preferred) < 0)
		*preferred = 0;
	roster->version = cpu_to_le64(le64_to_cpu(roster->version) + 1);
	paxlog_roster_measure(machine);
}

static bool name_valid(const char name[PAXLOG_NAME_SIZE])
{
	return name[0] && !name[PAXLOG_NAME_SIZE - 1];
}

bool paxlog_roster_valid(const struct paxlog_roster *roster, u32 entry_max)
{
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		const struct paxlog_member *member = &roster->members[slot];

		if (member->name[PAXLOG_NAME_SIZE - 1] || member->duty > PAXLOG_DUTY_WITNESS ||
		    (member->id && le32_to_cpu(member->tail_max) < paxlog_bundle_max(entry_max)))
			return false;
	}
	return paxlog_config_valid(&roster->config);
}

static struct paxlog_member *named(const struct paxlog_call *call)
{
	const struct paxlog_op_member *args = call->args;
	int slot = paxlog_roster_by_name(&call->machine->roster, args->name);

	return slot < 0 ? NULL : &call->machine->roster.members[slot];
}

static bool same_address(const struct paxlog_member *member, const struct paxlog_addr *addr)
{
	return !memcmp(&member->addr, addr, sizeof(*addr));
}

static bool address_taken(struct paxlog_roster *roster, const struct paxlog_addr *addr,
			  const struct paxlog_member *except)
{
	for_each_member(member, roster)
		if (member != except && staying(member) && same_address(member, addr))
			return true;
	return false;
}

static u32 count_duty(struct paxlog_roster *roster, enum paxlog_duty duty)
{
	u32 count = 0;

	for_each_member(member, roster)
		count += staying(member) && member->duty == duty;
	return count;
}

static bool voters_full(struct paxlog_roster *roster)
{
	return count_duty(roster, PAXLOG_DUTY_VOTER) + count_duty(roster, PAXLOG_DUTY_WITNESS) ==
	       PAXLOG_VOTERS_MAX;
}

/* Whether anyone but @except could lead. */
static bool other_leader(struct paxlog_roster *roster, const struct paxlog_member *except)
{
	for_each_member(member, roster)
		if (member != except && staying(member) && member->id &&
		    member->duty == PAXLOG_DUTY_VOTER)
			return true;
	return false;
}

static enum paxlog_result done(struct paxlog_call *call, const struct paxlog_member *member,
			       enum paxlog_result result)
{
	call->value = le32_to_cpu(member->serial);
	paxlog_roster_changed(call->machine);
	return result;
}

static void renew(const struct paxlog_machine *machine, struct paxlog_member *member)
{
	member->expires_ms = cpu_to_le64(machine->now_ms + TOKEN_LIFE_MS);
}

/* Returns the new member, or NULL if there is no slot for it. */
static struct paxlog_member *invite(struct paxlog_call *call, const struct paxlog_addr *addr,
				    u8 duty)
{
	struct paxlog_roster *roster = &call->machine->roster;
	const struct paxlog_op_member *args = call->args;

	for_each_member(member, roster) {
		if (member->serial)
			continue;
		roster->serials = cpu_to_le32(le32_to_cpu(roster->serials) + 1);
		member->serial = roster->serials;
		memcpy(member->name, args->name, sizeof(member->name));
		member->addr = *addr;
		member->duty = duty;
		renew(call->machine, member);
		return member;
	}
	return NULL;
}

enum paxlog_result paxlog_do_member_add(struct paxlog_call *call)
{
	struct paxlog_roster *roster = &call->machine->roster;
	const struct paxlog_op_member *args = call->args;
	struct paxlog_member *member = named(call);

	if (!name_valid(args->name) || !args->addr.port || args->duty > PAXLOG_DUTY_WITNESS)
		return PAXLOG_MALFORMED;
	if (member) {
		if (!same_address(member, &args->addr) || member->duty != args->duty)
			return PAXLOG_NAME_TAKEN;
		renew(call->machine, member);
		return done(call, member, PAXLOG_UNCHANGED);
	}
	if (address_taken(roster, &args->addr, NULL))
		return PAXLOG_ADDRESS_TAKEN;
	if (args->duty == PAXLOG_DUTY_WITNESS && count_duty(roster, PAXLOG_DUTY_WITNESS))
		return PAXLOG_SECOND_WITNESS;
	if (args->duty != PAXLOG_DUTY_LEARNER && voters_full(roster))
		return PAXLOG_TOO_MANY_VOTERS;
	member = invite(call, &args->addr, args->duty);
	return member ? done(call, member, PAXLOG_OK) : PAXLOG_TOO_MANY_MEMBERS;
}

enum paxlog_result paxlog_do_member_remove(struct paxlog_call *call)
{
	struct paxlog_member *member = named(call);

	if (!member)
		return PAXLOG_NO_SUCH_MEMBER;
	if (!other_leader(&call->machine->roster, member))
		return PAXLOG_WOULD_LOSE_QUORUM;
	member->leaving = true;
	return done(call, member, PAXLOG_OK);
}

enum paxlog_result paxlog_do_member_replace(struct paxlog_call *call)
{
	struct paxlog_roster *roster = &call->machine->roster;
	const struct paxlog_op_member *args = call->args;
	struct paxlog_member *old = named(call), *member;
	const struct paxlog_addr *addr;

	if (!old)
		return PAXLOG_NO_SUCH_MEMBER;
	addr = args->addr.port ? &args->addr : &old->addr;
	if (!old->id && same_address(old, addr)) {
		renew(call->machine, old);
		return done(call, old, PAXLOG_UNCHANGED);
	}
	if (address_taken(roster, addr, old))
		return PAXLOG_ADDRESS_TAKEN;
	if (!other_leader(roster, old))
		return PAXLOG_WOULD_LOSE_QUORUM;
	member = invite(call, addr, old->duty);
	if (!member)
		return PAXLOG_TOO_MANY_MEMBERS;
	old->leaving = true;
	return done(call, member, PAXLOG_OK);
}

enum paxlog_result paxlog_do_member_promote(struct paxlog_call *call)
{
	struct paxlog_member *member = named(call);

	if (!member)
		return PAXLOG_NO_SUCH_MEMBER;
	if (member->duty == PAXLOG_DUTY_VOTER)
		return done(call, member, PAXLOG_UNCHANGED);
	if (member->duty == PAXLOG_DUTY_WITNESS)
		return PAXLOG_IS_WITNESS;
	if (voters_full(&call->machine->roster))
		return PAXLOG_TOO_MANY_VOTERS;
	member->duty = PAXLOG_DUTY_VOTER;
	return done(call, member, PAXLOG_OK);
}

enum paxlog_result paxlog_do_member_address(struct paxlog_call *call)
{
	const struct paxlog_op_member *args = call->args;
	struct paxlog_member *member = named(call);

	if (!member)
		return PAXLOG_NO_SUCH_MEMBER;
	if (!args->addr.port)
		return PAXLOG_MALFORMED;
	if (same_address(member, &args->addr))
		return done(call, member, PAXLOG_UNCHANGED);
	/* It may be another's for a moment, or two members could never swap. */
	member->addr = args->addr;
	return done(call, member, PAXLOG_OK);
}

/* A token works for one identity only. A wiped disk has a new one, so it cannot vote again. */
enum paxlog_result paxlog_do_member_bind(struct paxlog_call *call)
{
	struct paxlog_machine *machine = call->machine;
	const struct paxlog_op_bind *args = call->args;
	u64 capacity = machine->ledger.settings[PAXLOG_SETTING_CAPACITY];
	int slot = paxlog_roster_by_serial(&machine->roster, le32_to_cpu(args->serial));
	struct paxlog_member *member;

	if (slot < 0 || machine->roster.members[slot].leaving)
		return PAXLOG_TOKEN_REVOKED;
	member = &machine->roster.members[slot];
	call->value = member->duty;
	if (member->id)
		return member->id == args->id ? PAXLOG_UNCHANGED : PAXLOG_TOKEN_USED;

	if (!args->id || paxlog_roster_by_id(&machine->roster, le64_to_cpu(args->id)) >= 0 ||
	    le32_to_cpu(args->tail_max) < paxlog_bundle_max(machine->entry_max))
		return PAXLOG_MALFORMED;
	if (machine->now_ms > le64_to_cpu(member->expires_ms))
		return PAXLOG_TOKEN_EXPIRED;
	if (member->duty != PAXLOG_DUTY_WITNESS &&
	    (le64_to_cpu(args->room) <
		     max(capacity + capacity / 8, paxlog_ledger_claimed(&machine->ledger)) ||
	     le32_to_cpu(args->locks_max) < machine->locks.count))
		return PAXLOG_DEVICE_TOO_SMALL;
	if (args->dry_run)
		return PAXLOG_OK;

	member->id = args->id;
	member->room = args->room;
	member->tail_max = args->tail_max;
	member->locks_max = args->locks_max;
	machine->leases[slot] = (struct paxlog_lease){};
	machine->sessions[slot] = (struct paxlog_session){};
	return done(call, member, PAXLOG_OK);
}
