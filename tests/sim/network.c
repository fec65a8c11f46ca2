// SPDX-License-Identifier: GPL-2.0
#include "describe.h"
#include "network.h"
#include "node.h"
#include "wire/message.h"

#define CONNECT_MAX_US (20 * SIM_MS)

struct lane {
	struct path *path;
	struct list_head packets;
	u64 last_due_us;
	bool stalled;
	u32 overdue; /* packets at the front that are due but held up */
};

/* One direction of a connection, and what its sender believes. */
struct path {
	struct sim_node *from, *to;
	struct path *back;
	struct lane lanes[PAXLOG_LANES];
	u64 epoch; /* changes when what is on its way is lost */
	u64 peer; /* the identity of @to when it connected */
	bool open; /* packets can travel */
	bool believed; /* @from has been told that the link is up */
	bool cut;
	bool dialling;
	bool lossy; /* a test has dropped a packet, and nobody was told */
	u64 dropped_types;
	u64 bytes[PAXLOG_MSG_TYPES];
};

struct sim_network sim_network;

static struct path paths[SIM_NODES_MAX][SIM_NODES_MAX];

static struct path *path_between(const struct sim_node *from, const struct sim_node *to)
{
	return &paths[from->index][to->index];
}

/* With the one to itself, which is never open. */
#define sim_for_each_path(at, node)                          \
	for (typeof(paths[0] + 0) at = paths[(node)->index]; \
	     (at) < paths[(node)->index] + sim_node_count; (at)++)

static void discard(struct path *path)
{
	struct paxlog_packet *packet, *next;

	path->open = false;
	path->lossy = false;
	path->epoch++;
	for (struct lane *lane = path->lanes; lane < path->lanes + PAXLOG_LANES; lane++) {
		list_for_each_entry_safe(packet, next, &lane->packets, link)
			kvfree(packet);
		INIT_LIST_HEAD(&lane->packets);
		lane->overdue = 0;
		lane->last_due_us = 0;
	}
}

void sim_network_reset(void)
{
	sim_network = (struct sim_network){};
	for (u32 from = 0; from < SIM_NODES_MAX; from++) {
		for (u32 to = 0; to < SIM_NODES_MAX; to++) {
			struct path *path = &paths[from][to];

			if (path->from)
				discard(path);
			*path = (struct path){ &sim_nodes[from], &sim_nodes[to], &paths[to][from] };
			for (u32 i = 0; i < PAXLOG_LANES; i++) {
				path->lanes[i].path = path;
				INIT_LIST_HEAD(&path->lanes[i].packets);
			}
		}
	}
}

static u32 latency(void)
{
	u32 most_us = sim_network.latency_us * (sim_one_in(sim_network.spike_odds) ? 100 : 1);

	return sim_between(sim_network.latency_us / 4, most_us);
}

static void tell(struct path *path, bool up)
{
	if (path->believed != up)
		sim_node_post_link(path->from, path->peer, up);
	path->believed = up;
}

static void tell_due(void *object, u64 epoch)
{
	struct path *path = object;

	if (path->epoch == epoch)
		tell(path, path->open);
}

bool sim_lists(const struct sim_node *node, const struct sim_node *peer)
{
	for (u32 i = 0; i < node->network.peer_count; i++) {
		if (!memcmp(&node->network.peers[i], &peer->network.self,
			    sizeof(peer->network.self)))
			return true;
	}
	return false;
}

static bool can_dial(const struct sim_node *from, const struct sim_node *to)
{
	return sim_lists(from, to) &&
	       (!memcmp(from->network.key, to->network.key, PAXLOG_KEY_SIZE) ||
		!memcmp(from->network.key, to->network.old_key, PAXLOG_KEY_SIZE));
}

static bool wanted(const struct path *path)
{
	const struct sim_node *a = path->from, *b = path->to;

	return a->online && b->online && (can_dial(a, b) || can_dial(b, a)) &&
	       a->network.self.id != b->network.self.id &&
	       !memcmp(a->network.cluster_id, b->network.cluster_id, PAXLOG_CLUSTER_ID_SIZE);
}

static struct path *path_to_identity(const struct sim_node *from, u64 peer)
{
	sim_for_each_path(path, from) {
		if (path->believed && path->peer == peer)
			return path;
	}
	return nullptr;
}

/* A host keeps one connection to an identity, even if two nodes claim it. */
static bool has_rival(const struct path *path)
{
	sim_for_each_path(other, path->from) {
		if (other != path && (other->open || other->believed) &&
		    other->peer == le64_to_cpu(path->to->network.self.id))
			return true;
	}
	return false;
}

static void open_path(struct path *path)
{
	tell(path, false);
	discard(path);
	path->open = true;
	path->peer = le64_to_cpu(path->to->network.self.id);
	sim_after(latency(), tell_due, path, path->epoch);
}

static void dial(struct path *path);

static void close_link(struct path *path)
{
	struct path *both[] = { path, path->back };

	for (u32 i = 0; i < ARRAY_SIZE(both); i++) {
		discard(both[i]);
		sim_after(latency(), tell_due, both[i], both[i]->epoch);
	}
	dial(path);
}

static bool is_connected(const struct path *path)
{
	return path->open && path->back->open;
}

static void dial_due(void *object, u64 unused)
{
	struct path *path = object;

	path->dialling = false;
	if (is_connected(path) == wanted(path) || path->cut || path->back->cut)
		return;
	if (is_connected(path)) {
		close_link(path);
	} else if (has_rival(path) || has_rival(path->back)) {
		dial(path);
	} else {
		open_path(path);
		open_path(path->back);
	}
}

/* Soon opens the connection if it is wanted, or closes it if it no longer is. */
static void dial(struct path *path)
{
	if (path->dialling || path->back->dialling || is_connected(path) == wanted(path))
		return;
	path->dialling = true;
	sim_after(sim_spread(sim_network.latency_us, sim_network.latency_us + CONNECT_MAX_US),
		  dial_due, path, 0);
}

void sim_network_review(struct sim_node *node)
{
	sim_for_each_path(path, node)
		dial(path);
}

static void timeout_due(void *object, u64 epoch)
{
	struct path *path = object;

	if (path->epoch == epoch && (path->cut || path->back->cut || !is_connected(path)))
		close_link(path);
}

static void start_timeout(struct path *path)
{
	if (sim_network.timeout_us && (path->open || path->believed))
		sim_after(sim_below(sim_network.timeout_us), timeout_due, path, path->epoch);
}

/* What the node has sent may still arrive, until the other end learns that it has gone. */
void sim_network_leave(struct sim_node *node, bool silently)
{
	sim_for_each_path(path, node) {
		tell(path, false);
		if (!path->open && !path->back->believed)
			continue;
		discard(path->back);
		if (silently || path->cut) {
			discard(path);
			start_timeout(path->back);
		} else {
			path->open = false;
			sim_after(2ULL * latency(), timeout_due, path, path->epoch);
		}
	}
}

static enum sim_verdict judge(struct path *path, struct paxlog_packet *packet)
{
	const struct paxlog_msg_header *header = (const void *)packet->data;

	if (path->cut || path->lanes[packet->lane].stalled)
		return SIM_STALL;
	if (path->dropped_types & BIT_ULL(header->type))
		return SIM_DROP;
	return sim_network.filter ? sim_network.filter(path->from, path->to, packet) : SIM_PASS;
}

static void deliver_due(void *object, u64 epoch)
{
	struct lane *lane = object;
	struct path *path = lane->path;
	struct paxlog_packet *packet;
	enum sim_verdict verdict;

	if (path->epoch != epoch)
		return;
	packet = list_first_entry(&lane->packets, struct paxlog_packet, link);
	verdict = lane->overdue ? SIM_STALL : judge(path, packet);
	if (verdict == SIM_STALL) {
		lane->overdue++;
		return;
	}
	list_del(&packet->link);
	if (verdict == SIM_DROP || !path->to->online) {
		sim_trace(path->to, "misses from %c: %s", path->from->letter,
			  sim_describe_packet(packet));
		path->lossy = true;
		kvfree(packet);
		return;
	}
	packet->peer = path->back->peer;
	sim_node_post_packet(path->to, packet);
}

static void schedule(struct lane *lane, u32 size)
{
	u64 due_us = sim.now_us + latency();

	lane->last_due_us =
		max(due_us, lane->last_due_us) + size * SIM_MS / sim_network.bytes_per_ms;
	sim_after(lane->last_due_us - sim.now_us, deliver_due, lane, lane->path->epoch);
}

void sim_network_send(struct sim_node *from, struct paxlog_packet *packet)
{
	u32 most = packet->lane == PAXLOG_LANE_BULK ? PAXLOG_PACKET_MAX : PAXLOG_CONTROL_PACKET_MAX;
	struct path *path = path_to_identity(from, packet->peer);

	sim_require(packet->lane < PAXLOG_LANES && packet->size && packet->size <= most, from,
		    "sends %u bytes on lane %d", packet->size, packet->lane);
	sim_trace(from, "-> %c %s%s", sim_letter_of(packet->peer), sim_describe_packet(packet),
		  path && path->open ? "" : " (no link)");
	if (!path || !path->open) {
		kvfree(packet);
		return;
	}
	sim_network.packets++;
	sim_network.bytes += packet->size;
	path->bytes[packet->data[0] % PAXLOG_MSG_TYPES] += packet->size;
	list_add_tail(&packet->link, &path->lanes[packet->lane].packets);
	schedule(&path->lanes[packet->lane], packet->size);
}

void sim_cut_one_way(struct sim_node *from, struct sim_node *to)
{
	struct path *path = path_between(from, to);

	if (from == to || path->cut)
		return;
	sim_trace(from, "is CUT towards %c", to->letter);
	path->cut = true;
	start_timeout(path);
}

void sim_cut(struct sim_node *a, struct sim_node *b)
{
	sim_cut_one_way(a, b);
	sim_cut_one_way(b, a);
}

void sim_isolate(struct sim_node *node)
{
	sim_for_each_node(other)
		sim_cut(node, other);
}

void sim_stall(struct sim_node *from, struct sim_node *to, enum paxlog_lane lane)
{
	sim_trace(from, "is STALLED towards %c on lane %d", to->letter, lane);
	path_between(from, to)->lanes[lane].stalled = true;
}

void sim_drop(struct sim_node *from, struct sim_node *to, enum paxlog_msg_type type)
{
	sim_for_each_node(sender) {
		sim_for_each_path(path, sender) {
			if ((!from || from == sender) && (!to || to == path->to))
				path->dropped_types |= BIT_ULL(type);
		}
	}
}

static void mend_path(struct path *path)
{
	if (path->cut)
		sim_trace(path->from, "is MENDED towards %c", path->to->letter);
	path->cut = false;
	path->dropped_types = 0;
	for (struct lane *lane = path->lanes; lane < path->lanes + PAXLOG_LANES; lane++) {
		lane->stalled = false;
		for (; lane->overdue; lane->overdue--)
			schedule(lane, 0);
	}
}

void sim_mend(struct sim_node *a, struct sim_node *b)
{
	struct path *path = path_between(a, b);

	if (path->lossy || path->back->lossy)
		close_link(path);
	mend_path(path);
	mend_path(path->back);
	dial(path);
}

void sim_heal(void)
{
	sim_network.filter = nullptr;
	sim_for_each_node(node) {
		for (struct sim_node *other = sim_nodes; other < node; other++)
			sim_mend(node, other);
	}
}

void sim_reset_link(struct sim_node *a, struct sim_node *b)
{
	sim_trace(a, "has its link to %c RESET", b->letter);
	close_link(path_between(a, b));
}

bool sim_linked(const struct sim_node *a, const struct sim_node *b)
{
	const struct path *path = path_between(a, b);

	return is_connected(path) && path->believed && path->back->believed;
}

u64 sim_bytes_sent(const struct sim_node *from, const struct sim_node *to,
		   enum paxlog_msg_type type)
{
	u64 bytes = 0;

	sim_for_each_node(sender) {
		sim_for_each_path(path, sender) {
			if ((from && from != sender) || (to && to != path->to))
				continue;
			for (u32 i = 0; i < PAXLOG_MSG_TYPES; i++)
				bytes += !type || type == i ? path->bytes[i] : 0;
		}
	}
	return bytes;
}
