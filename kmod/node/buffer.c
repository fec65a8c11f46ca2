// SPDX-License-Identifier: GPL-2.0
/*
 * Large buffers are kept for a moment and used again. A payload passes through several, and
 * getting fresh pages, which most kernels clear first, costs more than copying into them.
 */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "base/buffer.h"
#include "compat.h"

/* Up to here the slab allocator does the same. */
#define SLAB_BYTES_MAX SZ_8K
#define CLASSES 8
/* A spare would hide a use after free. */
#define SPARE_BYTES_MAX (IS_ENABLED(CONFIG_KASAN) ? 0 : 12 * SZ_1M)
#define SPARE_LIFE HZ

struct buffer {
	struct buffer *next; /* among the spares */
	unsigned int class; /* CLASSES if it is not to be kept */
	u8 data[] __aligned(8);
};

static void drop_spares(struct work_struct *work);

static DECLARE_DELAYED_WORK(drop_work, drop_spares);
/* Guards @spares and @spare_bytes. */
static DEFINE_SPINLOCK(spares_lock);
static struct buffer *spares[CLASSES];
static size_t spare_bytes;

/* Payloads tend to be powers of two, so each class has room for one and its headers. */
static size_t class_bytes(unsigned int class)
{
	return PAGE_ALIGN((size_t)(SLAB_BYTES_MAX + SLAB_BYTES_MAX / 8) << class);
}

static unsigned int class_of(size_t bytes)
{
	unsigned int class = bytes <= SLAB_BYTES_MAX ? CLASSES : 0;

	while (class < CLASSES && class_bytes(class) < bytes)
		class ++;
	return class;
}

static struct buffer *take_spare(unsigned int class)
{
	struct buffer *buffer;

	spin_lock(&spares_lock);
	buffer = spares[class];
	if (buffer) {
		spares[class] = buffer->next;
		spare_bytes -= class_bytes(class);
	}
	spin_unlock(&spares_lock);
	return buffer;
}

static bool keep_spare(struct buffer *buffer)
{
	size_t bytes = class_bytes(buffer->class);
	bool fits;

	spin_lock(&spares_lock);
	fits = spare_bytes + bytes <= SPARE_BYTES_MAX;
	if (fits) {
		buffer->next = spares[buffer->class];
		spares[buffer->class] = buffer;
		spare_bytes += bytes;
	}
	spin_unlock(&spares_lock);
	if (fits && !delayed_work_pending(&drop_work))
		queue_delayed_work(system_dfl_wq, &drop_work, SPARE_LIFE);
	return fits;
}

static void drop_spares(struct work_struct *work)
{
	struct buffer *buffer;

	for (unsigned int class = 0; class < CLASSES; class ++)
		while ((buffer = take_spare(class)))
			vfree(buffer);
}

void *paxlog_buffer_alloc(size_t size)
{
	size_t bytes = struct_size((struct buffer *)NULL, data, size);
	unsigned int class = class_of(bytes);
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct buffer *buffer;

	if (class == CLASSES)
		buffer = kvmalloc(bytes, gfp);
	else
		buffer = take_spare(class) ?: __vmalloc(class_bytes(class), gfp);
	if (!buffer)
		return NULL;
	buffer->class = class;
	return buffer->data;
}

void paxlog_buffer_free(void *data)
{
	struct buffer *buffer;

	if (!data)
		return;
	buffer = data - offsetof(struct buffer, data);
	if (buffer->class == CLASSES || !keep_spare(buffer))
		kvfree(buffer);
}

void paxlog_buffers_exit(void)
{
	cancel_delayed_work_sync(&drop_work);
	drop_spares(NULL);
}
