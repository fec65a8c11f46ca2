// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <linux/loop.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "disk.h"
#include "label.h"
#include "value.h"

#define LOOP_CONTROL "/dev/loop-control"
#define LOOP_BLOCK_SIZE 4096
#define ZEROES_SIZE (1 << 20)
/* udev's probing, or the end of a loop device, keeps a disk busy for a moment after "down". */
#define BUSY_WAIT_MS 1000

/* The file as it was before disk_provide(). */
static struct disk provided;

static const char *canonical(const char *path)
{
	char resolved[PATH_MAX];

	return realpath(path, resolved) ? text("%s", resolved) : nullptr;
}

static const char *new_file_path(const char *name)
{
	const char *parent = canonical(dirname(text("%s", name))), *path;

	if (!parent)
		die("cannot use '%s': %m; check the name, or make its directory", name);
	path = text("%s/%s", parent[1] ? parent : "", basename(text("%s", name)));
	if (!strncmp(path, "/dev/", strlen("/dev/")) &&
	    strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0)
		die("cannot use '%s': there is no such device; 'lsblk' lists them", name);
	return path;
}

void disk_identify(struct disk *disk, const char *name)
{
	*disk = (struct disk){ .path = canonical(name), .fd = -1, .loop_fd = -1 };
	disk->exists = disk->path && !stat(disk->path, &disk->info);
	if (!disk->exists && (errno != ENOENT || !*name))
		die("cannot use '%s': %m", name);
	if (!disk->exists)
		disk->path = new_file_path(name);
	disk->is_file = !disk->exists || S_ISREG(disk->info.st_mode);
	if (!disk->is_file && !S_ISBLK(disk->info.st_mode))
		die("cannot use '%s': give a block device or a regular file", name);
	if (strcmp(disk->path, trimmed(printable(disk->path))) != 0)
		die("cannot use '%s': its name holds a control character or ends in a space", name);
}

const char *loop_backing_file(dev_t number)
{
	return read_line(
		text("/sys/dev/block/%u:%u/loop/backing_file", major(number), minor(number)));
}

static bool is_named(const struct disk *disk, const char *path)
{
	struct stat info;

	return path && !stat(path, &info) && info.st_dev == disk->info.st_dev &&
	       info.st_ino == disk->info.st_ino;
}

bool disk_is_behind(const struct disk *disk, dev_t number)
{
	if (!disk->exists)
		return false;
	return disk->is_file ? is_named(disk, loop_backing_file(number)) :
			       disk->info.st_rdev == number;
}

/* A second loop device on a file would get round the first one's exclusive open. */
static bool has_loop(const struct disk *disk)
{
	glob_t loops = { 0 };
	bool found = false;

	glob("/sys/block/loop*/loop/backing_file", GLOB_NOSORT, nullptr, &loops);
	for (size_t i = 0; i < loops.gl_pathc && !found; i++)
		found = is_named(disk, read_line(loops.gl_pathv[i]));
	globfree(&loops);
	return found;
}

bool disk_is_busy(const struct disk *disk)
{
	int fd;

	if (disk->is_file)
		return has_loop(disk);
	fd = open(disk->path, O_RDONLY | O_EXCL | O_CLOEXEC);
	return fd < 0 || close(fd);
}

/* A loop device keeps the open file, and so its lock, for as long as it lasts. */
static bool try_claim(struct disk *disk)
{
	/* udev probes a block device again after each close that could have written. */
	int flags = disk->is_file ? O_RDWR : O_RDONLY | O_EXCL;

	if (disk->fd < 0)
		disk->fd = open(disk->path, flags | O_CLOEXEC);
	if (disk->fd < 0 && errno != EBUSY)
		die("cannot open %s: %m%s", disk->path, errno == EACCES ? "; run it as root" : "");
	if (!disk->is_file)
		return disk->fd >= 0;
	return !flock(disk->fd, LOCK_EX | LOCK_NB) && !has_loop(disk);
}

void disk_claim(struct disk *disk)
{
	uint64_t deadline = now_ms() + BUSY_WAIT_MS;

	if (!disk->exists)
		return;
	while (!try_claim(disk)) {
		if (now_ms() > deadline)
			die("%s is in use, by another log, a mount or a device on top of it; %s",
			    disk->path, "release it, or choose another");
		pause_briefly();
	}
	disk->size = lseek(disk->fd, 0, SEEK_END);
}

static void undo_provide(void)
{
	struct label label;

	if (label_read(provided.path, &label) != LABEL_NONE)
		return;
	if (provided.exists ? truncate(provided.path, provided.size) : unlink(provided.path))
		note("cannot undo the allocation of %s: %m", provided.path);
}

/* Space that is reserved but unwritten would cost each first write a commit of the file system. */
static void fill_holes(const struct disk *disk, off_t size)
{
	void *zeroes = must(calloc(1, ZEROES_SIZE));
	off_t at = 0;

	while ((at = lseek(disk->fd, at, SEEK_HOLE)) >= 0 && at < size) {
		off_t end = lseek(disk->fd, at, SEEK_DATA);

		if (end < 0 && errno != ENXIO)
			die("cannot find the holes in %s: %m", disk->path);
		if (end < 0 || end > size)
			end = size;
		while (at < end) {
			size_t step = end - at < ZEROES_SIZE ? end - at : ZEROES_SIZE;
			ssize_t done = pwrite(disk->fd, zeroes, step, at);

			if (done < 0)
				die("cannot fill %s: %m", disk->path);
			at += done;
			progress_show("Allocating", at, size);
		}
	}
	progress_erase();
	free(zeroes);
}

void disk_provide(struct disk *disk, uint64_t size)
{
	if (!disk->exists) {
		disk->fd = open(disk->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (disk->fd < 0 || flock(disk->fd, LOCK_EX | LOCK_NB))
			die("cannot create %s: %m", disk->path);
	}
	provided = *disk;
	atexit(undo_provide);
	disk->exists = !fstat(disk->fd, &disk->info);

	errno = posix_fallocate(disk->fd, 0, size);
	if (errno)
		die("cannot allocate %s for %s: %m; make room, or give a smaller --size",
		    format_size(size), disk->path);
	fill_holes(disk, size);
	if (fsync(disk->fd))
		die("cannot flush %s: %m", disk->path);
	sync_parent(disk->path);
}

static int open_loop_control(void)
{
	const char *complaint = access(LOOP_CONTROL, F_OK) ? load_module("loop") : nullptr;
	int fd = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		die("cannot open " LOOP_CONTROL ": %s; run it as root, or give a block device",
		    complaint ? complaint : text("%m"));
	return fd;
}

/* The loop driver believes an overlay that offers it, even where each such write then fails. */
static bool allows_direct_io(const struct disk *disk)
{
	int fd = open(disk->path, O_RDONLY | O_DIRECT | O_CLOEXEC);

	return fd >= 0 && !close(fd);
}

/* Returns NULL if someone else took the free loop device first. */
static const char *try_loop(struct disk *disk, int control)
{
	struct loop_config config = {
		.fd = disk->fd,
		.block_size = LOOP_BLOCK_SIZE,
		.info.lo_flags = LO_FLAGS_AUTOCLEAR |
				 (allows_direct_io(disk) ? LO_FLAGS_DIRECT_IO : 0),
	};
	int number = ioctl(control, LOOP_CTL_GET_FREE);
	const char *path;

	if (number < 0)
		die("cannot get a loop device for %s: %m", disk->path);
	path = text("/dev/loop%d", number);
	disk->loop_fd = open(path, O_RDWR | O_CLOEXEC);
	if (disk->loop_fd >= 0 && !ioctl(disk->loop_fd, LOOP_CONFIGURE, &config))
		return path;
	if (errno != EBUSY && errno != ENXIO)
		die("cannot put %s behind %s: %m", disk->path, path);
	if (disk->loop_fd >= 0)
		close(disk->loop_fd);
	return nullptr;
}

static const char *attach_loop(struct disk *disk)
{
	uint64_t deadline = now_ms() + 10 * BUSY_WAIT_MS;
	int control = open_loop_control();
	struct loop_info64 info;
	const char *path;

	while (!(path = try_loop(disk, control))) {
		if (now_ms() > deadline)
			die("cannot get a loop device for %s: each one is busy", disk->path);
		pause_briefly();
	}
	close(control);
	if (ioctl(disk->loop_fd, LOOP_GET_STATUS64, &info))
		die("cannot query %s: %m", path);
	if (!(info.lo_flags & LO_FLAGS_DIRECT_IO))
		note("%s allows no direct I/O, so memory pressure can stall the log", disk->path);
	return path;
}

const char *disk_offer(struct disk *disk)
{
	const char *path = disk->is_file ? attach_loop(disk) : disk->path;

	close(disk->fd);
	disk->fd = -1;
	return path;
}

void disk_release(struct disk *disk)
{
	if (disk->fd >= 0)
		close(disk->fd);
	if (disk->loop_fd >= 0)
		close(disk->loop_fd);
	disk->fd = -1;
	disk->loop_fd = -1;
}

int disk_open_direct(const char *path, int flags)
{
	int fd = open(path, flags | O_DIRECT | O_CLOEXEC);

	return fd < 0 && errno == EINVAL ? open(path, flags | O_CLOEXEC) : fd;
}
