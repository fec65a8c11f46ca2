// SPDX-License-Identifier: GPL-2.0
/*
 * Replacing the cluster key. A member that lags calls in with the old one, and so learns the new.
 */
#include "machine/internal.h"

enum paxlog_result paxlog_do_key_rotate(struct paxlog_call *call)
{
	struct paxlog_roster *roster = &call->machine->roster;
	const struct paxlog_op_key *args = call->args;

	if (paxlog_roster_rotating(roster))
		return PAXLOG_ROTATING;
	memcpy(roster->key, args->key, sizeof(roster->key));
	paxlog_roster_changed(call->machine);
	roster->key_version = roster->version;
	return PAXLOG_OK;
}

/* It names the key that stays, so that a late one cannot cut the next rotation short. */
enum paxlog_result paxlog_do_key_retire(struct paxlog_call *call)
{
	struct paxlog_roster *roster = &call->machine->roster;
	const struct paxlog_op_key *args = call->args;

	if (!paxlog_roster_rotating(roster) || memcmp(roster->key, args->key, sizeof(roster->key)))
		return PAXLOG_UNCHANGED;
	memcpy(roster->old_key, roster->key, sizeof(roster->old_key));
	paxlog_roster_changed(call->machine);
	return PAXLOG_OK;
}
