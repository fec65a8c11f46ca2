// SPDX-License-Identifier: GPL-2.0
/* A field that is 0 is left out, so a later version can show new ones without changing the text. */
#include <linux/xxhash.h>

#include "format.h"

#define SHOW(object, field) show(#field, (object)->field)
#define SHOW_LE(object, field) \
	show(#field, little_endian(&(object)->field, sizeof((object)->field)))
#define SHOW_HEX(object, field) describe_hex(#field, (object)->field, sizeof((object)->field))

static u64 little_endian(const void *data, size_t size)
{
	__le64 value = 0;

	memcpy(&value, data, size);
	return le64_to_cpu(value);
}

static void show(const char *name, unsigned long long value)
{
	if (value)
		printf(value >> 52 ? " %s=%#llx" : " %s=%llu", name, value);
}

void describe_hex(const char *name, const void *data, size_t size)
{
	printf(" %s=", name);
	for (size_t i = 0; i < size; i++)
		printf("%02x", ((const u8 *)data)[i]);
}

static void describe_roster(const struct paxlog_roster *roster)
{
	printf("\n roster:");
	SHOW_LE(roster, format);
	SHOW_LE(roster, serials);
	SHOW_LE(roster, version);
	SHOW_LE(roster, key_version);
	SHOW_HEX(roster, key);
	SHOW_HEX(roster, old_key);
	SHOW_LE(roster, config.voters);
	SHOW_LE(roster, config.old_voters);
	SHOW_LE(roster, config.witnesses);
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		const struct paxlog_member *member = &roster->members[slot];

		if (!member->serial)
			continue;
		printf("\n member %d: %s", slot, member->name);
		SHOW_LE(member, id);
		SHOW_LE(roster, config.id[slot]);
		SHOW_LE(member, room);
		SHOW_LE(member, expires_ms);
		SHOW_LE(member, serial);
		SHOW_LE(member, tail_max);
		SHOW_LE(member, locks_max);
		SHOW_HEX(member, addr.ip);
		SHOW_LE(member, addr.port);
		SHOW(member, duty);
		SHOW(member, leaving);
	}
}

static void describe_snapshot(const char *name, const struct paxlog_snapshot *snapshot)
{
	printf("\n %s:", name);
	SHOW(snapshot, through);
	SHOW(snapshot, size);
	SHOW(snapshot, start);
	SHOW(snapshot, end);
}

static void describe_ledger(const struct paxlog_ledger *ledger)
{
	printf("\n ledger:");
	SHOW(ledger, first.seq);
	SHOW(ledger, first.offset);
	SHOW(ledger, next.seq);
	SHOW(ledger, next.offset);
	SHOW(ledger, draft_ticket);
	SHOW(ledger, draft_done);
	SHOW(ledger, tickets);
	SHOW(ledger, tokens);
	SHOW(ledger, leases);
	SHOW(ledger, fence_paused);
	SHOW(ledger, appended_ms);
	SHOW(ledger, full);
	SHOW(ledger, forgotten_through);
	describe_snapshot("snapshot", &ledger->snapshot);
	describe_snapshot("draft", &ledger->draft);
	printf("\n settings:");
	for (int setting = 0; setting <= PAXLOG_SETTING_LEASE_MS; setting++)
		printf(" %llu", (unsigned long long)ledger->settings[setting]);
}

static void describe_slot(const struct paxlog_machine *machine, int slot)
{
	const struct paxlog_session *session = &machine->sessions[slot];
	const struct paxlog_lease *lease = &machine->leases[slot];

	printf("\n session %d:", slot);
	SHOW(session, run);
	SHOW(session, floor);
	SHOW(session, next);
	for (u64 number = session->floor, value; number < session->next; number++) {
		printf(" result=%d", paxlog_machine_result(machine, slot, number, &value));
		show("value", value);
	}
	printf("\n lease %d:", slot);
	SHOW(lease, number);
	SHOW(lease, state);
	SHOW(lease, run);
	SHOW(lease, lease_ms);
	SHOW(lease, watchdog_ms);
	SHOW(lease, boot);
}

void describe_machine(const struct paxlog_machine *machine)
{
	const struct paxlog_claim *claim;

	describe_roster(&machine->roster);
	describe_ledger(&machine->ledger);
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		if (machine->sessions[slot].run)
			describe_slot(machine, slot);
	for (u32 i = 0; i < machine->ledger.waypoint_count; i++) {
		printf("\n waypoint:");
		SHOW(&machine->waypoints[i], position.seq);
		SHOW(&machine->waypoints[i], position.offset);
		SHOW(&machine->waypoints[i], time_ms);
	}
	for (u32 i = 0; i < machine->ledger.producer_count; i++) {
		printf("\n producer:");
		SHOW(&machine->producers[i], hash[0]);
		SHOW(&machine->producers[i], hash[1]);
		SHOW(&machine->producers[i], seq);
		for (int at = 0; at < PAXLOG_PRODUCER_HISTORY; at++)
			show("entry", machine->producers[i].entries[at]);
	}
	list_for_each_entry(claim, &machine->locks.claims, in_order) {
		printf("\n claim: %s", claim->queue->name);
		SHOW(claim, token);
		SHOW(claim, pid);
		SHOW(claim, slot);
		SHOW(claim, shared);
		SHOW(claim, held);
	}
}

static void describe_super(const struct paxlog_super *super)
{
	printf("superblock: %s", super->name);
	SHOW_HEX(super, cluster_id);
	SHOW_HEX(super, key);
	SHOW_HEX(super, old_key);
	SHOW_LE(super, id);
	SHOW_LE(super, serial);
	SHOW_LE(super, starts);
	SHOW_LE(super, election);
	SHOW_LE(super, flags);
	SHOW_LE(super, entry_max);
	SHOW_LE(super, tail_max);
	SHOW_LE(super, checkpoint_blocks);
	SHOW_LE(super, journal_blocks);
	SHOW_LE(super, archive_blocks);
	for (int i = 0; i <= PAXLOG_MEMBERS_MAX; i++) {
		if (!super->contacts[i].contact.id)
			continue;
		printf("\n contact:");
		SHOW_LE(&super->contacts[i].contact, id);
		SHOW_HEX(&super->contacts[i].contact, addr.ip);
		SHOW_LE(&super->contacts[i].contact, addr.port);
	}
}

void describe_member(const struct paxlog_replica *replica)
{
	const struct paxlog_findings *findings = &replica->store.findings;
	const struct paxlog_log *log = &replica->log;

	describe_super(&replica->store.super);
	printf("\n found:");
	SHOW(findings, batches);
	SHOW(findings, bad_supers);
	SHOW(findings, bad_checkpoint_sectors);
	SHOW(findings, bad_journal_sectors);
	SHOW(findings, checkpoint_lost);
	SHOW(findings, torn);
	printf("\n log:");
	SHOW(log, term);
	SHOW(log, vote);
	SHOW(log, applied);
	SHOW(log, last);
	SHOW(log, claim.term);
	SHOW(log, claim.index);
	SHOW(log, amnesia);
	describe_machine(replica->machine);
	printf("\n");
}

static void describe_bundle(const void *data, u32 size)
{
	const struct paxlog_bundle_header *bundle;

	bundle = paxlog_bundle_check(PAXLOG_ENTRY_MAX, data, size);
	require(bundle);
	printf("\n bundle:");
	SHOW_LE(bundle, origin);
	SHOW_LE(bundle, run);
	SHOW_LE(bundle, floor);
	SHOW_LE(bundle, first);
	SHOW_LE(bundle, count);
	SHOW_LE(bundle, locks);
}

static void describe_entries(struct paxlog_bytes bytes)
{
	while (bytes.size) {
		const struct paxlog_entry_header *entry = paxlog_entry_take(&bytes);

		require(entry);
		printf("\n entry:");
		SHOW_LE(entry, term);
		SHOW_LE(entry, time_ms);
		SHOW_LE(entry, size);
		SHOW_LE(entry, type);
	}
}

static void describe_blocks(const struct paxlog_msg *msg)
{
	struct paxlog_fetch fetch = { .token = msg->token, .first = msg->offset, .missing = 1 };
	static struct paxlog_replica replica;
	struct paxlog_block block;

	fetch.count = 1;
	fetch.blocks = &block;
	require(paxlog_fetch_take(&replica, &fetch, msg) && !fetch.missing);
	printf("\n block:");
	SHOW_LE(&block, seq);
	SHOW_LE(&block, skip);
	show("xxh64", xxh64(block.data, sizeof(block.data), 0));
}

static void describe_data(const struct paxlog_msg *msg)
{
	struct paxlog_machine *machine = paxlog_machine_create(PAXLOG_ENTRY_MAX, 1);
	struct paxlog_bytes bytes = { msg->data, msg->size };
	struct paxlog_point point;

	switch (msg->type) {
	case PAXLOG_MSG_STATE:
		require(!paxlog_state_unknown(bytes) && paxlog_state_load(machine, &point, &bytes));
		printf("\n state:");
		SHOW(&point, term);
		SHOW(&point, index);
		show("open_block", bytes.size);
		describe_machine(machine);
		break;
	case PAXLOG_MSG_ROSTER:
		require(msg->size == sizeof(struct paxlog_summary));
		require(paxlog_machine_take_summary(machine, msg->data));
		describe_machine(machine);
		break;
	case PAXLOG_MSG_FORWARD:
		describe_bundle(msg->data, msg->size);
		break;
	case PAXLOG_MSG_APPEND:
	case PAXLOG_MSG_FETCH_REPLY:
	case PAXLOG_MSG_MEND_REPLY:
		describe_entries(bytes);
		break;
	case PAXLOG_MSG_BLOCKS:
		describe_blocks(msg);
		break;
	default:
		show("xxh64", xxh64(msg->data, msg->size, 0));
	}
	paxlog_machine_destroy(machine);
}

void describe_message(const struct paxlog_msg *msg)
{
	printf("%s:", paxlog_msg_name(msg->type));
	SHOW(msg, flags);
	SHOW(msg, serial);
	SHOW(msg, from);
	SHOW(msg, to);
	SHOW(msg, run);
	SHOW(msg, term);
	SHOW(msg, prev.term);
	SHOW(msg, prev.index);
	SHOW(msg, last.term);
	SHOW(msg, last.index);
	SHOW(msg, commit);
	SHOW(msg, round);
	SHOW(msg, keep);
	SHOW(msg, token);
	SHOW(msg, result);
	SHOW(msg, offset);
	SHOW(msg, total);
	SHOW(msg, first.seq);
	SHOW(msg, first.offset);
	SHOW(msg, tail);
	SHOW(msg, seq);
	SHOW(msg, version);
	SHOW(msg, size);
	if (msg->size)
		describe_data(msg);
	printf("\n");
}
