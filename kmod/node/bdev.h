/* SPDX-License-Identifier: GPL-2.0 */
/* A log's block device: the replica's asynchronous I/O, and readers' synchronous reads. */
#ifndef _PAXLOG_NODE_BDEV_H
#define _PAXLOG_NODE_BDEV_H

#include <linux/blkdev.h>
#include <linux/workqueue.h>

#include "base/io.h"

struct paxlog_bdev {
	struct file *file; /* holds the exclusive claim */
	struct block_device *bdev;
	u64 blocks; /* when it was opened */
	dev_t dev; /* outlasts the closing */
	bool submit_inline;
	struct bio_set bios;
	/* Called from any context, interrupts included. */
	void (*done)(struct paxlog_bdev *disk, struct paxlog_io *io);

	/* Whatever may wait for the device. Two items, so that bad blocks do not delay writes. */
	struct workqueue_struct *workqueue;
	struct work_struct submit_work;
	struct work_struct salvage_work;
	spinlock_t lock; /* the two lists */
	struct list_head to_submit;
	struct list_head to_salvage;
};

/* Opens @path exclusively. A failure that has a cause worth naming sets @why. */
int paxlog_bdev_open(struct paxlog_bdev *disk, const char *path,
		     void (*done)(struct paxlog_bdev *disk, struct paxlog_io *io),
		     const char **why);
/* No I/O may be in flight. The device is free once the caller returns to user space. */
void paxlog_bdev_close(struct paxlog_bdev *disk);

/* Never waits, even for a device that hangs. */
void paxlog_bdev_submit(struct paxlog_bdev *disk, struct paxlog_io *io);
/* As PAXLOG_IO_READ, but returns when done. @data may also come from kmalloc(). */
void paxlog_bdev_read(struct paxlog_bdev *disk, u64 block, u32 count, void *data);

#endif
