// SPDX-License-Identifier: GPL-2.0
/* The device's system calls. There is no splice, which would cut entries at arbitrary places. */
#include <linux/compat.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "api/file.h"

int paxlog_file_may_change(const struct paxlog_file *file)
{
	return READ_ONCE(file->poisoned) ? -EBADFD : paxlog_node_error(paxlog_file_node(file));
}

/* Buffered I/O libraries repeat a write that failed, which could append it twice or out of turn. */
int paxlog_file_end_change(struct paxlog_file *file, int err)
{
	if (err == -ETIMEDOUT || err == -EHOSTUNREACH)
		WRITE_ONCE(file->poisoned, true);
	return err;
}

int paxlog_file_run(struct paxlog_file *file, struct paxlog_job *job)
{
	int err = paxlog_job_run(job);

	if (err && err != -EINTR)
		WRITE_ONCE(file->reason, job->request.result);
	return err;
}

int paxlog_file_ask(struct paxlog_file *file, enum paxlog_op op, const void *body, u32 size,
		    u64 *value)
{
	struct paxlog_outcome outcome = {};
	int err = paxlog_job_ask(paxlog_file_node(file), op, body, size,
				 READ_ONCE(file->timeout_ms), &outcome);

	if (err)
		WRITE_ONCE(file->reason, outcome.result);
	else if (value)
		*value = outcome.value;
	return err;
}

static void complete_async_write(struct paxlog_job *job)
{
	int err = paxlog_result_errno(job->request.result);
	struct kiocb *iocb = job->context;
	struct paxlog_file *file = iocb->ki_filp->private_data;

	/* The file may be gone once the write has completed. */
	if (err) {
		WRITE_ONCE(file->reason, job->request.result);
		iocb->ki_complete(iocb, paxlog_file_end_change(file, err));
	} else {
		iocb->ki_complete(iocb, job->request.size - sizeof(struct paxlog_record_header));
	}
}

/*
 * This waits for room even with IOCB_NOWAIT: io_uring would retry -EAGAIN later, behind entries
 * that were submitted after this one.
 */
static ssize_t file_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct paxlog_file *file = iocb->ki_filp->private_data;
	size_t size = iov_iter_count(from);
	struct paxlog_job *job;
	int err;

	err = paxlog_file_may_change(file);
	if (err || !size)
		return err;
	job = paxlog_job_alloc_entry(paxlog_file_node(file), size, READ_ONCE(file->timeout_ms));
	if (IS_ERR(job))
		return paxlog_file_end_change(file, PTR_ERR(job));

	if (!copy_from_iter_full(paxlog_job_payload(job), size, from)) {
		err = -EFAULT;
	} else if (READ_ONCE(file->poisoned)) {
		/* The room that it waited for came from an earlier write that failed. */
		err = -EBADFD;
	} else if (is_sync_kiocb(iocb)) {
		err = paxlog_file_run(file, job);
	} else {
		job->context = iocb;
		err = paxlog_job_start(job, complete_async_write);
		if (!err)
			return -EIOCBQUEUED;
	}
	paxlog_job_put(job);
	return err ? paxlog_file_end_change(file, err) : (ssize_t)size;
}

static ssize_t read_payload(struct paxlog_reader *reader, struct iov_iter *to)
{
	int size = paxlog_reader_next(reader);

	if (size <= 0)
		return size;
	size = min_t(size_t, size, iov_iter_count(to));
	return paxlog_reader_copy(reader, to, size) ?: size;
}

/* Returns 0 at the end of the log. */
static ssize_t read_available(struct paxlog_file *file, struct iov_iter *to)
{
	ssize_t ret;

	if (mutex_lock_interruptible(&file->read_lock))
		return -ERESTARTSYS;
	if (file->read_mode == PAXLOG_READ_RECORDS)
		ret = paxlog_reader_records(&file->reader, to);
	else
		ret = read_payload(&file->reader, to);
	mutex_unlock(&file->read_lock);
	return ret;
}

static void follow(struct paxlog_file *file)
{
	if (!test_bit(0, &file->following) && !test_and_set_bit(0, &file->following))
		atomic_inc(&paxlog_file_node(file)->followers);
}

static ssize_t file_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct paxlog_file *file = iocb->ki_filp->private_data;
	ssize_t ret;

	if (!iov_iter_count(to))
		return 0;
	while (!(ret = read_available(file, to))) {
		if ((iocb->ki_filp->f_flags & O_NONBLOCK) || (iocb->ki_flags & IOCB_NOWAIT))
			return -EAGAIN;
		follow(file);
		if (wait_event_interruptible(paxlog_file_node(file)->readable,
					     paxlog_reader_ready(&file->reader)))
			return -ERESTARTSYS;
	}
	return ret;
}

static __poll_t file_poll(struct file *filp, poll_table *table)
{
	struct paxlog_file *file = filp->private_data;
	struct paxlog_node *node = paxlog_file_node(file);
	__poll_t mask = 0;

	/* Go polls every file that it opens, and a writer should not be woken by each entry. */
	if (filp->f_mode & FMODE_READ) {
		follow(file);
		poll_wait(filp, &node->readable, table);
	} else {
		poll_wait(filp, &node->progress, table);
	}
	/* Pairs with wq_has_sleeper() after a new view. */
	smp_mb();
	if (paxlog_node_error(node))
		mask |= EPOLLERR | EPOLLHUP;
	if ((filp->f_mode & FMODE_READ) && paxlog_reader_ready(&file->reader))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (filp->f_mode & FMODE_WRITE)
		mask |= EPOLLOUT | EPOLLWRNORM;
	return mask;
}

static int file_fsync(struct file *filp, loff_t start, loff_t end, int datasync)
{
	return paxlog_file_ask(filp->private_data, PAXLOG_OP_BARRIER, NULL, 0, NULL);
}

static int file_open(struct inode *inode, struct file *filp)
{
	struct paxlog_instance *log =
		container_of(filp->private_data, struct paxlog_instance, device);
	int err = paxlog_node_error(&log->node);
	struct paxlog_file *file;

	if (err)
		return err;
	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		return -ENOMEM;

	paxlog_instance_get(log);
	file->log = log;
	mutex_init(&file->read_lock);
	mutex_init(&file->snapshot_lock);
	paxlog_reader_init(&file->reader, &log->node);
	filp->private_data = file;
	filp->f_mode |= FMODE_NOWAIT;
	return stream_open(inode, filp);
}

static int file_release(struct inode *inode, struct file *filp)
{
	struct paxlog_file *file = filp->private_data;

	if (file->following)
		atomic_dec(&paxlog_file_node(file)->followers);
	paxlog_file_snapshot_release(file);
	paxlog_reader_destroy(&file->reader);
	paxlog_instance_put(file->log);
	kfree(file);
	return 0;
}

const struct file_operations paxlog_file_operations = {
	.owner = THIS_MODULE,
	.open = file_open,
	.release = file_release,
	.read_iter = file_read_iter,
	.write_iter = file_write_iter,
	.poll = file_poll,
	.fsync = file_fsync,
	.unlocked_ioctl = paxlog_file_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
