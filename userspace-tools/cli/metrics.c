// SPDX-License-Identifier: GPL-2.0
/* The verb metrics, in Prometheus's text format. No name of a log or member needs escaping. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "registry.h"
#include "state.h"
#include "value.h"
#include "verbs.h"

#define US_PER_S 1e6

static void declare(const char *name, const char *type, const char *help)
{
	printf("# HELP paxlog_%s %s\n# TYPE paxlog_%s %s\n", name, help, name, type);
}

static void sample(const char *log, const char *name, const char *labels, const char *value)
{
	printf("paxlog_%s{log=\"%s\"%s} %s\n", name, log, labels, value);
}

static const char *number(uint64_t value)
{
	return text("%" PRIu64, value);
}

static const char *seconds(uint64_t us)
{
	return text("%.6f", us / US_PER_S);
}

static void print_numbers(const struct state *state)
{
	struct problems problems;

	problems_find(&problems, state);
	const struct {
		const char *name;
		uint64_t value;
		const char *help;
	} numbers[] = {
		{ "problems", problems.count, "How many problems 'paxlog status' shows." },
		{ "quorum", state->quorum, "Whether this node sees a quorum." },
		{ "is_leader", state->self.standing == PAXLOG_NL_STANDING_LEADER,
		  "Whether this node leads." },
		{ "term", state->term, "Rises with each election or transfer." },
		{ "can_lose", state->can_lose, "How many more voters can fail." },
		{ "members", state->peer_count + 1, "Members, this node included." },
		{ "first_entry", state->first, "The number of the oldest entry." },
		{ "last_entry", state->last, "The number of the newest entry." },
		{ "used_bytes", state->used, "How much of the capacity is taken." },
		{ "capacity_bytes", state->capacity, "How much the log can hold." },
		{ "full", state->full, "Whether appends are refused for lack of space." },
		{ "snapshot_bytes", state->snapshot_size, "The size of the snapshot." },
		{ "key_rotating", state->rotating, "Whether the old key is still accepted." },
		{ "disk_stalled", state->disk_stalled, "Whether the disk has stopped answering." },
		{ "damaged_ranges", state->damage_count, "Runs of entries that cannot be read." },
		{ "repaired_blocks_total", state->repaired_blocks, "Blocks that were repaired." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		const char *name = numbers[i].name;

		declare(name, strstr(name, "_total") ? "counter" : "gauge", numbers[i].help);
		sample(state->log, name, "", number(numbers[i].value));
	}
}

static const char *peer_connected(const struct member *peer)
{
	return number(peer->connected);
}

static const char *peer_lag(const struct member *peer)
{
	return number(peer->lag);
}

static const char *peer_silence(const struct member *peer)
{
	return peer->silent_us == NEVER ? "+Inf" : seconds(peer->silent_us);
}

/* A member that is leaving may share its name with its replacement. */
static void print_peers(const struct state *state, const char *name,
			const char *(*value)(const struct member *peer), const char *help)
{
	declare(name, "gauge", help);
	for (const struct member *peer = state->peers; peer < state->peers + state->peer_count;
	     peer++)
		if (peer->id && peer->standing != PAXLOG_NL_STANDING_LEAVING)
			sample(state->log, name, text(",peer=\"%s\"", peer->name), value(peer));
}

static void print_histogram(const char *log, const char *name, const struct histogram *histogram,
			    const char *help)
{
	uint64_t count = 0;

	declare(name, "histogram", help);
	for (int i = 0; i < PAXLOG_NL_BUCKETS; i++) {
		const char *bound = i < PAXLOG_NL_BUCKETS - 1 ?
					    seconds((uint64_t)PAXLOG_NL_FIRST_BUCKET_US << i) :
					    "+Inf";

		count += histogram->counts[i];
		sample(log, text("%s_bucket", name), text(",le=\"%s\"", bound), number(count));
	}
	sample(log, text("%s_sum", name), "", seconds(histogram->sum_us));
	sample(log, text("%s_count", name), "", number(count));
}

void verb_metrics(const struct args *args)
{
	const char *log = args->log;
	struct state state;
	bool is_up = state_fetch(&state, log);

	if (!is_up && !registry_has(log))
		die("cannot show metrics: %s", registry_explain_down(log));
	declare("up", "gauge", "Whether the log is running on this node.");
	sample(log, "up", "", number(is_up && state.phase == PAXLOG_NL_PHASE_RUNNING));
	if (!is_up)
		return;

	declare("info", "gauge", "What this node is.");
	sample(log, "info",
	       text(",node=\"%s\",cluster_id=\"%s\",version=\"%s\"", state.self.name,
		    format_cluster_id(state.cluster_id), state.version),
	       "1");
	print_numbers(&state);
	print_peers(&state, "peer_connected", peer_connected, "Whether it was heard from lately.");
	print_peers(&state, "peer_lag_entries", peer_lag, "How far it is behind this node.");
	print_peers(&state, "peer_silence_seconds", peer_silence, "Since it was last heard from.");
	print_histogram(log, "commit_latency_seconds", &state.commit_latency,
			"Appends through this node, until they were durable on a quorum.");
	print_histogram(log, "disk_latency_seconds", &state.disk_latency,
			"Durable writes and flushes of this node's disk.");
}
