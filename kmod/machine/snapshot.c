// SPDX-License-Identifier: GPL-2.0
/*
 * The application's snapshot. Its pieces go into the archive between the entries, as a draft that
 * one last request makes current. There is one draft at a time, so every piece between its ends
 * is its own.
 */
#include "machine/internal.h"

void paxlog_snapshot_discard(struct paxlog_ledger *ledger)
{
	ledger->draft = (struct paxlog_snapshot){};
	ledger->draft_ticket = 0;
	ledger->draft_done = 0;
}

enum paxlog_result paxlog_do_snapshot_begin(struct paxlog_call *call)
{
	const struct paxlog_op_snapshot_begin *args = call->args;
	u64 through = le64_to_cpu(args->through), size = le64_to_cpu(args->size);
	struct paxlog_ledger *ledger = &call->machine->ledger;
	u64 room = call->machine->room;

	if (through >= ledger->next.seq)
		return PAXLOG_PAST_END;
	if (through + 1 < ledger->first.seq || through < ledger->snapshot.through)
		return PAXLOG_SNAPSHOT_STALE;
	if (size > room || paxlog_ledger_span(ledger) + size + size / 1024 + 64 > room)
		return PAXLOG_SNAPSHOT_NO_ROOM;

	ledger->draft = (struct paxlog_snapshot){ through, size, ledger->next.offset };
	ledger->draft_ticket = ++ledger->tickets;
	ledger->draft_done = 0;
	call->value = ledger->draft_ticket;
	return PAXLOG_OK;
}

static enum paxlog_result check_draft(const struct paxlog_call *call)
{
	const struct paxlog_ledger *ledger = &call->machine->ledger;
	const struct paxlog_op_snapshot_piece *args = call->args;

	if (!ledger->draft_ticket || le64_to_cpu(args->ticket) != ledger->draft_ticket)
		return PAXLOG_SNAPSHOT_SUPERSEDED;
	return le64_to_cpu(args->offset) == ledger->draft_done ? PAXLOG_OK : PAXLOG_MALFORMED;
}

enum paxlog_result paxlog_do_snapshot_piece(struct paxlog_call *call)
{
	u64 size = call->rest.size - sizeof(struct paxlog_record_header);
	struct paxlog_ledger *ledger = &call->machine->ledger;
	enum paxlog_result result = check_draft(call);

	if (result)
		return result;
	if (paxlog_ledger_count(call, PAXLOG_RECORD_SNAPSHOT) != 1 ||
	    size > ledger->draft.size - ledger->draft_done)
		return PAXLOG_MALFORMED;
	if (paxlog_ledger_span(ledger) + call->rest.size > call->machine->room)
		return PAXLOG_SNAPSHOT_NO_ROOM;
	paxlog_ledger_emit(call, 0);
	ledger->draft_done += size;
	return PAXLOG_OK;
}

enum paxlog_result paxlog_do_snapshot_commit(struct paxlog_call *call)
{
	struct paxlog_ledger *ledger = &call->machine->ledger;
	enum paxlog_result result = check_draft(call);

	if (result)
		return result;
	if (ledger->draft_done != ledger->draft.size)
		return PAXLOG_MALFORMED;
	ledger->snapshot = ledger->draft;
	ledger->snapshot.end = ledger->next.offset;
	paxlog_snapshot_discard(ledger);
	/* With no entries left, nothing but earlier snapshots lies before this one. */
	if (ledger->first.seq == ledger->next.seq)
		paxlog_ledger_trim(call->machine, ledger->next);
	call->value = ledger->snapshot.through;
	return PAXLOG_OK;
}
