// SPDX-License-Identifier: GPL-2.0
/* PAXLOG_CMD_UP and PAXLOG_CMD_DOWN. */
#include <linux/file.h>
#include <linux/random.h>
#include <linux/uuid.h>

#include "api/netlink.h"

/* If no one takes over within this time, an election is the quicker way. */
#define HANDOVER_TIMEOUT_MS 1000

static_assert((int)PAXLOG_NL_MODE_INIT == PAXLOG_START_INIT);
static_assert((int)PAXLOG_NL_MODE_JOIN == PAXLOG_START_JOIN);
static_assert((int)PAXLOG_NL_MODE_RECOVER == PAXLOG_START_RECOVER);

static int get_seeds(struct paxlog_command *command)
{
	struct paxlog_params *params = &command->params;
	const struct nlattr *attr;
	int left, err;

	nlmsg_for_each_attr(attr, command->info->nlhdr, GENL_HDRLEN, left) {
		struct paxlog_contact *seed = &params->seeds[params->seed_count];

		if (nla_type(attr) != PAXLOG_A_SEED)
			continue;
		if (params->seed_count++ == PAXLOG_MEMBERS_MAX)
			return paxlog_command_refuse(command, -EINVAL,
						     "the token has too many seeds");
		err = paxlog_command_get_contact(command, attr, seed);
		if (err)
			return err;
		if (!seed->id)
			return paxlog_command_refuse(command, -EINVAL, "a seed has no identity");
	}
	return 0;
}

static int get_token(struct paxlog_command *command)
{
	static const int fields[] = { PAXLOG_A_CLUSTER_ID, PAXLOG_A_KEY, PAXLOG_A_SERIAL,
				      PAXLOG_A_SEED };
	struct paxlog_params *params = &command->params;
	struct nlattr **attrs = command->info->attrs;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (paxlog_command_require(command, fields[i], "a field of the token is missing"))
			return -EINVAL;
	nla_memcpy(params->cluster_id, attrs[PAXLOG_A_CLUSTER_ID], sizeof(params->cluster_id));
	nla_memcpy(params->key, attrs[PAXLOG_A_KEY], sizeof(params->key));
	params->serial = nla_get_u32(attrs[PAXLOG_A_SERIAL]);
	return get_seeds(command);
}

static int get_params(struct paxlog_command *command)
{
	struct paxlog_params *params = &command->params;
	int err;

	err = paxlog_command_require(command, PAXLOG_A_DEVICE, "the device is missing");
	if (err)
		return err;
	params->start = paxlog_command_get_u32(command, PAXLOG_A_MODE);
	params->entry_max = PAXLOG_ENTRY_MAX;
	if (!paxlog_start_formats(params->start))
		return 0;

	params->election = paxlog_command_get_u32(command, PAXLOG_A_ELECTION);
	err = paxlog_command_get_name(command, params->name);
	if (!err)
		err = paxlog_command_get_address(command, &params->addr);
	if (!err && params->start == PAXLOG_START_JOIN)
		err = get_token(command);
	return err;
}

static int draw_randomness(struct paxlog_params *params)
{
	if (wait_for_random_bytes())
		return -EINTR;
	params->seed = get_random_u64();
	while (!params->id)
		params->id = get_random_u64();
	if (params->start == PAXLOG_START_INIT || params->start == PAXLOG_START_RECOVER) {
		get_random_bytes(params->cluster_id, sizeof(params->cluster_id));
		get_random_bytes(params->key, sizeof(params->key));
	}
	return 0;
}

/* No exported call gives it. A fence bars it, so it must outlast this module. */
static int get_boot_id(struct paxlog_params *params)
{
	struct file *file = filp_open("/proc/sys/kernel/random/boot_id", O_RDONLY, 0);
	char text[UUID_STRING_LEN + 1] = "";
	loff_t position = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	kernel_read(file, text, UUID_STRING_LEN, &position);
	fput(file);
	return uuid_parse(text, (uuid_t *)params->boot_id);
}

static int get_size(struct paxlog_command *command)
{
	const struct nlattr *size = command->info->attrs[PAXLOG_A_SIZE];
	struct paxlog_params *params = &command->params;
	u64 blocks = command->log->node.disk.blocks;

	params->device_blocks = blocks;
	if (!paxlog_start_formats(params->start))
		return 0;
	if (size)
		params->device_blocks = div_u64(nla_get_u64(size), PAXLOG_BLOCK_SIZE);
	if (params->device_blocks > blocks)
		return paxlog_command_refuse(command, -EINVAL,
					     "the size is more than the device has");
	if (params->device_blocks < PAXLOG_DEVICE_MIN / PAXLOG_BLOCK_SIZE)
		return paxlog_command_refuse(command, -ENOSPC, "a log needs at least 16 MiB");
	return 0;
}

/* On the worker, so that the replica cannot begin to format between the look and the stop. */
static int give_up_asking(struct paxlog_node *node, void *arg)
{
	char *text = arg;

	if (node->status.phase != PAXLOG_PHASE_ASKING)
		return 0;
	text[0] = '\0';
	for (u32 i = 0; i < node->network.peer_count && !text[0]; i++)
		paxlog_net_peer_error(node->net, le64_to_cpu(node->network.peers[i].id), text);
	paxlog_replica_stop(node->replica);
	return -EHOSTUNREACH;
}

static int wait_for_acceptance(struct paxlog_command *command)
{
	static const char lead[] = "the cluster did not answer: ";
	char text[sizeof(lead) + PAXLOG_NET_TEXT_SIZE], *cause = text + strlen(lead);
	struct paxlog_node *node = &command->log->node;
	int err;

	err = paxlog_node_wait_phase(node, PAXLOG_PHASE_LOADING, paxlog_command_timeout(command));
	if (err != -ETIME)
		return err;
	strscpy(text, lead, sizeof(text));
	if (paxlog_node_call(node, give_up_asking, cause) != -EHOSTUNREACH)
		return 0;
	if (!cause[0])
		strscpy(cause, "it may have no quorum", PAXLOG_NET_TEXT_SIZE);
	return paxlog_command_refuse(command, -EHOSTUNREACH, text);
}

static int wait_until_running(struct paxlog_command *command)
{
	struct paxlog_node *node = &command->log->node;
	int err = paxlog_node_wait_phase(node, PAXLOG_PHASE_RUNNING, MAX_SCHEDULE_TIMEOUT);

	return err ?: paxlog_command_result(command, READ_ONCE(node->refusal));
}

/*
 * A taken port is a mistake to report. A machine that lacks the address has been renumbered, or
 * is still booting: the log stays up, so that the address can be mended or appear.
 */
static int check_port(struct paxlog_command *command)
{
	struct paxlog_instance *log = command->log;
	char text[PAXLOG_NET_TEXT_SIZE];
	int err = 0;

	mutex_lock(&log->lock);
	if (!log->removed) {
		err = paxlog_node_wait_listening(&log->node, text);
		/* udev may have cached the device as it was before formatting. */
		invalidate_bdev(log->node.disk.bdev);
	}
	mutex_unlock(&log->lock);
	if (err == -EADDRINUSE && !paxlog_start_formats(command->params.start))
		return paxlog_command_refuse(command, err, text);
	return 0;
}

static int start(struct paxlog_command *command)
{
	char text[PAXLOG_NET_TEXT_SIZE];
	int err;

	err = get_size(command);
	if (err)
		return err;
	err = paxlog_instance_start(command->log, &command->params, text);
	if (err == -ENODEV)
		return paxlog_command_result(command, PAXLOG_DOWN);
	if (err)
		return paxlog_command_refuse(command, err, text[0] ? text : NULL);
	return wait_for_acceptance(command) ?: wait_until_running(command) ?: check_port(command);
}

static int take_down(struct paxlog_instance *log, long timeout)
{
	int ret = paxlog_instance_remove(log, timeout);

	if (ret > 0)
		paxlog_netlink_announce_down(log);
	return min(ret, 0);
}

static bool agrees(const struct paxlog_params *params, const struct paxlog_status *status)
{
	if (params->start == PAXLOG_START_JOIN)
		return !memcmp(params->cluster_id, status->cluster_id, PAXLOG_CLUSTER_ID_SIZE) &&
		       params->serial == status->self.serial;
	if (params->start == PAXLOG_START_INIT)
		return params->election == status->election &&
		       !strcmp(params->name, status->self.name) &&
		       !memcmp(&params->addr, &status->self.addr, sizeof(params->addr));
	return true;
}

static int confirm_up(struct paxlog_command *command, const char *path)
{
	dev_t dev;
	int err;

	if (command->params.start == PAXLOG_START_RECOVER)
		return paxlog_command_refuse(command, -EEXIST, "the log is up: take it down first");
	if (lookup_bdev(path, &dev) || dev != command->log->node.disk.dev)
		return paxlog_command_refuse(command, -EEXIST, "the log is up on another device");
	if (READ_ONCE(command->log->node.phase) > PAXLOG_PHASE_RUNNING)
		return paxlog_command_refuse(command, -EEXIST,
					     "the log has stopped: take it down first");
	if (paxlog_node_error(&command->log->node))
		return paxlog_command_refuse(command, -EINPROGRESS,
					     "another command is bringing this log up");
	err = paxlog_command_look(command);
	if (err)
		return err;
	if (!agrees(&command->params, &command->status))
		return paxlog_command_refuse(
			command, -EEXIST, "the log is up as another member, or of another cluster");
	command->unchanged = true;
	return 0;
}

int paxlog_netlink_up(struct paxlog_command *command)
{
	const char *path, *why = NULL;
	struct paxlog_instance *log;
	int err;

	err = get_params(command);
	if (err)
		return err;
	path = nla_data(command->info->attrs[PAXLOG_A_DEVICE]);
	if (command->log)
		return confirm_up(command, path);
	err = draw_randomness(&command->params);
	if (err)
		return paxlog_command_refuse(command, err, "interrupted while waiting for entropy");
	err = get_boot_id(&command->params);
	if (err)
		return paxlog_command_refuse(command, err,
					     "cannot read the boot id; is /proc mounted?");

	log = paxlog_instance_create(command->log_name, path, genl_info_net(command->info),
				     paxlog_netlink_announce_change, &why);
	if (IS_ERR(log))
		return paxlog_command_refuse(command, PTR_ERR(log), why);
	command->log = log;
	err = start(command);
	/* It may have run for long enough to be armed. */
	if (err && !paxlog_instance_try_stop(log, true))
		take_down(log, paxlog_command_timeout(command));
	return err;
}

static bool has_successor(const struct paxlog_status *status)
{
	for (u32 i = 0; i < status->peer_count; i++)
		if (status->peers[i].voter && status->peers[i].connected &&
		    status->peers[i].duty != PAXLOG_DUTY_WITNESS)
			return true;
	return false;
}

static void hand_over(struct paxlog_command *command)
{
	struct paxlog_node *node = &command->log->node;
	struct paxlog_outcome outcome = {};

	if (paxlog_node_error(node) || paxlog_command_look(command))
		return;
	if (command->status.self.standing == PAXLOG_STANDING_LEADER &&
	    has_successor(&command->status))
		paxlog_job_ask(node, PAXLOG_OP_TRANSFER, NULL, 0, HANDOVER_TIMEOUT_MS, &outcome);
}

int paxlog_netlink_down(struct paxlog_command *command)
{
	bool force = command->info->attrs[PAXLOG_A_FORCE];
	const char *objection;
	int err;

	if (!command->log) {
		command->unchanged = true;
		return 0;
	}
	if (!force && !paxlog_warden_busy(&command->log->node))
		hand_over(command);
	objection = paxlog_instance_try_stop(command->log, force);
	if (objection)
		return paxlog_command_refuse(command, -EBUSY, objection);
	err = take_down(command->log, paxlog_command_timeout(command));
	if (err)
		return paxlog_command_refuse(command, -EBUSY,
					     "the log is stopping, but its disk does not answer");
	return 0;
}
