// SPDX-License-Identifier: GPL-2.0
/* The family, and what all its commands share: permission, arguments, refusals and the reply. */
#include <linux/ctype.h>
#include <linux/module.h>
#include <net/ipv6.h>

#include "api/netlink.h"

static const struct nla_policy address_policy[PAXLOG_A_ADDRESS_MAX + 1] = {
	[PAXLOG_A_ADDRESS_IP] = NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr)),
	[PAXLOG_A_ADDRESS_PORT] = NLA_POLICY_MIN(NLA_U16, 1),
	[PAXLOG_A_ADDRESS_ID] = { .type = NLA_U64 },
};

static const struct nla_policy setting_policy[PAXLOG_A_SETTING_MAX + 1] = {
	[PAXLOG_A_SETTING_HEARTBEAT_MS] = { .type = NLA_U64 },
	[PAXLOG_A_SETTING_ELECTION_MS] = { .type = NLA_U64 },
	[PAXLOG_A_SETTING_TIMEOUT_MS] = { .type = NLA_U64 },
	[PAXLOG_A_SETTING_CAPACITY] = { .type = NLA_U64 },
	[PAXLOG_A_SETTING_RETAIN_BYTES] = { .type = NLA_U64 },
	[PAXLOG_A_SETTING_RETAIN_MS] = { .type = NLA_U64 },
	[PAXLOG_A_SETTING_PREFERRED] = { .type = NLA_NUL_STRING, .len = PAXLOG_NAME_SIZE - 1 },
	[PAXLOG_A_SETTING_LEASE_MS] = { .type = NLA_U64 },
};

/* The lengths of names are checked later, where the refusal can say what is allowed. */
static const struct nla_policy policy[PAXLOG_A_MAX + 1] = {
	[PAXLOG_A_LOG] = { .type = NLA_NUL_STRING },
	[PAXLOG_A_TIMEOUT_MS] = NLA_POLICY_MIN(NLA_U32, 1),
	[PAXLOG_A_FORCE] = { .type = NLA_FLAG },
	[PAXLOG_A_MODE] = NLA_POLICY_MAX(NLA_U32, PAXLOG_NL_MODE_RECOVER),
	[PAXLOG_A_DEVICE] = { .type = NLA_NUL_STRING, .len = PATH_MAX - 1 },
	[PAXLOG_A_SIZE] = { .type = NLA_U64 },
	[PAXLOG_A_NAME] = { .type = NLA_NUL_STRING },
	[PAXLOG_A_ADDRESS] = NLA_POLICY_NESTED(address_policy),
	[PAXLOG_A_DUTY] = NLA_POLICY_MAX(NLA_U32, PAXLOG_NL_DUTY_WITNESS),
	[PAXLOG_A_ELECTION] = NLA_POLICY_MAX(NLA_U32, PAXLOG_NL_ELECTION_RAFT),
	[PAXLOG_A_CLUSTER_ID] = NLA_POLICY_EXACT_LEN(PAXLOG_CLUSTER_ID_SIZE),
	[PAXLOG_A_KEY] = NLA_POLICY_EXACT_LEN(PAXLOG_KEY_SIZE),
	[PAXLOG_A_SERIAL] = { .type = NLA_U32 },
	[PAXLOG_A_SEED] = NLA_POLICY_NESTED(address_policy),
	[PAXLOG_A_SETTINGS] = NLA_POLICY_NESTED(setting_policy),
	[PAXLOG_A_FIRST] = { .type = NLA_U64 },
	[PAXLOG_A_LAST_TOKEN] = { .type = NLA_U64 },
};

static int (*const handlers[])(struct paxlog_command *command) = {
	[PAXLOG_CMD_GET] = paxlog_netlink_get,
	[PAXLOG_CMD_UP] = paxlog_netlink_up,
	[PAXLOG_CMD_DOWN] = paxlog_netlink_down,
	[PAXLOG_CMD_PEER_ADD] = paxlog_netlink_peer_add,
	[PAXLOG_CMD_PEER_REMOVE] = paxlog_netlink_peer_remove,
	[PAXLOG_CMD_PEER_REPLACE] = paxlog_netlink_peer_replace,
	[PAXLOG_CMD_PEER_PROMOTE] = paxlog_netlink_peer_promote,
	[PAXLOG_CMD_PEER_SET] = paxlog_netlink_peer_set,
	[PAXLOG_CMD_SET] = paxlog_netlink_set,
	[PAXLOG_CMD_TRANSFER] = paxlog_netlink_transfer,
	[PAXLOG_CMD_VERIFY] = paxlog_netlink_verify,
	[PAXLOG_CMD_KEY_ROTATE] = paxlog_netlink_key_rotate,
	[PAXLOG_CMD_RESTORE] = paxlog_netlink_restore,
};

int paxlog_command_refuse(struct paxlog_command *command, int err, const char *text)
{
	if (text) {
		strscpy(command->refusal, text, sizeof(command->refusal));
		command->info->extack->_msg = command->refusal;
	}
	return err;
}

int paxlog_command_result(struct paxlog_command *command, enum paxlog_result result)
{
	int err = paxlog_result_errno(result);

	command->unchanged = result == PAXLOG_UNCHANGED;
	return err ? paxlog_command_refuse(command, err, paxlog_result_text(result)) : 0;
}

static int copy_status(struct paxlog_node *node, void *arg)
{
	struct paxlog_command *command = arg;

	command->status = node->status;
	command->network = node->network;
	return 0;
}

int paxlog_command_look(struct paxlog_command *command)
{
	if (paxlog_node_call(&command->log->node, copy_status, command))
		return paxlog_command_result(command, PAXLOG_DOWN);
	return 0;
}

int paxlog_command_ask(struct paxlog_command *command, enum paxlog_op op, const void *body,
		       u32 size, u64 *value)
{
	u64 timeout_ms = paxlog_command_get_u32(command, PAXLOG_A_TIMEOUT_MS);
	struct paxlog_outcome outcome = { .value = value ? *value : 0 };

	if (!timeout_ms && op == PAXLOG_OP_VERIFY)
		timeout_ms = PAXLOG_NO_TIMEOUT;
	paxlog_job_ask(&command->log->node, op, body, size, timeout_ms, &outcome);
	if (value)
		*value = outcome.value;
	return paxlog_command_result(command, outcome.result);
}

long paxlog_command_timeout(const struct paxlog_command *command)
{
	u32 timeout_ms = paxlog_command_get_u32(command, PAXLOG_A_TIMEOUT_MS);

	return msecs_to_jiffies(paxlog_node_timeout_ms(&command->log->node, timeout_ms));
}

int paxlog_command_require(struct paxlog_command *command, int type, const char *text)
{
	if (GENL_REQ_ATTR_CHECK(command->info, type))
		return paxlog_command_refuse(command, -EINVAL, text);
	return 0;
}

/* Names end up in paths, JSON, metrics and the kernel's log, and should need no quoting there. */
static bool name_is_valid(const char *name, size_t size)
{
	if (strlen(name) >= size || !isalnum(*name))
		return false;
	for (; *name; name++)
		if (!isascii(*name) || (!isalnum(*name) && !strchr("._-", *name)))
			return false;
	return true;
}

int paxlog_command_get_name(struct paxlog_command *command, char name[PAXLOG_NAME_SIZE])
{
	const struct nlattr *attr = command->info->attrs[PAXLOG_A_NAME];
	int err = paxlog_command_require(command, PAXLOG_A_NAME, "the member's name is missing");

	if (err)
		return err;
	if (!name_is_valid(nla_data(attr), PAXLOG_NAME_SIZE)) {
		NL_SET_ERR_MSG_ATTR(command->info->extack, attr,
				    "a name is a letter or digit, then up to 62 of those or . _ -");
		return -EINVAL;
	}
	strscpy_pad(name, nla_data(attr), PAXLOG_NAME_SIZE);
	return 0;
}

static bool is_one_host(const struct in6_addr *ip)
{
	__be32 ipv4 = ip->s6_addr32[3];

	if (ipv6_addr_v4mapped(ip))
		return !ipv4_is_zeronet(ipv4) && !ipv4_is_multicast(ipv4) && !ipv4_is_lbcast(ipv4);
	return !ipv6_addr_any(ip) && !ipv6_addr_is_multicast(ip);
}

int paxlog_command_get_contact(struct paxlog_command *command, const struct nlattr *nest,
			       struct paxlog_contact *contact)
{
	const struct nlattr *port = nla_find_nested(nest, PAXLOG_A_ADDRESS_PORT);
	const struct nlattr *ip = nla_find_nested(nest, PAXLOG_A_ADDRESS_IP);
	const struct nlattr *id = nla_find_nested(nest, PAXLOG_A_ADDRESS_ID);
	struct in6_addr address;

	if (!ip || !port) {
		NL_SET_ERR_MSG_ATTR(command->info->extack, nest,
				    "an address needs an IP and a port");
		return -EINVAL;
	}
	address = nla_get_in6_addr(ip);
	if (!is_one_host(&address)) {
		NL_SET_ERR_MSG_ATTR(
			command->info->extack, ip,
			"the address must be one host's, at which its peers can reach it");
		return -EINVAL;
	}
	memcpy(contact->addr.ip, &address, sizeof(contact->addr.ip));
	contact->addr.port = cpu_to_le16(nla_get_u16(port));
	contact->id = cpu_to_le64(id ? nla_get_u64(id) : 0);
	return 0;
}

int paxlog_command_get_address(struct paxlog_command *command, struct paxlog_addr *addr)
{
	struct paxlog_contact contact;
	int err;

	err = paxlog_command_require(command, PAXLOG_A_ADDRESS, "the member's address is missing");
	if (err)
		return err;
	err = paxlog_command_get_contact(command, command->info->attrs[PAXLOG_A_ADDRESS], &contact);
	if (!err)
		*addr = contact.addr;
	return err;
}

static int find_log(struct paxlog_command *command)
{
	const struct nlattr *attr = command->info->attrs[PAXLOG_A_LOG];
	u8 cmd = command->info->genlhdr->cmd;
	int err = paxlog_command_require(command, PAXLOG_A_LOG, "the log's name is missing");

	if (err)
		return err;
	command->log_name = nla_data(attr);
	if (!name_is_valid(command->log_name, PAXLOG_LOG_NAME_SIZE)) {
		NL_SET_ERR_MSG_ATTR(
			command->info->extack, attr,
			"a log's name is a letter or digit, then up to 31 of those or . _ -");
		return -EINVAL;
	}
	command->log = paxlog_instance_find(command->log_name);
	if (!command->log && cmd != PAXLOG_CMD_UP && cmd != PAXLOG_CMD_DOWN)
		return paxlog_command_refuse(command, -ENOENT, "the log is not up");
	return 0;
}

/* The reply is allocated first, so that nothing can fail after a change has been made. */
static int serve(struct paxlog_command *command)
{
	u8 cmd = command->info->genlhdr->cmd;
	void *header;
	int err;

	err = find_log(command);
	if (err)
		return err;
	command->reply = genlmsg_new(PAXLOG_STATUS_SIZE_MAX, GFP_KERNEL);
	if (!command->reply)
		return -ENOMEM;
	header = genlmsg_put_reply(command->reply, command->info, &paxlog_netlink_family, 0, cmd);
	if (!header || nla_put_string(command->reply, PAXLOG_A_LOG, command->log_name))
		return -EMSGSIZE;

	err = handlers[cmd](command);
	if (err)
		return err;
	if (command->unchanged && nla_put_flag(command->reply, PAXLOG_A_UNCHANGED))
		return -EMSGSIZE;
	genlmsg_end(command->reply, header);
	return 0;
}

/*
 * An extack holds 80 bytes of its own at best, and the transport's sentences are longer. So the
 * acknowledgment is sent while the text exists, and -EINTR tells netlink not to send another.
 */
static int send_refusal(struct sk_buff *skb, struct paxlog_command *command, int err)
{
	struct genl_info *info = command->info;

	nlmsg_free(command->reply);
	if (err == -ENOMEM && !info->extack->_msg)
		paxlog_command_result(command, PAXLOG_NO_MEMORY);
	netlink_ack(skb, (struct nlmsghdr *)info->nlhdr, err, info->extack);
	info->extack->_msg = NULL;
	return -EINTR;
}

static int serve_and_reply(struct sk_buff *skb, struct genl_info *info)
{
	struct paxlog_command *command = kvzalloc(sizeof(*command), GFP_KERNEL);
	int err;

	if (!command)
		return -ENOMEM;
	command->info = info;
	err = serve(command);
	err = err ? send_refusal(skb, command, err) : genlmsg_reply(command->reply, info);
	if (command->log)
		paxlog_instance_put(command->log);
	kvfree_sensitive(command, sizeof(*command));
	return err;
}

static int doit(struct sk_buff *skb, struct genl_info *info)
{
	int err;

	/* GENL_ADMIN_PERM would settle for CAP_NET_ADMIN, and these commands format disks. */
	if (info->genlhdr->cmd != PAXLOG_CMD_GET && !netlink_capable(skb, CAP_SYS_ADMIN)) {
		GENL_SET_ERR_MSG(info, "this needs CAP_SYS_ADMIN, outside any user namespace");
		return -EPERM;
	}
	/* So rmmod is refused while a command runs, and no log comes up while the module leaves. */
	if (!try_module_get(THIS_MODULE)) {
		GENL_SET_ERR_MSG(info, "the module is being unloaded");
		return -ENODEV;
	}
	err = serve_and_reply(skb, info);
	module_put(THIS_MODULE);
	return err;
}

static const struct genl_ops ops[] = {
	{
		.cmd = PAXLOG_CMD_GET,
		.doit = doit,
		.start = paxlog_netlink_dump_start,
		.dumpit = paxlog_netlink_dump,
	},
	{ .cmd = PAXLOG_CMD_UP, .doit = doit },
	{ .cmd = PAXLOG_CMD_DOWN, .doit = doit },
	{ .cmd = PAXLOG_CMD_PEER_ADD, .doit = doit },
	{ .cmd = PAXLOG_CMD_PEER_REMOVE, .doit = doit },
	{ .cmd = PAXLOG_CMD_PEER_REPLACE, .doit = doit },
	{ .cmd = PAXLOG_CMD_PEER_PROMOTE, .doit = doit },
	{ .cmd = PAXLOG_CMD_PEER_SET, .doit = doit },
	{ .cmd = PAXLOG_CMD_SET, .doit = doit },
	{ .cmd = PAXLOG_CMD_TRANSFER, .doit = doit },
	{ .cmd = PAXLOG_CMD_VERIFY, .doit = doit },
	{ .cmd = PAXLOG_CMD_KEY_ROTATE, .doit = doit },
	{ .cmd = PAXLOG_CMD_RESTORE, .doit = doit },
};

static const struct genl_multicast_group groups[] = {
	{ .name = PAXLOG_MCGRP_MONITOR },
};

struct genl_family paxlog_netlink_family __ro_after_init = {
	.name = PAXLOG_FAMILY_NAME,
	.version = PAXLOG_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.policy = policy,
	.maxattr = ARRAY_SIZE(policy) - 1,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int __init paxlog_netlink_register(void)
{
	return genl_register_family(&paxlog_netlink_family);
}

void paxlog_netlink_unregister(void)
{
	genl_unregister_family(&paxlog_netlink_family);
}
