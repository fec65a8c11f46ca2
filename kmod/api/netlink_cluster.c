// SPDX-License-Identifier: GPL-2.0
/* The commands that act on a running cluster: members, settings, leadership, the key and so on. */
#include <linux/random.h>
#include <net/ipv6.h>

#include "api/netlink.h"

static_assert(PAXLOG_SETTING_ATTRIBUTE(PAXLOG_SETTING_PREFERRED) == PAXLOG_A_SETTING_PREFERRED &&
	      PAXLOG_SETTING_ATTRIBUTE(PAXLOG_SETTINGS) == __PAXLOG_A_SETTING_MAX);

/* Like paxlog_command_look(), but only at a log that is running. */
static int look(struct paxlog_command *command)
{
	return paxlog_command_result(command, READ_ONCE(command->log->node.refusal)) ?:
		       paxlog_command_look(command);
}

static const struct paxlog_member_status *find_member(const struct paxlog_status *status,
						      const char *name)
{
	const struct paxlog_member_status *member;

	paxlog_for_each_member(member, status)
		if (!strcmp(member->name, name))
			break;
	return member;
}

static bool is_loopback(const struct paxlog_addr *addr)
{
	struct in6_addr ip;

	memcpy(&ip, addr->ip, sizeof(ip));
	return ipv6_addr_loopback(&ip) || ipv6_addr_v4mapped_loopback(&ip);
}

static int get_reachable_address(struct paxlog_command *command, struct paxlog_addr *addr)
{
	int err = paxlog_command_get_address(command, addr) ?: look(command);

	if (!err && is_loopback(&command->status.self.addr) && !is_loopback(addr))
		return paxlog_command_refuse(
			command, -EADDRNOTAVAIL,
			"a remote peer cannot reach this node on loopback: set this node's address first");
	return err;
}

static int put_token(struct paxlog_command *command, const struct paxlog_member_status *member)
{
	const struct paxlog_network *network = &command->network;
	struct sk_buff *skb = command->reply;

	if (nla_put(skb, PAXLOG_A_CLUSTER_ID, sizeof(network->cluster_id), network->cluster_id) ||
	    nla_put(skb, PAXLOG_A_KEY, sizeof(network->key), network->key) ||
	    nla_put_u32(skb, PAXLOG_A_ELECTION, command->status.election) ||
	    nla_put_u32(skb, PAXLOG_A_SERIAL, member->serial) ||
	    nla_put_string(skb, PAXLOG_A_NAME, member->name) ||
	    nla_put_u32(skb, PAXLOG_A_DUTY, member->duty) ||
	    paxlog_netlink_put_address(skb, PAXLOG_A_ADDRESS, &member->addr, 0))
		return -EMSGSIZE;

	paxlog_for_each_member(member, &command->status)
		if (member->id && member->standing != PAXLOG_STANDING_LEAVING &&
		    paxlog_netlink_put_address(skb, PAXLOG_A_SEED, &member->addr, member->id))
			return -EMSGSIZE;
	return 0;
}

static int invite(struct paxlog_command *command, enum paxlog_op op,
		  const struct paxlog_op_member *body)
{
	const struct paxlog_member_status *member;
	u64 serial = 0;
	bool repeated;
	int err;

	err = paxlog_command_ask(command, op, body, sizeof(*body), &serial);
	repeated = command->unchanged;
	if (err)
		return err;
	err = look(command);
	if (err)
		return err;

	paxlog_for_each_member(member, &command->status)
		if (member->serial == serial)
			break;
	if (!member)
		return paxlog_command_result(command, PAXLOG_TOKEN_REVOKED);
	command->unchanged = repeated || member->id;
	return member->id ? 0 : put_token(command, member);
}

int paxlog_netlink_peer_add(struct paxlog_command *command)
{
	struct paxlog_op_member body = { .duty = paxlog_command_get_u32(command, PAXLOG_A_DUTY) };
	int err = paxlog_command_get_name(command, body.name);

	if (!err)
		err = get_reachable_address(command, &body.addr);
	return err ?: invite(command, PAXLOG_OP_MEMBER_ADD, &body);
}

int paxlog_netlink_peer_replace(struct paxlog_command *command)
{
	struct paxlog_op_member body = {};
	int err = paxlog_command_get_name(command, body.name);

	if (!err && command->info->attrs[PAXLOG_A_ADDRESS])
		err = get_reachable_address(command, &body.addr);
	return err ?: invite(command, PAXLOG_OP_MEMBER_REPLACE, &body);
}

static int change_member(struct paxlog_command *command, enum paxlog_op op)
{
	struct paxlog_op_member body = {};
	int err = paxlog_command_get_name(command, body.name);

	return err ?: paxlog_command_ask(command, op, &body, sizeof(body), NULL);
}

int paxlog_netlink_peer_remove(struct paxlog_command *command)
{
	return change_member(command, PAXLOG_OP_MEMBER_REMOVE);
}

int paxlog_netlink_peer_promote(struct paxlog_command *command)
{
	return change_member(command, PAXLOG_OP_MEMBER_PROMOTE);
}

static int mend_address(struct paxlog_node *node, void *arg)
{
	const struct paxlog_op_member *body = arg;

	return READ_ONCE(node->refusal) ?:
		       paxlog_replica_mend_address(node->replica, body->name, &body->addr);
}

int paxlog_netlink_peer_set(struct paxlog_command *command)
{
	struct paxlog_op_member body = {};
	int err, mended;

	err = paxlog_command_get_name(command, body.name);
	if (!err)
		err = paxlog_command_get_address(command, &body.addr);
	if (err)
		return err;

	mended = paxlog_node_call(&command->log->node, mend_address, &body);
	err = paxlog_command_result(command, mended < 0 ? PAXLOG_DOWN : mended);
	if (err)
		return err;
	err = paxlog_command_ask(command, PAXLOG_OP_MEMBER_ADDRESS, &body, sizeof(body), NULL);
	if (err == -EHOSTUNREACH || err == -ETIMEDOUT)
		return paxlog_command_refuse(
			command, err,
			"this node now uses the address, but the cluster has no quorum to record it");
	return err;
}

/* Finds a member that may have been added a moment ago, through another node. */
static int look_up(struct paxlog_command *command, const char *name,
		   const struct paxlog_member_status **member)
{
	int err = paxlog_command_ask(command, PAXLOG_OP_BARRIER, NULL, 0, NULL) ?: look(command);

	if (err)
		return err;
	*member = find_member(&command->status, name);
	return *member ? 0 : paxlog_command_result(command, PAXLOG_NO_SUCH_MEMBER);
}

static int get_setting(struct paxlog_command *command, const struct nlattr *attr,
		       struct paxlog_op_set *body)
{
	const struct paxlog_member_status *member;
	const char *name = nla_data(attr);
	int err;

	body->setting = nla_type(attr) - PAXLOG_SETTING_ATTRIBUTE(0);
	if (body->setting != PAXLOG_SETTING_PREFERRED) {
		body->value = cpu_to_le64(nla_get_u64(attr));
		return 0;
	}
	if (!name[0])
		return 0;
	err = look_up(command, name, &member);
	if (!err)
		body->value = cpu_to_le64(member->serial);
	return err;
}

int paxlog_netlink_set(struct paxlog_command *command)
{
	const struct nlattr *settings = command->info->attrs[PAXLOG_A_SETTINGS];
	const struct nlattr *attr, *only = NULL;
	struct paxlog_op_set body = {};
	int left, count = 0, err;

	err = paxlog_command_require(command, PAXLOG_A_SETTINGS, "the setting is missing");
	if (err)
		return err;
	nla_for_each_nested(attr, settings, left) {
		only = attr;
		count++;
	}
	if (count != 1)
		return paxlog_command_refuse(command, -EINVAL, "give exactly one setting");
	err = get_setting(command, only, &body);
	return err ?: paxlog_command_ask(command, PAXLOG_OP_SET, &body, sizeof(body), NULL);
}

int paxlog_netlink_transfer(struct paxlog_command *command)
{
	const struct paxlog_member_status *member;
	char name[PAXLOG_NAME_SIZE];
	u64 id = 0;
	int err;

	if (command->info->attrs[PAXLOG_A_NAME]) {
		err = paxlog_command_get_name(command, name);
		if (!err)
			err = look_up(command, name, &member);
		if (err)
			return err;
		if (!member->id)
			return paxlog_command_result(command, PAXLOG_NOT_A_VOTER);
		id = member->id;
	}
	return paxlog_command_ask(command, PAXLOG_OP_TRANSFER, NULL, 0, &id);
}

int paxlog_netlink_verify(struct paxlog_command *command)
{
	u64 damaged = 0;
	int err = paxlog_command_ask(command, PAXLOG_OP_VERIFY, NULL, 0, &damaged);

	return err ?: nla_put_u64_64bit(command->reply, PAXLOG_A_DAMAGED, damaged, PAXLOG_A_PAD);
}

int paxlog_netlink_key_rotate(struct paxlog_command *command)
{
	struct paxlog_op_key body;
	int err;

	/* UP has waited for entropy. */
	get_random_bytes(body.key, sizeof(body.key));
	err = paxlog_command_ask(command, PAXLOG_OP_KEY_ROTATE, &body, sizeof(body), NULL);
	memzero_explicit(&body, sizeof(body));
	return err;
}

int paxlog_netlink_restore(struct paxlog_command *command)
{
	struct nlattr **attrs = command->info->attrs;
	struct paxlog_op_restore body = {};
	int err;

	err = paxlog_command_require(command, PAXLOG_A_FIRST, "the first number is missing");
	if (err)
		return err;
	body.first_seq = cpu_to_le64(nla_get_u64(attrs[PAXLOG_A_FIRST]));
	if (attrs[PAXLOG_A_LAST_TOKEN])
		body.first_token = cpu_to_le64(nla_get_u64(attrs[PAXLOG_A_LAST_TOKEN]));
	return paxlog_command_ask(command, PAXLOG_OP_RESTORE, &body, sizeof(body), NULL);
}
