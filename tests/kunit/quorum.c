// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "consensus/quorum.h"

static struct paxlog_config config_of(u16 voters, u16 old_voters)
{
	struct paxlog_config config = {
		.voters = cpu_to_le16(voters),
		.old_voters = cpu_to_le16(old_voters),
	};

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++)
		config.id[slot] = cpu_to_le64(100 + slot);
	return config;
}

static void a_quorum_is_more_than_half_of_the_voters(struct kunit *test)
{
	for (int voters = 1; voters <= PAXLOG_MEMBERS_MAX; voters++) {
		struct paxlog_config config = config_of(BIT(voters) - 1, 0);

		for (int present = 0; present <= voters; present++)
			KUNIT_EXPECT_EQ(test, paxlog_quorum_has(&config, BIT(present) - 1),
					2 * present > voters);
	}
}

static void learners_do_not_count(struct kunit *test)
{
	struct paxlog_config config = config_of(0x8003, 0);
	u64 values[PAXLOG_MEMBERS_MAX] = { 1, 2, 9, 9, 9, [15] = 3 };

	KUNIT_EXPECT_FALSE(test, paxlog_quorum_has(&config, 0x7ffd));
	KUNIT_EXPECT_TRUE(test, paxlog_quorum_has(&config, 0x8001));
	KUNIT_EXPECT_EQ(test, paxlog_quorum_reached(&config, values), 2);
}

static void a_joint_quorum_needs_both_halves(struct kunit *test)
{
	struct paxlog_config config = config_of(0x1c, 0x07);
	u64 values[PAXLOG_MEMBERS_MAX] = { 1ULL << 32, 5, 7, 1ULL << 40, 1ULL << 41 };

	KUNIT_EXPECT_FALSE(test, paxlog_quorum_has(&config, 0x07));
	KUNIT_EXPECT_FALSE(test, paxlog_quorum_has(&config, 0x1c));
	KUNIT_EXPECT_EQ(test, paxlog_quorum_spare(&config, 0x0e), 0);
	KUNIT_EXPECT_EQ(test, paxlog_quorum_spare(&config, 0x1f), 1);
	KUNIT_EXPECT_EQ(test, paxlog_quorum_reached(&config, values), 7);
}

static void a_configuration_that_counts_anyone_twice_is_invalid(struct kunit *test)
{
	struct paxlog_config config = config_of(0x07, 0);

	KUNIT_EXPECT_TRUE(test, paxlog_config_valid(&config));
	config.id[2] = config.id[0];
	KUNIT_EXPECT_FALSE(test, paxlog_config_valid(&config));
	config.id[2] = 0;
	KUNIT_EXPECT_FALSE(test, paxlog_config_valid(&config));
	config = config_of(0, 0x07);
	KUNIT_EXPECT_FALSE(test, paxlog_config_valid(&config));
}

static struct kunit_case quorum_cases[] = {
	KUNIT_CASE(a_quorum_is_more_than_half_of_the_voters),
	KUNIT_CASE(learners_do_not_count),
	KUNIT_CASE(a_joint_quorum_needs_both_halves),
	KUNIT_CASE(a_configuration_that_counts_anyone_twice_is_invalid),
	{}
};

static struct kunit_suite quorum_suite = {
	.name = "paxlog_quorum",
	.test_cases = quorum_cases,
};

kunit_test_suite(quorum_suite);
