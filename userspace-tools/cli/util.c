// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

#define PAUSE_US 20000
#define BAR_WIDTH 30

static char **texts;
static size_t text_count;
static bool bar_shown;

static char *make_printable(char *string)
{
	for (char *c = string; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '?';
	return string;
}

static __printf(1, 0) void vnote(const char *format, va_list arguments)
{
	char line[2 * PATH_MAX];

	vsnprintf(line, sizeof(line), format, arguments);
	if (bar_shown)
		progress_erase();
	fflush(stdout);
	fprintf(stderr, "paxlog: %s\n", make_printable(line));
}

void note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vnote(format, arguments);
	va_end(arguments);
}

void die_with(int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vnote(format, arguments);
	va_end(arguments);
	exit(code);
}

void *must(void *pointer)
{
	if (!pointer)
		die("out of memory");
	return pointer;
}

char *text(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	if (vasprintf(&string, format, arguments) < 0)
		string = nullptr;
	va_end(arguments);
	texts = must(reallocarray(texts, text_count + 1, sizeof(*texts)));
	texts[text_count++] = must(string);
	return string;
}

void forget_texts(void)
{
	while (text_count)
		free(texts[--text_count]);
}

char *list_with(const char *list, const char *item)
{
	return text("%s%s%s", list, *list ? ", " : "", item);
}

char *printable(const char *string)
{
	return make_printable(text("%s", string));
}

size_t read_fully(int fd, void *data, size_t size, const char *name)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = read(fd, (char *)data + done, size - done);

		if (got < 0)
			die("cannot read %s: %m", name);
		if (!got)
			break;
		done += got;
	}
	return done;
}

static char *first_line(FILE *file)
{
	char line[PATH_MAX];

	if (!fgets(line, sizeof(line), file))
		return nullptr;
	return text("%.*s", (int)strcspn(line, "\n"), line);
}

char *read_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line;

	if (!file)
		return nullptr;
	line = first_line(file);
	fclose(file);
	return line;
}

void flush_stdout(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write to standard output: %m");
}

void sync_parent(const char *path)
{
	const char *parent = dirname(text("%s", path));
	int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || fsync(fd))
		die("cannot flush %s: %m", parent);
	close(fd);
}

const char *load_module(const char *name)
{
	FILE *output = popen(text("/sbin/modprobe %s 2>&1", name), "re");
	const char *complaint;

	if (!output)
		return text("cannot run modprobe: %m");
	complaint = first_line(output);
	while (first_line(output))
		;
	if (!pclose(output))
		return nullptr;
	return complaint ? complaint : "modprobe failed";
}

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

void pause_briefly(void)
{
	usleep(PAUSE_US);
}

void progress_show(const char *what, uint64_t done, uint64_t total)
{
	char bar[BAR_WIDTH + 1] = { 0 };

	if (!total || done > total || !isatty(STDERR_FILENO))
		return;
	memset(bar, '#', done * BAR_WIDTH / total);
	fprintf(stderr, "\r%s [%-*s] %3d%%\033[K", what, BAR_WIDTH, bar, (int)(done * 100 / total));
	bar_shown = true;
}

void progress_erase(void)
{
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	bar_shown = false;
}
