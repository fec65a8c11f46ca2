// SPDX-License-Identifier: GPL-2.0
/* The verb init. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "init.h"
#include "value.h"

/* Only what was asked for counts: a host can be renamed, and a member renumbered. */
static const char *differs(const struct format *format, const struct label *label)
{
	const struct init *init = (const struct init *)format;
	const char *const *option = format->args->option;

	if (init->origin && !memcmp(label->cluster_id, init->origin, sizeof(label->cluster_id)))
		return "it is the one that was backed up";
	if (init->origin && label->has_peers)
		return "it has other members";
	if (option[OPT_NODE] && strcmp(label->name, init->name) != 0)
		return text("its node is %s, not %s", label->name, init->name);
	if (option[OPT_ADDRESS] && !address_equal(&label->address, &init->address))
		return text("its address is %s, not %s", format_address(&label->address),
			    format_address(&init->address));
	if (option[OPT_ELECTION] && label->election != init->election)
		return text("its election is %s, not %s", election_name(label->election),
			    election_name(init->election));
	return nullptr;
}

static const char *describe(const struct format *format, struct request *request)
{
	const struct init *init = (const struct init *)format;

	mnl_attr_put_u32(request->message, PAXLOG_A_MODE, PAXLOG_NL_MODE_INIT);
	mnl_attr_put_strz(request->message, PAXLOG_A_NAME, init->name);
	mnl_attr_put_u32(request->message, PAXLOG_A_ELECTION, init->election);
	request_put_address(request, PAXLOG_A_ADDRESS, &init->address);
	return text("start a log on %s at %s", format->disk.path, format_address(&init->address));
}

static const char *parse_node(const char *input)
{
	char host[HOST_NAME_MAX + 1] = "";

	if (input)
		return parse_name("--node", input, PAXLOG_NAME_SIZE);
	if (gethostname(host, sizeof(host)) || !name_is_valid(host, PAXLOG_NAME_SIZE))
		die("the host name '%s' cannot name a member; give --node NAME", host);
	return text("%s", host);
}

static enum paxlog_nl_election parse_election(const char *input)
{
	if (!input || !strcasecmp(trimmed(input), election_name(PAXLOG_NL_ELECTION_PAXOS)))
		return PAXLOG_NL_ELECTION_PAXOS;
	if (strcasecmp(trimmed(input), election_name(PAXLOG_NL_ELECTION_RAFT)) != 0)
		die_usage("bad --election '%s': give paxos or raft", input);
	return PAXLOG_NL_ELECTION_RAFT;
}

void init_prepare(struct init *init, const struct args *args)
{
	const char *address = args->option[OPT_ADDRESS];

	*init = (struct init){
		.format = { args, .differs = differs, .describe = describe, .restartable = true },
		.name = parse_node(args->option[OPT_NODE]),
		.address = parse_address(address ? address : "127.0.0.1"),
		.election = parse_election(args->option[OPT_ELECTION]),
	};
}

void init_converge(struct init *init)
{
	format_converge(&init->format);
	if (!init->format.state.peer_count)
		attach_await_leader(&init->format.state, init->format.args->log);
}

void verb_init(const struct args *args)
{
	struct init init;

	init_prepare(&init, args);
	init_converge(&init);
	format_report(&init.format);
}
