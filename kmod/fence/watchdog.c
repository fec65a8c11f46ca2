// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/namei.h>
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
	if (S_ISCHR(file_inode(file)->i_mode) && file->f_op->unlocked_ioctl) {
		if (paxlog_watchdog_timeout(file, scratch) > 0 && !paxlog_watchdog_feed(file))
			return file;
		/* If it is a watchdog after all, opening has started it. */
		paxlog_watchdog_stop(file, scratch);
	}
	fput(file);
	*why = "that is not a watchdog with a known timeout";
	return ERR_PTR(-EINVAL);
}

bool paxlog_watchdog_is_at(struct file *file, const char *path)
{
	struct path found;
	bool same;

	if (kern_path(path, LOOKUP_FOLLOW, &found))
		return false;
	same = S_ISCHR(d_inode(found.dentry)->i_mode) &&
	       d_inode(found.dentry)->i_rdev == file_inode(file)->i_rdev;
	path_put(&found);
	return same;
}

int paxlog_watchdog_timeout(struct file *file, int __user *scratch)
{
	int seconds = 0;
	int err = call(file, WDIOC_GETTIMEOUT, scratch) ?: get_user(seconds, scratch);

	if (err)
		return err;
	return seconds > 0 && seconds <= U16_MAX ? seconds : -ERANGE;
}

void paxlog_watchdog_set_timeout(struct file *file, int seconds, int __user *scratch)
{
	if (!put_user(seconds, scratch))
		call(file, WDIOC_SETTIMEOUT, scratch);
}

int paxlog_watchdog_feed(struct file *file)
{
	return call(file, WDIOC_KEEPALIVE, NULL);
}

/* The watchdog core looks for the driver before it looks at the command, of which 0 is none. */
bool paxlog_watchdog_has_gone(struct file *file)
{
	return call(file, 0, NULL) == -ENODEV;
}

int paxlog_watchdog_stop(struct file *file, int __user *scratch)
{
	int err = put_user(WDIOS_DISABLECARD, scratch) ?: call(file, WDIOC_SETOPTIONS, scratch);

	return err == -ENODEV ? 0 : err;
}
