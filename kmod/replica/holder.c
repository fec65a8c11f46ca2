// SPDX-License-Identifier: GPL-2.0
/*
 * Holding a lease. It is opened when first needed and renewed for the rest of the run. It always
 * counts from before the question was asked, so it ends here before any leader can think that it
 * has. One that has lapsed is never taken up again: its holders are being killed.
 */
#include "replica/internal.h"

/* Renewals in one lease. */
#define RENEWALS 8

static const struct paxlog_lease *logged(const struct paxlog_replica *r)
{
	return &r->machine->leases[r->slot];
}

/* From the moment that arming is asked for, the others may count on it. */
static bool may_be_armed(const struct paxlog_replica *r)
{
	const struct paxlog_holder *h = &r->holder;

	if (h->busy && h->request.op == PAXLOG_OP_LEASE_ARM && h->arm.watchdog_ms)
		return true;
	/* Once stopped or removed, this member can no longer learn otherwise. */
	if (r->phase != PAXLOG_PHASE_RUNNING || r->slot < 0)
		return h->tenure.armed;
	return h->tenure.armed && logged(r)->watchdog_ms;
}

static void tell_host(struct paxlog_replica *r)
{
	struct paxlog_holder *h = &r->holder;
	bool armed = may_be_armed(r);

	if (armed == h->tenure.armed && h->until_us == h->tenure.until_us)
		return;
	r->changed |= armed != h->tenure.armed || !h->until_us != !h->tenure.until_us;
	h->tenure.armed = armed;
	h->tenure.until_us = h->until_us;
	r->host->tenure(r->host, &h->tenure);
}

/* Drops a lease that has lapsed or been revoked. Returns whether one is held. */
static bool check_lease(struct paxlog_replica *r)
{
	struct paxlog_holder *h = &r->holder;

	if (!h->number)
		return false;
	if (r->now_us < h->until_us && r->slot >= 0 && logged(r)->number == h->number &&
	    logged(r)->state == PAXLOG_LEASE_HELD)
		return true;
	paxlog_mark(lease_lapsed);
	h->number = 0;
	h->until_us = 0;
	tell_host(r);
	paxlog_locks_lapse(r);
	return false;
}

static void answered(struct paxlog_replica *r, struct paxlog_request *request)
{
	struct paxlog_holder *h = &r->holder;

	h->busy = false;
	r->changed = true;
	if (request->result)
		h->retry_us = paxlog_after(r, r->consensus.election_us);
	if (request->op != PAXLOG_OP_LEASE_OPEN || r->phase != PAXLOG_PHASE_RUNNING)
		return;
	h->barred = request->result == PAXLOG_BARRED;
	if (h->barred || request->result == PAXLOG_REMOVED)
		paxlog_locks_start(r, request->result);
	if (request->result || logged(r)->number != request->value)
		return;
	h->tenure.lease_us = logged(r)->lease_ms * USEC_PER_MSEC;
	if (h->asked_us + h->tenure.lease_us / 2 <= r->now_us)
		return;
	h->number = request->value;
	h->until_us = h->asked_us + h->tenure.lease_us;
	h->renew_us = h->asked_us + h->tenure.lease_us / RENEWALS;
}

static void ask(struct paxlog_replica *r, enum paxlog_op op, const void *body, u32 size)
{
	struct paxlog_holder *h = &r->holder;

	h->busy = true;
	h->asked_us = r->now_us;
	paxlog_request_own(r, &h->request, op, body, size, answered);
}

void paxlog_holder_on_renewed(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	struct paxlog_holder *h = &r->holder;

	/* The token is the time of asking. */
	if (!check_lease(r) || msg->seq != h->number || msg->token > r->now_us)
		return;
	h->until_us = max(h->until_us, msg->token + h->tenure.lease_us);
	h->renew_us = h->until_us - h->tenure.lease_us + h->tenure.lease_us / RENEWALS;
	tell_host(r);
}

static void renew(struct paxlog_replica *r)
{
	struct paxlog_holder *h = &r->holder;
	struct paxlog_msg msg = {
		.type = PAXLOG_MSG_RENEW,
		.from = r->id,
		.token = r->now_us,
		.seq = h->number,
	};

	paxlog_due(r, h->until_us);
	if (!r->consensus.leader || !paxlog_due(r, h->renew_us))
		return;
	h->renew_us = paxlog_after(r, min_t(u64, r->consensus.election_us,
					    h->tenure.lease_us / RENEWALS));
	if (paxlog_leading(r))
		paxlog_lessor_on_renew(r, &msg);
	else
		paxlog_router_send(r, r->consensus.leader, &msg);
}

/* A new lease is also how a member that was fenced shows that it is back. */
static bool wants_lease(const struct paxlog_replica *r)
{
	const struct paxlog_holder *h = &r->holder;

	return !h->barred &&
	       (h->watchdog_ms || !list_empty(&h->new_locks) || logged(r)->watchdog_ms);
}

/*
 * The lease time is fixed, so a new setting needs a new lease. That waits until this one is idle.
 */
static bool outdated(const struct paxlog_replica *r)
{
	const struct paxlog_holder *h = &r->holder;

	return logged(r)->lease_ms != r->machine->ledger.settings[PAXLOG_SETTING_LEASE_MS] &&
	       !h->busy && !h->tenure.armed && list_empty(&h->locks);
}

/* A member that is being removed loses its lease, which must not reset it. */
static u32 wanted_watchdog_ms(const struct paxlog_replica *r)
{
	if (r->slot < 0 || r->machine->roster.members[r->slot].leaving ||
	    r->machine->ledger.fence_paused)
		return 0;
	return r->holder.watchdog_ms;
}

void paxlog_holder_run(struct paxlog_replica *r)
{
	struct paxlog_holder *h = &r->holder;
	u32 watchdog_ms = wanted_watchdog_ms(r);

	if (check_lease(r) && outdated(r))
		h->until_us = 0;
	if (!check_lease(r)) {
		if (r->slot >= 0 && r->consensus.leader && !h->busy && wants_lease(r) &&
		    paxlog_due(r, h->retry_us))
			ask(r, PAXLOG_OP_LEASE_OPEN, &h->open, sizeof(h->open));
		tell_host(r);
		return;
	}
	if (!h->busy && logged(r)->watchdog_ms != watchdog_ms && paxlog_due(r, h->retry_us)) {
		h->arm.lease = cpu_to_le64(h->number);
		h->arm.watchdog_ms = cpu_to_le32(watchdog_ms);
		ask(r, PAXLOG_OP_LEASE_ARM, &h->arm, sizeof(h->arm));
	}
	tell_host(r);
	paxlog_locks_start(r, PAXLOG_OK);
	renew(r);
}

void paxlog_replica_arm(struct paxlog_replica *r, u32 watchdog_ms)
{
	r->holder.watchdog_ms = watchdog_ms;
}
