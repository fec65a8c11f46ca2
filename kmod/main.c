// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/suspend.h>

#include "api/instance.h"
#include "api/netlink.h"

/*
 * Asleep, this machine could neither kill a holder nor be reset, and would wake with stale locks.
 */
static int veto_sleep(struct notifier_block *block, unsigned long event, void *unused)
{
	bool sleeping = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE;

	paxlog_wardens_set_sleeping(sleeping);
	if (!sleeping || !paxlog_instances_busy())
		return NOTIFY_DONE;
	/* Whoever refuses is not told that the attempt is over. */
	paxlog_wardens_set_sleeping(false);
	pr_warn("refusing to sleep while armed or holding locks\n");
	return notifier_from_errno(-EBUSY);
}

static struct notifier_block sleep_notifier = { .notifier_call = veto_sleep };

static int __init paxlog_init(void)
{
	int err = register_pm_notifier(&sleep_notifier);

	if (err)
		return err;
	err = paxlog_netlink_register();
	if (err)
		unregister_pm_notifier(&sleep_notifier);
	return err;
}

/* Open files, running commands and other modules pin this one, so any log that is left is idle. */
static void __exit paxlog_exit(void)
{
	paxlog_instances_remove();
	paxlog_netlink_unregister();
	unregister_pm_notifier(&sleep_notifier);
	paxlog_buffers_exit();
}

module_init(paxlog_init);
module_exit(paxlog_exit);

MODULE_DESCRIPTION("A durable log, replicated across a cluster");
MODULE_LICENSE("GPL");
MODULE_VERSION(PAXLOG_MODULE_VERSION);
MODULE_ALIAS_GENL_FAMILY(PAXLOG_FAMILY_NAME);
