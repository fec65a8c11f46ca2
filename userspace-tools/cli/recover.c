// SPDX-License-Identifier: GPL-2.0
/* The verb recover. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "attach.h"
#include "device.h"
#include "guard.h"
#include "inspect.h"
#include "output.h"
#include "value.h"

#define PROBE_MS 1000

/* A status can be out of date by an election timeout; a barrier cannot. */
static bool has_quorum(const struct state *state)
{
	struct device device = { paxlog_open(state->log, O_RDONLY), state->log, "recover" };
	int err;

	if (state->phase != PAXLOG_NL_PHASE_RUNNING)
		return false;
	device_check(&device, device.fd);
	device_check(&device, paxlog_set_timeout(device.fd, PROBE_MS));
	err = paxlog_barrier(device.fd, nullptr);
	close(device.fd);
	if (err != -EHOSTUNREACH)
		device_check(&device, err);
	return !err;
}

static void print_plan(const struct state *state, const struct disk *disk)
{
	print_field("cluster", "%s", format_cluster_id(state->cluster_id));
	print_field("keeps", "%s, on %s", printable(state->self.name), disk->path);
	print_entries(state->first, state->last, state->used, state->capacity);
	print_field("position", "term %" PRIu64 ", index %" PRIu64 "%s", state->term,
		    state->last_index,
		    state->last_index > state->commit_index ?
			    "; also keeps what it does not know to be committed" :
			    "");
	if (state->journal_damaged || state->damage_count)
		print_field("damage", "this copy has lost data; prefer another, if there is one");
	for (size_t i = 0; i < state->peer_count; i++)
		print_field("drops", "%s at %s%s", printable(state->peers[i].name),
			    format_address(&state->peers[i].address),
			    state->peers[i].connected ? ", which is still up: compare its copy" :
							"");
}

static void check_plan(const struct args *args, const struct state *state, bool is_up)
{
	const char *given = args->option[OPT_CONFIRM], *command = command_for(args->log);

	if (given && strcasecmp(trimmed(given), format_cluster_id(state->cluster_id)) != 0)
		die("cannot recover: '%s' is not this cluster's id, %s; see '%s recover --dry-run'",
		    given, "which each recovery changes", command);
	if (state->self.duty == PAXLOG_NL_DUTY_WITNESS)
		die("cannot recover: a witness holds no entries; use a full member, or 'restore'");
	if (is_up && has_quorum(state))
		die("cannot recover: the cluster has a quorum; drop lost members with '%s %s'",
		    command, "peer remove NAME");
}

static void restart_alone(const char *log, struct disk *disk)
{
	struct request request;
	struct state state;

	detach(log, true);
	disk_claim(disk);
	request_start(&request, PAXLOG_CMD_UP, log, 0);
	mnl_attr_put_u32(request.message, PAXLOG_A_MODE, PAXLOG_NL_MODE_RECOVER);
	attach_send(&request, disk, text("recover log '%s' from %s", log, disk->path));
	attach_finish(&state, log, disk);
	attach_await_leader(&state, log);
	printf("recovered %s, as the only member of the new cluster %s; entries: %s\n",
	       guard_path(log), format_cluster_id(state.cluster_id),
	       format_range(state.first, state.last));
}

void verb_recover(const struct args *args)
{
	struct state state;
	struct disk disk;
	bool is_up;

	if (!args->option[OPT_CONFIRM] && !args->option[OPT_DRY_RUN])
		die_usage("recover drops every other member; look with --dry-run, then give %s",
			  "--confirm CLUSTER-ID");
	attach_choose(&disk, args->log, args->operands[0]);
	is_up = attach_is_up(&state, args->log, &disk);
	if (!is_up)
		inspect_state(&state, disk.path);
	check_plan(args, &state, is_up);
	print_plan(&state, &disk);
	if (args->option[OPT_DRY_RUN])
		printf("\nNothing was changed. Entries that only the others hold would be lost.\n"
		       "To go ahead: %s recover%s --confirm %s\n",
		       command_for(args->log), args->operands[0] ? text(" %s", disk.path) : "",
		       format_cluster_id(state.cluster_id));
	else
		restart_alone(args->log, &disk);
}
