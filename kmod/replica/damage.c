// SPDX-License-Identifier: GPL-2.0
/* The archive blocks that could not be repaired, and which entries that costs. */
#include "replica/internal.h"
#include "store/sector.h"

static void forget(struct paxlog_replica *r, u64 first, u64 end)
{
	struct paxlog_scrub *scrub = &r->scrub;
	u32 kept = 0;

	for (u32 i = 0; i < scrub->damage_count; i++)
		if (scrub->damage[i].block < first || scrub->damage[i].block >= end)
			scrub->damage[kept++] = scrub->damage[i];
	r->changed |= kept != scrub->damage_count;
	scrub->damage_count = kept;
}

void paxlog_damage_prune(struct paxlog_replica *r)
{
	struct paxlog_damage *oldest = r->scrub.damage;

	while (r->scrub.damage_count && oldest->block < paxlog_apply_tail_block(r)) {
		if (oldest->blocks > 1) {
			oldest->block++;
			oldest->blocks--;
		} else {
			forget(r, 0, oldest->block + 1);
		}
	}
}

/* Block @i of the fetch, which may be one to either side, if it is good. */
static const struct paxlog_block *good_block(const struct paxlog_replica *r,
					     const struct paxlog_fetch *fetch, int i)
{
	const struct paxlog_archive *archive = &r->store.archive;
	struct paxlog_block *block = fetch->blocks + i;
	u64 number = fetch->first + i;

	if (paxlog_block_valid(&r->store.layout, block, number))
		return block;
	if (number != U64_MAX && number * PAXLOG_BLOCK_DATA < archive->next.offset &&
	    paxlog_archive_peek(archive, number, block))
		return block;
	return NULL;
}

/* The first entry that does not end within @block. */
static u64 first_beyond(const struct paxlog_block *block)
{
	u64 at = le32_to_cpu(block->skip), seq = le64_to_cpu(block->seq);

	if (at > PAXLOG_BLOCK_DATA)
		return seq - 1;
	while (at + sizeof(struct paxlog_record_header) <= PAXLOG_BLOCK_DATA) {
		const struct paxlog_record_header *header = (const void *)(block->data + at);

		at += sizeof(*header) + paxlog_record_size(header);
		seq += at <= PAXLOG_BLOCK_DATA && paxlog_record_kind(header) == PAXLOG_RECORD_ENTRY;
	}
	return seq;
}

static void note(struct paxlog_replica *r, const struct paxlog_fetch *fetch, int start, int end)
{
	const struct paxlog_block *before = good_block(r, fetch, start - 1);
	const struct paxlog_block *after = good_block(r, fetch, end);
	struct paxlog_scrub *scrub = &r->scrub;
	u32 i = scrub->damage_count;

	if (i == ARRAY_SIZE(scrub->damage))
		return;
	paxlog_mark(damage_unrepaired);
	for (; i && scrub->damage[i - 1].block > fetch->first + start; i--)
		scrub->damage[i] = scrub->damage[i - 1];
	scrub->damage[i] = (struct paxlog_damage){
		.block = fetch->first + start,
		.blocks = end - start,
		.first_seq = before ? first_beyond(before) : 0,
		.last_seq = (after ? le64_to_cpu(after->seq) : r->view.next.seq) - 1,
	};
	scrub->damage_count++;
	r->changed = true;
}

void paxlog_damage_record(struct paxlog_replica *r, const struct paxlog_fetch *fetch)
{
	forget(r, fetch->first, fetch->first + fetch->count);
	for (u32 start = 0, end; start < fetch->count; start = end + 1) {
		for (end = start; end < fetch->count && (fetch->missing >> end & 1);)
			end++;
		if (end > start)
			note(r, fetch, start, end);
	}
}

void paxlog_damage_report(const struct paxlog_replica *r, struct paxlog_status *status)
{
	struct paxlog_damage *last = NULL;

	for (u32 i = 0; i < r->scrub.damage_count; i++) {
		const struct paxlog_damage *damage = &r->scrub.damage[i];

		if (last && last->block + last->blocks == damage->block) {
			last->blocks += damage->blocks;
			last->last_seq = damage->last_seq;
		} else if (status->damage_count < PAXLOG_DAMAGE_RANGES) {
			last = &status->damage[status->damage_count++];
			*last = *damage;
			last->first_seq = max(last->first_seq, r->view.first.seq);
		}
	}
}
