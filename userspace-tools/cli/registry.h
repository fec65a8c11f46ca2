/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which logs this machine has. /etc/paxlog/LOG.conf says only where to find the device: the
 * identity, key, members and settings are on the device itself.
 */
#ifndef PAXLOG_CLI_REGISTRY_H
#define PAXLOG_CLI_REGISTRY_H

#include "util.h"

/* Strings, here and below, last as text()'s do. */
struct registration {
	const char *device; /* where it was last seen */
	uint64_t id; /* the member's, by which a renamed disk is found */
};

bool registry_has(const char *log);
/* Returns false if the log is not registered. */
bool registry_read(const char *log, struct registration *registration);
/* Durable and atomic. Returns false if it was already so. */
bool registry_write(const char *log, const struct registration *registration);
void registry_remove(const char *log);
/* A symbolic link to the watchdog, if the log is to be armed. */
const char *registry_watchdog_link(const char *log);
/* A durable note that the log holds only part of a backup. */
void registry_mark_restoring(const char *log, bool restoring);
bool registry_is_restoring(const char *log);
/* The registered logs' names, then NULL. Free the array. */
const char **registry_list(void);

/* The start of a command for @log, to put in a remedy. */
const char *command_for(const char *log);
/* What to say of a log that is not up. */
const char *registry_explain_down(const char *log);

#endif
