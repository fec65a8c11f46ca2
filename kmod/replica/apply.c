// SPDX-License-Identifier: GPL-2.0
/* Giving committed entries to the machine, and passing on what that changes. */
#include "replica/internal.h"

static void append_records(struct paxlog_sink *sink, const u8 *records, u32 size, u64 entries)
{
	paxlog_archive_append(&container_of(sink, struct paxlog_replica, sink)->store.archive,
			      records, size, entries);
}

static void machine_changed(struct paxlog_replica *r)
{
	const struct paxlog_roster *roster = &r->machine->roster;
	const u64 *settings = r->machine->ledger.settings;
	struct paxlog_consensus *c = &r->consensus;
	int preferred = paxlog_roster_by_serial(roster, settings[PAXLOG_SETTING_PREFERRED]);

	r->machine_version = le64_to_cpu(roster->version);
	r->changed = true;
	r->slot = paxlog_roster_by_id(roster, r->id);
	c->heartbeat_us = settings[PAXLOG_SETTING_HEARTBEAT_MS] * USEC_PER_MSEC;
	c->election_us = settings[PAXLOG_SETTING_ELECTION_MS] * USEC_PER_MSEC;
	c->preferred = preferred < 0 ? 0 : le64_to_cpu(roster->members[preferred].id);
	c->window_bytes = r->machine->tail_max;
	paxlog_roster_wanted(r->machine, &r->wanted);
	if (paxlog_has_state(r)) {
		paxlog_contacts_refresh(r);
		paxlog_versions_follow_keys(r);
	}
}

void paxlog_apply_adopt(struct paxlog_replica *r, struct paxlog_machine *machine)
{
	paxlog_machine_destroy(r->machine);
	r->machine = machine;
	r->sink.append = append_records;
	r->sink.granted = paxlog_lock_granted;
	r->consensus.applied_config = &machine->roster.config;
	machine_changed(r);
	paxlog_locks_relink(r);
}

void paxlog_apply_view(const struct paxlog_replica *r, struct paxlog_view *view)
{
	const struct paxlog_store *store = &r->store;

	paxlog_ledger_view(r->machine, view);
	if (store->floor.offset > view->first.offset)
		view->first = store->floor;
	view->tail = max(view->tail, store->floor_tail);
	if (view->snapshot.start < view->tail || view->first.seq > view->snapshot.through + 1)
		view->snapshot = (struct paxlog_snapshot){};
}

u64 paxlog_apply_tail_block(const struct paxlog_replica *r)
{
	struct paxlog_view view;

	paxlog_apply_view(r, &view);
	return paxlog_block_of(view.tail);
}

/* The log itself may show that this member was removed, or has run from another disk. */
static void check_standing(struct paxlog_replica *r)
{
	const struct paxlog_roster *roster = &r->machine->roster;
	u32 serial = le32_to_cpu(r->store.super.serial);
	u64 run = r->slot < 0 ? 0 : r->machine->sessions[r->slot].run;

	if (r->slot < 0 && serial <= le32_to_cpu(roster->serials) &&
	    paxlog_roster_by_serial(roster, serial) < 0)
		paxlog_replica_retire(r, PAXLOG_REMOVED);
	else if (paxlog_superseded(r->run, run))
		paxlog_replica_retire(r, PAXLOG_SUPERSEDED);
}

void paxlog_apply_publish(struct paxlog_replica *r)
{
	struct paxlog_view view;

	paxlog_apply_view(r, &view);
	if (memcmp(&view, &r->view, sizeof(view))) {
		r->view = view;
		r->host->publish(r->host, &view);
	}
	check_standing(r);
}

/* Entries stay for as long as a member that is keeping up needs them, within bounds. */
static void release(struct paxlog_replica *r)
{
	u32 entry_max = r->store.layout.entry_max;
	struct paxlog_log *log = &r->log;
	u64 index = log->base.index;

	while (index < log->applied &&
	       paxlog_log_bytes(log, index + 1, log->applied) >=
		       (index < r->consensus.keep ? entry_max / 4 : 8 * entry_max))
		index++;
	paxlog_log_release(log, index);
}

static u32 archive_bytes(const struct paxlog_replica *r, const struct paxlog_entry *entry)
{
	if (paxlog_entry_type(&entry->header) != PAXLOG_ENTRY_BUNDLE)
		return 0;
	return min(le32_to_cpu(entry->header.size), paxlog_bundle_max(r->store.layout.entry_max));
}

bool paxlog_apply_run(struct paxlog_replica *r)
{
	struct paxlog_archive *archive = &r->store.archive;
	struct paxlog_log *log = &r->log;
	bool fits = true;

	while (log->applied < min(log->commit, log->durable) && !r->catch_up.source) {
		const struct paxlog_entry *entry = paxlog_log_slot(log, log->applied + 1)->entry;

		if (paxlog_machine_entry_unknown(entry)) {
			paxlog_replica_halt(r, PAXLOG_UNKNOWN_FORMAT);
			fits = false;
			break;
		}
		if (!paxlog_archive_fits_disk(archive, archive_bytes(r, entry))) {
			paxlog_mark(archive_awaits_checkpoint);
			paxlog_state_reclaim(r);
			break;
		}
		fits = paxlog_archive_fits_memory(archive, archive_bytes(r, entry));
		if (!fits) {
			archive->wanted = paxlog_archive_head(archive);
			break;
		}
		if (!paxlog_machine_apply(r->machine, entry, &r->sink)) {
			paxlog_after(r, PAXLOG_RETRY_US);
			fits = false;
			break;
		}
		log->applied++;
	}
	if (r->machine_version != le64_to_cpu(r->machine->roster.version))
		machine_changed(r);
	release(r);
	return fits;
}
