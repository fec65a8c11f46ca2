// SPDX-License-Identifier: GPL-2.0
/* Links: how the keeper hands one over, and how the owner's worker moves packets on it. */
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "node/net_internal.h"

#define STRANGERS_MAX PAXLOG_MEMBERS_MAX
#define KEEPALIVE_MS 500
/* Two links that open this close together were dialled at once, one by each end. */
#define RIVALRY_MS 1000
/* The bytes that one poll or flush moves on each kind of lane, shared among the links. */
#define BUDGET_BYTES SZ_256K

/* A lane with no whole frame for this long is dead. A bulk frame can be slow on a thin path. */
static const unsigned int silence_ms[PAXLOG_LANES] = {
	[PAXLOG_LANE_CONTROL] = 2000,
	[PAXLOG_LANE_BULK] = 10000,
};

struct link_lane {
	struct paxlog_socket *socket;
	struct paxlog_frame_reader reader;
	struct paxlog_frame_writer writer;
	unsigned long heard_at, spoke_at; /* in jiffies */
};

struct link {
	struct list_head entry; /* paxlog_net.lock */
	u64 peer;
	u8 key[PAXLOG_KEY_SIZE]; /* the cluster key that it was made with */
	bool preferred; /* dialled by the lower identity */
	unsigned long opened_at; /* in jiffies */

	/* The owner's. */
	int error; /* once set, nothing more is queued and the next poll closes the link */
	bool retired;
	/* The idle link with the old key. Closed too soon, it would look like this node's death. */
	struct link *predecessor;
	struct link_lane lanes[PAXLOG_LANES];
};

static void link_free(struct link *link)
{
	struct link_lane *lane;

	if (!link)
		return;
	link_free(link->predecessor);
	for (lane = link->lanes; lane < link->lanes + PAXLOG_LANES; lane++) {
		paxlog_socket_close(lane->socket);
		paxlog_frame_reader_destroy(&lane->reader);
		paxlog_frame_writer_destroy(&lane->writer);
	}
	kfree_sensitive(link);
}

static void drop_predecessor(struct link *link)
{
	link_free(link->predecessor);
	link->predecessor = NULL;
}

static bool made_with(const struct link *link, const u8 key[PAXLOG_KEY_SIZE])
{
	return !memcmp(link->key, key, sizeof(link->key));
}

static bool key_accepted(const struct paxlog_net *net, const struct link *link)
{
	return made_with(link, net->wanted.self.key) || made_with(link, net->wanted.old_key);
}

static bool renews_key(const struct paxlog_net *net, const struct link *link,
		       const struct link *old)
{
	return made_with(link, net->wanted.self.key) && !made_with(old, link->key);
}

static int lane_init(struct paxlog_net *net, struct link_lane *lane,
		     struct paxlog_handshake *handshake)
{
	const struct paxlog_route *route = &handshake->route;
	int err;

	swap(lane->socket, handshake->socket);
	WRITE_ONCE(lane->socket->waker, &net->owner_waker);
	lane->heard_at = jiffies;
	lane->spoke_at = jiffies;
	err = paxlog_frame_writer_init(&lane->writer, route->lane, &handshake->session.send);
	if (err)
		return err;
	return paxlog_frame_reader_init(&lane->reader, route->lane, route->peer,
					&handshake->session.receive);
}

static struct link *link_create(struct paxlog_net *net, struct paxlog_handshake **handshakes,
				bool dialled)
{
	struct link *link = kzalloc(sizeof(*link), GFP_KERNEL | __GFP_NOWARN);
	unsigned int i;
	int err = 0;

	if (!link)
		return NULL;
	link->peer = handshakes[0]->route.peer;
	memcpy(link->key, handshakes[0]->key, sizeof(link->key));
	link->preferred = dialled == (net->config.self.id < link->peer);
	link->opened_at = jiffies;
	for (i = 0; i < PAXLOG_LANES; i++)
		err |= lane_init(net, &link->lanes[i], handshakes[i]);
	if (err) {
		link_free(link);
		return NULL;
	}
	/* The listener waits for this proof that the hello was not a replay. */
	for (i = 0; dialled && i < PAXLOG_LANES; i++)
		paxlog_frame_keepalive(&link->lanes[i].writer);
	return link;
}

static struct link *link_find(struct list_head *links, u64 peer)
{
	struct link *link;

	list_for_each_entry(link, links, entry)
		if (link->peer == peer)
			return link;
	return NULL;
}

static struct link *newest_link(struct paxlog_net *net, u64 peer)
{
	lockdep_assert_held(&net->lock);
	return link_find(&net->arrivals, peer) ?: link_find(&net->links, peer);
}

bool paxlog_link_exists(struct paxlog_net *net, u64 peer)
{
	bool exists;

	spin_lock(&net->lock);
	exists = newest_link(net, peer);
	spin_unlock(&net->lock);
	return exists;
}

/* Only the lower identity renews a link, so that two new ones do not displace each other. */
bool paxlog_link_suffices(struct paxlog_net *net, u64 peer)
{
	struct link *link;
	bool suffices;

	spin_lock(&net->lock);
	link = newest_link(net, peer);
	suffices = link && (made_with(link, net->config.self.key) || net->config.self.id > peer);
	spin_unlock(&net->lock);
	return suffices;
}

static unsigned int count_strangers(struct paxlog_net *net, struct list_head *links)
{
	unsigned int count = 0;
	struct link *link;

	list_for_each_entry(link, links, entry)
		count += !paxlog_net_find_peer(&net->wanted, link->peer);
	return count;
}

bool paxlog_link_admits(struct paxlog_net *net, u64 peer)
{
	bool admits;

	spin_lock(&net->lock);
	admits = paxlog_net_find_peer(&net->wanted, peer) || newest_link(net, peer) ||
		 count_strangers(net, &net->arrivals) + count_strangers(net, &net->links) <
			 STRANGERS_MAX;
	spin_unlock(&net->lock);
	return admits;
}

/*
 * A peer dials only when it has no link, so a new link means that the old one is dead. The
 * exception is that both ends dialled at once, and then both keep the lower identity's.
 */
static bool link_replaces(const struct link *link, const struct link *old)
{
	return link->preferred || !old->preferred ||
	       link->opened_at - old->opened_at > msecs_to_jiffies(RIVALRY_MS);
}

/* Returns the link that this leaves over, if any. */
static struct link *hand_over(struct paxlog_net *net, struct link *link)
{
	struct link *old = newest_link(net, link->peer);

	if (memcmp(&net->config.self, &net->wanted.self, sizeof(net->wanted.self)) ||
	    !key_accepted(net, link))
		return link;
	if (old && !renews_key(net, link, old) && !link_replaces(link, old))
		return link;
	old = link_find(&net->arrivals, link->peer);
	if (old)
		list_del(&old->entry);
	list_add_tail(&link->entry, &net->arrivals);
	return old;
}

int paxlog_link_establish(struct paxlog_net *net, struct paxlog_handshake *lanes[PAXLOG_LANES],
			  bool dialled)
{
	struct link *link;

	if (memcmp(lanes[0]->key, lanes[1]->key, PAXLOG_KEY_SIZE))
		return -EPROTO;
	if (!paxlog_link_admits(net, lanes[0]->route.peer))
		return -EBUSY;
	link = link_create(net, lanes, dialled);
	if (!link)
		return -ENOMEM;
	spin_lock(&net->lock);
	link = hand_over(net, link);
	spin_unlock(&net->lock);
	link_free(link);
	net->ops->kick(net->owner);
	return 0;
}

/* The rest runs on the owner's worker. */

static void link_fail(struct paxlog_net *net, struct link *link, int err)
{
	if (link->error)
		return;
	link->error = err;
	net->ops->kick(net->owner);
}

static void retire(struct paxlog_net *net, struct list_head *links, bool all)
{
	struct link *link;

	list_for_each_entry(link, links, entry) {
		if (!all && key_accepted(net, link))
			continue;
		link->retired = true;
		link_fail(net, link, -ESHUTDOWN);
	}
}

void paxlog_links_retire(struct paxlog_net *net, bool all)
{
	lockdep_assert_held(&net->lock);
	retire(net, &net->arrivals, all);
	retire(net, &net->links, all);
}

void paxlog_links_destroy(struct paxlog_net *net)
{
	struct link *link, *next;

	list_splice_init(&net->arrivals, &net->links);
	list_for_each_entry_safe(link, next, &net->links, entry)
		link_free(link);
}

static void report_down(struct paxlog_net *net, struct link *link)
{
	u64 peer = link->peer;

	link_free(link);
	net->ops->link(net->owner, peer, false);
}

static void link_close(struct paxlog_net *net, struct link *link)
{
	if (!link->retired)
		paxlog_net_note_peer(net, link->peer, NULL, link->error);
	spin_lock(&net->lock);
	list_del(&link->entry);
	WRITE_ONCE(net->link_count, net->link_count - 1);
	spin_unlock(&net->lock);
	report_down(net, link);
	paxlog_net_wake_keeper(net);
}

static void adopt_arrival(struct paxlog_net *net)
{
	struct link *link, *old;

	/* One step under the lock, so that the keeper never finds the peer without a link. */
	spin_lock(&net->lock);
	link = list_first_entry(&net->arrivals, struct link, entry);
	old = link_find(&net->links, link->peer);
	if (old)
		list_del(&old->entry);
	else
		WRITE_ONCE(net->link_count, net->link_count + 1);
	list_move_tail(&link->entry, &net->links);
	spin_unlock(&net->lock);

	if (old && renews_key(net, link, old)) {
		drop_predecessor(old);
		link->predecessor = old;
	} else if (old) {
		report_down(net, old);
	}
	net->ops->link(net->owner, link->peer, true);
}

/* A lane's turn also ends with the jiffy, so that a slow cipher does not delay heartbeats. */
static bool turn_lasts(const struct paxlog_net *net, unsigned long began_at, u32 moved_bytes)
{
	return moved_bytes < BUDGET_BYTES / net->link_count && !time_after(jiffies, began_at);
}

static void deliver(struct paxlog_net *net, struct list_head *packets)
{
	struct paxlog_packet *packet, *next;

	list_for_each_entry_safe(packet, next, packets, link) {
		list_del(&packet->link);
		net->ops->receive(net->owner, packet);
	}
}

/* Input waits in the socket until this takes it, so TCP itself holds back a fast sender. */
static int lane_receive(struct paxlog_net *net, struct link_lane *lane)
{
	unsigned long began_at = jiffies;
	LIST_HEAD(packets);
	int got, frames;
	u32 moved = 0;

	do {
		u8 *data;
		u32 space = paxlog_frame_space(&lane->reader, &data);

		got = paxlog_socket_receive(lane->socket, data, space);
		if (got < 0)
			return got == -EAGAIN ? 0 : got;
		frames = paxlog_frame_received(&lane->reader, got, &packets);
		deliver(net, &packets);
		if (frames < 0)
			return frames;
		if (frames)
			lane->heard_at = jiffies;
		moved += got;
	} while (turn_lasts(net, began_at, moved));
	net->ops->kick(net->owner);
	return 0;
}

static void link_receive(struct paxlog_net *net, struct link *link, enum paxlog_lane which)
{
	struct link_lane *lane = &link->lanes[which];
	/* Read before the socket is, so that a stall of this worker is not blamed on the peer. */
	unsigned long now = jiffies;
	u64 nonce = lane->reader.cipher.nonce;
	int err = lane_receive(net, lane);

	/* A frame shows that the peer has moved over too. */
	if (unlikely(link->predecessor) && lane->reader.cipher.nonce != nonce)
		drop_predecessor(link);
	if (!err && time_after(now, lane->heard_at + msecs_to_jiffies(silence_ms[which])))
		err = -ETIMEDOUT;
	if (err)
		link_fail(net, link, err);
}

void paxlog_net_poll(struct paxlog_net *net)
{
	unsigned int flags = memalloc_noio_save();
	struct link *link, *next;
	enum paxlog_lane lane;

	/* The keeper only adds or replaces arrivals, and kicks afterwards. */
	while (!list_empty(&net->arrivals))
		adopt_arrival(net);
	/* A link that has failed is read once more, for the peer's last words. */
	for (lane = 0; lane < PAXLOG_LANES; lane++)
		list_for_each_entry(link, &net->links, entry)
			if (!link->retired)
				link_receive(net, link, lane);
	list_for_each_entry_safe(link, next, &net->links, entry)
		if (link->error)
			link_close(net, link);
	memalloc_noio_restore(flags);
}

void paxlog_net_send(struct paxlog_net *net, struct paxlog_packet *packet)
{
	struct link *link = link_find(&net->links, packet->peer);
	int err;

	if (!link || link->error) {
		paxlog_buffer_free(packet);
		return;
	}
	err = paxlog_frame_queue(&link->lanes[packet->lane].writer, packet);
	WARN_ON_ONCE(err == -EMSGSIZE);
	if (err)
		link_fail(net, link, err);
}

static int lane_send(struct paxlog_net *net, struct link_lane *lane)
{
	unsigned long began_at = jiffies;
	u32 moved = 0;
	int sent;

	if (time_after_eq(began_at, lane->spoke_at + msecs_to_jiffies(KEEPALIVE_MS)))
		paxlog_frame_keepalive(&lane->writer);
	do {
		u8 *data;
		u32 size = paxlog_frame_output(&lane->writer, &data);

		if (!size)
			return 0;
		sent = paxlog_socket_send(lane->socket, data, size);
		if (sent < 0)
			return sent == -EAGAIN ? 0 : sent;
		paxlog_frame_sent(&lane->writer, sent);
		lane->spoke_at = jiffies;
		moved += sent;
	} while (turn_lasts(net, began_at, moved));
	net->ops->kick(net->owner);
	return 0;
}

void paxlog_net_flush(struct paxlog_net *net)
{
	unsigned int flags = memalloc_noio_save();
	enum paxlog_lane lane;
	struct link *link;

	/* Retired links too: a node that is switching off has last words of its own. */
	for (lane = 0; lane < PAXLOG_LANES; lane++) {
		list_for_each_entry(link, &net->links, entry) {
			int err = lane_send(net, &link->lanes[lane]);

			if (err)
				link_fail(net, link, err);
		}
	}
	memalloc_noio_restore(flags);
}
