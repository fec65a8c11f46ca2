// SPDX-License-Identifier: GPL-2.0
#include <blkid.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "signature.h"

#define SIGNATURES_MAX 1024

static void read_block(const struct disk *disk, uint64_t offset, char *block)
{
	char aligned[SIGNATURE_BLOCK_SIZE] __aligned(SIGNATURE_BLOCK_SIZE) = { 0 };
	int fd = disk_open_direct(disk->path, O_RDONLY);

	if (fd < 0 || pread(fd, aligned, sizeof(aligned), offset - offset % sizeof(aligned)) < 0)
		die("cannot read %s: %m", disk->path);
	close(fd);
	memcpy(block, aligned, sizeof(aligned));
}

static bool note_signature(struct signatures *signatures, const struct disk *disk,
			   blkid_probe probe, const char *type_key, const char *magic_key)
{
	struct signature *signature;
	const char *type, *offset;
	size_t size;

	if (blkid_probe_lookup_value(probe, type_key, &type, nullptr))
		return false;
	if (!signatures->description)
		signatures->description = text("the signature of %s", type);
	if (blkid_probe_lookup_value(probe, text("%s_OFFSET", magic_key), &offset, nullptr) ||
	    blkid_probe_lookup_value(probe, magic_key, nullptr, &size))
		return false;

	signatures->found =
		must(reallocarray(signatures->found, signatures->count + 1, sizeof(*signature)));
	signature = &signatures->found[signatures->count++];
	signature->offset = strtoull(offset, nullptr, 10);
	signature->size = size;
	read_block(disk, signature->offset, signature->block);
	return true;
}

/* Most files that matter to someone have no signature that libblkid knows. */
static bool starts_blank(const struct disk *disk)
{
	static const char blank[SIGNATURE_BLOCK_SIZE];
	char block[SIGNATURE_BLOCK_SIZE];

	read_block(disk, 0, block);
	return !memcmp(block, blank, sizeof(block));
}

void signatures_find(struct signatures *signatures, const struct disk *disk)
{
	blkid_probe probe;
	int result;

	*signatures = (struct signatures){ 0 };
	if (!disk->size)
		return;
	probe = must(blkid_new_probe());
	if (blkid_probe_set_device(probe, disk->fd, 0, 0))
		die("cannot look for signatures on %s: %m", disk->path);
	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_MAGIC |
							 BLKID_SUBLKS_BADCSUM);
	blkid_probe_enable_partitions(probe, 1);
	blkid_probe_set_partitions_flags(probe, BLKID_PARTS_MAGIC | BLKID_PARTS_FORCE_GPT);

	/* A dry run of the wipe hides a signature, which uncovers its backup copies. */
	while (!(result = blkid_do_probe(probe)) && signatures->count < SIGNATURES_MAX)
		if (note_signature(signatures, disk, probe, "TYPE", "SBMAGIC") ||
		    note_signature(signatures, disk, probe, "PTTYPE", "PTMAGIC"))
			blkid_do_wipe(probe, 1);
	if (result < 0 && !signatures->description)
		die("cannot look for signatures on %s: %m", disk->path);
	blkid_free_probe(probe);

	if (!signatures->description && disk->is_file && !starts_blank(disk))
		signatures->description = "other data";
}

static bool remains(const struct signature *signature, const struct disk *disk)
{
	char block[SIGNATURE_BLOCK_SIZE];

	read_block(disk, signature->offset, block);
	return !memcmp(block, signature->block, sizeof(block));
}

bool signatures_remain(const struct signatures *signatures, const struct disk *disk)
{
	for (size_t i = 0; i < signatures->count; i++)
		if (remains(&signatures->found[i], disk))
			return true;
	return false;
}

void signatures_wipe(const struct signatures *signatures, const struct disk *disk)
{
	static const char zeroes[SIGNATURE_BLOCK_SIZE];
	int fd = open(disk->path, O_WRONLY | O_CLOEXEC);
	bool wanted[SIGNATURES_MAX];

	if (fd < 0)
		die("cannot open %s to wipe its old signatures: %m", disk->path);
	/* Decide first, because two signatures can share a block. */
	for (size_t i = 0; i < signatures->count; i++)
		wanted[i] = remains(&signatures->found[i], disk);
	for (size_t i = 0; i < signatures->count; i++) {
		const struct signature *signature = &signatures->found[i];
		size_t room = sizeof(zeroes) - signature->offset % sizeof(zeroes);
		size_t size = signature->size < room ? signature->size : room;

		if (wanted[i] && pwrite(fd, zeroes, size, signature->offset) < 0)
			die("cannot wipe an old signature from %s: %m", disk->path);
	}
	if (fsync(fd))
		die("cannot flush %s: %m", disk->path);
	close(fd);
}
