// SPDX-License-Identifier: GPL-2.0
/* Applications that save snapshots, piece by piece, and get in each other's way. */
#include "swarm/swarm.h"

static struct saver {
	struct sim_save save;
	u64 sent;
	bool busy;
} savers[2];

static void saved(struct sim_request *request)
{
	struct saver *saver = request->context;
	struct sim_node *node = request->node;
	u64 left = saver->save.size - saver->sent;

	saver->busy = sim_succeeded(request) && request->op != PAXLOG_OP_SNAPSHOT_COMMIT &&
		      sim_is_running(node) && !plan.over && !sim_one_in(32);
	if (!saver->busy)
		return;
	if (request->op == PAXLOG_OP_SNAPSHOT_BEGIN)
		saver->save.ticket = request->value;
	if (left) {
		u32 size = sim_between(sim_options.entry_max / 4, sim_options.entry_max);

		size = min(size, left);
		request = sim_snapshot_piece(node, &saver->save, saver->sent, size);
		saver->sent += size;
	} else {
		request = sim_snapshot_commit(node, &saver->save);
	}
	request->then = saved;
	request->context = saver;
}

void swarm_save(struct sim_node *node)
{
	struct saver *saver = &savers[sim_one_in(8)];
	u64 last = sim_history_last();
	struct sim_request *request;

	if (saver->busy)
		return;
	*saver = (struct saver){ .busy = true };
	saver->save.through = sim_one_in(4) ? sim_below(last + 2) : last;
	saver->save.size = sim_one_in(16) ? 0 : sim_spread(1, 8 * sim_options.entry_max);
	request = sim_snapshot_begin(node, &saver->save);
	request->then = saved;
	request->context = saver;
}

void swarm_savers_reset(void)
{
	memset(savers, 0, sizeof(savers));
}
