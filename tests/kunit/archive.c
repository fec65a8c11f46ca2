// SPDX-License-Identifier: GPL-2.0
#include "store/archive.h"
#include "tests/kunit/ram_disk.h"

#define DEVICE_BLOCKS 128
#define ENTRY_SIZE 1001
#define RECORD_SIZE (sizeof(struct paxlog_record_header) + ENTRY_SIZE)

struct bench {
	struct ram_disk ram;
	struct paxlog_layout layout;
	struct paxlog_disk disk;
	struct paxlog_archive archive;
	struct paxlog_view view;
	u8 buffer[PAXLOG_BLOCK_SIZE];
};

static int bench_init(struct kunit *test)
{
	struct paxlog_super *super = make_buffer(test, sizeof(*super));
	struct bench *b = make_buffer(test, sizeof(*b));

	test->priv = b;
	super->entry_max = cpu_to_le32(PAXLOG_ENTRY_MAX_LOWEST);
	KUNIT_ASSERT_TRUE(test, paxlog_layout_plan(super, DEVICE_BLOCKS));
	KUNIT_ASSERT_TRUE(test, paxlog_layout_load(&b->layout, super));
	ram_disk_init(test, &b->ram, DEVICE_BLOCKS);
	paxlog_disk_init(&b->disk);
	KUNIT_ASSERT_TRUE(test, paxlog_archive_init(&b->archive, &b->layout, &b->disk));
	b->ram.cursor.archive = &b->archive;
	b->view.first = b->archive.next;
	b->view.next = b->archive.next;
	paxlog_cursor_rewind(&b->ram.cursor, &b->view);
	return 0;
}

static void bench_exit(struct kunit *test)
{
	struct bench *b = test->priv;

	if (b)
		paxlog_archive_free(&b->archive);
}

/* Writes each full block, and trims what no longer fits. */
static void append(struct kunit *test, u32 count)
{
	struct bench *b = test->priv;
	struct paxlog_archive *archive = &b->archive;

	while (count--) {
		make_record(b->buffer, archive->next.seq, ENTRY_SIZE);
		paxlog_archive_append(archive, b->buffer, RECORD_SIZE, 1);
		archive->wanted = paxlog_archive_head(archive);
		paxlog_archive_run(archive);
		if (archive->io.busy) {
			list_del(&archive->io.link);
			ram_disk_perform(test, &b->ram, &archive->io);
			paxlog_disk_complete(&b->disk, &archive->io);
		}
		b->view.next = archive->next;
		if (b->view.next.offset - b->view.first.offset > b->layout.room)
			b->view.first.offset = b->view.first.seq++ * RECORD_SIZE;
		b->view.tail = b->view.first.offset;
	}
}

static int read_at(struct kunit *test, u64 seq)
{
	struct bench *b = test->priv;

	return paxlog_cursor_seek(&b->ram.cursor, &b->view, seq) ?:
		       read_entry(test, &b->ram.cursor, &b->view);
}

static void a_reader_follows_the_open_block(struct kunit *test)
{
	struct bench *b = test->priv;

	for (int i = 0; i < 20; i++) {
		KUNIT_ASSERT_EQ(test, read_entry(test, &b->ram.cursor, &b->view), 0);
		append(test, 1);
		KUNIT_ASSERT_EQ(test, read_entry(test, &b->ram.cursor, &b->view), ENTRY_SIZE);
	}
}

static void a_seek_finds_every_entry_after_several_laps(struct kunit *test)
{
	struct bench *b = test->priv;

	append(test, 1000);
	KUNIT_ASSERT_GT(test, b->archive.written, 2 * b->layout.archive_blocks);
	KUNIT_EXPECT_EQ(test, read_entry(test, &b->ram.cursor, &b->view), -EPIPE);
	KUNIT_EXPECT_EQ(test, read_at(test, b->view.first.seq - 1), -EPIPE);
	for (u64 seq = 1000; seq >= b->view.first.seq; seq--) {
		KUNIT_ASSERT_EQ(test, read_at(test, seq), ENTRY_SIZE);
		KUNIT_ASSERT_EQ(test, b->ram.cursor.at.seq, seq + 1);
	}
	KUNIT_EXPECT_EQ(test, read_at(test, 1001), 0);
	KUNIT_EXPECT_EQ(test, read_at(test, 1002), -ERANGE);
}

static void a_block_from_an_earlier_lap_is_damage(struct kunit *test)
{
	struct bench *b = test->priv;
	u64 bad = b->layout.archive_blocks + 3, place = paxlog_archive_place(&b->layout, bad);
	u64 seq = div_u64(bad * PAXLOG_BLOCK_DATA, RECORD_SIZE) + 2;
	struct paxlog_block *old = make_buffer(test, sizeof(*old));

	append(test, 20);
	*old = b->ram.blocks[place];
	append(test, seq + 100);
	b->ram.blocks[place] = *old;
	KUNIT_EXPECT_EQ(test, read_at(test, seq), -EBADMSG);
	KUNIT_EXPECT_EQ(test, b->ram.cursor.damaged, bad);
	KUNIT_EXPECT_EQ(test, read_at(test, seq - 2), ENTRY_SIZE);
	KUNIT_EXPECT_EQ(test, read_at(test, seq + 5), ENTRY_SIZE);
}

static void the_open_block_comes_back_from_its_saved_bytes(struct kunit *test)
{
	struct bench *b = test->priv;
	struct paxlog_bytes open = { b->buffer };

	append(test, 10);
	open.size = paxlog_archive_save(&b->archive, b->buffer) - 1;
	memset(b->archive.memory, 0, b->archive.memory_blocks * PAXLOG_BLOCK_SIZE);
	KUNIT_EXPECT_FALSE(test, paxlog_archive_load(&b->archive, b->view.next, open));
	open.size++;
	KUNIT_ASSERT_TRUE(test, paxlog_archive_load(&b->archive, b->view.next, open));
	append(test, 10);
	for (u64 seq = 1; seq <= 20; seq++)
		KUNIT_ASSERT_EQ(test, read_at(test, seq), ENTRY_SIZE);
}

static struct kunit_case archive_cases[] = {
	KUNIT_CASE(a_reader_follows_the_open_block),
	KUNIT_CASE(a_seek_finds_every_entry_after_several_laps),
	KUNIT_CASE(a_block_from_an_earlier_lap_is_damage),
	KUNIT_CASE(the_open_block_comes_back_from_its_saved_bytes),
	{}
};

static struct kunit_suite archive_suite = {
	.name = "paxlog_archive",
	.init = bench_init,
	.exit = bench_exit,
	.test_cases = archive_cases,
};

kunit_test_suite(archive_suite);
