// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "services/tenant.h"

#define TENANTS_MAX 4096
#define WATCH_US (10 * SIM_MS)

static struct tenant tenants[TENANTS_MAX];
static u32 tenant_count;

static struct machine {
	u32 watchdog_ms;
	u32 timeout_ms; /* the last that was not 0 */
	u32 told_start; /* the start whose replica knows @watchdog_ms */
	u32 boot;
	bool armed;
	u64 until_us;
} machines[SIM_NODES_MAX];

static struct machine *machine_of(const struct sim_node *node)
{
	struct machine *machine = &machines[node->index];

	if (machine->boot != node->boots) {
		machine->boot = node->boots;
		machine->armed = false;
	}
	return machine;
}

/* The feeder last looked just before the lease ended, and then stalled for a whole timeout. */
static bool has_reset(const struct sim_node *node, u32 boot)
{
	const struct machine *machine = machine_of(node);

	return node->boots != boot ||
	       (machine->armed &&
		sim_clock(node) >= machine->until_us + 2 * machine->timeout_ms * SIM_MS);
}

bool tenant_running(const struct tenant *tenant)
{
	return tenant->granted && !tenant->gone && !has_reset(tenant->node, tenant->boot) &&
	       (tenant->stuck || sim_clock(tenant->node) < tenant->dies_us);
}

static void check_grant(const struct tenant *tenant)
{
	const struct paxlog_lock *lock = &tenant->lock;

	for (const struct tenant *other = tenants; other < tenants + tenant_count; other++) {
		if (!other->granted || strcmp(other->lock.name, lock->name) ||
		    (other->lock.flags & lock->flags & PAXLOG_CLAIM_SHARED))
			continue;
		sim_require(!tenant_running(other), tenant->node, "is granted %s while %c holds it",
			    lock->name, other->node->letter);
		sim_require(other->lock.token < lock->token, tenant->node,
			    "is granted %s with token %llu after token %llu", lock->name,
			    lock->token, other->lock.token);
	}
}

static void lock_changed(struct paxlog_host *host, struct paxlog_lock *lock)
{
	struct tenant *tenant = container_of(lock, struct tenant, lock);

	sim_trace(tenant->node, "lock %s, token %llu: state %d", lock->name, lock->token,
		  lock->state);
	if (lock->state != PAXLOG_LOCK_HELD)
		return;
	check_grant(tenant);
	tenant->granted = true;
	tenant->dies_us = machine_of(tenant->node)->until_us;
}

static void tenure_changed(struct paxlog_host *host, const struct paxlog_tenure *tenure)
{
	struct sim_node *node = container_of(host, struct sim_node, host);
	struct machine *machine = machine_of(node);
	u64 now_us = sim_clock(node);

	sim_trace(node, "tenure: %lld us left, armed %d",
		  tenure->until_us ? (s64)(tenure->until_us - now_us) : 0, tenure->armed);
	if (has_reset(node, node->boots))
		return;
	machine->until_us = tenure->until_us ?: min(machine->until_us, now_us);
	machine->armed = tenure->armed;
	for (struct tenant *tenant = tenants; tenant < tenants + tenant_count; tenant++)
		if (tenant->node == node && tenant->start == node->starts &&
		    now_us < tenant->dies_us)
			tenant->dies_us = machine->until_us;
}

static void arm_call(struct sim_node *node, void *unused)
{
	paxlog_replica_arm(node->replica, machine_of(node)->watchdog_ms);
}

static void watch_due(void *object, u64 unused)
{
	sim_for_each_node(node) {
		struct machine *machine = machine_of(node);

		if (has_reset(node, node->boots)) {
			sim_trace(node, "is RESET by its watchdog");
			sim_crash(node, SIM_POWER_CUT, SIM_KEEP_ANY);
		} else if (sim_is_running(node) && machine->told_start != node->starts) {
			machine->told_start = node->starts;
			/* A watchdog that has lost its feeder cannot be taken over. */
			if (!machine->armed || sim_status(node)->tenure.armed)
				sim_node_post_call(node, arm_call, nullptr);
		}
	}
	sim_after(WATCH_US, watch_due, nullptr, 0);
}

struct sim_node *tenants_form(u32 voters)
{
	struct sim_node *leader;

	sim_options.device_blocks = 1200;
	leader = sim_form(voters);
	tenant_count = 0;
	memset(machines, 0, sizeof(machines));
	sim_for_each_node(node) {
		node->host.lock = lock_changed;
		node->host.tenure = tenure_changed;
	}
	sim_after(0, watch_due, nullptr, 0);
	return leader;
}

static void lock_call(struct sim_node *node, void *object)
{
	struct tenant *tenant = object;

	paxlog_replica_lock(node->replica, &tenant->lock);
}

struct tenant *tenant_lock(struct sim_node *node, const char *name, u8 flags)
{
	struct tenant *tenant = &tenants[tenant_count++];

	sim_expect(tenant_count < TENANTS_MAX);
	*tenant = (struct tenant){
		.lock.flags = flags,
		.node = node,
		.start = node->starts,
		.boot = node->boots,
	};
	snprintf(tenant->lock.name, sizeof(tenant->lock.name), "%s", name);
	sim_node_post_call(node, lock_call, tenant);
	return tenant;
}

struct tenant *tenant_hold(struct sim_node *node, const char *name)
{
	struct tenant *tenant = tenant_lock(node, name, 0);

	sim_eventually(tenant->granted);
	return tenant;
}

struct tenant *tenant_queue(struct sim_node *node, const char *name, u8 flags)
{
	struct tenant *tenant = tenant_lock(node, name, flags);

	sim_eventually(tenant->lock.state == PAXLOG_LOCK_WAITING);
	return tenant;
}

/* The token is judged before the record is looked at, and the body is too short to have one. */
bool tenant_is_accepted(const struct tenant *tenant, struct sim_node *via)
{
	struct paxlog_op_condition op = { .flags = cpu_to_le64(PAXLOG_IF_TOKEN),
					  .token = cpu_to_le64(tenant->lock.token) };
	struct sim_request *request = sim_submit(via, PAXLOG_OP_APPEND_IF, &op, sizeof(op));

	if (sim_await(request)->result == PAXLOG_LOCK_LOST)
		return false;
	sim_expect_result(request, PAXLOG_MALFORMED);
	return true;
}

static void unlock_call(struct sim_node *node, void *object)
{
	struct tenant *tenant = object;

	if (tenant->lock.state != PAXLOG_LOCK_DONE)
		paxlog_replica_unlock(node->replica, &tenant->lock);
}

void tenant_unlock(struct tenant *tenant)
{
	if (!tenant->gone && tenant->node->replica && tenant->start == tenant->node->starts)
		sim_node_post_call(tenant->node, unlock_call, tenant);
	tenant->gone = true;
}

void machine_arm(struct sim_node *node, u32 watchdog_ms)
{
	struct machine *machine = machine_of(node);

	machine->watchdog_ms = watchdog_ms;
	machine->timeout_ms = watchdog_ms ?: machine->timeout_ms;
	machine->told_start = 0;
}

bool machine_is_armed(struct sim_node *node)
{
	return sim_is_running(node) && sim_status(node)->self.watchdog_ms &&
	       node->status.tenure.armed;
}

static void fence_answered(struct sim_request *request)
{
	const struct tenant *victim = request->context;

	sim_require(request->result != PAXLOG_OK || has_reset(victim->node, victim->boot),
		    request->node, "confirms the fence of %c, which has not reset",
		    victim->node->letter);
}

struct sim_request *machine_fence(struct sim_node *via, struct sim_node *victim)
{
	struct sim_request *request = sim_member(via, PAXLOG_OP_FENCE, victim, 0);

	/* Otherwise the answer may be about an earlier boot, which is over. */
	if (machine_is_armed(victim)) {
		sim_expect(tenant_count + 1 < TENANTS_MAX);
		tenants[tenant_count] = (struct tenant){ .node = victim, .boot = victim->boots };
		request->context = &tenants[tenant_count++];
		request->then = fence_answered;
	}
	return request;
}

struct sim_request *machine_pause(struct sim_node *via, bool paused)
{
	struct paxlog_op_pause op = { paused };

	return sim_submit(via, PAXLOG_OP_FENCE_PAUSE, &op, sizeof(op));
}
