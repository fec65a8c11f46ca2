/* SPDX-License-Identifier: GPL-2.0 */
/* An open file of a log's character device. uapi/paxlog.h is its contract. */
#ifndef _PAXLOG_API_FILE_H
#define _PAXLOG_API_FILE_H

#include <linux/fs.h>

#include "api/instance.h"
#include "api/reader.h"
#include "node/job.h"
#include "uapi/paxlog.h"

/* A snapshot on its way into the log. */
struct paxlog_saving {
	u64 ticket;
	u64 size;
	u64 sent;
	u32 held; /* bytes in @piece, which fills up so that small writes waste no room */
	u8 piece[];
};

struct paxlog_file {
	struct paxlog_instance *log;

	/* Each is a single word, used with no lock. */
	u32 timeout_ms; /* 0 for the log's setting */
	bool poisoned;
	enum paxlog_result reason;
	unsigned long following; /* bit 0: counted among the node's followers */

	struct mutex read_lock; /* never held while waiting for an entry */
	struct paxlog_reader reader;
	enum paxlog_read_mode read_mode;

	struct mutex snapshot_lock; /* the next two */
	struct paxlog_saving *saving;
	struct paxlog_reader *loading;
};

extern const struct file_operations paxlog_file_operations;

static inline struct paxlog_node *paxlog_file_node(const struct paxlog_file *file)
{
	return &file->log->node;
}

/* Every change starts with this check, and passes its errno through paxlog_file_end_change(). */
int paxlog_file_may_change(const struct paxlog_file *file);
int paxlog_file_end_change(struct paxlog_file *file, int err);
/* As paxlog_job_run() and paxlog_job_ask(), with this file's wait, noting the reason for it. */
int paxlog_file_run(struct paxlog_file *file, struct paxlog_job *job);
int paxlog_file_ask(struct paxlog_file *file, enum paxlog_op op, const void *body, u32 size,
		    u64 *value);

long paxlog_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);

/* The ioctls that have files of their own. Each has its argument in kernel memory. */
int paxlog_file_append(struct paxlog_file *file, struct paxlog_append *append);
int paxlog_file_snapshot_begin(struct paxlog_file *file, const struct paxlog_snapshot_info *info);
int paxlog_file_snapshot_write(struct paxlog_file *file, const struct paxlog_snapshot_data *data);
int paxlog_file_snapshot_commit(struct paxlog_file *file);
int paxlog_file_snapshot_open(struct paxlog_file *file, struct paxlog_snapshot_info *info);
int paxlog_file_snapshot_read(struct paxlog_file *file, struct paxlog_snapshot_data *data);
void paxlog_file_snapshot_release(struct paxlog_file *file);
int paxlog_file_list_locks(struct paxlog_file *file, struct paxlog_lock_list *list);
/* These three copy their own. */
int paxlog_file_lock(struct paxlog_file *file, struct paxlog_lock_request __user *user);
int paxlog_file_fence(struct paxlog_file *file, struct paxlog_fence __user *user);
int paxlog_file_fence_status(struct paxlog_file *file, struct paxlog_fence_status __user *user);

#endif
