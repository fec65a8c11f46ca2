// SPDX-License-Identifier: GPL-2.0
/* Numbers that are stored, sent or relied on by peers, whether or not a fixture holds them. */
#include "format.h"
#include "machine/internal.h"
#include "paxlog_netlink.h"
#include "wire/noise_hello.h"

#define NAMED(name) { #name, PAXLOG_##name }
#define SHOW(value) printf("%s %llu\n", #value, (unsigned long long)(value))

/* clang-format off */
static const struct {
	const char *name;
	unsigned long value;
} named[] = {
	NAMED(OK), NAMED(UNCHANGED), NAMED(UNKNOWN), NAMED(NO_QUORUM), NAMED(DOWN),
	NAMED(DISK_FAILED), NAMED(DAMAGED), NAMED(NO_MEMORY), NAMED(MALFORMED), NAMED(FULL),
	NAMED(CONDITION), NAMED(PRODUCER_GAP), NAMED(PRODUCER_FORGOTTEN), NAMED(PAST_END),
	NAMED(PAST_SNAPSHOT), NAMED(SNAPSHOT_STALE), NAMED(SNAPSHOT_SUPERSEDED),
	NAMED(SNAPSHOT_NO_ROOM), NAMED(BAD_SETTING), NAMED(CAPACITY_TOO_LARGE),
	NAMED(NO_SUCH_MEMBER), NAMED(NAME_TAKEN), NAMED(ADDRESS_TAKEN), NAMED(TOO_MANY_MEMBERS),
	NAMED(TOO_MANY_VOTERS), NAMED(WOULD_LOSE_QUORUM), NAMED(NOT_A_VOTER),
	NAMED(TRANSFER_FAILED), NAMED(TOKEN_USED), NAMED(TOKEN_EXPIRED), NAMED(TOKEN_REVOKED),
	NAMED(DEVICE_TOO_SMALL), NAMED(NOT_FORMATTED), NAMED(UNKNOWN_FORMAT), NAMED(DEVICE_SHRUNK),
	NAMED(REMOVED), NAMED(SUPERSEDED), NAMED(BROKEN), NAMED(IS_WITNESS), NAMED(SECOND_WITNESS),
	NAMED(ROTATING), NAMED(NOT_EMPTY), NAMED(NO_STATE), NAMED(QUEUED), NAMED(LOCK_BUSY),
	NAMED(TOO_MANY_LOCKS), NAMED(LOCK_LOST), NAMED(LEASE_BUSY), NAMED(BARRED), NAMED(NOT_ARMED),
	NAMED(FENCE_PAUSED),
	NAMED(OP_APPEND), NAMED(OP_APPEND_IF), NAMED(OP_TRIM), NAMED(OP_SNAPSHOT_BEGIN),
	NAMED(OP_SNAPSHOT_PIECE), NAMED(OP_SNAPSHOT_COMMIT), NAMED(OP_SET), NAMED(OP_MEMBER_ADD),
	NAMED(OP_MEMBER_REMOVE), NAMED(OP_MEMBER_REPLACE), NAMED(OP_MEMBER_PROMOTE),
	NAMED(OP_MEMBER_ADDRESS), NAMED(OP_KEY_ROTATE), NAMED(OP_RESTORE), NAMED(OP_FENCE),
	NAMED(OP_FENCE_PAUSE), NAMED(OP_MEMBER_BIND), NAMED(OP_KEY_RETIRE), NAMED(OP_LEASE_OPEN),
	NAMED(OP_LEASE_ARM), NAMED(OP_LOCK), NAMED(OP_UNLOCK),
	NAMED(SETTING_HEARTBEAT_MS), NAMED(SETTING_ELECTION_MS), NAMED(SETTING_TIMEOUT_MS),
	NAMED(SETTING_CAPACITY), NAMED(SETTING_RETAIN_BYTES), NAMED(SETTING_RETAIN_MS),
	NAMED(SETTING_PREFERRED), NAMED(SETTING_LEASE_MS), NAMED(DUTY_VOTER), NAMED(DUTY_LEARNER),
	NAMED(DUTY_WITNESS), NAMED(ELECT_PAXOS), NAMED(ELECT_RAFT), NAMED(RECORD_ENTRY),
	NAMED(RECORD_SNAPSHOT), NAMED(ENTRY_NOOP), NAMED(ENTRY_CONFIG), NAMED(ENTRY_BUNDLE),
	NAMED(ENTRY_HOLE), NAMED(ENTRY_EXPIRY), NAMED(LEASE_NONE), NAMED(LEASE_HELD),
	NAMED(LEASE_REVOKED), NAMED(LEASE_FENCED), NAMED(VERDICT_ACCEPTED), NAMED(VERDICT_FOREIGN),
	NAMED(VERDICT_VERSION), NAMED(VERDICT_FEATURES), NAMED(VERDICT_MALFORMED),
	NAMED(VERDICT_CLUSTER), NAMED(VERDICT_KEY), NAMED(VERDICT_IDENTITY), NAMED(VERDICT_CROWDED),
	NAMED(IF_LAST), NAMED(IF_PRODUCER), NAMED(IF_TOKEN), NAMED(CLAIM_SHARED), NAMED(CLAIM_TRY),
	NAMED(BATCH_CUT), NAMED(BATCH_AMNESIA), NAMED(SUPER_WITNESS), NAMED(SUPER_RECOVERING),
	NAMED(MSG_REJECTED), NAMED(MSG_BEHIND), NAMED(MSG_BUSY), NAMED(MSG_UNFIT),
	NAMED(MSG_ABSTAIN),
	NAMED(ENTRY_MAX), NAMED(VOTERS_MAX), NAMED(MEMBERS_MAX), NAMED(LOCKS_MAX),
	NAMED(LOCK_NAME_SIZE), NAMED(NL_ELECTION_PAXOS), NAMED(NL_ELECTION_RAFT),
	NAMED(NL_DUTY_VOTER), NAMED(NL_DUTY_LEARNER), NAMED(NL_DUTY_WITNESS),
	NAMED(A_SETTING_HEARTBEAT_MS), NAMED(A_SETTING_ELECTION_MS), NAMED(A_SETTING_TIMEOUT_MS),
	NAMED(A_SETTING_CAPACITY), NAMED(A_SETTING_RETAIN_BYTES), NAMED(A_SETTING_RETAIN_MS),
	NAMED(A_SETTING_LEASE_MS),
};

/* clang-format on */

/* A superblock holds only these four sizes, and all else must follow from them as it did. */
static void print_layout(u32 tail_max, u32 checkpoint_blocks, u32 journal_blocks,
			 u64 archive_blocks)
{
	struct paxlog_super super = {
		.entry_max = cpu_to_le32(PAXLOG_ENTRY_MAX),
		.tail_max = cpu_to_le32(tail_max),
		.checkpoint_blocks = cpu_to_le32(checkpoint_blocks),
		.journal_blocks = cpu_to_le32(journal_blocks),
		.archive_blocks = cpu_to_le64(archive_blocks),
	};
	struct paxlog_layout layout;

	require(paxlog_layout_load(&layout, &super));
	SHOW(layout.archive_blocks);
	SHOW(layout.batch_blocks);
	SHOW(layout.chunk_blocks);
	SHOW(layout.journal_at);
	SHOW(layout.archive_at);
	SHOW(layout.room);
	SHOW(layout.locks_max);
	SHOW(paxlog_archive_place(&layout, 1ULL << 40));
}

void numbers_print(void)
{
	struct paxlog_machine machine = { .entry_max = PAXLOG_ENTRY_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		printf("%s %lu\n", named[i].name, named[i].value);
	SHOW(paxlog_body_max(PAXLOG_ENTRY_MAX));
	SHOW(paxlog_bundle_max(PAXLOG_ENTRY_MAX));
	SHOW(paxlog_window(PAXLOG_ENTRY_MAX));
	SHOW(paxlog_waypoints_max(&machine));
	SHOW(offsetof(struct paxlog_super, election));
	SHOW(offsetof(struct paxlog_super, retired));
	SHOW(offsetof(struct paxlog_super, checkpoint.floor_seq));
	SHOW(offsetof(struct paxlog_super, checkpoint.floor_offset));
	SHOW(offsetof(struct paxlog_super, checkpoint.floor_tail));
	SHOW(offsetof(struct paxlog_super, checkpoint.closed));
	SHOW(offsetof(struct paxlog_super, contacts[0].mended));
	/* As format 1 divides 1 GiB and 16 TiB. */
	print_layout(4327424, 10162, 8192, 233536);
	print_layout(4327424, 10162, 8192, 4294938688);
}
