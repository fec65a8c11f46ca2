/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FORMAT_SHIM_CHACHA20POLY1305_H
#define FORMAT_SHIM_CHACHA20POLY1305_H

#include <sodium.h>

#include "base/types.h"

struct shim_nonce {
	u8 zeroes[4];
	__le64 count;
} __packed;

static inline void chacha20poly1305_encrypt(u8 *out, const u8 *in, size_t size, const u8 *ad,
					    size_t ad_size, u64 count, const u8 *key)
{
	struct shim_nonce nonce = { .count = cpu_to_le64(count) };

	crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, in, size, ad, ad_size, NULL,
						  (const u8 *)&nonce, key);
}

static inline bool chacha20poly1305_decrypt(u8 *out, const u8 *in, size_t size, const u8 *ad,
					    size_t ad_size, u64 count, const u8 *key)
{
	struct shim_nonce nonce = { .count = cpu_to_le64(count) };

	return !crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, in, size, ad, ad_size,
							  (const u8 *)&nonce, key);
}

#endif
