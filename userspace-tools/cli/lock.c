// SPDX-License-Identifier: GPL-2.0
/* The verb lock, which takes its exit statuses from flock(1). */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "cgroup.h"
#include "device.h"
#include "flock.h"
#include "registry.h"

#define EX_NO_QUORUM EX_NOHOST
#define EX_LOST EX_TEMPFAIL

/* As for a file that flock(1) cannot open: a script must not take this for a conflict. */
static void open_log(struct device *device, const struct args *args, const char *action)
{
	int err;

	*device = (struct device){ paxlog_open(args->log, O_WRONLY), args->log, action };
	err = device->fd < 0 ? device->fd : paxlog_set_timeout(device->fd, args->timeout_ms);
	if (err)
		die_with(EX_NOINPUT, "cannot %s: %s", action, device_explain(device, -err));
}

[[noreturn]] static void refused(const struct flock_line *line, const struct device *device,
				 int error)
{
	if (error == EAGAIN) {
		if (line->verbose)
			note(line->wait_ms ? "timeout while waiting to get lock" :
					     "failed to get lock");
		exit(line->conflict_status);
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

static int acquire(const struct flock_line *line, const struct args *args, uint64_t *token)
{
	uint32_t flags = line->mode == FLOCK_SHARED ? PAXLOG_LOCK_SHARED : 0;
	int64_t wait_ms = line->wait_ms, began_ms = (int64_t)now_ms();
	struct device device;
	int fd, kill_fd;

	open_log(&device, args, text("lock '%s'", line->name));
	kill_fd = cgroup_create();
	/* No signal has a handler, so this process was only stopped or frozen. */
	while ((fd = paxlog_lock_take(device.fd, line->name, flags, wait_ms, kill_fd, token)) ==
	       -EINTR) {
		int64_t left_ms = began_ms + line->wait_ms - (int64_t)now_ms();

		if (wait_ms > 0)
			wait_ms = left_ms > 0 ? left_ms : 1;
	}
	if (fd < 0)
		refused(line, &device, -fd);
	close(device.fd);
	if (line->verbose)
		printf("paxlog: getting lock took %.6f seconds\npaxlog: executing %s\n",
		       (double)((int64_t)now_ms() - began_ms) / 1000, line->command[0]);
	flush_stdout();
	return fd;
}

static bool is_lost(int lock)
{
	return poll(&(struct pollfd){ lock, POLLPRI }, 1, 0) > 0;
}

[[noreturn]] static void execute(const struct flock_line *line)
{
	int error;

	execvp(line->command[0], line->command);
	error = errno;
	note("cannot run '%s': %m", line->command[0]);
	_exit(error == ENOMEM ? EX_OSERR : EX_UNAVAILABLE);
}

/* This process has the lock's descriptor, so the lock lasts until it is in the cgroup. */
[[noreturn]] static void execute_locked(const struct flock_line *line, int lock, uint64_t token)
{
	if (!cgroup_enter() || setenv("PAXLOG_TOKEN", text("%" PRIu64, token), 1))
		_exit(EX_OSERR);
	/* It can still be lost, and the kernel may have found the cgroup empty. */
	if (is_lost(lock))
		_exit(EX_LOST);
	execute(line);
}

static pid_t spawn(const struct flock_line *line, const sigset_t *mask, int lock, uint64_t token)
{
	pid_t child = fork();

	if (child < 0)
		die_with(EX_OSERR, "cannot start a process: %m");
	if (child)
		return child;
	sigprocmask(SIG_SETMASK, mask, nullptr);
	execute_locked(line, lock, token);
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

static int run_in_child(const struct flock_line *line, int lock, uint64_t token)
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
	return supervise(spawn(line, &mask, lock, token), signals);
}

void verb_lock(const struct args *args)
{
	struct flock_line line;
	int lock, status;
	uint64_t token;

	flock_parse(&line, args->operands - 1);
	if (line.mode == FLOCK_UNLOCKED)
		execute(&line);
	lock = acquire(&line, args, &token);
	if (line.no_fork) {
		fcntl(lock, F_SETFD, 0);
		execute_locked(&line, lock, token);
	}
	status = run_in_child(&line, lock, token);
	if (is_lost(lock))
		die_with(EX_LOST, "lost the lock '%s', and ended the command; see '%s status'",
			 line.name, command_for(args->log));
	close(lock);
	exit(status);
}
