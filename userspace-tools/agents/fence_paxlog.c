// SPDX-License-Identifier: GPL-2.0
/*
 * A fence agent for Pacemaker. Every failure exits with 1, since 2 means that the node is off.
 * Only the kernel's answer to PAXLOG_FENCE_DO_NODE makes "reboot" or "off" succeed.
 */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "agent.h"
#include "value.h"

#define USAGE "fence_paxlog [-L LOG] -o ACTION [-n MEMBER]"
#define EXIT_OFF 2

struct request {
	const char *action;
	const char *log;
	const char *plug;
	const char *nodename; /* Pacemaker's own name for it, used only without a plug */
};

struct cluster {
	int fd;
	struct paxlog_fence_status status;
};

/* Checked by the schema of the fence-agents project. It holds nothing that a user gave. */
static const char metadata[] =
	"<?xml version='1.0'?>\n"
	"<resource-agent name='fence_paxlog' shortdesc='Fence agent for paxlog'>\n"
	"<longdesc>Revokes the lease of an armed member of a paxlog cluster, and returns once its\n"
	"watchdog must have reset it. It needs a quorum, but not the member.</longdesc>\n"
	"<vendor-url/>\n"
	"<parameters>\n"
	"  <parameter name='action' unique='0' required='1'>\n"
	"    <getopt mixed='-o, --action=[action]'/>\n"
	"    <content type='string' default='reboot'/>\n"
	"    <shortdesc lang='en'>What to do</shortdesc>\n"
	"  </parameter>\n"
	"  <parameter name='plug' unique='0' required='1'>\n"
	"    <getopt mixed='-n, --plug=[member]'/>\n"
	"    <content type='string'/>\n"
	"    <shortdesc lang='en'>The name of the member to fence</shortdesc>\n"
	"  </parameter>\n"
	"  <parameter name='log' unique='0' required='0'>\n"
	"    <getopt mixed='-L, --log=[log]'/>\n"
	"    <content type='string' default='default'/>\n"
	"    <shortdesc lang='en'>The log whose members are armed</shortdesc>\n"
	"  </parameter>\n"
	"</parameters>\n"
	"<actions>\n"
	"  <action name='reboot'/>\n"
	"  <action name='off'/>\n"
	"  <action name='status'/>\n"
	"  <action name='list'/>\n"
	"  <action name='monitor'/>\n"
	"  <action name='metadata'/>\n"
	"  <action name='validate-all'/>\n"
	"</actions>\n"
	"</resource-agent>\n";

/* Comments and unknown keys are to be ignored, and the last value counts. */
static void set_parameter(struct request *request, const char *key, const char *value)
{
	if (!strcasecmp(key, "action") || !strcasecmp(key, "option"))
		request->action = trimmed(value);
	else if (!strcasecmp(key, "plug") || !strcasecmp(key, "port"))
		request->plug = trimmed(value);
	else if (!strcasecmp(key, "nodename"))
		request->nodename = trimmed(value);
	else if (!strcasecmp(key, "log"))
		request->log = trimmed(value);
}

static void parse_stdin(struct request *request)
{
	char *line = nullptr;
	size_t size = 0;

	if (isatty(STDIN_FILENO))
		die("usage: " USAGE);
	while (getline(&line, &size, stdin) > 0) {
		char *value = line, *key = strsep(&value, "=");

		if (value)
			set_parameter(request, trimmed(key), value);
	}
	if (!feof(stdin))
		die("cannot read standard input: %m");
	free(line);
}

static void parse_options(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "action", 1, nullptr, 'o' },
		{ "plug", 1, nullptr, 'n' },
		{ "log", 1, nullptr, 'L' },
		{ "help", 0, nullptr, 'h' },
		{ 0 },
	};
	int found;

	while ((found = getopt_long(argc, argv, ":o:n:L:h", longs, nullptr)) != -1) {
		const struct option *option = longs;

		while (option->name && option->val != found)
			option++;
		if (!option->name)
			die("bad option '%s'; usage: " USAGE, argv[optind - 1]);
		if (found == 'h') {
			puts("Usage: " USAGE "\nFence a member of a paxlog cluster.");
			exit(EXIT_DONE);
		}
		set_parameter(request, option->name, optarg);
	}
	if (optind < argc)
		die("bad argument '%s'; usage: " USAGE, argv[optind]);
}

/* Without @current it needs no quorum, and may be out of date. */
static void look(struct cluster *cluster, const char *log, bool current)
{
	int err;

	cluster->fd = agent_open(log);
	err = current ? paxlog_barrier(cluster->fd, nullptr) : 0;
	if (!err && ioctl(cluster->fd, PAXLOG_IOC_FENCE_STATUS, &cluster->status))
		err = -errno;
	if (err)
		die("cannot use log '%s': %s", log, agent_explain(err));
}

/* Pacemaker ignores the case of names. The log does not, so an exact match comes first. */
static const struct paxlog_fence_member *find_target(const struct request *request,
						     const struct paxlog_fence_status *status)
{
	const struct paxlog_fence_member *found = nullptr;
	int alike = 0;

	for (uint32_t i = 0; i < status->count; i++) {
		if (!strcmp(status->members[i].name, request->plug))
			return &status->members[i];
		if (!strcasecmp(status->members[i].name, request->plug)) {
			found = &status->members[i];
			alike++;
		}
	}
	if (alike != 1)
		die("log '%s' has no member '%s'; map Pacemaker's names with pcmk_host_map",
		    request->log, request->plug);
	return found;
}

static int do_fence(const struct request *request)
{
	struct paxlog_fence fence = { .action = PAXLOG_FENCE_DO_NODE };
	const struct paxlog_fence_member *target, *self;
	struct cluster cluster;

	look(&cluster, request->log, true);
	self = &cluster.status.members[0];
	target = find_target(request, &cluster.status);
	/* Two nodes that have lost sight of each other both ask. One must be left. */
	if (self->state == PAXLOG_FENCE_UNDER_WAY)
		die("cannot fence %s: this node is itself being fenced", target->name);
	memcpy(fence.text, target->name, sizeof(target->name));
	if (ioctl(cluster.fd, PAXLOG_IOC_FENCE, &fence))
		die("cannot fence %s: %s", target->name,
		    *fence.text && strcmp(fence.text, target->name) != 0 ? fence.text :
									   agent_explain(-errno));
	printf("%s has been reset\n", target->name);
	return EXIT_DONE;
}

/* Ends the agent if a fence of @member would be refused. */
static void require_armed(const struct cluster *cluster, const struct paxlog_fence_member *member)
{
	if (cluster->status.flags & PAXLOG_FENCE_IS_PAUSED)
		die("fencing is paused; see 'paxlog fence resume'");
	if (member->state == PAXLOG_FENCE_UNARMED)
		die("%s is not armed; run 'paxlog fence arm' there", member->name);
}

static int do_status(const struct request *request)
{
	const struct paxlog_fence_member *target;
	struct cluster cluster;

	look(&cluster, request->log, true);
	target = find_target(request, &cluster.status);
	require_armed(&cluster, target);
	printf("Status: %s\n", target->state == PAXLOG_FENCE_FENCED ? "OFF" : "ON");
	return target->state == PAXLOG_FENCE_FENCED ? EXIT_OFF : EXIT_DONE;
}

static int do_monitor(const struct request *request)
{
	struct cluster cluster;

	look(&cluster, request->log, true);
	require_armed(&cluster, &cluster.status.members[0]);
	return EXIT_DONE;
}

/* Pacemaker keeps the list for a minute, so it also has the members that are not armed just now. */
static int do_list(const struct request *request)
{
	struct cluster cluster;

	look(&cluster, request->log, false);
	for (uint32_t i = 0; i < cluster.status.count; i++)
		puts(cluster.status.members[i].name);
	return EXIT_DONE;
}

static int do_metadata(const struct request *request)
{
	fputs(metadata, stdout);
	return EXIT_DONE;
}

static int do_validate(const struct request *request)
{
	agent_check_log(request->log);
	return EXIT_DONE;
}

static const struct action {
	const char *name;
	int (*run)(const struct request *request);
	bool has_target;
} actions[] = {
	{ "reboot", do_fence, true },	 { "off", do_fence, true },
	{ "status", do_status, true },	 { "list", do_list },
	{ "monitor", do_monitor },	 { "metadata", do_metadata },
	{ "validate-all", do_validate },
};

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (!strcasecmp(actions[i].name, name))
			return &actions[i];
	/* Pacemaker looks for the first two words. */
	die("unsupported action '%s'; see fence_paxlog(8)", name);
}

int main(int argc, char **argv)
{
	struct request request = { "reboot", PAXLOG_LOG_DEFAULT, "", "" };
	const struct action *action;
	int status;

	if (argc > 1)
		parse_options(&request, argc, argv);
	else
		parse_stdin(&request);
	action = find_action(request.action);
	if (!*request.plug)
		request.plug = request.nodename;
	if (action->has_target && !*request.plug)
		die("the action %s needs a member's name; give it as plug", action->name);
	status = action->run(&request);
	flush_stdout();
	return status;
}
