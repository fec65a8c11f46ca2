// SPDX-License-Identifier: GPL-2.0
/* The verbs and their options, which drive both parsing and help. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "value.h"
#include "verbs.h"

#define WITH(id) (1U << OPT_##id)
#define EVERYWHERE (WITH(LOG) | WITH(HELP) | WITH(VERSION))
/* What getopt_long() returns for a long option, clear of every character. */
#define LONG_OPTION 256

static const struct {
	const char *name;
	const char *value;
	const char *help;
} options[OPTIONS] = {
	[OPT_NODE] = { "node", "NAME", "this member's name (the host name)" },
	[OPT_ADDRESS] = { "address", "HOST[:PORT]", "where the other members reach it" },
	[OPT_ELECTION] = { "election", "paxos|raft", "how leaders are chosen (paxos)" },
	[OPT_SIZE] = { "size", "SIZE", "how much of the device to use (all; a new file 1G)" },
	[OPT_LEARNER] = { "learner", NULL, "it keeps a copy but does not vote" },
	[OPT_WITNESS] = { "witness", NULL, "it votes but keeps no entries" },
	[OPT_ALL] = { "all", NULL, "every log of this machine" },
	[OPT_LINES] = { "lines", NULL, "one entry for each line of standard input" },
	[OPT_IF_LAST] = { "if-last", "N", "only if the last entry is N" },
	[OPT_PRODUCER] = { "producer", "ID", "with --seq: repeating it appends nothing" },
	[OPT_SEQ] = { "seq", "N", "the producer's count: 1, 2, 3, ..." },
	[OPT_SINCE] = { "since", "N", "an entry from just before the producer began" },
	[OPT_TOKEN] = { "token", "T", "only while the lock with this token is held" },
	[OPT_FROM] = { "from", "N", "start at entry N (the oldest)" },
	[OPT_COUNT] = { "count", "N", "stop after N entries" },
	[OPT_FOLLOW] = { "follow", NULL, "wait for new entries" },
	[OPT_STALE] = { "stale", NULL, "use this node's copy as it is, with no quorum" },
	[OPT_JSON] = { "json", NULL, "print JSON" },
	[OPT_CHECK] = { "check", NULL, "change nothing, and exit 1 unless all is well" },
	[OPT_HEALTHY] = { "healthy", NULL, "also wait until there are no problems" },
	[OPT_FORGET] = { "forget", NULL, "also unregister the log; its device is kept" },
	[OPT_DRY_RUN] = { "dry-run", NULL, "only show this copy, and who would be dropped" },
	[OPT_CONFIRM] = { "confirm", "CLUSTER-ID", "go ahead with this cluster" },
	[OPT_DISARM] = { "disarm", NULL, "first disarm, until the log is next up" },
	[OPT_FORCE] = { "force", NULL, "skip the safeguard" },
	[OPT_TIMEOUT] = { "timeout", "T", "how long to wait, such as 250ms or 2s" },
	[OPT_LOG] = { "log", "LOG" },
	[OPT_HELP] = { "help" },
	[OPT_VERSION] = { "version" },
};

static const struct verb {
	const char *name;
	const char *operands;
	int least, most;
	unsigned int options;
	void (*run)(const struct args *args);
	const char *help;
} verbs[] = {
	{ "status", "", 0, 0, WITH(JSON) | WITH(CHECK), verb_status,
	  "Show the log, its members and its problems" },
	{ "init", "[DEVICE]", 0, 1,
	  WITH(NODE) | WITH(ADDRESS) | WITH(ELECTION) | WITH(SIZE) | WITH(FORCE), verb_init,
	  "Start a new log of one node" },
	{ "peer add", "NAME HOST[:PORT]", 2, 2, WITH(LEARNER) | WITH(WITNESS) | WITH(TIMEOUT),
	  verb_peer_add, "Admit a member and print its secret token" },
	{ "join", "[DEVICE]", 0, 1, WITH(SIZE) | WITH(FORCE) | WITH(TIMEOUT), verb_join,
	  "Join with the token on standard input" },
	{ "peer list", "", 0, 0, WITH(JSON), verb_peer_list, "List the members" },
	{ "peer remove", "NAME", 1, 1, WITH(TIMEOUT), verb_peer_remove, "Remove a member" },
	{ "peer replace", "NAME [HOST[:PORT]]", 1, 2, WITH(TIMEOUT), verb_peer_replace,
	  "Print a token for a lost disk or machine" },
	{ "peer promote", "NAME", 1, 1, WITH(TIMEOUT), verb_peer_promote,
	  "Make a learner a voter" },
	{ "peer set", "NAME", 1, 1, WITH(ADDRESS) | WITH(TIMEOUT), verb_peer_set,
	  "Change a member's address" },
	{ "up", "[DEVICE]", 0, 1, WITH(ALL) | WITH(TIMEOUT), verb_up, "Attach the log" },
	{ "down", "", 0, 0, WITH(ALL) | WITH(CHECK) | WITH(FORGET) | WITH(DISARM) | WITH(FORCE),
	  verb_down, "Hand leadership over and detach the log" },
	{ "wait", "", 0, 0, WITH(HEALTHY) | WITH(TIMEOUT), verb_wait,
	  "Wait until the log has a quorum" },
	{ "append", "[TEXT]", 0, 1,
	  WITH(LINES) | WITH(IF_LAST) | WITH(PRODUCER) | WITH(SEQ) | WITH(SINCE) | WITH(TOKEN) |
		  WITH(TIMEOUT),
	  verb_append, "Append TEXT or standard input" },
	{ "read", "", 0, 0,
	  WITH(FROM) | WITH(COUNT) | WITH(FOLLOW) | WITH(STALE) | WITH(JSON) | WITH(TIMEOUT),
	  verb_read, "Print entries" },
	{ "propose", "N TEXT", 2, 2, WITH(TIMEOUT), verb_propose,
	  "Offer TEXT as entry N; print what was chosen" },
	{ "trim", "N", 1, 1, WITH(FORCE) | WITH(TIMEOUT), verb_trim, "Drop the entries before N" },
	{ "snapshot save", "N FILE", 2, 2, WITH(TIMEOUT), verb_snapshot_save,
	  "Store FILE as the state through entry N" },
	{ "snapshot load", "FILE", 1, 1, WITH(STALE) | WITH(TIMEOUT), verb_snapshot_load,
	  "Write the snapshot to FILE and print its N" },
	{ "lock", "NAME COMMAND...", 0, INT_MAX, WITH(TIMEOUT), verb_lock,
	  "Run COMMAND under a lock, as flock(1) does" },
	{ "locks", "", 0, 0, WITH(JSON) | WITH(STALE) | WITH(TIMEOUT), verb_locks,
	  "List holders and waiters" },
	{ "fence arm", "[WATCHDOG]", 0, 1, WITH(TIMEOUT), verb_fence_arm,
	  "Reset this machine if it loses its lease" },
	{ "fence disarm", "", 0, 0, WITH(TIMEOUT), verb_fence_disarm, "Stop its watchdog" },
	{ "fence pause", "", 0, 0, WITH(TIMEOUT), verb_fence_pause,
	  "Reset no machine until resumed" },
	{ "fence resume", "", 0, 0, WITH(TIMEOUT), verb_fence_resume, "End a pause" },
	{ "fence node", "NAME", 1, 1, WITH(TIMEOUT), verb_fence_node,
	  "Reset an armed member, and wait until it has" },
	{ "fence status", "", 0, 0, WITH(JSON) | WITH(STALE) | WITH(TIMEOUT), verb_fence_status,
	  "Show who is armed" },
	{ "set", "KEY=VALUE...", 1, INT_MAX, WITH(TIMEOUT), verb_set,
	  "Change settings on every node" },
	{ "get", "[KEY]", 0, 1, WITH(STALE) | WITH(JSON) | WITH(TIMEOUT), verb_get,
	  "Print settings" },
	{ "transfer", "[NAME]", 0, 1, WITH(TIMEOUT), verb_transfer, "Move leadership" },
	{ "key rotate", "", 0, 0, WITH(TIMEOUT), verb_key_rotate, "Replace the cluster's key" },
	{ "metrics", "", 0, 0, 0, verb_metrics, "Print metrics for Prometheus" },
	{ "monitor", "", 0, 0, WITH(JSON), verb_monitor, "Print a line for each change of state" },
	{ "verify", "", 0, 0, 0, verb_verify, "Check this node's disk and repair it" },
	{ "inspect", "DEVICE", 1, 1, WITH(JSON), verb_inspect,
	  "Check and describe a device, with no module" },
	{ "backup", "FILE", 1, 1, WITH(STALE) | WITH(TIMEOUT), verb_backup,
	  "Save entries, snapshot and settings" },
	{ "restore", "FILE [DEVICE]", 1, 2,
	  WITH(NODE) | WITH(ADDRESS) | WITH(ELECTION) | WITH(SIZE) | WITH(FORCE) | WITH(TIMEOUT),
	  verb_restore, "Start a new log of one node from a backup" },
	{ "recover", "[DEVICE]", 0, 1, WITH(DRY_RUN) | WITH(CONFIRM), verb_recover,
	  "Go on alone, after quorum is lost for good" },
};

static const char *option_usage(int id)
{
	return options[id].value ? text("--%s %s", options[id].name, options[id].value) :
				   text("--%s", options[id].name);
}

static const char *verb_usage(const struct verb *verb)
{
	return trimmed(text("%s %s", verb->name, verb->operands));
}

static void print_help(void)
{
	puts("Usage: paxlog [-L LOG] [VERB ...]\n");
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		printf("  %-32s %s\n", verb_usage(&verbs[i]), verbs[i].help);
	puts("\nWith no verb: status. 'paxlog VERB --help' lists options; paxlog(8) has the rest.");
	puts("Exit status: 0 done, 1 failed, 2 usage, 3 outcome unknown, 4 condition not met.");
}

static void print_verb_help(const struct verb *verb)
{
	printf("Usage: paxlog [-L LOG] %s%s\n%s.\n", verb_usage(verb),
	       verb->options ? " [OPTION...]" : "", verb->help);
	for (int id = 0; id < OPTIONS; id++)
		if (verb->options & 1U << id)
			printf("  %-24s %s\n", option_usage(id), options[id].help);
}

static _Noreturn void die_option(int found, char **argv)
{
	const char *word = optopt && optopt < LONG_OPTION ? text("-%c", optopt) : argv[optind - 1];

	if (found == ':')
		die_usage("option '%s' needs a value; see 'paxlog --help'", word);
	die_usage("bad option '%s'; see 'paxlog --help', or put -- before text that starts with -",
		  word);
}

/* Options may stand anywhere, but what follows the verb lock is its own. */
static void parse_options(int argc, char **argv, struct args *args)
{
	struct option longs[OPTIONS + 1] = { 0 };
	/* Leading with '-' keeps the order of the words, even under POSIXLY_CORRECT. */
	const char *shorts = "-:L:hV";
	int found, count = 0;

	for (int id = 0; id < OPTIONS; id++)
		longs[id] = (struct option){ options[id].name, !!options[id].value, NULL,
					     LONG_OPTION + id };
	args->operands = argv;
	while ((found = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (found == 1 && !count && !strcasecmp(optarg, "lock")) {
			args->operands[count++] = optarg;
			break;
		}
		if (found == 1)
			args->operands[count++] = optarg;
		else if (found == 'L')
			args->option[OPT_LOG] = optarg;
		else if (found == 'h')
			args->option[OPT_HELP] = "";
		else if (found == 'V')
			args->option[OPT_VERSION] = "";
		else if (found >= LONG_OPTION)
			args->option[found - LONG_OPTION] = optarg ? optarg : "";
		else
			die_option(found, argv);
	}
	while (optind < argc)
		args->operands[count++] = argv[optind++];
	args->operands[count] = NULL;
}

/* Takes the verb's one or two words off the operands. NULL if only help can be given. */
static const struct verb *take_verb(struct args *args)
{
	const char *first = args->operands[0], *second = args->operands[1];
	const char *group = text("%s ", first), *choices = "";

	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		const char *rest;

		if (!strcasecmp(verb->name, first)) {
			args->operands++;
			return verb;
		}
		if (strncasecmp(verb->name, group, strlen(group)) != 0)
			continue;
		rest = verb->name + strlen(group);
		if (second && !strcasecmp(rest, second)) {
			args->operands += 2;
			return verb;
		}
		choices = text("%s%s%s", choices, *choices ? ", " : "", rest);
	}
	if (!*choices)
		die_usage("unknown verb '%s'; see 'paxlog --help'", first);
	if (args->option[OPT_HELP])
		return NULL;
	die_usage("unknown verb '%s'; after '%s' comes one of: %s",
		  second ? text("%s%s", group, second) : first, first, choices);
}

static void check_args(const struct verb *verb, struct args *args)
{
	const char *log = args->option[OPT_LOG], *timeout = args->option[OPT_TIMEOUT];
	int count = 0;

	for (int id = 0; id < OPTIONS; id++)
		if (args->option[id] && !((verb->options | EVERYWHERE) & 1U << id))
			die_usage("%s does not take --%s; see 'paxlog %s --help'", verb->name,
				  options[id].name, verb->name);
	while (args->operands[count])
		count++;
	if (count < verb->least)
		die_usage("too few arguments; usage: paxlog %s", verb_usage(verb));
	if (count > verb->most)
		die_usage("unexpected argument '%s'; usage: paxlog %s", args->operands[verb->most],
			  verb_usage(verb));

	/* A copy, so that it outlasts forget_texts(). */
	snprintf(args->log, sizeof(args->log), "%s",
		 log ? parse_name("log name", log, sizeof(args->log)) : PAXLOG_LOG_DEFAULT);
	if (timeout) {
		uint64_t ms = parse_time_ms("--timeout", timeout);

		if (!ms || ms > UINT32_MAX)
			die_usage("bad --timeout '%s': give a time from 1ms to 49d", timeout);
		args->timeout_ms = ms;
	}
}

int main(int argc, char **argv)
{
	const struct verb *verb = NULL;
	struct args args = { 0 };

	parse_options(argc, argv, &args);
	if (args.operands[0] && !strcasecmp(args.operands[0], "help")) {
		args.option[OPT_HELP] = "";
		args.operands++;
	}
	if (args.operands[0])
		verb = take_verb(&args);

	if (args.option[OPT_VERSION]) {
		puts("paxlog " PAXLOG_TOOLS_VERSION);
	} else if (args.option[OPT_HELP] && verb) {
		print_verb_help(verb);
	} else if (args.option[OPT_HELP]) {
		print_help();
	} else {
		verb = verb ? verb : &verbs[0];
		check_args(verb, &args);
		verb->run(&args);
	}
	flush_stdout();
	return EXIT_DONE;
}
