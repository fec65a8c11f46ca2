// SPDX-License-Identifier: GPL-2.0
/* A stretch of the log with its ballot, as journal and checkpoint both hold it. */
#include "store/internal.h"

/* More entries than the largest journal and checkpoint could hold. */
#define HOLES_MAX BIT(22)

void paxlog_batch_describe(const struct paxlog_log *log, u64 after, u64 through,
			   struct paxlog_batch_header *header)
{
	*header = (struct paxlog_batch_header){
		.term = cpu_to_le64(log->term),
		.vote = cpu_to_le64(log->vote),
		.commit = cpu_to_le64(min(log->commit, through)),
		.claim = paxlog_point_save(log->claim),
		.prev = paxlog_point_save(paxlog_log_point(log, after)),
		.last = paxlog_point_save(paxlog_log_point(log, through)),
		.size = cpu_to_le32(paxlog_log_bytes(log, after, through)),
		.flags = cpu_to_le32((log->cut ? PAXLOG_BATCH_CUT : 0) |
				     (log->amnesia ? PAXLOG_BATCH_AMNESIA : 0)),
	};
}

u32 paxlog_batch_put(const struct paxlog_log *log, u64 after, u64 through, void *run, u32 offset)
{
	while (after++ < through) {
		struct paxlog_entry_header header;
		const void *data = paxlog_log_describe(log, after, &header);

		offset = paxlog_run_put(run, offset, &header, sizeof(header));
		offset = paxlog_run_put(run, offset, data, le32_to_cpu(header.size));
	}
	return offset;
}

static void take_ballot(struct paxlog_log *log, const struct paxlog_batch_header *header)
{
	log->term = le64_to_cpu(header->term);
	log->vote = le64_to_cpu(header->vote);
	log->claim = paxlog_point_load(header->claim);
	log->amnesia = le32_to_cpu(header->flags) & PAXLOG_BATCH_AMNESIA;
}

void paxlog_batch_claim(struct paxlog_log *log, const struct paxlog_batch_header *header)
{
	take_ballot(log, header);
	if (paxlog_point_newer(paxlog_point_load(header->last), log->claim))
		log->claim = paxlog_point_load(header->last);
}

/* Makes the log reach @point, with holes for whatever it lacks. */
static enum paxlog_result reach(struct paxlog_log *log, struct paxlog_point point)
{
	if (point.index < log->base.index || point.index - log->base.index > HOLES_MAX)
		return PAXLOG_BROKEN;
	while (log->last < point.index) {
		if (!paxlog_log_reserve(log))
			return PAXLOG_NO_MEMORY;
		paxlog_log_append(log, NULL, 0);
	}
	if (point.index > log->base.index && !paxlog_log_slot(log, point.index)->entry)
		paxlog_log_slot(log, point.index)->term = point.term;
	return paxlog_log_point(log, point.index).term == point.term ? PAXLOG_OK : PAXLOG_BROKEN;
}

/*
 * A lost batch may have cut the log anywhere. What is committed survived that, and so did all up
 * to any entry of the same term as @prev, since one leader wrote both.
 */
static u64 survivor(const struct paxlog_log *log, struct paxlog_point prev)
{
	u64 index = clamp(prev.index, log->base.index, log->last);

	while (index > log->commit && paxlog_log_point(log, index).term != prev.term)
		index--;
	return index;
}

enum paxlog_result paxlog_batch_replay(struct paxlog_log *log,
				       const struct paxlog_batch_header *header,
				       struct paxlog_bytes entries, bool after_loss)
{
	struct paxlog_point point = paxlog_point_load(header->prev);
	struct paxlog_point last = paxlog_point_load(header->last);
	const struct paxlog_entry_header *entry;
	enum paxlog_result result;

	take_ballot(log, header);
	if (after_loss || (le32_to_cpu(header->flags) & PAXLOG_BATCH_CUT))
		paxlog_log_truncate(log, survivor(log, point));
	result = reach(log, point);

	while (!result && point.index < last.index && (entry = paxlog_entry_take(&entries))) {
		point.term = le64_to_cpu(entry->term);
		point.index++;
		if (paxlog_entry_type(entry) != PAXLOG_ENTRY_HOLE &&
		    !paxlog_log_put(log, point.index, entry))
			return PAXLOG_NO_MEMORY;
		result = reach(log, point);
	}
	if (!result)
		result = reach(log, last);
	log->commit = max(log->commit, min(le64_to_cpu(header->commit), log->last));
	return result;
}
