// SPDX-License-Identifier: GPL-2.0
/* The transport's life cycle and configuration, and the keeper's main loop. */
#include <linux/sched/mm.h>
#include <net/net_namespace.h>

#include "node/net_internal.h"
#include "replica/replica.h"

/* How often the keeper retries the listener, and has the owner look after quiet links. */
#define TICK_MS 250

void paxlog_net_wake_keeper(struct paxlog_net *net)
{
	mod_delayed_work(net->workqueue, &net->keeper, 0);
}

static void wake_keeper(void *net)
{
	paxlog_net_wake_keeper(net);
}

void paxlog_net_run_by(struct paxlog_net *net, unsigned long when)
{
	if (time_before(when, net->next_run))
		net->next_run = when;
}

const struct paxlog_contact *paxlog_net_find_peer(const struct paxlog_net_config *config, u64 peer)
{
	u32 i;

	for (i = 0; i < config->peer_count; i++)
		if (le64_to_cpu(config->peers[i].id) == peer)
			return &config->peers[i];
	return NULL;
}

static bool same_member(const struct paxlog_credentials *a, const struct paxlog_credentials *b)
{
	return a->id == b->id && !memcmp(a->cluster_id, b->cluster_id, sizeof(a->cluster_id));
}

static bool same_listener(const struct paxlog_net_config *a, const struct paxlog_net_config *b)
{
	return !memcmp(&a->self, &b->self, sizeof(a->self)) &&
	       !memcmp(&a->addr, &b->addr, sizeof(a->addr));
}

static void keeper_reconfigure(struct paxlog_net *net)
{
	bool changed, restart = false;

	spin_lock(&net->lock);
	changed = net->reconfigure;
	if (changed) {
		restart = !same_listener(&net->config, &net->wanted);
		net->config = net->wanted;
		net->reconfigure = false;
	}
	spin_unlock(&net->lock);

	if (restart) {
		paxlog_listener_stop(net);
		paxlog_dials_stop(net);
	}
	if (changed)
		paxlog_dials_update(net);
}

static void keeper_run(struct paxlog_net *net)
{
	unsigned long now = jiffies;

	if (!time_in_range_open(now, net->next_tick - msecs_to_jiffies(TICK_MS), net->next_tick)) {
		net->next_tick = now + msecs_to_jiffies(TICK_MS);
		if (READ_ONCE(net->link_count))
			net->ops->kick(net->owner);
	}
	net->next_run = net->next_tick;
	paxlog_listener_run(net);
	paxlog_dials_run(net);

	/* This does nothing if a wake-up has queued the keeper meanwhile. */
	now = jiffies;
	queue_delayed_work(net->workqueue, &net->keeper,
			   time_after(net->next_run, now) ? net->next_run - now : 0);
}

static void keeper_work(struct work_struct *work)
{
	struct paxlog_net *net = container_of(to_delayed_work(work), struct paxlog_net, keeper);
	unsigned int flags;

	if (READ_ONCE(net->stopping))
		return;
	flags = memalloc_noio_save();
	keeper_reconfigure(net);
	if (net->config.self.id)
		keeper_run(net);
	memalloc_noio_restore(flags);
}

static void config_init(struct paxlog_net_config *config, const struct paxlog_network *network)
{
	/* Configurations are compared as bytes, padding included. */
	memset(config, 0, sizeof(*config));
	if (!network)
		return;
	memcpy(config->self.cluster_id, network->cluster_id, sizeof(network->cluster_id));
	memcpy(config->self.key, network->key, sizeof(network->key));
	memcpy(config->old_key, network->old_key, sizeof(network->old_key));
	config->self.id = le64_to_cpu(network->self.id);
	config->addr = network->self.addr;
	config->peer_count = min_t(u32, network->peer_count, PAXLOG_MEMBERS_MAX);
	memcpy(config->peers, network->peers, config->peer_count * sizeof(*config->peers));
}

void paxlog_net_configure(struct paxlog_net *net, const struct paxlog_network *network)
{
	struct paxlog_net_config config;

	config_init(&config, network);
	if (memcmp(&config, &net->wanted, sizeof(config))) {
		bool retire_all = !same_member(&config.self, &net->wanted.self);

		spin_lock(&net->lock);
		if (!same_listener(&config, &net->wanted))
			net->listen_error = network ? -EINPROGRESS : 0;
		memcpy(&net->wanted, &config, sizeof(config));
		net->reconfigure = true;
		paxlog_links_retire(net, retire_all);
		spin_unlock(&net->lock);
		paxlog_net_wake_keeper(net);
	}
	memzero_explicit(&config, sizeof(config));
}

struct paxlog_net *paxlog_net_create(struct net *ns, const struct paxlog_net_ops *ops, void *owner)
{
	struct paxlog_net *net = kzalloc(sizeof(*net), GFP_KERNEL);

	if (!net)
		return NULL;
	net->workqueue = alloc_ordered_workqueue("paxlog-net", WQ_HIGHPRI | WQ_MEM_RECLAIM);
	if (!net->workqueue) {
		kfree(net);
		return NULL;
	}
	net->ns = get_net(ns);
	net->ops = ops;
	net->owner = owner;
	net->owner_waker = (struct paxlog_waker){ ops->kick, owner };
	net->keeper_waker = (struct paxlog_waker){ wake_keeper, net };
	INIT_DELAYED_WORK(&net->keeper, keeper_work);
	INIT_LIST_HEAD(&net->listener.handshakes);
	spin_lock_init(&net->lock);
	INIT_LIST_HEAD(&net->arrivals);
	INIT_LIST_HEAD(&net->links);
	return net;
}

void paxlog_net_destroy(struct paxlog_net *net)
{
	unsigned int flags;

	if (!net)
		return;
	/*
	 * Open sockets can still queue the keeper, but from here on it returns at once and sets no
	 * timer. So its state is ours, and once the sockets are closed the workqueue only drains.
	 */
	WRITE_ONCE(net->stopping, true);
	cancel_delayed_work_sync(&net->keeper);

	flags = memalloc_noio_save();
	paxlog_listener_stop(net);
	paxlog_dials_stop(net);
	paxlog_links_destroy(net);
	memalloc_noio_restore(flags);

	destroy_workqueue(net->workqueue);
	put_net(net->ns);
	kfree_sensitive(net);
}
