// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "fence/victim.h"

/* Whoever could open that file for writing can already kill the cgroup. */
static struct cgroup *cgroup_of(struct file *file)
{
	struct dentry *dentry = file->f_path.dentry;

	if (file_inode(file)->i_sb->s_magic != CGROUP2_SUPER_MAGIC ||
	    !(file->f_mode & FMODE_WRITE) || strcmp(dentry->d_name.name, "cgroup.kill"))
		return ERR_PTR(-EBADF);
	/* Nothing in this file system can be renamed, and a directory's inode number is its id. */
	return cgroup_get_from_id(d_inode(dentry->d_parent)->i_ino) ?: ERR_PTR(-ENOENT);
}

int paxlog_victim_init(struct paxlog_victim *victim, int kill_fd)
{
	if (kill_fd != -1) {
		struct file *file = fget(kill_fd);
		struct cgroup *cgroup = file ? cgroup_of(file) : ERR_PTR(-EBADF);

		if (IS_ERR(cgroup)) {
			if (file)
				fput(file);
			return PTR_ERR(cgroup);
		}
		victim->kill_file = file;
		victim->cgroup = cgroup;
	}
	victim->pid = get_pid(task_tgid(current));
	victim->cred = get_current_cred();
	return 0;
}

void paxlog_victim_release(struct paxlog_victim *victim)
{
	if (victim->cgroup) {
		cgroup_put(victim->cgroup);
		fput(victim->kill_file);
	}
	put_pid(victim->pid);
	put_cred(victim->cred);
}

/* As kill(2) would judge it: the process may since have become another user's. */
static bool may_signal(const struct cred *cred, const struct cred *target)
{
	return uid_eq(cred->euid, target->suid) || uid_eq(cred->euid, target->uid) ||
	       uid_eq(cred->uid, target->suid) || uid_eq(cred->uid, target->uid) ||
	       (cred->user_ns == &init_user_ns && cap_raised(cred->cap_effective, CAP_KILL));
}

static void signal_process(const struct paxlog_victim *victim, int signal)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(victim->pid, PIDTYPE_TGID);
	if (task && may_signal(victim->cred, __task_cred(task)))
		kill_pid(victim->pid, signal, 1);
	rcu_read_unlock();
}

void paxlog_victim_warn(const struct paxlog_victim *victim)
{
	signal_process(victim, SIGTERM);
}

void paxlog_victim_kill(const struct paxlog_victim *victim)
{
	loff_t position = 0;

	/* This fails only for a cgroup that has been removed, and so is empty. */
	if (victim->cgroup)
		kernel_write(victim->kill_file, "1", 1, &position);
	else
		signal_process(victim, SIGKILL);
}

bool paxlog_victim_lingers(const struct paxlog_victim *victim)
{
	return victim->cgroup && cgroup_is_populated(victim->cgroup);
}
