// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/module.h>

#include "fence/watchdog.h"
#include "node/arm.h"
#include "node/node.h"

#define POLL_MS 10

/*
 * Returns whether the others may still count on the watchdog. If this machine still runs after
 * they have waited it out, it does not work, and there is nothing left to protect.
 */
static int set_wanted(struct paxlog_node *node, void *watchdog_ms)
{
	paxlog_replica_arm(node->replica, *(u32 *)watchdog_ms);
	return node->status.tenure.armed && !node->status.barred;
}

static int stop(struct paxlog_node *node, int __user *scratch, const char **why)
{
	struct paxlog_warden *warden = &node->warden;

	if (paxlog_watchdog_stop(warden->watchdog, scratch)) {
		*why = "the watchdog cannot be stopped (nowayout); it is disarmed, and still fed";
		return -EBUSY;
	}
	cancel_delayed_work_sync(&warden->feed_work);
	fput(warden->watchdog);
	WRITE_ONCE(warden->watchdog, NULL);
	module_put(THIS_MODULE);
	return 0;
}

static int arm_locked(struct paxlog_node *node, const char *path, int seconds, int __user *scratch,
		      const char **why)
{
	struct paxlog_warden *warden = &node->warden;
	struct file *file;
	u32 watchdog_ms;

	if (warden->watchdog) {
		*why = "a watchdog is already running; disarm it first";
		return -EALREADY;
	}
	file = paxlog_watchdog_open(path, scratch, why);
	if (IS_ERR(file))
		return PTR_ERR(file);
	/* Unloading would leave it with nobody to feed it. */
	__module_get(THIS_MODULE);
	WRITE_ONCE(warden->watchdog, file);
	paxlog_warden_feed(node);

	seconds = paxlog_watchdog_set_timeout(file, seconds, scratch);
	if (seconds < 0) {
		stop(node, scratch, why);
		return seconds;
	}
	watchdog_ms = seconds * MSEC_PER_SEC;
	paxlog_node_call(node, set_wanted, &watchdog_ms);
	return seconds;
}

int paxlog_node_arm(struct paxlog_node *node, const char *path, int seconds, int __user *scratch,
		    const char **why)
{
	int ret;

	if (mutex_lock_killable(&node->warden.arm_lock))
		return -EINTR;
	/* Whoever stops the node takes the lock too, so a node that runs now cannot be closed. */
	ret = paxlog_node_error(node) ?: arm_locked(node, path, seconds, scratch, why);
	mutex_unlock(&node->warden.arm_lock);
	return ret;
}

static int disarm_locked(struct paxlog_node *node, u32 timeout_ms, int __user *scratch,
			 const char **why)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(timeout_ms);
	u32 none = 0;

	while (paxlog_node_call(node, set_wanted, &none)) {
		if (time_after(jiffies, deadline)) {
			*why = "no quorum has agreed to it yet, so the watchdog still runs";
			return -ETIMEDOUT;
		}
		if (msleep_interruptible(POLL_MS))
			return -EINTR;
	}
	return stop(node, scratch, why);
}

int paxlog_node_disarm(struct paxlog_node *node, u32 timeout_ms, int __user *scratch,
		       const char **why)
{
	int err = 0;

	if (mutex_lock_killable(&node->warden.arm_lock))
		return -EINTR;
	if (node->warden.watchdog)
		err = disarm_locked(node, paxlog_node_timeout_ms(node, timeout_ms), scratch, why);
	mutex_unlock(&node->warden.arm_lock);
	return err;
}
