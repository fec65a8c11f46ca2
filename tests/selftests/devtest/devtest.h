/* SPDX-License-Identifier: GPL-2.0 */
/*
 * devtest CASE DEVICE [DEVICE]...
 *
 * Each case uses the devices of one cluster through system calls alone, and exits with 1 at the
 * first expectation that fails. Nobody else may append meanwhile.
 */
#ifndef DEVTEST_H
#define DEVTEST_H

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "paxlog.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIB (1 << 20)
/* As the ioctls take it. */
#define POINTER(object) ((uintptr_t)(object))
/* Bounds a wait for something that must happen. */
#define PATIENCE_MS 60000

struct test_case {
	const char *name;
	void (*run)(void);
};

#define CASE(name)                                                                     \
	static void name(void);                                                        \
	static const struct test_case name##_case                                      \
		__attribute__((used, section("cases"), aligned(8))) = { #name, name }; \
	static void name(void)

void expect_at(const char *file, int line, const char *text, long long expected, long long got);

#define expect_equal(expected, value) expect_at(__FILE__, __LINE__, #value, expected, value)
#define expect(condition) expect_at(__FILE__, __LINE__, #condition, 1, !!(condition))
/* @call returns -1 and sets errno. */
#define expect_error(error, call) \
	expect_at(__FILE__, __LINE__, #call, error, (call) == -1 ? errno : 0)
#define expect_ioctl(fd, request, argument) \
	expect_at(__FILE__, __LINE__, #request, 0, ioctl(fd, request, argument) ? errno : 0)

extern int device_count;

/* @index counts the devices on the command line. */
int open_device(int index, int flags);
/* Also moves to the end of the log, after a barrier. */
int open_at_end(int index, int flags);
uint64_t barrier(int fd);
uint64_t seek(int fd, uint64_t seq);
uint64_t tell(int fd);
struct paxlog_info info_of(int fd);
void set_timeout(int fd, uint32_t timeout_ms);
void write_text(int fd, const char *text);
/* The next read() gives exactly @text. */
void expect_text(int fd, const char *text);
/* The log ends at the position of @fd, even after a barrier. */
void expect_end(int fd);
/* The same @seed gives the same bytes. They last until the process ends. */
void *noise(size_t size, uint32_t seed);
/* Returns once the process or thread sleeps in the module. */
void await_sleep(pid_t pid);
void expect_success(pid_t child);
void save_snapshot(int fd, uint64_t through, const void *data, size_t size);
void expect_snapshot(int fd, uint64_t through, const void *data, size_t size);
double now_s(void);

#endif
