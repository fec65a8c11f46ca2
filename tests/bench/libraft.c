// SPDX-License-Identifier: GPL-2.0
/*
 * Drives libraft at its best: a process a node, and the load applied from the leader's own event
 * loop, with no client thread or socket in between. It takes no snapshots and holds no elections
 * once it has a leader. The targets are empty directories.
 */
#include <err.h>
#include <limits.h>
#include <raft.h>
#include <raft/uv.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loadgen.h"

#define NEVER_MS 600000
#define CATCH_UP_NS 60000000000ULL

struct request {
	struct raft_apply apply;
	uint64_t start_ns;
};

static const char *const addresses[NODES] = { "127.0.0.1:9001", "127.0.0.1:9002",
					      "127.0.0.1:9003" };

/* Entries that each node has applied, in memory that the processes share. */
static _Atomic uint64_t *applied;
static pid_t followers[NODES];
static struct raft raft;
static unsigned int in_flight;

static void check(int ret, const char *what)
{
	if (ret)
		errx(1, "%s: %s (%s)", what, raft_strerror(ret), raft_errmsg(&raft));
}

static int count_entry(struct raft_fsm *fsm, const struct raft_buffer *entry, void **result)
{
	applied[raft.id - 1]++;
	return 0;
}

static void start_node(unsigned int node, const char *directory)
{
	static struct raft_fsm fsm = { .version = 1, .apply = count_entry };
	static struct raft_uv_transport transport;
	struct raft_configuration members;
	static struct raft_io io;

	check(raft_uv_tcp_init(&transport, uv_default_loop()), "raft_uv_tcp_init");
	check(raft_uv_init(&io, uv_default_loop(), directory, &transport), "raft_uv_init");
	check(raft_init(&raft, &io, &fsm, node + 1, addresses[node]), "raft_init");
	raft_configuration_init(&members);
	for (unsigned int i = 0; i < NODES; i++)
		check(raft_configuration_add(&members, i + 1, addresses[i], RAFT_VOTER), "add");
	check(raft_bootstrap(&raft, &members), "raft_bootstrap");
	raft_configuration_close(&members);
	raft_set_snapshot_threshold(&raft, UINT_MAX);
	if (node)
		raft_set_election_timeout(&raft, NEVER_MS);
	check(raft_start(&raft), "raft_start");
}

static void stop_followers(void)
{
	for (unsigned int node = 1; node < NODES; node++) {
		kill(followers[node], SIGKILL);
		waitpid(followers[node], NULL, 0);
	}
}

static void start_followers(char **directories)
{
	for (unsigned int node = 1; node < NODES; node++) {
		followers[node] = fork();
		if (followers[node] < 0)
			err(1, "fork");
		if (followers[node])
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		start_node(node, directories[node]);
		uv_run(uv_default_loop(), UV_RUN_DEFAULT);
		errx(1, "a follower's event loop ended");
	}
	atexit(stop_followers);
}

static void acknowledged(struct raft_apply *apply, int status, void *result)
{
	struct request *request = apply->data;

	check(status, "append");
	meter_record(request->start_ns);
	free(request);
	in_flight--;
}

/* libraft takes the entry's memory over. */
static void append(size_t bytes)
{
	struct request *request = allocate(1, sizeof(*request));
	struct raft_buffer entry = { raft_malloc(bytes), bytes };

	if (!entry.base)
		err(1, "raft_malloc");
	memset(entry.base, 'x', bytes);
	request->apply.data = request;
	request->start_ns = now_ns();
	check(raft_apply(&raft, &request->apply, &entry, 1, acknowledged), "raft_apply");
	in_flight++;
}

static void libraft_run(const struct load *load, char **targets)
{
	applied = mmap(NULL, NODES * sizeof(*applied), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (applied == MAP_FAILED)
		err(1, "mmap");
	signal(SIGPIPE, SIG_IGN);
	start_followers(targets);
	start_node(0, targets[0]);
	while (raft_state(&raft) != RAFT_LEADER)
		uv_run(uv_default_loop(), UV_RUN_ONCE);
	raft_set_election_timeout(&raft, NEVER_MS);

	meter_start(load);
	while (in_flight || meter_running()) {
		while (in_flight < load->depth && meter_running())
			append(load->entry_bytes);
		uv_run(uv_default_loop(), UV_RUN_ONCE);
	}
}

/* Followers learn of the last commits from a heartbeat. */
static uint64_t libraft_count(const struct load *load, char **targets, unsigned int node)
{
	uint64_t deadline_ns = now_ns() + CATCH_UP_NS;

	while (applied[node] < meter_acknowledged() && now_ns() < deadline_ns)
		uv_run(uv_default_loop(), UV_RUN_ONCE);
	return applied[node];
}

const struct system libraft_system = { "libraft", libraft_run, libraft_count };
