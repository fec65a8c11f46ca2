// SPDX-License-Identifier: GPL-2.0
/* The fence verbs. A link in the registry names the watchdog to arm whenever the log comes up. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "device.h"
#include "fence.h"
#include "output.h"
#include "registry.h"
#include "value.h"

#define WATCHDOG_SECONDS 2

static void act(const struct device *device, enum paxlog_fence_action action, const char *words)
{
	struct paxlog_fence fence = { .action = action, .seconds = WATCHDOG_SECONDS };

	if (strlen(words) >= sizeof(fence.text))
		die_usage("cannot %s: '%s' is too long", device->action, words);
	memcpy(fence.text, words, strlen(words));
	if (!ioctl(device->fd, PAXLOG_IOC_FENCE, &fence))
		return;
	if (errno == EPERM)
		die("cannot %s: run it as root", device->action);
	if (!*fence.text || !strcmp(fence.text, words))
		device_check(device, -errno);
	die_with(errno == ETIMEDOUT ? EXIT_UNKNOWN : EXIT_FAILED, "cannot %s: %s", device->action,
		 text("%s", fence.text));
}

static void get_status(const struct device *device, struct paxlog_fence_status *status)
{
	device_check(device, ioctl(device->fd, PAXLOG_IOC_FENCE_STATUS, status) ? -errno : 0);
}

static bool has_watchdog(const struct device *device)
{
	struct paxlog_fence_status status;

	get_status(device, &status);
	return status.flags & PAXLOG_FENCE_HAS_WATCHDOG;
}

static const char *remembered(const char *log)
{
	char path[PATH_MAX];
	ssize_t size = readlink(registry_watchdog_link(log), path, sizeof(path));

	return size < 0 ? nullptr : text("%.*s", (int)size, path);
}

static void remember(const char *log, const char *watchdog)
{
	const char *link = registry_watchdog_link(log);

	if ((unlink(link) && errno != ENOENT) || (watchdog && symlink(watchdog, link)))
		die("cannot update %s: %m", link);
	sync_parent(link);
}

static void open_log(struct device *device, const char *log, const char *action)
{
	struct args args = { 0 };

	snprintf(args.log, sizeof(args.log), "%s", log);
	device_open(device, &args, O_WRONLY, action);
}

void fence_restore(const char *log)
{
	const char *watchdog = remembered(log);
	struct device device;

	if (!watchdog)
		return;
	open_log(&device, log, text("arm %s", watchdog));
	act(&device, PAXLOG_FENCE_DO_ARM, watchdog);
	close(device.fd);
}

static void warn_if_software(const char *watchdog)
{
	const char *identity;
	struct stat node;

	if (stat(watchdog, &node))
		return;
	/* The old node, on the misc major, is the first watchdog. */
	identity = read_line(
		text("/sys/dev/char/%u:%u/identity", major(node.st_rdev), minor(node.st_rdev)));
	identity = identity ? identity : read_line("/sys/class/watchdog/watchdog0/identity");
	if (identity && strstr(identity, "Software"))
		note("warning: %s is softdog, which cannot reset a hung kernel; prefer hardware",
		     watchdog);
}

void verb_fence_arm(const struct args *args)
{
	const char *watchdog = args->operands[0] ? args->operands[0] : "/dev/watchdog";
	const char *before = remembered(args->log);
	struct paxlog_fence_status status;
	struct device device;
	uint64_t deadline_ms;
	bool unchanged;

	if (*watchdog != '/')
		die_usage("bad watchdog '%s': give its full path, such as /dev/watchdog0",
			  watchdog);
	device_open(&device, args, O_WRONLY, text("arm %s", watchdog));
	device_catch_up(&device, args);
	unchanged = has_watchdog(&device) && before && !strcmp(before, watchdog);
	act(&device, PAXLOG_FENCE_DO_ARM, watchdog);
	if (!unchanged)
		remember(args->log, watchdog);
	warn_if_software(watchdog);

	deadline_ms = now_ms() + device_info(&device).timeout_ms;
	for (get_status(&device, &status);
	     !(status.flags & PAXLOG_FENCE_IS_ENFORCED) || !status.members[0].watchdog_ms;
	     get_status(&device, &status)) {
		if (status.flags & PAXLOG_FENCE_IS_PAUSED) {
			puts("fencing is paused; this node will be armed when it resumes");
			return;
		}
		if (now_ms() > deadline_ms)
			die_with(EXIT_UNKNOWN,
				 "the watchdog runs, but is not armed until a quorum agrees");
		pause_briefly();
	}
	printf("%sarmed with a timeout of %s: this machine resets if it has no quorum for %s\n",
	       unchanged ? "unchanged: " : "", format_time(status.members[0].watchdog_ms),
	       format_time(status.lease_ms - status.lease_ms / 8));
}

void verb_fence_disarm(const struct args *args)
{
	struct device device;
	bool unchanged;

	device_open(&device, args, O_WRONLY, "disarm");
	unchanged = !has_watchdog(&device) && !remembered(args->log);
	remember(args->log, nullptr);
	act(&device, PAXLOG_FENCE_DO_DISARM, "");
	puts(unchanged ? "unchanged: not armed" : "disarmed");
}

void fence_suspend(const char *log)
{
	struct paxlog_fence_status status;
	struct device device;

	if (!remembered(log))
		return;
	device = (struct device){ paxlog_open(log, O_WRONLY), log, "disarm" };
	if (device.fd < 0)
		return;
	/* A holder that is stuck is just what the watchdog is for. */
	get_status(&device, &status);
	if (status.members[0].locks)
		die("cannot disarm log '%s': locks are still held here; see '%s locks'", log,
		    command_for(log));
	act(&device, PAXLOG_FENCE_DO_DISARM, "");
	close(device.fd);
}

static void act_once(const struct args *args, enum paxlog_fence_action action, const char *words,
		     const char *what, const char *outcome)
{
	struct device device;

	device_open(&device, args, O_WRONLY, what);
	act(&device, action, words);
	puts(outcome);
}

void verb_fence_pause(const struct args *args)
{
	act_once(args, PAXLOG_FENCE_DO_PAUSE, "", "pause fencing", "fencing is paused");
}

void verb_fence_resume(const struct args *args)
{
	act_once(args, PAXLOG_FENCE_DO_RESUME, "", "resume fencing", "fencing is on");
}

void verb_fence_node(const struct args *args)
{
	const char *name = parse_name("member name", args->operands[0], PAXLOG_NAME_SIZE);

	act_once(args, PAXLOG_FENCE_DO_NODE, name, text("fence %s", name),
		 text("%s has been reset", name));
}

static const char *state_name(const struct paxlog_fence_member *member)
{
	static const char *const names[] = { "unarmed", "armed", "fencing", "fenced" };

	return member->state < ARRAY_SIZE(names) ? names[member->state] : "unknown";
}

static void print_json(const struct paxlog_fence_status *status)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *array = must(json_object_new_array());

	for (uint32_t i = 0; i < status->count; i++) {
		struct json_object *member = must(json_object_new_object());

		json_put_string(member, "name", status->members[i].name);
		json_put_string(member, "state", state_name(&status->members[i]));
		json_put_number(member, "watchdog_ms", status->members[i].watchdog_ms);
		json_put_number(member, "locks", status->members[i].locks);
		json_append(array, member);
	}
	json_put_bool(object, "paused", status->flags & PAXLOG_FENCE_IS_PAUSED);
	json_put_number(object, "lease_ms", status->lease_ms);
	json_put(object, "members", array);
	json_print(object);
}

void verb_fence_status(const struct args *args)
{
	static const char *const headings[] = { "NAME", "STATE", "WATCHDOG", "LOCKS", nullptr };
	struct paxlog_fence_status status;
	struct libscols_table *table;
	struct device device;

	device_open(&device, args, O_RDONLY, "show fencing");
	device_catch_up(&device, args);
	get_status(&device, &status);
	if (args->option[OPT_JSON]) {
		print_json(&status);
		return;
	}
	print_field("fencing", "%s", status.flags & PAXLOG_FENCE_IS_PAUSED ? "paused" : "on");
	print_field("lease", "%s", format_time(status.lease_ms));
	table = table_create(headings);
	for (const struct paxlog_fence_member *member = status.members;
	     member < status.members + status.count; member++)
		table_add_row(table,
			      (const char *[]){
				      printable(member->name),
				      state_name(member),
				      member->watchdog_ms ? format_time(member->watchdog_ms) : "-",
				      text("%u", member->locks),
			      });
	table_print(table);
}
