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
#define TIERS 8
#define SPARE_BYTES_MAX (12 * SZ_1M)
#define SPARE_LIFE HZ

struct buffer {
	struct buffer *next; /* among the spares */
	unsigned int tier; /* TIERS if it is not to be kept */
	u8 data[] __aligned(8);
};

static void drop_spares(struct work_struct *work);

static DECLARE_DELAYED_WORK(drop_work, drop_spares);
/* Guards @spares and @spare_bytes. */
static DEFINE_SPINLOCK(spares_lock);
static struct buffer *spares[TIERS];
static size_t spare_bytes;

/* Payloads tend to be powers of two, so each tier has room for one and its headers. */
static size_t tier_bytes(unsigned int tier)
{
	return PAGE_ALIGN((size_t)(SLAB_BYTES_MAX + SLAB_BYTES_MAX / 8) << tier);
}

static unsigned int tier_of(size_t bytes)
{
	unsigned int tier = bytes <= SLAB_BYTES_MAX ? TIERS : 0;

	while (tier < TIERS && tier_bytes(tier) < bytes)
		tier++;
	return tier;
}

static struct buffer *take_spare(unsigned int tier)
{
	struct buffer *buffer;

	spin_lock(&spares_lock);
	buffer = spares[tier];
	if (buffer) {
		spares[tier] = buffer->next;
		spare_bytes -= tier_bytes(tier);
	}
	spin_unlock(&spares_lock);
	return buffer;
}

static bool keep_spare(struct buffer *buffer)
{
	size_t bytes = tier_bytes(buffer->tier);
	bool fits;

	/* A spare would hide a use after free, and keeps its bytes. */
	if (IS_ENABLED(CONFIG_KASAN) || want_init_on_free())
		return false;
	spin_lock(&spares_lock);
	fits = spare_bytes + bytes <= SPARE_BYTES_MAX;
	if (fits) {
		buffer->next = spares[buffer->tier];
		spares[buffer->tier] = buffer;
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

	for (unsigned int tier = 0; tier < TIERS; tier++)
		while ((buffer = take_spare(tier)))
			vfree(buffer);
}

void *paxlog_buffer_alloc(size_t size)
{
	size_t bytes = struct_size((struct buffer *)NULL, data, size);
	unsigned int tier = tier_of(bytes);
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct buffer *buffer;

	if (tier == TIERS)
		buffer = kvmalloc(bytes, gfp);
	else
		buffer = take_spare(tier) ?: __vmalloc(tier_bytes(tier), gfp);
	if (!buffer)
		return NULL;
	buffer->tier = tier;
	return buffer->data;
}

void paxlog_buffer_free(void *data)
{
	struct buffer *buffer;

	if (!data)
		return;
	buffer = data - offsetof(struct buffer, data);
	if (buffer->tier == TIERS || !keep_spare(buffer))
		kvfree(buffer);
}

void paxlog_buffers_exit(void)
{
	cancel_delayed_work_sync(&drop_work);
	drop_spares(NULL);
}
