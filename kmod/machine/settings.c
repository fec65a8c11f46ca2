// SPDX-License-Identifier: GPL-2.0
/* The replicated settings. */
#include "machine/internal.h"

#define HOUR_MS (3600 * 1000ULL)

static const struct {
	u64 initial, lowest, highest;
} limits[PAXLOG_SETTINGS] = {
	[PAXLOG_SETTING_HEARTBEAT_MS] = { 25, 5, 20000 },
	[PAXLOG_SETTING_ELECTION_MS] = { 150, 15, 60000 },
	[PAXLOG_SETTING_TIMEOUT_MS] = { 10000, 1, HOUR_MS },
	[PAXLOG_SETTING_CAPACITY] = { PAXLOG_BLOCK_SIZE, PAXLOG_BLOCK_SIZE, U64_MAX },
	[PAXLOG_SETTING_RETAIN_BYTES] = { 0, 0, U64_MAX },
	[PAXLOG_SETTING_RETAIN_MS] = { 0, 0, 100 * 366 * 24 * HOUR_MS },
	[PAXLOG_SETTING_PREFERRED] = { 0, 0, U32_MAX },
	[PAXLOG_SETTING_LEASE_MS] = { 4000, 1000, HOUR_MS },
};

void paxlog_settings_init(struct paxlog_machine *machine)
{
	for (int i = 0; i < PAXLOG_SETTINGS; i++)
		machine->ledger.settings[i] = limits[i].initial;
}

bool paxlog_settings_valid(const u64 settings[PAXLOG_SETTINGS])
{
	for (int i = 0; i < PAXLOG_SETTINGS; i++)
		if (settings[i] < limits[i].lowest || settings[i] > limits[i].highest)
			return false;
	return 3 * settings[PAXLOG_SETTING_HEARTBEAT_MS] <= settings[PAXLOG_SETTING_ELECTION_MS];
}

enum paxlog_result paxlog_do_set(struct paxlog_call *call)
{
	struct paxlog_machine *machine = call->machine;
	const struct paxlog_op_set *args = call->args;
	u64 value = le64_to_cpu(args->value), settings[PAXLOG_SETTINGS];

	if (args->setting >= PAXLOG_SETTINGS)
		return PAXLOG_MALFORMED;
	if (machine->ledger.settings[args->setting] == value)
		return PAXLOG_UNCHANGED;
	memcpy(settings, machine->ledger.settings, sizeof(settings));
	settings[args->setting] = value;
	if (!paxlog_settings_valid(settings))
		return PAXLOG_BAD_SETTING;
	if (args->setting == PAXLOG_SETTING_CAPACITY && value > paxlog_capacity_max(machine->room))
		return PAXLOG_CAPACITY_TOO_LARGE;
	if (args->setting == PAXLOG_SETTING_PREFERRED && value) {
		int slot = paxlog_roster_by_serial(&machine->roster, value);

		if (slot < 0 || machine->roster.members[slot].duty != PAXLOG_DUTY_VOTER)
			return PAXLOG_NOT_A_VOTER;
	}

	machine->ledger.settings[args->setting] = value;
	if (args->setting == PAXLOG_SETTING_CAPACITY ||
	    args->setting == PAXLOG_SETTING_RETAIN_BYTES)
		machine->ledger.full = false;
	paxlog_roster_changed(machine);
	return PAXLOG_OK;
}
