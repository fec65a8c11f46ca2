// SPDX-License-Identifier: GPL-2.0
/* Saving and loading an application's snapshot. The caller holds the file's snapshot_lock. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "api/file.h"

static void stop_saving(struct paxlog_file *file)
{
	kvfree(file->saving);
	file->saving = NULL;
}

static void stop_loading(struct paxlog_file *file)
{
	if (file->loading)
		paxlog_reader_destroy(file->loading);
	kfree(file->loading);
	file->loading = NULL;
}

void paxlog_file_snapshot_release(struct paxlog_file *file)
{
	stop_saving(file);
	stop_loading(file);
}

int paxlog_file_snapshot_begin(struct paxlog_file *file, const struct paxlog_snapshot_info *info)
{
	struct paxlog_op_snapshot_begin body = {
		.through = cpu_to_le64(info->through),
		.size = cpu_to_le64(info->size),
	};
	size_t piece_size = min_t(u64, info->size, PAXLOG_ENTRY_MAX);
	int err;

	if (memchr_inv(info->reserved, 0, sizeof(info->reserved)))
		return -EINVAL;
	stop_saving(file);
	file->saving = kvzalloc(struct_size(file->saving, piece, piece_size), GFP_KERNEL_ACCOUNT);
	if (!file->saving)
		return -ENOMEM;

	file->saving->size = info->size;
	err = paxlog_file_ask(file, PAXLOG_OP_SNAPSHOT_BEGIN, &body, sizeof(body),
			      &file->saving->ticket);
	if (err)
		stop_saving(file);
	return err;
}

static struct paxlog_op_snapshot_piece next_piece(const struct paxlog_saving *saving)
{
	return (struct paxlog_op_snapshot_piece){
		.ticket = cpu_to_le64(saving->ticket),
		.offset = cpu_to_le64(saving->sent),
	};
}

static int send_piece(struct paxlog_file *file)
{
	struct paxlog_saving *saving = file->saving;
	struct {
		struct paxlog_op_snapshot_piece piece;
		struct paxlog_record_header header;
	} __packed head = { .piece = next_piece(saving) };
	struct paxlog_job *job;
	int err;

	job = paxlog_job_alloc(paxlog_file_node(file), PAXLOG_OP_SNAPSHOT_PIECE,
			       sizeof(head) + saving->held, READ_ONCE(file->timeout_ms));
	if (IS_ERR(job))
		return PTR_ERR(job);
	paxlog_record_init(&head.header, PAXLOG_RECORD_SNAPSHOT, saving->held);
	memcpy(job->body, &head, sizeof(head));
	memcpy(job->body + sizeof(head), saving->piece, saving->held);
	err = paxlog_file_run(file, job);
	paxlog_job_put(job);

	saving->sent += saving->held;
	saving->held = 0;
	return err;
}

static int save(struct paxlog_file *file, const void __user *from, u64 size)
{
	struct paxlog_saving *saving = file->saving;

	if (size > saving->size - saving->sent - saving->held)
		return -EINVAL;
	while (size) {
		u32 part = min_t(u64, size, PAXLOG_ENTRY_MAX - saving->held);
		int err;

		if (copy_from_user(saving->piece + saving->held, from, part))
			return -EFAULT;
		saving->held += part;
		from += part;
		size -= part;
		if (saving->held < PAXLOG_ENTRY_MAX && saving->sent + saving->held < saving->size)
			break;
		err = send_piece(file);
		if (err)
			return err;
	}
	return 0;
}

int paxlog_file_snapshot_write(struct paxlog_file *file, const struct paxlog_snapshot_data *data)
{
	int err = file->saving ? save(file, u64_to_user_ptr(data->data), data->size) : -EINVAL;

	if (err)
		stop_saving(file);
	return err;
}

int paxlog_file_snapshot_commit(struct paxlog_file *file)
{
	struct paxlog_op_snapshot_piece body;
	int err = -EINVAL;

	if (file->saving && file->saving->sent == file->saving->size) {
		body = next_piece(file->saving);
		err = paxlog_file_ask(file, PAXLOG_OP_SNAPSHOT_COMMIT, &body, sizeof(body), NULL);
	}
	stop_saving(file);
	return err;
}

int paxlog_file_snapshot_open(struct paxlog_file *file, struct paxlog_snapshot_info *info)
{
	int err;

	stop_loading(file);
	file->loading = kmalloc(sizeof(*file->loading), GFP_KERNEL_ACCOUNT);
	if (!file->loading)
		return -ENOMEM;

	paxlog_reader_init(file->loading, paxlog_file_node(file));
	err = paxlog_reader_seek_snapshot(file->loading);
	if (err) {
		stop_loading(file);
		return err;
	}
	info->through = file->loading->view.snapshot.through;
	info->size = file->loading->view.snapshot.size;
	return 0;
}

/* Returns the bytes copied, which all come from one piece, or 0 at the end. */
static int load_some(struct paxlog_reader *reader, void __user *to, u64 room)
{
	int size = paxlog_reader_next(reader);
	struct iov_iter iter;

	if (size <= 0)
		return size;
	if (fatal_signal_pending(current))
		return -EINTR;
	size = min_t(u64, size, room);
	iov_iter_ubuf(&iter, ITER_DEST, to, size);
	return paxlog_reader_copy(reader, &iter, size) ?: size;
}

int paxlog_file_snapshot_read(struct paxlog_file *file, struct paxlog_snapshot_data *data)
{
	void __user *to = u64_to_user_ptr(data->data);
	struct paxlog_cursor_place before;
	u64 done = 0;
	int ret = 0;

	if (!file->loading)
		return -EINVAL;
	before = file->loading->cursor.at;
	while (done < data->size) {
		ret = load_some(file->loading, to + done, data->size - done);
		if (ret <= 0)
			break;
		done += ret;
		cond_resched();
	}
	if (ret < 0) {
		file->loading->cursor.at = before;
		return ret;
	}
	data->size = done;
	return 0;
}
