// SPDX-License-Identifier: GPL-2.0
#include <linux/bio.h>
#include <linux/blk-mq.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "node/bdev.h"

#define SECTORS_PER_BLOCK (PAXLOG_BLOCK_SIZE >> SECTOR_SHIFT)
/* A block never crosses a page, so it takes at most one vector. */
#define BLOCKS_PER_BIO BIO_MAX_VECS

struct disk_bio {
	struct paxlog_bdev *disk;
	struct bio bio;
};

/* REQ_SYNC with REQ_IDLE marks a write that someone waits for, which writeback throttling skips. */
static const blk_opf_t op_flags[] = {
	[PAXLOG_IO_READ] = REQ_OP_READ,
	[PAXLOG_IO_WRITE] = REQ_OP_WRITE | REQ_SYNC | REQ_IDLE,
	[PAXLOG_IO_WRITE_FUA] = REQ_OP_WRITE | REQ_SYNC | REQ_IDLE | REQ_FUA,
	[PAXLOG_IO_FLUSH] = REQ_OP_WRITE | REQ_SYNC | REQ_IDLE | REQ_PREFLUSH,
};

static struct bio *build_bio(struct paxlog_bdev *disk, const struct paxlog_io *io, u32 skip,
			     struct bio_set *set, gfp_t gfp)
{
	u32 count = min(io->count - skip, BLOCKS_PER_BIO);
	struct bio *bio = bio_alloc_bioset(disk->bdev, count, op_flags[io->op], gfp, set);
	void *data = io->data + (size_t)skip * PAXLOG_BLOCK_SIZE;

	if (!bio || !count)
		return bio;

	bio->bi_iter.bi_sector = (io->block + skip) * SECTORS_PER_BLOCK;
	if (is_vmalloc_addr(data))
		flush_kernel_vmap_range(data, count * PAXLOG_BLOCK_SIZE);
	for (; count; count--, data += PAXLOG_BLOCK_SIZE) {
		struct page *page = is_vmalloc_addr(data) ? vmalloc_to_page(data) :
							    virt_to_page(data);

		__bio_add_page(bio, page, PAXLOG_BLOCK_SIZE, offset_in_page(data));
	}
	return bio;
}

/* Submits all but the last bio of @io, and returns that one, which completes after the others. */
static struct bio *build_chain(struct paxlog_bdev *disk, const struct paxlog_io *io,
			       struct bio_set *set)
{
	struct bio *bio = build_bio(disk, io, 0, set, GFP_NOIO);

	for (u32 skip = BLOCKS_PER_BIO; skip < io->count; skip += BLOCKS_PER_BIO) {
		struct bio *next = build_bio(disk, io, skip, set, GFP_NOIO);

		bio_chain(bio, next);
		submit_bio(bio);
		bio = next;
	}
	return bio;
}

static void finish_read(const struct paxlog_io *io)
{
	if (is_vmalloc_addr(io->data))
		invalidate_kernel_vmap_range(io->data, io->count * PAXLOG_BLOCK_SIZE);
}

static int read_and_wait(struct paxlog_bdev *disk, u64 block, u32 count, void *data)
{
	struct paxlog_io io = {
		.op = PAXLOG_IO_READ, .block = block, .count = count, .data = data
	};
	struct bio *bio = build_chain(disk, &io, &fs_bio_set);
	int err = submit_bio_wait(bio);

	bio_put(bio);
	finish_read(&io);
	return err;
}

/* After a failed read: keeps every block that the device can still give. */
static void salvage(struct paxlog_bdev *disk, u64 block, u32 count, void *data)
{
	for (; count; count--, block++, data += PAXLOG_BLOCK_SIZE)
		if (read_and_wait(disk, block, 1, data))
			memset(data, 0, PAXLOG_BLOCK_SIZE);
}

void paxlog_bdev_read(struct paxlog_bdev *disk, u64 block, u32 count, void *data)
{
	if (read_and_wait(disk, block, count, data))
		salvage(disk, block, count, data);
}

static void defer(struct paxlog_bdev *disk, struct paxlog_io *io, struct list_head *list,
		  struct work_struct *work)
{
	unsigned long flags;

	spin_lock_irqsave(&disk->lock, flags);
	list_add_tail(&io->link, list);
	queue_work(disk->workqueue, work);
	spin_unlock_irqrestore(&disk->lock, flags);
}

static struct paxlog_io *take_deferred(struct paxlog_bdev *disk, struct list_head *list)
{
	struct paxlog_io *io;

	spin_lock_irq(&disk->lock);
	io = list_first_entry_or_null(list, struct paxlog_io, link);
	if (io)
		list_del(&io->link);
	spin_unlock_irq(&disk->lock);
	return io;
}

static void end_io(struct bio *bio)
{
	struct paxlog_bdev *disk = container_of(bio, struct disk_bio, bio)->disk;
	bool would_block = bio->bi_status == BLK_STS_AGAIN && (bio->bi_opf & REQ_NOWAIT);
	int err = blk_status_to_errno(bio->bi_status);
	struct paxlog_io *io = bio->bi_private;

	bio_put(bio);
	if (would_block) {
		defer(disk, io, &disk->to_submit, &disk->submit_work);
	} else if (err && io->op == PAXLOG_IO_READ) {
		defer(disk, io, &disk->to_salvage, &disk->salvage_work);
	} else {
		if (io->op == PAXLOG_IO_READ)
			finish_read(io);
		if (err)
			pr_err_ratelimited("%pg: error %d writing %u blocks at %llu\n", disk->bdev,
					   err, io->count, io->block);
		io->error = err;
		disk->done(disk, io);
	}
}

static void submit_last(struct paxlog_bdev *disk, struct paxlog_io *io, struct bio *bio)
{
	container_of(bio, struct disk_bio, bio)->disk = disk;
	bio->bi_private = io;
	bio->bi_end_io = end_io;
	submit_bio(bio);
}

static void submit_deferred(struct work_struct *work)
{
	struct paxlog_bdev *disk = container_of(work, struct paxlog_bdev, submit_work);
	unsigned int noio = memalloc_noio_save();
	struct paxlog_io *io;

	while ((io = take_deferred(disk, &disk->to_submit)))
		submit_last(disk, io, build_chain(disk, io, &disk->bios));
	memalloc_noio_restore(noio);
}

static void salvage_deferred(struct work_struct *work)
{
	struct paxlog_bdev *disk = container_of(work, struct paxlog_bdev, salvage_work);
	unsigned int noio = memalloc_noio_save();
	struct paxlog_io *io;

	while ((io = take_deferred(disk, &disk->to_salvage))) {
		salvage(disk, io->block, io->count, io->data);
		io->error = 0;
		disk->done(disk, io);
	}
	memalloc_noio_restore(noio);
}

void paxlog_bdev_submit(struct paxlog_bdev *disk, struct paxlog_io *io)
{
	struct bio *bio = NULL;

	/* A chain could report "would block" for one part and so hide the failure of another. */
	if (disk->submit_inline && io->count <= BLOCKS_PER_BIO)
		bio = build_bio(disk, io, 0, &disk->bios, GFP_NOWAIT | __GFP_NOWARN);
	if (!bio) {
		defer(disk, io, &disk->to_submit, &disk->submit_work);
		return;
	}
	bio->bi_opf |= REQ_NOWAIT;
	submit_last(disk, io, bio);
}

/* Stacked devices can sleep in spite of REQ_NOWAIT, and so can drivers such as nbd. */
static bool never_sleeps(struct block_device *bdev)
{
	struct request_queue *queue = bdev_get_queue(bdev);

	return bdev_nowait(bdev) && queue_is_mq(queue) && !bdev->bd_disk->fops->submit_bio &&
	       !(queue->tag_set->flags & BLK_MQ_F_BLOCKING);
}

static int check_device(struct block_device *bdev, const char **why)
{
	if (bdev_read_only(bdev)) {
		*why = "the device is read-only";
		return -EROFS;
	}
	/* Writing part of a physical block could tear its neighbour, which is acknowledged. */
	if (bdev_logical_block_size(bdev) > PAXLOG_BLOCK_SIZE ||
	    bdev_physical_block_size(bdev) > PAXLOG_BLOCK_SIZE) {
		*why = "the device's blocks are larger than 4 KiB";
		return -EINVAL;
	}
	if (bdev_is_zoned(bdev)) {
		*why = "zoned devices are not supported";
		return -EINVAL;
	}
	return 0;
}

static struct file *open_exclusive(const char *path, const char **why)
{
	struct file *file;
	dev_t dev;
	int err;

	/* Look first, since merely opening a watchdog or a FIFO has effects. */
	err = lookup_bdev(path, &dev);
	if (err && err != -ENOMEM)
		*why = err == -ENOTBLK ? "not a block device" : "cannot find the device";
	if (err)
		return ERR_PTR(err);

	file = filp_open(path, O_RDWR | O_EXCL | O_LARGEFILE, 0);
	if (file == ERR_PTR(-ENOMEM))
		return file;
	if (IS_ERR(file)) {
		*why = PTR_ERR(file) == -EBUSY ? "the device is mounted or otherwise in use" :
						 "cannot open the device for writing";
	} else if (!S_ISBLK(file_inode(file)->i_mode)) {
		fput(file);
		*why = "not a block device";
		return ERR_PTR(-ENOTBLK);
	}
	return file;
}

int paxlog_bdev_open(struct paxlog_bdev *disk, const char *path,
		     void (*done)(struct paxlog_bdev *disk, struct paxlog_io *io), const char **why)
{
	int err;

	disk->file = open_exclusive(path, why);
	if (IS_ERR(disk->file))
		return PTR_ERR(disk->file);
	disk->bdev = I_BDEV(disk->file->f_mapping->host);
	disk->dev = disk->bdev->bd_dev;
	err = check_device(disk->bdev, why);
	if (err)
		goto put_file;

	/* Dirty pages from an earlier user would later land on top of the log. */
	err = sync_blockdev(disk->bdev);
	if (err) {
		*why = "cannot write to the device";
		goto put_file;
	}
	invalidate_bdev(disk->bdev);

	err = bioset_init(&disk->bios, BIO_POOL_SIZE, offsetof(struct disk_bio, bio),
			  BIOSET_NEED_BVECS);
	if (err)
		goto put_file;
	disk->workqueue =
		alloc_workqueue("paxlog-disk", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!disk->workqueue) {
		err = -ENOMEM;
		goto exit_bios;
	}

	disk->blocks = div_u64(bdev_nr_bytes(disk->bdev), PAXLOG_BLOCK_SIZE);
	disk->submit_inline = never_sleeps(disk->bdev);
	disk->done = done;
	INIT_WORK(&disk->submit_work, submit_deferred);
	INIT_WORK(&disk->salvage_work, salvage_deferred);
	spin_lock_init(&disk->lock);
	INIT_LIST_HEAD(&disk->to_submit);
	INIT_LIST_HEAD(&disk->to_salvage);
	return 0;

exit_bios:
	bioset_exit(&disk->bios);
put_file:
	fput(disk->file);
	return err;
}

void paxlog_bdev_close(struct paxlog_bdev *disk)
{
	destroy_workqueue(disk->workqueue);
	bioset_exit(&disk->bios);
	/* The log's writes went past the page cache. */
	invalidate_bdev(disk->bdev);
	fput(disk->file);
}
