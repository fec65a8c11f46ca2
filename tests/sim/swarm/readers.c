// SPDX-License-Identifier: GPL-2.0
/* Readers that seek, dawdle, hold on to old views, and ask for repairs. */
#include "swarm/swarm.h"

#define STEPS_MAX 200

static struct browser {
	struct sim_reader reader;
	struct paxlog_view view;
	u32 starts; /* of its node, when it was opened */
} browsers[SIM_NODES_MAX];

static struct sim_reader trimmer;
static u32 gap_us;

static int jump(struct browser *browser)
{
	const struct paxlog_view *view = &browser->view;
	u32 low = max(min(view->first.seq, view->next.seq), 3) - 2;

	if (sim_one_in(4))
		return sim_reader_seek_snapshot(&browser->reader, view);
	if (!sim_one_in(4))
		return sim_reader_seek(&browser->reader, view,
				       sim_between(low, view->next.seq + 1));
	paxlog_cursor_rewind(&browser->reader.cursor, view);
	return 0;
}

static int browse(struct browser *browser)
{
	u32 most = sim_spread(16, 4 * sim_options.entry_max);
	int status = sim_one_in(3) ? jump(browser) : 0;

	for (u32 left = sim_spread(1, 32); left && status >= 0; left--)
		status = sim_reader_read(&browser->reader, &browser->view, most);
	return status;
}

static void visit(struct sim_node *node)
{
	struct browser *browser = &browsers[node->index];
	bool fresh = !sim_one_in(4);
	int status;

	if (!browser->reader.open || browser->starts != node->starts) {
		sim_reader_open(&browser->reader, node, sim_spread(1, 16));
		browser->reader.error_odds = sim_one_in(4) ? 8 : 0;
		browser->starts = node->starts;
		fresh = true;
	}
	if (fresh)
		browser->view = node->view;
	status = browse(browser);
	if (status == -EPIPE)
		paxlog_cursor_rewind(&browser->reader.cursor, &browser->view);
	if (status == -EBADMSG && fresh)
		sim_repair(node, browser->reader.cursor.damaged);
}

static void visit_due(void *object, u64 unused)
{
	struct sim_node *node = swarm_any_running();

	if (plan.over)
		return;
	if (node && node->has_view)
		visit(node);
	sim_after(sim_below(2 * gap_us), visit_due, nullptr, 0);
}

void swarm_trim(struct sim_node *node)
{
	const struct paxlog_view *view = &node->view;
	u64 seq;

	if (!node->has_view || view->first.seq > view->next.seq)
		return;
	seq = sim_between(view->first.seq, view->next.seq);
	sim_reader_open(&trimmer, node, 1);
	if (!sim_reader_seek(&trimmer, view, seq))
		sim_trim_at(node, seq, trimmer.cursor.at.offset, sim_one_in(2));
	sim_reader_destroy(&trimmer);
}

void swarm_readers_start(void)
{
	gap_us = plan.length_us / sim_spread(1, STEPS_MAX);
	sim_after(gap_us, visit_due, nullptr, 0);
}

void swarm_readers_stop(void)
{
	for (u32 i = 0; i < SIM_NODES_MAX; i++)
		sim_reader_destroy(&browsers[i].reader);
}
