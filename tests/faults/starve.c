// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD. Subjects a program to the kernel's fault injection only during the calls that
 * reach the module, so that it can still load, fork and print.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static long starved_call(long number, long a, long b, long c, long d, long e, long f)
{
	int fd = open("/proc/thread-self/make-it-fail", O_WRONLY | O_CLOEXEC), error;
	long result;

	if (write(fd, "1", 1) != 1)
		abort();
	result = syscall(number, a, b, c, d, e, f);
	error = errno;
	if (write(fd, "0", 1) != 1)
		abort();
	close(fd);
	errno = error;
	return result;
}

ssize_t sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to,
	       socklen_t to_size)
{
	return starved_call(SYS_sendto, fd, (long)data, size, flags, (long)to.__sockaddr__,
			    to_size);
}

ssize_t read(int fd, void *data, size_t size)
{
	return starved_call(SYS_read, fd, (long)data, size, 0, 0, 0);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;
	long argument;

	va_start(list, request);
	argument = va_arg(list, long);
	va_end(list);
	return starved_call(SYS_ioctl, fd, request, argument, 0, 0, 0);
}
