// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "complete.h"
#include "flock.h"
#include "registry.h"
#include "state.h"
#include "verbs.h"

/* What the words before the cursor have said. */
struct line {
	const char *log;
	const char *verb_words; /* so far, each followed by a space */
	const struct verb *verb; /* NULL until those name one */
	int operand_count;
	const struct option_spec *pending; /* its value comes next */
	bool flock_pending; /* or that of one of lock's own */
};

static void offer(const char *typed, const char *candidate)
{
	if (!strncasecmp(candidate, typed, strlen(typed)))
		puts(candidate);
}

static const struct option_spec *find_option(const char *word)
{
	if (!strncmp(word, "-L", 2))
		return &options[OPT_LOG];
	for (int id = 0; id < OPTIONS; id++)
		if (!strcmp(text("%.*s", (int)strcspn(word, "="), word),
			    text("--%s", options[id].name)))
			return &options[id];
	return nullptr;
}

/* The VALUE of --OPTION=VALUE or -LVALUE, or NULL. */
static const char *attached_value(const char *word)
{
	const char *equals = strchr(word, '=');

	if (!strncmp(word, "-L", 2))
		return word[2] ? word + 2 : nullptr;
	return equals ? equals + 1 : nullptr;
}

static bool is_lock(const struct line *line)
{
	return line->verb && line->verb->run == verb_lock;
}

static bool flock_wants_value(const char *word)
{
	for (const struct flock_option *option = flock_options; option->name; option++)
		if (option->value && (!strcmp(word, text("-%c", option->key)) ||
				      !strcmp(word, text("--%s", option->name))))
			return true;
	return false;
}

/* Lock's options end at its first operand. */
static void take_lock_word(struct line *line, const char *word)
{
	if (line->flock_pending)
		line->flock_pending = false;
	else if (*word == '-' && !line->operand_count)
		line->flock_pending = flock_wants_value(word);
	else
		line->operand_count++;
}

static void take_word(struct line *line, const char *word)
{
	const struct option_spec *option = find_option(word);

	if (is_lock(line)) {
		take_lock_word(line, word);
	} else if (line->pending) {
		if (line->pending == &options[OPT_LOG])
			line->log = word;
		line->pending = nullptr;
	} else if (option && option->value) {
		if (option == &options[OPT_LOG] && attached_value(word))
			line->log = attached_value(word);
		line->pending = attached_value(word) ? nullptr : option;
	} else if (*word != '-' && line->verb) {
		line->operand_count++;
	} else if (*word != '-') {
		for (const struct verb *verb = verbs; verb->name; verb++)
			if (!strcasecmp(verb->name, text("%s%s", line->verb_words, word)))
				line->verb = verb;
		line->verb_words = text("%s%s ", line->verb_words, word);
	}
}

static void offer_values(const struct option_spec *option, const char *typed)
{
	if (option == &options[OPT_LOG]) {
		const char **logs = registry_list();

		for (const char **log = logs; *log; log++)
			offer(typed, *log);
		free(logs);
	} else if (option->value && strchr(option->value, '|')) {
		for (char *choices = text("%s", option->value); choices;)
			offer(typed, strsep(&choices, "|"));
	}
}

static void offer_options(const struct verb *verb, const char *typed)
{
	for (int id = 0; id < OPTIONS; id++)
		if (((verb ? verb->options : 0) | EVERYWHERE) & 1U << id)
			offer(typed, text("--%s", options[id].name));
}

static void offer_lock_options(const struct line *line, const char *typed)
{
	for (size_t i = 0; !line->operand_count && flock_options[i].name; i++)
		offer(typed, text("--%s", flock_options[i].name));
	if (line->operand_count == 1)
		offer(typed, "--command");
}

/* Verbs that share a first word offer it once each. The shell drops the repeats. */
static void offer_verbs(const char *so_far, const char *typed)
{
	for (const struct verb *verb = verbs; verb->name; verb++) {
		const char *rest;

		if (strncasecmp(verb->name, so_far, strlen(so_far)) != 0)
			continue;
		rest = verb->name + strlen(so_far);
		offer(typed, text("%.*s", (int)strcspn(rest, " "), rest));
	}
}

static void offer_members(const char *log, const char *typed)
{
	struct state state;

	if (!registry_has(log) || !state_fetch(&state, log))
		return;
	offer(typed, state.self.name);
	for (size_t i = 0; i < state.peer_count; i++)
		offer(typed, state.peers[i].name);
}

/* The verb's placeholder for its next operand. One that ends in "..." stands for all the rest. */
static const char *placeholder(const struct line *line)
{
	char *rest = text("%s", line->verb->operands);
	const char *word = strsep(&rest, " ");

	for (int i = 0; word && i < line->operand_count && !strstr(word, "..."); i++)
		word = strsep(&rest, " ");
	return word ? word : "";
}

static bool offer_operands(const struct line *line, const char *typed)
{
	bool names_member = line->verb->run != verb_peer_add && !is_lock(line);
	const char *kind = placeholder(line);

	if (strstr(kind, "NAME") && names_member)
		offer_members(line->log, typed);
	for (size_t i = 0; strstr(kind, "KEY") && setting_key(i); i++)
		offer(typed, text("%s%s", setting_key(i), strchr(kind, '=') ? "=" : ""));
	return !strstr(kind, "DEVICE") && !strstr(kind, "FILE") && !strstr(kind, "WATCHDOG") &&
	       !strstr(kind, "COMMAND");
}

bool complete(char **words)
{
	struct line line = { .log = PAXLOG_LOG_DEFAULT, .verb_words = "" };
	const char *typed;

	while (words[1])
		take_word(&line, *words++);
	typed = *words;

	if (is_lock(&line) && *typed == '-')
		offer_lock_options(&line, typed);
	else if (line.pending)
		offer_values(line.pending, typed);
	else if (find_option(typed) && strchr(typed, '='))
		offer_values(find_option(typed), strchr(typed, '=') + 1);
	else if (*typed == '-')
		offer_options(line.verb, typed);
	else if (!line.verb)
		offer_verbs(line.verb_words, typed);
	else
		return offer_operands(&line, typed);
	return true;
}
