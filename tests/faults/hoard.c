// SPDX-License-Identifier: GPL-2.0
/*
 * usage: hoard PREFIX COUNT [UID] 3>DEVICE
 *
 * Takes up to COUNT locks from many threads, prints "TAKEN MILLISECONDS ERROR", and keeps them
 * until it is killed. Given a UID, it becomes that user once it has them.
 */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "libpaxlog.h"
#include "must.h"

#define LOG_FD 3
#define THREADS_MAX 128
#define LOCKS_A_THREAD 16

static const char *prefix;
static int count;
static atomic_int asked, taken, error;

static void *take_locks(void *unused)
{
	char name[PAXLOG_LOCK_NAME_SIZE];
	int number;

	while (!error && (number = asked++) < count) {
		int lock;

		snprintf(name, sizeof(name), "%s-%d", prefix, number);
		lock = paxlog_lock_take(LOG_FD, name, 0, -1, -1, nullptr);
		if (lock < 0)
			error = -lock;
		else
			taken++;
	}
	return nullptr;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS_MAX];
	long began_ms = now_ms();
	int started;

	if (argc != 3 && argc != 4)
		errx(2, "usage: hoard PREFIX COUNT [UID] 3>DEVICE");
	prefix = argv[1];
	count = atoi(argv[2]);
	for (started = 0; started < THREADS_MAX && started * LOCKS_A_THREAD < count; started++)
		must(-pthread_create(&threads[started], nullptr, take_locks, nullptr),
		     "start a thread");
	while (started--)
		pthread_join(threads[started], nullptr);
	if (argc == 4 && setuid(atoi(argv[3])))
		err(1, "cannot become user %s", argv[3]);
	printf("%d %ld %s\n", taken, now_ms() - began_ms, error ? strerrorname_np(error) : "none");
	fflush(stdout);
	for (;;)
		pause();
}
