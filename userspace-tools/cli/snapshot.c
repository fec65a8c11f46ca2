// SPDX-License-Identifier: GPL-2.0
/* The verbs snapshot save and snapshot load. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "device.h"
#include "file.h"
#include "value.h"

static char buffer[4 * PAXLOG_ENTRY_MAX];

void verb_snapshot_save(const struct args *args)
{
	uint64_t through = parse_number("entry number", args->operands[0], 0), done = 0, total;
	const char *path = args->operands[1];
	struct device device;
	size_t size;
	FILE *file;

	device_open(&device, args, O_WRONLY, text("save a snapshot through %" PRIu64, through));
	file = source_open(path, &total);
	device_check(&device, paxlog_snapshot_begin(device.fd, through, total));
	while ((size = read_fully(fileno(file), buffer, sizeof(buffer), path))) {
		done += size;
		if (done > total)
			break;
		device_check(&device, paxlog_snapshot_write(device.fd, buffer, size));
		progress_show("Saving", done, total);
	}
	if (done != total)
		die("cannot %s: %s changed size meanwhile; save a copy that stays still",
		    device.action, path);
	device_check(&device, paxlog_snapshot_commit(device.fd));
	progress_erase();
	fclose(file);
}

void verb_snapshot_load(const struct args *args)
{
	struct paxlog_snapshot_info info;
	struct device device;
	uint64_t done = 0;
	struct target target;
	ssize_t result;

	device_open(&device, args, O_RDONLY, "load the snapshot");
	device_catch_up(&device, args);
	result = paxlog_snapshot_open(device.fd, &info);
	if (result == -ENOENT)
		die("log '%s' has no snapshot; 'snapshot save' stores one", args->log);
	device_check(&device, result);

	target_open(&target, args->operands[0]);
	while ((result = paxlog_snapshot_read(device.fd, buffer, sizeof(buffer))) > 0) {
		target_write(&target, buffer, result);
		done += result;
		progress_show("Loading", done, info.size);
	}
	if (result == -EPIPE)
		die("cannot %s: a newer one replaced it meanwhile; try again", device.action);
	device_check(&device, result);
	target_close(&target);
	progress_erase();
	printf("%" PRIu64 "\n", (uint64_t)info.through);
}
