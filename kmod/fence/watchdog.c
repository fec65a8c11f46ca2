// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/uaccess.h>
#include <linux/watchdog.h>

#include "fence/watchdog.h"

static long call(struct file *file, unsigned int command, int __user *argument)
{
	return file->f_op->unlocked_ioctl(file, command, (unsigned long)argument);
}

/* A watchdog can be open only once, so opening it here keeps every other feeder out. */
struct file *paxlog_watchdog_open(const char *path, int __user *scratch, const char **why)
{
	struct file *file = filp_open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY, 0);

	if (IS_ERR(file)) {
		*why = PTR_ERR(file) == -EBUSY ? "another program has the watchdog open" :
						 "cannot open the watchdog";
		return file;
	}
	if (!S_ISCHR(file_inode(file)->i_mode) || !file->f_op->unlocked_ioctl ||
	    call(file, WDIOC_GETTIMEOUT, scratch) || call(file, WDIOC_KEEPALIVE, scratch)) {
		fput(file);
		*why = "that is not a watchdog with a known timeout";
		return ERR_PTR(-EINVAL);
	}
	return file;
}

int paxlog_watchdog_set_timeout(struct file *file, int seconds, int __user *scratch)
{
	if (put_user(seconds, scratch))
		return -EFAULT;
	/* One that cannot be set so short still fences, only more slowly. */
	call(file, WDIOC_SETTIMEOUT, scratch);
	if (call(file, WDIOC_GETTIMEOUT, scratch) || get_user(seconds, scratch))
		return -EFAULT;
	return seconds > 0 && seconds <= U16_MAX ? seconds : -ERANGE;
}

void paxlog_watchdog_feed(struct file *file)
{
	call(file, WDIOC_KEEPALIVE, NULL);
}

int paxlog_watchdog_stop(struct file *file, int __user *scratch)
{
	return put_user(WDIOS_DISABLECARD, scratch) ?: call(file, WDIOC_SETOPTIONS, scratch);
}
