// SPDX-License-Identifier: GPL-2.0
/* The static functions are named after those of the Noise specification. */
#include <crypto/blake2s.h>
#include <crypto/chacha20poly1305.h>
#include <crypto/curve25519.h>

#include "compat.h"
#include "wire/noise.h"

#define HASH_SIZE BLAKE2S_HASH_SIZE

static const char protocol_name[] = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";

/* @size is at most HASH_SIZE + 1. */
static void hash_padded(u8 out[HASH_SIZE], const u8 key[HASH_SIZE], u8 pad, const u8 *data,
			size_t size)
{
	u8 input[BLAKE2S_BLOCK_SIZE + HASH_SIZE + 1];
	unsigned int i;

	memset(input, pad, BLAKE2S_BLOCK_SIZE);
	for (i = 0; i < HASH_SIZE; i++)
		input[i] ^= key[i];
	memcpy(input + BLAKE2S_BLOCK_SIZE, data, size);
	paxlog_blake2s(out, input, BLAKE2S_BLOCK_SIZE + size);
	memzero_explicit(input, sizeof(input));
}

/* The kernel exports no HMAC over BLAKE2s, and keyed BLAKE2s is a different function. */
static void hmac(u8 out[HASH_SIZE], const u8 key[HASH_SIZE], const u8 *data, size_t size)
{
	hash_padded(out, key, 0x36, data, size);
	hash_padded(out, key, 0x5c, out, HASH_SIZE);
}

/* @outputs ends with NULL, and may include @chain. */
static void hkdf(const u8 chain[HASH_SIZE], const u8 *input, size_t size, u8 *const *outputs)
{
	u8 secret[HASH_SIZE], block[HASH_SIZE + 1];
	size_t previous = 0;
	unsigned int i;

	hmac(secret, chain, input, size);
	for (i = 0; outputs[i]; i++) {
		block[previous] = i + 1;
		hmac(block, secret, block, previous + 1);
		memcpy(outputs[i], block, HASH_SIZE);
		previous = HASH_SIZE;
	}
	memzero_explicit(secret, sizeof(secret));
	memzero_explicit(block, sizeof(block));
}

/* @size is at most PAXLOG_NOISE_PROLOGUE_MAX. */
static void mix_hash(struct paxlog_noise *noise, const void *data, size_t size)
{
	u8 input[HASH_SIZE + PAXLOG_NOISE_PROLOGUE_MAX];

	memcpy(input, noise->hash, HASH_SIZE);
	memcpy(input + HASH_SIZE, data, size);
	paxlog_blake2s(noise->hash, input, HASH_SIZE + size);
	memzero_explicit(input, sizeof(input));
}

static void mix_key(struct paxlog_noise *noise, const u8 input[PAXLOG_NOISE_KEY_SIZE])
{
	u8 *const outputs[] = { noise->chain, noise->key, NULL };

	hkdf(noise->chain, input, PAXLOG_NOISE_KEY_SIZE, outputs);
}

static void mix_key_and_hash(struct paxlog_noise *noise, const u8 input[PAXLOG_NOISE_KEY_SIZE])
{
	u8 hash[HASH_SIZE];
	u8 *const outputs[] = { noise->chain, hash, noise->key, NULL };

	hkdf(noise->chain, input, PAXLOG_NOISE_KEY_SIZE, outputs);
	mix_hash(noise, hash, sizeof(hash));
	memzero_explicit(hash, sizeof(hash));
}

/* With a pre-shared key, an ephemeral key goes into the key as well as the hash. */
static void mix_ephemeral(struct paxlog_noise *noise, const struct paxlog_noise_message *message)
{
	mix_hash(noise, message->ephemeral, sizeof(message->ephemeral));
	mix_key(noise, message->ephemeral);
}

/* Fails on a point of low order. */
static bool mix_dh(struct paxlog_noise *noise, const u8 *secret, const u8 *public)
{
	u8 shared[CURVE25519_KEY_SIZE];
	bool valid = curve25519(shared, secret, public);

	mix_key(noise, shared);
	memzero_explicit(shared, sizeof(shared));
	return valid;
}

/* Each handshake key seals one empty payload, so the nonce is always 0. */
static void encrypt_and_hash(struct paxlog_noise *noise, u8 tag[PAXLOG_NOISE_TAG_SIZE])
{
	chacha20poly1305_encrypt(tag, NULL, 0, noise->hash, HASH_SIZE, 0, noise->key);
	mix_hash(noise, tag, PAXLOG_NOISE_TAG_SIZE);
}

static bool decrypt_and_hash(struct paxlog_noise *noise, const u8 tag[PAXLOG_NOISE_TAG_SIZE])
{
	if (!chacha20poly1305_decrypt(NULL, tag, PAXLOG_NOISE_TAG_SIZE, noise->hash, HASH_SIZE, 0,
				      noise->key))
		return false;
	mix_hash(noise, tag, PAXLOG_NOISE_TAG_SIZE);
	return true;
}

static void split(const struct paxlog_noise *noise, struct paxlog_cipher *from_initiator,
		  struct paxlog_cipher *from_responder)
{
	u8 *const outputs[] = { from_initiator->key, from_responder->key, NULL };

	hkdf(noise->chain, (const u8 *)"", 0, outputs);
	from_initiator->nonce = 0;
	from_responder->nonce = 0;
}

void paxlog_noise_init(struct paxlog_noise *noise, const u8 psk[PAXLOG_NOISE_KEY_SIZE],
		       const void *prologue, size_t prologue_size)
{
	paxlog_blake2s(noise->hash, (const u8 *)protocol_name, sizeof(protocol_name) - 1);
	memcpy(noise->chain, noise->hash, HASH_SIZE);
	mix_hash(noise, prologue, prologue_size);
	mix_key_and_hash(noise, psk);
}

bool paxlog_noise_write_first(struct paxlog_noise *noise, const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE],
			      struct paxlog_noise_message *message)
{
	if (!curve25519_generate_public(message->ephemeral, ephemeral))
		return false;
	memcpy(noise->ephemeral, ephemeral, sizeof(noise->ephemeral));
	mix_ephemeral(noise, message);
	encrypt_and_hash(noise, message->tag);
	return true;
}

bool paxlog_noise_read_first(struct paxlog_noise *noise, const struct paxlog_noise_message *message)
{
	memcpy(noise->ephemeral, message->ephemeral, sizeof(noise->ephemeral));
	mix_ephemeral(noise, message);
	return decrypt_and_hash(noise, message->tag);
}

bool paxlog_noise_write_second(struct paxlog_noise *noise,
			       const u8 ephemeral[PAXLOG_NOISE_KEY_SIZE],
			       struct paxlog_noise_message *message, struct paxlog_ciphers *session)
{
	bool valid = curve25519_generate_public(message->ephemeral, ephemeral);

	if (valid) {
		mix_ephemeral(noise, message);
		valid = mix_dh(noise, ephemeral, noise->ephemeral);
	}
	if (valid) {
		encrypt_and_hash(noise, message->tag);
		split(noise, &session->receive, &session->send);
	}
	memzero_explicit(noise, sizeof(*noise));
	return valid;
}

bool paxlog_noise_read_second(struct paxlog_noise *noise,
			      const struct paxlog_noise_message *message,
			      struct paxlog_ciphers *session)
{
	bool valid;

	mix_ephemeral(noise, message);
	valid = mix_dh(noise, noise->ephemeral, message->ephemeral) &&
		decrypt_and_hash(noise, message->tag);
	if (valid)
		split(noise, &session->send, &session->receive);
	memzero_explicit(noise, sizeof(*noise));
	return valid;
}

void paxlog_cipher_seal(struct paxlog_cipher *cipher, u8 *out, const u8 *in, size_t size)
{
	chacha20poly1305_encrypt(out, in, size, NULL, 0, cipher->nonce++, cipher->key);
}

bool paxlog_cipher_open(struct paxlog_cipher *cipher, u8 *out, const u8 *in, size_t size)
{
	if (!chacha20poly1305_decrypt(out, in, size + PAXLOG_NOISE_TAG_SIZE, NULL, 0, cipher->nonce,
				      cipher->key))
		return false;
	cipher->nonce++;
	return true;
}
