/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a connection opens: the dialler's hello and the listener's answer, each of which carries
 * one Noise message. docs/transport.md describes the format.
 */
#ifndef _PAXLOG_WIRE_NOISE_HELLO_H
#define _PAXLOG_WIRE_NOISE_HELLO_H

#include "base/packet.h"
#include "wire/noise.h"

#define PAXLOG_TRANSPORT_VERSION 1

/* Starts both messages, in every version. */
struct paxlog_banner {
	u8 magic[6];
	__le16 version;
} __packed;

/* Sent in clear, and bound to the session as its prologue. */
struct paxlog_preamble {
	struct paxlog_banner banner;
	__le32 features; /* that the listener must know; there are none yet */
	__le32 lane;
	u8 cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	__le64 from;
	__le64 to;
	__le64 link_id; /* random, and the same on both lanes of a link */
} __packed;

struct paxlog_hello {
	struct paxlog_preamble preamble;
	struct paxlog_noise_message noise;
} __packed;

/* These numbers go on the wire, so only add at the end. */
enum paxlog_verdict {
	PAXLOG_VERDICT_ACCEPTED,
	PAXLOG_VERDICT_FOREIGN,
	PAXLOG_VERDICT_VERSION,
	PAXLOG_VERDICT_FEATURES,
	PAXLOG_VERDICT_MALFORMED,
	PAXLOG_VERDICT_CLUSTER,
	PAXLOG_VERDICT_KEY,
	PAXLOG_VERDICT_IDENTITY,
	PAXLOG_VERDICT_CROWDED,
	PAXLOG_VERDICTS,
};

/* A refusal has a zeroed Noise message. Anyone can forge one, so it is only ever displayed. */
struct paxlog_answer {
	struct paxlog_banner banner;
	__le32 verdict;
	struct paxlog_noise_message noise;
} __packed;

/* Who this node is. */
struct paxlog_credentials {
	u8 cluster_id[PAXLOG_CLUSTER_ID_SIZE];
	u8 key[PAXLOG_KEY_SIZE];
	u64 id;
};

/* Which connection this is. */
struct paxlog_route {
	u64 peer;
	u64 link_id;
	enum paxlog_lane lane;
};

const char *paxlog_verdict_text(enum paxlog_verdict verdict);
/* Check this as soon as it has arrived: what follows may have another size in another version. */
enum paxlog_verdict paxlog_banner_check(const struct paxlog_banner *banner);

bool paxlog_hello_write(struct paxlog_hello *hello, struct paxlog_noise *noise,
			const struct paxlog_credentials *self, const struct paxlog_route *route,
			const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE]);
/*
 * Fills in @route if it accepts. An accepted hello may be a replay: only a frame that opens under
 * the new session shows that the dialler holds the key.
 */
enum paxlog_verdict paxlog_hello_read(const struct paxlog_hello *hello, struct paxlog_noise *noise,
				      const struct paxlog_credentials *self,
				      struct paxlog_route *route);

/* Returns false, with no session, if the dialler's ephemeral key is unusable. */
bool paxlog_answer_accept(struct paxlog_answer *answer, struct paxlog_noise *noise,
			  const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE],
			  struct paxlog_ciphers *session);
void paxlog_answer_refuse(struct paxlog_answer *answer, enum paxlog_verdict verdict);
/* Fills in @session if the listener accepted, and holds the key. */
enum paxlog_verdict paxlog_answer_read(const struct paxlog_answer *answer,
				       struct paxlog_noise *noise, struct paxlog_ciphers *session);

#endif
