/* SPDX-License-Identifier: GPL-2.0 */
/* A log's status as the module reports it. paxlog_netlink.h explains the fields. */
#ifndef PAXLOG_CLI_STATE_H
#define PAXLOG_CLI_STATE_H

#include <sys/types.h>

#include "netlink.h"

#define REASON_SIZE 160
#define DAMAGE_MAX 16
#define NEVER UINT64_MAX
/* How long a verb waits for an election, or a change of voters, that should take a moment. */
#define SETTLE_MS 10000

struct member {
	uint64_t id;
	uint32_t serial;
	char name[PAXLOG_NAME_SIZE];
	struct address address;
	enum paxlog_nl_duty duty;
	enum paxlog_nl_standing standing;
	bool voter, connected, relayed, superseded, has_key;
	uint64_t lag;
	uint64_t silent_us; /* or NEVER */
	uint64_t expires_ms;
	char error[REASON_SIZE];
};

struct histogram {
	uint64_t counts[PAXLOG_NL_BUCKETS];
	uint64_t sum_us;
};

struct state {
	char log[PAXLOG_LOG_NAME_SIZE];
	char version[64];
	char device[64];
	dev_t device_number;
	uint8_t cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	enum paxlog_nl_election election;
	enum paxlog_nl_phase phase;
	int stop_errno;
	char stop_reason[REASON_SIZE];

	struct member self;
	size_t peer_count;
	struct member peers[PAXLOG_MEMBERS_MAX];
	char leader[PAXLOG_NAME_SIZE];
	uint64_t term, last_index, commit_index, last_token;
	uint64_t settings[PAXLOG_A_SETTING_MAX + 1]; /* those that are numbers */
	bool quorum, changing, rotating, marking;
	uint32_t can_lose;

	uint64_t first, last, used, capacity, capacity_max;
	bool full, has_snapshot;
	uint64_t snapshot_through, snapshot_size;

	bool disk_stalled, journal_damaged;
	uint64_t disk_latency_us, repaired_blocks;
	size_t damage_count;
	struct damage {
		uint64_t first, last;
	} damage[DAMAGE_MAX];
	uint64_t catch_up_done, catch_up_total, verify_done, verify_total;
	struct histogram commit_latency, disk_latency;

	int listen_errno;
	char refused[REASON_SIZE];
};

void state_decode(struct state *state, const struct nlmsghdr *message);
/* Returns false if the log is not up. */
bool state_fetch(struct state *state, const char *log);
/* Ends the command with "cannot @action: ..." if the log is not up. */
void state_require(struct state *state, const char *log, const char *action);

/* The file or block device that holds the log. */
const char *state_disk(const struct state *state);
const char *standing_name(enum paxlog_nl_standing standing);
const char *phase_name(enum paxlog_nl_phase phase);

/* Each names a cause and its remedy, and lasts as text()'s result does. The gravest is first. */
struct problems {
	size_t count;
	const char *text[16 + DAMAGE_MAX + 2 * PAXLOG_MEMBERS_MAX];
};

void problems_find(struct problems *problems, const struct state *state);
/* Who keeps the old key from being retired, and what to do. */
const char *problem_of_rotation(const struct state *state);

#endif
