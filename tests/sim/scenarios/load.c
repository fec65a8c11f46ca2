// SPDX-License-Identifier: GPL-2.0
#include "scenarios/load.h"

static void answered(struct sim_request *request);

static void ask(struct load *load)
{
	struct sim_request *request;

	if (!load->left || !sim_is_running(load->node))
		return;
	load->left--;
	load->in_flight++;
	request = sim_append(load->node, load->size);
	request->context = load;
	request->then = answered;
}

static void answered(struct sim_request *request)
{
	struct load *load = request->context;

	load->in_flight--;
	if (request->result == PAXLOG_OK)
		load->succeeded++;
	else
		load->failed++;
	ask(load);
}

void load_start(struct load *load, u32 writers)
{
	while (writers--)
		ask(load);
}
