// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "attach.h"
#include "guard.h"
#include "label.h"

#define SEARCH_PAUSE_US 500000

static bool holds_member(const char *path, uint64_t id)
{
	struct label label;

	return label_read(path, &label) == LABEL_VALID && label.id == id;
}

static const char *search_block_devices(const char *log, uint64_t id)
{
	const char *match = nullptr;
	glob_t devices = { 0 };

	glob("/sys/class/block/*", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *path = text("/dev/%s", basename(devices.gl_pathv[i]));
		struct disk disk;

		if (!holds_member(path, id))
			continue;
		/* What lies beneath a mapped device or a RAID shows the same label, but is busy. */
		disk_identify(&disk, path);
		if (disk_is_busy(&disk))
			continue;
		if (match)
			die("both %s and %s hold log '%s'; name the newer with '%s up DEVICE'",
			    match, path, log, command_for(log));
		match = path;
	}
	globfree(&devices);
	return match;
}

static void locate(struct disk *disk, const char *log, const struct registration *registration)
{
	const char *path = registration->device;

	if (!holds_member(path, registration->id)) {
		const char *why = access(path, R_OK) ? text("%m") : "it holds something else";

		path = search_block_devices(log, registration->id);
		if (!path)
			die("cannot find log '%s' on %s (%s) or any disk; %s '%s up DEVICE', %s",
			    log, registration->device, why, "if it has moved run", command_for(log),
			    "and if it is lost 'peer replace' on another node");
	}
	disk_identify(disk, path);
}

void attach_choose(struct disk *disk, const char *log, const char *name)
{
	struct registration registration;
	struct state state;

	if (!name && state_fetch(&state, log))
		name = state_disk(&state);
	if (name) {
		disk_identify(disk, name);
		if (!disk->exists)
			die("cannot use '%s': there is no such file; 'init' and 'join' make one",
			    name);
	} else if (registry_read(log, &registration)) {
		locate(disk, log, &registration);
	} else {
		die("cannot find the log's device: %s", registry_explain_down(log));
	}
}

void attach_await_disk(const char *log, uint32_t timeout_ms)
{
	uint64_t deadline = now_ms() + timeout_ms;
	struct registration registration;

	while (now_ms() < deadline && registry_read(log, &registration) &&
	       !holds_member(registration.device, registration.id) &&
	       !search_block_devices(log, registration.id))
		usleep(SEARCH_PAUSE_US);
}

bool attach_is_up(struct state *state, const char *log, const struct disk *disk)
{
	if (!state_fetch(state, log))
		return false;
	if (disk_is_behind(disk, state->device_number))
		return true;
	die("log '%s' is already up on %s, not %s; take it down, or name another log with -L", log,
	    state_disk(state), disk->path);
}

void attach_send(struct request *request, struct disk *disk, const char *action)
{
	netlink_load();
	mnl_attr_put_strz(request->message, PAXLOG_A_DEVICE, disk_offer(disk));
	request_run(request, action);
	disk_release(disk);
}

void attach_open(const char *log, struct disk *disk)
{
	struct request request;

	request_start(&request, PAXLOG_CMD_UP, log, 0);
	attach_send(&request, disk, text("bring log '%s' up from %s", log, disk->path));
}

void attach_poll(struct state *state, const char *log)
{
	state_require(state, log, "go on");
	if (state->phase > PAXLOG_NL_PHASE_RUNNING && !state->stop_errno)
		die("log '%s' is going down; let '%s down' finish first", log, command_for(log));
	if (state->stop_errno)
		die("log '%s' has stopped: %s; '%s down' releases its device", log,
		    state->stop_reason, command_for(log));
}

void attach_await(struct state *state, const char *log)
{
	attach_poll(state, log);
	while (state->phase != PAXLOG_NL_PHASE_RUNNING) {
		pause_briefly();
		attach_poll(state, log);
	}
}

void attach_await_leader(struct state *state, const char *log)
{
	uint64_t deadline = now_ms() + SETTLE_MS;

	while (!(state->quorum && *state->leader) && now_ms() < deadline) {
		pause_briefly();
		attach_poll(state, log);
	}
}

bool attach_finish(struct state *state, const char *log, const struct disk *disk)
{
	struct registration registration = { .device = disk->path };
	bool changed;

	attach_await(state, log);
	registration.id = state->self.id;
	changed = guard_lift(log);
	return registry_write(log, &registration) || changed;
}

bool detach(const char *log, bool force)
{
	struct request request;
	struct state state;
	bool is_up = state_fetch(&state, log);

	if (is_up || registry_has(log))
		guard_set(log);
	if (!is_up)
		return false;
	request_start(&request, PAXLOG_CMD_DOWN, log, 0);
	if (force)
		mnl_attr_put(request.message, PAXLOG_A_FORCE, 0, "");
	if (request_send(&request)) {
		if (state_fetch(&state, log) && state.phase == PAXLOG_NL_PHASE_RUNNING)
			guard_lift(log);
		request_die(&request, text("take log '%s' down", log));
	}
	return request_changed(&request);
}
