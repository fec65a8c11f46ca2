/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_MACHINE_INTERNAL_H
#define _PAXLOG_MACHINE_INTERNAL_H

#include "machine/machine.h"

/* One request being applied. */
struct paxlog_call {
	struct paxlog_machine *machine;
	struct paxlog_sink *sink;
	const void *args; /* the fixed part of the body */
	struct paxlog_bytes rest;
	u64 value;
	int slot; /* the origin's */
	u32 *locks_left; /* of those that the bundle declared */
};

static inline u32 paxlog_producers_max(const struct paxlog_machine *machine)
{
	return paxlog_window(machine->entry_max) / 4;
}

static inline u32 paxlog_forgotten_words(const struct paxlog_machine *machine)
{
	return paxlog_window(machine->entry_max) * 8;
}

static inline u32 paxlog_waypoints_max(const struct paxlog_machine *machine)
{
	return max(paxlog_window(machine->entry_max) / 16, 16U);
}

static inline u64 *paxlog_result_slot(const struct paxlog_machine *machine, int slot, u64 number)
{
	u32 window = paxlog_window(machine->entry_max);

	return &machine->results[slot * window + (number & (window - 1))];
}

/* ledger.c */
u64 paxlog_ledger_span(const struct paxlog_ledger *ledger);
/* The span, and what the draft has yet to write. */
u64 paxlog_ledger_claimed(const struct paxlog_ledger *ledger);
bool paxlog_ledger_fits(const struct paxlog_machine *machine, u32 size);
void paxlog_ledger_trim(struct paxlog_machine *machine, struct paxlog_position first);
/* Checks the rest of the body, and counts its records. Returns 0 if it is malformed. */
u32 paxlog_ledger_count(const struct paxlog_call *call, enum paxlog_record_kind kind);
void paxlog_ledger_emit(struct paxlog_call *call, u32 entries);
enum paxlog_result paxlog_do_append(struct paxlog_call *call);
enum paxlog_result paxlog_do_trim(struct paxlog_call *call);
enum paxlog_result paxlog_do_restore(struct paxlog_call *call);

/* producer.c */
enum paxlog_result paxlog_do_append_if(struct paxlog_call *call);

/* retention.c */
void paxlog_retention_note(struct paxlog_machine *machine);
/* Trims what the settings let go; and, for retention by size, until @needed bytes fit. */
void paxlog_retention_run(struct paxlog_machine *machine, u32 needed);
void paxlog_retention_trimmed(struct paxlog_machine *machine);

/* snapshot.c */
void paxlog_snapshot_discard(struct paxlog_ledger *ledger);
enum paxlog_result paxlog_do_snapshot_begin(struct paxlog_call *call);
enum paxlog_result paxlog_do_snapshot_piece(struct paxlog_call *call);
enum paxlog_result paxlog_do_snapshot_commit(struct paxlog_call *call);

/* settings.c */
void paxlog_settings_init(struct paxlog_machine *machine);
bool paxlog_settings_valid(const u64 settings[PAXLOG_SETTINGS]);
enum paxlog_result paxlog_do_set(struct paxlog_call *call);

/* locks.c */
void paxlog_locks_init(struct paxlog_locks *locks);
void paxlog_locks_free(struct paxlog_locks *locks);
/* Makes sure that @count more claims can be added. Returns false without memory. */
bool paxlog_locks_reserve(struct paxlog_locks *locks, u32 count);
/* Adds a claim, or returns NULL if it would have to wait and @flags say not to. */
struct paxlog_claim *paxlog_locks_add(struct paxlog_locks *locks, struct paxlog_bytes name,
				      u64 token, int slot, u32 pid, u8 flags);
void paxlog_locks_drop_member(struct paxlog_locks *locks, int slot, struct paxlog_sink *sink);
bool paxlog_lock_name_valid(struct paxlog_bytes name);
enum paxlog_result paxlog_do_lock(struct paxlog_call *call);
enum paxlog_result paxlog_do_unlock(struct paxlog_call *call);

/* leases.c */
void paxlog_lease_expire(struct paxlog_machine *machine, const struct paxlog_expiry *expiry,
			 struct paxlog_sink *sink);
/* Whether the caller holds lease @number. */
bool paxlog_lease_held(const struct paxlog_call *call, u64 number);
enum paxlog_result paxlog_do_lease_open(struct paxlog_call *call);
enum paxlog_result paxlog_do_lease_arm(struct paxlog_call *call);
enum paxlog_result paxlog_do_fence(struct paxlog_call *call);
enum paxlog_result paxlog_do_fence_pause(struct paxlog_call *call);

/* keys.c */
enum paxlog_result paxlog_do_key_rotate(struct paxlog_call *call);
enum paxlog_result paxlog_do_key_retire(struct paxlog_call *call);

/* roster.c */
void paxlog_roster_changed(struct paxlog_machine *machine);
void paxlog_roster_measure(struct paxlog_machine *machine);
bool paxlog_roster_valid(const struct paxlog_roster *roster, u32 entry_max);
enum paxlog_result paxlog_do_member_add(struct paxlog_call *call);
enum paxlog_result paxlog_do_member_remove(struct paxlog_call *call);
enum paxlog_result paxlog_do_member_replace(struct paxlog_call *call);
enum paxlog_result paxlog_do_member_promote(struct paxlog_call *call);
enum paxlog_result paxlog_do_member_address(struct paxlog_call *call);
enum paxlog_result paxlog_do_member_bind(struct paxlog_call *call);

#endif
