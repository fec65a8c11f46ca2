// SPDX-License-Identifier: GPL-2.0
/* The verb backup. It reads as any application does, so writers never wait for it. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "backup.h"
#include "device.h"
#include "file.h"
#include "state.h"
#include "value.h"

#define ATTEMPTS 5

static_assert(PAXLOG_A_SETTING_MAX < BACKUP_SETTINGS, "the header has room for every setting");
static_assert(sizeof(struct backup_header) == 336, "the header has no padding");

struct backup {
	struct device device;
	struct paxlog_reader *reader;
	struct target target;
	XXH3_state_t *hash;
	uint64_t first, last;
	bool has_snapshot;
	struct paxlog_snapshot_info snapshot;
	uint64_t done, total; /* bytes, for the bar */
};

static void put(struct backup *backup, const void *data, size_t size)
{
	XXH3_128bits_update(backup->hash, data, size);
	target_write(&backup->target, data, size);
	if ((backup->done + size) >> 20 != backup->done >> 20)
		progress_show("Backing up", backup->done, backup->total);
	backup->done += size;
}

/* Each step returns -EPIPE if a trim or a newer snapshot has overtaken it. */
static int choose_contents(struct backup *backup)
{
	int err = paxlog_snapshot_open(backup->device.fd, &backup->snapshot);
	struct paxlog_info info;

	backup->has_snapshot = !err;
	if (err == -ENOENT)
		backup->snapshot = (struct paxlog_snapshot_info){ 0 };
	else if (err)
		return err;
	err = paxlog_reader_seek(backup->reader, PAXLOG_SEEK_FIRST, &backup->first);
	if (err)
		return err;
	info = device_info(&backup->device);
	backup->last = info.last;
	backup->done = 0;
	backup->total = info.used + backup->snapshot.size;
	if (!backup->has_snapshot)
		return info.flags & PAXLOG_INFO_SNAPSHOT ? -EPIPE : 0;
	return backup->first > backup->snapshot.through + 1 ? -EPIPE : 0;
}

static void put_header(struct backup *backup)
{
	struct backup_header header = {
		.version = htole32(BACKUP_VERSION),
		.first = htole64(backup->first),
		.last = htole64(backup->last),
		.has_snapshot = htole64(backup->has_snapshot),
		.snapshot_through = htole64(backup->snapshot.through),
		.snapshot_size = htole64(backup->snapshot.size),
	};
	struct state state;

	state_require(&state, backup->device.log, backup->device.action);
	memcpy(header.magic, BACKUP_MAGIC, sizeof(header.magic));
	memcpy(header.cluster_id, state.cluster_id, sizeof(header.cluster_id));
	header.election = htole32(state.election);
	header.last_token = htole64(state.last_token);
	for (size_t i = 0; i < ARRAY_SIZE(state.settings); i++)
		header.settings[i] = htole64(state.settings[i]);
	put(backup, &header, sizeof(header));
}

static int put_entries(struct backup *backup)
{
	for (uint64_t seq = backup->first; seq <= backup->last; seq++) {
		struct paxlog_entry entry;
		int err = paxlog_reader_next(backup->reader, &entry);
		uint32_t size;

		if (err)
			return err;
		size = htole32(entry.size);
		put(backup, &size, sizeof(size));
		put(backup, entry.data, entry.size);
	}
	return 0;
}

static int put_snapshot(struct backup *backup)
{
	static char buffer[PAXLOG_ENTRY_MAX];
	ssize_t size = 0;

	while (backup->has_snapshot &&
	       (size = paxlog_snapshot_read(backup->device.fd, buffer, sizeof(buffer))) > 0)
		put(backup, buffer, size);
	return size;
}

static int attempt(struct backup *backup)
{
	XXH128_canonical_t sum;
	int err = choose_contents(backup);

	if (err)
		return err;
	XXH3_128bits_reset(backup->hash);
	put_header(backup);
	err = put_entries(backup);
	if (!err)
		err = put_snapshot(backup);
	if (err)
		return err;
	XXH128_canonicalFromHash(&sum, XXH3_128bits_digest(backup->hash));
	target_write(&backup->target, &sum, sizeof(sum));
	return 0;
}

void verb_backup(const struct args *args)
{
	struct backup backup = { .hash = must(XXH3_createState()) };
	bool piped = !strcmp(args->operands[0], "-");
	int err, attempts = 0;

	if (piped && isatty(STDOUT_FILENO))
		die_usage("a backup is binary; give a FILE, or redirect standard output");
	device_open(&backup.device, args, O_RDONLY, "back up");
	device_catch_up(&backup.device, args);
	device_check(&backup.device, paxlog_reader_create(backup.device.fd, &backup.reader));
	if (piped)
		backup.target = (struct target){ stdout, "to standard output" };
	else
		target_open(&backup.target, args->operands[0]);
	do {
		err = attempt(&backup);
	} while (err == -EPIPE && ++attempts < ATTEMPTS && target_rewind(&backup.target));
	device_check(&backup.device, err);
	progress_erase();
	paxlog_reader_destroy(backup.reader);
	XXH3_freeState(backup.hash);
	if (piped)
		return;
	target_close(&backup.target);
	printf("backed up to %s; entries: %s\n", printable(args->operands[0]),
	       format_range(backup.first, backup.last));
}
