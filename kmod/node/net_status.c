// SPDX-License-Identifier: GPL-2.0
/* What has gone wrong with the network, in words. */
#include "node/net_internal.h"

#define REFUSAL_SHOWN_MS 5000

static const struct {
	int err;
	const char *text;
} meanings[] = {
	{ -EADDRINUSE, "the address is in use" },
	{ -EADDRNOTAVAIL, "the address is not on this machine" },
	{ -EAFNOSUPPORT, "the kernel lacks this address family" },
	{ -EBADMSG, "a frame was damaged or forged" },
	{ -ECONNREFUSED, "connection refused" },
	{ -ECONNRESET, "connection closed by the peer" },
	{ -EHOSTUNREACH, "no route to host" },
	{ -EINVAL, "the address cannot be used from here" },
	{ -ENETUNREACH, "network unreachable" },
	{ -ENOBUFS, "the peer does not keep up" },
	{ -ENOMEM, "out of memory" },
	{ -EPIPE, "connection closed by the peer" },
	{ -EPROTO, "a frame was malformed" },
	{ -ETIMEDOUT, "timed out" },
};

static void describe(char *text, size_t size, int err)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(meanings); i++) {
		if (meanings[i].err == err) {
			strscpy(text, meanings[i].text, size);
			return;
		}
	}
	snprintf(text, size, "socket error %pe", ERR_PTR(err));
}

static struct paxlog_dial *find_dial(struct paxlog_net *net, u64 peer)
{
	unsigned int i;

	lockdep_assert_held(&net->lock);
	for (i = 0; peer && i < ARRAY_SIZE(net->dials); i++)
		if (net->dials[i].peer == peer)
			return &net->dials[i];
	return NULL;
}

void paxlog_net_note_peer(struct paxlog_net *net, u64 peer, const char *text, int err)
{
	struct paxlog_dial *dial;

	spin_lock(&net->lock);
	dial = find_dial(net, peer);
	if (dial && text)
		strscpy(dial->error, text, sizeof(dial->error));
	else if (dial)
		describe(dial->error, sizeof(dial->error), err);
	spin_unlock(&net->lock);
}

void paxlog_net_peer_error(struct paxlog_net *net, u64 peer, char text[PAXLOG_NET_TEXT_SIZE])
{
	const struct paxlog_dial *dial;

	text[0] = '\0';
	if (paxlog_link_exists(net, peer))
		return;
	spin_lock(&net->lock);
	dial = find_dial(net, peer);
	if (dial)
		strscpy(text, dial->error, PAXLOG_NET_TEXT_SIZE);
	spin_unlock(&net->lock);
}

void paxlog_net_note_listener(struct paxlog_net *net, int err)
{
	bool news;

	spin_lock(&net->lock);
	/* With a change waiting, @err may be about the old address. The keeper will be back. */
	news = !net->reconfigure && net->listen_error != err;
	if (news)
		net->listen_error = err;
	spin_unlock(&net->lock);
	if (news)
		net->ops->kick(net->owner);
}

int paxlog_net_listen_error(struct paxlog_net *net, char text[PAXLOG_NET_TEXT_SIZE])
{
	union paxlog_sockaddr addr;
	int err, used;

	spin_lock(&net->lock);
	err = net->listen_error;
	paxlog_sockaddr_init(&addr, &net->wanted.addr);
	spin_unlock(&net->lock);

	text[0] = '\0';
	if (err && err != -EINPROGRESS) {
		used = scnprintf(text, PAXLOG_NET_TEXT_SIZE,
				 "cannot listen on %pISpc: ", &addr.any);
		describe(text + used, PAXLOG_NET_TEXT_SIZE - used, err);
	}
	return err;
}

void paxlog_net_note_refusal(struct paxlog_net *net, const struct paxlog_handshake *handshake)
{
	/* A connection that was reset at once has no address. */
	if (!handshake->from.any.sa_family)
		return;
	spin_lock(&net->lock);
	snprintf(net->refusal, sizeof(net->refusal), "refused %pISc: %s", &handshake->from.any,
		 paxlog_verdict_text(handshake->verdict));
	net->refused_at = jiffies;
	spin_unlock(&net->lock);
}

void paxlog_net_refusal(struct paxlog_net *net, char text[PAXLOG_NET_TEXT_SIZE])
{
	bool recent;

	spin_lock(&net->lock);
	recent = jiffies - net->refused_at < msecs_to_jiffies(REFUSAL_SHOWN_MS);
	strscpy(text, recent ? net->refusal : "", PAXLOG_NET_TEXT_SIZE);
	spin_unlock(&net->lock);
}
