// SPDX-License-Identifier: GPL-2.0
/* The fencing ioctls. Arming needs the caller's own memory, so these are not netlink commands. */
#include <linux/capability.h>
#include <linux/uaccess.h>

#include "api/file.h"
#include "node/arm.h"

/* Beyond the wait for a quorum: the most that a fence can take once it is under way. */
static int longest_fence_ms(struct paxlog_node *node, void *unused)
{
	const struct paxlog_status *status = &node->status;
	u32 watchdog_ms = status->self.watchdog_ms;

	for (u32 i = 0; i < status->peer_count; i++)
		watchdog_ms = max(watchdog_ms, status->peers[i].watchdog_ms);
	return 2 * (status->settings[PAXLOG_SETTING_LEASE_MS] + 2 * watchdog_ms);
}

static int fence_node(struct paxlog_node *node, const char *name, u32 timeout_ms,
		      struct paxlog_outcome *outcome)
{
	int fence_ms = paxlog_node_call(node, longest_fence_ms, NULL);
	struct paxlog_op_member body = {};

	if (fence_ms < 0)
		return fence_ms;
	if (strscpy(body.name, name, sizeof(body.name)) <= 0)
		return -EINVAL;
	return paxlog_job_ask(node, PAXLOG_OP_FENCE, &body, sizeof(body),
			      timeout_ms ?: (u64)paxlog_node_timeout_ms(node, 0) + fence_ms,
			      outcome);
}

static int act(struct paxlog_file *file, struct paxlog_fence *fence, int __user *scratch,
	       const char **why)
{
	struct paxlog_op_pause pause = { fence->action == PAXLOG_FENCE_DO_PAUSE };
	struct paxlog_node *node = paxlog_file_node(file);
	u32 timeout_ms = READ_ONCE(file->timeout_ms);
	struct paxlog_outcome outcome = {};
	int ret;

	switch (fence->action) {
	case PAXLOG_FENCE_DO_ARM:
		if (!fence->seconds || fence->seconds > U16_MAX)
			return -EINVAL;
		ret = paxlog_node_arm(node, fence->text, fence->seconds, scratch, why);
		fence->seconds = max(ret, 0);
		return min(ret, 0);
	case PAXLOG_FENCE_DO_DISARM:
		return paxlog_node_disarm(node, timeout_ms, scratch, why);
	case PAXLOG_FENCE_DO_PAUSE:
	case PAXLOG_FENCE_DO_RESUME:
		ret = paxlog_job_ask(node, PAXLOG_OP_FENCE_PAUSE, &pause, sizeof(pause), timeout_ms,
				     &outcome);
		break;
	case PAXLOG_FENCE_DO_NODE:
		ret = fence_node(node, fence->text, timeout_ms, &outcome);
		break;
	default:
		return -EINVAL;
	}
	if (outcome.result)
		*why = paxlog_result_text(outcome.result);
	return ret;
}

int paxlog_file_fence(struct paxlog_file *file, struct paxlog_fence __user *user)
{
	struct paxlog_fence fence;
	const char *why = "";
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (copy_from_user(&fence, user, sizeof(fence)) ||
	    copy_to_user(user, &fence, sizeof(fence)))
		return -EFAULT;
	if (!memchr(fence.text, 0, sizeof(fence.text)) || fence.reserved)
		return -EINVAL;
	err = act(file, &fence, &user->scratch, &why);
	strscpy_pad(fence.text, why, sizeof(fence.text));
	return copy_to_user(user, &fence, sizeof(fence)) ? -EFAULT : err;
}

static void describe(struct paxlog_fence_member *out, const struct paxlog_member_status *member)
{
	memcpy(out->name, member->name, sizeof(out->name));
	out->watchdog_ms = member->watchdog_ms;
	out->locks = member->locks;
	if (member->fenced)
		out->state = PAXLOG_FENCE_FENCED;
	else if (member->fencing)
		out->state = PAXLOG_FENCE_UNDER_WAY;
	else if (member->watchdog_ms)
		out->state = PAXLOG_FENCE_ARMED;
}

static int describe_on_worker(struct paxlog_node *node, void *arg)
{
	const struct paxlog_status *status = &node->status;
	struct paxlog_fence_status *out = arg;

	out->flags = (status->fence_paused ? PAXLOG_FENCE_IS_PAUSED : 0) |
		     (READ_ONCE(node->warden.watchdog) ? PAXLOG_FENCE_HAS_WATCHDOG : 0) |
		     (status->tenure.armed ? PAXLOG_FENCE_IS_ENFORCED : 0);
	out->lease_ms = status->tenure.until_us ? div_u64(status->tenure.lease_us, USEC_PER_MSEC) :
						  status->settings[PAXLOG_SETTING_LEASE_MS];
	describe(&out->members[out->count++], &status->self);
	for (u32 i = 0; i < status->peer_count && out->count < PAXLOG_MEMBERS_MAX; i++)
		describe(&out->members[out->count++], &status->peers[i]);
	return 0;
}

int paxlog_file_fence_status(struct paxlog_file *file, struct paxlog_fence_status __user *user)
{
	struct paxlog_fence_status *status = kzalloc(sizeof(*status), GFP_KERNEL);
	struct paxlog_node *node = paxlog_file_node(file);
	int err;

	if (!status)
		return -ENOMEM;
	err = paxlog_node_error(node) ?: paxlog_node_call(node, describe_on_worker, status);
	if (!err && copy_to_user(user, status, sizeof(*status)))
		err = -EFAULT;
	kfree(status);
	return err;
}
