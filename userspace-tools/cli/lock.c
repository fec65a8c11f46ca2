// SPDX-License-Identifier: GPL-2.0
/* The verb lock, which takes its options and exit statuses from flock(1). */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "cgroup.h"
#include "device.h"
#include "registry.h"
#include "value.h"

#define USAGE \
	"paxlog [-L LOG] lock [-s|-x] [-n] [-w SECONDS] [-E CODE] NAME COMMAND... | -c COMMAND"
#define EX_NO_QUORUM EX_NOHOST
#define EX_LOST EX_TEMPFAIL

struct request {
	const char *name;
	char **command;
	uint32_t flags;
	int64_t wait_ms;
	int conflict_status;
	bool verbose;
};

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

static void parse_command(struct request *request, char **words)
{
	static char *shell[4];

	if (!words[0] || !words[1])
		die_with(EX_USAGE, "too few arguments; usage: " USAGE);
	request->name = words[0];
	request->command = words + 1;
	if (!*request->name || strlen(request->name) >= PAXLOG_LOCK_NAME_SIZE)
		die_with(EX_USAGE, "bad lock name '%s': use 1 to %d bytes", request->name,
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
	request->command = shell;
}

static void parse(struct request *request, char **argv)
{
	static const struct option longs[] = {
		{ "shared", 0, NULL, 's' },   { "exclusive", 0, NULL, 'x' },
		{ "nonblock", 0, NULL, 'n' }, { "nonblocking", 0, NULL, 'n' },
		{ "nb", 0, NULL, 'n' },	      { "timeout", 1, NULL, 'w' },
		{ "wait", 1, NULL, 'w' },     { "conflict-exit-code", 1, NULL, 'E' },
		{ "close", 0, NULL, 'o' },    { "verbose", 0, NULL, 'v' },
		{ "help", 0, NULL, 'h' },     { 0 },
	};
	bool nonblock = false;
	int argc = 0, found;

	while (argv[argc])
		argc++;
	optind = 0;
	while ((found = getopt_long(argc, argv, "+:sexnw:E:oh", longs, NULL)) != -1) {
		if (found == 's' || found == 'x' || found == 'e') {
			request->flags = found == 's' ? PAXLOG_LOCK_SHARED : 0;
		} else if (found == 'n') {
			nonblock = true;
		} else if (found == 'w') {
			request->wait_ms = parse_wait_ms(optarg);
		} else if (found == 'E') {
			request->conflict_status = parse_status(optarg);
		} else if (found == 'v') {
			request->verbose = true;
		} else if (found == 'h') {
			puts("Usage: " USAGE "\nRun COMMAND while holding a cluster-wide lock.");
			exit(EXIT_DONE);
		} else if (found != 'o') {
			die_with(EX_USAGE, "bad option '%s'; usage: " USAGE, argv[optind - 1]);
		}
	}
	if (nonblock)
		request->wait_ms = 0;
	parse_command(request, argv + optind);
}

static int acquire(const struct request *request, const struct args *args, int kill_fd,
		   uint64_t *token)
{
	struct device device;
	int fd;

	device_open(&device, args, O_WRONLY, text("lock '%s'", request->name));
	fd = paxlog_lock_take(device.fd, request->name, request->flags, request->wait_ms, kill_fd,
			      token);
	if (fd == -EAGAIN) {
		if (request->verbose)
			note(request->wait_ms ? "timeout while waiting to get lock" :
						"failed to get lock");
		exit(request->conflict_status);
	}
	if (fd == -EHOSTUNREACH)
		die_with(EX_NO_QUORUM, "cannot %s: no quorum; '%s status' says why", device.action,
			 command_for(args->log));
	if (fd < 0)
		die_with(EX_OSERR, "cannot %s: %s", device.action, device_explain(&device, -fd));
	close(device.fd);
	return fd;
}

static pid_t spawn(const struct request *request, const sigset_t *mask, uint64_t token)
{
	pid_t child = fork();

	if (child < 0)
		die_with(EX_OSERR, "cannot start a process: %m");
	if (child)
		return child;
	/* It still has the lock's descriptor, so the lock cannot end before it is in the cgroup. */
	if (!cgroup_enter() || setenv("PAXLOG_TOKEN", text("%" PRIu64, token), 1))
		_exit(EX_OSERR);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(request->command[0], request->command);
	note("cannot run '%s': %m", request->command[0]);
	_exit(errno == ENOMEM ? EX_OSERR : EX_UNAVAILABLE);
}

/* Returns the command's status, once it and all that it started have gone. */
static int supervise(pid_t child, int signals)
{
	struct pollfd events[] = { { signals, POLLIN }, { cgroup_events_fd(), POLLPRI } };
	int status = 0;

	while (cgroup_is_populated() || child) {
		struct signalfd_siginfo info;

		poll(events, ARRAY_SIZE(events), -1);
		if (read(signals, &info, sizeof(info)) != sizeof(info))
			continue;
		if (info.ssi_signo == SIGCHLD) {
			if (child && waitpid(child, &status, WNOHANG) == child)
				child = 0;
		} else if (info.ssi_signo == SIGTERM || !child) {
			cgroup_signal((int)info.ssi_signo);
		} else if (info.ssi_code != SI_KERNEL) {
			/* A terminal has sent it to the whole group already. */
			kill(child, (int)info.ssi_signo);
		}
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void verb_lock(const struct args *args)
{
	static const int handled[] = {
		SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2
	};
	struct request request = { .wait_ms = -1, .conflict_status = 1 };
	struct pollfd lock = { .events = POLLPRI };
	sigset_t blocked, mask;
	int signals, status;
	uint64_t token;

	/* getopt() wants a program name first, and the verb is there. */
	parse(&request, args->operands - 1);
	lock.fd = acquire(&request, args, cgroup_create(), &token);

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&blocked, handled[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, &mask);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals < 0)
		die_with(EX_OSERR, "cannot watch for signals: %m");
	status = supervise(spawn(&request, &mask, token), signals);

	if (poll(&lock, 1, 0) > 0)
		die_with(EX_LOST, "lost the lock '%s', and ended the command; see '%s status'",
			 request.name, command_for(args->log));
	close(lock.fd);
	exit(status);
}
