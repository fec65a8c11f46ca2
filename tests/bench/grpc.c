// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <err.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>

#include "grpc.h"

/* Before each message: a byte that says "not compressed", and a big-endian length. */
#define PREFIX_BYTES 5
#define WIRE_NUMBER 0
#define WIRE_BYTES 2
#define HEADER(name, value) { (uint8_t *)(name), (uint8_t *)(value), strlen(name), strlen(value) }

struct channel {
	struct link link;
	nghttp2_session *session;
	const char *address;
};

static void add_raw(struct message *message, const void *data, size_t size)
{
	message->data = realloc(message->data, message->size + size);
	if (!message->data)
		err(1, "realloc");
	memcpy(message->data + message->size, data, size);
	message->size += size;
}

static void add_varint(struct message *message, uint64_t value)
{
	do {
		uint8_t byte = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);

		add_raw(message, &byte, 1);
		value >>= 7;
	} while (value);
}

void message_add_number(struct message *message, unsigned int field, uint64_t value)
{
	add_varint(message, field << 3 | WIRE_NUMBER);
	add_varint(message, value);
}

void message_add_bytes(struct message *message, unsigned int field, const void *data, size_t size)
{
	add_varint(message, field << 3 | WIRE_BYTES);
	add_varint(message, size);
	add_raw(message, data, size);
}

void message_add_message(struct message *message, unsigned int field, struct message *inner)
{
	message_add_bytes(message, field, inner->data, inner->size);
	free(inner->data);
	*inner = (struct message){};
}

static uint64_t take_varint(struct message *message)
{
	uint64_t value = 0;

	for (int shift = 0; message->size && shift < 64; shift += 7) {
		uint8_t byte = *message->data++;

		message->size--;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

/* Returns the field's number or length, and leaves @message at what follows that. */
static uint64_t find_field(struct message *message, unsigned int field)
{
	while (message->size) {
		uint64_t tag = take_varint(message), value = take_varint(message);
		uint64_t length = (tag & 7) == WIRE_BYTES ? value : 0;

		if (length > message->size)
			errx(1, "a reply is cut short");
		if (tag >> 3 == field)
			return value;
		message->data += length;
		message->size -= length;
	}
	return 0;
}

uint64_t message_number(struct message message, unsigned int field)
{
	return find_field(&message, field);
}

struct message message_inner(struct message message, unsigned int field)
{
	size_t size = find_field(&message, field);

	return (struct message){ message.data, size };
}

static long check(long result)
{
	if (result < 0)
		errx(1, "HTTP/2: %s", nghttp2_strerror(result));
	return result;
}

static ssize_t give_request(nghttp2_session *session, int32_t stream, uint8_t *buffer, size_t room,
			    uint32_t *flags, nghttp2_data_source *source, void *unused)
{
	struct call *call = source->ptr;
	uint32_t length = htonl(call->request.size);
	size_t given = 0, part;

	for (; given < room && call->sent < PREFIX_BYTES; call->sent++)
		buffer[given++] = call->sent ? ((uint8_t *)&length)[call->sent - 1] : 0;
	if (call->sent < PREFIX_BYTES)
		return given;
	part = PREFIX_BYTES + call->request.size - call->sent;
	if (part <= room - given)
		*flags |= NGHTTP2_DATA_FLAG_EOF;
	else
		part = room - given;
	if (part)
		memcpy(buffer + given, call->request.data + call->sent - PREFIX_BYTES, part);
	call->sent += part;
	return given + part;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		     size_t name_size, const uint8_t *value, size_t size, uint8_t flags,
		     void *unused)
{
	struct call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);

	if (!strcmp((const char *)name, "grpc-status"))
		call->ok = !strcmp((const char *)value, "0");
	else if (size && !strcmp((const char *)name, "grpc-message"))
		snprintf(call->error, sizeof(call->error), "%s", value);
	return 0;
}

/* Only the start of a long reply is kept: the fields that matter come first. */
static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data,
		   size_t size, void *unused)
{
	struct call *call = nghttp2_session_get_stream_user_data(session, stream);

	if (size > sizeof(call->reply) - call->received)
		size = sizeof(call->reply) - call->received;
	memcpy(call->reply + call->received, data, size);
	call->received += size;
	return 0;
}

static int on_close(nghttp2_session *session, int32_t stream, uint32_t error, void *unused)
{
	struct call *call = nghttp2_session_get_stream_user_data(session, stream);

	call->finished = true;
	if (call->done)
		call->done(call);
	return 0;
}

struct channel *grpc_connect(const char *address)
{
	struct channel *channel = allocate(1, sizeof(*channel));
	nghttp2_session_callbacks *callbacks;

	channel->link = link_connect(address);
	channel->address = address;
	check(nghttp2_session_callbacks_new(&callbacks));
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
	check(nghttp2_session_client_new(&channel->session, callbacks, nullptr));
	nghttp2_session_callbacks_del(callbacks);
	check(nghttp2_submit_settings(channel->session, 0, nullptr, 0));
	check(nghttp2_session_set_local_window_size(channel->session, 0, 0, 1 << 30));
	return channel;
}

void grpc_start(struct channel *channel, struct call *call)
{
	nghttp2_data_provider body = { .source.ptr = call, .read_callback = give_request };
	const nghttp2_nv headers[] = {
		HEADER(":method", "POST"),
		HEADER(":scheme", "http"),
		HEADER(":path", call->method),
		HEADER(":authority", channel->address),
		HEADER("content-type", "application/grpc"),
		HEADER("te", "trailers"),
	};

	*call = (struct call){ call->method, call->request, call->done, now_ns() };
	check(nghttp2_submit_request(channel->session, nullptr, headers,
				     sizeof(headers) / sizeof(*headers), &body, call));
}

bool grpc_poll(struct channel *channel, int timeout_ms)
{
	static uint8_t input[64 << 10];
	const uint8_t *output;
	size_t size;

	while ((size = check(nghttp2_session_mem_send(channel->session, &output))))
		fwrite(output, 1, size, channel->link.out);
	size = link_receive(&channel->link, input, sizeof(input), timeout_ms);
	check(nghttp2_session_mem_recv(channel->session, input, size));
	return size;
}

struct message grpc_reply(struct call *call)
{
	if (!call->ok || call->received < PREFIX_BYTES)
		errx(1, "%s: %s", call->method, *call->error ? call->error : "no reply");
	return (struct message){ call->reply + PREFIX_BYTES, call->received - PREFIX_BYTES };
}

struct message grpc_call(struct channel *channel, struct call *call)
{
	grpc_start(channel, call);
	while (!call->finished)
		grpc_poll(channel, -1);
	return grpc_reply(call);
}
