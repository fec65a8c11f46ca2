// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a byte of flags, then pairs of a place and a value that edit a sound handshake on
 * its way. The cryptography is real. A holder of the key can seal the edited hello, so that edits
 * reach the checks behind the tag.
 */
#include <crypto/chacha20poly1305.h>

#include "fuzz.h"
#include "wire/noise_hello.h"

#define EDIT_ANSWER BIT(0)
#define ZERO_EPHEMERAL BIT(1) /* a point of low order */
#define SEAL_HELLO BIT(2)

static const struct paxlog_credentials dialler = { { 1 }, { 2 }, 3 };
static const struct paxlog_credentials listener = { { 1 }, { 2 }, 4 };
static const u8 dialler_secret[PAXLOG_NOISE_KEY_SIZE] = { 5, 5 };
static const u8 listener_secret[PAXLOG_NOISE_KEY_SIZE] = { 6, 6 };

struct input {
	u8 flags;
	const u8 *edits;
	size_t size;
};

static void edit(const struct input *input, void *message, size_t size,
		 struct paxlog_noise_message *noise)
{
	if (input->flags & ZERO_EPHEMERAL)
		memset(noise->ephemeral, 0, sizeof(noise->ephemeral));
	for (size_t i = 0; i + 1 < input->size; i += 2)
		((u8 *)message)[input->edits[i] % size] = input->edits[i + 1];
}

/* A read that fails leaves the key and the hash under which the tag should have been made. */
static void seal(struct paxlog_hello *hello)
{
	struct paxlog_noise noise;

	paxlog_noise_init(&noise, dialler.key, &hello->preamble, sizeof(hello->preamble));
	if (!paxlog_noise_read_first(&noise, &hello->noise))
		chacha20poly1305_encrypt(hello->noise.tag, nullptr, 0, noise.hash,
					 sizeof(noise.hash), 0, noise.key);
}

static void check_route(const struct paxlog_route *route, const struct paxlog_preamble *preamble)
{
	assert(!preamble->features && le64_to_cpu(preamble->to) == listener.id);
	assert(!memcmp(preamble->cluster_id, listener.cluster_id, sizeof(listener.cluster_id)));
	assert(route->lane < PAXLOG_LANES && route->lane == le32_to_cpu(preamble->lane));
	assert(route->peer && route->peer != listener.id);
	assert(route->peer == le64_to_cpu(preamble->from));
	assert(route->link_id == le64_to_cpu(preamble->link_id));
}

/* Returns whether the listener has a session. */
static bool respond(const struct paxlog_hello *hello, bool sealed, struct paxlog_answer *answer,
		    struct paxlog_ciphers *session)
{
	enum paxlog_verdict verdict;
	struct paxlog_noise noise;
	struct paxlog_route route;

	verdict = paxlog_hello_read(hello, &noise, &listener, &route);
	assert(paxlog_verdict_text(verdict));
	if (verdict != PAXLOG_VERDICT_ACCEPTED) {
		assert(!sealed || verdict != PAXLOG_VERDICT_KEY);
		paxlog_answer_refuse(answer, verdict);
		return false;
	}
	assert(sealed);
	check_route(&route, &hello->preamble);
	if (!paxlog_answer_accept(answer, &noise, listener_secret, session))
		return false;
	assert(!sodium_is_zero(hello->noise.ephemeral, sizeof(hello->noise.ephemeral)));
	return true;
}

static void check_sessions(const struct paxlog_ciphers *one, const struct paxlog_ciphers *other)
{
	assert(!memcmp(&one->send, &other->receive, sizeof(one->send)));
	assert(!memcmp(&one->receive, &other->send, sizeof(one->send)));
	assert(memcmp(one->send.key, one->receive.key, sizeof(one->send.key)));
}

static void shake(const struct input *input)
{
	const struct paxlog_route route = { listener.id, 7, PAXLOG_LANE_BULK };
	struct paxlog_ciphers dialled, accepted;
	struct paxlog_answer answer, answer_sent;
	struct paxlog_hello hello, hello_sent;
	enum paxlog_verdict verdict;
	struct paxlog_noise noise;
	bool intact, open;

	assert(paxlog_hello_write(&hello_sent, &noise, &dialler, &route, dialler_secret));
	hello = hello_sent;
	if (!(input->flags & EDIT_ANSWER))
		edit(input, &hello, sizeof(hello), &hello.noise);
	if (input->flags & SEAL_HELLO)
		seal(&hello);
	intact = !memcmp(&hello, &hello_sent, sizeof(hello));
	open = respond(&hello, intact || (input->flags & SEAL_HELLO), &answer_sent, &accepted);
	assert(open || !intact);

	answer = answer_sent;
	if (input->flags & EDIT_ANSWER)
		edit(input, &answer, sizeof(answer), &answer.noise);
	intact &= !memcmp(&answer, &answer_sent, sizeof(answer));
	verdict = paxlog_answer_read(&answer, &noise, &dialled);
	assert(paxlog_verdict_text(verdict));
	assert((verdict == PAXLOG_VERDICT_ACCEPTED) == intact);
	if (intact)
		check_sessions(&dialled, &accepted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	assert(sodium_init() >= 0);
	if (size)
		shake(&(struct input){ *data, data + 1, size - 1 });
	return 0;
}
