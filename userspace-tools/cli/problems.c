// SPDX-License-Identifier: GPL-2.0
/* Turns a status into what is wrong and what to do, for someone who has just been paged. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "guard.h"
#include "registry.h"
#include "state.h"
#include "value.h"

#define add(problems, ...) add_text(problems, text(__VA_ARGS__))

static void add_text(struct problems *problems, const char *problem)
{
	if (problems->count < ARRAY_SIZE(problems->text))
		problems->text[problems->count++] = problem;
}

static void find_in_phase(struct problems *problems, const struct state *state)
{
	const char *command = command_for(state->log);

	if (state->stop_errno == EIO)
		add(problems, "stopped on %s: %s; '%s down' and 'up' try again, %s", state->device,
		    state->stop_reason, command,
		    text("and 'peer replace %s' on another node starts afresh", state->self.name));
	else if (state->stop_errno == ENODEV)
		add(problems, "this node is no longer a member: %s; run '%s down --forget'",
		    state->stop_reason, command);
	else if (state->stop_errno)
		add(problems, "the log has stopped: %s; see dmesg, then run '%s down' and '%s up'",
		    state->stop_reason, command, command);
	else if (state->phase == PAXLOG_NL_PHASE_ASKING)
		add(problems, "the cluster has not yet answered the join token; %s",
		    "check that its members are up and can be reached");
	else if (state->phase == PAXLOG_NL_PHASE_LOADING)
		add(problems, "the log is still loading %s; wait for it", state->device);
	else
		add(problems, "the log is going down; '%s up' starts it again", command);
}

static void find_in_quorum(struct problems *problems, const struct state *state)
{
	unsigned int voters = state->self.voter, reached = voters;
	bool witness = state->self.duty == PAXLOG_NL_DUTY_WITNESS;

	for (size_t i = 0; i < state->peer_count; i++) {
		voters += state->peers[i].voter;
		reached += state->peers[i].voter && state->peers[i].connected;
		witness |= state->peers[i].duty == PAXLOG_NL_DUTY_WITNESS;
	}
	if (state->quorum && *state->leader)
		return;
	if (reached > voters / 2 && witness && reached < voters)
		add(problems,
		    "no leader: the witness backs only a voter with the newest entries; %s",
		    "bring the missing voter back, or if it is lost for good see 'recover'");
	else if (reached > voters / 2)
		add(problems, "no quorum has chosen a leader yet; %s",
		    "if this lasts, look at the status of the other nodes");
	else
		add(problems, "no quorum: %u of %u voters can be reached and %u are needed, %s",
		    reached, voters, voters / 2 + 1,
		    "so nothing commits; bring the others back, or else see 'recover'");
}

static void find_in_disk(struct problems *problems, const struct state *state)
{
	const char *command = command_for(state->log);

	if (state->journal_damaged)
		add(problems, "%s lost acknowledged data to damage; %s", state->device,
		    "bring the other members up, so that one can supply it");
	for (size_t i = 0; i < state->damage_count; i++)
		add(problems,
		    "entries %" PRIu64 " to %" PRIu64 " are damaged and %s '%s verify', %s",
		    state->damage[i].first, state->damage[i].last,
		    "no peer has supplied them; bring all members up and run", command,
		    "or trim past them");
	if (state->full)
		add(problems, "the log is full (%s); run '%s trim N', or set %s",
		    format_rough_size(state->capacity), command,
		    state->capacity < state->capacity_max ? "a larger capacity or retention" :
							    "retention");
}

static void find_in_node(struct problems *problems, const struct state *state)
{
	const char *command = command_for(state->log);

	if (state->listen_errno)
		add(problems, "cannot listen on %s: %s; free or add that address, or run %s",
		    format_address(&state->self.address), strerror(state->listen_errno),
		    text("'%s peer set %s --address HOST[:PORT]'", command, state->self.name));
	if (state->self.superseded)
		add(problems, "this disk is an old or copied one; run 'peer replace %s' on %s",
		    state->self.name, "another node, and join again");
	if (state->self.standing == PAXLOG_NL_STANDING_JOINING || state->catch_up_total)
		add(problems, "this node is still catching up; wait for it");
	if (registry_is_restoring(state->log))
		add(problems, "the restore is unfinished, so entries are missing; %s '%s restore'",
		    "wait for it, or repeat", command);
	if (guard_hides_device(state->log))
		add(problems, "%s does not lead to the log; run '%s up'", guard_path(state->log),
		    command);
}

static const char *silence(const struct member *peer)
{
	return peer->silent_us == NEVER ? "never heard from" :
					  text("silent for %s", format_rough_time(peer->silent_us));
}

/* Returns true if the peer should be connected and is not. */
static bool find_in_peer(struct problems *problems, const struct member *peer, const char *command)
{
	const char *name = peer->name;

	if (peer->standing == PAXLOG_NL_STANDING_INVITED) {
		if (peer->expires_ms && peer->expires_ms / 1000 < (uint64_t)time(nullptr))
			add(problems, "the token for %s expired unused; %s '%s peer remove %s'",
			    name, "repeat 'peer add', or run", command, name);
		return false;
	}
	if (peer->superseded)
		add(problems, "%s is running from an old or copied disk; %s '%s peer replace %s'",
		    name, "stop the copy, or run", command, name);
	else if (!peer->connected)
		add(problems, "%s at %s is unreachable (%s%s%s); %s '%s peer replace %s'", name,
		    format_address(&peer->address), peer->error, *peer->error ? ", " : "",
		    silence(peer), "check that node and the network, or if it is lost run", command,
		    name);
	else if (peer->relayed)
		add(problems, "%s at %s is reached only through another member%s%s; mend the link",
		    name, format_address(&peer->address), *peer->error ? ": " : "", peer->error);
	else if (peer->standing == PAXLOG_NL_STANDING_JOINING)
		add(problems, "%s is still catching up; wait for it", name);
	return !peer->connected;
}

const char *problem_of_rotation(const struct state *state)
{
	const char *names = "";

	for (const struct member *peer = state->peers; peer < state->peers + state->peer_count;
	     peer++)
		if (peer->id && !peer->has_key)
			names = list_with(names, peer->name);
	if (!*names)
		return "the old key is still accepted, until a leader retires it; wait for that";
	return text("the old key is still accepted, until the new one reaches %s; %s '%s %s'",
		    names, "bring each up, or run", command_for(state->log), "peer remove NAME");
}

void problems_find(struct problems *problems, const struct state *state)
{
	bool running = state->phase == PAXLOG_NL_PHASE_RUNNING, missing = false;

	problems->count = 0;
	if (!running)
		find_in_phase(problems, state);
	if (state->disk_stalled)
		add(problems, "the disk %s has stalled; see dmesg and its load, or replace it",
		    state->device);
	if (!running)
		return;

	find_in_quorum(problems, state);
	find_in_disk(problems, state);
	find_in_node(problems, state);
	for (size_t i = 0; i < state->peer_count; i++)
		missing |= find_in_peer(problems, &state->peers[i], command_for(state->log));
	/* With every member connected the caller is a stranger, which must not raise an alarm. */
	if (missing && *state->refused)
		add(problems, "%s; if that is a member, check its addresses or replace it",
		    state->refused);
	if (state->marking)
		add(problems, "new entries commit with the witness, and so have fewer copies; %s",
		    "keep this node up until the other voters are back and have caught up");
	if (state->rotating)
		add_text(problems, problem_of_rotation(state));
	if (state->changing)
		add(problems, "the voters are being changed; %s",
		    "this ends once the old and the new ones each have a quorum");
}
