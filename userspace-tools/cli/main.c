// SPDX-License-Identifier: GPL-2.0
/* Parses the command line, and prints help. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "complete.h"
#include "flock.h"
#include "value.h"
#include "verbs.h"

/* What getopt_long() returns for a long option, clear of every character. */
#define LONG_OPTION 256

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
	for (const struct verb *verb = verbs; verb->name; verb++)
		printf("  %-32s %s\n", verb_usage(verb), verb->help);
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

[[noreturn]] static void die_option(int found, char **argv)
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
		longs[id] = (struct option){ options[id].name, !!options[id].value, nullptr,
					     LONG_OPTION + id };
	args->operands = argv;
	while ((found = getopt_long(argc, argv, shorts, longs, nullptr)) != -1) {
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
	args->operands[count] = nullptr;
}

/* Takes the verb's one or two words off the operands. NULL if only help can be given. */
static const struct verb *take_verb(struct args *args)
{
	const char *first = args->operands[0], *second = args->operands[1];
	const char *group = text("%s ", first), *choices = "";

	for (const struct verb *verb = verbs; verb->name; verb++) {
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
		choices = list_with(choices, rest);
	}
	if (!*choices)
		die_usage("unknown verb '%s'; see 'paxlog --help'", first);
	if (args->option[OPT_HELP])
		return nullptr;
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
	const struct verb *verb = nullptr;
	struct args args = { 0 };

	if (argc > 2 && !strcmp(argv[1], "--complete"))
		return complete(argv + 2) ? EXIT_DONE : EXIT_FAILED;

	parse_options(argc, argv, &args);
	if (args.operands[0] && !strcasecmp(args.operands[0], "help")) {
		args.option[OPT_HELP] = "";
		args.operands++;
	}
	if (args.operands[0])
		verb = take_verb(&args);

	if (args.option[OPT_VERSION]) {
		puts("paxlog " PAXLOG_TOOLS_VERSION);
	} else if (args.option[OPT_HELP] && verb && verb->run == verb_lock) {
		flock_print_help();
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
