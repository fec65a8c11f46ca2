// SPDX-License-Identifier: GPL-2.0
#include "store/disk.h"

void paxlog_disk_init(struct paxlog_disk *disk)
{
	INIT_LIST_HEAD(&disk->queue);
	INIT_LIST_HEAD(&disk->flight);
}

void paxlog_disk_start(struct paxlog_disk *disk, struct paxlog_io *io, enum paxlog_io_op op,
		       u64 block, u32 count, void *data)
{
	if (disk->failure)
		return;
	io->op = op;
	io->block = block;
	io->count = count;
	io->data = data;
	io->error = 0;
	io->busy = true;
	io->started_us = disk->now_us;
	list_add_tail(&io->link, &disk->queue);
	list_add_tail(&io->flight, &disk->flight);
}

void paxlog_disk_fail(struct paxlog_disk *disk, enum paxlog_result why)
{
	if (!disk->failure)
		disk->failure = why;
}

void paxlog_disk_complete(struct paxlog_disk *disk, struct paxlog_io *io)
{
	list_del(&io->flight);
	io->busy = false;
	if (io->error)
		paxlog_disk_fail(disk, PAXLOG_DISK_FAILED);
	if (!disk->failure && io->done)
		io->done(io);
}

u64 paxlog_disk_wait_us(const struct paxlog_disk *disk)
{
	if (list_empty(&disk->flight))
		return 0;
	return disk->now_us - list_first_entry(&disk->flight, struct paxlog_io, flight)->started_us;
}
