// SPDX-License-Identifier: GPL-2.0
/*
 * Conditional appends, and de-duplication for clients that number their own appends.
 *
 * The table is bounded, so the producer that has been quiet longest makes way for a new one. Its
 * name then goes into a Bloom filter: otherwise a late repeat of its first append would look like
 * a new producer. The filter can only err by refusing a new name.
 */
#include <linux/xxhash.h>

#include "machine/internal.h"

#define FILTER_PROBES 8

static u64 newest_entry(const struct paxlog_producer *producer)
{
	return producer->entries[producer->seq % PAXLOG_PRODUCER_HISTORY];
}

/* Returns whether the name was in the filter, and adds it if asked. */
static bool filter(struct paxlog_machine *machine, const u64 hash[2], bool add)
{
	bool present = true;

	for (u32 i = 0; i < FILTER_PROBES; i++) {
		u32 bit = (hash[0] + i * (hash[1] | 1)) &
			  (paxlog_forgotten_words(machine) * 64 - 1);
		u64 *word = &machine->forgotten[bit / 64];

		present &= *word >> bit % 64 & 1;
		*word |= (u64)add << bit % 64;
	}
	return present;
}

static struct paxlog_producer *find(const struct paxlog_machine *machine, const u64 hash[2])
{
	for (u32 i = 0; i < machine->ledger.producer_count; i++)
		if (machine->producers[i].hash[0] == hash[0] &&
		    machine->producers[i].hash[1] == hash[1])
			return &machine->producers[i];
	return NULL;
}

static struct paxlog_producer *make_room(struct paxlog_machine *machine)
{
	struct paxlog_producer *quietest = machine->producers;
	struct paxlog_ledger *ledger = &machine->ledger;

	if (ledger->producer_count < paxlog_producers_max(machine))
		return &machine->producers[ledger->producer_count++];
	paxlog_mark(producer_forgotten);
	for (u32 i = 1; i < ledger->producer_count; i++)
		if (newest_entry(&machine->producers[i]) < newest_entry(quietest))
			quietest = &machine->producers[i];
	filter(machine, quietest->hash, true);
	ledger->forgotten_through = newest_entry(quietest);
	return quietest;
}

/* PAXLOG_OK if @args is the producer's next append. */
static enum paxlog_result check(struct paxlog_call *call, const struct paxlog_producer *producer,
				const u64 hash[2])
{
	const struct paxlog_op_condition *args = call->args;
	u64 seq = le64_to_cpu(args->producer_seq);

	if (!seq)
		return PAXLOG_MALFORMED;
	if (!producer) {
		if (call->machine->ledger.forgotten_through > le64_to_cpu(args->producer_since) &&
		    filter(call->machine, hash, false))
			return PAXLOG_PRODUCER_FORGOTTEN;
		return seq == 1 ? PAXLOG_OK : PAXLOG_PRODUCER_GAP;
	}
	if (seq > producer->seq)
		return seq == producer->seq + 1 ? PAXLOG_OK : PAXLOG_PRODUCER_GAP;
	if (producer->seq - seq >= PAXLOG_PRODUCER_HISTORY)
		return PAXLOG_PRODUCER_FORGOTTEN;
	call->value = producer->entries[seq % PAXLOG_PRODUCER_HISTORY];
	return PAXLOG_UNCHANGED;
}

static enum paxlog_result append_if_met(struct paxlog_call *call)
{
	const struct paxlog_op_condition *args = call->args;
	u64 last = call->machine->ledger.next.seq - 1;

	if (le64_to_cpu(args->flags) & PAXLOG_IF_TOKEN) {
		const struct paxlog_claim *claim =
			paxlog_locks_find(&call->machine->locks, le64_to_cpu(args->token));

		if (!claim || !claim->held ||
		    call->machine->leases[claim->slot].state != PAXLOG_LEASE_HELD)
			return PAXLOG_LOCK_LOST;
	}
	if ((le64_to_cpu(args->flags) & PAXLOG_IF_LAST) && le64_to_cpu(args->last) != last) {
		call->value = last;
		return PAXLOG_CONDITION;
	}
	return paxlog_do_append(call);
}

enum paxlog_result paxlog_do_append_if(struct paxlog_call *call)
{
	const struct paxlog_op_condition *args = call->args;
	u64 flags = le64_to_cpu(args->flags), hash[2];
	struct paxlog_producer *producer;
	enum paxlog_result result;

	if (flags & ~(u64)(PAXLOG_IF_LAST | PAXLOG_IF_PRODUCER | PAXLOG_IF_TOKEN))
		return PAXLOG_MALFORMED;
	if (!(flags & PAXLOG_IF_PRODUCER))
		return append_if_met(call);

	for (int i = 0; i < 2; i++)
		hash[i] = xxh64(args->producer, sizeof(args->producer), i);
	producer = find(call->machine, hash);
	result = check(call, producer, hash);
	if (!result)
		result = append_if_met(call);
	if (result)
		return result;

	if (!producer) {
		producer = make_room(call->machine);
		*producer = (struct paxlog_producer){ .hash = { hash[0], hash[1] } };
	}
	producer->entries[++producer->seq % PAXLOG_PRODUCER_HISTORY] = call->value;
	return PAXLOG_OK;
}
