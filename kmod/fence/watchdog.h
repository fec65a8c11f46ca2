/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Another driver's watchdog. No exported call reaches one, so this goes through its file. Its
 * ioctls take user pointers, so all but feeding runs in a caller's context, with its @scratch.
 */
#ifndef _PAXLOG_FENCE_WATCHDOG_H
#define _PAXLOG_FENCE_WATCHDOG_H

#include <linux/types.h>

struct file;

/* Opens and so starts it, for this module alone. A failure sets @why. */
struct file *paxlog_watchdog_open(const char *path, int __user *scratch, const char **why);
bool paxlog_watchdog_is_at(struct file *file, const char *path);
/* Returns the timeout that the hardware really has, in seconds, or an errno. */
int paxlog_watchdog_timeout(struct file *file, int __user *scratch);
/* One that cannot be set so short still fences, only more slowly. */
void paxlog_watchdog_set_timeout(struct file *file, int seconds, int __user *scratch);
int paxlog_watchdog_feed(struct file *file);
/* Whether its driver has let go of it, which may have stopped it. */
bool paxlog_watchdog_has_gone(struct file *file);
/* Fails with nowayout. Closing one that has not been stopped resets the machine. */
int paxlog_watchdog_stop(struct file *file, int __user *scratch);

#endif
