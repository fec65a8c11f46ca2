// SPDX-License-Identifier: GPL-2.0
/* Requests of every kind, on every node, in bursts. */
#include "swarm/swarm.h"

#define BATCH_MAX 24
#define BURST_MAX 40
#define REQUESTS_MAX 511
#define FULL_SIZE_BYTES_MAX (24 << 20)

static void append(struct sim_node *node);
static void append_if_last(struct sim_node *node);
static void barrier(struct sim_node *node);
static void tune(struct sim_node *node);
static void retain(struct sim_node *node);
static void resize(struct sim_node *node);
static void transfer(struct sim_node *node);
static void verify(struct sim_node *node);

static const struct {
	void (*ask)(struct sim_node *node);
	u32 scale;
} kinds[] = {
	{ append, 32 },	   { append_if_last, 8 }, { swarm_produce, 16 }, { barrier, 16 },
	{ swarm_trim, 2 }, { swarm_save, 2 },	  { tune, 1 },		 { retain, 1 },
	{ resize, 1 },	   { transfer, 1 },	  { verify, 1 },
};

static struct {
	u32 weights[ARRAY_SIZE(kinds)];
	u32 gap_us;
	u32 burst;
	u32 size_low, size_high;
	u32 batch_odds;
	u32 trim_odds; /* on finding the log full */
	u32 timeout_ms;
	u64 bytes;
} clients;

static void appended(struct sim_request *request)
{
	if (request->result == PAXLOG_FULL && !plan.over && sim_is_running(request->node) &&
	    sim_one_in(clients.trim_odds))
		swarm_trim(request->node);
	if (request->result == PAXLOG_OK)
		swarm_strike_after_answer(request->node);
}

static u32 draw_size(u32 most)
{
	u32 size = sim_one_in(64) ? most : sim_spread(clients.size_low, clients.size_high);

	return min(size, most);
}

struct sim_request *swarm_append(struct sim_node *node, const struct sim_condition *condition)
{
	u32 count = sim_one_in(clients.batch_odds) ? sim_spread(2, BATCH_MAX) : 1;
	u32 left = clients.bytes < FULL_SIZE_BYTES_MAX ? sim_options.entry_max : BATCH_MAX;
	u32 sizes[BATCH_MAX], i = 0;
	struct sim_request *request;

	for (; i < count && left; i++) {
		sizes[i] = i && sim_one_in(4) ? 1 : draw_size(left);
		left -= sizes[i];
		clients.bytes += sizes[i];
	}
	request = sim_append_batch(node, sizes, i, condition);
	request->then = appended;
	return request;
}

static void append(struct sim_node *node)
{
	swarm_append(node, nullptr);
}

static void append_if_last(struct sim_node *node)
{
	struct sim_condition condition = { true, sim_history_last() + sim_one_in(4) };

	swarm_append(node, &condition);
}

static void barrier(struct sim_node *node)
{
	sim_barrier(node);
}

/* Some of these are refused, as the heartbeat must be well inside the election timeout. */
static void tune(struct sim_node *node)
{
	if (sim_one_in(3))
		sim_set(node, PAXLOG_SETTING_PREFERRED, sim_below(sim_node_count + 2));
	else if (sim_one_in(2))
		sim_set(node, PAXLOG_SETTING_HEARTBEAT_MS,
			sim_between(plan.election_ms / 6, plan.election_ms / 2));
	else
		sim_set(node, PAXLOG_SETTING_ELECTION_MS,
			sim_between(plan.election_ms, 2 * plan.election_ms));
}

static void retain(struct sim_node *node)
{
	bool by_age = sim_one_in(2);
	u64 limit = sim_spread(1, by_age ? 3000 : 64 * sim_options.entry_max);

	sim_set(node, by_age ? PAXLOG_SETTING_RETAIN_MS : PAXLOG_SETTING_RETAIN_BYTES,
		sim_one_in(4) ? 0 : limit);
}

static void resize(struct sim_node *node)
{
	sim_set(node, PAXLOG_SETTING_CAPACITY, sim_between(0, sim_layout(node).room));
}

static void transfer(struct sim_node *node)
{
	sim_transfer(node, sim_one_in(3) ? nullptr : &sim_nodes[sim_below(sim_node_count)]);
}

static void verify(struct sim_node *node)
{
	sim_verify(node);
}

static void burst_due(void *object, u64 unused)
{
	struct sim_node *node = swarm_any_running();

	if (plan.over)
		return;
	for (u32 left = sim_spread(1, clients.burst); node && left; left--) {
		sim_timeout_us = sim_spread(1, clients.timeout_ms) * SIM_MS;
		if (!sim_one_in(8))
			sim_timeout_us = clients.timeout_ms * SIM_MS;
		kinds[sim_weighted(clients.weights, ARRAY_SIZE(kinds))].ask(node);
		if (sim_one_in(8))
			node = swarm_any_running();
	}
	sim_after(sim_below(2 * clients.gap_us), burst_due, nullptr, 0);
}

void swarm_clients_start(void)
{
	u32 requests = sim_spread(32, REQUESTS_MAX), entry_max = sim_options.entry_max;

	swarm_pick_weights(clients.weights, ARRAY_SIZE(kinds));
	clients.weights[0] += 4;
	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++)
		clients.weights[i] *= kinds[i].scale;
	clients.burst = sim_spread(1, BURST_MAX);
	clients.gap_us = plan.length_us / requests * (clients.burst / 3 + 1);
	clients.size_high = sim_one_in(3) ? sim_spread(SIM_ENTRY_MIN, entry_max) : entry_max;
	clients.size_low = max(clients.size_high >> sim_spread(1, 12), SIM_ENTRY_MIN);
	clients.batch_odds = sim_below(8);
	clients.trim_odds = sim_below(8);
	clients.timeout_ms = sim_spread(plan.election_ms / 2, 10000);
	clients.bytes = 0;
	swarm_savers_reset();
	swarm_producers_reset();
	sim_after(0, burst_due, nullptr, 0);
}
