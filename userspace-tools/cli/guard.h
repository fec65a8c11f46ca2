/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The name of a log in /dev. If it were ever missing, "echo x > /dev/paxlog" would make a regular
 * file and succeed. So while a registered log is down, the name holds a guard: a device node that
 * fails to open with ENODEV. rename() swaps the guard and the real node, so there is no moment
 * without either; devtmpfs neither replaces nor removes a node that it did not make.
 */
#ifndef PAXLOG_CLI_GUARD_H
#define PAXLOG_CLI_GUARD_H

#include "util.h"

/* Strings last as text()'s do. */
const char *guard_path(const char *log);
const char *guard_tmpfiles_entry(const char *log);

void guard_set(const char *log);
/* Puts the real node in place, if the module has a device for the log. Returns true if it did. */
bool guard_lift(const char *log);
/* Whether the module has a device for the log, and the name in /dev does not lead to it. */
bool guard_hides_device(const char *log);
/* Leaves the name unused. */
void guard_remove(const char *log);

#endif
