// SPDX-License-Identifier: GPL-2.0
/*
 * CTDB's cluster lock. CTDB reads one character from standard output, ignores the exit status, and
 * takes the end of the output for the loss of the lock. So this one process is the holder.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent.h"
#include "paxlog_netlink.h"

#define USAGE "ctdb_mutex_paxlog_helper [-L LOG] NAME"

enum answer {
	ANSWER_HELD = '0',
	ANSWER_CONTENDED = '1',
	ANSWER_ERROR = '3'
};

static bool answered;

static void answer(enum answer code)
{
	answered = true;
	putchar(code);
	flush_stdout();
}

static void answer_error(void)
{
	if (!answered)
		putchar(ANSWER_ERROR);
}

static const char *parse(int argc, char **argv, const char **log)
{
	int found;

	while ((found = getopt(argc, argv, ":L:")) != -1) {
		if (found != 'L')
			die("bad option '%s'; usage: " USAGE, argv[optind - 1]);
		*log = optarg;
	}
	if (optind != argc - 1)
		die("give one lock name; usage: " USAGE);
	if (!*argv[optind] || strlen(argv[optind]) >= PAXLOG_LOCK_NAME_SIZE)
		die("bad lock name '%s': use 1 to %d bytes", argv[optind],
		    PAXLOG_LOCK_NAME_SIZE - 1);
	return argv[optind];
}

/* A parent that has gone already has left this process to init, which never ends. */
static void end_with_parent(const sigset_t *term)
{
	pid_t parent = getppid();

	signal(SIGTERM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, term, nullptr);
	if (prctl(PR_SET_PDEATHSIG, SIGTERM))
		die("cannot watch the parent process: %m");
	if (parent == 1 || getppid() != parent)
		die("the parent process has gone");
}

int main(int argc, char **argv)
{
	const char *log = PAXLOG_LOG_DEFAULT, *name;
	struct pollfd lock = { .events = POLLPRI };
	uint64_t token;
	sigset_t term;
	int received;

	atexit(answer_error);
	name = parse(argc, argv, &log);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	end_with_parent(&term);

	lock.fd = paxlog_lock_take(agent_open(log), name, 0, 0, -1, &token);
	if (lock.fd == -EAGAIN) {
		answer(ANSWER_CONTENDED);
		return EXIT_FAILED;
	}
	if (lock.fd < 0)
		die("cannot lock '%s' in log '%s': %s", name, log, agent_explain(lock.fd));

	/* CTDB sends it to let go, and the kernel when the lease is about to end. */
	sigprocmask(SIG_BLOCK, &term, nullptr);
	answer(ANSWER_HELD);
	sigwait(&term, &received);
	if (poll(&lock, 1, 0) > 0)
		die("lost the lock '%s'; see 'paxlog status'", name);
	return EXIT_DONE;
}
