// SPDX-License-Identifier: GPL-2.0
/* One whole replica, alone, on a disk in memory. */
#include "replica/replica.h"
#include "tests/kunit/ram_disk.h"

#define DEVICE_BLOCKS (PAXLOG_DEVICE_MIN / PAXLOG_BLOCK_SIZE)
#define TURNS_MAX 1000

struct bench {
	struct ram_disk ram;
	struct paxlog_host host;
	struct paxlog_params params;
	struct paxlog_replica *replica;
	struct list_head ios;
	int io_error;
	u64 now_us;
	struct paxlog_view view;
	struct paxlog_status status;
	struct paxlog_request request;
	bool answered;
	u8 body[sizeof(struct paxlog_record_header) + PAXLOG_ENTRY_MAX];
};

static struct bench *bench_of(struct paxlog_host *host)
{
	return container_of(host, struct bench, host);
}

static void host_send(struct paxlog_host *host, struct paxlog_packet *packet)
{
	paxlog_buffer_free(packet);
}

static void host_submit(struct paxlog_host *host, struct paxlog_io *io)
{
	list_add_tail(&io->link, &bench_of(host)->ios);
}

static void host_publish(struct paxlog_host *host, const struct paxlog_view *view)
{
	bench_of(host)->view = *view;
}

static void host_complete(struct paxlog_host *host, struct list_head *requests)
{
	list_del(requests->next);
	bench_of(host)->answered = true;
}

static void host_changed(struct paxlog_host *host)
{
}

/* Runs the replica until it asks no more of the disk. */
static void settle(struct kunit *test)
{
	struct bench *b = test->priv;

	for (int turn = 0;; turn++) {
		struct paxlog_io *io, *next;

		KUNIT_ASSERT_LT(test, turn, TURNS_MAX);
		paxlog_replica_set_time(b->replica, ++b->now_us, 0);
		paxlog_replica_run(b->replica);
		if (list_empty(&b->ios))
			break;
		list_for_each_entry_safe(io, next, &b->ios, link) {
			list_del(&io->link);
			io->error = b->io_error;
			if (!io->error)
				ram_disk_perform(test, &b->ram, io);
			paxlog_replica_io_done(b->replica, io);
		}
	}
	paxlog_replica_status(b->replica, &b->status);
}

/* The replica before, if it has not been stopped, ends as in a crash. */
static void start(struct kunit *test, enum paxlog_start how)
{
	struct bench *b = test->priv;

	if (b->replica)
		paxlog_replica_destroy(b->replica);
	b->params.start = how;
	b->params.seed += 0x100000001;
	b->replica = paxlog_replica_create(&b->host, &b->params, b->now_us);
	KUNIT_ASSERT_NOT_NULL(test, b->replica);
	b->ram.cursor.archive = paxlog_replica_archive(b->replica);
	paxlog_cursor_forget(&b->ram.cursor);
	settle(test);
}

static enum paxlog_result ask(struct kunit *test, enum paxlog_op op, const void *body, u32 size)
{
	struct bench *b = test->priv;

	b->request = (struct paxlog_request){
		.op = op,
		.body = body,
		.size = size,
		.deadline_us = U64_MAX,
	};
	b->answered = false;
	paxlog_replica_submit(b->replica, &b->request);
	settle(test);
	KUNIT_ASSERT_TRUE(test, b->answered);
	return b->request.result;
}

static enum paxlog_result append(struct kunit *test, u32 size)
{
	struct bench *b = test->priv;

	return ask(test, PAXLOG_OP_APPEND, b->body, make_record(b->body, b->view.next.seq, size));
}

static void fill(struct kunit *test, u32 count, u32 size)
{
	while (count--)
		KUNIT_ASSERT_EQ(test, append(test, size), PAXLOG_OK);
}

static void expect_log(struct kunit *test, u64 first, u64 last, int size)
{
	struct bench *b = test->priv;

	KUNIT_ASSERT_EQ(test, ask(test, PAXLOG_OP_BARRIER, NULL, 0), PAXLOG_OK);
	KUNIT_ASSERT_EQ(test, b->request.value, last);
	KUNIT_ASSERT_EQ(test, b->view.first.seq, first);
	paxlog_cursor_rewind(&b->ram.cursor, &b->view);
	for (u64 seq = first; seq <= last + 1; seq++)
		KUNIT_ASSERT_EQ(test, read_entry(test, &b->ram.cursor, &b->view),
				seq <= last ? size : 0);
}

static int bench_init(struct kunit *test)
{
	struct bench *b = make_buffer(test, sizeof(*b));

	test->priv = b;
	ram_disk_init(test, &b->ram, DEVICE_BLOCKS);
	INIT_LIST_HEAD(&b->ios);
	b->host = (struct paxlog_host){ host_send, host_submit, host_publish, host_complete,
					host_changed };
	b->params.device_blocks = DEVICE_BLOCKS;
	b->params.id = 7;
	b->params.entry_max = PAXLOG_ENTRY_MAX_LOWEST;
	b->params.name[0] = 'a';
	return 0;
}

static void bench_exit(struct kunit *test)
{
	struct bench *b = test->priv;

	if (b && b->replica)
		paxlog_replica_destroy(b->replica);
}

static void entries_outlast_a_crash_and_a_stop_under_each_election(struct kunit *test)
{
	struct bench *b = test->priv;

	for (int election = PAXLOG_ELECT_PAXOS; election <= PAXLOG_ELECT_RAFT; election++) {
		b->params.election = election;
		start(test, PAXLOG_START_INIT);
		fill(test, 30, 500);
		start(test, PAXLOG_START_OPEN);
		expect_log(test, 1, 30, 500);
		fill(test, 30, 500);
		paxlog_replica_stop(b->replica);
		settle(test);
		KUNIT_EXPECT_EQ(test, b->status.phase, PAXLOG_PHASE_STOPPED);
		start(test, PAXLOG_START_OPEN);
		expect_log(test, 1, 60, 500);
		KUNIT_EXPECT_EQ(test, b->status.election, election);
	}
}

static void the_largest_entries_fill_the_log_and_lap_it_after_a_trim(struct kunit *test)
{
	struct bench *b = test->priv;
	struct paxlog_op_trim trim = {};
	u64 held;

	b->params.entry_max = PAXLOG_ENTRY_MAX;
	start(test, PAXLOG_START_INIT);
	held = div_u64(b->status.capacity_max, sizeof(b->body));
	for (u64 lap = 0; lap < 3; lap++) {
		fill(test, held, PAXLOG_ENTRY_MAX);
		KUNIT_ASSERT_EQ(test, append(test, PAXLOG_ENTRY_MAX), PAXLOG_FULL);
		start(test, PAXLOG_START_OPEN);
		expect_log(test, lap * held + 1, (lap + 1) * held, PAXLOG_ENTRY_MAX);
		trim.seq = cpu_to_le64(b->view.next.seq);
		KUNIT_ASSERT_EQ(test, ask(test, PAXLOG_OP_TRIM, &trim, sizeof(trim)), PAXLOG_OK);
	}
}

static void a_failed_write_stops_the_replica_and_loses_nothing(struct kunit *test)
{
	struct bench *b = test->priv;

	start(test, PAXLOG_START_INIT);
	fill(test, 3, 100);
	b->io_error = -EIO;
	KUNIT_EXPECT_EQ(test, append(test, 100), PAXLOG_UNKNOWN);
	KUNIT_EXPECT_EQ(test, b->status.stopped_by, PAXLOG_DISK_FAILED);
	b->io_error = 0;
	KUNIT_EXPECT_EQ(test, append(test, 100), PAXLOG_DISK_FAILED);
	start(test, PAXLOG_START_OPEN);
	expect_log(test, 1, 3, 100);
}

static void one_superblock_and_one_checkpoint_are_enough(struct kunit *test)
{
	struct bench *b = test->priv;

	start(test, PAXLOG_START_INIT);
	fill(test, 3, 100);
	memset(b->ram.blocks, 0, (PAXLOG_SUPER_BLOCKS - PAXLOG_SUPER_STRIDE) * PAXLOG_BLOCK_SIZE);
	memset(b->ram.blocks + PAXLOG_SUPER_BLOCKS, 0, PAXLOG_BLOCK_SIZE);
	start(test, PAXLOG_START_OPEN);
	expect_log(test, 1, 3, 100);
}

static void a_blank_or_shrunken_device_is_refused(struct kunit *test)
{
	struct bench *b = test->priv;

	start(test, PAXLOG_START_OPEN);
	KUNIT_EXPECT_EQ(test, b->status.stopped_by, PAXLOG_NOT_FORMATTED);
	start(test, PAXLOG_START_INIT);
	b->params.device_blocks /= 2;
	start(test, PAXLOG_START_OPEN);
	KUNIT_EXPECT_EQ(test, b->status.stopped_by, PAXLOG_DEVICE_SHRUNK);
}

static struct kunit_case replica_cases[] = {
	KUNIT_CASE(entries_outlast_a_crash_and_a_stop_under_each_election),
	KUNIT_CASE_SLOW(the_largest_entries_fill_the_log_and_lap_it_after_a_trim),
	KUNIT_CASE(a_failed_write_stops_the_replica_and_loses_nothing),
	KUNIT_CASE(one_superblock_and_one_checkpoint_are_enough),
	KUNIT_CASE(a_blank_or_shrunken_device_is_refused),
	{}
};

static struct kunit_suite replica_suite = {
	.name = "paxlog_replica",
	.init = bench_init,
	.exit = bench_exit,
	.test_cases = replica_cases,
};

kunit_test_suite(replica_suite);
