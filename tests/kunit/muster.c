// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "node/muster.h"

#define LIMIT_US 1000

/* Answers threads 1 and 2, of which 1 returns at once. Returns whether the batch waits then. */
static bool answer_two(struct paxlog_muster *muster)
{
	struct paxlog_writers writers = {};

	paxlog_writers_add(&writers, 1);
	paxlog_writers_add(&writers, 2);
	paxlog_muster_begin(muster, &writers, LIMIT_US);
	paxlog_muster_return(muster, 1, 0);
	return paxlog_muster_waits(muster);
}

static void earn_trust(struct paxlog_muster *muster)
{
	while (!answer_two(muster))
		paxlog_muster_return(muster, 2, 0);
}

static void prompt_writers_are_waited_for(struct kunit *test)
{
	struct paxlog_muster muster = {};

	KUNIT_EXPECT_FALSE(test, answer_two(&muster));
	paxlog_muster_return(&muster, 2, 0);
	earn_trust(&muster);
	paxlog_muster_return(&muster, 1, 0);
	paxlog_muster_return(&muster, 3, 0);
	KUNIT_EXPECT_TRUE(test, paxlog_muster_waits(&muster));
	paxlog_muster_return(&muster, 2, LIMIT_US - 1);
	KUNIT_EXPECT_FALSE(test, paxlog_muster_waits(&muster));
	KUNIT_EXPECT_TRUE(test, answer_two(&muster));
}

static void late_writers_and_strangers_are_not(struct kunit *test)
{
	struct paxlog_muster muster = {};

	for (int batch = 0; batch < 100; batch++) {
		KUNIT_ASSERT_FALSE(test, answer_two(&muster));
		if (batch < 50)
			paxlog_muster_return(&muster, 2, LIMIT_US);
		else
			paxlog_muster_return(&muster, 3, 0);
	}
}

static void wait_ends_at_its_limit(struct kunit *test)
{
	struct paxlog_muster muster = {};

	earn_trust(&muster);
	paxlog_muster_expire(&muster, LIMIT_US - 1);
	KUNIT_EXPECT_TRUE(test, paxlog_muster_waits(&muster));
	paxlog_muster_expire(&muster, LIMIT_US);
	KUNIT_EXPECT_FALSE(test, paxlog_muster_waits(&muster));
}

/* The worst writer is prompt only until it is waited for. */
static void few_batches_wait_in_vain(struct kunit *test)
{
	struct paxlog_muster muster = {};
	int waits = 0;

	for (int batch = 0; batch < 10000; batch++) {
		if (answer_two(&muster))
			waits++;
		else
			paxlog_muster_return(&muster, 2, 0);
	}
	KUNIT_EXPECT_GT(test, waits, 0);
	KUNIT_EXPECT_LT(test, waits, 10000 / 4);
}

static struct kunit_case muster_cases[] = {
	KUNIT_CASE(prompt_writers_are_waited_for),
	KUNIT_CASE(late_writers_and_strangers_are_not),
	KUNIT_CASE(wait_ends_at_its_limit),
	KUNIT_CASE(few_batches_wait_in_vain),
	{},
};

static struct kunit_suite muster_suite = { .name = "paxlog_muster", .test_cases = muster_cases };
kunit_test_suite(muster_suite);
