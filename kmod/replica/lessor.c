// SPDX-License-Identifier: GPL-2.0
/*
 * A leader renews leases and waits them out. Renewals are kept only in its memory, so a new leader
 * starts every count again. Each is confirmed by a barrier, which shows both that this member
 * still leads and that it has applied whatever an earlier leader decided.
 */
#include "replica/internal.h"

/* The count for a member's lease, started afresh if the leader, lease or watchdog is new. */
static struct paxlog_lessee *lessee_of(struct paxlog_replica *r, int slot)
{
	const struct paxlog_lease *lease = &r->machine->leases[slot];
	struct paxlog_lessee *lessee = &r->lessees[slot];
	bool fresh = lessee->term != r->log.term || lessee->number != lease->number;

	if (fresh || lessee->watchdog_ms != lease->watchdog_ms)
		lessee->renewed_us = r->now_us;
	if (fresh || lessee->expiry_index <= r->log.applied)
		lessee->expiring = false;
	lessee->term = r->log.term;
	lessee->number = lease->number;
	lessee->watchdog_ms = lease->watchdog_ms;
	return lessee;
}

static void confirmed(struct paxlog_replica *r, struct paxlog_request *request)
{
	struct paxlog_lessee *lessee = container_of(request, struct paxlog_lessee, barrier);
	int slot = lessee - r->lessees;
	const struct paxlog_lease *lease = &r->machine->leases[slot];

	lessee->busy = false;
	if (request->result || !paxlog_leading(r) || lessee->reply_term != r->log.term ||
	    lease->state != PAXLOG_LEASE_HELD || lease->number != lessee->reply.seq ||
	    r->machine->roster.members[slot].leaving || lessee_of(r, slot)->expiring)
		return;
	lessee->renewed_us = r->now_us;
	if (lessee->reply.to == r->id)
		paxlog_holder_on_renewed(r, &lessee->reply);
	else
		paxlog_router_send(r, lessee->reply.to, &lessee->reply);
}

void paxlog_lessor_on_renew(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	int slot = paxlog_roster_by_id(&r->machine->roster, msg->from);
	struct paxlog_lessee *lessee;

	if (!paxlog_leading(r) || slot < 0 || r->lessees[slot].busy)
		return;
	lessee = &r->lessees[slot];
	lessee->busy = true;
	lessee->reply_term = r->log.term;
	lessee->reply = (struct paxlog_msg){
		.type = PAXLOG_MSG_RENEWED,
		.to = msg->from,
		.token = msg->token,
		.seq = msg->seq,
	};
	paxlog_request_own(r, &lessee->barrier, PAXLOG_OP_BARRIER, NULL, 0, confirmed);
}

/*
 * The feeder can check the lease, stall for almost a whole timeout and then feed, so the watchdog
 * counts twice. The margin covers clocks that drift, and the time that a kill takes.
 */
static u64 wait_us(const struct paxlog_lease *lease)
{
	u64 wait_ms = lease->lease_ms + 2 * lease->watchdog_ms;

	return (wait_ms + max(lease->lease_ms / 8, wait_ms / 16)) * USEC_PER_MSEC;
}

/*
 * A leader that is being fenced is about to be reset, and its successor's count would start only
 * then. The lead must not come back, as it would to a preferred member or from another fenced one:
 * no count would ever end.
 */
static void give_way_if_fenced(struct paxlog_replica *r)
{
	const struct paxlog_machine *machine = r->machine;
	struct paxlog_consensus *c = &r->consensus;

	if (r->slot < 0 || machine->leases[r->slot].state != PAXLOG_LEASE_REVOKED ||
	    c->preferred == r->id || r->now_us < c->handover_us)
		return;
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX && !c->successor; slot++)
		if (machine->roster.members[slot].id &&
		    machine->leases[slot].state != PAXLOG_LEASE_REVOKED)
			paxlog_consensus_transfer(c, le64_to_cpu(machine->roster.members[slot].id));
}

void paxlog_lessor_run(struct paxlog_replica *r)
{
	give_way_if_fenced(r);
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		const struct paxlog_lease *lease = &r->machine->leases[slot];
		struct paxlog_expiry expiry = { cpu_to_le64(lease->number),
						cpu_to_le64(lease->watchdog_ms) };
		struct paxlog_lessee *lessee;

		if (!paxlog_lease_live(lease))
			continue;
		lessee = lessee_of(r, slot);
		if (lessee->expiring || !paxlog_due(r, lessee->renewed_us + wait_us(lease)))
			continue;
		lessee->expiring = paxlog_consensus_append(&r->consensus, PAXLOG_ENTRY_EXPIRY,
							   &expiry, sizeof(expiry));
		lessee->expiry_index = r->log.last;
	}
}

static bool lease_is_live(const struct paxlog_machine *machine, u64 number)
{
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		if (machine->leases[slot].number == number)
			return paxlog_lease_live(&machine->leases[slot]);
	return false;
}

/* A revoked lease cannot be disarmed, so it ends only after its watchdog has been waited for. */
void paxlog_fences_run(struct paxlog_replica *r)
{
	struct paxlog_request *request, *next;

	list_for_each_entry_safe(request, next, &r->fences, link)
		if (!lease_is_live(r->machine, request->value))
			paxlog_request_finish(r, request, PAXLOG_OK);
}
