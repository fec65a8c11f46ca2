/* SPDX-License-Identifier: GPL-2.0 */
/* Arming that lasts across boots. Both do nothing for a log that was never armed. */
#ifndef PAXLOG_CLI_FENCE_H
#define PAXLOG_CLI_FENCE_H

/* Once the log is up. */
void fence_restore(const char *log);
/* Disarms until the log is next brought up. */
void fence_suspend(const char *log);

#endif
