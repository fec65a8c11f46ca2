/* SPDX-License-Identifier: GPL-2.0 */
/* One new cgroup below this process's own, for a command and all that it starts. */
#ifndef PAXLOG_CLI_CGROUP_H
#define PAXLOG_CLI_CGROUP_H

#include "util.h"

/* Returns its open cgroup.kill. It is removed when this process exits. */
int cgroup_create(void);
/* In a child. Says why if it fails. */
bool cgroup_enter(void);
void cgroup_signal(int signal);
/* Gets POLLPRI when cgroup_is_populated() may have changed since it was last called. */
int cgroup_events_fd(void);
bool cgroup_is_populated(void);

#endif
