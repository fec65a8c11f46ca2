// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "describe.h"
#include "history.h"
#include "network.h"
#include "node.h"
#include "request.h"
#include "wire/message.h"

#define RATE_ONE 1024
#define IDLE_WINDOW_US (100 * SIM_MS)
#define IDLE_RUNS_MAX 1000
#define WALL_START_MS 1800000000000LL

static_assert(PAXLOG_RESULTS <= 64);

struct sim_input {
	enum {
		INPUT_PACKET,
		INPUT_LINK_UP,
		INPUT_LINK_DOWN,
		INPUT_IO,
		INPUT_REQUEST,
		INPUT_CALL,
		INPUT_STOP
	} kind;
	union {
		struct paxlog_packet *packet;
		u64 peer;
		struct paxlog_io *io;
		struct paxlog_request *request;
		struct {
			sim_call *call;
			void *object;
		};
	};
};

struct sim_hooks sim_hooks;
struct sim_node sim_nodes[SIM_NODES_MAX];
u32 sim_node_count;
struct sim_node *sim_running;

static void work(struct sim_node *node);

u64 sim_clock(const struct sim_node *node)
{
	return node->clock_base_us +
	       (sim.now_us - node->clock_set_us) * node->clock_rate / RATE_ONE;
}

static void wake_due(void *object, u64 unused)
{
	struct sim_node *node = object;

	if (node->wake_at_us == sim.now_us)
		work(node);
}

static void wake(struct sim_node *node)
{
	u32 delay_us;

	if (node->wake_at_us != U64_MAX || node->paused)
		return;
	delay_us = sim_below(node->wake_us + 1);
	node->wake_at_us = sim.now_us + delay_us;
	sim_after(delay_us, wake_due, node, 0);
}

static void set_alarm(struct sim_node *node);

static void alarm_due(void *object, u64 unused)
{
	struct sim_node *node = object;

	if (node->alarm_at_us != sim.now_us)
		return;
	node->alarm_at_us = U64_MAX;
	if (node->timer_at_us <= sim.now_us)
		work(node);
	else
		set_alarm(node);
}

/* Most runs only put the timer off, so an alarm that is early stays, and sets the next one. */
static void set_alarm(struct sim_node *node)
{
	if (node->timer_at_us >= node->alarm_at_us)
		return;
	node->alarm_at_us = node->timer_at_us;
	sim_after(node->alarm_at_us - sim.now_us, alarm_due, node, 0);
}

static void set_timer(struct sim_node *node, u64 clock_us)
{
	u64 now_us = sim_clock(node), wait_us = min(clock_us - now_us, 3600 * SIM_SECOND);

	sim_require(clock_us > now_us, node, "asks to run again %llu us ago", now_us - clock_us);
	node->timer_at_us = sim.now_us + DIV_ROUND_UP(wait_us * RATE_ONE, node->clock_rate);
	set_alarm(node);
}

void sim_set_clock_rate(struct sim_node *node, u32 rate_in_1024ths)
{
	sim_trace(node, "clock runs at %u/%u", rate_in_1024ths, RATE_ONE);
	node->clock_base_us = sim_clock(node);
	node->clock_set_us = sim.now_us;
	node->clock_rate = rate_in_1024ths;
	if (node->replica)
		wake(node);
}

static void post(struct sim_node *node, struct sim_input input)
{
	node->inbox = sim_grow(node->inbox, node->inbox_count + 1, sizeof(input));
	node->inbox[node->inbox_count++] = input;
	wake(node);
}

/* A node that copies blocks from a damaged disk is left with the same gaps. */
static void inherit_damage(struct sim_node *node, const struct paxlog_packet *packet)
{
	const struct paxlog_msg_header *header = (const void *)packet->data;

	if (packet->size < sizeof(*header) || header->type != PAXLOG_MSG_BLOCKS)
		return;
	sim_for_each_node(source)
		node->disk.damaged |= source->disk.damaged &&
				      source->params.id == le64_to_cpu(header->from);
}

void sim_node_post_packet(struct sim_node *node, struct paxlog_packet *packet)
{
	inherit_damage(node, packet);
	post(node, (struct sim_input){ INPUT_PACKET, .packet = packet });
}

void sim_node_post_link(struct sim_node *node, u64 peer, bool up)
{
	if (node->replica)
		post(node,
		     (struct sim_input){ up ? INPUT_LINK_UP : INPUT_LINK_DOWN, .peer = peer });
}

void sim_node_post_io(struct sim_node *node, struct paxlog_io *io)
{
	post(node, (struct sim_input){ INPUT_IO, .io = io });
}

void sim_node_post_request(struct sim_node *node, struct paxlog_request *request)
{
	post(node, (struct sim_input){ INPUT_REQUEST, .request = request });
}

void sim_node_post_call(struct sim_node *node, sim_call *call, void *object)
{
	post(node, (struct sim_input){ INPUT_CALL, .call = call, .object = object });
}

static struct sim_node *node_of(struct paxlog_host *host)
{
	return container_of(host, struct sim_node, host);
}

static void host_send(struct paxlog_host *host, struct paxlog_packet *packet)
{
	if (node_of(host)->doomed)
		kvfree(packet);
	else
		sim_network_send(node_of(host), packet);
}

static void host_submit(struct paxlog_host *host, struct paxlog_io *io)
{
	struct sim_node *node = node_of(host);

	if (node->doomed)
		return;
	node->idle_runs = 0;
	sim_disk_submit(&node->disk, io);
	if (io->op != PAXLOG_IO_READ && node->crash_after)
		node->doomed = !--node->crash_after;
}

static void host_publish(struct paxlog_host *host, const struct paxlog_view *view)
{
	struct sim_node *node = node_of(host);

	sim_trace(node, "publishes %s", sim_describe_view(view));
	sim_require(!node->has_view || view->next.seq >= node->view.next.seq, node,
		    "takes back entries %llu to %llu", view->next.seq, node->view.next.seq - 1);
	node->view = *view;
	node->has_view = true;
	node->published = true;
}

static void host_complete(struct paxlog_host *host, struct list_head *requests)
{
	struct paxlog_request *request, *next;

	list_for_each_entry_safe(request, next, requests, link) {
		list_del(&request->link);
		sim_request_returned(node_of(host), request);
	}
}

static void host_changed(struct paxlog_host *host)
{
	node_of(host)->changed = true;
}

static void hand_over(struct sim_node *node, const struct sim_input *input)
{
	switch (input->kind) {
	case INPUT_PACKET:
		sim_trace(node, "<- %c %s", sim_letter_of(input->packet->peer),
			  sim_describe_packet(input->packet));
		paxlog_replica_receive(node->replica, input->packet);
		break;
	case INPUT_LINK_UP:
	case INPUT_LINK_DOWN:
		sim_trace(node, "link to %c is %s", sim_letter_of(input->peer),
			  input->kind == INPUT_LINK_UP ? "up" : "down");
		paxlog_replica_link(node->replica, input->peer, input->kind == INPUT_LINK_UP);
		break;
	case INPUT_IO:
		paxlog_replica_io_done(node->replica, input->io);
		break;
	case INPUT_REQUEST:
		paxlog_replica_submit(node->replica, input->request);
		break;
	case INPUT_CALL:
		input->call(node, input->object);
		break;
	case INPUT_STOP:
		paxlog_replica_stop(node->replica);
		break;
	}
}

static void go_down(struct sim_node *node, enum paxlog_result why, bool silently)
{
	paxlog_replica_destroy(node->replica);
	node->replica = nullptr;
	node->online = false;
	sim_network_leave(node, silently);
	for (u32 i = 0; i < node->inbox_count; i++) {
		if (node->inbox[i].kind == INPUT_PACKET)
			kvfree(node->inbox[i].packet);
	}
	node->inbox_count = 0;
	node->has_view = false;
	node->paused = false;
	node->doomed = false;
	node->crash_after = 0;
	node->stopped_by = why;
	node->wake_at_us = U64_MAX;
	node->alarm_at_us = U64_MAX;
	sim_requests_abandon(node);
	if (sim_hooks.down)
		sim_hooks.down(node);
}

void sim_crash(struct sim_node *node, enum sim_crash kind, enum sim_survivors survivors)
{
	sim_trace(node, kind == SIM_POWER_CUT ? "LOSES POWER" : "is KILLED");
	sim_disk_abandon(&node->disk, kind == SIM_POWER_CUT ? SIM_KEEP_ALL : survivors);
	if (kind == SIM_POWER_CUT) {
		sim_disk_lose_power(&node->disk, survivors);
		node->boots++;
		node->clock_base_us = sim_spread(1, U32_MAX);
		node->clock_set_us = sim.now_us;
	}
	if (node->replica)
		go_down(node, PAXLOG_OK, kind == SIM_POWER_CUT);
}

bool sim_is_excused(const struct sim_node *node, enum paxlog_result result)
{
	if (result == PAXLOG_NOT_FORMATTED && !node->formatted)
		return true;
	if ((result == PAXLOG_NOT_FORMATTED || result == PAXLOG_DAMAGED) && node->disk.damaged)
		return true;
	return node->excuses & BIT_ULL(result);
}

static void finish_stopping(struct sim_node *node)
{
	enum paxlog_result why = node->status.stopped_by;

	sim_require(sim_is_excused(node, why), node, "stopped with %s for no reason",
		    sim_result_name(why));
	sim_require(list_empty(&node->disk.flight), node, "stopped with I/O in flight");
	sim_require(list_empty(&node->pending), node, "stopped with a request unanswered");
	go_down(node, why, false);
}

static void review_network(struct sim_node *node)
{
	struct paxlog_contact before = node->network.self;
	bool was_online = node->online;

	node->online = paxlog_replica_network(node->replica, &node->network);
	if (was_online && (!node->online || memcmp(&before, &node->network.self, sizeof(before))))
		sim_network_leave(node, false);
	sim_network_review(node);
}

static void after_work(struct sim_node *node)
{
	if (node->changed || node->published) {
		sim_status(node);
		node->formatted |= node->status.phase == PAXLOG_PHASE_RUNNING;
		if (node->changed)
			sim_trace(node, "is %s", sim_describe_status(&node->status));
		if (node->published)
			sim_history_audit(node);
		sim_history_check_status(node);
	}
	if (node->changed)
		review_network(node);
	node->changed = false;
	node->published = false;
	sim_requests_settle(node);
}

/* Heartbeats alone are far too few for this. */
static void check_not_spinning(struct sim_node *node)
{
	if (sim.now_us - node->idle_since_us > IDLE_WINDOW_US ||
	    node->requests_seen != sim_request_count()) {
		node->idle_since_us = sim.now_us;
		node->requests_seen = sim_request_count();
		node->idle_runs = 0;
	}
	sim_require(++node->idle_runs < IDLE_RUNS_MAX, node, "is busy, with nothing to do");
}

static void work(struct sim_node *node)
{
	u64 wall_ms = WALL_START_MS + sim.now_us / SIM_MS + node->wall_skew_ms;
	u64 next_us;

	node->wake_at_us = U64_MAX;
	if (node->paused)
		return;
	check_not_spinning(node);
	sim_running = node;
	paxlog_replica_set_time(node->replica, sim_clock(node), wall_ms);
	for (u32 i = 0; i < node->inbox_count; i++)
		hand_over(node, &node->inbox[i]);
	node->inbox_count = 0;
	next_us = paxlog_replica_run(node->replica);
	sim_running = nullptr;

	set_timer(node, next_us);
	after_work(node);
	if (node->doomed)
		sim_crash(node, node->crash_kind, SIM_KEEP_ANY);
	else if (node->status.phase == PAXLOG_PHASE_STOPPED)
		finish_stopping(node);
}

void sim_start_as(struct sim_node *node, enum paxlog_start start)
{
	static const char *const verbs[] = { "STARTS", "INITS", "JOINS", "RECOVERS" };
	struct paxlog_params params = { .device_blocks = node->params.device_blocks };

	sim_require(!node->replica, node, "is started twice");
	sim_trace(node, "%s with %llu blocks", verbs[start], params.device_blocks);
	if (start == PAXLOG_START_RECOVER) {
		params = node->params;
	} else if (start != PAXLOG_START_OPEN) {
		node->params.id = sim_random() | 1;
		node->formatted = false;
		params = node->params;
	}
	params.start = start;
	memcpy(params.boot_id, &node->boots, sizeof(node->boots));
	params.seed = sim_random();
	node->excuses &=
		~(BIT_ULL(PAXLOG_DOWN) | BIT_ULL(PAXLOG_DISK_FAILED) | BIT_ULL(PAXLOG_NO_MEMORY));
	node->starts++;
	node->auditor.open = false;

	sim_running = node;
	do {
		node->replica = paxlog_replica_create(&node->host, &params, sim_clock(node));
	} while (!node->replica && node->allocation_odds > 1);
	sim_running = nullptr;
	node->stopped_by = PAXLOG_NO_MEMORY;
	if (!node->replica)
		return;
	sim_status(node);
	node->changed = true;
	wake(node);
}

void sim_start(struct sim_node *node)
{
	sim_start_as(node, PAXLOG_START_OPEN);
}

void sim_stop(struct sim_node *node)
{
	sim_require(node->replica, node, "is stopped while down");
	sim_trace(node, "is STOPPED");
	sim_excuse(node, PAXLOG_DOWN);
	post(node, (struct sim_input){ .kind = INPUT_STOP });
}

void sim_pause(struct sim_node *node)
{
	sim_trace(node, "is PAUSED");
	node->paused = !!node->replica;
}

void sim_resume(struct sim_node *node)
{
	if (!node->paused)
		return;
	sim_trace(node, "is RESUMED");
	node->paused = false;
	wake(node);
}

enum paxlog_result sim_mend_address(struct sim_node *node, const char *name,
				    const struct paxlog_addr *addr)
{
	enum paxlog_result result;

	sim_running = node;
	result = paxlog_replica_mend_address(node->replica, name, addr);
	sim_running = nullptr;
	sim_trace(node, "MENDS the address of %s: %s", name, sim_result_name(result));
	wake(node);
	return result;
}

const struct paxlog_status *sim_status(struct sim_node *node)
{
	if (node->replica)
		paxlog_replica_status(node->replica, &node->status);
	return &node->status;
}

bool sim_is_running(const struct sim_node *node)
{
	return node->replica && node->status.phase == PAXLOG_PHASE_RUNNING;
}

char sim_letter_of(u64 id)
{
	sim_for_each_node(node) {
		if (id && node->params.id == id)
			return node->letter;
	}
	return id ? '?' : '-';
}

void sim_node_init(struct sim_node *node, u32 index, u64 blocks)
{
	*node = (struct sim_node){
		.index = index,
		.letter = (char)('A' + index),
		.params.device_blocks = blocks,
		.host = { host_send, host_submit, host_publish, host_complete, host_changed },
		.inbox = sim_grow(nullptr, 0, sizeof(*node->inbox)),
		.wake_at_us = U64_MAX,
		.alarm_at_us = U64_MAX,
		.clock_base_us = sim_spread(1, U32_MAX),
		.clock_set_us = sim.now_us,
		.clock_rate = RATE_ONE,
	};
	INIT_LIST_HEAD(&node->pending);
	INIT_LIST_HEAD(&node->completed);
	sim_disk_init(&node->disk, node, blocks);
}

void sim_node_destroy(struct sim_node *node)
{
	if (node->replica)
		sim_crash(node, SIM_KILL, SIM_KEEP_NONE);
	sim_reader_destroy(&node->auditor);
	sim_disk_destroy(&node->disk);
	free(node->inbox);
}
