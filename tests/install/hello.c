// SPDX-License-Identifier: GPL-2.0
/* Built against the installed library. It appends an entry and prints its number. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include <paxlog/libpaxlog.h>

int main(void)
{
	int fd = paxlog_open(NULL, O_WRONLY);
	uint64_t seq;

	if (fd < 0 || paxlog_append_one(fd, "from C\n", 7, &seq) < 0)
		return 1;
	printf("%" PRIu64 "\n", seq);
	return 0;
}
