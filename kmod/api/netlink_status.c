// SPDX-License-Identifier: GPL-2.0
/* A log's status: for GET, for dumps and for the monitor group. Anyone may see it. */
#include <net/net_namespace.h>

#include "api/netlink.h"

/* These enums go out as they are. */
static_assert((int)PAXLOG_NL_PHASE_STOPPED == PAXLOG_PHASE_STOPPED);
static_assert((int)PAXLOG_NL_STANDING_WITNESS == PAXLOG_STANDING_WITNESS);
static_assert((int)PAXLOG_NL_ELECTION_RAFT == PAXLOG_ELECT_RAFT);
static_assert((int)PAXLOG_NL_DUTY_WITNESS == PAXLOG_DUTY_WITNESS);

/* Every set of attributes has its padding at the same number. */
static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, PAXLOG_A_PAD);
}

static int put_flag(struct sk_buff *skb, int type, bool set)
{
	return set ? nla_put_flag(skb, type) : 0;
}

static int put_text(struct sk_buff *skb, int type, const char *text)
{
	return text[0] ? nla_put_string(skb, type, text) : 0;
}

int paxlog_netlink_put_address(struct sk_buff *skb, int type, const struct paxlog_addr *addr,
			       u64 id)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || nla_put(skb, PAXLOG_A_ADDRESS_IP, sizeof(addr->ip), addr->ip) ||
	    nla_put_u16(skb, PAXLOG_A_ADDRESS_PORT, le16_to_cpu(addr->port)) ||
	    (id && put_u64(skb, PAXLOG_A_ADDRESS_ID, id)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_member(struct sk_buff *skb, int type, const struct paxlog_member_status *member,
		      const char *error)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || put_u64(skb, PAXLOG_A_MEMBER_ID, member->id) ||
	    nla_put_u32(skb, PAXLOG_A_MEMBER_SERIAL, member->serial) ||
	    nla_put_string(skb, PAXLOG_A_MEMBER_NAME, member->name) ||
	    paxlog_netlink_put_address(skb, PAXLOG_A_MEMBER_ADDRESS, &member->addr, 0) ||
	    nla_put_u32(skb, PAXLOG_A_MEMBER_DUTY, member->duty) ||
	    nla_put_u32(skb, PAXLOG_A_MEMBER_STANDING, member->standing) ||
	    put_flag(skb, PAXLOG_A_MEMBER_VOTER, member->voter) ||
	    put_flag(skb, PAXLOG_A_MEMBER_CONNECTED, member->connected) ||
	    put_flag(skb, PAXLOG_A_MEMBER_RELAYED, member->relayed) ||
	    put_flag(skb, PAXLOG_A_MEMBER_SUPERSEDED, member->superseded) ||
	    put_flag(skb, PAXLOG_A_MEMBER_HAS_KEY, member->has_key) ||
	    put_u64(skb, PAXLOG_A_MEMBER_LAG, member->lag) ||
	    (member->silent_us != U64_MAX &&
	     put_u64(skb, PAXLOG_A_MEMBER_SILENT_US, member->silent_us)) ||
	    (!member->id && put_u64(skb, PAXLOG_A_MEMBER_EXPIRES_MS, member->expires_ms)) ||
	    put_text(skb, PAXLOG_A_MEMBER_ERROR, error))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_members(struct sk_buff *skb, struct paxlog_node *node)
{
	const struct paxlog_status *status = &node->status;
	const struct paxlog_member_status *member;
	char error[PAXLOG_NET_TEXT_SIZE];

	paxlog_for_each_member(member, status) {
		bool self = member == &status->self;

		error[0] = '\0';
		if (!self && member->id)
			paxlog_net_peer_error(node->net, member->id, error);
		if (put_member(skb, self ? PAXLOG_A_SELF : PAXLOG_A_PEER, member, error))
			return -EMSGSIZE;
		if (member->id && member->id == status->leader &&
		    nla_put_string(skb, PAXLOG_A_LEADER, member->name))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_settings(struct sk_buff *skb, const struct paxlog_status *status)
{
	struct nlattr *nest = nla_nest_start(skb, PAXLOG_A_SETTINGS);
	u64 preferred = status->settings[PAXLOG_SETTING_PREFERRED];
	const struct paxlog_member_status *member;

	if (!nest)
		return -EMSGSIZE;
	for (int setting = 0; setting < PAXLOG_SETTINGS; setting++)
		if (setting != PAXLOG_SETTING_PREFERRED &&
		    put_u64(skb, PAXLOG_SETTING_ATTRIBUTE(setting), status->settings[setting]))
			return -EMSGSIZE;
	paxlog_for_each_member(member, status)
		if (preferred && member->serial == preferred)
			break;
	if (nla_put_string(skb, PAXLOG_A_SETTING_PREFERRED, member ? member->name : ""))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static bool put_consensus(struct sk_buff *skb, const struct paxlog_status *status)
{
	return nla_put(skb, PAXLOG_A_CLUSTER_ID, sizeof(status->cluster_id), status->cluster_id) ||
	       nla_put_u32(skb, PAXLOG_A_ELECTION, status->election) ||
	       put_u64(skb, PAXLOG_A_TERM, status->term) ||
	       put_u64(skb, PAXLOG_A_LAST_INDEX, status->last_index) ||
	       put_u64(skb, PAXLOG_A_COMMIT_INDEX, status->commit_index) ||
	       put_u64(skb, PAXLOG_A_APPLIED_INDEX, status->applied_index) ||
	       put_flag(skb, PAXLOG_A_QUORUM, status->quorum) ||
	       put_flag(skb, PAXLOG_A_CHANGING, status->changing) ||
	       put_flag(skb, PAXLOG_A_ROTATING, status->rotating) ||
	       put_flag(skb, PAXLOG_A_MARKING, status->marking) ||
	       put_u64(skb, PAXLOG_A_LAST_TOKEN, status->last_token) ||
	       nla_put_u32(skb, PAXLOG_A_CAN_LOSE, status->can_lose);
}

static bool put_contents(struct sk_buff *skb, const struct paxlog_status *status)
{
	const struct paxlog_view *view = &status->view;
	u64 next = max_t(u64, view->next.seq, 1);

	if (view->snapshot.end &&
	    (put_u64(skb, PAXLOG_A_SNAPSHOT_THROUGH, view->snapshot.through) ||
	     put_u64(skb, PAXLOG_A_SNAPSHOT_SIZE, view->snapshot.size)))
		return true;
	return put_u64(skb, PAXLOG_A_FIRST, clamp_t(u64, view->first.seq, 1, next)) ||
	       put_u64(skb, PAXLOG_A_LAST, next - 1) || put_u64(skb, PAXLOG_A_USED, status->used) ||
	       put_u64(skb, PAXLOG_A_CAPACITY, status->settings[PAXLOG_SETTING_CAPACITY]) ||
	       put_u64(skb, PAXLOG_A_CAPACITY_MAX, status->capacity_max) ||
	       put_flag(skb, PAXLOG_A_FULL, status->full);
}

static bool put_damage(struct sk_buff *skb, const struct paxlog_damage *damage)
{
	struct nlattr *nest = nla_nest_start(skb, PAXLOG_A_DAMAGE);

	if (!nest || put_u64(skb, PAXLOG_A_DAMAGE_BLOCK, damage->block) ||
	    put_u64(skb, PAXLOG_A_DAMAGE_BLOCKS, damage->blocks) ||
	    put_u64(skb, PAXLOG_A_DAMAGE_FIRST, damage->first_seq) ||
	    put_u64(skb, PAXLOG_A_DAMAGE_LAST, damage->last_seq))
		return true;
	nla_nest_end(skb, nest);
	return false;
}

static bool put_storage(struct sk_buff *skb, const struct paxlog_status *status)
{
	for (u32 i = 0; i < status->damage_count; i++)
		if (put_damage(skb, &status->damage[i]))
			return true;
	if (status->catch_up_total &&
	    (put_u64(skb, PAXLOG_A_CATCH_UP_DONE, status->catch_up_done) ||
	     put_u64(skb, PAXLOG_A_CATCH_UP_TOTAL, status->catch_up_total)))
		return true;
	if (status->verify_total && (put_u64(skb, PAXLOG_A_VERIFY_DONE, status->verify_done) ||
				     put_u64(skb, PAXLOG_A_VERIFY_TOTAL, status->verify_total)))
		return true;
	return put_flag(skb, PAXLOG_A_DISK_STALLED, status->disk_stalled) ||
	       put_u64(skb, PAXLOG_A_DISK_LATENCY_US, status->disk_latency_us) ||
	       put_flag(skb, PAXLOG_A_JOURNAL_DAMAGED, status->journal_damaged) ||
	       put_u64(skb, PAXLOG_A_REPAIRED_BLOCKS, status->repaired_blocks);
}

static bool put_histogram(struct sk_buff *skb, int type, const struct paxlog_histogram *histogram)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || put_u64(skb, PAXLOG_A_HISTOGRAM_SUM_US, histogram->sum_us))
		return true;
	for (int bucket = 0; bucket < PAXLOG_NL_BUCKETS; bucket++)
		if (put_u64(skb, PAXLOG_A_HISTOGRAM_COUNT, histogram->counts[bucket]))
			return true;
	nla_nest_end(skb, nest);
	return false;
}

static bool put_stop(struct sk_buff *skb, enum paxlog_result stopped_by)
{
	if (stopped_by == PAXLOG_OK || stopped_by == PAXLOG_DOWN)
		return false;
	return nla_put_u32(skb, PAXLOG_A_STOP_ERRNO, -paxlog_result_errno(stopped_by)) ||
	       nla_put_string(skb, PAXLOG_A_STOP_REASON, paxlog_result_text(stopped_by));
}

static bool put_transport(struct sk_buff *skb, struct paxlog_net *net)
{
	char text[PAXLOG_NET_TEXT_SIZE];
	int err = paxlog_net_listen_error(net, text);

	if (err && err != -EINPROGRESS &&
	    (nla_put_u32(skb, PAXLOG_A_LISTEN_ERRNO, -err) ||
	     put_text(skb, PAXLOG_A_LISTEN_ERROR, text)))
		return true;
	paxlog_net_refusal(net, text);
	return put_text(skb, PAXLOG_A_REFUSED, text);
}

static bool put_identity(struct sk_buff *skb, const struct paxlog_instance *log, u32 phase)
{
	return nla_put_string(skb, PAXLOG_A_VERSION, PAXLOG_MODULE_VERSION) ||
	       nla_put_string(skb, PAXLOG_A_DEVICE, log->disk_path) ||
	       nla_put_u32(skb, PAXLOG_A_DEVICE_MAJOR, MAJOR(log->node.disk.dev)) ||
	       nla_put_u32(skb, PAXLOG_A_DEVICE_MINOR, MINOR(log->node.disk.dev)) ||
	       nla_put_u32(skb, PAXLOG_A_PHASE, phase);
}

/* Runs on the node's worker. */
static int put_status(struct paxlog_node *node, void *skb)
{
	const struct paxlog_instance *log = container_of(node, struct paxlog_instance, node);
	const struct paxlog_status *status = &node->status;

	if (put_identity(skb, log, status->phase) || put_stop(skb, status->stopped_by) ||
	    put_consensus(skb, status) || put_contents(skb, status) || put_storage(skb, status) ||
	    put_settings(skb, status) || put_members(skb, node) || put_transport(skb, node->net) ||
	    put_histogram(skb, PAXLOG_A_COMMIT_LATENCY, &node->commit_latency) ||
	    put_histogram(skb, PAXLOG_A_DISK_LATENCY, &node->disk_latency))
		return -EMSGSIZE;
	return 0;
}

int paxlog_netlink_get(struct paxlog_command *command)
{
	int err = paxlog_node_call(&command->log->node, put_status, command->reply);

	return err == -ENODEV ? paxlog_command_refuse(command, -ENOENT, "the log is not up") : err;
}

int paxlog_netlink_dump_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = PAXLOG_STATUS_SIZE_MAX;
	return 0;
}

static int dump_log(struct sk_buff *skb, struct netlink_callback *cb, struct paxlog_instance *log)
{
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &paxlog_netlink_family, NLM_F_MULTI, PAXLOG_CMD_GET);
	int err;

	if (!header)
		return -EMSGSIZE;
	err = nla_put_string(skb, PAXLOG_A_LOG, log->name);
	if (!err)
		err = paxlog_node_call(&log->node, put_status, skb);
	if (err)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return err == -ENODEV ? 0 : err;
}

int paxlog_netlink_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	int err = 0;

	for (; cb->args[0] < PAXLOG_LOGS_MAX; cb->args[0]++) {
		struct paxlog_instance *log = paxlog_instance_at(cb->args[0]);

		if (!log)
			continue;
		err = dump_log(skb, cb, log);
		paxlog_instance_put(log);
		if (err)
			break;
	}
	return skb->len ?: err;
}

/* Logs can be managed, and so watched, from every network namespace. */
static void multicast(struct sk_buff *skb)
{
	struct sk_buff *copy;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		if (!genl_has_listeners(&paxlog_netlink_family, net, 0))
			continue;
		copy = skb_clone(skb, GFP_ATOMIC);
		if (copy)
			genlmsg_multicast_netns(&paxlog_netlink_family, net, copy, 0, 0,
						GFP_ATOMIC);
	}
	rcu_read_unlock();
}

static void announce(struct paxlog_instance *log, bool down)
{
	struct sk_buff *skb = genlmsg_new(PAXLOG_STATUS_SIZE_MAX, GFP_KERNEL | __GFP_NOWARN);
	void *header;

	if (!skb)
		return;
	header = genlmsg_put(skb, 0, 0, &paxlog_netlink_family, 0, PAXLOG_CMD_CHANGE_NTF);
	if (header && !nla_put_string(skb, PAXLOG_A_LOG, log->name) &&
	    !(down ? put_identity(skb, log, PAXLOG_NL_PHASE_DOWN) : put_status(&log->node, skb))) {
		genlmsg_end(skb, header);
		multicast(skb);
	}
	consume_skb(skb);
}

void paxlog_netlink_announce_change(struct paxlog_node *node)
{
	announce(container_of(node, struct paxlog_instance, node), false);
}

void paxlog_netlink_announce_down(struct paxlog_instance *log)
{
	announce(log, true);
}
