// SPDX-License-Identifier: GPL-2.0
/*
 * A replicated key-value store. Run "paxlog-kv [LOG [TIMEOUT_MS]]" on any nodes, as often as you
 * like. It answers each line of its input with one line:
 *
 *   get KEY            value VALUE, or missing
 *   put KEY VALUE      ok
 *   cas KEY OLD NEW    ok, or mismatch
 *   del KEY            ok
 *   snapshot           ok, once the state is saved and the log trimmed
 *
 * Any may instead get "fail WHY", which means that it had no effect, or "unknown", which means
 * that it may yet take effect, once.
 *
 * The store is whatever the log's commands make of it. A change is appended and then played like
 * everyone else's, so each copy gives a cas the same outcome. A get plays up to a barrier.
 *
 *   cc -D_GNU_SOURCE -o paxlog-kv kv.c $(pkg-config --cflags --libs libpaxlog)
 */
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <paxlog/libpaxlog.h>

struct pair {
	char *key;
	char *value;
};

static struct paxlog_reader *reader;
static uint64_t played; /* the last entry that @pairs reflects */
static void *pairs;
static int fd;

static void *must(void *pointer)
{
	if (!pointer)
		abort();
	return pointer;
}

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

static struct pair *find(char *key)
{
	struct pair **found = tfind(&(struct pair){ key }, &pairs, compare);

	return found ? *found : nullptr;
}

static void free_pair(void *pointer)
{
	struct pair *pair = pointer;

	free(pair->key);
	free(pair->value);
	free(pair);
}

/* A NULL @value deletes. */
static void store(char *key, const char *value)
{
	struct pair *pair = find(key);

	if (pair) {
		tdelete(pair, &pairs, compare);
		free_pair(pair);
	}
	if (value) {
		pair = must(malloc(sizeof(*pair)));
		*pair = (struct pair){ must(strdup(key)), must(strdup(value)) };
		must(tsearch(pair, &pairs, compare));
	}
}

struct command {
	char *line;
	char *word[5];
	int count;
};

static struct command parse(const char *line, size_t size)
{
	struct command command = { .line = must(strndup(line, size)) };
	char *rest = command.line;

	while (command.count < 5 &&
	       (command.word[command.count] = strtok_r(rest, " \t\r\n", &rest)))
		command.count++;
	return command;
}

static bool is(const struct command *command, const char *verb, int operands)
{
	return command->count == operands + 1 && !strcasecmp(command->word[0], verb);
}

/* Returns false if the line changed nothing. */
static bool apply(const char *line, size_t size)
{
	struct command command = parse(line, size);
	struct pair *old = is(&command, "cas", 3) ? find(command.word[1]) : nullptr;
	bool applied = true;

	if (is(&command, "put", 2) || is(&command, "del", 1))
		store(command.word[1], command.word[2]);
	else if (old && !strcmp(old->value, command.word[2]))
		store(command.word[1], command.word[3]);
	else
		applied = false;
	free(command.line);
	return applied;
}

/* A snapshot is the puts that rebuild the store. */
static int load_snapshot(void)
{
	struct paxlog_snapshot_info info;
	int err = paxlog_snapshot_open(fd, &info);
	char *state;

	if (err)
		return err;
	state = must(calloc(1, info.size + 1));
	err = paxlog_snapshot_read(fd, state, info.size) < 0 ? -EIO : 0;
	if (!err)
		err = paxlog_reader_seek(reader, info.through + 1, nullptr);
	if (!err) {
		tdestroy(pairs, free_pair);
		pairs = nullptr;
		for (char *rest = state, *line; (line = strsep(&rest, "\n"));)
			apply(line, strlen(line));
		played = info.through;
	}
	free(state);
	return err;
}

/* Returns whether entry @last changed the store, or -ESTALE if a snapshot hides that. */
static int play(uint64_t last)
{
	int outcome = -ESTALE;

	while (played < last) {
		struct paxlog_entry entry;
		int err = paxlog_reader_next(reader, &entry);

		if (!err && entry.seq == played + 1) {
			outcome = apply(entry.data, entry.size);
			played++;
			continue;
		}
		/* Entries that were trimmed are in the snapshot. */
		if (!err || err == -EPIPE)
			err = load_snapshot();
		if (err)
			return err;
		outcome = -ESTALE;
	}
	return outcome;
}

static int catch_up(void)
{
	uint64_t last;
	int err = paxlog_barrier(fd, &last);

	if (!err)
		err = play(last);
	return err < 0 && err != -ESTALE ? err : 0;
}

static void print_pair(const void *node, VISIT visit, void *stream)
{
	const struct pair *pair = *(struct pair *const *)node;

	if (visit == postorder || visit == leaf)
		fprintf(stream, "put %s %s\n", pair->key, pair->value);
}

static int save_snapshot(void)
{
	char *state;
	size_t size;
	FILE *stream = must(open_memstream(&state, &size));
	int err;

	twalk_r(pairs, print_pair, stream);
	if (fclose(stream))
		abort();
	err = paxlog_snapshot_begin(fd, played, size);
	if (!err)
		err = paxlog_snapshot_write(fd, state, size);
	if (!err)
		err = paxlog_snapshot_commit(fd);
	free(state);
	return err ? err : paxlog_trim_before(fd, played + 1, 0, nullptr);
}

static void answer(int err, const char *success)
{
	if (err == -ETIMEDOUT)
		puts("unknown");
	else if (err)
		printf("fail %s\n", strerror(-err));
	else
		puts(success);
}

static void get(char *key)
{
	int err = catch_up();
	struct pair *pair = find(key);

	if (!err && pair)
		printf("value %s\n", pair->value);
	else
		answer(err, "missing");
}

static void change(const char *line, bool conditional)
{
	uint64_t seq;
	int err = paxlog_append_one(fd, line, strlen(line), &seq);
	int outcome = !err && conditional ? play(seq) : 1;

	/* The command is in the log, so failing to learn its outcome is not a failure. */
	answer(outcome < 0 ? -ETIMEDOUT : err, outcome ? "ok" : "mismatch");
}

static void serve(const char *line)
{
	struct command command = parse(line, strlen(line));

	if (is(&command, "get", 1)) {
		get(command.word[1]);
	} else if (is(&command, "put", 2) || is(&command, "del", 1) || is(&command, "cas", 3)) {
		change(line, is(&command, "cas", 3));
	} else if (is(&command, "snapshot", 0)) {
		int err = catch_up();

		answer(err ? err : save_snapshot(), "ok");
	} else {
		puts("fail usage: get KEY | put KEY VALUE | cas KEY OLD NEW | del KEY | snapshot");
	}
	free(command.line);
}

int main(int argc, char **argv)
{
	char *line = nullptr;
	size_t room = 0;
	int err;

	fd = paxlog_open(argc > 1 ? argv[1] : nullptr, O_RDWR);
	err = fd < 0 ? fd : paxlog_reader_create(fd, &reader);
	if (!err && argc > 2)
		err = paxlog_set_timeout(fd, strtoul(argv[2], nullptr, 10));
	if (err) {
		fprintf(stderr, "cannot open the log: %s\n", strerror(-err));
		return 1;
	}
	while (getline(&line, &room, stdin) > 0) {
		/* Whoever asked has been told of any error, so the next command may go ahead. */
		paxlog_clear_error(fd);
		serve(line);
		fflush(stdout);
	}
	free(line);
	return 0;
}
