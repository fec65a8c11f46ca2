// SPDX-License-Identifier: GPL-2.0
#include "base/log.h"

#define SLOTS_MIN 16

bool paxlog_log_holds(const struct paxlog_log *log, struct paxlog_point point)
{
	return point.index >= log->base.index && point.index <= log->intact &&
	       paxlog_log_point(log, point.index).term == point.term;
}

struct paxlog_point paxlog_log_claimed(const struct paxlog_log *log)
{
	struct paxlog_point last = paxlog_log_point(log, log->last);

	return paxlog_point_newer(log->claim, last) ? log->claim : last;
}

bool paxlog_log_damaged(const struct paxlog_log *log)
{
	return paxlog_point_newer(paxlog_log_claimed(log), paxlog_log_point(log, log->intact));
}

u64 paxlog_log_find_term(const struct paxlog_log *log, u64 index, u64 term)
{
	index = clamp(index, log->base.index, log->intact);
	while (index > log->base.index && paxlog_log_slot(log, index)->term > term)
		index--;
	return index;
}

u64 paxlog_log_fit(const struct paxlog_log *log, u64 after, u64 limit, u64 bytes)
{
	u64 through = after;

	while (through < limit && paxlog_log_bytes(log, after, through + 1) <= bytes)
		through++;
	return through;
}

const void *paxlog_log_describe(const struct paxlog_log *log, u64 index,
				struct paxlog_entry_header *header)
{
	const struct paxlog_slot *slot = paxlog_log_slot(log, index);

	if (slot->entry) {
		*header = slot->entry->header;
		return slot->entry->data;
	}
	*header = (struct paxlog_entry_header){
		.term = cpu_to_le64(slot->term),
		.type = cpu_to_le32(PAXLOG_ENTRY_HOLE),
	};
	return "";
}

void paxlog_log_encode(const struct paxlog_log *log, u64 after, u64 through, u8 *out)
{
	while (after++ < through) {
		struct paxlog_entry_header *header = (void *)out;
		const void *data = paxlog_log_describe(log, after, header);

		memcpy(out + sizeof(*header), data, le32_to_cpu(header->size));
		out += paxlog_entry_bytes(header);
	}
}

static bool resize(struct paxlog_log *log, u32 count)
{
	struct paxlog_slot *slots = kvcalloc(count, sizeof(*slots), GFP_KERNEL | __GFP_NOWARN);

	if (!slots)
		return false;
	for (u64 index = log->base.index + 1; index <= log->last; index++)
		slots[index & (count - 1)] = *paxlog_log_slot(log, index);
	kvfree(log->slots);
	log->slots = slots;
	log->slot_count = count;
	return true;
}

bool paxlog_log_reserve(struct paxlog_log *log)
{
	return log->last - log->base.index < log->slot_count ||
	       resize(log, max_t(u32, SLOTS_MIN, 2 * log->slot_count));
}

static u32 slot_bytes(const struct paxlog_entry *entry)
{
	return entry ? paxlog_entry_bytes(&entry->header) : sizeof(entry->header);
}

void paxlog_log_append(struct paxlog_log *log, struct paxlog_entry *entry, u64 term)
{
	u64 end = paxlog_log_end(log, log->last) + slot_bytes(entry);

	if (entry && log->intact == log->last)
		log->intact++;
	*paxlog_log_slot(log, ++log->last) = (struct paxlog_slot){ entry, term, end };
}

static void extend_intact(struct paxlog_log *log)
{
	while (log->intact < log->last && paxlog_log_slot(log, log->intact + 1)->entry)
		log->intact++;
}

static void fill(struct paxlog_log *log, u64 index, struct paxlog_entry *entry)
{
	paxlog_log_slot(log, index)->entry = entry;
	paxlog_log_slot(log, index)->term = le64_to_cpu(entry->header.term);
	for (; index <= log->last; index++)
		paxlog_log_slot(log, index)->end += le32_to_cpu(entry->header.size);
	extend_intact(log);
}

bool paxlog_log_put(struct paxlog_log *log, u64 index, const struct paxlog_entry_header *header)
{
	struct paxlog_entry *entry;

	if (index <= log->intact || (index <= log->last && paxlog_log_slot(log, index)->entry))
		return true;
	if (!paxlog_log_reserve(log))
		return false;
	entry = paxlog_entry_copy(header);
	if (!entry)
		return false;
	if (index > log->last)
		paxlog_log_append(log, entry, le64_to_cpu(header->term));
	else
		fill(log, index, entry);
	return true;
}

void paxlog_log_truncate(struct paxlog_log *log, u64 last)
{
	while (log->last > last) {
		paxlog_buffer_free(paxlog_log_slot(log, log->last--)->entry);
		log->cut = true;
	}
	log->intact = min(log->intact, last);
	log->submitted = min(log->submitted, last);
	log->durable = min(log->durable, last);
	log->commit = min(log->commit, last);
}

void paxlog_log_release(struct paxlog_log *log, u64 index)
{
	while (log->base.index < index) {
		struct paxlog_slot *slot = paxlog_log_slot(log, ++log->base.index);

		log->base.term = slot->term;
		log->base_end = slot->end;
		paxlog_buffer_free(slot->entry);
	}
	if (log->slot_count > SLOTS_MIN && log->last - log->base.index < log->slot_count / 8)
		resize(log, log->slot_count / 2);
}

static void start_after(struct paxlog_log *log, struct paxlog_point base)
{
	log->base = base;
	log->applied = base.index;
	log->commit = max(log->commit, base.index);
	log->durable = base.index;
	log->submitted = base.index;
	log->intact = base.index;
}

void paxlog_log_reset(struct paxlog_log *log, struct paxlog_point base)
{
	paxlog_log_truncate(log, log->base.index);
	kvfree(log->slots);
	log->slots = NULL;
	log->slot_count = 0;
	log->last = base.index;
	start_after(log, base);
}

void paxlog_log_skip(struct paxlog_log *log, struct paxlog_point base)
{
	if (base.index > log->last || paxlog_log_point(log, base.index).term != base.term) {
		paxlog_log_reset(log, base);
		return;
	}
	paxlog_log_release(log, base.index);
	start_after(log, base);
	extend_intact(log);
}

void paxlog_log_set_ballot(struct paxlog_log *log, u64 term, u64 vote)
{
	log->term = term;
	log->vote = vote;
	/* No peer can repair a vote, so it goes into two blocks. */
	log->ballot_writes_owed = 2;
	log->ballot_durable = false;
}
