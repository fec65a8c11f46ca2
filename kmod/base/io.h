/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_BASE_IO_H
#define _PAXLOG_BASE_IO_H

#include "base/types.h"

enum paxlog_io_op {
	/* A block that the device cannot read comes back zeroed, with no error: it is damage. */
	PAXLOG_IO_READ,
	/* May stay in a volatile cache. */
	PAXLOG_IO_WRITE,
	/* Durable when it completes: FUA on every part. */
	PAXLOG_IO_WRITE_FUA,
	/* Makes every write that has already completed durable. Has no data. */
	PAXLOG_IO_FLUSH,
};

/* One disk request. Any number may be in flight, and they may complete in any order. */
struct paxlog_io {
	struct list_head link; /* the host's, from submission until completion */
	enum paxlog_io_op op;
	u32 count; /* in blocks of PAXLOG_BLOCK_SIZE, as is @block */
	u64 block;
	void *data; /* block-aligned, from vmalloc() or kmalloc() */
	u64 started_us;
	int error; /* set by the host */

	/* Not for the host. */
	void (*done)(struct paxlog_io *io);
	struct list_head flight;
	bool busy;
};

#endif
