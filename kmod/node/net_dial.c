// SPDX-License-Identifier: GPL-2.0
/* Dials each listed peer that has no link, or one with the old key. */
#include <linux/random.h>

#include "node/net_internal.h"

#define BACKOFF_MIN_MS 10U
#define BACKOFF_MAX_MS 320U
/* The higher identity waits this much longer, so that the two ends seldom dial at once. */
#define DEFER_MS 50
/* A link that ends sooner counts as a failed attempt. */
#define SETTLED_MS 1000
/* A new attempt beats TCP's own retries, which start at 1 s. Some are patient, for long paths. */
#define CONNECT_MS 300
#define CONNECT_PATIENT_MS 900
#define PATIENT_EVERY 4

static void hang_up(struct paxlog_dial *dial)
{
	unsigned int lane;

	for (lane = 0; lane < PAXLOG_LANES; lane++) {
		paxlog_handshake_destroy(dial->lanes[lane]);
		dial->lanes[lane] = NULL;
	}
}

static void back_off(struct paxlog_net *net, struct paxlog_dial *dial)
{
	unsigned int defer_ms = net->config.self.id > dial->peer ? DEFER_MS : 0;

	dial->retry_at = jiffies + msecs_to_jiffies(dial->backoff_ms + defer_ms);
	dial->backoff_ms = clamp(2 * dial->backoff_ms, BACKOFF_MIN_MS, BACKOFF_MAX_MS);
}

static void start_over(struct paxlog_net *net, struct paxlog_dial *dial)
{
	hang_up(dial);
	dial->attempts = 0;
	dial->backoff_ms = 0;
	back_off(net, dial);
}

/* @culprit is the handshake that failed, if one did. */
static void fail(struct paxlog_net *net, struct paxlog_dial *dial,
		 const struct paxlog_handshake *culprit, int err)
{
	bool unanswered = culprit && culprit->stage == PAXLOG_HANDSHAKE_CONNECT &&
			  err == -ETIMEDOUT;
	bool refused = culprit && err == -EKEYREJECTED;

	paxlog_net_note_peer(net, dial->peer,
			     refused ? paxlog_verdict_text(culprit->verdict) : NULL, err);
	hang_up(dial);
	if (unanswered)
		dial->retry_at = jiffies;
	else
		back_off(net, dial);
}

static void start(struct paxlog_net *net, struct paxlog_dial *dial)
{
	unsigned int wait_ms = ++dial->attempts % PATIENT_EVERY ? CONNECT_MS : CONNECT_PATIENT_MS;
	struct paxlog_route route = { .peer = dial->peer, .link_id = get_random_u64() };

	for (route.lane = 0; route.lane < PAXLOG_LANES; route.lane++) {
		struct paxlog_handshake *handshake;
		struct paxlog_socket *socket;

		socket = paxlog_socket_dial(net->ns, &net->config.addr, &dial->addr,
					    &net->keeper_waker);
		handshake = paxlog_handshake_create(socket, PAXLOG_HANDSHAKE_CONNECT);
		if (IS_ERR(handshake)) {
			fail(net, dial, NULL, PTR_ERR(handshake));
			return;
		}
		handshake->route = route;
		handshake->deadline = jiffies + msecs_to_jiffies(wait_ms);
		dial->lanes[route.lane] = handshake;
	}
}

static void mark_linked(struct paxlog_dial *dial)
{
	hang_up(dial);
	if (!dial->linked)
		dial->linked_at = jiffies;
	dial->linked = true;
}

static void mark_unlinked(struct paxlog_net *net, struct paxlog_dial *dial)
{
	dial->linked = false;
	if (jiffies - dial->linked_at >= msecs_to_jiffies(SETTLED_MS))
		start_over(net, dial);
	else
		back_off(net, dial);
}

static void advance(struct paxlog_net *net, struct paxlog_dial *dial)
{
	unsigned int lane, done = 0;
	int err;

	for (lane = 0; lane < PAXLOG_LANES; lane++) {
		err = paxlog_handshake_advance(net, dial->lanes[lane]);
		if (err) {
			fail(net, dial, dial->lanes[lane], err);
			return;
		}
		done += dial->lanes[lane]->stage == PAXLOG_HANDSHAKE_DONE;
	}
	if (done < PAXLOG_LANES)
		return;
	err = paxlog_link_establish(net, dial->lanes, true);
	if (err)
		fail(net, dial, NULL, err);
	else
		mark_linked(dial);
}

static void dial_run(struct paxlog_net *net, struct paxlog_dial *dial)
{
	if (paxlog_link_suffices(net, dial->peer)) {
		mark_linked(dial);
		return;
	}
	if (dial->linked)
		mark_unlinked(net, dial);
	/* A copy of a member's disk on another machine must not speak for that member. */
	if (!net->listener.socket) {
		paxlog_net_note_peer(net, dial->peer, "not dialled while this node cannot listen",
				     0);
		return;
	}
	if (!dial->lanes[0] && time_after_eq(jiffies, dial->retry_at))
		start(net, dial);
	if (dial->lanes[0])
		advance(net, dial);
	if (!dial->lanes[0] && !dial->linked)
		paxlog_net_run_by(net, dial->retry_at);
}

void paxlog_dials_run(struct paxlog_net *net)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(net->dials); i++)
		if (net->dials[i].peer)
			dial_run(net, &net->dials[i]);
}

static void assign(struct paxlog_net *net, struct paxlog_dial *dial, u64 peer)
{
	hang_up(dial);
	dial->linked = false;
	spin_lock(&net->lock);
	dial->peer = peer;
	strscpy(dial->error, "connecting", sizeof(dial->error));
	spin_unlock(&net->lock);
}

/* Returns the peer's slot, or else a free one. There are as many slots as peers can be listed. */
static struct paxlog_dial *find_slot(struct paxlog_net *net, u64 peer)
{
	struct paxlog_dial *dial, *free = NULL;

	for (dial = net->dials; dial < net->dials + ARRAY_SIZE(net->dials); dial++) {
		if (dial->peer == peer)
			return dial;
		if (!dial->peer)
			free = dial;
	}
	return free;
}

void paxlog_dials_update(struct paxlog_net *net)
{
	const struct paxlog_net_config *config = &net->config;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(net->dials); i++)
		if (!paxlog_net_find_peer(config, net->dials[i].peer))
			assign(net, &net->dials[i], 0);

	for (i = 0; i < config->peer_count; i++) {
		const struct paxlog_contact *contact = &config->peers[i];
		u64 peer = le64_to_cpu(contact->id);
		struct paxlog_dial *dial = find_slot(net, peer);

		if (dial->peer == peer && !memcmp(&dial->addr, &contact->addr, sizeof(dial->addr)))
			continue;
		assign(net, dial, peer);
		dial->addr = contact->addr;
		start_over(net, dial);
	}
}

void paxlog_dials_stop(struct paxlog_net *net)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(net->dials); i++)
		assign(net, &net->dials[i], 0);
}
