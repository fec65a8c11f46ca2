/* SPDX-License-Identifier: GPL-2.0 */
/* A log's device, for the verbs that use it as any application does. */
#ifndef PAXLOG_CLI_DEVICE_H
#define PAXLOG_CLI_DEVICE_H

#include "libpaxlog.h"
#include "verbs.h"

struct device {
	int fd;
	const char *log;
	const char *action; /* for "cannot @action: ..." */
};

/* Applies --timeout. */
void device_open(struct device *device, const struct args *args, int flags, const char *action);
const char *device_explain(const struct device *device, int error);
/* If a library call's @result is an error, ends the command with the exit status that fits. */
void device_check(const struct device *device, ssize_t result);
/* Takes the barrier, unless --stale was given. */
void device_catch_up(const struct device *device, const struct args *args);
struct paxlog_info device_info(const struct device *device);

#endif
