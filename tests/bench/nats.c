// SPDX-License-Identifier: GPL-2.0
/*
 * Drives NATS JetStream through its text protocol, from one thread over one connection. An entry
 * is a message to a stream of three replicas in files, and is answered by the stream's
 * acknowledgment. The target is a server's client address.
 */
#include <err.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loadgen.h"

#define STREAM "{\"name\":\"bench\",\"subjects\":[\"b\"],\"storage\":\"file\",\"num_replicas\":3}"
#define API_TIMEOUT_MS 3000
#define CATCH_UP_NS (60 * NS_PER_S)

static struct link server;
static char input[256 << 10];
static size_t input_start, input_end;
/* Replies come to the subject "PID.SLOT". */
static int pid;

static void connect_to(const char *address)
{
	server = link_connect(address);
	pid = getpid();
	fprintf(server.out, "CONNECT {\"verbose\":false,\"pedantic\":false}\r\nSUB %d.* 1\r\n",
		pid);
}

static void publish(const char *subject, unsigned int slot, const char *data, size_t size)
{
	fprintf(server.out, "PUB %s %d.%u %zu\r\n", subject, pid, slot, size);
	fwrite(data, 1, size, server.out);
	fputs("\r\n", server.out);
}

/* Every reply is JSON on one line, so all input can be read by lines. */
static char *next_line(int timeout_ms)
{
	char *line, *end;

	while (!(end = memchr(input + input_start, '\n', input_end - input_start))) {
		size_t size;

		input_end -= input_start;
		memmove(input, input + input_start, input_end);
		input_start = 0;
		size = link_receive(&server, input + input_end, sizeof(input) - input_end,
				    timeout_ms);
		if (!size)
			errx(1, "NATS did not answer");
		input_end += size;
	}
	line = input + input_start;
	input_start = end + 1 - input;
	*end = '\0';
	return line;
}

static char *next_reply(unsigned int *slot, int timeout_ms)
{
	for (;;) {
		char *line = next_line(timeout_ms);

		if (!strncmp(line, "MSG ", 4)) {
			*slot = atoi(strchrnul(line, '.') + 1);
			line = next_line(timeout_ms);
			if (strstr(line, "\"error\"") || *slot >= load.depth)
				errx(1, "NATS answered %s", line);
			return line;
		}
		if (!strncmp(line, "PING", 4))
			fputs("PONG\r\n", server.out);
		else if (!strncmp(line, "-ERR", 4))
			errx(1, "NATS said %s", line);
	}
}

static json_object *ask(const char *subject, const char *request)
{
	unsigned int slot;

	publish(subject, 0, request, strlen(request));
	return json_tokener_parse(next_reply(&slot, API_TIMEOUT_MS));
}

static json_object *at(json_object *object, const char *pointer)
{
	json_object *found;

	if (json_pointer_get(object, pointer, &found))
		errx(1, "no %s in %s", pointer, json_object_to_json_string(object));
	return found;
}

static bool is_current(json_object *replica)
{
	return json_object_get_boolean(at(replica, "/current")) &&
	       !json_object_object_get(replica, "lag");
}

/* Describes the stream, once both followers have all of it. */
static json_object *settled_stream(void)
{
	for (uint64_t deadline_ns = now_ns() + CATCH_UP_NS; now_ns() < deadline_ns;
	     usleep(100000)) {
		json_object *info = ask("$JS.API.STREAM.INFO.bench", "");

		if (is_current(at(info, "/cluster/replicas/0")) &&
		    is_current(at(info, "/cluster/replicas/1")))
			return info;
		json_object_put(info);
	}
	errx(1, "the stream's replicas did not catch up");
}

static uint64_t last_message(void)
{
	return json_object_get_uint64(at(settled_stream(), "/state/last_seq"));
}

static void job_append(char **targets)
{
	uint64_t *starts_ns = allocate(load.depth, sizeof(*starts_ns)), before, at_ns;
	unsigned int in_flight, slot;

	if (load.batch > 1)
		errx(2, "NATS has no batches");
	connect_to(targets[0]);
	before = last_message();
	meter_start();
	for (in_flight = 0; in_flight < load.depth; in_flight++) {
		starts_ns[in_flight] = now_ns();
		publish("b", in_flight, load.entry, load.entry_bytes);
	}
	while (in_flight) {
		next_reply(&slot, -1);
		at_ns = now_ns();
		meter_record(starts_ns[slot], at_ns);
		starts_ns[slot] = at_ns;
		if (meter_running())
			publish("b", slot, load.entry, load.entry_bytes);
		else
			in_flight--;
	}
	check_count(targets[0], last_message() - before, meter_answered());
}

static void job_create(char **targets)
{
	connect_to(targets[0]);
	ask("$JS.API.STREAM.CREATE.bench", STREAM);
}

static void job_leader(char **targets)
{
	connect_to(targets[0]);
	puts(json_object_get_string(at(settled_stream(), "/cluster/leader")));
}

const struct job nats_jobs[] = {
	{ "create", job_create, "HOST:PORT: creates the stream" },
	{ "leader", job_leader, "HOST:PORT: prints the name of its leader" },
	{ "append", job_append, "HOST:PORT" },
	{},
};
