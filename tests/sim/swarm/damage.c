// SPDX-License-Identifier: GPL-2.0
/* Bit rot, unreadable blocks, and writes that go astray or never happen. */
#include "swarm/swarm.h"

#define STRIKES_MAX 24
/* Journal writes after which a block is no longer in the last batch, or in flight beside it. */
#define BURIED_AFTER 3

enum region {
	REGION_SUPER,
	REGION_CHECKPOINT,
	REGION_JOURNAL,
	REGION_ARCHIVE,
	REGIONS
};

static struct {
	u32 weights[REGIONS];
	u32 gap_us;
	u32 crash_odds;
	struct sim_node *victim;
	u64 newest_journal_block[SIM_NODES_MAX];

	/* A write that will turn out never to have happened. */
	struct sim_node *forgetful;
	bool forget_archive;
	u64 forgotten_block; /* 0 until it is chosen */
	u32 starts; /* of its node: a restart rewrites the end of the journal */
	u64 last_journal_write_us;
	u32 writes_since;
	u8 old_data[PAXLOG_BLOCK_SIZE];
	/*
	 * A forgotten journal write with no trace of a later one would be the last, which a disk
	 * must not drop. So the block that followed it is spared until the ring comes round.
	 */
	u64 next_block;
	u64 spared_block[SIM_NODES_MAX];
} damage;

static bool is_spared(const struct sim_node *node, u64 block)
{
	return block && (block == damage.spared_block[node->index] ||
			 (node == damage.forgetful && block == damage.next_block));
}

/* Each archive block may be damaged on one node only. */
static bool may_damage(const struct sim_node *node, u64 archive_block)
{
	return plan.damage != SWARM_DAMAGE_ARCHIVES || archive_block % plan.voters == node->index;
}

/* Returns 0 for none. */
static u64 pick_archive_block(const struct sim_node *node, const struct paxlog_layout *layout)
{
	u64 first = paxlog_block_of(node->view.tail), end = paxlog_block_of(node->view.next.offset);
	u64 block = sim_between(first, end);

	/* A node that is down or installing may hold other blocks than it last showed. */
	if (plan.damage == SWARM_DAMAGE_ARCHIVES &&
	    (!node->has_view || node->status.catch_up_total || block == end))
		return 0;
	return may_damage(node, block) ? layout->archive_at + block % layout->archive_blocks : 0;
}

static u64 pick_journal_block(const struct sim_node *node, const struct paxlog_layout *layout)
{
	u64 newest = max(damage.newest_journal_block[node->index], layout->journal_at);
	u32 back = sim_spread(1, layout->journal_blocks) - 1;

	return layout->journal_at +
	       (newest - layout->journal_at + layout->journal_blocks + sim_one_in(8) - back) %
		       layout->journal_blocks;
}

static u64 pick_checkpoint_block(const struct paxlog_layout *layout)
{
	u64 start = paxlog_checkpoint_at(layout, sim_below(2));

	return start + sim_spread(1, layout->checkpoint_blocks) - 1;
}

static void spoil(struct sim_disk *disk, u64 block)
{
	u8 data[PAXLOG_BLOCK_SIZE];
	u32 sector = sim_below(SIM_SECTORS);

	if (is_spared(disk->node, block))
		return;
	switch (sim_below(4)) {
	case 0:
		sim_disk_flip(disk, block, sim_below(8 * PAXLOG_BLOCK_SIZE));
		break;
	case 1:
		sim_disk_fill(disk, block, sector, 1, sim_one_in(2) ? 0 : 0xff);
		break;
	case 2:
		sim_disk_fill(disk, block, 0, SIM_SECTORS, 0);
		break;
	default:
		sim_disk_peek(disk, sim_one_in(2) ? disk->last_written : sim_below(disk->blocks), 1,
			      data);
		sim_disk_poke(disk, block, data);
	}
}

static void strike(struct sim_node *node)
{
	struct paxlog_layout layout = sim_layout(node);
	u64 block;

	switch (sim_weighted(damage.weights, REGIONS)) {
	case REGION_SUPER:
		block = (u64)sim_below(PAXLOG_SUPER_COPIES) * PAXLOG_SUPER_STRIDE;
		break;
	case REGION_CHECKPOINT:
		block = pick_checkpoint_block(&layout);
		break;
	case REGION_JOURNAL:
		block = pick_journal_block(node, &layout);
		break;
	default:
		block = pick_archive_block(node, &layout);
		if (!block)
			return;
	}
	spoil(&node->disk, block);
	if (plan.damage == SWARM_DAMAGE_ARCHIVES || !sim_one_in(3))
		return;
	/* The other copy of a checkpoint's block, or else a neighbour. */
	if (block >= PAXLOG_SUPER_BLOCKS && block < paxlog_checkpoint_at(&layout, 1))
		spoil(&node->disk, block + layout.checkpoint_blocks);
	else if (block)
		spoil(&node->disk, block - 1);
}

static bool logs_are_level(void)
{
	struct sim_node *leader = sim_leader();

	if (!leader)
		return false;
	sim_status(leader);
	sim_for_each_node(node) {
		if (!node->retired && (!sim_is_running(node) || sim_status(node)->journal_damaged ||
				       node->status.term != leader->status.term ||
				       node->status.applied_index != leader->status.last_index))
			return false;
	}
	return true;
}

/* A state that has just been installed counts as applied before its checkpoint is durable. */
static bool has_nothing_to_write(const struct sim_node *node)
{
	return list_empty(&node->disk.flight) && !node->inbox_count &&
	       !sim_is_excused(node, PAXLOG_NO_MEMORY);
}

/* A batch's last sector repeats its header, so with that one spared no node forgets a promise. */
static void strike_all_journals_but_one(void)
{
	struct sim_node *spared = swarm_any_running();

	if (!has_nothing_to_write(spared))
		return;
	sim_for_each_node(node) {
		struct paxlog_layout layout = sim_layout(node);

		sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
		for (u32 left = node == spared ? 0 : sim_spread(1, 6); left; left--) {
			u64 block = pick_journal_block(node, &layout);
			u32 sector = sim_one_in(2) ? 0 : sim_below(SIM_SECTORS - 1);

			sim_disk_fill(&node->disk, block, sector, 1, 0);
		}
	}
}

static void forget_due(void *object, u64 starts)
{
	struct sim_node *node = object;

	if (damage.forgetful == node && node->starts == starts && node->replica && !plan.over) {
		sim_disk_poke(&node->disk, damage.forgotten_block, damage.old_data);
		if (damage.next_block)
			damage.spared_block[node->index] = damage.next_block;
	}
	damage.forgetful = nullptr;
}

static void watch_forgetful(struct sim_node *node, u64 block, const struct paxlog_layout *layout)
{
	bool in_archive = block >= layout->archive_at;

	if (block < layout->journal_at || in_archive != damage.forget_archive)
		return;
	if (!damage.forgotten_block) {
		damage.forgotten_block = block;
		damage.last_journal_write_us = sim.now_us;
		damage.writes_since = 0;
		sim_disk_peek(&node->disk, block, 1, damage.old_data);
		if (in_archive)
			sim_after(0, forget_due, node, node->starts);
	} else if (block == damage.forgotten_block) {
		damage.forgetful = nullptr;
	} else if (!in_archive && damage.last_journal_write_us != sim.now_us) {
		damage.last_journal_write_us = sim.now_us;
		if (!damage.writes_since)
			damage.next_block = block;
		if (++damage.writes_since == BURIED_AFTER)
			sim_after(0, forget_due, node, damage.starts);
	}
}

static void watch(struct sim_node *node, u64 block)
{
	struct paxlog_layout layout = sim_layout(node);

	if (block >= layout.journal_at && block < layout.archive_at)
		damage.newest_journal_block[node->index] = block;
	if (block == damage.spared_block[node->index])
		damage.spared_block[node->index] = 0;
	if (node == damage.forgetful)
		watch_forgetful(node, block, &layout);
}

static void forget_a_write(struct sim_node *node)
{
	damage.forgetful = node;
	damage.forget_archive = sim_one_in(2);
	damage.forgotten_block = 0;
	damage.next_block = 0;
	damage.starts = node->starts;
}

static void damage_due(void *object, u64 unused)
{
	struct sim_node *node = damage.victim ?: &sim_nodes[sim_below(sim_node_count)];

	if (plan.over)
		return;
	sim_after(sim_below(2 * damage.gap_us), damage_due, nullptr, 0);
	if (plan.damage == SWARM_DAMAGE_JOURNALS) {
		if (plan.formed && logs_are_level())
			strike_all_journals_but_one();
		return;
	}
	if (!node->formatted || node->retired || (!plan.formed && plan.damage != SWARM_DAMAGE_ANY))
		return;
	if (plan.damage != SWARM_DAMAGE_ARCHIVES && !damage.forgetful && sim_is_running(node) &&
	    sim_one_in(4)) {
		forget_a_write(node);
		return;
	}
	for (u32 left = sim_spread(1, 6); left; left--)
		strike(node);
	/* The journal and the checkpoint are read only at start-up. */
	if (sim_one_in(damage.crash_odds))
		sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
}

void swarm_damage_start(void)
{
	if (plan.damage == SWARM_DAMAGE_NONE)
		return;
	memset(&damage, 0, sizeof(damage));
	if (plan.damage == SWARM_DAMAGE_ARCHIVES)
		damage.weights[REGION_ARCHIVE] = 1;
	else
		swarm_pick_weights(damage.weights, REGIONS);
	if (plan.damage == SWARM_DAMAGE_ONE_NODE)
		damage.victim = &sim_nodes[sim_below(sim_node_count)];
	damage.gap_us = plan.length_us / sim_spread(2, STRIKES_MAX);
	if (plan.damage == SWARM_DAMAGE_JOURNALS)
		damage.gap_us /= 8;
	damage.crash_odds = sim_between(1, 4);
	sim_hooks.writing = watch;
	sim_after(sim_below(damage.gap_us), damage_due, nullptr, 0);
}
