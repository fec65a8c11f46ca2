// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "cluster.h"
#include "describe.h"
#include "memory.h"

#define PORT 7700

struct sim_options sim_options;

void sim_begin(u64 seed, enum paxlog_election election)
{
	sim_world_reset(seed);
	sim_marks_reset();
	sim_history_reset();
	sim_requests_reset();
	sim_network_reset();
	sim_network.latency_us = 200;
	sim_network.bytes_per_ms = 1000000;
	sim_node_count = 0;
	sim_options = (struct sim_options){
		.election = election,
		.entry_max = PAXLOG_ENTRY_MAX_LOWEST,
		.device_blocks = 256,
		.disk_latency_us = 500,
		.wake_us = 20,
	};
}

void sim_end(void)
{
	sim_hooks = (struct sim_hooks){};
	sim_for_each_node(node)
		sim_node_destroy(node);
	sim_network_reset();
	sim_memory_check();
}

void sim_run_for(u64 duration_us)
{
	sim_run_until(false, duration_us);
}

void sim_stuck(const char *file, int line, const char *awaited)
{
	sim_for_each_node(node) {
		if (node->replica)
			printf("# %c is %s\n", node->letter, sim_describe_status(sim_status(node)));
		else
			printf("# %c is down: %s\n", node->letter,
			       sim_result_name(node->stopped_by));
	}
	sim_fail(nullptr, "%s:%d: waited in vain for %s", file, line, awaited);
}

struct sim_request *sim_await(struct sim_request *request)
{
	sim_eventually(request->done);
	return request;
}

u64 sim_check_result(struct sim_request *request, enum paxlog_result result, const char *file,
		     int line)
{
	char text[128];

	if (sim_await(request)->result == result)
		return request->value;
	snprintf(text, sizeof(text), "%s; %c answered #%u %s with %s", sim_result_name(result),
		 request->node->letter, request->id, sim_op_name(request->op),
		 sim_result_name(request->result));
	sim_stuck(file, line, text);
}

struct sim_node *sim_new_node(void)
{
	struct sim_node *node = &sim_nodes[sim_node_count];

	sim_require(sim_node_count < SIM_NODES_MAX, nullptr, "more than %d nodes", SIM_NODES_MAX);
	sim_node_init(node, sim_node_count++, sim_options.device_blocks);
	node->disk.latency_us = sim_options.disk_latency_us;
	node->wake_us = sim_options.wake_us;
	node->params.entry_max = sim_options.entry_max;
	node->params.election = sim_options.election;
	node->params.name[0] = (char)('a' + node->index);
	node->params.addr = (struct paxlog_addr){
		.ip = { [10] = 0xff, 0xff, 10, 0, 0, 1 + node->index },
		.port = cpu_to_le16(PORT),
	};
	return node;
}

u64 sim_smallest_device(void)
{
	struct paxlog_super super = { .entry_max = cpu_to_le32(sim_options.entry_max) };
	u64 blocks = PAXLOG_SUPER_BLOCKS;

	while (!paxlog_layout_plan(&super, blocks))
		blocks++;
	return blocks;
}

struct paxlog_layout sim_layout(const struct sim_node *node)
{
	struct paxlog_super super = {
		.id = cpu_to_le64(node->params.id),
		.entry_max = cpu_to_le32(node->params.entry_max),
	};
	struct paxlog_layout layout;

	sim_expect(paxlog_layout_plan(&super, node->params.device_blocks));
	sim_expect(paxlog_layout_load(&layout, &super));
	return layout;
}

void sim_found(struct sim_node *node)
{
	for (size_t i = 0; i < sizeof(node->params.cluster_id); i++)
		node->params.cluster_id[i] = sim_random();
	for (size_t i = 0; i < sizeof(node->params.key); i++)
		node->params.key[i] = sim_random();
	sim_start_as(node, PAXLOG_START_INIT);
}

void sim_give_token(struct sim_node *node, const struct sim_node *via, u32 serial)
{
	const struct paxlog_network *network = &via->network;
	struct paxlog_params *params = &node->params;

	memcpy(params->cluster_id, network->cluster_id, sizeof(params->cluster_id));
	memcpy(params->key, network->key, sizeof(params->key));
	params->serial = serial;
	params->seeds[0] = network->self;
	params->seed_count = 1;
	for (u32 i = 0; i < network->peer_count && params->seed_count < PAXLOG_MEMBERS_MAX; i++)
		params->seeds[params->seed_count++] = network->peers[i];
}

bool sim_has_duty(struct sim_node *node, enum paxlog_duty duty)
{
	if (!sim_is_running(node))
		return false;
	if (duty == PAXLOG_DUTY_LEARNER)
		return node->status.self.standing == PAXLOG_STANDING_LEARNER;
	return node->status.self.voter;
}

struct sim_node *sim_add(struct sim_node *via, enum paxlog_duty duty)
{
	struct sim_node *node = sim_new_node();
	struct sim_request *request = sim_member(via, PAXLOG_OP_MEMBER_ADD, node, duty);

	sim_give_token(node, via, sim_expect_result(request, PAXLOG_OK));
	sim_start_as(node, PAXLOG_START_JOIN);
	sim_eventually(sim_has_duty(node, duty) && sim_is_settled());
	return node;
}

struct sim_node *sim_form(u32 voters)
{
	struct sim_node *founder = sim_new_node();

	sim_found(founder);
	sim_await_leader();
	while (--voters)
		sim_add(founder, PAXLOG_DUTY_VOTER);
	sim_for_each_node(node)
		sim_expect_result(sim_barrier(node), PAXLOG_OK);
	return founder;
}

void sim_shut_down(struct sim_node *node)
{
	sim_stop(node);
	sim_eventually(!node->replica);
}

void sim_boot(struct sim_node *node)
{
	sim_start(node);
	sim_eventually(sim_is_running(node));
}

void sim_elect(struct sim_node *node)
{
	if (sim_await_leader() != node)
		sim_expect(sim_succeeded(sim_await(sim_transfer(sim_leader(), node))));
	sim_eventually(sim_leader() == node);
	sim_expect_result(sim_barrier(node), PAXLOG_OK);
}

void sim_fill(struct sim_node *node, u32 count, u32 size)
{
	while (count--) {
		struct sim_request *request = sim_await(sim_append(node, size));

		if (request->result == PAXLOG_FULL) {
			u64 middle = (node->view.first.seq + node->view.next.seq + 1) / 2;

			sim_expect_result(sim_trim(node, middle, true), PAXLOG_OK);
			request = sim_append(node, size);
		}
		sim_expect_result(request, PAXLOG_OK);
	}
}

struct sim_node *sim_leader(void)
{
	struct sim_node *leader = nullptr;

	sim_for_each_node(node) {
		if (sim_is_running(node) && node->status.leader &&
		    node->status.leader == node->status.self.id &&
		    (!leader || node->status.term > leader->status.term))
			leader = node;
	}
	return leader;
}

static const struct paxlog_status *status_of_working_leader(void)
{
	struct sim_node *leader = sim_leader();
	const struct paxlog_status *status = leader ? sim_status(leader) : nullptr;

	return status && status->quorum ? status : nullptr;
}

struct sim_node *sim_await_leader(void)
{
	sim_eventually(status_of_working_leader());
	return sim_leader();
}

const struct paxlog_member_status *sim_find_member(const struct paxlog_status *status,
						   const struct sim_node *node)
{
	if (status->self.id == node->params.id)
		return &status->self;
	for (u32 i = 0; i < status->peer_count; i++) {
		if (node->params.id && status->peers[i].id == node->params.id)
			return &status->peers[i];
	}
	return nullptr;
}

bool sim_is_settled(void)
{
	const struct paxlog_status *status = status_of_working_leader();

	return status && !status->changing;
}

void sim_retire(struct sim_node *node)
{
	sim_trace(node, "is GONE for good");
	node->retired = true;
	sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
}
