// SPDX-License-Identifier: GPL-2.0
/*
 * Retention by size and age. The machine cannot read the archive, so it notes waypoints as it
 * appends, and trims only to those. It keeps a little more than it was asked to, never less,
 * unless an append needs the space.
 */
#include "machine/internal.h"

/* Waypoints within what is retained. */
#define STEPS 64

static struct paxlog_waypoint head(const struct paxlog_ledger *ledger)
{
	return (struct paxlog_waypoint){ ledger->next, ledger->appended_ms };
}

static struct paxlog_waypoint oldest(const struct paxlog_machine *machine)
{
	return machine->ledger.waypoint_count ? machine->waypoints[0] : head(&machine->ledger);
}

void paxlog_retention_note(struct paxlog_machine *machine)
{
	struct paxlog_ledger *ledger = &machine->ledger;
	u64 bytes = ledger->settings[PAXLOG_SETTING_RETAIN_BYTES];
	u64 age_ms = ledger->settings[PAXLOG_SETTING_RETAIN_MS];
	struct paxlog_waypoint last = { ledger->first };
	u32 count = ledger->waypoint_count;

	if (count)
		last = machine->waypoints[count - 1];
	if (!bytes || bytes > ledger->settings[PAXLOG_SETTING_CAPACITY])
		bytes = ledger->settings[PAXLOG_SETTING_CAPACITY];
	if (ledger->next.seq == last.position.seq ||
	    (ledger->next.offset - last.position.offset < bytes / STEPS &&
	     (!age_ms || machine->now_ms < last.time_ms + age_ms / STEPS)))
		return;

	if (count == paxlog_waypoints_max(machine)) {
		count /= 2;
		for (u32 i = 0; i < count; i++)
			machine->waypoints[i] = machine->waypoints[2 * i + 1];
	}
	machine->waypoints[count] = head(ledger);
	ledger->waypoint_count = count + 1;
}

void paxlog_retention_trimmed(struct paxlog_machine *machine)
{
	struct paxlog_ledger *ledger = &machine->ledger;
	u32 gone = 0;

	while (gone < ledger->waypoint_count &&
	       machine->waypoints[gone].position.seq <= ledger->first.seq)
		gone++;
	ledger->waypoint_count -= gone;
	memmove(machine->waypoints, machine->waypoints + gone,
		ledger->waypoint_count * sizeof(*machine->waypoints));
}

/* Retention never passes the snapshot, nor one that is being saved. */
static bool may_trim(const struct paxlog_ledger *ledger, u64 seq)
{
	return seq > ledger->first.seq &&
	       (!ledger->snapshot.end || seq <= ledger->snapshot.through + 1) &&
	       (!ledger->draft_ticket || seq <= ledger->draft.through + 1);
}

u64 paxlog_retention_due_ms(const struct paxlog_machine *machine)
{
	u64 age_ms = machine->ledger.settings[PAXLOG_SETTING_RETAIN_MS];
	struct paxlog_waypoint next = oldest(machine);

	if (!age_ms || !may_trim(&machine->ledger, next.position.seq))
		return U64_MAX;
	return next.time_ms + age_ms;
}

void paxlog_retention_run(struct paxlog_machine *machine, u32 needed)
{
	const struct paxlog_ledger *ledger = &machine->ledger;
	u64 bytes = ledger->settings[PAXLOG_SETTING_RETAIN_BYTES];

	/* Nothing is dropped for an append that could never fit. */
	if (needed > ledger->settings[PAXLOG_SETTING_CAPACITY])
		return;
	for (;;) {
		struct paxlog_position next = oldest(machine).position;
		bool too_large = bytes && (ledger->next.offset - next.offset >= bytes ||
					   (needed && !paxlog_ledger_fits(machine, needed)));

		if (!may_trim(ledger, next.seq) ||
		    (!too_large && machine->now_ms < paxlog_retention_due_ms(machine)))
			return;
		paxlog_mark(retention_trimmed);
		paxlog_ledger_trim(machine, next);
	}
}
