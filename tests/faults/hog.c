// SPDX-License-Identifier: GPL-2.0
/*
 * usage: hog cpu|memory|stubborn
 *
 *   cpu        spins
 *   memory     starts one child after another, each of which grows until the kernel kills it
 *   stubborn   prints "held PARENT". Its child leaves the session, ignores SIGTERM, and prints
 *              "pulse" for as long as it lives. Once /run/spin exists, that takes the whole CPU.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PULSE_US 20000
#define BITE_BYTES (1 << 20)

static void spin_us(long us)
{
	clock_t end = clock() + us * CLOCKS_PER_SEC / 1000000;

	while (clock() < end)
		;
}

[[noreturn]] static void grow(void)
{
	if (write(open("/proc/self/oom_score_adj", O_WRONLY), "1000", 4) != 4)
		err(1, "cannot volunteer to be killed");
	for (;;)
		(void)!mmap(nullptr, BITE_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

[[noreturn]] static void pulse(void)
{
	const struct sched_param priority = { .sched_priority = 98 };

	if (setsid() < 0)
		err(1, "cannot leave the session");
	signal(SIGTERM, SIG_IGN);
	for (; unlink("/run/spin"); usleep(PULSE_US))
		puts("pulse");
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "cannot become a real-time task");
	for (;; spin_us(PULSE_US))
		puts("pulse");
}

int main(int argc, char **argv)
{
	const char *kind = argc == 2 ? argv[1] : "";

	setlinebuf(stdout);
	while (!strcmp(kind, "cpu"))
		;
	for (; !strcmp(kind, "memory"); wait(nullptr))
		if (!fork())
			grow();
	if (strcmp(kind, "stubborn") != 0)
		errx(2, "usage: hog cpu|memory|stubborn");
	if (!fork())
		pulse();
	printf("held %d\n", getppid());
	wait(nullptr);
	return 0;
}
