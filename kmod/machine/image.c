// SPDX-License-Identifier: GPL-2.0
/* The machine as bytes, for checkpoints and transfers. One walk sizes, saves and loads it. */
#include "machine/internal.h"

struct walk {
	struct paxlog_bytes *in; /* when loading */
	u8 *out; /* when saving */
	u32 size;
	bool failed;
};

static void bytes(struct walk *walk, void *data, size_t size)
{
	if (walk->in) {
		const void *saved = paxlog_bytes_take(walk->in, size);

		walk->failed |= !saved;
		if (saved)
			memcpy(data, saved, size);
	} else if (walk->out) {
		memcpy(walk->out + walk->size, data, size);
	}
	walk->size += size;
}

static void words(struct walk *walk, void *data, size_t size)
{
	for (u64 *word = data; size; word++, size -= sizeof(*word)) {
		__le64 saved = cpu_to_le64(*word);

		bytes(walk, &saved, sizeof(saved));
		if (walk->in)
			*word = le64_to_cpu(saved);
	}
}

/* Claims go in order of arrival, which is enough to tell who holds and who waits. */
struct saved_claim {
	__le64 token;
	__le32 pid;
	u8 slot;
	u8 flags;
	u8 name_size;
} __packed;

static void save_claims(struct walk *walk, const struct paxlog_locks *locks)
{
	const struct paxlog_claim *claim;

	list_for_each_entry(claim, &locks->claims, in_order) {
		struct saved_claim saved = {
			.token = cpu_to_le64(claim->token),
			.pid = cpu_to_le32(claim->pid),
			.slot = claim->slot,
			.flags = claim->shared ? PAXLOG_CLAIM_SHARED : 0,
			.name_size = strlen(claim->queue->name),
		};

		bytes(walk, &saved, sizeof(saved));
		bytes(walk, claim->queue->name, saved.name_size);
	}
}

static bool load_claim(struct paxlog_bytes *in, struct paxlog_locks *locks)
{
	const struct saved_claim *saved = paxlog_bytes_take(in, sizeof(*saved));
	struct paxlog_bytes name;

	if (!saved || saved->slot >= PAXLOG_MEMBERS_MAX)
		return false;
	name.size = saved->name_size;
	name.data = paxlog_bytes_take(in, name.size);
	locks->starved = !paxlog_locks_reserve(locks, 1);
	return name.data && paxlog_lock_name_valid(name) && !locks->starved &&
	       paxlog_locks_add(locks, name, le64_to_cpu(saved->token), saved->slot,
				le32_to_cpu(saved->pid), saved->flags);
}

static bool walk_locks(struct walk *walk, struct paxlog_machine *machine)
{
	u64 count = machine->locks.count;

	words(walk, machine->leases, sizeof(machine->leases));
	words(walk, &count, sizeof(count));
	if (!walk->in)
		save_claims(walk, &machine->locks);
	while (machine->locks.count < count)
		if (count > PAXLOG_LOCKS_MAX || !load_claim(walk->in, &machine->locks))
			return false;
	return true;
}

static bool walk_machine(struct walk *walk, struct paxlog_machine *machine)
{
	struct paxlog_ledger *ledger = &machine->ledger;

	bytes(walk, &machine->roster, sizeof(machine->roster));
	words(walk, ledger, sizeof(*ledger));
	words(walk, machine->sessions, sizeof(machine->sessions));
	if (ledger->waypoint_count > paxlog_waypoints_max(machine) ||
	    ledger->producer_count > paxlog_producers_max(machine))
		return false;
	words(walk, machine->waypoints, ledger->waypoint_count * sizeof(*machine->waypoints));
	words(walk, machine->producers, ledger->producer_count * sizeof(*machine->producers));
	if (ledger->forgotten_through)
		words(walk, machine->forgotten, paxlog_forgotten_words(machine) * sizeof(u64));

	/* A member that is sent this state skips its own requests, and learns their fate here. */
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		const struct paxlog_session *session = &machine->sessions[slot];

		if (session->next - session->floor > paxlog_window(machine->entry_max))
			return false;
		for (u64 number = session->floor; number != session->next; number++)
			words(walk, paxlog_result_slot(machine, slot, number), sizeof(u64));
	}
	return walk_locks(walk, machine) && !walk->failed;
}

u32 paxlog_machine_save(const struct paxlog_machine *machine, u8 *out)
{
	struct walk walk = { .out = out };

	walk_machine(&walk, (struct paxlog_machine *)machine);
	return walk.size;
}

static bool ledger_valid(const struct paxlog_machine *machine)
{
	const struct paxlog_ledger *ledger = &machine->ledger;

	for (u32 i = 0; i < ledger->waypoint_count; i++)
		if (machine->waypoints[i].position.offset > ledger->next.offset)
			return false;
	return ledger->first.seq && ledger->first.seq <= ledger->next.seq &&
	       ledger->first.offset <= ledger->next.offset && ledger->next.offset < 1ULL << 62 &&
	       ledger->snapshot.start <= ledger->snapshot.end &&
	       ledger->snapshot.end <= ledger->next.offset &&
	       ledger->draft.start <= ledger->next.offset &&
	       ledger->draft_done <= ledger->draft.size && paxlog_settings_valid(ledger->settings);
}

bool paxlog_machine_image_unknown(struct paxlog_bytes bytes)
{
	const struct paxlog_roster *roster = paxlog_bytes_take(&bytes, sizeof(roster->format));

	return roster && le32_to_cpu(roster->format) != PAXLOG_MACHINE_FORMAT;
}

bool paxlog_machine_load(struct paxlog_machine *machine, struct paxlog_bytes *bytes)
{
	struct walk walk = { .in = bytes };

	if (!walk_machine(&walk, machine) ||
	    !paxlog_roster_valid(&machine->roster, machine->entry_max) || !ledger_valid(machine))
		return false;
	paxlog_roster_measure(machine);
	return true;
}

void paxlog_machine_summarize(const struct paxlog_machine *machine, struct paxlog_summary *summary)
{
	summary->roster = machine->roster;
	for (int i = 0; i < PAXLOG_SETTINGS; i++)
		summary->settings[i] = cpu_to_le64(machine->ledger.settings[i]);
}

bool paxlog_machine_take_summary(struct paxlog_machine *machine,
				 const struct paxlog_summary *summary)
{
	u64 settings[PAXLOG_SETTINGS];

	for (int i = 0; i < PAXLOG_SETTINGS; i++)
		settings[i] = le64_to_cpu(summary->settings[i]);
	if (le64_to_cpu(summary->roster.version) <= le64_to_cpu(machine->roster.version) ||
	    !paxlog_roster_valid(&summary->roster, machine->entry_max) ||
	    !paxlog_settings_valid(settings))
		return false;
	machine->roster = summary->roster;
	memcpy(machine->ledger.settings, settings, sizeof(settings));
	paxlog_roster_measure(machine);
	return true;
}
