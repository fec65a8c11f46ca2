/* SPDX-License-Identifier: GPL-2.0 */
/* The requests that are at the disk, and how it has been answering. */
#ifndef _PAXLOG_STORE_DISK_H
#define _PAXLOG_STORE_DISK_H

#include "base/io.h"
#include "base/result.h"

struct paxlog_disk {
	u64 now_us; /* kept up to date by the owner */
	struct list_head queue; /* for the owner to hand to the host */
	struct list_head flight; /* queued or with the host, oldest first */
	u64 latency_us; /* a moving average over journal writes */
	/* Once set, nothing more is started or acted on: after a failed write, nothing is known. */
	enum paxlog_result failure;
};

void paxlog_disk_init(struct paxlog_disk *disk);
/* Set @io->done first. It is called on success. */
void paxlog_disk_start(struct paxlog_disk *disk, struct paxlog_io *io, enum paxlog_io_op op,
		       u64 block, u32 count, void *data);
void paxlog_disk_complete(struct paxlog_disk *disk, struct paxlog_io *io);
void paxlog_disk_fail(struct paxlog_disk *disk, enum paxlog_result why);
/* How long the oldest request has been out. */
u64 paxlog_disk_wait_us(const struct paxlog_disk *disk);

#endif
