// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "fence/victim.h"

/* Whoever can write to that file can already kill the cgroup. */
static struct cgroup *cgroup_of(struct file *file)
{
	struct dentry *dentry = file->f_path.dentry;
	loff_t position = 0;
	ssize_t err;

	if (file_inode(file)->i_sb->s_magic != CGROUP2_SUPER_MAGIC ||
	    !(file->f_mode & FMODE_WRITE) || strcmp(dentry->d_name.name, "cgroup.kill"))
		return ERR_PTR(-EBADF);
	/* Opening it is not enough in a cgroup namespace. The value is judged after the writer. */
	err = kernel_write(file, "0", 1, &position);
	if (err < 0 && err != -ERANGE)
		return ERR_PTR(err);
	/* Nothing in this file system can be renamed, and a directory's inode number is its id. */
	return cgroup_get_from_id(d_inode(dentry->d_parent)->i_ino) ?: ERR_PTR(-ENOENT);
}

static int take_cgroup(struct paxlog_victim *victim, int kill_fd)
{
	struct file *file = fget(kill_fd);
	struct cgroup *cgroup;

	if (!file)
		return -EBADF;
	cgroup = cgroup_of(file);
	fput(file);
	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	victim->cgroup = cgroup;
	return 0;
}

int paxlog_victim_init(struct paxlog_victim *victim, int kill_fd)
{
	victim->pid = get_pid(task_tgid(current));
	victim->cred = get_current_cred();
	victim->exec_id = current->self_exec_id;
	return kill_fd == -1 ? 0 : take_cgroup(victim, kill_fd);
}

void paxlog_victim_release(struct paxlog_victim *victim)
{
	if (victim->cgroup)
		cgroup_put(victim->cgroup);
	put_pid(victim->pid);
	put_cred(victim->cred);
}

static bool may_kill_in(const struct cred *cred, const struct user_namespace *ns)
{
	while (ns && ns != cred->user_ns)
		ns = ns->parent;
	return ns && cap_raised(cred->cap_effective, CAP_KILL);
}

/*
 * The program that took the lock asked for this, whoever it has become. One that it has since
 * executed, which may be set-user-ID, is signalled only if the taker could have done so.
 */
static bool may_signal(const struct paxlog_victim *victim, struct task_struct *task)
{
	const struct cred *cred = victim->cred, *target = __task_cred(task);

	return READ_ONCE(task->self_exec_id) == victim->exec_id ||
	       uid_eq(cred->euid, target->suid) || uid_eq(cred->euid, target->uid) ||
	       uid_eq(cred->uid, target->suid) || uid_eq(cred->uid, target->uid) ||
	       may_kill_in(cred, target->user_ns);
}

static void signal_process(const struct paxlog_victim *victim, int signal)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(victim->pid, PIDTYPE_TGID);
	if (task && may_signal(victim, task))
		kill_pid(victim->pid, signal, 1);
	else if (task)
		pr_crit_ratelimited("process %d loses a lock, and now belongs to another user\n",
				    pid_nr(victim->pid));
	rcu_read_unlock();
}

void paxlog_victim_warn(const struct paxlog_victim *victim)
{
	signal_process(victim, SIGTERM);
}

static int compare(const void *cgroup, const struct rb_node *node)
{
	const void *other = rb_entry(node, struct paxlog_victim, node)->cgroup;

	return (cgroup > other) - (cgroup < other);
}

static bool less(struct rb_node *a, const struct rb_node *b)
{
	return compare(rb_entry(a, struct paxlog_victim, node)->cgroup, b) < 0;
}

void paxlog_victim_condemn(struct paxlog_victim *victim, struct rb_root *condemned)
{
	if (victim->cgroup)
		rb_add(&victim->node, condemned, less);
	else
		signal_process(victim, SIGKILL);
}

void paxlog_victim_forget(struct paxlog_victim *victim, struct rb_root *condemned)
{
	if (victim->cgroup)
		rb_erase(&victim->node, condemned);
}

static bool is_condemned(struct task_struct *task, const struct rb_root *condemned)
{
	struct cgroup *cgroup;

	for (cgroup = task_dfl_cgroup(task); cgroup; cgroup = cgroup_parent(cgroup))
		if (rb_find(cgroup, condemned, compare))
			return true;
	return false;
}

/*
 * Writing to cgroup.kill would allocate, and wait for cgroup_mutex, whose holder may be in reclaim
 * or starved of CPU for longer than the lease has left.
 */
void paxlog_victims_kill(const struct rb_root *condemned)
{
	struct task_struct *process, *task;

	if (RB_EMPTY_ROOT(condemned))
		return;
	rcu_read_lock();
	for_each_process_thread(process, task)
		if (!(task->flags & PF_KTHREAD) && !__fatal_signal_pending(task) &&
		    is_condemned(task, condemned))
			send_sig(SIGKILL, task, 1);
	rcu_read_unlock();
}

bool paxlog_victim_lingers(const struct paxlog_victim *victim)
{
	return victim->cgroup && cgroup_is_populated(victim->cgroup);
}
