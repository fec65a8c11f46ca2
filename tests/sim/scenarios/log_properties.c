// SPDX-License-Identifier: GPL-2.0
/* The log's ring against a plain array, as it grows, shrinks, wraps and is cut. */
#include "base/log.h"
#include "cluster.h"
#include "payload.h"

#define STEPS 1500
#define SIZE_MAX_BYTES 40

struct model {
	struct paxlog_log log;
	u64 origin; /* the index of entries[0] */
	u64 base, last;
	struct model_entry {
		u64 term;
		u32 size, id;
		bool hole;
	} entries[STEPS + 1];
};

static struct model_entry *at(struct model *m, u64 index)
{
	return &m->entries[index - m->origin];
}

static u64 pick(u64 low, u64 high)
{
	return low + sim_below(high - low + 1);
}

static struct paxlog_entry *make_entry(const struct model_entry *wanted)
{
	struct paxlog_entry *entry;
	u8 data[SIZE_MAX_BYTES];

	sim_payload_fill(data, wanted->id, 0, wanted->size);
	entry = paxlog_entry_create(PAXLOG_ENTRY_BUNDLE, data, wanted->size);
	entry->header.term = cpu_to_le64(wanted->term);
	return entry;
}

static void append(struct model *m, u32 id)
{
	struct model_entry *entry = at(m, ++m->last);

	entry->term = entry[-1].term + sim_one_in(5);
	entry->size = sim_between(SIM_ENTRY_MIN, SIZE_MAX_BYTES);
	entry->id = id;
	entry->hole = sim_one_in(40);
	sim_expect(paxlog_log_reserve(&m->log));
	paxlog_log_append(&m->log, entry->hole ? nullptr : make_entry(entry), entry->term);
}

static void put(struct model *m, u64 index)
{
	struct paxlog_entry *entry = make_entry(at(m, index));

	sim_expect(paxlog_log_put(&m->log, index, &entry->header));
	at(m, index)->hole = false;
	kvfree(entry);
}

static u64 intact(struct model *m)
{
	u64 index = m->base;

	while (index < m->last && !at(m, index + 1)->hole)
		index++;
	return index;
}

static void skip(struct model *m, u64 index)
{
	if (index > m->base && sim_one_in(4)) {
		at(m, index)->term++;
		m->last = index;
	}
	m->base = index;
	paxlog_log_skip(&m->log, (struct paxlog_point){ at(m, index)->term, index });
}

static void change(struct model *m, u32 step, u32 calm)
{
	if (sim_one_in(calm)) {
		m->base = pick(m->base, intact(m));
		paxlog_log_release(&m->log, m->base);
	} else if (sim_one_in(2 * calm)) {
		m->last = pick(m->base, m->last);
		paxlog_log_truncate(&m->log, m->last);
	} else if (sim_one_in(4 * calm)) {
		skip(m, pick(m->base, m->last));
	} else if (m->last > m->base && sim_one_in(8)) {
		put(m, sim_one_in(2) ? min(intact(m) + 1, m->last) : pick(m->base + 1, m->last));
	} else {
		append(m, step);
	}
}

static void check_stretch(struct model *m, u64 after, u64 through)
{
	static u8 encoded[STEPS * (sizeof(struct paxlog_entry_header) + SIZE_MAX_BYTES)];
	u64 size = paxlog_log_bytes(&m->log, after, through);
	struct paxlog_bytes bytes = { encoded, size };

	paxlog_log_encode(&m->log, after, through, encoded);
	for (u64 index = after + 1; index <= through; index++) {
		const struct paxlog_entry_header *header = paxlog_entry_take(&bytes);
		const struct model_entry *entry = at(m, index);

		sim_expect(header && le64_to_cpu(header->term) == entry->term);
		sim_expect((paxlog_entry_type(header) == PAXLOG_ENTRY_HOLE) == entry->hole);
		sim_expect(entry->hole ||
			   (le32_to_cpu(header->size) == entry->size &&
			    sim_payload_matches(header + 1, entry->id, 0, 0, entry->size)));
	}
	sim_expect(!bytes.size);
	sim_expect(paxlog_log_fit(&m->log, after, m->last, size) == through);
	sim_expect(!size || paxlog_log_fit(&m->log, after, m->last, size - 1) == through - 1);
}

static void check(struct model *m)
{
	u64 index = pick(m->base, m->last), term = at(m, index)->term, found = m->base;
	const struct paxlog_log *log = &m->log;

	sim_expect(log->base.index == m->base && log->base.term == at(m, m->base)->term);
	sim_expect(log->last == m->last && log->intact == intact(m));
	sim_expect(paxlog_log_damaged(log) == (log->intact < m->last));
	sim_expect(paxlog_log_holds(log, (struct paxlog_point){ term, index }) ==
		   (index <= log->intact));
	sim_expect(!paxlog_log_holds(log, (struct paxlog_point){ term + 1, index }));
	while (found < log->intact && at(m, found + 1)->term <= term)
		found++;
	sim_expect(paxlog_log_find_term(log, U64_MAX, term) == found);
	check_stretch(m, index, pick(index, m->last));
}

SIM_TEST_SEEDS(log_ring_behaves_as_a_plain_array, 24)
{
	u64 origin = sim_one_in(2) ? 0 : U32_MAX - STEPS / 4;
	u32 calm = sim_spread(2, 256);
	static struct model m;

	m = (struct model){ .origin = origin, .base = origin, .last = origin };
	paxlog_log_reset(&m.log, (struct paxlog_point){ 0, origin });
	for (u32 step = 1; step <= STEPS; step++) {
		change(&m, step, calm);
		check(&m);
	}
	paxlog_log_reset(&m.log, m.log.base);
}
