/* SPDX-License-Identifier: GPL-2.0 */
/* The command line as main.c hands it to a verb. A verb returns when done, or ends the command. */
#ifndef PAXLOG_CLI_VERBS_H
#define PAXLOG_CLI_VERBS_H

#include "paxlog_netlink.h"
#include "util.h"

enum option_id {
	OPT_NODE,
	OPT_ADDRESS,
	OPT_ELECTION,
	OPT_SIZE,
	OPT_LEARNER,
	OPT_WITNESS,
	OPT_ALL,
	OPT_LINES,
	OPT_IF_LAST,
	OPT_PRODUCER,
	OPT_SEQ,
	OPT_SINCE,
	OPT_TOKEN,
	OPT_FROM,
	OPT_COUNT,
	OPT_FOLLOW,
	OPT_STALE,
	OPT_JSON,
	OPT_CHECK,
	OPT_HEALTHY,
	OPT_FORGET,
	OPT_DISARM,
	OPT_DRY_RUN,
	OPT_CONFIRM,
	OPT_FORCE,
	OPT_TIMEOUT,
	OPT_LOG,
	OPT_HELP,
	OPT_VERSION,
	OPTIONS,
};

struct args {
	char log[PAXLOG_LOG_NAME_SIZE];
	char **operands; /* as many as the verb allows, then NULL */
	const char *option[OPTIONS]; /* NULL if absent, and empty for a flag */
	uint32_t timeout_ms; /* 0 if absent */
};

static inline uint32_t timeout_or(const struct args *args, uint32_t default_ms)
{
	return args->timeout_ms ? args->timeout_ms : default_ms;
}

#define WITH(id) (1U << OPT_##id)
#define EVERYWHERE (WITH(LOG) | WITH(HELP) | WITH(VERSION))

struct option_spec {
	const char *name;
	const char *value; /* a placeholder or the choices, or NULL for a flag */
	const char *help;
};

struct verb {
	const char *name; /* one word or two */
	const char *operands; /* placeholders */
	int least, most;
	unsigned int options; /* WITH() each, besides those that go EVERYWHERE */
	void (*run)(const struct args *args);
	const char *help;
};

extern const struct option_spec options[OPTIONS];
/* The default comes first, and the last has no name. */
extern const struct verb verbs[];

void verb_init(const struct args *args);
void verb_join(const struct args *args);
void verb_up(const struct args *args);
void verb_down(const struct args *args);

void verb_peer_add(const struct args *args);
void verb_peer_remove(const struct args *args);
void verb_peer_replace(const struct args *args);
void verb_peer_promote(const struct args *args);
void verb_peer_set(const struct args *args);
void verb_transfer(const struct args *args);
void verb_key_rotate(const struct args *args);

void verb_status(const struct args *args);
void verb_peer_list(const struct args *args);
void verb_wait(const struct args *args);
void verb_monitor(const struct args *args);
void verb_metrics(const struct args *args);

void verb_append(const struct args *args);
void verb_propose(const struct args *args);
void verb_trim(const struct args *args);
void verb_read(const struct args *args);
void verb_snapshot_save(const struct args *args);
void verb_snapshot_load(const struct args *args);

/* Its operands are the rest of the command line, options and all. */
void verb_lock(const struct args *args);
void verb_locks(const struct args *args);
void verb_fence_arm(const struct args *args);
void verb_fence_disarm(const struct args *args);
void verb_fence_pause(const struct args *args);
void verb_fence_resume(const struct args *args);
void verb_fence_node(const struct args *args);
void verb_fence_status(const struct args *args);

void verb_set(const struct args *args);
void verb_get(const struct args *args);
/* NULL past the last. */
const char *setting_key(size_t index);

void verb_verify(const struct args *args);
void verb_inspect(const struct args *args);
void verb_backup(const struct args *args);
void verb_restore(const struct args *args);
void verb_recover(const struct args *args);

#endif
