// SPDX-License-Identifier: GPL-2.0
/* The verbs up and down. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attach.h"
#include "fence.h"
#include "guard.h"
#include "verbs.h"

typedef void log_step(const char *log, const struct args *args);

/* In a process of its own, so that one log's failure does not stop the others. */
static void start_step(log_step *step, const char *log, const struct args *args)
{
	pid_t child = fork();

	if (child < 0)
		die("cannot start a process for log '%s': %m", log);
	if (child)
		return;
	step(log, args);
	flush_stdout();
	exit(EXIT_DONE);
}

static bool steps_succeed(void)
{
	bool success = true;
	int status;

	while (wait(&status) > 0)
		success = success && !status;
	return success;
}

static void for_chosen_logs(log_step *step, const struct args *args)
{
	const char **logs;

	if (!args->option[OPT_ALL]) {
		step(args->log, args);
		return;
	}
	if (args->operands[0] || args->option[OPT_LOG] || args->option[OPT_FORGET])
		die_usage("--all goes with no DEVICE, -L or --forget; give one or the other");
	logs = registry_list();
	for (const char **log = logs; *log; log++)
		start_step(step, *log, args);
	free(logs);
	if (!steps_succeed())
		exit(EXIT_FAILED);
}

static void bring_up(const char *log, const struct args *args)
{
	struct state state;
	struct disk disk;
	bool was_up = state_fetch(&state, log), changed;

	if (!was_up && registry_has(log))
		guard_set(log);
	if (!was_up && !args->operands[0])
		attach_await_disk(log, args->timeout_ms);
	attach_choose(&disk, log, args->operands[0]);
	if (!attach_is_up(&state, log, &disk)) {
		disk_claim(&disk);
		attach_open(log, &disk);
	}
	changed = attach_finish(&state, log, &disk) || !was_up;
	fence_restore(log);
	printf("%s%s is up on %s\n", changed ? "" : "unchanged: ", guard_path(log), disk.path);
}

void verb_up(const struct args *args)
{
	for_chosen_logs(bring_up, args);
}

static void check_spare(const char *log, const struct args *args)
{
	struct state state;

	if (!state_fetch(&state, log)) {
		if (!registry_has(log))
			die("cannot check: %s", registry_explain_down(log));
		printf("%s is already down\n", guard_path(log));
		return;
	}
	if (state.self.voter && !state.stop_errno && !(state.quorum && state.can_lose))
		die("log '%s' cannot spare %s: the others are no quorum; see '%s status'", log,
		    state.self.name, command_for(log));
	if (state.marking)
		die("log '%s' cannot spare %s: only it has the newest entries; see '%s status'",
		    log, state.self.name, command_for(log));
	printf("log '%s' can spare %s\n", log, state.self.name);
}

static void take_down(const char *log, const struct args *args)
{
	bool changed;

	if (args->option[OPT_DISARM])
		fence_suspend(log);
	changed = detach(log, args->option[OPT_FORCE]);

	if (args->option[OPT_FORGET]) {
		changed = changed || registry_has(log);
		guard_remove(log);
		registry_remove(log);
	}
	printf("%s%s is down%s\n", changed ? "" : "unchanged: ", guard_path(log),
	       registry_has(log) ? "" : " and not registered");
}

void verb_down(const struct args *args)
{
	const char *const *option = args->option;

	if (option[OPT_CHECK] && (option[OPT_FORCE] || option[OPT_FORGET] || option[OPT_DISARM]))
		die_usage("--check changes nothing, so it goes with none of %s",
			  "--force, --forget and --disarm");
	for_chosen_logs(option[OPT_CHECK] ? check_spare : take_down, args);
}
