// SPDX-License-Identifier: GPL-2.0
/*
 * The headers beside this file let the module's portable code build in user space. These are the
 * three calls that they need; the simulator has its own, which count and fail.
 */
#include <stdio.h>
#include <stdlib.h>

#include <linux/bug.h>
#include <linux/slab.h>

void *paxlog_shim_alloc(size_t size, size_t alignment, bool zeroed)
{
	void *memory;

	if (posix_memalign(&memory, alignment, size))
		return nullptr;
	return zeroed ? memset(memory, 0, size) : memory;
}

void paxlog_shim_free(const void *memory)
{
	free((void *)memory);
}

void paxlog_shim_warn(const char *file, int line, const char *condition)
{
	fprintf(stderr, "paxlog: internal error at %s:%d: %s\n", file, line, condition);
}
