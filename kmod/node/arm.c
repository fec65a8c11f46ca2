// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/reboot.h>

#include "fence/watchdog.h"
#include "node/arm.h"
#include "node/node.h"

#define POLL_MS 10
#define FEED_MS 250

/*
 * Returns whether the others may still count on the watchdog. If this machine still runs after
 * they have waited it out, it does not work, and there is nothing left to protect.
 */
static int set_wanted(struct paxlog_node *node, void *watchdog_ms)
{
	paxlog_replica_arm(node->replica, *(u32 *)watchdog_ms);
	return node->status.tenure.armed && !node->status.barred;
}

/* Apart from the warden's thread, since some drivers wait for their hardware. */
static int feed(void *data)
{
	struct paxlog_node *node = data;
	struct file *watchdog = node->warden.watchdog;
	bool starved = false, gone = false;
	u32 none = 0;

	while (!kthread_should_stop()) {
		ktime_t pause = ms_to_ktime(FEED_MS);
		bool starves = paxlog_warden_starves(node);

		if (starves && !starved)
			pr_emerg("the lease has ended: the watchdog will reset this machine\n");
		starved = starves;
		if (!gone && paxlog_watchdog_has_gone(watchdog)) {
			pr_crit("the watchdog has gone, so this machine is being disarmed\n");
			gone = true;
			if (!starves)
				paxlog_node_call(node, set_wanted, &none);
		}
		/* The others did not learn in time that it has gone, and will count on a reset. */
		if (starves && gone)
			emergency_restart();
		if (!starves)
			paxlog_watchdog_feed(watchdog);
		set_current_state(TASK_IDLE);
		if (!kthread_should_stop())
			schedule_hrtimeout(&pause, HRTIMER_MODE_REL);
		__set_current_state(TASK_RUNNING);
	}
	return 0;
}

static int stop(struct paxlog_node *node, int __user *scratch, const char **why)
{
	struct paxlog_warden *warden = &node->warden;

	if (paxlog_watchdog_stop(warden->watchdog, scratch)) {
		*why = "the watchdog cannot be stopped (nowayout); it is disarmed, and still fed";
		return -EBUSY;
	}
	kthread_stop(warden->feeder);
	fput(warden->watchdog);
	WRITE_ONCE(warden->watchdog, NULL);
	module_put(THIS_MODULE);
	return 0;
}

static int start(struct paxlog_node *node, const char *path, int seconds, int __user *scratch,
		 const char **why)
{
	/* First, since a watchdog that has been opened may be impossible to stop. */
	struct task_struct *feeder = kthread_create(feed, node, "paxlog-feeder");
	struct paxlog_warden *warden = &node->warden;
	struct file *file;

	if (IS_ERR(feeder))
		return PTR_ERR(feeder);
	file = paxlog_watchdog_open(path, scratch, why);
	if (IS_ERR(file)) {
		kthread_stop(feeder);
		return PTR_ERR(file);
	}
	/* Unloading would leave it with nobody to feed it. */
	__module_get(THIS_MODULE);
	warden->feeder = feeder;
	WRITE_ONCE(warden->watchdog, file);
	sched_set_fifo(feeder);
	wake_up_process(feeder);
	paxlog_watchdog_set_timeout(file, seconds, scratch);

	/* Pairs with paxlog_wardens_set_sleeping(): one of the two sees the other. */
	smp_mb();
	if (!paxlog_wardens_sleeping())
		return 0;
	*why = "the machine is going to sleep";
	stop(node, scratch, why);
	return -EBUSY;
}

/* A watchdog that runs keeps its timeout, since the log may have it armed with that. */
static int arm_locked(struct paxlog_node *node, const char *path, int seconds, int __user *scratch,
		      const char **why)
{
	struct paxlog_warden *warden = &node->warden;
	u32 watchdog_ms;
	int err;

	if (warden->watchdog && !paxlog_watchdog_is_at(warden->watchdog, path)) {
		*why = "another watchdog is already running; disarm it first";
		return -EALREADY;
	}
	err = warden->watchdog ? 0 : start(node, path, seconds, scratch, why);
	if (err)
		return err;
	seconds = paxlog_watchdog_timeout(warden->watchdog, scratch);
	if (seconds < 0) {
		*why = "the watchdog no longer answers; disarm it first";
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
