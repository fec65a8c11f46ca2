// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include <linux/xxhash.h>

#include "describe.h"
#include "history.h"

#define REMEMBERED 1024
#define AUDIT_BLOCKS 4

struct producer {
	u64 count;
	u64 *values; /* what each of its appends returned */
};

/* Something that all nodes must agree on, given its key. */
struct fact {
	u64 key, value;
	const struct sim_node *source;
};

static struct {
	struct sim_entry *entries;
	struct paxlog_position next;
	struct producer *producers;
	u32 producer_count;
	struct sim_save *saves;
	u32 save_count;
	u64 trim_limit;
	struct fact leaders[REMEMBERED]; /* by term */
	struct fact states[REMEMBERED]; /* by applied index */
	bool ignored;
} history;

void sim_history_reset(void)
{
	for (u32 i = 0; i < history.producer_count; i++)
		free(history.producers[i].values);
	free(history.producers);
	free(history.entries);
	free(history.saves);
	memset(&history, 0, sizeof(history));
	history.next.seq = 1;
	history.trim_limit = 1;
}

void sim_history_ignore(void)
{
	history.ignored = true;
}

u64 sim_history_last(void)
{
	return history.next.seq - 1;
}

const struct sim_entry *sim_history_entry(u64 seq)
{
	sim_require(seq && seq < history.next.seq, nullptr, "there is no entry %llu", seq);
	return &history.entries[seq - 1];
}

u64 sim_history_offset(u64 seq)
{
	return seq == history.next.seq ? history.next.offset : sim_history_entry(seq)->offset;
}

void sim_history_allow_trim(u64 seq)
{
	history.trim_limit = max(history.trim_limit, seq);
}

void sim_history_allow_snapshot(u64 through, u64 size)
{
	history.saves = sim_grow(history.saves, history.save_count, sizeof(*history.saves));
	history.saves[history.save_count++] = (struct sim_save){ .through = through, .size = size };
}

static struct producer *find_producer(u32 number)
{
	while (history.producer_count <= number) {
		history.producers = sim_grow(history.producers, history.producer_count,
					     sizeof(struct producer));
		history.producers[history.producer_count++] = (struct producer){};
	}
	return &history.producers[number];
}

static void check_condition(const struct sim_request *request)
{
	const struct sim_condition *condition = &request->condition;
	struct producer *producer = find_producer(condition->producer);

	sim_require(!condition->if_last || condition->last == request->first_seq - 1, request->node,
		    "#%u was to follow entry %llu, but is entry %llu", request->id, condition->last,
		    request->first_seq);
	if (!condition->producer)
		return;
	sim_require(condition->producer_seq == producer->count + 1, request->node,
		    "#%u appended number %llu of producer %u after its number %llu", request->id,
		    condition->producer_seq, condition->producer, producer->count);
	producer->values = sim_grow(producer->values, producer->count, sizeof(u64));
	producer->values[producer->count++] = request->first_seq + request->count - 1;
}

static struct sim_request *admit(struct sim_node *node, u32 id)
{
	struct sim_request *request = sim_request_find(id);

	sim_require(request && request->count, node, "shows entry %llu, which nobody wrote",
		    history.next.seq);
	sim_require(!request->first_seq, node, "shows #%u twice: as entries %llu and %llu", id,
		    request->first_seq, history.next.seq);
	sim_require(!request->done || request->result == PAXLOG_UNKNOWN, node,
		    "shows #%u, whose writer was told %s", id, sim_result_name(request->result));
	sim_require(id > request->node->last_applied, node, "shows #%u after #%u, both from %c", id,
		    request->node->last_applied, request->node->letter);
	request->node->last_applied = id;
	request->first_seq = history.next.seq;
	check_condition(request);
	return request;
}

static int check_frontier(struct sim_node *node, int status)
{
	sim_require(status > 0, node, "cannot read entry %llu, which it has just published: %d",
		    history.next.seq, status);
	return status;
}

static u32 read_id(struct sim_node *node, struct paxlog_cursor *cursor,
		   const struct paxlog_view *view)
{
	u32 id = 0;

	for (u32 have = 0; have < sizeof(id) && cursor->at.left;) {
		const void *data;
		u32 size = check_frontier(node, paxlog_cursor_map(cursor, view, &data));

		size = min(size, sizeof(id) - have);
		memcpy((u8 *)&id + have, data, size);
		paxlog_cursor_advance(cursor, size);
		have += size;
	}
	return id;
}

/* Learns whose the new entries are. Their bytes are checked afterwards, as on any other node. */
static void extend(struct sim_node *node, const struct paxlog_view *view)
{
	struct paxlog_cursor *cursor = &node->auditor.cursor;
	struct paxlog_cursor_place place = cursor->at;
	struct sim_entry entry = {};

	cursor->at = (struct paxlog_cursor_place){ history.next.seq, history.next.offset };
	for (; history.next.seq < view->next.seq; history.next.seq++) {
		check_frontier(node, paxlog_cursor_next(cursor, view));
		entry.offset = cursor->at.offset - sizeof(struct paxlog_record_header);
		if (!entry.request || ++entry.index == entry.request->count) {
			entry.request = admit(node, read_id(node, cursor, view));
			entry.index = 0;
		}
		if (cursor->at.left)
			paxlog_cursor_advance(cursor, cursor->at.left);
		history.entries = sim_grow(history.entries, sim_history_last(), sizeof(entry));
		history.entries[sim_history_last()] = entry;
	}
	sim_require(entry.index + 1 == entry.request->count, node, "shows a part of the batch #%u",
		    entry.request->id);
	cursor->at = place;
}

static void check_view(struct sim_node *node, const struct paxlog_view *view)
{
	const struct paxlog_snapshot *snapshot = &view->snapshot;
	bool saved = !snapshot->end;

	sim_require(view->first.seq <= history.trim_limit, node,
		    "has dropped the entries before %llu unasked", view->first.seq);
	sim_require(view->first.seq >= view->next.seq || view->tail <= view->first.offset, node,
		    "may overwrite entry %llu", view->first.seq);
	for (u32 i = history.save_count; i-- && !saved;)
		saved = history.saves[i].through == snapshot->through &&
			history.saves[i].size == snapshot->size;
	sim_require(saved, node, "shows a snapshot that nobody committed");
	/* A node that is catching up learns of a trim before it has the newer snapshot. */
	sim_require(!snapshot->end || view->first.seq <= snapshot->through + 1 ||
			    view->next.offset <= history.next.offset,
		    node, "has trimmed past its snapshot");
	sim_require(!snapshot->end || view->tail <= snapshot->start, node,
		    "may overwrite its snapshot");
}

void sim_history_audit(struct sim_node *node)
{
	struct paxlog_view view = node->view;
	struct sim_reader *auditor = &node->auditor;
	int status;

	if (history.ignored)
		return;
	check_view(node, &view);
	if (!auditor->open) {
		sim_reader_open(auditor, node, AUDIT_BLOCKS);
		auditor->cursor.at.seq = view.next.seq;
		auditor->cursor.at.offset = view.next.offset;
	}
	if (view.next.seq > history.next.seq) {
		/* Retention may have dropped new entries already, but not overwritten them. */
		struct paxlog_view whole = view;

		whole.first = history.next;
		extend(node, &whole);
	}
	history.next.offset = max(history.next.offset, view.next.offset);

	do {
		status = sim_reader_read(auditor, &view, U32_MAX);
	} while (status > 0);
	if (status)
		auditor->cursor.at =
			(struct paxlog_cursor_place){ view.next.seq, view.next.offset };
}

/* Returns the node that said otherwise, if any. */
static const struct sim_node *state_fact(struct fact *facts, struct fact fact)
{
	struct fact *known = &facts[sim_mix(fact.key) % REMEMBERED];

	if (known->source && known->key == fact.key)
		return known->value == fact.value ? nullptr : known->source;
	*known = fact;
	return nullptr;
}

/* Not the whole view: a node that is catching up hides what the others have trimmed. */
static u64 state_digest(const struct paxlog_status *status)
{
	u64 words[] = { status->view.next.seq, status->view.next.offset, status->used,
			status->full };

	return xxh64(words, sizeof(words), xxh64(status->settings, sizeof(status->settings), 0));
}

void sim_history_check_status(struct sim_node *node)
{
	const struct paxlog_status *status = &node->status;
	struct fact leader = { status->term, status->leader, node };
	struct fact state = { status->applied_index, state_digest(status), node };
	const struct sim_node *other;

	if (history.ignored || status->phase != PAXLOG_PHASE_RUNNING)
		return;
	other = status->leader ? state_fact(history.leaders, leader) : nullptr;
	sim_require(!other, node, "and %c know different leaders of term %#llx", other->letter,
		    status->term);
	other = node->published && !sim_is_witness(node) ? state_fact(history.states, state) :
							   nullptr;
	sim_require(!other, node, "and %c differ after applying index %llu", other->letter,
		    status->applied_index);
	sim_require(node->disk.damaged || (!status->journal_damaged && !status->damage_count &&
					   !status->repaired_blocks),
		    node, "reports damage on a sound disk");
}

static bool is_plausible_append(const struct sim_request *request)
{
	const struct sim_condition *condition = &request->condition;
	const struct producer *producer = find_producer(condition->producer);

	if (request->result == PAXLOG_OK)
		return request->first_seq &&
		       request->value == request->first_seq + request->count - 1 &&
		       request->value <= request->shown_at_end;
	if (request->first_seq)
		return false;
	switch (request->result) {
	case PAXLOG_UNCHANGED:
		return condition->producer_seq - 1 < producer->count &&
		       request->value == producer->values[condition->producer_seq - 1];
	case PAXLOG_CONDITION:
		return condition->if_last && request->value != condition->last &&
		       request->value >= request->last_at_start &&
		       request->value <= sim_history_last();
	case PAXLOG_PRODUCER_GAP:
		return condition->producer &&
		       (condition->producer_seq - 2 >= producer->count ||
			producer->values[condition->producer_seq - 2] > request->last_at_start);
	case PAXLOG_PRODUCER_FORGOTTEN:
		return condition->producer;
	default:
		return request->result == PAXLOG_FULL;
	}
}

static bool is_plausible(const struct sim_request *request)
{
	struct sim_node *node = request->node;
	bool ending = node->status.phase >= PAXLOG_PHASE_STOPPING;

	if (ending && request->result == node->status.stopped_by)
		return !request->first_seq;
	switch (request->result) {
	case PAXLOG_UNKNOWN:
		return ending || sim_clock(node) >= request->core.deadline_us;
	case PAXLOG_NO_QUORUM:
		return sim_clock(node) >= request->core.deadline_us && !request->first_seq;
	case PAXLOG_IS_WITNESS:
		return !request->first_seq;
	case PAXLOG_DAMAGED:
		return request->op == PAXLOG_OP_REPAIR;
	case PAXLOG_DOWN:
	case PAXLOG_DISK_FAILED:
	case PAXLOG_NO_MEMORY:
	case PAXLOG_REMOVED:
	case PAXLOG_SUPERSEDED:
	case PAXLOG_BROKEN:
		return false;
	default:
		break;
	}
	if (request->count)
		return is_plausible_append(request);
	if (request->op == PAXLOG_OP_BARRIER)
		return request->result == PAXLOG_OK && request->value >= request->last_at_start &&
		       request->value <= request->shown_at_end;
	if (request->op == PAXLOG_OP_TRIM && sim_succeeded(request))
		return node->view.first.seq >= request->value;
	if (request->op == PAXLOG_OP_VERIFY && request->result == PAXLOG_OK)
		return !request->value || node->disk.damaged;
	return true;
}

void sim_history_check_outcome(const struct sim_request *request)
{
	sim_require(
		history.ignored || is_plausible(request), request->node,
		"wrongly answers #%u %s with %s %llu (its entry: %llu; the log's last: %llu then, %llu here now)",
		request->id, sim_op_name(request->op), sim_result_name(request->result),
		request->value, request->first_seq, request->last_at_start, request->shown_at_end);
}
