/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PAXLOG_CLI_INSPECT_H
#define PAXLOG_CLI_INSPECT_H

#include "state.h"

/* For a log that is down: the cluster, names, position and damage that its device shows. */
void inspect_state(struct state *state, const char *path);

#endif
