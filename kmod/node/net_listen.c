// SPDX-License-Identifier: GPL-2.0
/* The listening socket, and the connections that it has accepted but that are not yet links. */
#include "node/net_internal.h"

/* Both lanes of every member and every stranger can be here at once. */
#define HANDSHAKES_MAX (2 * PAXLOG_LANES * PAXLOG_MEMBERS_MAX)
/* Well under HANDSHAKES_MAX, so that a connection gets several turns before a flood evicts it. */
#define ACCEPTS_PER_RUN 8

static void drop(struct paxlog_listener *listener, struct paxlog_handshake *handshake)
{
	list_del(&handshake->entry);
	listener->handshake_count--;
	paxlog_handshake_destroy(handshake);
}

/* Proof of the key counts most, then a member's address, then a hello that may be a replay. */
static unsigned int merit(const struct paxlog_handshake *handshake)
{
	if (handshake->stage == PAXLOG_HANDSHAKE_DONE)
		return 4;
	return 2 * handshake->from_member + (handshake->stage == PAXLOG_HANDSHAKE_CONFIRM);
}

/* Evicts the oldest of those with the least merit. */
static void evict(struct paxlog_listener *listener)
{
	struct paxlog_handshake *handshake, *victim = NULL;

	list_for_each_entry(handshake, &listener->handshakes, entry)
		if (!victim || merit(handshake) < merit(victim))
			victim = handshake;
	drop(listener, victim);
}

static bool is_member_host(const struct paxlog_net_config *config,
			   const union paxlog_sockaddr *host)
{
	union paxlog_sockaddr member;
	u32 i;

	for (i = 0; i < config->peer_count; i++) {
		paxlog_sockaddr_init(&member, &config->peers[i].addr);
		if (paxlog_sockaddr_same_host(&member, host))
			return true;
	}
	return false;
}

static void accept_some(struct paxlog_net *net)
{
	struct paxlog_listener *listener = &net->listener;
	struct paxlog_handshake *handshake;
	union paxlog_sockaddr from;
	unsigned int i;

	for (i = 0; i < ACCEPTS_PER_RUN; i++) {
		handshake = paxlog_handshake_create(paxlog_socket_accept(listener->socket, &from),
						    PAXLOG_HANDSHAKE_HELLO);
		if (IS_ERR(handshake))
			return;
		handshake->from = from;
		handshake->from_member = is_member_host(&net->config, &from);
		if (listener->handshake_count == HANDSHAKES_MAX)
			evict(listener);
		list_add_tail(&handshake->entry, &listener->handshakes);
		listener->handshake_count++;
	}
	paxlog_net_run_by(net, jiffies);
}

static struct paxlog_handshake *find_bulk_lane(struct paxlog_listener *listener,
					       const struct paxlog_route *control)
{
	struct paxlog_handshake *bulk;

	list_for_each_entry(bulk, &listener->handshakes, entry)
		if (bulk->stage == PAXLOG_HANDSHAKE_DONE && bulk->route.lane == PAXLOG_LANE_BULK &&
		    bulk->route.peer == control->peer && bulk->route.link_id == control->link_id)
			return bulk;
	return NULL;
}

static bool find_pair(struct paxlog_listener *listener, struct paxlog_handshake **lanes)
{
	struct paxlog_handshake *control;

	list_for_each_entry(control, &listener->handshakes, entry) {
		if (control->stage != PAXLOG_HANDSHAKE_DONE ||
		    control->route.lane != PAXLOG_LANE_CONTROL)
			continue;
		lanes[PAXLOG_LANE_CONTROL] = control;
		lanes[PAXLOG_LANE_BULK] = find_bulk_lane(listener, &control->route);
		if (lanes[PAXLOG_LANE_BULK])
			return true;
	}
	return false;
}

static int start_listening(struct paxlog_net *net)
{
	struct paxlog_socket *socket;

	socket = paxlog_socket_listen(net->ns, &net->config.addr, &net->keeper_waker);
	if (IS_ERR(socket))
		return PTR_ERR(socket);
	net->listener.socket = socket;
	return 0;
}

void paxlog_listener_run(struct paxlog_net *net)
{
	struct paxlog_handshake *handshake, *next, *lanes[PAXLOG_LANES];
	struct paxlog_listener *listener = &net->listener;
	int err = listener->socket ? 0 : start_listening(net);

	paxlog_net_note_listener(net, err);
	if (err)
		return;
	accept_some(net);
	list_for_each_entry_safe(handshake, next, &listener->handshakes, entry)
		if (paxlog_handshake_advance(net, handshake))
			drop(listener, handshake);
	while (find_pair(listener, lanes)) {
		/* If this fails, the dialler sees its connections reset and tries again. */
		paxlog_link_establish(net, lanes, false);
		drop(listener, lanes[PAXLOG_LANE_CONTROL]);
		drop(listener, lanes[PAXLOG_LANE_BULK]);
	}
}

void paxlog_listener_stop(struct paxlog_net *net)
{
	struct paxlog_listener *listener = &net->listener;
	struct paxlog_handshake *handshake, *next;

	paxlog_socket_close(listener->socket);
	listener->socket = NULL;
	list_for_each_entry_safe(handshake, next, &listener->handshakes, entry)
		drop(listener, handshake);
}
