// SPDX-License-Identifier: GPL-2.0
#include <linux/net.h>
#include <linux/tcp.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "compat.h"
#include "node/net_socket.h"

#define BACKLOG 256
/* By now TCP's back-off is over a second long, and a new connection would be quicker. */
#define UNACKNOWLEDGED_MS 2000

int paxlog_sockaddr_init(union paxlog_sockaddr *sockaddr, const struct paxlog_addr *addr)
{
	__be16 port = htons(le16_to_cpu(addr->port));
	struct in6_addr ip;

	memcpy(&ip, addr->ip, sizeof(ip));
	memset(sockaddr, 0, sizeof(*sockaddr));
	if (ipv6_addr_v4mapped(&ip)) {
		sockaddr->v4.sin_family = AF_INET;
		sockaddr->v4.sin_port = port;
		sockaddr->v4.sin_addr.s_addr = ip.s6_addr32[3];
		return sizeof(sockaddr->v4);
	}
	sockaddr->v6.sin6_family = AF_INET6;
	sockaddr->v6.sin6_port = port;
	sockaddr->v6.sin6_addr = ip;
	return sizeof(sockaddr->v6);
}

bool paxlog_sockaddr_same_host(const union paxlog_sockaddr *a, const union paxlog_sockaddr *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (a->any.sa_family == AF_INET)
		return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	return ipv6_addr_equal(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

static int socket_woken(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	struct paxlog_socket *socket = container_of(wait, struct paxlog_socket, wait);
	const struct paxlog_waker *waker = READ_ONCE(socket->waker);

	atomic_set_release(&socket->readable, 1);
	waker->wake(waker->data);
	return 0;
}

/*
 * Takes @sock. Watching its wait queue, rather than replacing its callbacks, means that a
 * listener's unaccepted children hold no pointer into this module.
 */
static struct paxlog_socket *socket_wrap(struct socket *sock, const struct paxlog_waker *waker)
{
	struct paxlog_socket *socket = kzalloc(sizeof(*socket), GFP_KERNEL | __GFP_NOWARN);
	struct sock *sk = sock->sk;

	sk->sk_allocation = GFP_NOIO;
	paxlog_sock_avoid_task_frag(sk);
	/* Nothing may outlive the close: a kernel socket does not hold its namespace. */
	sock_no_linger(sk);
	tcp_sock_set_nodelay(sk);
	tcp_sock_set_user_timeout(sk, UNACKNOWLEDGED_MS);
	if (!socket) {
		sock_release(sock);
		return ERR_PTR(-ENOMEM);
	}
	socket->sock = sock;
	socket->waker = waker;
	atomic_set(&socket->readable, 1);
	init_waitqueue_func_entry(&socket->wait, socket_woken);
	add_wait_queue(&sock->wq.wait, &socket->wait);
	return socket;
}

static struct paxlog_socket *socket_create(struct net *ns, int family,
					   const struct paxlog_waker *waker)
{
	struct socket *sock;
	int err = sock_create_kern(ns, family, SOCK_STREAM, IPPROTO_TCP, &sock);

	return err ? ERR_PTR(err) : socket_wrap(sock, waker);
}

void paxlog_socket_close(struct paxlog_socket *socket)
{
	if (!socket)
		return;
	remove_wait_queue(&socket->sock->wq.wait, &socket->wait);
	sock_release(socket->sock);
	kfree(socket);
}

struct paxlog_socket *paxlog_socket_listen(struct net *ns, const struct paxlog_addr *addr,
					   const struct paxlog_waker *waker)
{
	union paxlog_sockaddr local;
	int size = paxlog_sockaddr_init(&local, addr);
	struct paxlog_socket *socket = socket_create(ns, local.any.sa_family, waker);
	int err;

	if (IS_ERR(socket))
		return socket;
	sock_set_reuseaddr(socket->sock->sk);
	err = kernel_bind(socket->sock, (void *)&local, size);
	if (!err)
		err = kernel_listen(socket->sock, BACKLOG);
	if (!err)
		return socket;
	paxlog_socket_close(socket);
	return ERR_PTR(err);
}

struct paxlog_socket *paxlog_socket_accept(struct paxlog_socket *listener,
					   union paxlog_sockaddr *from)
{
	struct socket *sock;
	int err;

	if (!atomic_xchg(&listener->readable, 0))
		return ERR_PTR(-EAGAIN);
	err = kernel_accept(listener->sock, &sock, O_NONBLOCK);
	if (err != -EAGAIN)
		atomic_set(&listener->readable, 1);
	if (err)
		return ERR_PTR(err);
	/* This fails if the connection has been reset already, which the first read will show. */
	memset(from, 0, sizeof(*from));
	kernel_getpeername(sock, (void *)from);
	return socket_wrap(sock, listener->waker);
}

struct paxlog_socket *paxlog_socket_dial(struct net *ns, const struct paxlog_addr *from,
					 const struct paxlog_addr *to,
					 const struct paxlog_waker *waker)
{
	struct paxlog_addr any_port = *from;
	union paxlog_sockaddr local, remote;
	int size = paxlog_sockaddr_init(&remote, to);
	struct paxlog_socket *socket = socket_create(ns, remote.any.sa_family, waker);
	int err = 0;

	if (IS_ERR(socket))
		return socket;
	any_port.port = 0;
	paxlog_sockaddr_init(&local, &any_port);
	/* Across address families, routing picks the source. */
	if (local.any.sa_family == remote.any.sa_family)
		err = kernel_bind(socket->sock, (void *)&local, size);
	if (!err)
		err = kernel_connect(socket->sock, (void *)&remote, size, O_NONBLOCK);
	if (!err || err == -EINPROGRESS)
		return socket;
	paxlog_socket_close(socket);
	return ERR_PTR(err);
}

int paxlog_socket_connected(struct paxlog_socket *socket)
{
	struct sock *sk = socket->sock->sk;

	switch (inet_sk_state_load(sk)) {
	case TCP_SYN_SENT:
	case TCP_SYN_RECV:
		return -EAGAIN;
	case TCP_CLOSE:
		return sock_error(sk) ?: -ECONNRESET;
	default:
		return 0;
	}
}

int paxlog_socket_send(struct paxlog_socket *socket, void *data, size_t size)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vec = { .iov_base = data, .iov_len = size };

	return kernel_sendmsg(socket->sock, &msg, &vec, 1, size);
}

int paxlog_socket_receive(struct paxlog_socket *socket, void *data, size_t size)
{
	struct kvec vec = { .iov_base = data, .iov_len = size };
	struct msghdr msg = {};
	int got;

	if (!atomic_read(&socket->readable) || !atomic_xchg(&socket->readable, 0))
		return -EAGAIN;
	got = kernel_recvmsg(socket->sock, &msg, &vec, 1, size, MSG_DONTWAIT);
	/* A short read has emptied the socket, unless the end of the connection comes next. */
	if (got == size || inet_sk_state_load(socket->sock->sk) != TCP_ESTABLISHED)
		atomic_set(&socket->readable, 1);
	return got ?: -ECONNRESET;
}
