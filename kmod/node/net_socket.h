/* SPDX-License-Identifier: GPL-2.0 */
/* TCP sockets that never wait, and that call back when they are worth another try. */
#ifndef _PAXLOG_NODE_NET_SOCKET_H
#define _PAXLOG_NODE_NET_SOCKET_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/wait.h>

#include "base/types.h"

struct net;
struct socket;

/* Print @any with %pISpc. */
union paxlog_sockaddr {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Called from any context, with interrupts off. */
struct paxlog_waker {
	void (*wake)(void *data);
	void *data;
};

/* Has one user at a time. */
struct paxlog_socket {
	struct socket *sock;
	struct wait_queue_entry wait;
	const struct paxlog_waker *waker; /* may be changed with WRITE_ONCE() */
	atomic_t readable; /* may have input, a connection to accept, or an error */
};

/* Returns the size of what it filled in. */
int paxlog_sockaddr_init(union paxlog_sockaddr *sockaddr, const struct paxlog_addr *addr);
bool paxlog_sockaddr_same_host(const union paxlog_sockaddr *a, const union paxlog_sockaddr *b);

/* These three return a socket or an ERR_PTR(). */
struct paxlog_socket *paxlog_socket_listen(struct net *ns, const struct paxlog_addr *addr,
					   const struct paxlog_waker *waker);
struct paxlog_socket *paxlog_socket_accept(struct paxlog_socket *listener,
					   union paxlog_sockaddr *from);
struct paxlog_socket *paxlog_socket_dial(struct net *ns, const struct paxlog_addr *from,
					 const struct paxlog_addr *to,
					 const struct paxlog_waker *waker);
/* Resets the connection. The waker is not called once this returns. Accepts NULL. */
void paxlog_socket_close(struct paxlog_socket *socket);

/* Returns 0 once a dialled socket has connected, -EAGAIN until then, or why it failed. */
int paxlog_socket_connected(struct paxlog_socket *socket);
/* These two return a positive count, -EAGAIN, or why the connection has ended. */
int paxlog_socket_send(struct paxlog_socket *socket, void *data, size_t size);
int paxlog_socket_receive(struct paxlog_socket *socket, void *data, size_t size);

#endif
