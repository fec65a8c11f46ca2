/* SPDX-License-Identifier: GPL-2.0 */
/* What the agents share. Their callers log stderr, and each failure exits with 1. */
#ifndef PAXLOG_AGENT_H
#define PAXLOG_AGENT_H

#include "libpaxlog.h"
#include "util.h"

/* These end the agent if they fail. */
void agent_check_log(const char *log);
int agent_open(const char *log);

/* @err is a negative errno from a log's device. */
const char *agent_explain(int err);

#endif
