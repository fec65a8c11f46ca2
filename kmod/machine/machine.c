// SPDX-License-Identifier: GPL-2.0
/* Applying entries: each member's requests once and in order, with their results kept. */
#include "machine/internal.h"

#define RESULT_SHIFT 56

static const struct {
	enum paxlog_result (*apply)(struct paxlog_call *call);
	u32 args_size;
} ops[] = {
	[PAXLOG_OP_APPEND] = { paxlog_do_append, 0 },
	[PAXLOG_OP_APPEND_IF] = { paxlog_do_append_if, sizeof(struct paxlog_op_condition) },
	[PAXLOG_OP_TRIM] = { paxlog_do_trim, sizeof(struct paxlog_op_trim) },
	[PAXLOG_OP_SNAPSHOT_BEGIN] = { paxlog_do_snapshot_begin,
				       sizeof(struct paxlog_op_snapshot_begin) },
	[PAXLOG_OP_SNAPSHOT_PIECE] = { paxlog_do_snapshot_piece,
				       sizeof(struct paxlog_op_snapshot_piece) },
	[PAXLOG_OP_SNAPSHOT_COMMIT] = { paxlog_do_snapshot_commit,
					sizeof(struct paxlog_op_snapshot_piece) },
	[PAXLOG_OP_SET] = { paxlog_do_set, sizeof(struct paxlog_op_set) },
	[PAXLOG_OP_MEMBER_ADD] = { paxlog_do_member_add, sizeof(struct paxlog_op_member) },
	[PAXLOG_OP_MEMBER_REMOVE] = { paxlog_do_member_remove, sizeof(struct paxlog_op_member) },
	[PAXLOG_OP_MEMBER_REPLACE] = { paxlog_do_member_replace, sizeof(struct paxlog_op_member) },
	[PAXLOG_OP_MEMBER_PROMOTE] = { paxlog_do_member_promote, sizeof(struct paxlog_op_member) },
	[PAXLOG_OP_MEMBER_ADDRESS] = { paxlog_do_member_address, sizeof(struct paxlog_op_member) },
	[PAXLOG_OP_MEMBER_BIND] = { paxlog_do_member_bind, sizeof(struct paxlog_op_bind) },
	[PAXLOG_OP_KEY_ROTATE] = { paxlog_do_key_rotate, sizeof(struct paxlog_op_key) },
	[PAXLOG_OP_KEY_RETIRE] = { paxlog_do_key_retire, sizeof(struct paxlog_op_key) },
	[PAXLOG_OP_RESTORE] = { paxlog_do_restore, sizeof(struct paxlog_op_restore) },
	[PAXLOG_OP_FENCE] = { paxlog_do_fence, sizeof(struct paxlog_op_member) },
	[PAXLOG_OP_FENCE_PAUSE] = { paxlog_do_fence_pause, sizeof(struct paxlog_op_pause) },
	[PAXLOG_OP_LEASE_OPEN] = { paxlog_do_lease_open, sizeof(struct paxlog_op_lease_open) },
	[PAXLOG_OP_LEASE_ARM] = { paxlog_do_lease_arm, sizeof(struct paxlog_op_lease_arm) },
	[PAXLOG_OP_LOCK] = { paxlog_do_lock, sizeof(struct paxlog_op_lock) },
	[PAXLOG_OP_UNLOCK] = { paxlog_do_unlock, sizeof(struct paxlog_op_unlock) },
};

static void *table(size_t count, size_t size)
{
	return kvcalloc(count, size, GFP_KERNEL | __GFP_NOWARN);
}

/* A request never allocates, so it cannot fail on one member and not on another. */
struct paxlog_machine *paxlog_machine_create(u32 entry_max, u64 seed)
{
	struct paxlog_machine *machine = table(1, sizeof(*machine));

	if (!machine)
		return NULL;
	machine->entry_max = entry_max;
	paxlog_locks_init(&machine->locks);
	machine->locks.seed = seed;
	machine->results =
		table((size_t)PAXLOG_MEMBERS_MAX * paxlog_window(entry_max), sizeof(u64));
	machine->waypoints = table(paxlog_waypoints_max(machine), sizeof(*machine->waypoints));
	machine->producers = table(paxlog_producers_max(machine), sizeof(*machine->producers));
	machine->forgotten = table(paxlog_forgotten_words(machine), sizeof(u64));
	if (!machine->results || !machine->waypoints || !machine->producers ||
	    !machine->forgotten) {
		paxlog_machine_destroy(machine);
		return NULL;
	}
	machine->roster.format = cpu_to_le32(PAXLOG_MACHINE_FORMAT);
	machine->ledger.first.seq = 1;
	machine->ledger.next.seq = 1;
	paxlog_settings_init(machine);
	return machine;
}

void paxlog_machine_destroy(struct paxlog_machine *machine)
{
	if (!machine)
		return;
	paxlog_locks_free(&machine->locks);
	kvfree(machine->results);
	kvfree(machine->waypoints);
	kvfree(machine->producers);
	kvfree(machine->forgotten);
	kvfree_sensitive(machine, sizeof(*machine));
}

void paxlog_machine_found(struct paxlog_machine *machine, const struct paxlog_member *founder,
			  const u8 key[PAXLOG_KEY_SIZE])
{
	u64 *capacity = &machine->ledger.settings[PAXLOG_SETTING_CAPACITY];
	struct paxlog_roster *roster = &machine->roster;

	if (!roster->serials) {
		roster->serials = founder->serial;
		*capacity = paxlog_capacity_max(le64_to_cpu(founder->room));
	}
	memset(roster->members, 0, sizeof(roster->members));
	memset(machine->sessions, 0, sizeof(machine->sessions));
	memset(machine->leases, 0, sizeof(machine->leases));
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		paxlog_locks_drop_member(&machine->locks, slot, NULL);
	roster->members[0] = *founder;
	memcpy(roster->key, key, sizeof(roster->key));
	memcpy(roster->old_key, key, sizeof(roster->old_key));
	paxlog_roster_wanted(machine, &roster->config);
	paxlog_roster_changed(machine);
}

void paxlog_machine_skip_tokens(struct paxlog_machine *machine, u64 now_ms)
{
	u64 *tokens = &machine->ledger.tokens;

	*tokens = min(max(*tokens + (1ULL << 32), now_ms * USEC_PER_MSEC), 1ULL << 55);
}

static bool take_request(struct paxlog_bytes *bytes, u8 *op, struct paxlog_bytes *body)
{
	const struct paxlog_request_header *header = paxlog_bytes_take(bytes, sizeof(*header));

	if (!header)
		return false;
	*op = le32_to_cpu(header->word) >> 24;
	body->size = le32_to_cpu(header->word) & 0xffffff;
	body->data = paxlog_bytes_take(bytes, body->size);
	return body->data;
}

const struct paxlog_bundle_header *paxlog_bundle_check(u32 entry_max, const void *data, u32 size)
{
	struct paxlog_bytes bytes = { data, size };
	const struct paxlog_bundle_header *bundle = paxlog_bytes_take(&bytes, sizeof(*bundle));
	u32 window = paxlog_window(entry_max), count;
	u64 floor, first;

	if (!bundle || size > paxlog_bundle_max(entry_max) - sizeof(struct paxlog_entry_header))
		return NULL;
	floor = le64_to_cpu(bundle->floor);
	first = le64_to_cpu(bundle->first);
	count = le32_to_cpu(bundle->count);
	return count && count <= window && le32_to_cpu(bundle->locks) <= count && floor <= first &&
			       first - floor <= window - count && first < 1ULL << 63 ?
		       bundle :
		       NULL;
}

/*
 * A bare high-water mark would not do: if request n is lost and n + 1 applied, the resent n would
 * be dropped. Only the floor may skip a request.
 */
bool paxlog_session_admit(struct paxlog_session *session, const struct paxlog_bundle_header *bundle)
{
	u64 run = le64_to_cpu(bundle->run);

	if (paxlog_starts_of(run) > paxlog_starts_of(session->run))
		*session = (struct paxlog_session){ .run = run };
	if (run != session->run)
		return false;
	session->floor = max(session->floor, le64_to_cpu(bundle->floor));
	session->next = max(session->next, session->floor);
	if (le64_to_cpu(bundle->first) != session->next)
		return false;
	session->next += le32_to_cpu(bundle->count);
	return true;
}

static bool op_known(u8 op)
{
	return op < ARRAY_SIZE(ops) && ops[op].apply;
}

/* Looks at every request first, so that a bundle is applied whole or not at all. */
bool paxlog_machine_entry_unknown(const struct paxlog_entry *entry)
{
	struct paxlog_bytes bytes = { entry->data, le32_to_cpu(entry->header.size) }, body;
	u8 op;

	if (paxlog_entry_type(&entry->header) != PAXLOG_ENTRY_BUNDLE)
		return le32_to_cpu(entry->header.type) > PAXLOG_ENTRY_EXPIRY;
	if (!paxlog_bytes_take(&bytes, sizeof(struct paxlog_bundle_header)))
		return false;
	while (take_request(&bytes, &op, &body))
		if (!op_known(op))
			return true;
	return false;
}

static enum paxlog_result apply_request(struct paxlog_call *call, struct paxlog_bytes *bytes)
{
	u8 op;

	if (!take_request(bytes, &op, &call->rest) || !op_known(op))
		return PAXLOG_MALFORMED;
	call->args = paxlog_bytes_take(&call->rest, ops[op].args_size);
	return call->args ? ops[op].apply(call) : PAXLOG_MALFORMED;
}

static bool apply_bundle(struct paxlog_machine *machine, const struct paxlog_entry *entry,
			 struct paxlog_sink *sink)
{
	struct paxlog_bytes bytes = { entry->data, le32_to_cpu(entry->header.size) };
	const struct paxlog_bundle_header *bundle;
	u64 number, end;
	u32 locks;
	int slot;

	bundle = paxlog_bundle_check(machine->entry_max, bytes.data, bytes.size);
	locks = bundle ? le32_to_cpu(bundle->locks) : 0;
	if (locks && !paxlog_locks_reserve(&machine->locks, locks))
		return false;
	slot = bundle ? paxlog_roster_by_id(&machine->roster, le64_to_cpu(bundle->origin)) : -1;
	if (slot < 0 || !paxlog_session_admit(&machine->sessions[slot], bundle)) {
		paxlog_mark(bundle_dropped);
		return true;
	}
	paxlog_bytes_take(&bytes, sizeof(*bundle));
	end = machine->sessions[slot].next;
	for (number = le64_to_cpu(bundle->first); number < end; number++) {
		struct paxlog_call call = {
			.machine = machine,
			.sink = sink,
			.slot = slot,
			.locks_left = &locks,
		};
		u64 result = apply_request(&call, &bytes);

		*paxlog_result_slot(machine, slot, number) = result << RESULT_SHIFT | call.value;
	}
	return true;
}

enum paxlog_result paxlog_machine_result(const struct paxlog_machine *machine, int slot, u64 number,
					 u64 *value)
{
	u64 word = *paxlog_result_slot(machine, slot, number);

	*value = word & ((1ULL << RESULT_SHIFT) - 1);
	return word >> RESULT_SHIFT < PAXLOG_RESULTS ? word >> RESULT_SHIFT : PAXLOG_UNKNOWN;
}

bool paxlog_machine_apply(struct paxlog_machine *machine, const struct paxlog_entry *entry,
			  struct paxlog_sink *sink)
{
	machine->now_ms = le64_to_cpu(entry->header.time_ms);
	if (paxlog_entry_type(&entry->header) == PAXLOG_ENTRY_BUNDLE) {
		if (!apply_bundle(machine, entry, sink))
			return false;
	} else if (paxlog_entry_type(&entry->header) == PAXLOG_ENTRY_EXPIRY) {
		paxlog_lease_expire(machine, (const void *)entry->data, sink);
	} else if (paxlog_entry_type(&entry->header) == PAXLOG_ENTRY_CONFIG) {
		memcpy(&machine->roster.config, entry->data, sizeof(machine->roster.config));
		paxlog_roster_changed(machine);
	}
	paxlog_retention_run(machine, 0);
	return true;
}
