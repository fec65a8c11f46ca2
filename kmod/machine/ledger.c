// SPDX-License-Identifier: GPL-2.0
/* Appending and trimming. Space is judged by logical offsets alone, never by a local ring. */
#include "machine/internal.h"

static u64 tail_of(const struct paxlog_ledger *ledger)
{
	u64 tail = ledger->first.offset;

	if (ledger->snapshot.end)
		tail = min(tail, ledger->snapshot.start);
	if (ledger->draft_ticket)
		tail = min(tail, ledger->draft.start);
	return tail;
}

u64 paxlog_ledger_span(const struct paxlog_ledger *ledger)
{
	return ledger->next.offset - tail_of(ledger);
}

u64 paxlog_ledger_claimed(const struct paxlog_ledger *ledger)
{
	return paxlog_ledger_span(ledger) + ledger->draft.size - ledger->draft_done;
}

/* The current snapshot and the draft are free. Earlier ones count until they are trimmed. */
u64 paxlog_ledger_used(const struct paxlog_machine *machine)
{
	const struct paxlog_ledger *ledger = &machine->ledger;

	if (ledger->first.seq == ledger->next.seq && ledger->first.offset == ledger->next.offset)
		return 0;
	return paxlog_ledger_span(ledger) - ledger->snapshot.size - ledger->draft_done;
}

void paxlog_ledger_view(const struct paxlog_machine *machine, struct paxlog_view *view)
{
	*view = (struct paxlog_view){
		.first = machine->ledger.first,
		.next = machine->ledger.next,
		.tail = tail_of(&machine->ledger),
		.snapshot = machine->ledger.snapshot,
	};
}

bool paxlog_ledger_fits(const struct paxlog_machine *machine, u32 size)
{
	const struct paxlog_ledger *ledger = &machine->ledger;

	return paxlog_ledger_used(machine) + size <= ledger->settings[PAXLOG_SETTING_CAPACITY] &&
	       paxlog_ledger_claimed(ledger) + size <= machine->room;
}

u32 paxlog_ledger_count(const struct paxlog_call *call, enum paxlog_record_kind kind)
{
	struct paxlog_bytes bytes = call->rest;
	u32 count = 0;

	for (; bytes.size; count++) {
		const struct paxlog_record_header *header =
			paxlog_bytes_take(&bytes, sizeof(*header));

		if (!header || paxlog_record_kind(header) != kind || !paxlog_record_size(header) ||
		    paxlog_record_size(header) > call->machine->entry_max ||
		    !paxlog_bytes_take(&bytes, paxlog_record_size(header)))
			return 0;
	}
	return count;
}

void paxlog_ledger_emit(struct paxlog_call *call, u32 entries)
{
	struct paxlog_ledger *ledger = &call->machine->ledger;

	call->sink->append(call->sink, call->rest.data, call->rest.size, entries);
	ledger->next.offset += call->rest.size;
	ledger->next.seq += entries;
}

enum paxlog_result paxlog_do_append(struct paxlog_call *call)
{
	u32 count = paxlog_ledger_count(call, PAXLOG_RECORD_ENTRY);
	struct paxlog_machine *machine = call->machine;
	struct paxlog_ledger *ledger = &machine->ledger;

	if (!count)
		return PAXLOG_MALFORMED;
	ledger->full = false;
	if (!paxlog_ledger_fits(machine, call->rest.size)) {
		paxlog_retention_run(machine, call->rest.size);
		ledger->full = !paxlog_ledger_fits(machine, call->rest.size);
		if (ledger->full)
			return PAXLOG_FULL;
	}
	paxlog_retention_note(machine);
	paxlog_ledger_emit(call, count);
	ledger->appended_ms = machine->now_ms;
	call->value = ledger->next.seq - 1;
	return PAXLOG_OK;
}

/* A snapshot is of no use without the entries that follow it. */
void paxlog_ledger_trim(struct paxlog_machine *machine, struct paxlog_position first)
{
	struct paxlog_ledger *ledger = &machine->ledger;

	ledger->first = first;
	ledger->full = false;
	if (first.seq > ledger->snapshot.through + 1)
		ledger->snapshot = (struct paxlog_snapshot){};
	if (first.seq > ledger->draft.through + 1)
		paxlog_snapshot_discard(ledger);
	paxlog_retention_trimmed(machine);
}

/*
 * With no entries left, a draft that nobody will finish or a snapshot can still leave no room for
 * the append that would let a trim pass them. The draft goes first. Returns whether either went.
 */
static bool evict(struct paxlog_machine *machine)
{
	struct paxlog_ledger *ledger = &machine->ledger;
	u64 largest = min_t(u64, paxlog_body_max(machine->entry_max),
			    ledger->settings[PAXLOG_SETTING_CAPACITY]);

	if (!ledger->full || ledger->first.seq != ledger->next.seq ||
	    paxlog_ledger_fits(machine, largest))
		return false;
	paxlog_mark(snapshot_evicted);
	if (ledger->draft_ticket)
		paxlog_snapshot_discard(ledger);
	else
		ledger->snapshot = (struct paxlog_snapshot){};
	ledger->full = false;
	return true;
}

enum paxlog_result paxlog_do_trim(struct paxlog_call *call)
{
	const struct paxlog_op_trim *args = call->args;
	struct paxlog_position first = { le64_to_cpu(args->seq), le64_to_cpu(args->offset) };
	struct paxlog_ledger *ledger = &call->machine->ledger;

	call->value = ledger->first.seq;
	if (first.seq > ledger->next.seq)
		return PAXLOG_PAST_END;
	if (first.seq == ledger->next.seq)
		first.offset = ledger->next.offset;
	if (first.seq < ledger->first.seq)
		return PAXLOG_UNCHANGED;
	if (first.offset <= ledger->first.offset)
		return args->force && evict(call->machine) ? PAXLOG_OK : PAXLOG_UNCHANGED;
	if (first.offset > ledger->next.offset)
		return PAXLOG_MALFORMED;
	if (ledger->snapshot.end && first.seq > ledger->snapshot.through + 1 && !args->force)
		return PAXLOG_PAST_SNAPSHOT;
	paxlog_ledger_trim(call->machine, first);
	call->value = first.seq;
	return PAXLOG_OK;
}

enum paxlog_result paxlog_do_restore(struct paxlog_call *call)
{
	const struct paxlog_op_restore *args = call->args;
	struct paxlog_ledger *ledger = &call->machine->ledger;
	u64 seq = le64_to_cpu(args->first_seq);

	if (ledger->next.offset)
		return PAXLOG_NOT_EMPTY;
	if (seq < ledger->next.seq || seq >= 1ULL << 55)
		return PAXLOG_MALFORMED;
	call->sink->append(call->sink, NULL, 0, seq - ledger->next.seq);
	ledger->next.seq = seq;
	ledger->tokens =
		max_t(u64, ledger->tokens, min_t(u64, le64_to_cpu(args->first_token), 1ULL << 55));
	paxlog_machine_skip_tokens(call->machine, call->machine->now_ms);
	paxlog_ledger_trim(call->machine, ledger->next);
	return PAXLOG_OK;
}

void paxlog_ledger_restrict(struct paxlog_machine *machine, const struct paxlog_view *view)
{
	struct paxlog_ledger *ledger = &machine->ledger;

	ledger->snapshot = view->snapshot;
	paxlog_snapshot_discard(ledger);
	paxlog_ledger_trim(machine,
			   view->first.offset < ledger->next.offset ? view->first : ledger->next);
}
