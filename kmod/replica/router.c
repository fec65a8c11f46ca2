// SPDX-License-Identifier: GPL-2.0
/*
 * Who may speak, and by which route.
 *
 * A working leader is never deposed for one broken link, so the member at its other end would be
 * cut off for good. Instead the leader looks for a third member to relay, and a follower answers
 * by whichever route its heartbeats come.
 */
#include "replica/internal.h"

#define HELD_MAX 64
#define SILENT_HEARTBEATS 3
#define WITNESS_RELAY_US (8 * PAXLOG_PING_US)

#define for_each_peer(peer, r)                             \
	for (struct paxlog_peer *peer = (r)->router.peers; \
	     peer < (r)->router.peers + ARRAY_SIZE((r)->router.peers); peer++)

const struct paxlog_peer *paxlog_router_find(const struct paxlog_replica *r, u64 id)
{
	for (size_t i = 0; id && i < ARRAY_SIZE(r->router.peers); i++)
		if (r->router.peers[i].id == id)
			return &r->router.peers[i];
	return NULL;
}

/* Makes room by forgetting whoever has been silent longest, but never a link or a member. */
static struct paxlog_peer *find_or_add(struct paxlog_replica *r, u64 id)
{
	struct paxlog_peer *spare = NULL;

	for_each_peer(peer, r)
		if (peer->id == id)
			return peer;
	for_each_peer(peer, r)
		if (!peer->linked && paxlog_config_slot(&r->consensus.config, peer->id) < 0 &&
		    (!spare || peer->heard_us < spare->heard_us))
			spare = peer;
	if (spare)
		*spare = (struct paxlog_peer){ .id = id };
	return spare;
}

static u64 next_hop(const struct paxlog_replica *r, u64 id)
{
	const struct paxlog_peer *peer = paxlog_router_find(r, id);

	return peer && peer->via ? peer->via : id;
}

static bool linked(const struct paxlog_replica *r, u64 id)
{
	const struct paxlog_peer *peer = paxlog_router_find(r, id);

	return peer && peer->linked;
}

bool paxlog_router_reaches(const struct paxlog_replica *r, u64 id)
{
	return linked(r, next_hop(r, id));
}

bool paxlog_router_hears(const struct paxlog_replica *r, u64 id)
{
	const struct paxlog_peer *peer = paxlog_router_find(r, id);

	return peer && peer->heard_us && r->now_us - peer->heard_us < 4 * PAXLOG_PING_US &&
	       paxlog_router_reaches(r, id);
}

u64 paxlog_router_cycle(const struct paxlog_replica *r, u32 *turn)
{
	for (size_t i = 0; i < ARRAY_SIZE(r->router.peers); i++) {
		*turn = (*turn + 1) % ARRAY_SIZE(r->router.peers);
		if (paxlog_router_reaches(r, r->router.peers[*turn].id))
			return r->router.peers[*turn].id;
	}
	return 0;
}

static void send_by(struct paxlog_replica *r, u64 hop, u64 to, struct paxlog_msg *msg)
{
	struct paxlog_router *router = &r->router;
	bool hold = paxlog_msg_has_term(msg->type) && !r->log.ballot_durable;
	struct paxlog_packet *packet;

	if ((hold && router->held_count == HELD_MAX) || (msg->through && !linked(r, hop)))
		return;
	msg->serial = le32_to_cpu(r->store.super.serial);
	msg->from = r->id;
	msg->to = to;
	msg->run = r->run;
	if (msg->through)
		msg->size = paxlog_log_bytes(&r->log, msg->prev.index, msg->through);
	packet = paxlog_msg_encode(msg, hop);
	if (!packet)
		return;
	if (msg->through)
		paxlog_log_encode(&r->log, msg->prev.index, msg->through,
				  packet->data + packet->size - msg->size);
	if (hold) {
		list_add_tail(&packet->link, &router->held);
		router->held_count++;
	} else {
		paxlog_router_release(r);
		r->host->send(r->host, packet);
	}
}

void paxlog_router_send(struct paxlog_replica *r, u64 to, struct paxlog_msg *msg)
{
	send_by(r, next_hop(r, to), to, msg);
}

void paxlog_router_release(struct paxlog_replica *r)
{
	struct paxlog_packet *packet, *next;

	if (!r->log.ballot_durable)
		return;
	list_for_each_entry_safe(packet, next, &r->router.held, link) {
		list_del(&packet->link);
		r->host->send(r->host, packet);
	}
	r->router.held_count = 0;
}

void paxlog_router_free(struct paxlog_replica *r)
{
	struct paxlog_packet *packet, *next;

	list_for_each_entry_safe(packet, next, &r->router.held, link)
		paxlog_buffer_free(packet);
}

/* Whatever was on its way to or from @id may have been lost. */
static void route_changed(struct paxlog_replica *r, u64 id)
{
	paxlog_consensus_link(&r->consensus, id, true);
	if (id == r->consensus.leader) {
		paxlog_forward_resend(r);
		r->barriers.retry_us = 0;
	}
}

static void set_route(struct paxlog_replica *r, struct paxlog_peer *peer, u64 via)
{
	if (peer->via == via)
		return;
	if (via)
		paxlog_mark(route_relayed);
	peer->via = via;
	route_changed(r, peer->id);
}

void paxlog_replica_link(struct paxlog_replica *r, u64 id, bool up)
{
	struct paxlog_peer *peer = id ? find_or_add(r, id) : NULL;

	if (!peer)
		return;
	peer->linked = up;
	r->changed = true;
	if (up) {
		r->router.ping_us = 0;
		r->join.retry_us = 0;
		r->scrub.retry_from = 0;
	}
	if (r->phase != PAXLOG_PHASE_RUNNING || peer->via)
		return;
	if (up)
		route_changed(r, id);
	else
		paxlog_consensus_link(&r->consensus, id, false);
}

static void refuse(struct paxlog_replica *r, u64 hop, u64 id, u64 run, enum paxlog_result why)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_REFUSE, .token = run, .result = why };

	send_by(r, hop, id, &msg);
}

void paxlog_router_refuse(struct paxlog_replica *r, u64 id, enum paxlog_result why)
{
	refuse(r, next_hop(r, id), id, paxlog_router_find(r, id)->run, why);
}

/* A sender that the roster does not know yet is heard: this member may be the one behind. */
static enum paxlog_result judge(const struct paxlog_replica *r, const struct paxlog_peer *peer,
				const struct paxlog_msg *msg)
{
	const struct paxlog_roster *roster;
	int slot;

	if (paxlog_superseded(msg->run, peer->run))
		return PAXLOG_SUPERSEDED;
	if (!paxlog_has_state(r) || msg->type == PAXLOG_MSG_JOIN)
		return PAXLOG_OK;
	roster = &r->machine->roster;
	slot = paxlog_roster_by_serial(roster, msg->serial);
	if (slot < 0)
		return msg->serial > le32_to_cpu(roster->serials) ? PAXLOG_OK : PAXLOG_REMOVED;
	if (!roster->members[slot].id)
		return PAXLOG_OK;
	if (le64_to_cpu(roster->members[slot].id) != msg->from)
		return PAXLOG_TOKEN_USED;
	return paxlog_superseded(msg->run, r->machine->sessions[slot].run) ? PAXLOG_SUPERSEDED :
									     PAXLOG_OK;
}

static void on_refuse(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	if (r->phase == PAXLOG_PHASE_RUNNING && msg->token == r->run &&
	    (msg->result == PAXLOG_REMOVED || msg->result == PAXLOG_SUPERSEDED ||
	     msg->result == PAXLOG_TOKEN_USED))
		paxlog_replica_retire(r, msg->result);
}

static bool silent(const struct paxlog_replica *r, const struct paxlog_peer *peer)
{
	return r->now_us - peer->answered_us > SILENT_HEARTBEATS * r->consensus.heartbeat_us;
}

static void ping(struct paxlog_replica *r, enum paxlog_msg_type type, u64 hop, u64 to)
{
	struct paxlog_msg msg = { .type = type,
				  .seq = r->view.next.seq,
				  .version = r->saved_version };

	send_by(r, hop, to, &msg);
}

static void on_ping(struct paxlog_replica *r, struct paxlog_peer *peer, u64 via,
		    const struct paxlog_msg *msg)
{
	peer->seq = msg->seq;
	peer->version = msg->version;
	if (r->machine)
		paxlog_versions_offer(r, peer);
	peer->lag = r->view.next.seq - min(msg->seq, r->view.next.seq);
	if (msg->type == PAXLOG_MSG_PING) {
		ping(r, PAXLOG_MSG_PONG, via ?: peer->id, peer->id);
	} else if (paxlog_leading(r) && (!via || silent(r, peer))) {
		peer->answered_us = r->now_us;
		set_route(r, peer, via);
	}
}

bool paxlog_router_drained(struct paxlog_replica *r, u64 id, u64 since_us)
{
	struct paxlog_msg msg = { .type = PAXLOG_MSG_PROBE, .token = r->now_us };
	struct paxlog_peer *peer = find_or_add(r, id);

	if (!peer || peer->drained_us >= since_us)
		return true;
	if (paxlog_due(r, peer->probe_us)) {
		peer->probe_us = paxlog_after(r, r->consensus.election_us);
		paxlog_router_send(r, id, &msg);
	}
	return false;
}

/* A probe and its reply each follow whatever is in their lane. The token is the time of asking. */
static void on_probe(struct paxlog_replica *r, struct paxlog_peer *peer,
		     const struct paxlog_msg *msg)
{
	struct paxlog_msg reply = { .type = PAXLOG_MSG_PROBE_REPLY, .token = msg->token };

	if (msg->type == PAXLOG_MSG_PROBE) {
		reply.seq = paxlog_forward_taken(r, msg);
		paxlog_router_send(r, peer->id, &reply);
	} else if (msg->token <= r->now_us) {
		peer->drained_us = msg->token;
		peer->taken = msg->seq;
	}
}

bool paxlog_router_receive(struct paxlog_replica *r, struct paxlog_packet **packet,
			   const struct paxlog_msg *msg)
{
	u64 hop = (*packet)->peer, via = hop == msg->from ? 0 : hop;
	enum paxlog_result refusal;
	struct paxlog_peer *peer;

	if (msg->to != r->id) {
		if (!via && linked(r, msg->to)) {
			(*packet)->peer = msg->to;
			r->host->send(r->host, *packet);
			*packet = NULL;
		}
		return false;
	}
	if (msg->type == PAXLOG_MSG_REFUSE) {
		on_refuse(r, msg);
		return false;
	}
	peer = msg->from == r->id ? NULL : find_or_add(r, msg->from);
	if (!peer)
		return false;
	refusal = judge(r, peer, msg);
	if (refusal) {
		if (refusal == PAXLOG_SUPERSEDED && msg->type == PAXLOG_MSG_PING && !via)
			peer->superseded_us = r->now_us;
		refuse(r, hop, msg->from, msg->run, refusal);
		return false;
	}

	if (peer->run != msg->run) {
		peer->run = msg->run;
		peer->superseded_us = 0;
		paxlog_consensus_restarted(&r->consensus, peer->id);
	}
	peer->heard_us = r->now_us;
	if (msg->type == PAXLOG_MSG_PING || msg->type == PAXLOG_MSG_PONG) {
		on_ping(r, peer, via, msg);
		return false;
	}
	if (msg->type == PAXLOG_MSG_PROBE || msg->type == PAXLOG_MSG_PROBE_REPLY) {
		on_probe(r, peer, msg);
		return false;
	}
	if (msg->type == PAXLOG_MSG_HEARTBEAT_REPLY)
		peer->answered_us = r->now_us;
	/* A leader of an older term must hear of the newer one, or this member can never follow. */
	if (msg->type == PAXLOG_MSG_HEARTBEAT &&
	    (msg->term >= r->log.term || !r->consensus.leader)) {
		r->router.leader = msg->from;
		set_route(r, peer, via);
	}
	return true;
}

/* A witness has a thin link, so it carries no entries for a member that may only be busy. */
static bool needs_relay(const struct paxlog_replica *r, u64 id, u64 relay)
{
	const struct paxlog_config *config = &r->consensus.config;
	const struct paxlog_peer *peer = paxlog_router_find(r, id);
	int slot = paxlog_config_slot(config, relay);

	if (peer && peer->linked && slot >= 0 && (le16_to_cpu(config->witnesses) & BIT(slot)))
		return r->now_us - peer->answered_us > WITNESS_RELAY_US && silent(r, peer);
	return !peer || silent(r, peer);
}

static void look_for_detours(struct paxlog_replica *r)
{
	const struct paxlog_config *config = &r->consensus.config;
	u64 relay = paxlog_contacts_cycle(r, &r->router.detour_turn);

	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		u64 id = le64_to_cpu(config->id[slot]);

		if (relay && id && id != r->id && id != relay && needs_relay(r, id, relay))
			ping(r, PAXLOG_MSG_PING, relay, id);
	}
}

void paxlog_router_run(struct paxlog_replica *r)
{
	struct paxlog_router *router = &r->router;

	if (router->leader != r->consensus.leader) {
		router->leader = r->consensus.leader;
		for_each_peer(peer, r) {
			peer->via = 0;
			peer->answered_us = r->now_us;
		}
	}
	if (paxlog_due(r, router->ping_us)) {
		router->ping_us = paxlog_after(r, PAXLOG_PING_US);
		for_each_peer(peer, r) {
			if (peer->linked)
				ping(r, PAXLOG_MSG_PING, peer->id, peer->id);
			if (peer->via)
				ping(r, PAXLOG_MSG_PING, peer->via, peer->id);
		}
	}
	/* A leader runs at every heartbeat, so this needs no timer of its own. */
	if (paxlog_leading(r) && r->now_us >= router->detour_us) {
		router->detour_us = r->now_us + r->consensus.heartbeat_us / 2;
		look_for_detours(r);
	}
}
