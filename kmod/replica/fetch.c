// SPDX-License-Identifier: GPL-2.0
/* Getting archive blocks from a peer onto the disk, to catch up or to repair. */
#include "replica/internal.h"
#include "store/sector.h"

/* In election timeouts. The answer may wait for a busy disk. */
#define RETRY_TIMEOUTS 8

static u64 low_bits(u64 count)
{
	return count >= 64 ? U64_MAX : (1ULL << count) - 1;
}

void paxlog_fetch_aim(const struct paxlog_replica *r, struct paxlog_fetch *fetch, u64 first,
		      u64 end)
{
	u32 chunk = r->store.layout.chunk_blocks;

	fetch->first = first;
	fetch->count = min_t(u64, end - first, chunk - (first & (chunk - 1)));
	fetch->missing = low_bits(fetch->count);
	fetch->unwritten = 0;
	fetch->token = 0;
}

void paxlog_fetch_ask(struct paxlog_replica *r, struct paxlog_fetch *fetch, u64 peer)
{
	struct paxlog_msg msg = {
		.type = PAXLOG_MSG_GET_BLOCKS,
		.offset = fetch->first,
		.total = fetch->count,
	};

	fetch->token = fetch->token ?: ++r->tokens;
	fetch->peer = peer;
	fetch->retry_us = paxlog_after(r, RETRY_TIMEOUTS * r->consensus.election_us);
	msg.token = fetch->token;
	paxlog_router_send(r, peer, &msg);
}

bool paxlog_fetch_lost(struct paxlog_replica *r, const struct paxlog_fetch *fetch)
{
	return paxlog_due(r, fetch->retry_us) &&
	       paxlog_router_drained(r, fetch->peer, fetch->retry_us);
}

bool paxlog_fetch_take(struct paxlog_replica *r, struct paxlog_fetch *fetch,
		       const struct paxlog_msg *msg)
{
	const struct paxlog_block *sent = msg->data;

	if (!fetch->token || msg->token != fetch->token ||
	    msg->size != fetch->count * PAXLOG_BLOCK_SIZE)
		return false;
	for (u32 i = 0; i < fetch->count; i++) {
		if (!(fetch->missing >> i & 1) ||
		    le64_to_cpu(sent[i].checksum) != fetch->first + i + 1)
			continue;
		fetch->blocks[i] = sent[i];
		paxlog_block_seal(&r->store.layout, &fetch->blocks[i], fetch->first + i);
		fetch->missing &= ~(1ULL << i);
		fetch->unwritten |= 1ULL << i;
	}
	fetch->token = 0;
	return true;
}

void paxlog_fetch_prune(const struct paxlog_replica *r, struct paxlog_fetch *fetch)
{
	u64 tail = paxlog_apply_tail_block(r);

	if (tail > fetch->first) {
		fetch->missing &= ~low_bits(tail - fetch->first);
		fetch->unwritten &= ~low_bits(tail - fetch->first);
	}
}

bool paxlog_fetch_write(struct paxlog_replica *r, struct paxlog_fetch *fetch)
{
	struct paxlog_archive *archive = &r->store.archive;
	u32 start = 0, end;

	if (archive->io.busy)
		return false;
	paxlog_fetch_prune(r, fetch);
	if (!fetch->unwritten)
		return true;
	while (!(fetch->unwritten >> start & 1))
		start++;
	for (end = start; end < fetch->count && (fetch->unwritten >> end & 1);)
		end++;

	/* The disk must say that the old lap is gone before any of it is overwritten. */
	if (fetch->first + end > archive->limit) {
		paxlog_mark(transfer_awaits_checkpoint);
		paxlog_state_reclaim(r);
		return false;
	}
	fetch->unwritten &= ~low_bits(end);
	paxlog_archive_store(archive, fetch->first + start, end - start, &fetch->blocks[start]);
	return false;
}
