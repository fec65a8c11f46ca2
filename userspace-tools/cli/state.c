// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "disk.h"
#include "registry.h"
#include "state.h"

static void decode_member(struct member *member, const struct nlattr *nest)
{
	struct attrs attrs;
	const struct nlattr **at = attrs.at;

	attrs_of_nest(&attrs, nest);
	member->id = attr_number(at[PAXLOG_A_MEMBER_ID]);
	member->serial = attr_number(at[PAXLOG_A_MEMBER_SERIAL]);
	attr_string(at[PAXLOG_A_MEMBER_NAME], member->name, sizeof(member->name));
	member->address = attr_address(at[PAXLOG_A_MEMBER_ADDRESS]);
	member->duty = attr_number(at[PAXLOG_A_MEMBER_DUTY]);
	member->standing = attr_number(at[PAXLOG_A_MEMBER_STANDING]);
	member->voter = at[PAXLOG_A_MEMBER_VOTER];
	member->connected = at[PAXLOG_A_MEMBER_CONNECTED];
	member->relayed = at[PAXLOG_A_MEMBER_RELAYED];
	member->superseded = at[PAXLOG_A_MEMBER_SUPERSEDED];
	member->has_key = at[PAXLOG_A_MEMBER_HAS_KEY];
	member->lag = attr_number(at[PAXLOG_A_MEMBER_LAG]);
	member->silent_us =
		at[PAXLOG_A_MEMBER_SILENT_US] ? attr_number(at[PAXLOG_A_MEMBER_SILENT_US]) : NEVER;
	member->expires_ms = attr_number(at[PAXLOG_A_MEMBER_EXPIRES_MS]);
	attr_string(at[PAXLOG_A_MEMBER_ERROR], member->error, sizeof(member->error));
}

static void decode_damage(struct damage *damage, const struct nlattr *nest)
{
	struct attrs attrs;

	attrs_of_nest(&attrs, nest);
	damage->first = attr_number(attrs.at[PAXLOG_A_DAMAGE_FIRST]);
	damage->last = attr_number(attrs.at[PAXLOG_A_DAMAGE_LAST]);
}

static void decode_histogram(struct histogram *histogram, const struct nlattr *nest)
{
	const struct nlattr *attr;
	size_t bucket = 0;

	mnl_attr_for_each_nested(attr, nest) {
		int type = mnl_attr_get_type(attr);

		if (type == PAXLOG_A_HISTOGRAM_SUM_US)
			histogram->sum_us = attr_number(attr);
		if (type == PAXLOG_A_HISTOGRAM_COUNT && bucket < ARRAY_SIZE(histogram->counts))
			histogram->counts[bucket++] = attr_number(attr);
	}
}

static void decode_settings(struct state *state, const struct nlattr *nest)
{
	struct attrs attrs;

	attrs_of_nest(&attrs, nest);
	for (int type = PAXLOG_A_SETTING_HEARTBEAT_MS; type <= PAXLOG_A_SETTING_MAX; type++)
		if (type != PAXLOG_A_SETTING_PREFERRED)
			state->settings[type] = attr_number(attrs.at[type]);
}

static void decode_node(struct state *state, const struct nlattr **at)
{
	attr_string(at[PAXLOG_A_LOG], state->log, sizeof(state->log));
	attr_string(at[PAXLOG_A_VERSION], state->version, sizeof(state->version));
	state->phase = attr_number(at[PAXLOG_A_PHASE]);
	state->stop_errno = attr_number(at[PAXLOG_A_STOP_ERRNO]);
	attr_string(at[PAXLOG_A_STOP_REASON], state->stop_reason, sizeof(state->stop_reason));
	state->listen_errno = attr_number(at[PAXLOG_A_LISTEN_ERRNO]);
	decode_member(&state->self, at[PAXLOG_A_SELF]);
	attr_string(at[PAXLOG_A_REFUSED], state->refused, sizeof(state->refused));
}

static void decode_cluster(struct state *state, const struct nlattr **at)
{
	attr_bytes(at[PAXLOG_A_CLUSTER_ID], state->cluster_id, sizeof(state->cluster_id));
	state->election = attr_number(at[PAXLOG_A_ELECTION]);
	attr_string(at[PAXLOG_A_LEADER], state->leader, sizeof(state->leader));
	state->term = attr_number(at[PAXLOG_A_TERM]);
	state->last_index = attr_number(at[PAXLOG_A_LAST_INDEX]);
	state->commit_index = attr_number(at[PAXLOG_A_COMMIT_INDEX]);
	state->last_token = attr_number(at[PAXLOG_A_LAST_TOKEN]);
	decode_settings(state, at[PAXLOG_A_SETTINGS]);
	state->rotating = at[PAXLOG_A_ROTATING];
	state->marking = at[PAXLOG_A_MARKING];
	state->quorum = at[PAXLOG_A_QUORUM];
	state->changing = at[PAXLOG_A_CHANGING];
	state->can_lose = attr_number(at[PAXLOG_A_CAN_LOSE]);

	state->first = attr_number(at[PAXLOG_A_FIRST]);
	state->last = attr_number(at[PAXLOG_A_LAST]);
	state->used = attr_number(at[PAXLOG_A_USED]);
	state->capacity = attr_number(at[PAXLOG_A_CAPACITY]);
	state->capacity_max = attr_number(at[PAXLOG_A_CAPACITY_MAX]);
	state->full = at[PAXLOG_A_FULL];
	state->has_snapshot = at[PAXLOG_A_SNAPSHOT_THROUGH];
	state->snapshot_through = attr_number(at[PAXLOG_A_SNAPSHOT_THROUGH]);
	state->snapshot_size = attr_number(at[PAXLOG_A_SNAPSHOT_SIZE]);
}

static void decode_disk(struct state *state, const struct nlattr **at)
{
	attr_string(at[PAXLOG_A_DEVICE], state->device, sizeof(state->device));
	state->device_number = makedev(attr_number(at[PAXLOG_A_DEVICE_MAJOR]),
				       attr_number(at[PAXLOG_A_DEVICE_MINOR]));
	state->disk_stalled = at[PAXLOG_A_DISK_STALLED];
	state->disk_latency_us = attr_number(at[PAXLOG_A_DISK_LATENCY_US]);
	state->journal_damaged = at[PAXLOG_A_JOURNAL_DAMAGED];
	state->repaired_blocks = attr_number(at[PAXLOG_A_REPAIRED_BLOCKS]);
	state->catch_up_done = attr_number(at[PAXLOG_A_CATCH_UP_DONE]);
	state->catch_up_total = attr_number(at[PAXLOG_A_CATCH_UP_TOTAL]);
	state->verify_done = attr_number(at[PAXLOG_A_VERIFY_DONE]);
	state->verify_total = attr_number(at[PAXLOG_A_VERIFY_TOTAL]);
}

void state_decode(struct state *state, const struct nlmsghdr *message)
{
	const struct nlattr *attr;
	struct attrs attrs;

	memset(state, 0, sizeof(*state));
	attrs_of_message(&attrs, message);
	decode_node(state, attrs.at);
	decode_cluster(state, attrs.at);
	decode_disk(state, attrs.at);
	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		int type = mnl_attr_get_type(attr);

		if (type == PAXLOG_A_PEER && state->peer_count < ARRAY_SIZE(state->peers))
			decode_member(&state->peers[state->peer_count++], attr);
		if (type == PAXLOG_A_DAMAGE && state->damage_count < ARRAY_SIZE(state->damage))
			decode_damage(&state->damage[state->damage_count++], attr);
		if (type == PAXLOG_A_COMMIT_LATENCY)
			decode_histogram(&state->commit_latency, attr);
		if (type == PAXLOG_A_DISK_LATENCY)
			decode_histogram(&state->disk_latency, attr);
	}
}

bool state_fetch(struct state *state, const char *log)
{
	struct request request;

	request_start(&request, PAXLOG_CMD_GET, log, 0);
	if (request_send(&request) == ENOENT)
		return false;
	if (request.error)
		request_die(&request, "get the status");
	state_decode(state, (struct nlmsghdr *)request.reply);
	return true;
}

void state_require(struct state *state, const char *log, const char *action)
{
	if (!state_fetch(state, log))
		die("cannot %s: %s", action, registry_explain_down(log));
}

const char *state_disk(const struct state *state)
{
	const char *file = loop_backing_file(state->device_number);

	return file ? file : text("%s", state->device);
}

const char *standing_name(enum paxlog_nl_standing standing)
{
	static const char *const names[] = {
		[PAXLOG_NL_STANDING_INVITED] = "invited",
		[PAXLOG_NL_STANDING_JOINING] = "joining",
		[PAXLOG_NL_STANDING_LEARNER] = "learner",
		[PAXLOG_NL_STANDING_FOLLOWER] = "follower",
		[PAXLOG_NL_STANDING_CANDIDATE] = "candidate",
		[PAXLOG_NL_STANDING_LEADER] = "leader",
		[PAXLOG_NL_STANDING_LEAVING] = "leaving",
		[PAXLOG_NL_STANDING_WITNESS] = "witness",
	};

	return standing < ARRAY_SIZE(names) ? names[standing] : "unknown";
}

const char *phase_name(enum paxlog_nl_phase phase)
{
	static const char *const names[] = {
		[PAXLOG_NL_PHASE_ASKING] = "asking",   [PAXLOG_NL_PHASE_LOADING] = "loading",
		[PAXLOG_NL_PHASE_RUNNING] = "running", [PAXLOG_NL_PHASE_STOPPING] = "stopping",
		[PAXLOG_NL_PHASE_STOPPED] = "stopped", [PAXLOG_NL_PHASE_DOWN] = "down",
	};

	return phase < ARRAY_SIZE(names) ? names[phase] : "unknown";
}
