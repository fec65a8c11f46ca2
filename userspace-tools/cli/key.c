// SPDX-License-Identifier: GPL-2.0
/* The verb key rotate. */
#include <errno.h>
#include <stdio.h>

#include "attach.h"
#include "verbs.h"

static void await_retirement(const struct args *args, const char *what)
{
	uint64_t deadline = now_ms() + timeout_or(args, SETTLE_MS);
	struct state state;

	for (attach_poll(&state, args->log); state.rotating; attach_poll(&state, args->log)) {
		if (now_ms() > deadline)
			die_with(EXIT_UNKNOWN, "%s: %s", what, problem_of_rotation(&state));
		pause_briefly();
	}
}

void verb_key_rotate(const struct args *args)
{
	struct request request;

	/* An earlier rotation's key may have leaked too, so it is finished and then replaced. */
	request_start(&request, PAXLOG_CMD_KEY_ROTATE, args->log, args->timeout_ms);
	if (request_send(&request) == EBUSY) {
		await_retirement(args, "an earlier rotation is unfinished");
		request_send(&request);
	}
	if (request.error)
		request_die(&request, "rotate the key");
	await_retirement(args, "the rotation is unfinished");
	puts("every member has the new key; the old one, and the tokens that hold it, are retired");
}
