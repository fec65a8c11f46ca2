// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fence.h"
#include "format.h"
#include "guard.h"
#include "signature.h"
#include "value.h"

#define FILE_DIRECTORY "/var/lib/paxlog"
#define FILE_SIZE (1ULL << 30)

static uint64_t parse_size_option(const struct args *args)
{
	const char *input = args->option[OPT_SIZE];
	uint64_t size = input ? parse_size("--size", input) : 0;

	if (input && size < PAXLOG_DEVICE_MIN)
		die_usage("bad --size '%s': a log needs at least %s", input,
			  format_size(PAXLOG_DEVICE_MIN));
	return size;
}

static void remove_unused_directory(void)
{
	rmdir(FILE_DIRECTORY);
}

static void choose_disk(struct disk *disk, const struct args *args)
{
	const char *path = text(FILE_DIRECTORY "/%s.img", args->log);
	struct registration registration;

	if (args->operands[0]) {
		disk_identify(disk, args->operands[0]);
		return;
	}
	if (!mkdir(FILE_DIRECTORY, 0700)) {
		atexit(remove_unused_directory);
		sync_parent(FILE_DIRECTORY);
	} else if (errno != EEXIST) {
		die("cannot create " FILE_DIRECTORY ": %m; run it as root, or give a DEVICE");
	}
	disk_identify(disk, path);
	if (registry_read(args->log, &registration) && strcmp(registration.device, disk->path) != 0)
		die("log '%s' is kept on %s; give that or another DEVICE, or run '%s up'",
		    args->log, registration.device, command_for(args->log));
}

static void confirm_running(struct format *format)
{
	const struct state *state = &format->state;
	struct label label = {
		.serial = state->self.serial,
		.election = state->election,
		.address = state->self.address,
		.has_peers = state->peer_count,
	};
	const char *difference;

	memcpy(label.cluster_id, state->cluster_id, sizeof(label.cluster_id));
	memcpy(label.name, state->self.name, sizeof(label.name));
	difference = format->differs(format, &label);
	if (difference)
		die("%s is in use by log '%s', and %s; to start afresh, run '%s down' first",
		    format->disk.path, state->log, difference, command_for(state->log));
}

static bool is_registered(const char *log, const struct label *label)
{
	struct registration registration;

	return registry_read(log, &registration) && registration.id == label->id;
}

[[noreturn]] static void die_occupied(const struct disk *disk, const char *content)
{
	die("%s holds %s; choose another device, or erase it with --force", disk->path, content);
}

/* Returns true to keep the member that the disk holds, and false if it may be erased. */
static bool keeps_member(const struct format *format, const struct label *label)
{
	bool force = format->args->option[OPT_FORCE];
	const char *difference;

	/* If it is this log's own disk, the module refuses it, and says to upgrade. */
	if (label->later && is_registered(format->args->log, label))
		return true;
	if (label->later && !force)
		die_occupied(&format->disk, "a log that needs a newer paxlog");
	if (label->later)
		return false;

	difference = format->differs(format, label);
	if (format->supersedes && format->supersedes(format, label))
		return false;
	if (force)
		return !difference && !label->retired &&
		       (!format->restartable || is_registered(format->args->log, label));
	if (difference)
		die_occupied(&format->disk, text("a log, and %s", difference));
	return true;
}

static uint64_t settle_size(const struct format *format, uint64_t size)
{
	uint64_t file_size = format->file_size ? format->file_size : FILE_SIZE;
	const struct disk *disk = &format->disk;

	if (file_size < format->least_size)
		file_size = format->least_size;
	if (disk->is_file && !size)
		return disk->size >= PAXLOG_DEVICE_MIN ? disk->size : file_size;
	if (!disk->is_file && disk->size < (size ? size : PAXLOG_DEVICE_MIN))
		die("%s has only %s, and %s; choose a larger device", disk->path,
		    format_rough_size(disk->size),
		    size ? text("--size is %s", format_size(size)) :
			   text("a log needs %s", format_size(PAXLOG_DEVICE_MIN)));
	return size ? size : disk->size;
}

/* The module owns the disk while the log is up, so it lets go for a moment. */
static void wipe_leftovers(struct format *format, const struct signatures *signatures)
{
	const char *log = format->args->log;

	detach(log, true);
	disk_claim(&format->disk);
	signatures_wipe(signatures, &format->disk);
	attach_open(log, &format->disk);
}

static void format_disk(struct format *format, uint64_t size, bool holds_log)
{
	const struct args *args = format->args;
	struct disk *disk = &format->disk;
	struct signatures signatures;
	struct request request;
	const char *action;

	request_start(&request, PAXLOG_CMD_UP, args->log, args->timeout_ms);
	action = format->describe(format, &request);
	signatures_find(&signatures, disk);
	if (signatures.description && !holds_log && !args->option[OPT_FORCE])
		die_occupied(disk, signatures.description);
	size = settle_size(format, size);
	if (size < format->least_size)
		die("the backup needs %s, not %s; choose a larger device or --size",
		    format_size(format->least_size), format_rough_size(size));
	mnl_attr_put_u64(request.message, PAXLOG_A_SIZE, size);
	netlink_load();
	if (disk->is_file)
		disk_provide(disk, size);
	attach_send(&request, disk, action);
	format->formatted = true;
	registry_mark_restoring(args->log, false);

	if (disk->is_file && chmod(disk->path, 0600))
		note("cannot make %s private, and it holds the cluster's key: %m", disk->path);
	attach_finish(&format->state, args->log, disk);
	if (signatures_remain(&signatures, disk))
		wipe_leftovers(format, &signatures);
	free(signatures.found);
}

static void attach_or_format(struct format *format, uint64_t size)
{
	struct disk *disk = &format->disk;
	enum label_kind kind = LABEL_NONE;
	struct label label;

	disk_claim(disk);
	if (disk->size)
		kind = label_read(disk->path, &label);
	if (kind == LABEL_UNREADABLE)
		die("cannot read %s: %m", disk->path);
	if (kind == LABEL_UNUSABLE && !format->args->option[OPT_FORCE])
		die_occupied(disk, "a log that is damaged");
	if (kind == LABEL_VALID && keeps_member(format, &label))
		attach_open(format->args->log, disk);
	else
		format_disk(format, size, kind != LABEL_NONE);
}

void format_converge(struct format *format)
{
	uint64_t size = parse_size_option(format->args);
	const char *log = format->args->log;

	choose_disk(&format->disk, format->args);
	if (attach_is_up(&format->state, log, &format->disk)) {
		attach_await(&format->state, log);
		confirm_running(format);
	} else {
		if (registry_has(log))
			guard_set(log);
		attach_or_format(format, size);
		format->changed = true;
	}
	format->changed |= attach_finish(&format->state, log, &format->disk);
	if (!format->formatted)
		fence_restore(log);
}

void format_report(const struct format *format)
{
	const struct member *self = &format->state.self;

	printf("%s%s is up on %s, as %s at %s%s\n",
	       format->changed ? "" : "unchanged: ", guard_path(format->args->log),
	       format->disk.path, self->name, format_address(&self->address),
	       format->changed && !format->formatted ? ", with the entries that it had" : "");
}
