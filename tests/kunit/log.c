// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "base/log.h"

#define ENTRY_BYTES (sizeof(struct paxlog_entry_header) + sizeof(u64))

static struct paxlog_point point(u64 term, u64 index)
{
	return (struct paxlog_point){ term, index };
}

/* An entry holds its own index. */
static struct paxlog_entry *make_entry(struct kunit *test, u64 term, u64 index)
{
	struct paxlog_entry *entry;

	entry = paxlog_entry_create(PAXLOG_ENTRY_BUNDLE, &index, sizeof(index));
	KUNIT_ASSERT_NOT_NULL(test, entry);
	entry->header.term = cpu_to_le64(term);
	return entry;
}

static void append(struct kunit *test, u64 term, u32 count)
{
	struct paxlog_log *log = test->priv;

	while (count--) {
		KUNIT_ASSERT_TRUE(test, paxlog_log_reserve(log));
		paxlog_log_append(log, make_entry(test, term, log->last + 1), term);
	}
}

static void expect_whole(struct kunit *test)
{
	const struct paxlog_log *log = test->priv;

	KUNIT_ASSERT_EQ(test, log->intact, log->last);
	KUNIT_EXPECT_EQ(test, paxlog_log_bytes(log, log->base.index, log->last),
			(log->last - log->base.index) * ENTRY_BYTES);
	for (u64 index = log->base.index + 1; index <= log->last; index++)
		KUNIT_ASSERT_MEMEQ(test, &paxlog_log_slot(log, index)->entry->data[0], &index,
				   sizeof(index));
}

static int log_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct paxlog_log), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}

static void log_exit(struct kunit *test)
{
	if (test->priv)
		paxlog_log_reset(test->priv, point(0, 0));
}

static void the_ring_grows_and_shrinks_around_its_entries(struct kunit *test)
{
	struct paxlog_log *log = test->priv;
	u32 most;

	paxlog_log_reset(log, point(1, U32_MAX - 100));
	append(test, 1, 1000);
	expect_whole(test);
	most = log->slot_count;
	while (log->base.index < log->last) {
		paxlog_log_release(log, log->base.index + 100);
		expect_whole(test);
	}
	KUNIT_EXPECT_LT(test, log->slot_count, most);
}

static void a_cut_lowers_every_mark(struct kunit *test)
{
	struct paxlog_log *log = test->priv;

	append(test, 1, 4);
	append(test, 3, 4);
	log->submitted = 8;
	log->durable = 7;
	KUNIT_EXPECT_EQ(test, paxlog_log_find_term(log, 8, 2), 4);
	paxlog_log_truncate(log, 5);
	append(test, 4, 2);
	KUNIT_EXPECT_TRUE(test, log->cut);
	KUNIT_EXPECT_EQ(test, log->submitted, 5);
	KUNIT_EXPECT_EQ(test, log->durable, 5);
	KUNIT_EXPECT_FALSE(test, paxlog_log_holds(log, point(3, 6)));
	KUNIT_EXPECT_TRUE(test, paxlog_log_holds(log, point(4, 6)));
	expect_whole(test);
}

static void a_hole_is_claimed_until_it_is_filled(struct kunit *test)
{
	struct paxlog_log *log = test->priv;
	struct paxlog_entry *lost;

	append(test, 1, 2);
	paxlog_log_append(log, NULL, 1);
	append(test, 2, 2);
	KUNIT_EXPECT_TRUE(test, paxlog_log_damaged(log));
	KUNIT_EXPECT_FALSE(test, paxlog_log_holds(log, point(2, 4)));
	KUNIT_EXPECT_EQ(test, paxlog_log_claimed(log).index, 5);

	lost = make_entry(test, 1, 3);
	KUNIT_EXPECT_TRUE(test, paxlog_log_put(log, 3, &lost->header));
	paxlog_buffer_free(lost);
	KUNIT_EXPECT_FALSE(test, paxlog_log_damaged(log));
	expect_whole(test);
}

static void a_skip_keeps_only_entries_that_follow_the_new_base(struct kunit *test)
{
	struct paxlog_log *log = test->priv;

	append(test, 1, 10);
	paxlog_log_skip(log, point(1, 4));
	KUNIT_EXPECT_EQ(test, log->last, 10);
	KUNIT_EXPECT_EQ(test, log->applied, 4);
	expect_whole(test);
	paxlog_log_skip(log, point(2, 6));
	KUNIT_EXPECT_EQ(test, log->last, 6);
}

static void encoded_entries_parse_only_when_whole(struct kunit *test)
{
	u8 encoded[2 * ENTRY_BYTES];

	append(test, 7, 3);
	paxlog_log_encode(test->priv, 1, 3, encoded);
	for (size_t size = 0; size <= sizeof(encoded); size++) {
		struct paxlog_bytes bytes = { encoded, size };
		const struct paxlog_entry_header *header;
		u64 index = 1;

		while ((header = paxlog_entry_take(&bytes))) {
			index++;
			KUNIT_EXPECT_EQ(test, le64_to_cpu(header->term), 7);
			KUNIT_EXPECT_MEMEQ(test, header + 1, &index, sizeof(index));
		}
		KUNIT_EXPECT_EQ(test, index - 1, size / ENTRY_BYTES);
	}
}

static struct kunit_case log_cases[] = {
	KUNIT_CASE(the_ring_grows_and_shrinks_around_its_entries),
	KUNIT_CASE(a_cut_lowers_every_mark),
	KUNIT_CASE(a_hole_is_claimed_until_it_is_filled),
	KUNIT_CASE(a_skip_keeps_only_entries_that_follow_the_new_base),
	KUNIT_CASE(encoded_entries_parse_only_when_whole),
	{}
};

static struct kunit_suite log_suite = {
	.name = "paxlog_log",
	.init = log_init,
	.exit = log_exit,
	.test_cases = log_cases,
};

kunit_test_suite(log_suite);
