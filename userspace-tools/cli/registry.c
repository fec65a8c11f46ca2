// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guard.h"
#include "paxlog_netlink.h"
#include "registry.h"
#include "value.h"

#define REGISTRY "/etc/paxlog"
#define SUFFIX ".conf"
#define TMPFILES "/etc/tmpfiles.d"

static const char *registry_path(const char *log)
{
	return text(REGISTRY "/%s" SUFFIX, log);
}

static const char *tmpfiles_path(const char *log)
{
	return text(TMPFILES "/paxlog-%s.conf", log);
}

static const char *restoring_path(const char *log)
{
	return text(REGISTRY "/%s.restoring", log);
}

bool registry_has(const char *log)
{
	return !access(registry_path(log), F_OK);
}

static void read_setting(const char *line, struct registration *registration)
{
	size_t key_size = strcspn(line, "=");
	const char *key = trimmed(text("%.*s", (int)key_size, line));

	if (!line[key_size])
		return;
	if (!strcasecmp(key, "device"))
		registration->device = trimmed(line + key_size + 1);
	else if (!strcasecmp(key, "id"))
		registration->id = strtoull(line + key_size + 1, nullptr, 16);
}

/* Returns false if there is no file. Whatever the file lacks stays 0. */
static bool read_settings(const char *path, struct registration *registration)
{
	FILE *file = fopen(path, "re");
	char *line = nullptr;
	size_t size = 0;

	*registration = (struct registration){ 0 };
	if (!file && errno == ENOENT)
		return false;
	if (!file)
		die("cannot read %s: %m", path);
	while (getline(&line, &size, file) > 0)
		read_setting(line, registration);
	free(line);
	fclose(file);
	return true;
}

bool registry_read(const char *log, struct registration *registration)
{
	if (!read_settings(registry_path(log), registration))
		return false;
	if (!registration->device || !registration->id)
		die("%s lacks device= or id=; write it anew with '%s up DEVICE'",
		    registry_path(log), command_for(log));
	return true;
}

static void write_file(const char *path, const char *content)
{
	const char *draft = text("%s.%d", path, getpid());
	int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0 || dprintf(fd, "%s", content) < 0 || fsync(fd) || close(fd) ||
	    rename(draft, path)) {
		const char *why = text("%m");

		unlink(draft);
		die("cannot write %s: %s; mend that and repeat the command, %s", path, why,
		    "or the log will not come up at boot");
	}
	sync_parent(path);
}

bool registry_write(const char *log, const struct registration *registration)
{
	const char *path = registry_path(log);
	struct registration old;

	/* Early in boot, and even with the module and this command gone, systemd sets the guard. */
	if (!access(TMPFILES, F_OK) && access(tmpfiles_path(log), F_OK))
		write_file(tmpfiles_path(log), guard_tmpfiles_entry(log));

	read_settings(path, &old);
	if (old.device && !strcmp(old.device, registration->device) && old.id == registration->id)
		return false;
	if (!mkdir(REGISTRY, 0755))
		sync_parent(REGISTRY);
	write_file(path, text("# Written by paxlog(8).\ndevice=%s\nid=%016" PRIx64 "\n",
			      registration->device, registration->id));
	return true;
}

static void remove_file(const char *path)
{
	if (!unlink(path))
		sync_parent(path);
	else if (errno != ENOENT)
		die("cannot remove %s: %m", path);
}

const char *registry_watchdog_link(const char *log)
{
	return text(REGISTRY "/%s.watchdog", log);
}

void registry_remove(const char *log)
{
	remove_file(registry_watchdog_link(log));
	remove_file(restoring_path(log));
	remove_file(tmpfiles_path(log));
	remove_file(registry_path(log));
}

void registry_mark_restoring(const char *log, bool restoring)
{
	if (restoring)
		write_file(restoring_path(log), "");
	else
		remove_file(restoring_path(log));
}

bool registry_is_restoring(const char *log)
{
	return !access(restoring_path(log), F_OK);
}

const char **registry_list(void)
{
	glob_t found = { 0 };
	const char **logs;
	size_t count = 0;

	glob(registry_path("*"), 0, nullptr, &found);
	logs = must(calloc(found.gl_pathc + 1, sizeof(*logs)));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *file = basename(found.gl_pathv[i]);
		const char *log = text("%.*s", (int)(strlen(file) - strlen(SUFFIX)), file);

		if (name_is_valid(log, PAXLOG_LOG_NAME_SIZE))
			logs[count++] = log;
	}
	globfree(&found);
	return logs;
}

const char *command_for(const char *log)
{
	return strcmp(log, PAXLOG_LOG_DEFAULT) ? text("paxlog -L %s", log) : "paxlog";
}

const char *registry_explain_down(const char *log)
{
	const char **logs, *names = "";

	if (registry_has(log))
		return text("log '%s' is down; start it with '%s up'", log, command_for(log));
	logs = registry_list();
	for (const char **other = logs; *other; other++)
		names = list_with(names, *other);
	free(logs);
	if (*names)
		return text("there is no log '%s' here; choose with -L among: %s", log, names);
	return text("there is no log '%s' here; make one with '%s init' or '%s join'", log,
		    command_for(log), command_for(log));
}
