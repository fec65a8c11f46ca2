/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. The rest is written for the newest. */
#ifndef _PAXLOG_COMPAT_H
#define _PAXLOG_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#include <linux/timer.h>
#define timer_delete_sync del_timer_sync
#endif

/* For a socket that memory reclaim may wait on. Older kernels infer the rest from the flags. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define paxlog_sock_avoid_task_frag(sk) ((void)0)
#else
#define paxlog_sock_avoid_task_frag(sk) ((sk)->sk_use_task_frag = false)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, expired, clock, mode) \
	do {                                       \
		hrtimer_init(timer, clock, mode);  \
		(timer)->function = expired;       \
	} while (0)
#endif

/* The old name still builds on new kernels, which then warn at run time. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#include <linux/workqueue.h>
#define system_dfl_wq system_unbound_wq
#endif

/* Unkeyed BLAKE2s-256. The order of the arguments changed. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 19, 0)
#define paxlog_blake2s(out, in, size) blake2s(out, in, NULL, BLAKE2S_HASH_SIZE, size, 0)
#else
#define paxlog_blake2s(out, in, size) blake2s(NULL, 0, in, size, out, BLAKE2S_HASH_SIZE)
#endif

/* Workqueues used to be per-CPU unless they said otherwise. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define WQ_PERCPU 0
#endif

#endif
