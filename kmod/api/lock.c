// SPDX-License-Identifier: GPL-2.0
/* A lock is a descriptor of its own, so that it ends with its last close and with nothing else. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/user_namespace.h>

#include "api/file.h"
#include "node/hold.h"

#define LISTED_MAX 256

static struct paxlog_instance *instance_of(const struct paxlog_hold *hold)
{
	return container_of(hold->node, struct paxlog_instance, node);
}

static __poll_t poll_lock(struct file *filp, poll_table *table)
{
	struct paxlog_hold *hold = filp->private_data;

	poll_wait(filp, &hold->wait, table);
	return (READ_ONCE(hold->warned) ? EPOLLPRI : 0) | (READ_ONCE(hold->doomed) ? EPOLLHUP : 0);
}

static int release_lock(struct inode *inode, struct file *filp)
{
	struct paxlog_instance *log = instance_of(filp->private_data);

	paxlog_hold_release(filp->private_data, !(current->flags & (PF_EXITING | PF_KTHREAD)));
	paxlog_instance_put(log);
	return 0;
}

static const struct file_operations lock_operations = {
	.owner = THIS_MODULE,
	.poll = poll_lock,
	.release = release_lock,
};

static bool request_valid(const struct paxlog_lock_request *request)
{
	return !(request->flags & ~(PAXLOG_LOCK_SHARED | PAXLOG_LOCK_TIMED | PAXLOG_LOCK_CGROUP)) &&
	       ((request->flags & PAXLOG_LOCK_TIMED) || !request->wait_ms) &&
	       ((request->flags & PAXLOG_LOCK_CGROUP) ? request->kill_fd >= 0 :
							!request->kill_fd) &&
	       !memchr_inv(request->reserved, 0, sizeof(request->reserved));
}

/* A user namespace's identities all count as the user who made it, unless that is root. */
static kuid_t accountable_user(void)
{
	kuid_t user = current_uid();

	for (const struct user_namespace *ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			user = ns->owner;
	return user;
}

static struct paxlog_hold *acquire(struct paxlog_file *file,
				   const struct paxlog_lock_request *request)
{
	bool timed = request->flags & PAXLOG_LOCK_TIMED;
	enum paxlog_result result = PAXLOG_OK;
	struct paxlog_hold *hold;
	int err;

	hold = paxlog_hold_create(paxlog_file_node(file), request->name,
				  (request->flags & PAXLOG_LOCK_SHARED ? PAXLOG_CLAIM_SHARED : 0) |
					  (timed && !request->wait_ms ? PAXLOG_CLAIM_TRY : 0));
	if (IS_ERR(hold))
		return hold;
	hold->lock.pid = task_tgid_nr(current);
	hold->user = accountable_user();
	hold->limited = !ns_capable_noaudit(&init_user_ns, CAP_SYS_RESOURCE);
	err = paxlog_victim_init(&hold->victim,
				 request->flags & PAXLOG_LOCK_CGROUP ? request->kill_fd : -1);
	if (!err)
		err = paxlog_hold_acquire(
			hold, READ_ONCE(file->timeout_ms),
			timed ? msecs_to_jiffies(request->wait_ms) : MAX_SCHEDULE_TIMEOUT, &result);
	if (!err)
		return hold;
	WRITE_ONCE(file->reason, result);
	paxlog_hold_put(hold);
	/* Being stopped or frozen does not end a wait that has no deadline to keep. */
	return ERR_PTR(err == -EINTR && !timed ? -ERESTARTNOHAND : err);
}

int paxlog_file_lock(struct paxlog_file *file, struct paxlog_lock_request __user *user)
{
	struct paxlog_lock_request request;
	struct paxlog_hold *hold;
	struct file *filp;
	int fd;

	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;
	if (!request_valid(&request))
		return -EINVAL;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	hold = acquire(file, &request);
	if (IS_ERR(hold)) {
		put_unused_fd(fd);
		return PTR_ERR(hold);
	}

	filp = put_user(hold->lock.token, &user->token) ?
		       ERR_PTR(-EFAULT) :
		       anon_inode_getfile("[paxlog-lock]", &lock_operations, hold, O_RDONLY);
	if (IS_ERR(filp)) {
		paxlog_hold_release(hold, false);
		put_unused_fd(fd);
		return PTR_ERR(filp);
	}
	paxlog_instance_get(file->log);
	fd_install(fd, filp);
	return fd;
}

struct listing {
	u64 after;
	u32 count;
	struct paxlog_lock_status locks[];
};

static int list_on_worker(struct paxlog_node *node, void *arg)
{
	struct listing *listing = arg;

	return paxlog_replica_locks(node->replica, listing->after, listing->locks, listing->count);
}

static int copy_out(struct paxlog_lock_info __user *to, const struct paxlog_lock_status *lock)
{
	struct paxlog_lock_info info = {
		.token = lock->token,
		.pid = lock->pid,
		.flags = (lock->shared ? PAXLOG_LOCK_SHARED : 0) |
			 (lock->held ? 0 : PAXLOG_LOCK_QUEUED),
	};

	memcpy(info.name, lock->name, sizeof(info.name));
	memcpy(info.node, lock->node, sizeof(info.node));
	return copy_to_user(to, &info, sizeof(info)) ? -EFAULT : 0;
}

int paxlog_file_list_locks(struct paxlog_file *file, struct paxlog_lock_list *list)
{
	struct paxlog_lock_info __user *to = u64_to_user_ptr(list->locks);
	struct paxlog_node *node = paxlog_file_node(file);
	u32 count = min_t(u32, list->count, LISTED_MAX);
	struct listing *listing;
	int listed, err = 0;

	if (list->reserved)
		return -EINVAL;
	listing = kvmalloc(struct_size(listing, locks, count), GFP_KERNEL_ACCOUNT);
	if (!listing)
		return -ENOMEM;
	listing->after = list->after;
	listing->count = count;
	listed = paxlog_node_error(node) ?: paxlog_node_call(node, list_on_worker, listing);
	for (int i = 0; i < listed && !err; i++)
		err = copy_out(to + i, &listing->locks[i]);
	kvfree(listing);
	list->count = max(listed, 0);
	return min(listed, err);
}
