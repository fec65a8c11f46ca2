// SPDX-License-Identifier: GPL-2.0
#include "consensus/quorum.h"

static int half_spare(u16 voters, u16 mask)
{
	if (!voters)
		return PAXLOG_MEMBERS_MAX;
	return (int)hweight32(voters & mask) - (int)(hweight32(voters) / 2 + 1);
}

int paxlog_quorum_spare(const struct paxlog_config *config, u16 mask)
{
	return min(half_spare(le16_to_cpu(config->voters), mask),
		   half_spare(le16_to_cpu(config->old_voters), mask));
}

bool paxlog_quorum_has(const struct paxlog_config *config, u16 mask)
{
	return paxlog_quorum_spare(config, mask) >= 0;
}

u64 paxlog_quorum_reached(const struct paxlog_config *config, const u64 values[PAXLOG_MEMBERS_MAX])
{
	u32 voters = paxlog_config_all_voters(config);
	u64 best = voters ? 0 : U64_MAX;

	for (int i = 0; voters >> i; i++) {
		u16 mask = 0;

		if (values[i] <= best)
			continue;
		for (int j = 0; voters >> j; j++)
			if (values[j] >= values[i])
				mask |= BIT(j);
		if (paxlog_quorum_has(config, mask))
			best = values[i];
	}
	return best;
}
