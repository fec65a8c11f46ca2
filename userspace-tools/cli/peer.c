// SPDX-License-Identifier: GPL-2.0
/* The verbs that change the members or the leader. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "registry.h"
#include "state.h"
#include "value.h"
#include "verbs.h"

static const char *start_member_request(struct request *request, enum paxlog_cmd cmd,
					const struct args *args)
{
	const char *name = parse_name("member name", args->operands[0], PAXLOG_NAME_SIZE);

	request_start(request, cmd, args->log, args->timeout_ms);
	mnl_attr_put_strz(request->message, PAXLOG_A_NAME, name);
	return name;
}

static void decode_seed(struct token_seed *seed, const struct nlattr *nest)
{
	struct attrs attrs;

	attrs_of_nest(&attrs, nest);
	seed->id = attr_number(attrs.at[PAXLOG_A_ADDRESS_ID]);
	seed->address = attr_address(nest);
}

static void print_token(const struct request *request, const char *name)
{
	const struct nlmsghdr *reply = (const void *)request->reply;
	const struct nlattr *const *at = request->attrs.at, *attr;
	char line[TOKEN_TEXT_SIZE];
	struct token token = { 0 };

	if (!at[PAXLOG_A_KEY]) {
		note("unchanged: %s has already joined; for a new token use '%s peer replace %s'",
		     name, command_for(request->log), name);
		return;
	}
	attr_bytes(at[PAXLOG_A_CLUSTER_ID], token.cluster_id, sizeof(token.cluster_id));
	attr_bytes(at[PAXLOG_A_KEY], token.key, sizeof(token.key));
	token.election = attr_number(at[PAXLOG_A_ELECTION]);
	token.duty = attr_number(at[PAXLOG_A_DUTY]);
	token.serial = attr_number(at[PAXLOG_A_SERIAL]);
	attr_string(at[PAXLOG_A_NAME], token.name, sizeof(token.name));
	token.address = attr_address(at[PAXLOG_A_ADDRESS]);
	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == PAXLOG_A_SEED &&
		    token.seed_count < ARRAY_SIZE(token.seeds))
			decode_seed(&token.seeds[token.seed_count++], attr);
	token_format(&token, line);
	puts(line);
}

static void invite(struct request *request, const char *name, const char *action)
{
	struct state state;

	if (request_send(request) == EADDRNOTAVAIL && state_fetch(&state, request->log))
		die("cannot %s: this node advertises loopback (%s); first run '%s peer set %s %s'",
		    action, format_address(&state.self.address), command_for(request->log),
		    state.self.name, "--address HOST");
	if (request->error)
		request_die(request, action);
	print_token(request, name);
}

void verb_peer_add(const struct args *args)
{
	struct request request;
	const char *name = start_member_request(&request, PAXLOG_CMD_PEER_ADD, args);
	struct address address = parse_address(args->operands[1]);
	const char *action = text("add %s at %s", name, format_address(&address));

	request_put_address(&request, PAXLOG_A_ADDRESS, &address);
	if (args->option[OPT_LEARNER] && args->option[OPT_WITNESS])
		die_usage("a learner does not vote and a witness only votes; choose one");
	if (args->option[OPT_WITNESS])
		mnl_attr_put_u32(request.message, PAXLOG_A_DUTY, PAXLOG_NL_DUTY_WITNESS);
	if (args->option[OPT_LEARNER])
		mnl_attr_put_u32(request.message, PAXLOG_A_DUTY, PAXLOG_NL_DUTY_LEARNER);
	invite(&request, name, action);
}

void verb_peer_replace(const struct args *args)
{
	struct request request;
	const char *name = start_member_request(&request, PAXLOG_CMD_PEER_REPLACE, args);
	const char *action = text("replace %s", name);

	if (args->operands[1]) {
		struct address address = parse_address(args->operands[1]);

		request_put_address(&request, PAXLOG_A_ADDRESS, &address);
	}
	invite(&request, name, action);
}

/* The cluster has taken the change; the voters follow a moment later, if they can. */
static void await_voters(const struct args *args)
{
	uint64_t deadline = now_ms() + timeout_or(args, SETTLE_MS);
	struct state state;

	while (state_fetch(&state, args->log) && state.changing && !state.stop_errno) {
		if (now_ms() > deadline) {
			note("the change is accepted but not yet complete; see '%s status'",
			     command_for(args->log));
			return;
		}
		pause_briefly();
	}
}

void verb_peer_remove(const struct args *args)
{
	struct request request;
	const char *name = start_member_request(&request, PAXLOG_CMD_PEER_REMOVE, args);
	bool changed = request_run(&request, text("remove %s", name));

	await_voters(args);
	printf("%s%s is not a member\n", changed ? "removed: " : "unchanged: ", name);
}

void verb_peer_promote(const struct args *args)
{
	struct request request;
	const char *name = start_member_request(&request, PAXLOG_CMD_PEER_PROMOTE, args);
	bool changed = request_run(&request, text("promote %s", name));

	await_voters(args);
	printf("%s%s is a voter\n", changed ? "" : "unchanged: ", name);
}

void verb_peer_set(const struct args *args)
{
	struct request request;
	const char *name = start_member_request(&request, PAXLOG_CMD_PEER_SET, args);
	struct address address;

	if (!args->option[OPT_ADDRESS])
		die_usage("nothing to set; usage: paxlog peer set NAME --address HOST[:PORT]");
	address = parse_address(args->option[OPT_ADDRESS]);
	request_put_address(&request, PAXLOG_A_ADDRESS, &address);
	request_send(&request);
	if (request.error == EHOSTUNREACH || request.error == ETIMEDOUT)
		die_with(request.error == ETIMEDOUT ? EXIT_UNKNOWN : EXIT_FAILED,
			 "this node now has %s at %s, but found no quorum to tell; %s", name,
			 format_address(&address), "repeat the command on the other nodes");
	if (request.error)
		request_die(&request, text("move %s to %s", name, format_address(&address)));
	printf("%s%s is at %s\n", request_changed(&request) ? "" : "unchanged: ", name,
	       format_address(&address));
}

void verb_transfer(const struct args *args)
{
	const char *action = "move leadership";
	struct request request;
	struct state state;
	bool changed;

	if (args->operands[0])
		action = text("%s to %s", action,
			      start_member_request(&request, PAXLOG_CMD_TRANSFER, args));
	else
		request_start(&request, PAXLOG_CMD_TRANSFER, args->log, args->timeout_ms);
	changed = request_run(&request, action);
	state_require(&state, args->log, action);
	printf("%s%s leads\n",
	       changed ? "" : "unchanged: ", *state.leader ? state.leader : "another node");
}
