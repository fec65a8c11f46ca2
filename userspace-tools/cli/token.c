// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "token.h"

#define PREFIX "paxlog"
#define PREFIX_SIZE (sizeof(PREFIX) - 1)
#define VERSION '1'
#define CRC_SIZE 4

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz234567";

struct bytes {
	uint8_t data[TOKEN_TEXT_SIZE * 5 / 8];
	size_t size;
	size_t taken;
	bool overrun;
};

static uint32_t crc32(const uint8_t *data, size_t size)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < size; i++) {
		crc ^= data[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

static void put(struct bytes *bytes, const void *data, size_t size)
{
	memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

static void put_number(struct bytes *bytes, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes->data[bytes->size++] = value >> 8 * i;
}

static void put_address(struct bytes *bytes, const struct address *address)
{
	put(bytes, address->ip, sizeof(address->ip));
	put_number(bytes, address->port, sizeof(address->port));
}

static void encode(const struct bytes *bytes, char *text)
{
	unsigned int held = 0, bits = 0;

	for (size_t i = 0; i < bytes->size; i++) {
		held = (held & 0xff) << 8 | bytes->data[i];
		for (bits += 8; bits >= 5; bits -= 5)
			*text++ = alphabet[held >> (bits - 5) & 31];
	}
	if (bits)
		*text++ = alphabet[held << (5 - bits) & 31];
	*text = '\0';
}

void token_format(const struct token *token, char text[TOKEN_TEXT_SIZE])
{
	struct bytes bytes = { 0 };

	put(&bytes, token->cluster_id, sizeof(token->cluster_id));
	put(&bytes, token->key, sizeof(token->key));
	put_number(&bytes, token->election, sizeof(token->election));
	put_number(&bytes, token->duty, sizeof(token->duty));
	put_number(&bytes, token->serial, sizeof(token->serial));
	put_number(&bytes, strlen(token->name), 1);
	put(&bytes, token->name, strlen(token->name));
	put_address(&bytes, &token->address);
	put_number(&bytes, token->seed_count, sizeof(token->seed_count));
	for (size_t i = 0; i < token->seed_count; i++) {
		put_number(&bytes, token->seeds[i].id, sizeof(token->seeds[i].id));
		put_address(&bytes, &token->seeds[i].address);
	}
	put_number(&bytes, crc32(bytes.data, bytes.size), CRC_SIZE);

	memcpy(text, PREFIX, PREFIX_SIZE);
	text[PREFIX_SIZE] = VERSION;
	encode(&bytes, text + PREFIX_SIZE + 1);
}

/* The size of the white space at @text, including what editors and chat programs slip in. */
static size_t space_at(const char *text, size_t size)
{
	static const char *const spaces[] = {
		" ", "\t", "\r", "\n", "\u00a0", "\u200b", "\ufeff",
	};

	for (size_t i = 0; i < sizeof(spaces) / sizeof(*spaces); i++) {
		size_t length = strlen(spaces[i]);

		if (length <= size && !memcmp(text, spaces[i], length))
			return length;
	}
	return 0;
}

/* Stops at TOKEN_TEXT_SIZE, which no token reaches. */
static size_t tidy(const char *text, size_t size, char tidied[TOKEN_TEXT_SIZE])
{
	size_t count = 0;

	for (size_t i = 0; i < size && count < TOKEN_TEXT_SIZE;) {
		size_t space = space_at(text + i, size - i);
		char c = text[i];

		if (!space)
			tidied[count++] = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
		i += space ? space : 1;
	}
	return count;
}

static bool decode(const char *text, size_t size, struct bytes *bytes)
{
	unsigned int held = 0, bits = 0;

	for (size_t i = 0; i < size; i++) {
		const char *digit = memchr(alphabet, text[i], sizeof(alphabet) - 1);

		if (!digit)
			return false;
		held = held << 5 | (digit - alphabet);
		bits += 5;
		if (bits >= 8) {
			bits -= 8;
			put_number(bytes, held >> bits, 1);
			held &= (1U << bits) - 1;
		}
	}
	/* The checksum does not cover the bits that are left over. */
	return bits < 5 && !held;
}

static void take(struct bytes *bytes, void *data, size_t size)
{
	if (size > bytes->size - bytes->taken) {
		bytes->overrun = true;
		return;
	}
	memcpy(data, bytes->data + bytes->taken, size);
	bytes->taken += size;
}

static uint64_t take_number(struct bytes *bytes, size_t size)
{
	uint8_t data[sizeof(uint64_t)] = { 0 };
	uint64_t value = 0;

	take(bytes, data, size);
	while (size--)
		value = value << 8 | data[size];
	return value;
}

static void take_address(struct bytes *bytes, struct address *address)
{
	take(bytes, address->ip, sizeof(address->ip));
	address->port = take_number(bytes, sizeof(address->port));
}

static bool take_fields(struct bytes *bytes, struct token *token)
{
	size_t name_size;
	uint32_t crc;

	take(bytes, token->cluster_id, sizeof(token->cluster_id));
	take(bytes, token->key, sizeof(token->key));
	token->election = take_number(bytes, sizeof(token->election));
	token->duty = take_number(bytes, sizeof(token->duty));
	token->serial = take_number(bytes, sizeof(token->serial));
	name_size = take_number(bytes, 1);
	if (!name_size || name_size >= sizeof(token->name))
		return false;
	take(bytes, token->name, name_size);
	take_address(bytes, &token->address);
	token->seed_count = take_number(bytes, sizeof(token->seed_count));
	if (!token->seed_count || token->seed_count > PAXLOG_MEMBERS_MAX)
		return false;
	for (size_t i = 0; i < token->seed_count; i++) {
		token->seeds[i].id = take_number(bytes, sizeof(token->seeds[i].id));
		take_address(bytes, &token->seeds[i].address);
	}
	crc = crc32(bytes->data, bytes->taken);
	return take_number(bytes, CRC_SIZE) == crc && !bytes->overrun &&
	       bytes->taken == bytes->size && strlen(token->name) == name_size;
}

enum token_error token_parse(const char *text, size_t size, struct token *token)
{
	char tidied[TOKEN_TEXT_SIZE];
	struct bytes bytes = { 0 };

	memset(token, 0, sizeof(*token));
	size = tidy(text, size, tidied);
	if (!size)
		return TOKEN_EMPTY;
	if (size <= PREFIX_SIZE || memcmp(tidied, PREFIX, PREFIX_SIZE) != 0 ||
	    tidied[PREFIX_SIZE] < '1' || tidied[PREFIX_SIZE] > '9')
		return TOKEN_FOREIGN;
	if (tidied[PREFIX_SIZE] != VERSION)
		return TOKEN_VERSION;
	if (!decode(tidied + PREFIX_SIZE + 1, size - PREFIX_SIZE - 1, &bytes) ||
	    !take_fields(&bytes, token))
		return TOKEN_MANGLED;
	return TOKEN_OK;
}
