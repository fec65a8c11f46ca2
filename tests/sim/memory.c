// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <stdlib.h>

#include "memory.h"
#include "node.h"

#define POISON 0xa5
#define HEAP_KEPT (32 << 20)

static u64 live;

void sim_memory_init(void)
{
	/* Otherwise most of a seed's time goes on faulting in what the last one gave back. */
	mallopt(M_MMAP_THRESHOLD, HEAP_KEPT);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

void *paxlog_shim_alloc(size_t size, size_t alignment, bool zeroed)
{
	void *memory;

	if (sim_running && sim_one_in(sim_running->allocation_odds)) {
		sim_trace(sim_running, "fails to allocate %zu bytes", size);
		sim_excuse(sim_running, PAXLOG_NO_MEMORY);
		return nullptr;
	}
	sim_require(!posix_memalign(&memory, alignment, size), sim_running,
		    "asks for %zu bytes, which this machine lacks", size);
	live++;
	/* What an earlier seed left here must not steer this one. */
	return memset(memory, zeroed ? 0 : POISON, size);
}

void paxlog_shim_free(const void *memory)
{
	live -= !!memory;
	free((void *)memory);
}

void paxlog_shim_warn(const char *file, int line, const char *condition)
{
	sim_fail(sim_running, "warns at %s:%d: %s", file, line, condition);
}

void sim_memory_check(void)
{
	sim_require(!live, nullptr, "%llu allocations leaked", live);
}
