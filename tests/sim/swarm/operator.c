// SPDX-License-Identifier: GPL-2.0
/*
 * Does what the people and the service manager around a cluster would: forms it, changes its
 * members, restarts what has stopped, and replaces what is lost.
 */
#include "describe.h"
#include "swarm/swarm.h"

#define MEMBERS_MAX 7
/* Kept for replacing those that are lost or refused. */
#define SPARE_MACHINES 5
#define POLL_US (plan.election_ms * SIM_MS / 8)

enum change {
	CHANGE_ADD,
	CHANGE_PROMOTE,
	CHANGE_REMOVE,
	CHANGE_REPLACE,
	CHANGE_LOSE,
	CHANGE_MOVE,
	CHANGES
};

static struct {
	u32 weights[CHANGES];
	u32 gap_us; /* between changes */
	u32 downtime_us;
	bool hasty; /* begins a change before the last has settled */
	bool tries_small_devices; /* until one is refused */
	struct sim_node *moved;
	u64 next_change_us;

	struct member {
		bool wanted;
		bool joined;
		enum paxlog_duty duty;
	} members[SIM_NODES_MAX];

	/*
	 * The change under way. It is repeated through one node, whose requests apply in order, so
	 * that no attempt with an unknown outcome can take effect after a later change.
	 */
	enum paxlog_op op; /* 0 for none */
	struct sim_node *subject, *via;
	struct sim_request *request;
} admin;

static struct member *member_of(const struct sim_node *node)
{
	return &admin.members[node->index];
}

/* With damage to recover from, no data may come to rest on one disk alone. */
static bool is_careful(void)
{
	return plan.damage != SWARM_DAMAGE_NONE && plan.damage != SWARM_DAMAGE_ANY;
}

static u32 count_members(bool only_voters)
{
	u32 count = 0;

	sim_for_each_node(node)
		count += member_of(node)->wanted &&
			 (!only_voters || member_of(node)->duty == PAXLOG_DUTY_VOTER);
	return count;
}

static struct sim_node *new_machine(void)
{
	u64 blocks = plan.device_blocks;
	struct sim_node *node;

	if (sim_node_count && admin.tries_small_devices && sim_one_in(2))
		blocks = sim_between(sim_smallest_device(), blocks);
	else if (sim_node_count)
		blocks += sim_spread(1, blocks) - 1;
	sim_options.device_blocks = blocks;
	node = sim_new_node();
	sim_for_each_node(other) {
		if (sim_layout(other).room > sim_layout(node).room)
			sim_excuse(node, PAXLOG_DEVICE_TOO_SMALL);
	}
	node->disk.flush_us = sim_one_in(4) ? sim_below(8 * sim_options.disk_latency_us) : 0;
	node->disk.blank = sim_one_in(2) ? 0 : sim_random();
	if (sim_one_in(4))
		node->disk.latency_us = sim_spread(20, 8 * SIM_MS);
	return node;
}

static bool is_final(const struct sim_node *node)
{
	switch (node->stopped_by) {
	case PAXLOG_REMOVED:
	case PAXLOG_TOKEN_REVOKED:
	case PAXLOG_DEVICE_TOO_SMALL:
	case PAXLOG_DAMAGED:
		return true;
	default:
		return node->stopped_by == PAXLOG_NOT_FORMATTED && node->formatted;
	}
}

static void restart_due(void *object, u64 starts);

static void went_down(struct sim_node *node)
{
	u32 most_us = plan.over ? POLL_US : admin.downtime_us;

	sim_after(sim_spread(most_us / 64, most_us), restart_due, node, node->starts);
}

static void launch(struct sim_node *node, enum paxlog_start start)
{
	sim_start_as(node, start);
	if (!node->replica)
		went_down(node);
}

static void restart_due(void *object, u64 starts)
{
	struct sim_node *node = object;

	if (node->replica || node->retired || node->starts != starts)
		return;
	if (node->stopped_by == PAXLOG_DEVICE_TOO_SMALL) {
		admin.tries_small_devices = false;
		plan.device_blocks = max(plan.device_blocks, 2 * node->params.device_blocks);
	}
	if (is_final(node)) {
		sim_retire(node);
		return;
	}
	if (node->stopped_by == PAXLOG_NOT_FORMATTED)
		launch(node, node->index ? PAXLOG_START_JOIN : PAXLOG_START_INIT);
	else
		launch(node, PAXLOG_START_OPEN);
	if (!plan.over && plan.formed && sim_one_in(16))
		node->crash_after = sim_spread(1, 8);
}

static struct sim_node *pick_member(bool running)
{
	u32 start = sim_below(sim_node_count);

	for (u32 i = 0; i < sim_node_count; i++) {
		struct sim_node *node = &sim_nodes[(start + i) % sim_node_count];

		if (member_of(node)->wanted &&
		    (!running || (member_of(node)->joined && sim_is_running(node))))
			return node;
	}
	return nullptr;
}

static void begin(enum paxlog_op op, struct sim_node *subject)
{
	admin.op = op;
	admin.subject = subject;
	admin.via = nullptr;
	admin.request = nullptr;
}

static void add(enum paxlog_duty duty)
{
	struct sim_node *node = new_machine();

	member_of(node)->duty = duty;
	begin(PAXLOG_OP_MEMBER_ADD, node);
}

static void replace(struct sim_node *old)
{
	struct sim_node *node = new_machine();

	memcpy(node->params.name, old->params.name, sizeof(node->params.name));
	member_of(node)->duty = member_of(old)->duty;
	member_of(old)->wanted = false;
	begin(PAXLOG_OP_MEMBER_REPLACE, node);
}

/* Only one node ever moves: two that missed each other's news could not find each other. */
static void move(struct sim_node *node)
{
	bool by_hand = sim_one_in(2);

	admin.moved = node;
	node->params.addr.port = cpu_to_le16(le16_to_cpu(node->params.addr.port) + 1);
	sim_for_each_node(other) {
		if (by_hand && sim_is_running(other) && !other->paused)
			sim_mend_address(other, node->params.name, &node->params.addr);
	}
	begin(PAXLOG_OP_MEMBER_ADDRESS, node);
}

static void conclude(const struct sim_request *request)
{
	struct sim_node *node = admin.subject;

	if (admin.op == PAXLOG_OP_MEMBER_PROMOTE)
		member_of(node)->duty = PAXLOG_DUTY_VOTER;
	if (admin.op == PAXLOG_OP_MEMBER_REMOVE)
		member_of(node)->wanted = false;
	if (admin.op == PAXLOG_OP_MEMBER_ADD || admin.op == PAXLOG_OP_MEMBER_REPLACE) {
		member_of(node)->wanted = true;
		sim_give_token(node, request->node, request->value);
		launch(node, PAXLOG_START_JOIN);
	}
	admin.op = 0;
}

static void answered(struct sim_request *request)
{
	bool gone = request->op == PAXLOG_OP_MEMBER_REMOVE &&
		    request->result == PAXLOG_NO_SUCH_MEMBER;

	admin.request = nullptr;
	if (sim_succeeded(request) || gone) {
		conclude(request);
		return;
	}
	sim_require(request->result <= PAXLOG_NO_MEMORY ||
			    request->result == request->node->status.stopped_by ||
			    request->result == PAXLOG_WOULD_LOSE_QUORUM,
		    request->node, "refuses %s: %s", sim_op_name(request->op),
		    sim_result_name(request->result));
}

static void proceed(void)
{
	u64 timeout_us = sim_timeout_us;

	if (!admin.via || admin.via->retired)
		admin.via = pick_member(true);
	if (admin.request || !admin.via || !sim_is_running(admin.via))
		return;
	sim_timeout_us = sim_spread(20, 2000) * SIM_MS;
	admin.request =
		sim_member(admin.via, admin.op, admin.subject, member_of(admin.subject)->duty);
	admin.request->then = answered;
	sim_timeout_us = timeout_us;
}

static bool all_joined(void)
{
	bool joined = true;

	sim_for_each_node(node) {
		struct member *member = member_of(node);

		if (member->wanted && !member->joined)
			member->joined = sim_has_duty(node, member->duty);
		joined &= !member->wanted || member->joined;
	}
	return joined;
}

static struct sim_node *lost_member(void)
{
	sim_for_each_node(node) {
		if (member_of(node)->wanted && node->retired)
			return node;
	}
	return nullptr;
}

/* Every member has applied all that the leader has, so any one of them can be spared. */
static bool is_steady(void)
{
	if (!all_joined() || !sim_is_settled())
		return false;
	sim_for_each_node(node) {
		if (member_of(node)->wanted &&
		    (!sim_is_running(node) || sim_status(node)->changing ||
		     node->status.peer_count + 1 != count_members(false)))
			return false;
	}
	return true;
}

static void change(void)
{
	u32 voters = count_members(true), fewest = is_careful() ? 3 : 1;
	bool has_room = sim_node_count < SIM_NODES_MAX - SPARE_MACHINES, joined = all_joined();
	struct sim_node *node = pick_member(false);
	bool is_voter = member_of(node)->duty == PAXLOG_DUTY_VOTER;
	bool spare = (!is_voter || voters > fewest) && (joined || !member_of(node)->joined);

	switch (sim_weighted(admin.weights, CHANGES)) {
	case CHANGE_ADD:
		if (has_room && count_members(false) < MEMBERS_MAX)
			add(sim_one_in(3) ? PAXLOG_DUTY_LEARNER : PAXLOG_DUTY_VOTER);
		break;
	case CHANGE_PROMOTE:
		if (!is_voter) {
			member_of(node)->joined = false;
			member_of(node)->duty = PAXLOG_DUTY_VOTER;
			begin(PAXLOG_OP_MEMBER_PROMOTE, node);
		}
		break;
	case CHANGE_REMOVE:
		if (spare)
			begin(PAXLOG_OP_MEMBER_REMOVE, node);
		break;
	case CHANGE_REPLACE:
		if (spare && has_room)
			replace(node);
		break;
	case CHANGE_LOSE:
		if (!plan.damage && voters >= 3 && has_room && is_steady())
			sim_retire(node);
		break;
	default:
		if (!admin.moved && joined)
			move(node);
	}
}

static void decide(void)
{
	struct sim_node *lost = lost_member();
	bool joined = all_joined();

	if (lost) {
		if (sim_node_count < SIM_NODES_MAX)
			replace(lost);
		return;
	}
	if (!member_of(&sim_nodes[0])->joined && sim_node_count == 1)
		return;
	if (!admin.hasty && !(joined && sim_is_settled()))
		return;
	if (!plan.formed && count_members(true) < plan.voters) {
		add(PAXLOG_DUTY_VOTER);
	} else if (!plan.formed) {
		plan.formed = is_steady();
	} else if (plan.changes_members && !plan.over && sim.now_us >= admin.next_change_us) {
		change();
		if (admin.op)
			admin.next_change_us = sim.now_us + sim_below(2 * admin.gap_us);
	}
}

/* It missed the news of its own move, and everyone whom it could ask has since left. */
static bool is_stranded(const struct sim_node *node)
{
	if (!member_of(node)->wanted || !sim_is_running(node) || node->paused ||
	    !memcmp(&node->network.self.addr, &node->params.addr, sizeof(node->params.addr)))
		return false;
	sim_for_each_node(other) {
		if (other != node && !other->retired && sim_lists(node, other))
			return false;
	}
	return true;
}

static void poll_due(void *object, u64 unused)
{
	if (admin.moved && is_stranded(admin.moved))
		sim_mend_address(admin.moved, admin.moved->params.name, &admin.moved->params.addr);
	if (!admin.op)
		decide();
	if (admin.op)
		proceed();
	sim_after(sim_below(2 * POLL_US), poll_due, nullptr, 0);
}

void swarm_operator_start(void)
{
	struct sim_node *founder;

	memset(&admin, 0, sizeof(admin));
	swarm_pick_weights(admin.weights, CHANGES);
	admin.weights[CHANGE_ADD] += 2;
	admin.gap_us = plan.length_us / sim_spread(2, 32);
	admin.downtime_us = sim_spread(SIM_MS, 12 * plan.election_ms * SIM_MS);
	admin.hasty = !is_careful() && sim_one_in(2);
	admin.tries_small_devices = sim_one_in(4);
	sim_hooks.down = went_down;

	founder = new_machine();
	member_of(founder)->wanted = true;
	sim_found(founder);
	sim_after(0, poll_due, nullptr, 0);
}

bool swarm_operator_done(void)
{
	sim_for_each_node(node) {
		if (member_of(node)->wanted && !sim_has_duty(node, member_of(node)->duty))
			return false;
	}
	return plan.formed && !admin.op;
}

void swarm_operator_check(void)
{
	const struct paxlog_status *status = sim_status(sim_await_leader());

	sim_expect(status->peer_count + 1 == count_members(false));
	sim_for_each_node(node) {
		if (member_of(node)->wanted)
			sim_require(sim_has_duty(node, member_of(node)->duty), node,
				    "is not the member that it was made");
	}
}
