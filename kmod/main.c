// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "api/instance.h"
#include "api/netlink.h"

static int __init paxlog_init(void)
{
	return paxlog_netlink_register();
}

/* Open files, running commands and other modules pin this one, so any log that is left is idle. */
static void __exit paxlog_exit(void)
{
	paxlog_instances_remove();
	paxlog_netlink_unregister();
}

module_init(paxlog_init);
module_exit(paxlog_exit);

MODULE_DESCRIPTION("A durable log, replicated across a cluster");
MODULE_LICENSE("GPL");
MODULE_VERSION(PAXLOG_MODULE_VERSION);
MODULE_ALIAS_GENL_FAMILY(PAXLOG_FAMILY_NAME);
