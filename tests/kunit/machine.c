// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "machine/machine.h"

#define ENTRY_MAX PAXLOG_ENTRY_MAX_LOWEST
#define ORIGIN 77
#define ROOM 40000
#define RECORD(size) (sizeof(struct paxlog_record_header) + (size))

/* A machine with one member, who sends one request a bundle. */
struct bench {
	struct paxlog_machine *machine;
	struct paxlog_sink sink;
	u64 sunk_bytes, sunk_entries;
	u64 run, floor, number, now_ms;
	u64 value; /* of the last request */
	struct {
		struct paxlog_bundle_header bundle;
		struct paxlog_request_header request;
		u8 body[2 * ENTRY_MAX];
	} __packed draft;
};

KUNIT_DEFINE_ACTION_WRAPPER(destroy_machine, paxlog_machine_destroy, struct paxlog_machine *);

static struct paxlog_machine *create_machine(struct kunit *test)
{
	struct paxlog_machine *machine = paxlog_machine_create(ENTRY_MAX, 1);

	KUNIT_ASSERT_NOT_NULL(test, machine);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_machine, machine), 0);
	return machine;
}

static void sink_append(struct paxlog_sink *sink, const u8 *records, u32 size, u64 entries)
{
	struct bench *b = container_of(sink, struct bench, sink);

	b->sunk_bytes += size;
	b->sunk_entries += entries;
}

static int bench_init(struct kunit *test)
{
	struct bench *b = kunit_kzalloc(test, sizeof(*b), GFP_KERNEL);
	static const u8 key[PAXLOG_KEY_SIZE] = { 1 };
	const struct paxlog_member founder = {
		.id = cpu_to_le64(ORIGIN),
		.room = cpu_to_le64(ROOM),
		.serial = cpu_to_le32(1),
		.tail_max = cpu_to_le32(paxlog_bundle_max(ENTRY_MAX)),
		.name = "a",
	};

	if (!b)
		return -ENOMEM;
	test->priv = b;
	b->sink.append = sink_append;
	b->run = 1ULL << 32;
	b->machine = create_machine(test);
	paxlog_machine_found(b->machine, &founder, key);
	return 0;
}

/* Applies request @number: @args, then a record of @record_size bytes unless that is 0. */
static void apply(struct kunit *test, u64 number, enum paxlog_op op, const void *args, u32 size,
		  u32 record_size)
{
	struct bench *b = test->priv;
	struct paxlog_entry *entry;

	if (size)
		memcpy(b->draft.body, args, size);
	if (record_size) {
		paxlog_record_init((void *)(b->draft.body + size),
				   op == PAXLOG_OP_SNAPSHOT_PIECE ? PAXLOG_RECORD_SNAPSHOT :
								    PAXLOG_RECORD_ENTRY,
				   record_size);
		size += RECORD(record_size);
	}
	b->draft.request.word = cpu_to_le32(op << 24 | size);
	b->draft.bundle = (struct paxlog_bundle_header){
		.origin = cpu_to_le64(ORIGIN),
		.run = cpu_to_le64(b->run),
		.floor = cpu_to_le64(b->floor),
		.first = cpu_to_le64(number),
		.count = cpu_to_le32(1),
	};
	entry = paxlog_entry_create(PAXLOG_ENTRY_BUNDLE, &b->draft,
				    offsetof(typeof(b->draft), body) + size);
	KUNIT_ASSERT_NOT_NULL(test, entry);
	entry->header.time_ms = cpu_to_le64(b->now_ms);
	KUNIT_EXPECT_TRUE(test, paxlog_machine_apply(b->machine, entry, &b->sink));
	paxlog_buffer_free(entry);
}

static enum paxlog_result ask(struct kunit *test, enum paxlog_op op, const void *args, u32 size,
			      u32 record_size)
{
	struct bench *b = test->priv;

	b->floor = b->number;
	apply(test, b->number, op, args, size, record_size);
	return paxlog_machine_result(b->machine, 0, b->number++, &b->value);
}

static enum paxlog_result append(struct kunit *test, u32 size)
{
	return ask(test, PAXLOG_OP_APPEND, NULL, 0, size);
}

static void fill(struct kunit *test, u32 count, u32 size)
{
	while (count--)
		KUNIT_ASSERT_EQ(test, append(test, size), PAXLOG_OK);
}

static enum paxlog_result produce(struct kunit *test, u32 producer, u64 seq)
{
	struct paxlog_op_condition args = {
		.flags = cpu_to_le64(PAXLOG_IF_PRODUCER),
		.producer_seq = cpu_to_le64(seq),
	};

	snprintf(args.producer, sizeof(args.producer), "p%u", producer);
	return ask(test, PAXLOG_OP_APPEND_IF, &args, sizeof(args), 10);
}

/* For a log whose entries so far all have @size bytes. */
static enum paxlog_result trim(struct kunit *test, u64 seq, u32 size, bool force)
{
	struct paxlog_op_trim args = { cpu_to_le64(seq), cpu_to_le64((seq - 1) * RECORD(size)),
				       force };

	return ask(test, PAXLOG_OP_TRIM, &args, sizeof(args), 0);
}

static enum paxlog_result set(struct kunit *test, enum paxlog_setting setting, u64 value)
{
	struct paxlog_op_set args = { cpu_to_le64(value), setting };

	return ask(test, PAXLOG_OP_SET, &args, sizeof(args), 0);
}

static enum paxlog_result begin_snapshot(struct kunit *test, u64 through, u64 size)
{
	struct paxlog_op_snapshot_begin args = { cpu_to_le64(through), cpu_to_le64(size) };

	return ask(test, PAXLOG_OP_SNAPSHOT_BEGIN, &args, sizeof(args), 0);
}

/* A piece of no bytes is the commit. */
static enum paxlog_result save(struct kunit *test, u64 ticket, u64 offset, u32 size)
{
	struct paxlog_op_snapshot_piece args = { cpu_to_le64(ticket), cpu_to_le64(offset) };

	return ask(test, size ? PAXLOG_OP_SNAPSHOT_PIECE : PAXLOG_OP_SNAPSHOT_COMMIT, &args,
		   sizeof(args), size);
}

static void append_numbered(struct kunit *test, u64 number, u64 entries_after)
{
	struct bench *b = test->priv;

	apply(test, number, PAXLOG_OP_APPEND, NULL, 0, 10);
	KUNIT_EXPECT_EQ_MSG(test, b->sunk_entries, entries_after, "request %llu", number);
}

static void requests_apply_once_and_only_the_floor_skips_one(struct kunit *test)
{
	struct bench *b = test->priv;

	append_numbered(test, 1, 0);
	append_numbered(test, 0, 1);
	append_numbered(test, 0, 1);
	append_numbered(test, 1, 2);
	b->floor = 3;
	append_numbered(test, 3, 3);
	b->floor = 2;
	append_numbered(test, 2, 3);
}

static void a_new_run_ends_the_session_of_the_last(struct kunit *test)
{
	struct bench *b = test->priv;

	append_numbered(test, 0, 1);
	b->run = 2ULL << 32;
	append_numbered(test, 0, 2);
	b->run = 1ULL << 32;
	append_numbered(test, 1, 2);
}

static void a_malformed_request_changes_nothing(struct kunit *test)
{
	struct bench *b = test->priv;

	KUNIT_EXPECT_EQ(test, append(test, 0), PAXLOG_MALFORMED);
	KUNIT_EXPECT_EQ(test, append(test, ENTRY_MAX + 1), PAXLOG_MALFORMED);
	KUNIT_EXPECT_EQ(test, ask(test, PAXLOG_OP_APPEND, "\x09\0\0\0x", 5, 0), PAXLOG_MALFORMED);
	KUNIT_EXPECT_EQ(test, ask(test, PAXLOG_OP_TRIM, "short", 5, 0), PAXLOG_MALFORMED);
	KUNIT_EXPECT_EQ(test, ask(test, PAXLOG_OP_BARRIER, NULL, 0, 0), PAXLOG_MALFORMED);
	KUNIT_EXPECT_EQ(test, b->sunk_bytes, 0);
	KUNIT_EXPECT_EQ(test, append(test, ENTRY_MAX), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, b->value, 1);
}

static void a_producers_repeat_gets_the_first_answer(struct kunit *test)
{
	struct bench *b = test->priv;

	fill(test, 5, 10);
	KUNIT_EXPECT_EQ(test, produce(test, 1, 2), PAXLOG_PRODUCER_GAP);
	KUNIT_EXPECT_EQ(test, produce(test, 1, 1), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, produce(test, 1, 2), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, produce(test, 1, 1), PAXLOG_UNCHANGED);
	KUNIT_EXPECT_EQ(test, b->value, 6);
	KUNIT_EXPECT_EQ(test, produce(test, 1, 4), PAXLOG_PRODUCER_GAP);
	KUNIT_EXPECT_EQ(test, b->sunk_entries, 7);
}

static void a_forgotten_producer_is_refused_and_never_doubled(struct kunit *test)
{
	struct bench *b = test->priv;

	for (u32 producer = 1; !b->machine->ledger.forgotten_through; producer++)
		KUNIT_ASSERT_EQ(test, produce(test, producer, 1), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, produce(test, 1, 1), PAXLOG_PRODUCER_FORGOTTEN);
	KUNIT_EXPECT_EQ(test, produce(test, 2, 1), PAXLOG_UNCHANGED);
}

static void a_full_log_takes_entries_again_after_a_trim(struct kunit *test)
{
	struct bench *b = test->priv;

	KUNIT_ASSERT_EQ(test, set(test, PAXLOG_SETTING_CAPACITY, ROOM), PAXLOG_CAPACITY_TOO_LARGE);
	KUNIT_ASSERT_EQ(test, set(test, PAXLOG_SETTING_CAPACITY, 8 * RECORD(1000)), PAXLOG_OK);
	fill(test, 8, 1000);
	KUNIT_EXPECT_EQ(test, append(test, 1), PAXLOG_FULL);
	KUNIT_EXPECT_EQ(test, trim(test, 10, 1000, false), PAXLOG_PAST_END);
	KUNIT_EXPECT_EQ(test, trim(test, 3, 1000, false), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, trim(test, 2, 1000, false), PAXLOG_UNCHANGED);
	KUNIT_EXPECT_EQ(test, b->value, 3);
	fill(test, 2, 1000);
	KUNIT_EXPECT_EQ(test, append(test, 1), PAXLOG_FULL);
}

static void retention_goes_by_the_logged_time(struct kunit *test)
{
	struct bench *b = test->priv;

	KUNIT_ASSERT_EQ(test, set(test, PAXLOG_SETTING_RETAIN_MS, 1000), PAXLOG_OK);
	for (b->now_ms = 100; b->now_ms <= 2000; b->now_ms += 100)
		fill(test, 1, 10);
	KUNIT_EXPECT_EQ(test, b->machine->ledger.first.seq, 11);
	KUNIT_EXPECT_EQ(test, paxlog_retention_due_ms(b->machine), 2100);
}

static void a_snapshot_shows_only_when_whole_and_guards_its_entries(struct kunit *test)
{
	struct bench *b = test->priv;
	const struct paxlog_snapshot *snapshot = &b->machine->ledger.snapshot;
	u64 ticket;

	fill(test, 10, 100);
	KUNIT_EXPECT_EQ(test, begin_snapshot(test, 11, 300), PAXLOG_PAST_END);
	KUNIT_EXPECT_EQ(test, begin_snapshot(test, 5, ROOM), PAXLOG_SNAPSHOT_NO_ROOM);
	KUNIT_ASSERT_EQ(test, begin_snapshot(test, 5, 300), PAXLOG_OK);
	ticket = b->value;
	KUNIT_EXPECT_EQ(test, save(test, ticket, 0, 200), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, save(test, ticket, 200, 0), PAXLOG_MALFORMED);
	KUNIT_EXPECT_EQ(test, save(test, ticket, 200, 100), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, snapshot->end, 0);
	KUNIT_EXPECT_EQ(test, save(test, ticket, 300, 0), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, snapshot->end - snapshot->start, RECORD(200) + RECORD(100));

	KUNIT_EXPECT_EQ(test, begin_snapshot(test, 4, 300), PAXLOG_SNAPSHOT_STALE);
	KUNIT_EXPECT_EQ(test, trim(test, 7, 100, false), PAXLOG_PAST_SNAPSHOT);
	KUNIT_EXPECT_EQ(test, trim(test, 6, 100, false), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, snapshot->through, 5);
	KUNIT_EXPECT_EQ(test, trim(test, 7, 100, true), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, snapshot->end, 0);
}

static void a_new_save_supersedes_an_unfinished_one(struct kunit *test)
{
	struct bench *b = test->priv;
	u64 ticket;

	fill(test, 2, 100);
	KUNIT_ASSERT_EQ(test, begin_snapshot(test, 1, 100), PAXLOG_OK);
	ticket = b->value;
	KUNIT_ASSERT_EQ(test, begin_snapshot(test, 2, 100), PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, save(test, ticket, 0, 100), PAXLOG_SNAPSHOT_SUPERSEDED);
}

static struct paxlog_bytes save_image(struct kunit *test, const struct paxlog_machine *machine)
{
	u32 size = paxlog_machine_save(machine, NULL);
	u8 *image = kunit_kmalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, image);
	KUNIT_ASSERT_EQ(test, paxlog_machine_save(machine, image), size);
	return (struct paxlog_bytes){ image, size };
}

static void an_image_carries_results_producers_and_the_ledger(struct kunit *test)
{
	struct paxlog_bytes image, rest, again;
	struct bench *b = test->priv;
	u64 value;

	fill(test, 20, 1000);
	for (u32 producer = 1; !b->machine->ledger.forgotten_through; producer++)
		KUNIT_ASSERT_EQ(test, produce(test, producer, 1), PAXLOG_OK);
	image = save_image(test, b->machine);
	rest = (struct paxlog_bytes){ image.data, image.size - 1 };
	KUNIT_EXPECT_FALSE(test, paxlog_machine_load(create_machine(test), &rest));

	rest = image;
	b->machine = create_machine(test);
	KUNIT_ASSERT_TRUE(test, paxlog_machine_load(b->machine, &rest));
	again = save_image(test, b->machine);
	KUNIT_ASSERT_EQ(test, again.size, image.size);
	KUNIT_EXPECT_MEMEQ(test, again.data, image.data, image.size);
	KUNIT_EXPECT_EQ(test, paxlog_machine_result(b->machine, 0, b->number - 1, &value),
			PAXLOG_OK);
	KUNIT_EXPECT_EQ(test, value, b->sunk_entries);
	KUNIT_EXPECT_EQ(test, produce(test, 1, 1), PAXLOG_PRODUCER_FORGOTTEN);
	KUNIT_EXPECT_EQ(test, produce(test, 2, 1), PAXLOG_UNCHANGED);
}

static struct kunit_case machine_cases[] = {
	KUNIT_CASE(requests_apply_once_and_only_the_floor_skips_one),
	KUNIT_CASE(a_new_run_ends_the_session_of_the_last),
	KUNIT_CASE(a_malformed_request_changes_nothing),
	KUNIT_CASE(a_producers_repeat_gets_the_first_answer),
	KUNIT_CASE(a_forgotten_producer_is_refused_and_never_doubled),
	KUNIT_CASE(a_full_log_takes_entries_again_after_a_trim),
	KUNIT_CASE(retention_goes_by_the_logged_time),
	KUNIT_CASE(a_snapshot_shows_only_when_whole_and_guards_its_entries),
	KUNIT_CASE(a_new_save_supersedes_an_unfinished_one),
	KUNIT_CASE(an_image_carries_results_producers_and_the_ledger),
	{}
};

static struct kunit_suite machine_suite = {
	.name = "paxlog_machine",
	.init = bench_init,
	.test_cases = machine_cases,
};

kunit_test_suite(machine_suite);
