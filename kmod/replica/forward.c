// SPDX-License-Identifier: GPL-2.0
/*
 * Getting requests into the log exactly once.
 *
 * The origin numbers its requests, packs them into bundles, and sends each bundle to every new
 * leader until it has applied it itself. The machine takes a bundle only once. No leader ever
 * reports a result, so none can report a wrong one.
 */
#include "replica/internal.h"

#define DEPTH_MAX 4U
#define RESEND_SHIFT_MAX 3U

struct bundle {
	struct list_head link;
	struct list_head requests; /* those that are still waited for */
	u64 first;
	u64 end;
	u64 packed_us;
	u32 size;
	u8 data[];
};

static u32 entry_max(const struct paxlog_replica *r)
{
	return r->store.layout.entry_max;
}

static void drop_queue(struct paxlog_forward *f)
{
	struct paxlog_entry *entry, *next;

	list_for_each_entry_safe(entry, next, &f->queue, link)
		paxlog_buffer_free(entry);
	INIT_LIST_HEAD(&f->queue);
	f->queue_bytes = 0;
}

/* A leader follows each session as the machine will, to keep repeats out of the log. */
static void take_in(struct paxlog_replica *r, u64 origin, const void *data, u32 size)
{
	const struct paxlog_bundle_header *sent = paxlog_bundle_check(entry_max(r), data, size);
	int slot = paxlog_roster_by_id(&r->machine->roster, origin);
	struct paxlog_forward *f = &r->forward;
	struct paxlog_bundle_header *bundle;
	struct paxlog_intake *intake;
	struct paxlog_entry *entry;

	if (f->queue_term != r->log.term) {
		f->queue_term = r->log.term;
		drop_queue(f);
		memset(f->intakes, 0, sizeof(f->intakes));
	}
	if (!sent || le64_to_cpu(sent->origin) != origin || slot < 0 ||
	    f->queue_bytes > 16 * entry_max(r))
		return;
	intake = &f->intakes[slot];
	if (intake->id != origin)
		*intake = (struct paxlog_intake){ .id = origin };
	entry = paxlog_entry_create(PAXLOG_ENTRY_BUNDLE, data, size);
	if (!entry || !paxlog_session_admit(&intake->session, sent)) {
		paxlog_buffer_free(entry);
		return;
	}
	/* The floor may have come in a bundle that was not taken. */
	bundle = (void *)entry->data;
	bundle->floor = cpu_to_le64(intake->session.floor);
	list_add_tail(&entry->link, &f->queue);
	f->queue_bytes += size;
}

void paxlog_forward_receive(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	if (paxlog_leading(r))
		take_in(r, msg->from, msg->data, msg->size);
}

u64 paxlog_forward_taken(const struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	const struct paxlog_forward *f = &r->forward;

	if (!paxlog_leading(r) || f->queue_term != r->log.term)
		return 0;
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		if (f->intakes[slot].id == msg->from && f->intakes[slot].session.run == msg->run)
			return f->intakes[slot].session.next;
	return 0;
}

static void propose(struct paxlog_replica *r)
{
	struct paxlog_forward *f = &r->forward;
	struct paxlog_entry *entry, *next;

	if (!paxlog_leading(r) || f->queue_term != r->log.term) {
		drop_queue(f);
		return;
	}
	list_for_each_entry_safe(entry, next, &f->queue, link) {
		const struct paxlog_bundle_header *bundle = (const void *)entry->data;

		if (!paxlog_consensus_propose(&r->consensus, entry, le64_to_cpu(bundle->origin)))
			return;
		list_del(&entry->link);
		f->queue_bytes -= le32_to_cpu(entry->header.size);
	}
}

static u64 floor_of(const struct paxlog_forward *f)
{
	if (list_empty(&f->bundles))
		return f->next_number;
	return list_first_entry(&f->bundles, struct bundle, link)->first;
}

/* How many of the waiting requests make the next bundle, and its size. */
static u32 measure(struct paxlog_replica *r, u32 *size)
{
	struct paxlog_forward *f = &r->forward;
	u32 room = paxlog_window(entry_max(r)) - (f->next_number - floor_of(f)), count = 0;
	struct paxlog_request *request, *next;

	*size = sizeof(struct paxlog_bundle_header);
	list_for_each_entry_safe(request, next, &f->waiting, link) {
		u32 more = sizeof(struct paxlog_request_header) + request->size;

		if (request->size > paxlog_body_max(entry_max(r))) {
			f->waiting_bytes -= request->size;
			paxlog_request_finish(r, request, PAXLOG_MALFORMED);
			continue;
		}
		if (count == room || (count && *size + more > entry_max(r) / 4))
			break;
		*size += more;
		count++;
	}
	return count;
}

static bool pack(struct paxlog_replica *r)
{
	struct paxlog_forward *f = &r->forward;
	u32 size, count = measure(r, &size), locks = 0;
	struct bundle *bundle;
	u8 *out;

	if (!count)
		return false;
	bundle = paxlog_buffer_alloc(sizeof(*bundle) + size);
	if (!bundle) {
		paxlog_after(r, PAXLOG_RETRY_US);
		return false;
	}
	INIT_LIST_HEAD(&bundle->requests);
	bundle->first = f->next_number;
	bundle->end = f->next_number + count;
	bundle->packed_us = r->now_us;
	bundle->size = size;
	*(struct paxlog_bundle_header *)bundle->data = (struct paxlog_bundle_header){
		.origin = cpu_to_le64(r->id),
		.run = cpu_to_le64(r->run),
		.first = cpu_to_le64(bundle->first),
		.count = cpu_to_le32(count),
	};

	for (out = bundle->data + sizeof(struct paxlog_bundle_header); count--;) {
		struct paxlog_request *request =
			list_first_entry(&f->waiting, struct paxlog_request, link);
		struct paxlog_request_header *header = (void *)out;

		header->word = cpu_to_le32((u32)request->op << 24 | request->size);
		out += sizeof(*header);
		if (request->size)
			memcpy(out, request->body, request->size);
		out += request->size;
		request->number = f->next_number++;
		locks += request->op == PAXLOG_OP_LOCK;
		f->waiting_bytes -= request->size;
		list_move_tail(&request->link, &bundle->requests);
	}
	((struct paxlog_bundle_header *)bundle->data)->locks = cpu_to_le32(locks);
	list_add_tail(&bundle->link, &f->bundles);
	f->bundle_count++;
	f->bundle_bytes += size;
	return true;
}

/*
 * With this many bundles undecided, small requests gather for the next. Disks take one write at a
 * time, so a further bundle gains nothing unless most of its trip is spent on the network.
 */
static u32 depth(const struct paxlog_replica *r)
{
	u32 bundles = 1;

	while (bundles < DEPTH_MAX &&
	       r->forward.trip_us > 2 * (bundles + 1) * r->store.disk.latency_us)
		bundles++;
	return bundles;
}

u32 paxlog_replica_patience(const struct paxlog_replica *r)
{
	const struct paxlog_forward *f = &r->forward;
	u32 enough = entry_max(r) / 16;

	if (f->bundle_count < depth(r) || f->waiting_bytes >= enough)
		return 0;
	return enough - f->waiting_bytes;
}

static bool worth_packing(const struct paxlog_replica *r)
{
	const struct paxlog_forward *f = &r->forward;

	return !list_empty(&f->waiting) && f->bundle_bytes < 4 * entry_max(r) &&
	       !paxlog_replica_patience(r);
}

static void wait_to_resend(struct paxlog_replica *r)
{
	r->forward.resend_us = r->now_us + (2 * r->consensus.election_us << r->forward.resends);
}

void paxlog_forward_resend(struct paxlog_replica *r)
{
	r->forward.sent_through = 0;
}

/* The oldest bundle is late. The leader takes none after one that it lacks. */
static void resend_if_lost(struct paxlog_replica *r)
{
	struct paxlog_forward *f = &r->forward;

	if (!paxlog_leading(r)) {
		const struct paxlog_peer *leader = paxlog_router_find(r, r->consensus.leader);

		if (!paxlog_router_drained(r, leader->id, f->resend_us))
			return;
		if (leader->taken > floor_of(f)) {
			wait_to_resend(r);
			return;
		}
	}
	f->resends = min(f->resends + 1, RESEND_SHIFT_MAX);
	paxlog_forward_resend(r);
}

static void send_bundles(struct paxlog_replica *r)
{
	struct paxlog_forward *f = &r->forward;
	struct bundle *bundle;

	if (f->sent_through <= floor_of(f))
		wait_to_resend(r);
	list_for_each_entry(bundle, &f->bundles, link) {
		struct paxlog_msg msg = {
			.type = PAXLOG_MSG_FORWARD,
			.data = bundle->data,
			.size = bundle->size,
		};

		if (bundle->first < f->sent_through)
			continue;
		((struct paxlog_bundle_header *)bundle->data)->floor = cpu_to_le64(floor_of(f));
		if (paxlog_leading(r))
			take_in(r, r->id, msg.data, msg.size);
		else
			paxlog_router_send(r, r->consensus.leader, &msg);
	}
	f->sent_through = f->next_number;
}

static void free_bundle(struct paxlog_forward *f, struct bundle *bundle)
{
	f->bundle_count--;
	f->bundle_bytes -= bundle->size;
	list_del(&bundle->link);
	paxlog_buffer_free(bundle);
}

/* Finishes what has been applied, and gives up bundles that nobody waits for any more. */
void paxlog_forward_collect(struct paxlog_replica *r)
{
	struct paxlog_forward *f = &r->forward;
	struct bundle *bundle, *later;

	if (r->slot < 0)
		return;
	list_for_each_entry_safe(bundle, later, &f->bundles, link) {
		const struct paxlog_session *session = &r->machine->sessions[r->slot];
		struct paxlog_request *request, *next;

		if (session->run == r->run && session->next >= bundle->end) {
			list_for_each_entry_safe(request, next, &bundle->requests, link)
				paxlog_request_finish(r, request,
						      paxlog_machine_result(r->machine, r->slot,
									    request->number,
									    &request->value));
			f->trip_us = (7 * f->trip_us + r->now_us - bundle->packed_us) / 8;
			f->resends = 0;
			wait_to_resend(r);
		}
		if (!list_empty(&bundle->requests))
			return;
		free_bundle(f, bundle);
	}
}

/* A request is packed only when it can be sent, so one that is still waiting has gone nowhere. */
void paxlog_forward_expire(struct paxlog_replica *r, u64 time_us, enum paxlog_result why)
{
	struct paxlog_forward *f = &r->forward;
	struct bundle *bundle;

	paxlog_forward_collect(r);
	list_for_each_entry(bundle, &f->bundles, link)
		paxlog_requests_expire(r, &bundle->requests, time_us, PAXLOG_UNKNOWN);
	f->waiting_bytes -= paxlog_requests_expire(r, &f->waiting, time_us, why);
}

void paxlog_forward_run(struct paxlog_replica *r)
{
	struct paxlog_forward *f = &r->forward;

	if (r->slot < 0)
		return;
	if (paxlog_leading(r) || paxlog_router_reaches(r, r->consensus.leader)) {
		if (f->term != r->log.term) {
			f->term = r->log.term;
			paxlog_forward_resend(r);
		} else if (f->bundle_count && r->now_us >= f->resend_us) {
			resend_if_lost(r);
		}
		while (worth_packing(r) && pack(r))
			;
		if (f->sent_through != f->next_number)
			send_bundles(r);
		if (f->bundle_count)
			paxlog_due(r, f->resend_us);
	}
	propose(r);
}

void paxlog_forward_free(struct paxlog_replica *r)
{
	struct bundle *bundle, *next;

	list_for_each_entry_safe(bundle, next, &r->forward.bundles, link)
		free_bundle(&r->forward, bundle);
	drop_queue(&r->forward);
}
