// SPDX-License-Identifier: GPL-2.0
/*
 * Drives libraft at its best: a process a node, and the load applied from the leader's own event
 * loop, with no client thread or socket in between. It takes no snapshots and holds no elections
 * once it has a leader. The targets are an empty directory, this node's address, and every node's.
 */
#include <err.h>
#include <limits.h>
#include <raft.h>
#include <raft/uv.h>
#include <stdlib.h>
#include <string.h>

#include "loadgen.h"

#define NEVER_MS 600000
#define FIRST_ELECTION_MS 300
#define CATCH_UP_NS (60 * NS_PER_S)

struct request {
	struct raft_apply apply;
	uint64_t start_ns;
};

static struct raft raft;
static uint64_t applied;
static unsigned int in_flight;

static void check(int ret, const char *what)
{
	if (ret)
		errx(1, "%s: %s (%s)", what, raft_strerror(ret), raft_errmsg(&raft));
}

static int count_entry(struct raft_fsm *fsm, const struct raft_buffer *entry, void **result)
{
	applied++;
	return 0;
}

static void start_node(char **targets, unsigned int election_ms)
{
	static struct raft_fsm fsm = { .version = 1, .apply = count_entry };
	static struct raft_uv_transport transport;
	struct raft_configuration members;
	static struct raft_io io;
	raft_id id = 0;

	raft_configuration_init(&members);
	for (raft_id i = 1; targets[1] && targets[i + 1]; i++) {
		check(raft_configuration_add(&members, i, targets[i + 1], RAFT_VOTER), "add");
		if (!strcmp(targets[1], targets[i + 1]))
			id = i;
	}
	if (!id)
		errx(2, "this node's address must come first, and again among the members");
	check(raft_uv_tcp_init(&transport, uv_default_loop()), "raft_uv_tcp_init");
	check(raft_uv_init(&io, uv_default_loop(), targets[0], &transport), "raft_uv_init");
	check(raft_init(&raft, &io, &fsm, id, targets[1]), "raft_init");
	check(raft_bootstrap(&raft, &members), "raft_bootstrap");
	raft_configuration_close(&members);
	raft_set_snapshot_threshold(&raft, UINT_MAX);
	raft_set_election_timeout(&raft, election_ms);
	check(raft_start(&raft), "raft_start");
}

static void job_follow(char **targets)
{
	start_node(targets, NEVER_MS);
	say_ready();
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);
	errx(1, "a follower's event loop ended");
}

/* For a batch, libraft calls this once its first entry is committed. */
static void acknowledged(struct raft_apply *apply, int status, void *result)
{
	struct request *request = apply->data;

	check(status, "append");
	meter_record(request->start_ns, now_ns());
	free(request);
	in_flight--;
}

/* libraft takes the entries' memory over. */
static void append(struct raft_buffer *entries)
{
	struct request *request = allocate(1, sizeof(*request));

	for (unsigned int i = 0; i < load.batch; i++) {
		entries[i] =
			(struct raft_buffer){ raft_malloc(load.entry_bytes), load.entry_bytes };
		if (!entries[i].base)
			err(1, "raft_malloc");
		memcpy(entries[i].base, load.entry, load.entry_bytes);
	}
	request->apply.data = request;
	request->start_ns = now_ns();
	check(raft_apply(&raft, &request->apply, entries, load.batch, acknowledged), "raft_apply");
	in_flight++;
}

static void wait_for_every_node(void)
{
	uint64_t deadline_ns = now_ns() + CATCH_UP_NS;

	for (unsigned int i = 0; i < raft.configuration.n; i++) {
		while (raft.leader_state.progress[i].match_index < raft_last_index(&raft) &&
		       raft.configuration.servers[i].id != raft.id) {
			uv_run(uv_default_loop(), UV_RUN_ONCE);
			if (now_ns() > deadline_ns || raft_state(&raft) != RAFT_LEADER)
				errx(1, "%s did not catch up",
				     raft.configuration.servers[i].address);
		}
	}
}

static void job_append(char **targets)
{
	struct raft_buffer *entries = allocate(load.batch, sizeof(*entries));

	start_node(targets, FIRST_ELECTION_MS);
	while (raft_state(&raft) != RAFT_LEADER)
		uv_run(uv_default_loop(), UV_RUN_ONCE);
	raft_set_election_timeout(&raft, NEVER_MS);

	meter_start();
	while (in_flight || meter_running()) {
		while (in_flight < load.depth && meter_running())
			append(entries);
		uv_run(uv_default_loop(), UV_RUN_ONCE);
	}
	wait_for_every_node();
	check_count(targets[1], applied, meter_answered() * load.batch);
}

const struct job libraft_jobs[] = {
	{ "follow", job_follow, "DIRECTORY HOST:PORT MEMBER...: is a follower" },
	{ "append", job_append, "DIRECTORY HOST:PORT MEMBER...: is the leader, and appends" },
	{},
};
