/* SPDX-License-Identifier: GPL-2.0 */
/* Ending the command, and what else every part of it needs. */
#ifndef PAXLOG_CLI_UTIL_H
#define PAXLOG_CLI_UTIL_H

#include <stddef.h>
#include <stdint.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif
#ifndef __aligned
#define __aligned(size) __attribute__((__aligned__(size)))
#endif
#ifndef __printf
#define __printf(string, first) __attribute__((__format__(__printf__, string, first)))
#endif

enum exit_code {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE,
	EXIT_UNKNOWN,
	EXIT_CONDITION,
};

/* These print one line on stderr, whatever the arguments hold. They understand %m. */
__printf(1, 2) void note(const char *format, ...);
[[noreturn]] __printf(2, 3) void die_with(int code, const char *format, ...);
#define die(...) die_with(EXIT_FAILED, __VA_ARGS__)
#define die_usage(...) die_with(EXIT_USAGE, __VA_ARGS__)

/* Returns @pointer, unless an allocation made it null. */
void *must(void *pointer);
/* Formats a string that lasts until forget_texts(), which only endless loops need to call. */
__printf(1, 2) char *text(const char *format, ...);
void forget_texts(void);
/* @list, which may be empty, with a comma and @item after it. It lasts as text()'s result does. */
char *list_with(const char *list, const char *item);
/* A copy of @string that cannot break a line or steer a terminal. It lasts as text()'s does. */
char *printable(const char *string);

/* Fewer than @size bytes only at the end of the file. @name is for the error. */
size_t read_fully(int fd, void *data, size_t size, const char *name);
/* The first line of a small file, lasting as text()'s result does, or NULL. */
char *read_line(const char *path);
void flush_stdout(void);
/* Makes the creation, renaming or removal of @path durable. */
void sync_parent(const char *path);
/* Returns NULL, or what went wrong. */
const char *load_module(const char *name);

uint64_t now_ms(void);
/* The pause between two looks at something that is awaited. */
void pause_briefly(void);

/* Draws a bar on stderr, if that is a terminal. The next message erases it. */
void progress_show(const char *what, uint64_t done, uint64_t total);
void progress_erase(void);

#endif
