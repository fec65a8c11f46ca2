// SPDX-License-Identifier: GPL-2.0
/* The verb locks. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "device.h"
#include "output.h"

static void add_json(struct json_object *array, const struct paxlog_lock_info *lock)
{
	struct json_object *object = must(json_object_new_object());

	json_put_string(object, "name", lock->name);
	json_put_string(object, "mode", lock->flags & PAXLOG_LOCK_SHARED ? "shared" : "exclusive");
	json_put_bool(object, "held", !(lock->flags & PAXLOG_LOCK_QUEUED));
	json_put_string(object, "node", lock->node);
	json_put_number(object, "pid", lock->pid);
	json_put_number(object, "token", lock->token);
	json_append(array, object);
}

static void add_row(struct libscols_table *table, const struct paxlog_lock_info *lock)
{
	table_add_row(table, (const char *[]){
				     printable(lock->name),
				     lock->flags & PAXLOG_LOCK_SHARED ? "shared" : "exclusive",
				     lock->flags & PAXLOG_LOCK_QUEUED ? "waiting" : "held",
				     printable(lock->node),
				     text("%" PRIu32, lock->pid),
				     text("%" PRIu64, (uint64_t)lock->token),
			     });
}

void verb_locks(const struct args *args)
{
	static const char *const headings[] = { "NAME", "MODE",	 "STATE", "NODE",
						"PID",	"TOKEN", nullptr };
	struct json_object *array = args->option[OPT_JSON] ? must(json_object_new_array()) :
							     nullptr;
	struct libscols_table *table = array ? nullptr : table_create(headings);
	static struct paxlog_lock_info locks[256];
	struct device device;
	uint64_t after = 0;
	int count;

	device_open(&device, args, O_RDONLY, "list the locks");
	device_catch_up(&device, args);
	while ((count = paxlog_lock_list(device.fd, after, locks, ARRAY_SIZE(locks))) > 0) {
		for (int i = 0; i < count; i++) {
			if (array)
				add_json(array, &locks[i]);
			else
				add_row(table, &locks[i]);
		}
		after = locks[count - 1].token;
		forget_texts();
	}
	device_check(&device, count);
	if (array)
		json_print(array);
	else
		table_print(table);
}
