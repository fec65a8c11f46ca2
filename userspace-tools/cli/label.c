// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <linux/xxhash.h>

#include "machine/machine.h"
#include "store/layout.h"

#include "disk.h"
#include "label.h"

static enum label_kind kind_of(const struct paxlog_super *super)
{
	size_t start = offsetof(struct paxlog_super, format);

	if (memcmp(super->magic, PAXLOG_MAGIC, sizeof(super->magic)) != 0)
		return LABEL_NONE;
	if (le64_to_cpu(super->checksum) !=
	    xxh64((const char *)super + start, PAXLOG_BLOCK_SIZE - start, 0))
		return LABEL_UNUSABLE;
	return LABEL_VALID;
}

static void decode(struct label *label, const struct paxlog_super *super)
{
	const struct paxlog_addr *addr = &super->contacts[0].contact.addr;

	memcpy(label->cluster_id, super->cluster_id, sizeof(label->cluster_id));
	label->id = le64_to_cpu(super->id);
	snprintf(label->name, sizeof(label->name), "%.*s", PAXLOG_NAME_SIZE - 1, super->name);
	label->later = le32_to_cpu(super->format) != PAXLOG_FORMAT;
	if (label->later)
		return;
	label->serial = le32_to_cpu(super->serial);
	label->election = le32_to_cpu(super->election);
	memcpy(label->address.ip, addr->ip, sizeof(addr->ip));
	label->address.port = le16_to_cpu(addr->port);
	for (size_t i = 1; i < ARRAY_SIZE(super->contacts); i++)
		if (super->contacts[i].contact.id)
			label->has_peers = true;
	label->retired = super->retired;
}

enum label_kind label_read(const char *path, struct label *label)
{
	char block[PAXLOG_BLOCK_SIZE] __aligned(PAXLOG_BLOCK_SIZE);
	int fd = disk_open_direct(path, O_RDONLY);
	enum label_kind best = LABEL_UNREADABLE;

	memset(label, 0, sizeof(*label));
	if (fd < 0)
		return best;
	for (off_t copy = 0; copy < PAXLOG_SUPER_COPIES && best != LABEL_VALID; copy++) {
		memset(block, 0, sizeof(block));
		if (pread(fd, block, sizeof(block), copy * PAXLOG_SUPER_STRIDE * sizeof(block)) >=
		    0)
			best = max(best, kind_of((void *)block));
	}
	close(fd);
	if (best == LABEL_VALID)
		decode(label, (void *)block);
	return best;
}

static bool holds(uint64_t size, uint64_t entry_bytes, uint64_t snapshot_bytes)
{
	struct paxlog_super super = { .entry_max = cpu_to_le32(PAXLOG_ENTRY_MAX) };
	struct paxlog_layout layout;

	return paxlog_layout_plan(&super, size / PAXLOG_BLOCK_SIZE) &&
	       paxlog_layout_load(&layout, &super) &&
	       paxlog_capacity_max(layout.room) >= entry_bytes &&
	       layout.room >=
		       entry_bytes + snapshot_bytes + snapshot_bytes / 1024 + PAXLOG_BLOCK_SIZE;
}

uint64_t label_size_for(uint64_t entry_bytes, uint64_t snapshot_bytes)
{
	uint64_t size = PAXLOG_DEVICE_MIN;

	while (!holds(size, entry_bytes, snapshot_bytes))
		size += 1 << 20;
	return size;
}
