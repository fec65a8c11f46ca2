// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "device.h"
#include "guard.h"
#include "registry.h"
#include "state.h"

static const char *explain_absence(const char *log)
{
	struct problems problems;
	struct state state;

	if (!state_fetch(&state, log))
		return registry_explain_down(log);
	problems_find(&problems, &state);
	if (state.phase != PAXLOG_NL_PHASE_RUNNING)
		return problems.text[0];
	return text("%s did not lead to the running log; run '%s up'", guard_path(log),
		    command_for(log));
}

const char *device_explain(const struct device *device, int error)
{
	const char *command = command_for(device->log);
	struct paxlog_reason reason;

	switch (error) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case ENOTTY:
		return explain_absence(device->log);
	case EACCES:
		return text("no permission for %s; run it as root, or join the group paxlog",
			    guard_path(device->log));
	case EHOSTUNREACH:
		return text("no quorum, and nothing was changed; '%s status' says why", command);
	case EOPNOTSUPP:
		return "this node is a witness, which holds no entries; use a full member";
	case EPIPE:
		return "a trim or retention overtook this reader; start again";
	case EIO:
		return text("the disk failed, or the data is damaged; '%s status' says which",
			    command);
	default:
		if (!paxlog_get_reason(device->fd, &reason) && *reason.text)
			return text("%s", reason.text);
		return strerror(error);
	}
}

void device_check(const struct device *device, ssize_t result)
{
	if (result == -ETIMEDOUT)
		die_with(EXIT_UNKNOWN,
			 "outcome unknown: the request to %s may still take effect; %s",
			 device->action, "look at the log before repeating it");
	if (result < 0)
		die("cannot %s: %s", device->action, device_explain(device, -result));
}

void device_open(struct device *device, const struct args *args, int flags, const char *action)
{
	*device = (struct device){ paxlog_open(args->log, flags), args->log, action };
	device_check(device, device->fd);
	if (args->timeout_ms)
		device_check(device, paxlog_set_timeout(device->fd, args->timeout_ms));
}

void device_catch_up(const struct device *device, const struct args *args)
{
	int err = args->option[OPT_STALE] ? 0 : paxlog_barrier(device->fd, nullptr);

	if (err == -EHOSTUNREACH)
		die("cannot %s: no quorum; '%s status' says why, and --stale uses this node's copy",
		    device->action, command_for(device->log));
	device_check(device, err);
}

struct paxlog_info device_info(const struct device *device)
{
	struct paxlog_info info;

	device_check(device, paxlog_get_info(device->fd, &info));
	return info;
}
