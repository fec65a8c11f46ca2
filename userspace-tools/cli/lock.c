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
	enum {
		EXCLUSIVE,
		SHARED,
		UNLOCKED
	} mode;
	int64_t wait_ms; /* -1 for ever */
	int conflict_status;
	bool nonblock, no_fork, close, verbose;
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

static bool take_option(struct request *request, int letter)
{
	switch (letter) {
	case 'e':
	case 'x':
		request->mode = EXCLUSIVE;
		break;
	case 's':
		request->mode = SHARED;
		break;
	case 'u':
		request->mode = UNLOCKED;
		break;
	case 'n':
		request->nonblock = true;
		break;
	case 'w':
		request->wait_ms = parse_wait_ms(optarg);
		break;
	case 'E':
		request->conflict_status = parse_status(optarg);
		break;
	case 'F':
		request->no_fork = true;
		break;
	case 'o':
		request->close = true;
		break;
	case 'v':
		request->verbose = true;
		break;
	case 'h':
		puts("Usage: " USAGE "\nRun COMMAND while holding a cluster-wide lock.");
		exit(EXIT_DONE);
	case 'V':
		puts("paxlog " PAXLOG_TOOLS_VERSION);
		exit(EXIT_DONE);
	default:
		return false;
	}
	return true;
}

static void parse(struct request *request, char **argv)
{
	static const struct option longs[] = {
		{ "shared", 0, NULL, 's' },  { "exclusive", 0, NULL, 'x' },
		{ "unlock", 0, NULL, 'u' },  { "nonblocking", 0, NULL, 'n' },
		{ "nb", 0, NULL, 'n' },	     { "timeout", 1, NULL, 'w' },
		{ "wait", 1, NULL, 'w' },    { "conflict-exit-code", 1, NULL, 'E' },
		{ "close", 0, NULL, 'o' },   { "no-fork", 0, NULL, 'F' },
		{ "verbose", 0, NULL, 'v' }, { "help", 0, NULL, 'h' },
		{ "version", 0, NULL, 'V' }, { 0 },
	};
	int argc = 0, found;

	while (argv[argc])
		argc++;
	optind = 0;
	while ((found = getopt_long(argc, argv, "+:sexunw:E:oFhV", longs, NULL)) != -1)
		if (!take_option(request, found))
			die_with(EX_USAGE, "bad option '%s'; usage: " USAGE, argv[optind - 1]);
	if (request->no_fork && request->close)
		die_with(EX_USAGE, "--no-fork does not go with --close; give one or the other");
	if (request->nonblock)
		request->wait_ms = 0;
	parse_command(request, argv + optind);
}

/* As for a file that flock(1) cannot open: a script must not take this for a conflict. */
static void open_log(struct device *device, const struct args *args, const char *action)
{
	int err;

	*device = (struct device){ paxlog_open(args->log, O_WRONLY), args->log, action };
	err = device->fd < 0 ? device->fd : paxlog_set_timeout(device->fd, args->timeout_ms);
	if (err)
		die_with(EX_NOINPUT, "cannot %s: %s", action, device_explain(device, -err));
}

static _Noreturn void refused(const struct request *request, const struct device *device, int error)
{
	if (error == EAGAIN) {
		if (request->verbose)
			note(request->wait_ms ? "timeout while waiting to get lock" :
						"failed to get lock");
		exit(request->conflict_status);
	}
	if (error == EHOSTUNREACH)
		die_with(EX_NO_QUORUM, "cannot %s: no quorum; '%s status' says why", device->action,
			 command_for(device->log));
	if (error == ENOLCK)
		die_with(EX_OSERR,
			 "cannot %s: this user, or the cluster, has too many; see '%s locks'",
			 device->action, command_for(device->log));
	die_with(EX_OSERR, "cannot %s: %s", device->action, device_explain(device, error));
}

static int acquire(const struct request *request, const struct args *args, uint64_t *token)
{
	uint32_t flags = request->mode == SHARED ? PAXLOG_LOCK_SHARED : 0;
	int64_t wait_ms = request->wait_ms, began_ms = (int64_t)now_ms();
	struct device device;
	int fd, kill_fd;

	open_log(&device, args, text("lock '%s'", request->name));
	kill_fd = cgroup_create();
	/* No signal has a handler, so this process was only stopped or frozen. */
	while ((fd = paxlog_lock_take(device.fd, request->name, flags, wait_ms, kill_fd, token)) ==
	       -EINTR) {
		int64_t left_ms = began_ms + request->wait_ms - (int64_t)now_ms();

		if (wait_ms > 0)
			wait_ms = left_ms > 0 ? left_ms : 1;
	}
	if (fd < 0)
		refused(request, &device, -fd);
	close(device.fd);
	if (request->verbose)
		printf("paxlog: getting lock took %.6f seconds\npaxlog: executing %s\n",
		       (double)((int64_t)now_ms() - began_ms) / 1000, request->command[0]);
	flush_stdout();
	return fd;
}

static bool is_lost(int lock)
{
	return poll(&(struct pollfd){ lock, POLLPRI }, 1, 0) > 0;
}

static _Noreturn void execute(const struct request *request)
{
	int error;

	execvp(request->command[0], request->command);
	error = errno;
	note("cannot run '%s': %m", request->command[0]);
	_exit(error == ENOMEM ? EX_OSERR : EX_UNAVAILABLE);
}

/* This process has the lock's descriptor, so the lock is not released before it is in the cgroup. */
static _Noreturn void execute_locked(const struct request *request, int lock, uint64_t token)
{
	if (!cgroup_enter() || setenv("PAXLOG_TOKEN", text("%" PRIu64, token), 1))
		_exit(EX_OSERR);
	/* It can still be lost, and the kernel may have found the cgroup empty. */
	if (is_lost(lock))
		_exit(EX_LOST);
	execute(request);
}

static pid_t spawn(const struct request *request, const sigset_t *mask, int lock, uint64_t token)
{
	pid_t child = fork();

	if (child < 0)
		die_with(EX_OSERR, "cannot start a process: %m");
	if (child)
		return child;
	sigprocmask(SIG_SETMASK, mask, NULL);
	execute_locked(request, lock, token);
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

static int run_in_child(const struct request *request, int lock, uint64_t token)
{
	static const int handled[] = {
		SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2
	};
	sigset_t blocked, mask;
	int signals;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&blocked, handled[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, &mask);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals < 0)
		die_with(EX_OSERR, "cannot watch for signals: %m");
	return supervise(spawn(request, &mask, lock, token), signals);
}

void verb_lock(const struct args *args)
{
	struct request request = { .wait_ms = -1, .conflict_status = 1 };
	int lock, status;
	uint64_t token;

	/* getopt() wants a program name first, and the verb is there. */
	parse(&request, args->operands - 1);
	if (request.mode == UNLOCKED)
		execute(&request);
	lock = acquire(&request, args, &token);
	if (request.no_fork) {
		fcntl(lock, F_SETFD, 0);
		execute_locked(&request, lock, token);
	}
	status = run_in_child(&request, lock, token);
	if (is_lost(lock))
		die_with(EX_LOST, "lost the lock '%s', and ended the command; see '%s status'",
			 request.name, command_for(args->log));
	close(lock);
	exit(status);
}
