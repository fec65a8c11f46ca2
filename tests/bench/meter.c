// SPDX-License-Identifier: GPL-2.0
/* Times a run: a warm-up, then a window in which acknowledgments are counted. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "loadgen.h"

#define NS_PER_S 1000000000ULL
#define WARM_UP_NS (2 * NS_PER_S)
#define WINDOW_NS (5 * NS_PER_S)

/* A fast machine would fill the disks, so each phase also ends after this many bytes. */
#define WARM_UP_BYTES (128 << 20)
#define WINDOW_BYTES (512 << 20)
#define OVERHEAD_BYTES 64
#define PAUSES_MAX 256

static uint64_t warm_up_end_ns, warm_up_entries, window_entries;
static _Atomic uint64_t acknowledged, samples, window_start_ns, window_end_ns;
static uint64_t *latencies_ns;
static _Atomic uint64_t longest_ns;
static uint64_t pauses_ns[PAUSES_MAX], pauses;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void meter_start(const struct load *load)
{
	warm_up_entries = WARM_UP_BYTES / (load->entry_bytes + OVERHEAD_BYTES);
	window_entries = WINDOW_BYTES / (load->entry_bytes + OVERHEAD_BYTES);
	latencies_ns = allocate(window_entries + load->depth, sizeof(*latencies_ns));
	warm_up_end_ns = now_ns() + WARM_UP_NS;
}

bool meter_running(void)
{
	return !window_end_ns;
}

/* The window opens and closes on an acknowledgment, so that it spans whole batches. */
void meter_record(uint64_t start_ns)
{
	uint64_t now = now_ns(), count = ++acknowledged, unset = 0;

	if (now - start_ns > longest_ns)
		longest_ns = now - start_ns;
	if (!window_start_ns) {
		if (now >= warm_up_end_ns || count >= warm_up_entries)
			atomic_compare_exchange_strong(&window_start_ns, &unset, now);
	} else if (!window_end_ns) {
		count = ++samples;
		latencies_ns[count - 1] = now - start_ns;
		if (now >= window_start_ns + WINDOW_NS || count >= window_entries)
			atomic_compare_exchange_strong(&window_end_ns, &unset, now);
	}
}

void meter_record_pause(void)
{
	uint64_t pause_ns = atomic_exchange(&longest_ns, 0);

	if (window_start_ns && pauses < PAUSES_MAX)
		pauses_ns[pauses++] = pause_ns;
}

uint64_t meter_acknowledged(void)
{
	return acknowledged;
}

static int compare(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

void meter_print(void)
{
	uint64_t *times_ns = pauses ? pauses_ns : latencies_ns, count = pauses ? pauses : samples;

	qsort(times_ns, count, sizeof(*times_ns), compare);
	printf("%.1f\t%.0f\t%.0f\n", (double)samples * NS_PER_S / (window_end_ns - window_start_ns),
	       times_ns[count / 2] / 1e3, times_ns[count * 99 / 100] / 1e3);
}
