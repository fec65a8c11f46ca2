// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#include "flock.h"
#include "libpaxlog.h"
#include "value.h"

#define USAGE \
	"paxlog [-L LOG] lock [-s|-x] [-n] [-w SECONDS] [-E CODE] NAME COMMAND... | -c COMMAND"
/* The key of the one option that has no letter. */
#define VERBOSE 256

const struct flock_option flock_options[] = {
	{ 's', "shared", nullptr, "take a shared lock" },
	{ 'x', "exclusive", nullptr, "take an exclusive lock (the default)" },
	{ 'u', "unlock", nullptr, "run the command with no lock" },
	{ 'n', "nonblocking", nullptr, "fail rather than wait" },
	{ 'n', "nb" },
	{ 'w', "timeout", "SECONDS", "fail after waiting this long" },
	{ 'w', "wait", "SECONDS" },
	{ 'E', "conflict-exit-code", "CODE", "the exit status of that failure (1)" },
	{ 'o', "close", nullptr, "keep the lock's descriptor from the command (the default)" },
	{ 'F', "no-fork", nullptr, "become the command, which then holds the lock" },
	{ VERBOSE, "verbose", nullptr, "say how long the wait was, or why it failed" },
	{ 'h', "help", nullptr, "print this" },
	{ 'V', "version", nullptr, "print the release" },
	{ 0 },
};

void flock_print_help(void)
{
	puts("Usage: " USAGE "\nRun COMMAND while holding a cluster-wide lock.");
	for (const struct flock_option *option = flock_options; option->name; option++)
		if (option->help)
			printf("  %3s %-26s %s\n",
			       option->key == VERBOSE ? "" : text("-%c,", option->key),
			       text("--%s %s", option->name, option->value ? option->value : ""),
			       option->help);
}

static int64_t parse_wait_ms(const char *input)
{
	char *end;
	double seconds = strtod(trimmed(input), &end);

	if (*end || !*trimmed(input) || !(seconds >= 0))
		die_with(EX_USAGE, "bad timeout '%s': give seconds, such as 0.5", input);
	return seconds * 1000 < UINT32_MAX ? (int64_t)(seconds * 1000 + 0.999) : -1;
}

static int parse_status(const char *input)
{
	char *end;
	long status = strtol(trimmed(input), &end, 10);

	if (*end || !*trimmed(input) || status < 0 || status > 255)
		die_with(EX_USAGE, "bad exit code '%s': give 0 to 255", input);
	return (int)status;
}

static void parse_command(struct flock_line *line, char **words)
{
	static char *shell[4];

	if (!words[0] || !words[1])
		die_with(EX_USAGE, "too few arguments; usage: " USAGE);
	line->name = words[0];
	line->command = words + 1;
	if (!*line->name || strlen(line->name) >= PAXLOG_LOCK_NAME_SIZE)
		die_with(EX_USAGE, "bad lock name '%s': use 1 to %d bytes", line->name,
			 PAXLOG_LOCK_NAME_SIZE - 1);
	if (strcmp(words[1], "-c") != 0 && strcmp(words[1], "--command") != 0)
		return;
	if (!words[2] || words[3])
		die_with(EX_USAGE, "%s takes exactly one argument; quote the command", words[1]);
	shell[0] = getenv("SHELL");
	if (!shell[0] || !*shell[0])
		shell[0] = "/bin/sh";
	shell[1] = "-c";
	shell[2] = words[2];
	line->command = shell;
}

static bool take_option(struct flock_line *line, int key)
{
	switch (key) {
	case 'e':
	case 'x':
		line->mode = FLOCK_EXCLUSIVE;
		break;
	case 's':
		line->mode = FLOCK_SHARED;
		break;
	case 'u':
		line->mode = FLOCK_UNLOCKED;
		break;
	case 'n':
		line->nonblock = true;
		break;
	case 'w':
		line->wait_ms = parse_wait_ms(optarg);
		break;
	case 'E':
		line->conflict_status = parse_status(optarg);
		break;
	case 'F':
		line->no_fork = true;
		break;
	case 'o':
		line->close = true;
		break;
	case VERBOSE:
		line->verbose = true;
		break;
	case 'h':
		flock_print_help();
		exit(EXIT_DONE);
	case 'V':
		puts("paxlog " PAXLOG_TOOLS_VERSION);
		exit(EXIT_DONE);
	default:
		return false;
	}
	return true;
}

void flock_parse(struct flock_line *line, char **argv)
{
	struct option longs[ARRAY_SIZE(flock_options)] = { 0 };
	int argc = 0, found;

	*line = (struct flock_line){ .wait_ms = -1, .conflict_status = 1 };
	for (size_t i = 0; flock_options[i].name; i++)
		longs[i] = (struct option){ flock_options[i].name, !!flock_options[i].value,
					    nullptr, flock_options[i].key };
	while (argv[argc])
		argc++;
	optind = 0;
	while ((found = getopt_long(argc, argv, "+:sexunw:E:oFhV", longs, nullptr)) != -1)
		if (!take_option(line, found))
			die_with(EX_USAGE, "bad option '%s'; usage: " USAGE, argv[optind - 1]);
	if (line->no_fork && line->close)
		die_with(EX_USAGE, "--no-fork does not go with --close; give one or the other");
	if (line->nonblock)
		line->wait_ms = 0;
	parse_command(line, argv + optind);
}
