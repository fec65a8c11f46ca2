/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The transport: an authenticated, encrypted link of two TCP connections to each peer.
 *
 * Packets move on the owner's worker, with no hop in between. One round of that worker is:
 *
 *	paxlog_net_poll();	calls ->receive() and ->link()
 *	run the replica;	which calls paxlog_net_send()
 *	paxlog_net_configure();	if the replica has changed
 *	paxlog_net_flush();
 *
 * The owner makes these four calls one at a time, in process context. None waits for the network,
 * each does a bounded amount of work, and they are cheap when there is nothing to do. Listening,
 * dialling and handshakes run on a workqueue of the transport's own.
 */
#ifndef _PAXLOG_NODE_NET_H
#define _PAXLOG_NODE_NET_H

#include "base/packet.h"

struct net;
struct paxlog_net;
struct paxlog_network;

/* Room for any text below, with its NUL. The texts are printable ASCII and hold no secret. */
#define PAXLOG_NET_TEXT_SIZE 128

struct paxlog_net_ops {
	/*
	 * Asks for another round, which must start after this call: there is input, room for
	 * output, work left over, or news of the listener. Called from any context, with interrupts
	 * off and from inside a round too, so it should do no more than queue_work().
	 */
	void (*kick)(void *owner);
	/* Takes the packet. Only from paxlog_net_poll(); may call paxlog_net_send(). */
	void (*receive)(void *owner, struct paxlog_packet *packet);
	/*
	 * Packets arrive only between up and down. The two alternate, except that up comes again
	 * when a link with the new key takes over, which may lose packets. Only from
	 * paxlog_net_poll(); may call paxlog_net_send().
	 */
	void (*link)(void *owner, u64 peer, bool up);
};

/* Starts switched off, and holds a reference on @ns. Returns NULL without memory. */
struct paxlog_net *paxlog_net_create(struct net *ns, const struct paxlog_net_ops *ops, void *owner);
/*
 * Closes every socket at once, and reports nothing. No round may be running or start later, but
 * ->kick() may be called until this returns. Sleeps. Accepts NULL.
 */
void paxlog_net_destroy(struct paxlog_net *net);

/*
 * Copies @network, or switches off if it is NULL. Does nothing if nothing differs. Links outlive
 * a change of addresses or peers, but not of the cluster or this node's identity. One that was
 * made with the old key is replaced while that key is still accepted, and closed once it is not.
 */
void paxlog_net_configure(struct paxlog_net *net, const struct paxlog_network *network);
/* Reports links that came and went, and delivers input, the control lanes' first. */
void paxlog_net_poll(struct paxlog_net *net);
/* Takes the packet and queues it for the next flush. Drops it if its peer has no link. */
void paxlog_net_send(struct paxlog_net *net, struct paxlog_packet *packet);
/* Encrypts and sends what is queued, the control lanes' first. */
void paxlog_net_flush(struct paxlog_net *net);

/* The calls below are for status: any process context, at any time between create and destroy. */

/* Why the listed @peer has no link, as in "connection refused". Empty if it has one. */
void paxlog_net_peer_error(struct paxlog_net *net, u64 peer, char text[PAXLOG_NET_TEXT_SIZE]);
/*
 * Returns 0 while listening or switched off, and -EINPROGRESS until the configured address has
 * been tried; @text is then empty. Otherwise returns why it cannot listen, such as -EADDRINUSE,
 * with a sentence that names the address in @text. It keeps trying, and meanwhile does not dial.
 */
int paxlog_net_listen_error(struct paxlog_net *net, char text[PAXLOG_NET_TEXT_SIZE]);
/*
 * The latest paxlog node that was turned away in the past few seconds, as in "refused 10.0.0.2:
 * wrong cluster key". Empty if none. Anyone who can reach the port can cause one.
 */
void paxlog_net_refusal(struct paxlog_net *net, char text[PAXLOG_NET_TEXT_SIZE]);

#endif
