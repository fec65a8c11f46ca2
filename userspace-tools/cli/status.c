// SPDX-License-Identifier: GPL-2.0
/* The verbs that show a log's state: status, peer list, wait and monitor. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "guard.h"
#include "module.h"
#include "output.h"
#include "registry.h"
#include "state.h"
#include "value.h"
#include "verbs.h"

#define WAIT_MS 60000

static const char *own_role(const struct state *state)
{
	return state->phase == PAXLOG_NL_PHASE_RUNNING ? standing_name(state->self.standing) :
							 phase_name(state->phase);
}

/* This node, as a row among its peers. */
static struct member own_member(const struct state *state)
{
	struct member self = state->self;

	self.connected = true;
	self.silent_us = 0;
	return self;
}

static struct json_object *member_json(const struct member *member)
{
	struct json_object *json = must(json_object_new_object());
	double silent_s = (double)member->silent_us / 1e6;

	json_put_string(json, "name", member->name);
	json_put_string(json, "address", format_address(&member->address));
	json_put_string(json, "role", standing_name(member->standing));
	json_put_bool(json, "voter", member->voter);
	json_put_bool(json, "connected", member->connected);
	json_put_bool(json, "relayed", member->relayed);
	json_put_bool(json, "has_key", member->has_key);
	json_put_number(json, "lag", member->lag);
	if (member->silent_us == NEVER)
		json_put_null(json, "last_seen");
	else
		json_put(json, "last_seen",
			 json_object_new_double_s(silent_s, text("%.3f", silent_s)));
	json_put_string(json, "error", member->error);
	return json;
}

static struct json_object *members_json(const struct state *state, bool with_self)
{
	struct json_object *array = must(json_object_new_array());
	struct member self = own_member(state);

	if (with_self)
		json_append(array, member_json(&self));
	for (size_t i = 0; i < state->peer_count; i++)
		json_append(array, member_json(&state->peers[i]));
	return array;
}

static void put_disk(struct json_object *json, const struct state *state)
{
	struct json_object *damage = must(json_object_new_array());

	for (size_t i = 0; i < state->damage_count; i++) {
		struct json_object *range = must(json_object_new_object());

		json_put_number(range, "first", state->damage[i].first);
		json_put_number(range, "last", state->damage[i].last);
		json_append(damage, range);
	}
	json_put(json, "damage", damage);
	json_put_number(json, "repaired_blocks", state->repaired_blocks);
	json_put_number(json, "disk_latency_us", state->disk_latency_us);
}

static void print_json(const struct state *state, const struct problems *problems)
{
	struct json_object *json = must(json_object_new_object()),
			   *list = must(json_object_new_array());

	json_put_string(json, "log", state->log);
	json_put_string(json, "cluster_id", format_cluster_id(state->cluster_id));
	json_put_string(json, "version", state->version);
	json_put_string(json, "election", election_name(state->election));
	json_put_string(json, "node", state->self.name);
	json_put_string(json, "address", format_address(&state->self.address));
	json_put_string(json, "device", state_disk(state));
	json_put_string(json, "role", own_role(state));
	json_put_string(json, "leader", state->leader);
	json_put_number(json, "term", state->term);
	json_put_number(json, "first", state->first);
	json_put_number(json, "last", state->last);
	json_put_number(json, "used", state->used);
	json_put_number(json, "capacity", state->capacity);
	json_put_number(json, "capacity_max", state->capacity_max);
	json_put_bool(json, "quorum", state->quorum);
	json_put_bool(json, "key_rotating", state->rotating);
	json_put_number(json, "can_lose", state->can_lose);
	json_put_snapshot(json, state->has_snapshot, state->snapshot_through, state->snapshot_size);
	put_disk(json, state);
	json_put_string(json, "refused", state->refused);
	for (size_t i = 0; i < problems->count; i++)
		json_append(list, json_string_of(problems->text[i]));
	json_put(json, "problems", list);
	json_put(json, "peers", members_json(state, false));
	json_print(json);
}

static const char *link_name(const struct member *member)
{
	if (member->standing == PAXLOG_NL_STANDING_INVITED)
		return "-";
	if (!member->connected)
		return "unreachable";
	return member->relayed ? "relayed" : "connected";
}

static void add_row(struct libscols_table *table, const struct member *member, bool is_self)
{
	bool seen = !is_self && member->silent_us != NEVER;
	const char *const cells[] = {
		member->name,
		format_address(&member->address),
		standing_name(member->standing),
		is_self ? "this node" : link_name(member),
		seen ? text("%" PRIu64, member->lag) : "-",
		seen ? text("%s ago", format_rough_time(member->silent_us)) : "-",
	};
	struct libscols_line *line = table_add_row(table, cells);

	if (!member->connected && member->standing != PAXLOG_NL_STANDING_INVITED)
		scols_line_set_color(line, COLOUR_BAD);
}

static void print_members(const struct state *state)
{
	static const char *const headings[] = { "NAME", "ADDRESS", "ROLE", "LINK",
						"LAG",	"SEEN",	   nullptr };
	struct libscols_table *table = table_create(headings);
	struct member self = own_member(state);

	add_row(table, &self, true);
	for (size_t i = 0; i < state->peer_count; i++)
		add_row(table, &state->peers[i], false);
	table_print(table);
}

static void print_summary(const struct state *state)
{
	print_field("log", "%s, on %s", state->log, printable(state_disk(state)));
	print_field("cluster", "%s, %s, module %s", format_cluster_id(state->cluster_id),
		    election_name(state->election), printable(state->version));
	print_field("node", "%s, %s", printable(state->self.name), own_role(state));
	print_field("leader", "%s, term %" PRIu64,
		    *state->leader ? printable(state->leader) : "none", state->term);
	print_field("quorum", "%s",
		    state->quorum ? text("yes, can lose %u", state->can_lose) :
				    coloured(COLOUR_BAD, "no"));
	print_entries(state->first, state->last, state->used, state->capacity);
	if (state->has_snapshot)
		print_snapshot(state->snapshot_through, state->snapshot_size);
	if (state->repaired_blocks)
		print_field("repaired", "%" PRIu64 " blocks", state->repaired_blocks);
	if (*state->refused)
		print_field("refused", "%s", printable(state->refused));
}

void verb_status(const struct args *args)
{
	struct problems problems;
	struct state state;

	state_require(&state, args->log, "show the status");
	problems_find(&problems, &state);
	if (args->option[OPT_JSON]) {
		print_json(&state, &problems);
	} else {
		print_summary(&state);
		putchar('\n');
		print_members(&state);
		putchar('\n');
		for (size_t i = 0; i < problems.count; i++)
			printf("%s %s\n", coloured(COLOUR_BAD, "problem:"),
			       printable(problems.text[i]));
		if (!problems.count)
			puts(coloured(COLOUR_GOOD, "healthy"));
		module_note_release(state.version);
	}
	if (args->option[OPT_CHECK] && problems.count)
		die("log '%s' is not healthy: %s", args->log, problems.text[0]);
}

void verb_peer_list(const struct args *args)
{
	struct state state;

	state_require(&state, args->log, "list the members");
	if (args->option[OPT_JSON])
		json_print(members_json(&state, true));
	else
		print_members(&state);
}

/* Returns what is still in the way, or NULL. */
static const char *obstacle(const struct args *args)
{
	struct problems problems;
	struct state state;

	if (!state_fetch(&state, args->log))
		return registry_explain_down(args->log);
	problems_find(&problems, &state);
	if (!args->option[OPT_HEALTHY] && state.phase == PAXLOG_NL_PHASE_RUNNING && state.quorum &&
	    *state.leader && !guard_hides_device(args->log))
		return nullptr;
	return problems.count ? problems.text[0] : nullptr;
}

void verb_wait(const struct args *args)
{
	uint64_t limit_ms = timeout_or(args, WAIT_MS);
	uint64_t deadline = now_ms() + limit_ms;
	const char *why;

	while ((why = obstacle(args))) {
		if (now_ms() >= deadline)
			die("gave up after %s: %s", format_time(limit_ms), why);
		forget_texts();
		pause_briefly();
	}
}

static void print_event(const struct args *args, const struct state *state)
{
	struct problems problems;
	time_t now = time(nullptr);
	char stamp[32];

	problems_find(&problems, state);
	strftime(stamp, sizeof(stamp), "%FT%TZ", gmtime(&now));
	if (args->option[OPT_JSON])
		print_json(state, &problems);
	else
		printf("%s %s: %s, leader %s, term %" PRIu64 ", %zu members, %s\n", stamp,
		       state->log, own_role(state),
		       *state->leader ? printable(state->leader) : "none", state->term,
		       state->peer_count + 1,
		       problems.count ? printable(problems.text[0]) : "healthy");
	flush_stdout();
	forget_texts();
}

static void on_ready(void *data)
{
	const struct args *args = data;
	struct state state;

	if (state_fetch(&state, args->log))
		print_event(args, &state);
	else
		note("waiting: %s", registry_explain_down(args->log));
}

static int on_event(const struct nlmsghdr *message, void *data)
{
	const struct args *args = data;
	struct state state;

	state_decode(&state, message);
	if (!strcmp(state.log, args->log))
		print_event(args, &state);
	return MNL_CB_OK;
}

void verb_monitor(const struct args *args)
{
	netlink_listen(on_ready, on_event, (void *)args);
}
