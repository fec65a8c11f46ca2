// SPDX-License-Identifier: GPL-2.0
/* Clients that number their appends, so that they can repeat them anywhere without fear. */
#include "swarm/swarm.h"

#define PRODUCERS_MAX 100

/* Each holds the condition for the append that its producer has not yet seen succeed. */
static struct sim_condition producers[PRODUCERS_MAX];
static u32 producer_count, names;

static void renew(struct sim_condition *producer)
{
	*producer = (struct sim_condition){ .producer = ++names, .producer_seq = 1 };
	if (sim_one_in(2))
		producer->producer_since = sim_history_last();
}

static void produced(struct sim_request *request)
{
	struct sim_condition *producer = request->context;

	if (request->condition.producer != producer->producer)
		return;
	if (request->result == PAXLOG_PRODUCER_FORGOTTEN)
		renew(producer);
	else if (sim_succeeded(request) &&
		 request->condition.producer_seq == producer->producer_seq)
		producer->producer_seq++;
}

void swarm_produce(struct sim_node *node)
{
	struct sim_condition *producer = &producers[sim_below(producer_count)], condition;
	struct sim_request *request;

	if (!producer->producer || sim_one_in(32))
		renew(producer);
	condition = *producer;
	/* An old number, the one after a request in flight, or a gap. */
	if (sim_one_in(4))
		condition.producer_seq = sim_between(1, producer->producer_seq + 2);
	condition.if_last = sim_one_in(8);
	condition.last = condition.if_last ? sim_history_last() : 0;
	request = swarm_append(node, &condition);
	request->then = produced;
	request->context = producer;
}

void swarm_producers_reset(void)
{
	memset(producers, 0, sizeof(producers));
	producer_count = sim_spread(1, PRODUCERS_MAX);
	names = 0;
}
