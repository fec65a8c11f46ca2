// SPDX-License-Identifier: GPL-2.0
/* The verb verify. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "state.h"
#include "value.h"
#include "verbs.h"

/* The request blocks until the end, so another process draws the bar. Returns it, or -1. */
static pid_t start_progress(const char *log)
{
	pid_t parent = getpid(), child = isatty(STDERR_FILENO) ? fork() : -1;
	struct state state;

	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent && state_fetch(&state, log)) {
		progress_show("Verifying", state.verify_done, state.verify_total);
		pause_briefly();
	}
	_exit(EXIT_DONE);
}

static void stop_progress(pid_t child)
{
	if (child < 0)
		return;
	kill(child, SIGKILL);
	waitpid(child, nullptr, 0);
	progress_erase();
}

void verb_verify(const struct args *args)
{
	const char *action = "verify the disk", *ranges = "";
	struct state before, after;
	struct request request;
	uint64_t damaged;
	pid_t progress;

	state_require(&before, args->log, action);
	request_start(&request, PAXLOG_CMD_VERIFY, args->log, 0);
	progress = start_progress(args->log);
	request_send(&request);
	stop_progress(progress);
	if (request.error)
		request_die(&request, action);

	state_require(&after, args->log, action);
	damaged = attr_number(request.attrs.at[PAXLOG_A_DAMAGED]);
	printf("%" PRIu64 " blocks repaired, %" PRIu64 " damaged\n",
	       after.repaired_blocks - before.repaired_blocks, damaged);
	for (size_t i = 0; i < after.damage_count; i++)
		ranges = text("%s%s%s", ranges, i ? ", " : ", in entries ",
			      format_range(after.damage[i].first, after.damage[i].last));
	if (damaged)
		die("%" PRIu64
		    " blocks are still damaged%s; bring every member up and verify again",
		    damaged, ranges);
}
