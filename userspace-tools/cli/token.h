/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The join token: "paxlog1" and then, in base 32, its fields and their CRC-32. It holds the
 * cluster's key. This file and token.c need only the C library and paxlog_limits.h.
 */
#ifndef PAXLOG_CLI_TOKEN_H
#define PAXLOG_CLI_TOKEN_H

#include <stddef.h>
#include <stdint.h>

#include "paxlog_limits.h"

/* Room for any token's text, with its NUL. */
#define TOKEN_TEXT_SIZE 1024

/* An IPv6 address, or an IPv4 one mapped into ::ffff:0:0/96. */
struct address {
	uint8_t ip[16];
	uint16_t port;
};

struct token {
	uint8_t cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	uint8_t key[PAXLOG_KEY_SIZE];
	uint8_t election;
	uint8_t duty; /* only chooses the size of a new file: the cluster says what the duty is */
	uint32_t serial;
	char name[PAXLOG_NAME_SIZE];
	struct address address;
	uint8_t seed_count; /* 1 or more */
	struct token_seed {
		uint64_t id;
		struct address address;
	} seeds[PAXLOG_MEMBERS_MAX];
};

enum token_error {
	TOKEN_OK,
	TOKEN_EMPTY,
	TOKEN_FOREIGN, /* not a token at all */
	TOKEN_VERSION,
	TOKEN_MANGLED,
};

void token_format(const struct token *token, char text[TOKEN_TEXT_SIZE]);
/* Takes any bytes. Ignores letter case and white space. */
enum token_error token_parse(const char *text, size_t size, struct token *token);

#endif
