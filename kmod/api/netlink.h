/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family. uapi/paxlog_netlink.h is its contract. */
#ifndef _PAXLOG_API_NETLINK_H
#define _PAXLOG_API_NETLINK_H

#include <net/genetlink.h>

#include "api/instance.h"
#include "node/job.h"

/* Each member takes at most 400 bytes, each damaged range 70, and the rest 2,200. */
#define PAXLOG_STATUS_SIZE_MAX (PAXLOG_NL_MESSAGE_MAX * 3 / 4)

extern struct genl_family paxlog_netlink_family;

int paxlog_netlink_register(void);
void paxlog_netlink_unregister(void);

/* One request while it is served. It is on the heap, and wiped afterwards, as it holds the key. */
struct paxlog_command {
	struct genl_info *info;
	const char *log_name;
	struct paxlog_instance *log; /* NULL only for UP and DOWN, if it is not up */
	struct sk_buff *reply; /* has room for anything; sent if the handler returns 0 */
	bool unchanged;
	char refusal[2 * PAXLOG_NET_TEXT_SIZE];

	/* From paxlog_command_look(). */
	struct paxlog_status status;
	struct paxlog_network network;
	/* For UP. */
	struct paxlog_params params;
};

/* Sets the extended acknowledgment to a copy of @text, if there is one, and returns @err. */
int paxlog_command_refuse(struct paxlog_command *command, int err, const char *text);
/* Turns a result into the command's: an errno with its text, "unchanged", or plain success. */
int paxlog_command_result(struct paxlog_command *command, enum paxlog_result result);
/* Fetches the log's present status and network. */
int paxlog_command_look(struct paxlog_command *command);
/* Has the log carry out a request. @value goes in and comes out, and may be NULL. */
int paxlog_command_ask(struct paxlog_command *command, enum paxlog_op op, const void *body,
		       u32 size, u64 *value);
/* TIMEOUT_MS, or the log's setting. */
long paxlog_command_timeout(const struct paxlog_command *command);

/* Each checks an attribute and stores it, or refuses. */
int paxlog_command_require(struct paxlog_command *command, int type, const char *text);
int paxlog_command_get_name(struct paxlog_command *command, char name[PAXLOG_NAME_SIZE]);
int paxlog_command_get_address(struct paxlog_command *command, struct paxlog_addr *addr);
int paxlog_command_get_contact(struct paxlog_command *command, const struct nlattr *nest,
			       struct paxlog_contact *contact);

static inline u32 paxlog_command_get_u32(const struct paxlog_command *command, int type)
{
	return command->info->attrs[type] ? nla_get_u32(command->info->attrs[type]) : 0;
}

/* netlink_updown.c */
int paxlog_netlink_up(struct paxlog_command *command);
int paxlog_netlink_down(struct paxlog_command *command);

/* netlink_cluster.c */
int paxlog_netlink_peer_add(struct paxlog_command *command);
int paxlog_netlink_peer_remove(struct paxlog_command *command);
int paxlog_netlink_peer_replace(struct paxlog_command *command);
int paxlog_netlink_peer_promote(struct paxlog_command *command);
int paxlog_netlink_peer_set(struct paxlog_command *command);
int paxlog_netlink_set(struct paxlog_command *command);
int paxlog_netlink_transfer(struct paxlog_command *command);
int paxlog_netlink_verify(struct paxlog_command *command);
int paxlog_netlink_key_rotate(struct paxlog_command *command);
int paxlog_netlink_restore(struct paxlog_command *command);

/* netlink_status.c */
int paxlog_netlink_get(struct paxlog_command *command);
int paxlog_netlink_dump_start(struct netlink_callback *cb);
int paxlog_netlink_dump(struct sk_buff *skb, struct netlink_callback *cb);
void paxlog_netlink_announce_change(struct paxlog_node *node);
void paxlog_netlink_announce_down(struct paxlog_instance *log);
/* @id 0 is left out. */
int paxlog_netlink_put_address(struct sk_buff *skb, int type, const struct paxlog_addr *addr,
			       u64 id);

/* This node for 0, and then its peers; NULL past the last. */
static inline const struct paxlog_member_status *paxlog_status_member(
	const struct paxlog_status *status, u32 i)
{
	if (i > status->peer_count)
		return NULL;
	return i ? &status->peers[i - 1] : &status->self;
}

#define paxlog_for_each_member(member, status) \
	for (u32 __i = 0; ((member) = paxlog_status_member(status, __i)); __i++)

/* The settings' attributes are in the order of enum paxlog_setting. */
#define PAXLOG_SETTING_ATTRIBUTE(setting) (PAXLOG_A_SETTING_HEARTBEAT_MS + (setting))

#endif
