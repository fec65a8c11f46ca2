// SPDX-License-Identifier: GPL-2.0
/*
 * usage: bump DEVICE
 *
 * Adds 1 to a counter on a disk that the guests share, and prints "bumped VALUE TOKEN". Nothing
 * but a lock makes that atomic. If it can remove /run/linger, it prints "lingering PARENT" between
 * the read and the write, and waits there until /run/proceed exists.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define THINK_US 20000

int main(int argc, char **argv)
{
	_Alignas(4096) uint64_t sector[64];
	int fd = open(argv[1], O_RDWR | O_DIRECT);

	setlinebuf(stdout);
	signal(SIGTERM, SIG_IGN);
	if (pread(fd, sector, sizeof(sector), 0) != sizeof(sector))
		err(1, "cannot read the counter");
	if (!unlink("/run/linger")) {
		printf("lingering %d\n", getppid());
		while (unlink("/run/proceed"))
			usleep(THINK_US);
	}
	usleep(THINK_US);
	sector[0]++;
	if (pwrite(fd, sector, sizeof(sector), 0) != sizeof(sector))
		err(1, "cannot write the counter");
	printf("bumped %" PRIu64 " %s\n", sector[0], getenv("PAXLOG_TOKEN") ?: "0");
	return 0;
}
