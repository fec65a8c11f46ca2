// SPDX-License-Identifier: GPL-2.0
/*
 * usage: scribble DEVICE REGION FIRST STEP [COUNT]
 *
 * Inverts every STEPth sector of a region of a log's disk, from its sector FIRST, up to COUNT of
 * them. Doing so again restores them. The last superblock must be whole: it gives the layout.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/sector.h"

static u8 buffer[PAXLOG_BLOCK_SIZE] __aligned(PAXLOG_BLOCK_SIZE);

static void invert(int fd, u64 sector)
{
	off_t offset = sector * PAXLOG_SECTOR_SIZE;

	if (pread(fd, buffer, PAXLOG_SECTOR_SIZE, offset) != PAXLOG_SECTOR_SIZE)
		err(1, "cannot read");
	for (size_t i = 0; i < PAXLOG_SECTOR_SIZE; i++)
		buffer[i] ^= 0xff;
	if (pwrite(fd, buffer, PAXLOG_SECTOR_SIZE, offset) != PAXLOG_SECTOR_SIZE)
		err(1, "cannot write");
}

/* Gives the region's first sector, and the one after its last. */
static void locate(const struct paxlog_layout *layout, const char *name, u64 *start, u64 *end)
{
	const struct {
		const char *name;
		u64 block;
	} regions[] = {
		{ "superblocks", 0 },
		{ "checkpoint0", paxlog_checkpoint_at(layout, 0) },
		{ "checkpoint1", paxlog_checkpoint_at(layout, 1) },
		{ "journal", layout->journal_at },
		{ "archive", layout->archive_at },
		{ nullptr, layout->archive_at + layout->archive_blocks },
	};

	for (int i = 0; regions[i].name; i++) {
		*start = regions[i].block * PAXLOG_BLOCK_SECTORS;
		*end = regions[i + 1].block * PAXLOG_BLOCK_SECTORS;
		if (!strcmp(name, regions[i].name))
			return;
	}
	errx(2, "there is no region named '%s'", name);
}

int main(int argc, char **argv)
{
	off_t last_super = (PAXLOG_SUPER_COPIES - 1) * PAXLOG_SUPER_STRIDE * PAXLOG_BLOCK_SIZE;
	u64 sector, end, count = argc > 5 ? atol(argv[5]) : -1;
	struct paxlog_layout layout;
	int fd;

	if (argc < 5)
		errx(2, "usage: scribble DEVICE REGION FIRST STEP [COUNT]");
	fd = open(argv[1], O_RDWR | O_DIRECT);
	if (fd < 0 || pread(fd, buffer, sizeof(buffer), last_super) < 0)
		err(1, "cannot read %s", argv[1]);
	if (!paxlog_super_valid((void *)buffer) || !paxlog_layout_load(&layout, (void *)buffer))
		errx(1, "%s holds no log", argv[1]);
	locate(&layout, argv[2], &sector, &end);
	for (sector += atol(argv[3]); sector < end && count--; sector += atol(argv[4]))
		invert(fd, sector);
	return 0;
}
