/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s, with empty handshake payloads:
 *
 *	-> psk, e	paxlog_noise_write_first(), paxlog_noise_read_first()
 *	<- e, ee	paxlog_noise_write_second(), paxlog_noise_read_second()
 *
 * Each @ephemeral is a fresh random secret. A step that returns false ends the handshake. The
 * structs here hold secrets, so whoever owns one wipes it.
 */
#ifndef _PAXLOG_WIRE_NOISE_H
#define _PAXLOG_WIRE_NOISE_H

#include "base/types.h"

#define PAXLOG_NOISE_KEY_SIZE 32
#define PAXLOG_NOISE_TAG_SIZE 16
#define PAXLOG_NOISE_PROLOGUE_MAX 64

struct paxlog_noise_message {
	u8 ephemeral[PAXLOG_NOISE_KEY_SIZE];
	u8 tag[PAXLOG_NOISE_TAG_SIZE];
} __packed;

/* A handshake under way. */
struct paxlog_noise {
	u8 hash[PAXLOG_NOISE_KEY_SIZE];
	u8 chain[PAXLOG_NOISE_KEY_SIZE];
	u8 key[PAXLOG_NOISE_KEY_SIZE];
	/* The initiator's: it holds the secret half here, and the responder the public one. */
	u8 ephemeral[PAXLOG_NOISE_KEY_SIZE];
};

/* One direction of a connection. At a message a nanosecond, the nonce lasts for centuries. */
struct paxlog_cipher {
	u8 key[PAXLOG_NOISE_KEY_SIZE];
	u64 nonce;
};

struct paxlog_ciphers {
	struct paxlog_cipher send, receive;
};

/* Starts afresh, so a responder can try one message against several keys. */
void paxlog_noise_init(struct paxlog_noise *noise, const u8 psk[PAXLOG_NOISE_KEY_SIZE],
		       const void *prologue, size_t prologue_size);
bool paxlog_noise_write_first(struct paxlog_noise *noise, const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE],
			      struct paxlog_noise_message *message);
/* Needs no curve arithmetic. Success does not show that the message is fresh. */
bool paxlog_noise_read_first(struct paxlog_noise *noise,
			     const struct paxlog_noise_message *message);
/* These two fill in @session if they succeed, and wipe @noise either way. */
bool paxlog_noise_write_second(struct paxlog_noise *noise,
			       const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE],
			       struct paxlog_noise_message *message,
			       struct paxlog_ciphers *session);
bool paxlog_noise_read_second(struct paxlog_noise *noise,
			      const struct paxlog_noise_message *message,
			      struct paxlog_ciphers *session);

/* @size counts the plaintext, and the sealed text is a tag longer. @out may equal @in. */
void paxlog_cipher_seal(struct paxlog_cipher *cipher, u8 *out, const u8 *in, size_t size);
bool paxlog_cipher_open(struct paxlog_cipher *cipher, u8 *out, const u8 *in, size_t size);

#endif
