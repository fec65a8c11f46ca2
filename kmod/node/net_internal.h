/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the transport's files share. Two workers run them:
 *
 * - The keeper (net.c) listens (net_listen.c) and dials (net_dial.c). When both lanes to a peer
 *   have finished their handshakes (net_handshake.c), it makes them a link and hands that over.
 * - The owner's worker moves packets over the links, and closes them (net_link.c).
 */
#ifndef _PAXLOG_NODE_NET_INTERNAL_H
#define _PAXLOG_NODE_NET_INTERNAL_H

#include <linux/jiffies.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "node/net.h"
#include "node/net_socket.h"
#include "wire/frame.h"
#include "wire/noise_hello.h"

enum paxlog_handshake_stage {
	PAXLOG_HANDSHAKE_CONNECT, /* dialled: waiting for TCP */
	PAXLOG_HANDSHAKE_ANSWER, /* dialled: waiting for the answer */
	PAXLOG_HANDSHAKE_HELLO, /* accepted: waiting for the hello */
	PAXLOG_HANDSHAKE_CONFIRM, /* accepted: waiting for the first frame */
	PAXLOG_HANDSHAKE_DONE, /* waiting for the other lane */
};

/* A connection that is not yet part of a link. The keeper's. */
struct paxlog_handshake {
	struct list_head entry; /* in paxlog_listener.handshakes */
	struct paxlog_socket *socket;
	enum paxlog_handshake_stage stage;
	unsigned long deadline; /* of the stage, in jiffies */
	union paxlog_sockaddr from; /* if accepted */
	bool from_member; /* @from is the address of a listed peer */
	struct paxlog_route route;
	u8 key[PAXLOG_KEY_SIZE]; /* the cluster key that its hello was made with */
	struct paxlog_noise noise;
	struct paxlog_ciphers session;
	enum paxlog_verdict verdict; /* explains -EKEYREJECTED */
	u32 received;
	union {
		struct paxlog_banner banner;
		struct paxlog_hello hello;
		struct paxlog_answer answer;
		u8 bytes[sizeof(struct paxlog_hello)];
	} input;
};

struct paxlog_listener {
	struct paxlog_socket *socket;
	struct list_head handshakes; /* oldest first */
	unsigned int handshake_count;
};

/* One listed peer, and the attempt to reach it. The keeper's, except where noted. */
struct paxlog_dial {
	u64 peer; /* 0 if the slot is free; the keeper writes it under paxlog_net.lock */
	char error[PAXLOG_NET_TEXT_SIZE]; /* paxlog_net.lock */
	struct paxlog_addr addr;
	struct paxlog_handshake *lanes[PAXLOG_LANES]; /* both or neither */
	unsigned int attempts;
	unsigned int backoff_ms;
	unsigned long retry_at, linked_at; /* in jiffies */
	bool linked;
};

/* All zero while switched off. */
struct paxlog_net_config {
	struct paxlog_credentials self;
	u8 old_key[PAXLOG_KEY_SIZE];
	struct paxlog_addr addr;
	u32 peer_count;
	struct paxlog_contact peers[PAXLOG_MEMBERS_MAX];
};

struct paxlog_net {
	struct net *ns;
	const struct paxlog_net_ops *ops;
	void *owner;
	struct paxlog_waker owner_waker, keeper_waker;
	struct workqueue_struct *workqueue;
	struct delayed_work keeper;
	bool stopping;

	/* The keeper's. */
	struct paxlog_net_config config;
	struct paxlog_listener listener;
	struct paxlog_dial dials[PAXLOG_MEMBERS_MAX];
	unsigned long next_run, next_tick; /* in jiffies */

	/* Guards the rest. Only the owner changes @wanted and @links, so it reads them freely. */
	spinlock_t lock;
	struct paxlog_net_config wanted;
	bool reconfigure; /* @wanted is newer than @config */
	struct list_head arrivals; /* links that the owner has not seen yet */
	struct list_head links; /* links that were reported up */
	unsigned int link_count; /* of @links */
	int listen_error;
	char refusal[PAXLOG_NET_TEXT_SIZE];
	unsigned long refused_at; /* in jiffies */
};

/* net.c */
void paxlog_net_wake_keeper(struct paxlog_net *net);
/* From the keeper: run again no later than @when, in jiffies. */
void paxlog_net_run_by(struct paxlog_net *net, unsigned long when);
const struct paxlog_contact *paxlog_net_find_peer(const struct paxlog_net_config *config, u64 peer);

/* net_status.c */
/* Records @text for a listed peer, or the meaning of @err if @text is NULL. */
void paxlog_net_note_peer(struct paxlog_net *net, u64 peer, const char *text, int err);
void paxlog_net_note_listener(struct paxlog_net *net, int err);
void paxlog_net_note_refusal(struct paxlog_net *net, const struct paxlog_handshake *handshake);

/* net_handshake.c, all from the keeper */
/* Takes @socket, which may be an ERR_PTR(). Returns a handshake or an ERR_PTR(). */
struct paxlog_handshake *paxlog_handshake_create(struct paxlog_socket *socket,
						 enum paxlog_handshake_stage stage);
void paxlog_handshake_destroy(struct paxlog_handshake *handshake);
/* Goes as far as it can. Returns 0 unless it has failed; -ETIMEDOUT past the deadline. */
int paxlog_handshake_advance(struct paxlog_net *net, struct paxlog_handshake *handshake);

/* net_listen.c and net_dial.c, all from the keeper */
void paxlog_listener_run(struct paxlog_net *net);
void paxlog_listener_stop(struct paxlog_net *net);
/* Makes the slots match the configuration. */
void paxlog_dials_update(struct paxlog_net *net);
void paxlog_dials_run(struct paxlog_net *net);
void paxlog_dials_stop(struct paxlog_net *net);

/* net_link.c */
bool paxlog_link_exists(struct paxlog_net *net, u64 peer);
/* From the keeper: whether there is a link, and this end need not replace it for its key. */
bool paxlog_link_suffices(struct paxlog_net *net, u64 peer);
/* From the keeper: whether there is room for a link to @peer. */
bool paxlog_link_admits(struct paxlog_net *net, u64 peer);
/* From the keeper. Takes the handshakes' sockets. Losing to a rival link is not an error. */
int paxlog_link_establish(struct paxlog_net *net, struct paxlog_handshake *lanes[PAXLOG_LANES],
			  bool dialled);
/*
 * From the owner: every link, or each whose key is no longer accepted, carries no more input and
 * goes down at the next poll.
 */
void paxlog_links_retire(struct paxlog_net *net, bool all);
void paxlog_links_destroy(struct paxlog_net *net);

#endif
