// SPDX-License-Identifier: GPL-2.0
/*
 * The verb restore. It reads the backup twice: to check it, and then to load it. What the log
 * already holds is compared and not appended, so a restore that was interrupted can be repeated.
 */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "backup.h"
#include "device.h"
#include "file.h"
#include "init.h"
#include "value.h"

struct restore {
	const struct args *args;
	const char *path;
	FILE *file;
	uint64_t size, done;
	const char *doing; /* for the bar */
	XXH3_state_t *hash;

	struct backup_header header;
	uint64_t first, last, snapshot_size, entry_bytes;

	struct device device;
	bool changed;
};

static char buffer[PAXLOG_ENTRY_MAX];

[[noreturn]] static void refuse(const struct restore *restore, const char *why)
{
	die("cannot restore: %s is %s; use another copy", restore->path, why);
}

static void take(struct restore *restore, void *data, size_t size)
{
	if (fread_unlocked(data, 1, size, restore->file) != size) {
		if (ferror(restore->file))
			die("cannot read %s: %m", restore->path);
		refuse(restore, "truncated or damaged");
	}
	XXH3_128bits_update(restore->hash, data, size);
	if ((restore->done + size) >> 20 != restore->done >> 20)
		progress_show(restore->doing, restore->done, restore->size);
	restore->done += size;
}

/* A setting that this release lacks would otherwise be lost without a word. */
static bool header_known(const struct backup_header *header)
{
	for (int attr = PAXLOG_A_SETTING_MAX + 1; attr < BACKUP_SETTINGS; attr++)
		if (header->settings[attr])
			return false;
	return le32toh(header->version) == BACKUP_VERSION &&
	       le32toh(header->election) <= PAXLOG_NL_ELECTION_RAFT;
}

static void take_header(struct restore *restore, const char *doing)
{
	struct backup_header *header = &restore->header;

	if (fseek(restore->file, 0, SEEK_SET))
		refuse(restore, "not a regular file, and it is read twice");
	XXH3_128bits_reset(restore->hash);
	restore->doing = doing;
	restore->done = 0;
	take(restore, header->magic, sizeof(header->magic));
	if (memcmp(header->magic, BACKUP_MAGIC, sizeof(header->magic)) != 0)
		refuse(restore, "not a paxlog backup");
	take(restore, (char *)header + sizeof(header->magic),
	     sizeof(*header) - sizeof(header->magic));
	if (!header_known(header))
		refuse(restore, "damaged, or from a later release");
	restore->first = le64toh(header->first);
	restore->last = le64toh(header->last);
	restore->snapshot_size = le64toh(header->snapshot_size);
}

static size_t take_entry_size(struct restore *restore)
{
	uint32_t size;

	take(restore, &size, sizeof(size));
	size = le32toh(size);
	if (!size || size > PAXLOG_ENTRY_MAX)
		refuse(restore, "damaged");
	return size;
}

/* Into the buffer. Returns its size, or 0 at the end. */
static size_t take_snapshot_piece(struct restore *restore, uint64_t *left)
{
	size_t size = *left < sizeof(buffer) ? *left : sizeof(buffer);

	take(restore, buffer, size);
	*left -= size;
	return size;
}

static void take_checksum(struct restore *restore)
{
	XXH128_canonical_t expected, found;

	XXH128_canonicalFromHash(&expected, XXH3_128bits_digest(restore->hash));
	take(restore, &found, sizeof(found));
	if (memcmp(&expected, &found, sizeof(found)) != 0 || getc(restore->file) != EOF)
		refuse(restore, "damaged: its checksum does not match");
}

static void check_backup(struct restore *restore)
{
	uint64_t left;

	take_header(restore, "Checking");
	for (uint64_t seq = restore->first; seq <= restore->last; seq++) {
		size_t size = take_entry_size(restore);

		take(restore, buffer, size);
		restore->entry_bytes += sizeof(uint32_t) + size;
	}
	for (left = restore->snapshot_size; left;)
		take_snapshot_piece(restore, &left);
	take_checksum(restore);
	progress_erase();
}

[[noreturn]] static void die_other_entries(const struct restore *restore)
{
	const char *log = restore->args->log;

	die("cannot restore: log '%s' holds other entries; to erase it, run '%s down --forget' %s",
	    log, command_for(log), "and repeat this with --force");
}

static void number_entries(struct restore *restore)
{
	struct request request;

	request_start(&request, PAXLOG_CMD_RESTORE, restore->args->log, 0);
	mnl_attr_put_u64(request.message, PAXLOG_A_FIRST, restore->first);
	mnl_attr_put_u64(request.message, PAXLOG_A_LAST_TOKEN, le64toh(restore->header.last_token));
	if (request_send(&request) == ENOTEMPTY)
		die_other_entries(restore);
	if (request.error)
		request_die(&request, "restore");
}

/* Retention may have dropped the oldest entries since an earlier run. */
static void compare_entries(struct restore *restore, const struct paxlog_info *info)
{
	struct device *device = &restore->device;
	struct paxlog_reader *reader;

	if (info->first < restore->first || info->last > restore->last ||
	    (info->first > restore->first && info->last < restore->last))
		die_other_entries(restore);
	device_check(device, paxlog_reader_create(device->fd, &reader));
	device_check(device, paxlog_reader_seek(reader, info->first, nullptr));
	for (uint64_t seq = restore->first; seq <= info->last; seq++) {
		size_t size = take_entry_size(restore);
		struct paxlog_entry entry;

		take(restore, buffer, size);
		if (seq < info->first)
			continue;
		device_check(device, paxlog_reader_next(reader, &entry));
		if (entry.size != size || memcmp(entry.data, buffer, size) != 0)
			die_other_entries(restore);
	}
	paxlog_reader_destroy(reader);
}

static void append_batch(struct restore *restore, const struct iovec *entries, size_t count,
			 uint64_t *last)
{
	struct paxlog_condition condition = { .flags = PAXLOG_APPEND_IF_LAST, .if_last = *last };
	int err = paxlog_append_batch(restore->device.fd, entries, count, &condition, last);

	if (err == -ECANCELED)
		die_other_entries(restore);
	device_check(&restore->device, err);
	restore->changed = true;
}

static void append_entries(struct restore *restore, uint64_t last)
{
	static struct iovec entries[PAXLOG_BATCH_MAX];
	size_t count = 0, used = 0;

	while (last + count < restore->last) {
		size_t size = take_entry_size(restore);

		if (count == ARRAY_SIZE(entries) || used + size > sizeof(buffer)) {
			append_batch(restore, entries, count, &last);
			count = 0;
			used = 0;
		}
		take(restore, buffer + used, size);
		entries[count++] = (struct iovec){ buffer + used, size };
		used += size;
	}
	if (count)
		append_batch(restore, entries, count, &last);
}

/* A snapshot appears whole or not at all, so one that exists is finished. */
static void load_snapshot(struct restore *restore, const struct paxlog_info *info)
{
	bool wanted = restore->header.has_snapshot && !(info->flags & PAXLOG_INFO_SNAPSHOT);
	uint64_t through = le64toh(restore->header.snapshot_through), left = restore->snapshot_size;
	struct device *device = &restore->device;
	size_t size;

	if (wanted)
		device_check(device, paxlog_snapshot_begin(device->fd, through, left));
	while ((size = take_snapshot_piece(restore, &left)))
		if (wanted)
			device_check(device, paxlog_snapshot_write(device->fd, buffer, size));
	take_checksum(restore);
	if (wanted)
		device_check(device, paxlog_snapshot_commit(device->fd));
	restore->changed |= wanted;
}

static void load_setting(struct restore *restore, const struct state *state, int attr)
{
	uint64_t value = le64toh(restore->header.settings[attr]);
	struct request request;
	struct nlattr *nest;

	if (attr == PAXLOG_A_SETTING_CAPACITY && value > state->capacity_max) {
		note("the capacity was %s, and this device allows %s", format_rough_size(value),
		     format_rough_size(state->capacity_max));
		value = state->capacity_max;
	}
	request_start(&request, PAXLOG_CMD_SET, state->log, SETTLE_MS);
	nest = mnl_attr_nest_start(request.message, PAXLOG_A_SETTINGS);
	mnl_attr_put_u64(request.message, attr, value);
	mnl_attr_nest_end(request.message, nest);
	restore->changed |= request_run(&request, "restore the settings");
}

/* These come last, or retention would drop entries on their way in. */
static void load_settings(struct restore *restore, const struct state *state)
{
	int election = PAXLOG_A_SETTING_ELECTION_MS;

	/* At each step the heartbeat must fit within the election timeout. */
	if (le64toh(restore->header.settings[election]) > state->settings[election])
		load_setting(restore, state, election);
	for (int attr = PAXLOG_A_SETTING_HEARTBEAT_MS; attr <= PAXLOG_A_SETTING_MAX; attr++)
		if (attr != PAXLOG_A_SETTING_PREFERRED)
			load_setting(restore, state, attr);
}

static void load_backup(struct restore *restore, const struct state *state)
{
	const struct args *args = restore->args;
	struct paxlog_info info;

	device_open(&restore->device, args, O_RDWR, "restore");
	device_catch_up(&restore->device, args);
	take_header(restore, "Restoring");
	if (!device_info(&restore->device).last &&
	    !(device_info(&restore->device).flags & PAXLOG_INFO_SNAPSHOT))
		number_entries(restore);
	info = device_info(&restore->device);
	compare_entries(restore, &info);

	registry_mark_restoring(args->log, true);
	append_entries(restore, info.last);
	load_snapshot(restore, &info);
	load_settings(restore, state);
	registry_mark_restoring(args->log, false);
	progress_erase();
}

void verb_restore(const struct args *args)
{
	struct restore restore = { .args = args, .path = args->operands[0] };
	struct args init_args = *args;
	struct init init;

	init_args.operands++;
	init_prepare(&init, &init_args);
	restore.hash = must(XXH3_createState());
	restore.file = source_open(restore.path, &restore.size);
	check_backup(&restore);

	if (!args->option[OPT_ELECTION])
		init.election = le32toh(restore.header.election);
	init.origin = restore.header.cluster_id;
	init.format.least_size = label_size_for(restore.entry_bytes, restore.snapshot_size);
	init_converge(&init);
	load_backup(&restore, &init.format.state);

	printf("%srestored to %s, as the new cluster %s; entries: %s\n",
	       restore.changed || init.format.changed ? "" : "unchanged: ", init.format.disk.path,
	       format_cluster_id(init.format.state.cluster_id),
	       format_range(restore.first, restore.last));
	XXH3_freeState(restore.hash);
	fclose(restore.file);
}
