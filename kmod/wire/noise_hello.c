// SPDX-License-Identifier: GPL-2.0
#include "wire/noise_hello.h"

static_assert(sizeof(struct paxlog_hello) == 104);
static_assert(sizeof(struct paxlog_answer) == 60);
static_assert(sizeof(struct paxlog_preamble) <= PAXLOG_NOISE_PROLOGUE_MAX);
static_assert(PAXLOG_KEY_SIZE == PAXLOG_NOISE_KEY_SIZE);

static const u8 magic[] = { 'p', 'a', 'x', 'l', 'o', 'g' };

const char *paxlog_verdict_text(enum paxlog_verdict verdict)
{
	static const char *const texts[PAXLOG_VERDICTS] = {
		[PAXLOG_VERDICT_ACCEPTED] = "accepted",
		[PAXLOG_VERDICT_FOREIGN] = "not a paxlog node",
		[PAXLOG_VERDICT_VERSION] = "unknown protocol version",
		[PAXLOG_VERDICT_FEATURES] = "unknown protocol features",
		[PAXLOG_VERDICT_MALFORMED] = "malformed handshake",
		[PAXLOG_VERDICT_CLUSTER] = "wrong cluster",
		[PAXLOG_VERDICT_KEY] = "wrong key",
		[PAXLOG_VERDICT_IDENTITY] = "wrong member at this address",
		[PAXLOG_VERDICT_CROWDED] = "too many links from non-members",
	};

	return texts[verdict];
}

static void banner_init(struct paxlog_banner *banner)
{
	memcpy(banner->magic, magic, sizeof(magic));
	banner->version = cpu_to_le16(PAXLOG_TRANSPORT_VERSION);
}

enum paxlog_verdict paxlog_banner_check(const struct paxlog_banner *banner)
{
	if (memcmp(banner->magic, magic, sizeof(magic)) != 0)
		return PAXLOG_VERDICT_FOREIGN;
	if (le16_to_cpu(banner->version) != PAXLOG_TRANSPORT_VERSION)
		return PAXLOG_VERDICT_VERSION;
	return PAXLOG_VERDICT_ACCEPTED;
}

bool paxlog_hello_write(struct paxlog_hello *hello, struct paxlog_noise *noise,
			const struct paxlog_credentials *self, const struct paxlog_route *route,
			const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE])
{
	struct paxlog_preamble *preamble = &hello->preamble;

	banner_init(&preamble->banner);
	preamble->features = 0;
	preamble->lane = cpu_to_le32(route->lane);
	memcpy(preamble->cluster_id, self->cluster_id, sizeof(preamble->cluster_id));
	preamble->from = cpu_to_le64(self->id);
	preamble->to = cpu_to_le64(route->peer);
	preamble->link_id = cpu_to_le64(route->link_id);

	paxlog_noise_init(noise, self->key, preamble, sizeof(*preamble));
	return paxlog_noise_write_first(noise, ephemeral, &hello->noise);
}

enum paxlog_verdict paxlog_hello_read(const struct paxlog_hello *hello, struct paxlog_noise *noise,
				      const struct paxlog_credentials *self,
				      struct paxlog_route *route)
{
	const struct paxlog_preamble *preamble = &hello->preamble;
	enum paxlog_verdict verdict = paxlog_banner_check(&preamble->banner);
	u64 from = le64_to_cpu(preamble->from);
	u32 lane = le32_to_cpu(preamble->lane);

	if (verdict != PAXLOG_VERDICT_ACCEPTED)
		return verdict;
	if (preamble->features)
		return PAXLOG_VERDICT_FEATURES;
	if (memcmp(preamble->cluster_id, self->cluster_id, sizeof(self->cluster_id)) != 0)
		return PAXLOG_VERDICT_CLUSTER;

	paxlog_noise_init(noise, self->key, preamble, sizeof(*preamble));
	if (!paxlog_noise_read_first(noise, &hello->noise))
		return PAXLOG_VERDICT_KEY;
	if (le64_to_cpu(preamble->to) != self->id)
		return PAXLOG_VERDICT_IDENTITY;
	if (lane >= PAXLOG_LANES || !from || from == self->id)
		return PAXLOG_VERDICT_MALFORMED;

	route->peer = from;
	route->link_id = le64_to_cpu(preamble->link_id);
	route->lane = lane;
	return PAXLOG_VERDICT_ACCEPTED;
}

static void answer_init(struct paxlog_answer *answer, enum paxlog_verdict verdict)
{
	memset(answer, 0, sizeof(*answer));
	banner_init(&answer->banner);
	answer->verdict = cpu_to_le32(verdict);
}

bool paxlog_answer_accept(struct paxlog_answer *answer, struct paxlog_noise *noise,
			  const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE], struct paxlog_ciphers *session)
{
	answer_init(answer, PAXLOG_VERDICT_ACCEPTED);
	return paxlog_noise_write_second(noise, ephemeral, &answer->noise, session);
}

void paxlog_answer_refuse(struct paxlog_answer *answer, enum paxlog_verdict verdict)
{
	answer_init(answer, verdict);
}

enum paxlog_verdict paxlog_answer_read(const struct paxlog_answer *answer,
				       struct paxlog_noise *noise, struct paxlog_ciphers *session)
{
	enum paxlog_verdict verdict = paxlog_banner_check(&answer->banner);
	u32 theirs = le32_to_cpu(answer->verdict);

	if (verdict != PAXLOG_VERDICT_ACCEPTED)
		return verdict;
	if (theirs >= PAXLOG_VERDICTS)
		return PAXLOG_VERDICT_MALFORMED;
	if (theirs != PAXLOG_VERDICT_ACCEPTED)
		return theirs;
	if (!paxlog_noise_read_second(noise, &answer->noise, session))
		return PAXLOG_VERDICT_KEY;
	return PAXLOG_VERDICT_ACCEPTED;
}
