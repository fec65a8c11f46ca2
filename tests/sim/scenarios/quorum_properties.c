// SPDX-License-Identifier: GPL-2.0
/* Quorum arithmetic against brute force. */
#include "cluster.h"
#include "consensus/quorum.h"

/* Every configuration of this many slots is tried. */
#define SMALL_SLOTS 6
#define SMALL_SETS (1U << SMALL_SLOTS)

static struct paxlog_config config_of(u16 voters, u16 old_voters)
{
	return (struct paxlog_config){
		.voters = cpu_to_le16(voters),
		.old_voters = cpu_to_le16(old_voters),
	};
}

static struct paxlog_config random_config(void)
{
	u16 voters = sim_between(1, U16_MAX);

	return config_of(voters, sim_one_in(2) ? sim_random() : 0);
}

static bool outvotes(u16 voters, u16 mask)
{
	int balance = 0;

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		if (voters & BIT(slot))
			balance += mask & BIT(slot) ? 1 : -1;
	}
	return !voters || balance > 0;
}

static bool is_quorum(const struct paxlog_config *config, u16 mask)
{
	return outvotes(le16_to_cpu(config->voters), mask) &&
	       outvotes(le16_to_cpu(config->old_voters), mask);
}

/* Any quorum that avoids @mask is part of its complement, so that one set stands for them all. */
SIM_TEST_SEEDS(quorums_intersect_within_and_across_a_change_of_voters, 1)
{
	for (u16 before = 1; before < SMALL_SETS; before++) {
		for (u16 after = 1; after < SMALL_SETS; after++) {
			struct paxlog_config old = config_of(before, 0), new = config_of(after, 0);
			struct paxlog_config joint = config_of(after, before);

			for (u16 mask = 0; mask < SMALL_SETS; mask++) {
				sim_expect(paxlog_quorum_has(&joint, mask) ==
					   is_quorum(&joint, mask));
				sim_expect(!paxlog_quorum_has(&old, mask) ||
					   !paxlog_quorum_has(&old, ~mask));
				sim_expect(!paxlog_quorum_has(&joint, mask) ||
					   !(paxlog_quorum_has(&joint, ~mask) ||
					     paxlog_quorum_has(&old, ~mask) ||
					     paxlog_quorum_has(&new, ~mask)));
			}
		}
	}
}

static u16 at_least(const u64 values[PAXLOG_MEMBERS_MAX], u64 value)
{
	u16 mask = 0;

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		mask |= (values[slot] >= value) << slot;
	return mask;
}

SIM_TEST(quorum_reaches_the_highest_value_that_a_majority_has)
{
	for (int round = 0; round < 2000; round++) {
		struct paxlog_config config = random_config();
		u64 values[PAXLOG_MEMBERS_MAX], reached;
		u64 base = sim_one_in(2) ? 0 : U32_MAX - 3;
		u32 spread = sim_spread(1, 1000);

		for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
			values[slot] = base + sim_below(spread);
		reached = paxlog_quorum_reached(&config, values);
		sim_expect(is_quorum(&config, at_least(values, reached)));
		sim_expect(!is_quorum(&config, at_least(values, reached + 1)));
	}
}

SIM_TEST(quorum_survives_any_loss_of_its_spare_voters_and_no_more)
{
	for (int round = 0; round < 100; round++) {
		struct paxlog_config config = random_config();
		u16 mask = sim_random(), lost;
		int fewest_fatal = PAXLOG_MEMBERS_MAX;

		if (!is_quorum(&config, mask)) {
			sim_expect(paxlog_quorum_spare(&config, mask) < 0);
			continue;
		}
		for (lost = mask; lost; lost = (lost - 1) & mask) {
			if (!is_quorum(&config, mask & ~lost))
				fewest_fatal = min_t(int, fewest_fatal, hweight32(lost));
		}
		sim_expect(paxlog_quorum_spare(&config, mask) == fewest_fatal - 1);
	}
}
