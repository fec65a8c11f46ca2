/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that init, join, up and down share. Each can be repeated after an interruption. */
#ifndef PAXLOG_CLI_ATTACH_H
#define PAXLOG_CLI_ATTACH_H

#include "disk.h"
#include "registry.h"
#include "state.h"

/*
 * Finds the disk with this @name, or else the one that the log is up on, or else the registered
 * one under whatever name it now has. Ends the command if there is none.
 */
void attach_choose(struct disk *disk, const char *log, const char *name);
/* Gives the registered disk time to appear. */
void attach_await_disk(const char *log, uint32_t timeout_ms);
/* Fetches @state if the log is up. Ends the command if it is up on another disk. */
bool attach_is_up(struct state *state, const char *log, const struct disk *disk);
/* Sends an UP request with a claimed disk, and releases the disk. */
void attach_send(struct request *request, struct disk *disk, const char *action);
/* The same, for a disk that already holds the log. */
void attach_open(const char *log, struct disk *disk);
/*
 * Waits until the log runs, then registers it and puts its device in /dev. Fetches @state.
 * Returns false if there was nothing to do.
 */
bool attach_finish(struct state *state, const char *log, const struct disk *disk);
/* Fetches @state, or ends the command if the log has stopped. */
void attach_poll(struct state *state, const char *log);
/* The same, until the log runs. */
void attach_await(struct state *state, const char *log);
/* The same, for the moment that a lone voter takes to elect itself. */
void attach_await_leader(struct state *state, const char *log);
/* Returns false if the log was not up. */
bool detach(const char *log, bool force);

#endif
