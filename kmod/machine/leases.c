// SPDX-License-Identifier: GPL-2.0
/*
 * Leases and fences, as far as the log knows them. The machine has no clock: a lease ends only by
 * a leader's expiry entry, and a fence only makes sure that one will come.
 */
#include <linux/xxhash.h>

#include "machine/internal.h"

bool paxlog_lease_held(const struct paxlog_call *call, u64 number)
{
	const struct paxlog_lease *lease = &call->machine->leases[call->slot];

	return lease->state == PAXLOG_LEASE_HELD && lease->number == number;
}

enum paxlog_result paxlog_do_lease_open(struct paxlog_call *call)
{
	struct paxlog_machine *machine = call->machine;
	struct paxlog_lease *lease = &machine->leases[call->slot];
	u64 boot = xxh64(call->args, PAXLOG_BOOT_ID_SIZE, 0);

	if (machine->roster.members[call->slot].leaving)
		return PAXLOG_REMOVED;
	/* Otherwise reloading the module would let a fenced machine feed its watchdog again. */
	if (lease->watchdog_ms && lease->state != PAXLOG_LEASE_HELD && lease->boot == boot)
		return PAXLOG_BARRED;
	if (paxlog_lease_live(lease) && (lease->watchdog_ms || machine->locks.counts[call->slot]))
		return PAXLOG_LEASE_BUSY;

	*lease = (struct paxlog_lease){
		.number = ++machine->ledger.leases,
		.state = PAXLOG_LEASE_HELD,
		.run = machine->sessions[call->slot].run,
		.lease_ms = machine->ledger.settings[PAXLOG_SETTING_LEASE_MS],
		.boot = boot,
	};
	call->value = lease->number;
	return PAXLOG_OK;
}

enum paxlog_result paxlog_do_lease_arm(struct paxlog_call *call)
{
	const struct paxlog_op_lease_arm *args = call->args;

	if (!paxlog_lease_held(call, le64_to_cpu(args->lease)))
		return PAXLOG_LOCK_LOST;
	if (args->watchdog_ms && call->machine->ledger.fence_paused)
		return PAXLOG_FENCE_PAUSED;
	call->machine->leases[call->slot].watchdog_ms = le32_to_cpu(args->watchdog_ms);
	return PAXLOG_OK;
}

void paxlog_lease_expire(struct paxlog_machine *machine, const struct paxlog_expiry *expiry,
			 struct paxlog_sink *sink)
{
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		struct paxlog_lease *lease = &machine->leases[slot];

		if (!paxlog_lease_live(lease) || lease->number != le64_to_cpu(expiry->lease))
			continue;
		/* It was armed after the leader had looked, so there is more to wait for. */
		if (lease->watchdog_ms > le64_to_cpu(expiry->watchdog_ms)) {
			lease->state = PAXLOG_LEASE_REVOKED;
			return;
		}
		paxlog_mark(lease_expired);
		lease->state = lease->watchdog_ms ? PAXLOG_LEASE_FENCED : PAXLOG_LEASE_NONE;
		paxlog_locks_drop_member(&machine->locks, slot, sink);
		if (machine->roster.members[slot].leaving)
			paxlog_roster_changed(machine);
	}
}

/* PAXLOG_QUEUED's value is the lease whose end is to be waited for. */
enum paxlog_result paxlog_do_fence(struct paxlog_call *call)
{
	const struct paxlog_op_member *args = call->args;
	int slot = paxlog_roster_by_name(&call->machine->roster, args->name);
	struct paxlog_lease *lease;

	if (slot < 0)
		return PAXLOG_NO_SUCH_MEMBER;
	if (call->machine->ledger.fence_paused)
		return PAXLOG_FENCE_PAUSED;
	lease = &call->machine->leases[slot];
	if (!lease->watchdog_ms)
		return PAXLOG_NOT_ARMED;
	if (lease->state == PAXLOG_LEASE_FENCED)
		return PAXLOG_OK;
	lease->state = PAXLOG_LEASE_REVOKED;
	call->value = lease->number;
	return PAXLOG_QUEUED;
}

/*
 * A member that has seen the pause feeds its watchdog whatever happens, so it is no longer armed.
 */
enum paxlog_result paxlog_do_fence_pause(struct paxlog_call *call)
{
	const struct paxlog_op_pause *args = call->args;
	struct paxlog_machine *machine = call->machine;

	if (machine->ledger.fence_paused == !!args->paused)
		return PAXLOG_UNCHANGED;
	machine->ledger.fence_paused = !!args->paused;
	for (int slot = 0; args->paused && slot < PAXLOG_MEMBERS_MAX; slot++)
		if (machine->leases[slot].state == PAXLOG_LEASE_HELD)
			machine->leases[slot].watchdog_ms = 0;
	return PAXLOG_OK;
}
