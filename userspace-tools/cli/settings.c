// SPDX-License-Identifier: GPL-2.0
/* The verbs set and get. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "netlink.h"
#include "output.h"
#include "value.h"

static const struct setting {
	const char *key;
	int attr;
	/* Both NULL for a member's name. */
	uint64_t (*parse)(const char *what, const char *input);
	const char *(*format)(uint64_t value);
	const char *range;
} settings[] = {
	{ "heartbeat", PAXLOG_A_SETTING_HEARTBEAT_MS, parse_time_ms, format_time,
	  "from 5ms to a third of election-timeout" },
	{ "election-timeout", PAXLOG_A_SETTING_ELECTION_MS, parse_time_ms, format_time,
	  "from three heartbeats to 60s" },
	{ "timeout", PAXLOG_A_SETTING_TIMEOUT_MS, parse_time_ms, format_time, "from 1ms to 1h" },
	{ "capacity", PAXLOG_A_SETTING_CAPACITY, parse_size, format_size,
	  "up to capacity_max in 'status --json'" },
	{ "retain-size", PAXLOG_A_SETTING_RETAIN_BYTES, parse_size, format_size },
	{ "retain-age", PAXLOG_A_SETTING_RETAIN_MS, parse_time_ms, format_time },
	{ "preferred-leader", PAXLOG_A_SETTING_PREFERRED },
	{ "lease", PAXLOG_A_SETTING_LEASE_MS, parse_time_ms, format_time },
};

struct change {
	const struct setting *setting;
	uint64_t number;
	const char *value; /* as get prints it */
};

const char *setting_key(size_t index)
{
	return index < ARRAY_SIZE(settings) ? settings[index].key : nullptr;
}

static const struct setting *find_setting(const char *input)
{
	char *key = trimmed(input);
	const char *known = "";

	for (char *c = key; (c = strchr(c, '_'));)
		*c = '-';
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (!strcasecmp(key, settings[i].key))
			return &settings[i];
		known = list_with(known, settings[i].key);
	}
	die_usage("unknown setting '%s'; there are: %s", input, known);
}

static struct change parse_change(const char *input)
{
	const char *equals = strchr(input, '=');
	struct change change = { 0 };

	if (!equals)
		die_usage("bad setting '%s': write KEY=VALUE, such as timeout=5s", input);
	change.setting = find_setting(text("%.*s", (int)(equals - input), input));
	change.value = trimmed(equals + 1);
	if (change.setting->parse) {
		change.number = change.setting->parse(change.setting->key, change.value);
		change.value = change.setting->format(change.number);
	} else if (*change.value) {
		change.value = parse_name(change.setting->key, change.value, PAXLOG_NAME_SIZE);
	}
	return change;
}

static void apply(const struct change *change, const struct args *args)
{
	const char *assignment = text("%s=%s", change->setting->key, change->value);
	struct request request;
	struct nlattr *nest;

	request_start(&request, PAXLOG_CMD_SET, args->log, args->timeout_ms);
	nest = mnl_attr_nest_start(request.message, PAXLOG_A_SETTINGS);
	if (change->setting->parse)
		mnl_attr_put_u64(request.message, change->setting->attr, change->number);
	else
		mnl_attr_put_strz(request.message, change->setting->attr, change->value);
	mnl_attr_nest_end(request.message, nest);
	request_send(&request);
	if ((request.error == EINVAL || request.error == ENOSPC) && change->setting->range)
		die("cannot set %s: %s; give a value %s", assignment, request.reason,
		    change->setting->range);
	if (request.error)
		request_die(&request, text("set %s", assignment));
	printf("%s%s\n", request_changed(&request) ? "" : "unchanged: ", assignment);
}

void verb_set(const struct args *args)
{
	/* A slip in a later one must not leave the earlier ones applied. */
	for (char **input = args->operands; *input; input++)
		parse_change(*input);
	for (char **input = args->operands; *input; input++) {
		struct change change = parse_change(*input);

		apply(&change, args);
	}
}

static const char *value_of(const struct setting *setting, const struct attrs *values)
{
	char name[PAXLOG_NAME_SIZE];

	if (setting->format)
		return setting->format(attr_number(values->at[setting->attr]));
	attr_string(values->at[setting->attr], name, sizeof(name));
	return printable(name);
}

static void print_json(const struct setting *only, const struct attrs *values)
{
	struct json_object *json = must(json_object_new_object());

	for (const struct setting *at = settings; at < settings + ARRAY_SIZE(settings); at++) {
		if (only && at != only)
			continue;
		if (at->format)
			json_put_number(json, at->key, attr_number(values->at[at->attr]));
		else
			json_put_string(json, at->key, value_of(at, values));
	}
	json_print(json);
}

void verb_get(const struct args *args)
{
	const struct setting *only = args->operands[0] ? find_setting(args->operands[0]) : nullptr;
	const char *action = "get the settings";
	struct request request;
	struct attrs values;

	if (!args->option[OPT_STALE]) {
		struct device device;

		device_open(&device, args, O_RDONLY, action);
		device_catch_up(&device, args);
	}
	request_start(&request, PAXLOG_CMD_GET, args->log, 0);
	request_run(&request, action);
	attrs_of_nest(&values, request.attrs.at[PAXLOG_A_SETTINGS]);
	if (args->option[OPT_JSON])
		print_json(only, &values);
	else if (only)
		puts(value_of(only, &values));
	else
		for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
			printf("%s=%s\n", settings[i].key, value_of(&settings[i], &values));
}
