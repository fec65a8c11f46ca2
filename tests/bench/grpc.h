/* SPDX-License-Identifier: GPL-2.0 */
/* As much of gRPC and protocol buffers as the benchmark's etcd client needs, over nghttp2. */
#ifndef GRPC_H
#define GRPC_H

#include "loadgen.h"

/* A message under construction. Zeroed, it is empty. */
struct message {
	char *data;
	size_t size;
};

void message_add_number(struct message *message, unsigned int field, uint64_t value);
void message_add_bytes(struct message *message, unsigned int field, const void *data, size_t size);
/* Leaves @inner empty. */
void message_add_message(struct message *message, unsigned int field, struct message *inner);
/* A field that is absent reads as 0, or as empty. The inner message points into @message. */
uint64_t message_number(struct message message, unsigned int field);
struct message message_inner(struct message message, unsigned int field);

/* The caller sets the first three fields, and keeps the call and its request until it is done. */
struct call {
	const char *method;
	struct message request;
	void (*done)(struct call *call); /* may be NULL, and may start calls */
	uint64_t start_ns;
	bool finished, ok;
	char error[128];
	size_t sent, received;
	char reply[512];
};

struct channel;

struct channel *grpc_connect(const char *address);
void grpc_start(struct channel *channel, struct call *call);
/* Sends what it can, and handles what arrives. Returns false if nothing did within the time. */
bool grpc_poll(struct channel *channel, int timeout_ms);
/* The reply to a finished call, which lasts as long as that does. Exits if the call failed. */
struct message grpc_reply(struct call *call);
/* Makes a call, waits for it, and returns its reply. */
struct message grpc_call(struct channel *channel, struct call *call);

#endif
