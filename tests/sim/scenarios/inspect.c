// SPDX-License-Identifier: GPL-2.0
/* What can be learnt from a device with no running log. */
#include "replica/inspect.h"
#include "scenarios/stage.h"

static struct {
	struct paxlog_inspection found;
	struct sim_node *node;
	u64 unreadable_from;
} device;

static int read_device(struct paxlog_inspection *inspection, u64 block, u32 count, void *data)
{
	if (block >= device.unreadable_from)
		return -EIO;
	sim_disk_peek(&device.node->disk, block, count, data);
	return 0;
}

static enum paxlog_result try_to_inspect(struct sim_node *node, u64 unreadable_from)
{
	device.node = node;
	device.unreadable_from = unreadable_from;
	device.found = (struct paxlog_inspection){ read_device, node->disk.blocks };
	return paxlog_inspect(&device.found);
}

static const struct paxlog_inspection *inspect(struct sim_node *node)
{
	sim_expect(try_to_inspect(node, U64_MAX) == PAXLOG_OK);
	return &device.found;
}

SIM_TEST(inspection_shows_what_the_node_last_did_but_not_its_key)
{
	struct sim_node *a = stage_form(2);
	const struct paxlog_inspection *found;

	sim_fill(a, 40, 1000);
	sim_expect_result(sim_trim(a, 11, false), PAXLOG_OK);
	sim_fill(a, 1, 1000);
	sim_status(a);
	stage_cut_power(a);

	/* The journal does not say yet that its last entry was committed. */
	found = inspect(a);
	sim_expect(found->term == a->status.term && found->vote == a->params.id);
	sim_expect(found->last_index == a->status.last_index);
	sim_expect(found->view.first.seq == 11 && found->view.next.seq >= 41);
	sim_expect(paxlog_roster_by_name(&found->roster, "b") == 1);
	sim_expect(!memmem(found, sizeof(*found), a->params.key, sizeof(a->params.key)));
	sim_expect(found->archive_blocks_checked && !found->archive_blocks_damaged);
	sim_expect(!found->journal_damaged);
}

SIM_TEST_SEEDS(inspection_counts_damage_in_every_region, 2)
{
	struct sim_node *a = stage_form(1);
	struct paxlog_layout layout = sim_layout(a);
	const struct paxlog_inspection *found;

	sim_fill(a, 40, 1000);
	sim_shut_down(a);
	sim_disk_flip(&a->disk, PAXLOG_SUPER_STRIDE, 999);
	sim_disk_flip(&a->disk, paxlog_checkpoint_at(&layout, 0), 999);
	sim_disk_flip(&a->disk, layout.journal_at, 999);
	sim_disk_flip(&a->disk, layout.archive_at + 3, 999);
	found = inspect(a);
	sim_expect(found->findings.bad_supers == 1 && found->findings.bad_checkpoint_sectors == 1);
	sim_expect(found->findings.bad_journal_sectors == 1 && found->archive_blocks_damaged == 1);
	sim_expect(found->view.next.seq == 41 && !found->journal_damaged);

	sim_disk_flip(&a->disk, paxlog_checkpoint_at(&layout, 1), 999);
	found = inspect(a);
	sim_expect(found->findings.checkpoint_lost && found->journal_damaged);
}

SIM_TEST_SEEDS(inspection_of_a_blank_or_unreadable_device_says_so, 2)
{
	struct sim_node *a = stage_form(1);

	sim_fill(a, 10, 1000);
	sim_shut_down(a);
	sim_expect(try_to_inspect(sim_new_node(), U64_MAX) == PAXLOG_NOT_FORMATTED);
	sim_expect(try_to_inspect(a, 0) == PAXLOG_DISK_FAILED);
	sim_expect(try_to_inspect(a, sim_layout(a).archive_at) == PAXLOG_DISK_FAILED);
}
