// SPDX-License-Identifier: GPL-2.0
#include "payload.h"

/* Small enough to stay in the processor's cache, and prime, so that no block repeats another. */
#define PERIOD 65521

static u8 noise[PERIOD + PAXLOG_ENTRY_MAX];

void sim_payload_init(void)
{
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = sim_mix(i % PERIOD + 1);
}

static const u8 *noise_at(u64 a, u64 b, u64 offset)
{
	return noise + (sim_mix(a << 32 ^ b) % PERIOD + offset) % PERIOD;
}

void sim_payload_fill(void *data, u32 id, u32 index, u32 size)
{
	memcpy(data, noise_at(id, index, 0), size);
	if (!index)
		memcpy(data, &id, sizeof(id));
}

bool sim_payload_matches(const void *data, u32 id, u32 index, u32 offset, u32 size)
{
	u32 numbered = !index && offset < sizeof(id) ? min(size, sizeof(id) - offset) : 0;

	if (numbered && memcmp(data, (u8 *)&id + offset, numbered))
		return false;
	return !memcmp(data + numbered, noise_at(id, index, offset + numbered), size - numbered);
}

const void *sim_payload_snapshot(u64 through, u64 size, u64 offset)
{
	return noise_at(~through, size, offset);
}
