// SPDX-License-Identifier: GPL-2.0
/* Times a run: a warm-up, then a window in which answers are counted. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "loadgen.h"

/* What the systems add to an entry on disk, roughly. */
#define OVERHEAD_BYTES 64
/* The histogram has 256 buckets for each power of two, so it errs by 0.4% at most. */
#define FINE_BITS 8
#define BUCKETS (64 << FINE_BITS)
#define SLICES 60

static uint64_t warm_up_end_ns, requests_max;
static _Atomic uint64_t answered, samples, window_start_ns, window_end_ns;
static _Atomic uint64_t histogram[BUCKETS], slices[SLICES];
/* Only with load.hold. */
static _Atomic uint64_t released_ns, last_answer_ns, gap_ns;
static void (*blocking_request)(unsigned int thread);

static pthread_t start_thread(void *(*function)(void *), uintptr_t argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, nullptr, function, (void *)argument);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

static void *await_release(void *unused)
{
	wait_for_end_of_input();
	released_ns = now_ns();
	return nullptr;
}

void meter_start(void)
{
	requests_max = load.window_bytes / (load.batch * (load.entry_bytes + OVERHEAD_BYTES));
	if (!load.window_bytes)
		requests_max = UINT64_MAX;
	if (load.hold)
		start_thread(await_release, 0);
	warm_up_end_ns = now_ns() + load.warm_up_ns;
}

bool meter_running(void)
{
	return !window_end_ns;
}

static unsigned int bucket_of(uint64_t ns)
{
	int shift = 63 - __builtin_clzll(ns | 1 << FINE_BITS) - FINE_BITS;

	return (shift << FINE_BITS) + (ns >> shift);
}

static double bucket_ms(unsigned int bucket)
{
	unsigned int shift = bucket >> FINE_BITS ? (bucket >> FINE_BITS) - 1 : 0;

	return (bucket - (shift << FINE_BITS) + 0.5) * (1ULL << shift) / 1e6;
}

/* A held window ends with a request that began after whatever it was held open for. */
static bool window_is_over(uint64_t start_ns, uint64_t end_ns, uint64_t count)
{
	if (load.hold)
		return released_ns && start_ns > released_ns;
	return count >= load.depth &&
	       (end_ns >= window_start_ns + load.window_ns || count >= requests_max);
}

static void note_gap(uint64_t end_ns)
{
	uint64_t before_ns = atomic_exchange(&last_answer_ns, end_ns);

	if (before_ns && end_ns > before_ns + gap_ns)
		gap_ns = end_ns - before_ns;
}

/*
 * The window opens and closes on an answer, so that it spans whole bursts of them. It and the
 * warm-up each last at least one turn of the whole depth, however slow the system is.
 */
void meter_record(uint64_t start_ns, uint64_t end_ns)
{
	uint64_t count = ++answered, unset = 0, slice;

	if (!window_start_ns) {
		if (count > load.depth && (end_ns >= warm_up_end_ns || count >= requests_max / 4) &&
		    atomic_compare_exchange_strong(&window_start_ns, &unset, end_ns) && load.hold) {
			last_answer_ns = end_ns;
			say_ready();
		}
		return;
	}
	if (window_end_ns)
		return;
	histogram[bucket_of(end_ns - start_ns)]++;
	if (load.hold)
		note_gap(end_ns);
	if (load.timeline) {
		slice = (end_ns - window_start_ns) / (load.window_ns / SLICES);
		if (slice < SLICES)
			slices[slice]++;
	}
	if (window_is_over(start_ns, end_ns, ++samples) && end_ns > window_start_ns)
		atomic_compare_exchange_strong(&window_end_ns, &unset, end_ns);
}

static void *repeat_request(void *thread)
{
	for (uint64_t start_ns = now_ns(), end_ns; meter_running(); start_ns = end_ns) {
		blocking_request((uintptr_t)thread);
		end_ns = now_ns();
		meter_record(start_ns, end_ns);
	}
	return nullptr;
}

void meter_run_blocking(void (*request)(unsigned int thread))
{
	pthread_t *threads = allocate(load.depth, sizeof(*threads));

	blocking_request = request;
	meter_start();
	for (unsigned int i = 0; i < load.depth; i++)
		threads[i] = start_thread(repeat_request, i);
	for (unsigned int i = 0; i < load.depth; i++)
		pthread_join(threads[i], nullptr);
	free(threads);
}

uint64_t meter_answered(void)
{
	return answered;
}

static double quantile_ms(double fraction)
{
	uint64_t rank = samples * fraction, seen = 0;
	unsigned int bucket = 0;

	while ((seen += histogram[bucket]) <= rank)
		bucket++;
	return bucket_ms(bucket);
}

void meter_print(void)
{
	double rate;

	if (!window_end_ns)
		return;
	rate = (double)samples * load.batch * NS_PER_S / (window_end_ns - window_start_ns);
	printf("{\"rate\": %.1f, \"mb_s\": %.3f, \"bytes\": %" PRIu64, rate,
	       rate * load.entry_bytes / 1e6, (uint64_t)answered * load.batch * load.entry_bytes);
	printf(", \"p50_ms\": %.4f, \"p99_ms\": %.4f, \"p999_ms\": %.4f", quantile_ms(0.5),
	       quantile_ms(0.99), quantile_ms(0.999));
	if (load.hold)
		printf(", \"gap_ms\": %.2f", gap_ns / 1e6);
	for (int i = 0; load.timeline && i < SLICES; i++)
		printf("%s%.0f%s", i ? ", " : ", \"timeline\": [",
		       (double)slices[i] * load.batch * SLICES * NS_PER_S / load.window_ns,
		       i == SLICES - 1 ? "]" : "");
	puts("}");
}
