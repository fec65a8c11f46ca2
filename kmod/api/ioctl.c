// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "api/file.h"

union argument {
	u32 u32;
	u64 u64;
	struct paxlog_info info;
	struct paxlog_reason reason;
	struct paxlog_append append;
	struct paxlog_trim trim;
	struct paxlog_lock_list lock_list;
	struct paxlog_snapshot_info snapshot_info;
	struct paxlog_snapshot_data snapshot_data;
};

static_assert(sizeof(struct paxlog_info) == 96);
static_assert(sizeof(struct paxlog_record) == 16);
static_assert(sizeof(struct paxlog_payload) == 16);
static_assert(sizeof(struct paxlog_append) == 144);
static_assert(sizeof(struct paxlog_trim) == 16);
static_assert(sizeof(struct paxlog_snapshot_info) == 32);

static int describe_log(struct paxlog_node *node, void *arg)
{
	const struct paxlog_status *status = &node->status;
	struct paxlog_info *info = arg;

	info->first = min(status->view.first.seq, status->view.next.seq);
	info->last = status->view.next.seq - 1;
	info->used = status->used;
	info->capacity = status->settings[PAXLOG_SETTING_CAPACITY];
	if (status->view.snapshot.end) {
		info->flags |= PAXLOG_INFO_SNAPSHOT;
		info->snapshot_through = status->view.snapshot.through;
		info->snapshot_size = status->view.snapshot.size;
	}
	return 0;
}

static int get_info(struct paxlog_file *file, struct paxlog_info *info)
{
	struct paxlog_node *node = paxlog_file_node(file);

	info->flags = READ_ONCE(file->poisoned) ? PAXLOG_INFO_POISONED : 0;
	info->timeout_ms = paxlog_node_timeout_ms(node, READ_ONCE(file->timeout_ms));
	return paxlog_node_error(node) ?: paxlog_node_call(node, describe_log, info);
}

static int get_reason(struct paxlog_file *file, struct paxlog_reason *reason)
{
	enum paxlog_result result = READ_ONCE(file->reason);

	if (result)
		strscpy(reason->text, paxlog_result_text(result), sizeof(reason->text));
	return 0;
}

static int seek(struct paxlog_file *file, u64 *seq)
{
	int err = paxlog_reader_seek(&file->reader, *seq);

	*seq = file->reader.cursor.at.seq;
	/* Another thread may be waiting at the old position. */
	if (!err && test_bit(0, &file->following) && paxlog_reader_ready(&file->reader))
		wake_up_all(&paxlog_file_node(file)->readable);
	return err;
}

static int set_read_mode(struct paxlog_file *file, u32 mode)
{
	const struct paxlog_cursor_place *at = &file->reader.cursor.at;

	if (mode != PAXLOG_READ_PAYLOAD && mode != PAXLOG_READ_RECORDS)
		return -EINVAL;
	if (at->left && at->left != at->size)
		return -EBUSY;
	file->read_mode = mode;
	return 0;
}

static int position_ioctl(struct paxlog_file *file, unsigned int cmd, union argument *arg)
{
	int err = 0;

	if (mutex_lock_killable(&file->read_lock))
		return -EINTR;
	if (cmd == PAXLOG_IOC_SEEK)
		err = seek(file, &arg->u64);
	else if (cmd == PAXLOG_IOC_TELL)
		arg->u64 = file->reader.cursor.at.seq;
	else
		err = set_read_mode(file, arg->u32);
	mutex_unlock(&file->read_lock);
	return err;
}

/* Every node has the entry at the same offset, so the search is done once, here. */
static int locate(struct paxlog_file *file, u64 seq, struct paxlog_op_trim *body)
{
	struct paxlog_reader reader;
	int err;

	paxlog_reader_init(&reader, paxlog_file_node(file));
	err = paxlog_reader_seek(&reader, seq);
	if (err == -ERANGE) {
		/* This node may only be behind. */
		err = paxlog_file_ask(file, PAXLOG_OP_BARRIER, NULL, 0, NULL);
		if (!err)
			err = paxlog_reader_seek(&reader, seq);
	}
	if (err == -EPIPE)
		err = paxlog_reader_seek(&reader, PAXLOG_SEEK_FIRST);
	body->seq = cpu_to_le64(reader.cursor.at.seq);
	body->offset = cpu_to_le64(reader.cursor.at.offset);
	paxlog_reader_destroy(&reader);
	return err;
}

static int trim(struct paxlog_file *file, struct paxlog_trim *trim)
{
	struct paxlog_op_trim body = { .force = !!(trim->flags & PAXLOG_TRIM_FORCE) };
	int err;

	if ((trim->flags & ~PAXLOG_TRIM_FORCE) || trim->reserved)
		return -EINVAL;
	err = trim->seq == PAXLOG_SEEK_END ? -ERANGE : locate(file, trim->seq, &body);
	if (err == -ERANGE)
		WRITE_ONCE(file->reason, PAXLOG_PAST_END);
	return err ?: paxlog_file_ask(file, PAXLOG_OP_TRIM, &body, sizeof(body), &trim->seq);
}

static int snapshot_ioctl(struct paxlog_file *file, unsigned int cmd, union argument *arg)
{
	int err;

	if (mutex_lock_killable(&file->snapshot_lock))
		return -EINTR;
	if (cmd == PAXLOG_IOC_SNAPSHOT_BEGIN)
		err = paxlog_file_snapshot_begin(file, &arg->snapshot_info);
	else if (cmd == PAXLOG_IOC_SNAPSHOT_WRITE)
		err = paxlog_file_snapshot_write(file, &arg->snapshot_data);
	else if (cmd == PAXLOG_IOC_SNAPSHOT_COMMIT)
		err = paxlog_file_snapshot_commit(file);
	else if (cmd == PAXLOG_IOC_SNAPSHOT_OPEN)
		err = paxlog_file_snapshot_open(file, &arg->snapshot_info);
	else
		err = paxlog_file_snapshot_read(file, &arg->snapshot_data);
	mutex_unlock(&file->snapshot_lock);
	return err;
}

static int change_ioctl(struct paxlog_file *file, unsigned int cmd, union argument *arg)
{
	int err = paxlog_file_may_change(file);

	if (err)
		return err;
	if (cmd == PAXLOG_IOC_APPEND)
		err = paxlog_file_append(file, &arg->append);
	else if (cmd == PAXLOG_IOC_TRIM)
		err = trim(file, &arg->trim);
	else
		err = snapshot_ioctl(file, cmd, arg);
	return paxlog_file_end_change(file, err);
}

static int dispatch(struct file *filp, unsigned int cmd, union argument *arg)
{
	struct paxlog_file *file = filp->private_data;

	switch (cmd) {
	case PAXLOG_IOC_INFO:
		return get_info(file, &arg->info);
	case PAXLOG_IOC_BARRIER:
		return paxlog_file_ask(file, PAXLOG_OP_BARRIER, NULL, 0, &arg->u64);
	case PAXLOG_IOC_SET_TIMEOUT:
		WRITE_ONCE(file->timeout_ms, arg->u32);
		return 0;
	case PAXLOG_IOC_CLEAR_ERROR:
		WRITE_ONCE(file->poisoned, false);
		return 0;
	case PAXLOG_IOC_REASON:
		return get_reason(file, &arg->reason);
	case PAXLOG_IOC_SEEK:
	case PAXLOG_IOC_TELL:
	case PAXLOG_IOC_SET_READ_MODE:
		return filp->f_mode & FMODE_READ ? position_ioctl(file, cmd, arg) : -EBADF;
	case PAXLOG_IOC_SNAPSHOT_OPEN:
	case PAXLOG_IOC_SNAPSHOT_READ:
		return filp->f_mode & FMODE_READ ? snapshot_ioctl(file, cmd, arg) : -EBADF;
	case PAXLOG_IOC_LOCK_LIST:
		return filp->f_mode & FMODE_READ ? paxlog_file_list_locks(file, &arg->lock_list) :
						   -EBADF;
	case PAXLOG_IOC_APPEND:
	case PAXLOG_IOC_TRIM:
	case PAXLOG_IOC_SNAPSHOT_BEGIN:
	case PAXLOG_IOC_SNAPSHOT_WRITE:
	case PAXLOG_IOC_SNAPSHOT_COMMIT:
		return filp->f_mode & FMODE_WRITE ? change_ioctl(file, cmd, arg) : -EBADF;
	default:
		return -ENOTTY;
	}
}

long paxlog_file_ioctl(struct file *filp, unsigned int cmd, unsigned long user_arg)
{
	bool in = _IOC_DIR(cmd) & _IOC_WRITE, out = _IOC_DIR(cmd) & _IOC_READ;
	void __user *user = (void __user *)user_arg;
	size_t size = _IOC_SIZE(cmd);
	union argument arg;
	int err;

	if ((cmd == PAXLOG_IOC_LOCK || cmd == PAXLOG_IOC_FENCE) && !(filp->f_mode & FMODE_WRITE))
		return -EBADF;
	if (cmd == PAXLOG_IOC_LOCK)
		return paxlog_file_lock(filp->private_data, user);
	if (cmd == PAXLOG_IOC_FENCE)
		return paxlog_file_fence(filp->private_data, user);
	if (cmd == PAXLOG_IOC_FENCE_STATUS)
		return paxlog_file_fence_status(filp->private_data, user);
	if (_IOC_TYPE(cmd) != PAXLOG_IOC_MAGIC || size > sizeof(arg))
		return -ENOTTY;
	if (user_arg && (cmd == PAXLOG_IOC_CLEAR_ERROR || cmd == PAXLOG_IOC_SNAPSHOT_COMMIT))
		return -EINVAL;

	memset(&arg, 0, sizeof(arg));
	if (in && copy_from_user(&arg, user, size))
		return -EFAULT;
	/* EFAULT should mean that nothing changed, so find a read-only argument beforehand. */
	if (in && out && copy_to_user(user, &arg, size))
		return -EFAULT;

	err = dispatch(filp, cmd, &arg);
	if (out && (!err || err == -ECANCELED) && copy_to_user(user, &arg, size))
		return -EFAULT;
	return err;
}
