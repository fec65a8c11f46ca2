// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "payload.h"

static uint64_t next(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state ^ *state >> 32;
}

size_t payload_make(struct payload *payload, uint32_t writer, uint32_t number)
{
	uint64_t state = (uint64_t)writer << 32 | number;
	size_t limit = next(&state) % 16 ? 2048 : PAYLOAD_MAX;
	size_t size = next(&state) % limit;

	payload->writer = writer;
	payload->number = number;
	for (size_t i = 0; i * sizeof(uint64_t) < size; i++)
		payload->words[i] = next(&state);
	return offsetof(struct payload, words) + size;
}

bool payload_valid(const void *data, size_t size)
{
	const struct payload *payload = data;
	struct payload expected;

	return size >= offsetof(struct payload, words) &&
	       size == payload_make(&expected, payload->writer, payload->number) &&
	       !memcmp(data, &expected, size);
}
