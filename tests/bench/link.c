// SPDX-License-Identifier: GPL-2.0
/* TCP connections that send many requests with one system call. */
#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loadgen.h"

#define BUFFER_BYTES (256 << 10)

static const int on = 1;

/* Returns a socket on which @action, connect() or bind(), has succeeded. */
static int open_socket(const char *address, typeof(connect) action)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
	const char *colon = strrchr(address, ':');
	int ret, fd;

	if (!colon)
		errx(2, "'%s' is not HOST:PORT", address);
	ret = getaddrinfo(strndupa(address, colon - address), colon + 1, &hints, &found);
	if (ret)
		errx(1, "%s: %s", address, gai_strerror(ret));
	fd = socket(found->ai_family, SOCK_STREAM, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    action(fd, found->ai_addr, found->ai_addrlen))
		err(1, "%s", address);
	freeaddrinfo(found);
	return fd;
}

static struct link make_link(int fd)
{
	struct link link = { fd, fdopen(fd, "w") };

	if (!link.out || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    setvbuf(link.out, allocate(1, BUFFER_BYTES), _IOFBF, BUFFER_BYTES))
		err(1, "cannot set up a connection");
	return link;
}

struct link link_connect(const char *address)
{
	return make_link(open_socket(address, connect));
}

struct link link_accept(const char *address)
{
	int fd = open_socket(address, bind);

	if (listen(fd, 1))
		err(1, "listen");
	say_ready();
	return make_link(accept(fd, nullptr, nullptr));
}

size_t link_receive(struct link *link, void *buffer, size_t size, int timeout_ms)
{
	struct pollfd readable = { link->fd, POLLIN };
	ssize_t length;

	if (fflush(link->out) || ferror(link->out))
		err(1, "send");
	if (timeout_ms >= 0 && !poll(&readable, 1, timeout_ms))
		return 0;
	length = read(link->fd, buffer, size);
	if (length < 0)
		err(1, "receive");
	if (!length)
		errx(1, "the other end closed the connection");
	return length;
}
