/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FUZZ_KERNEL_CHACHA20POLY1305_H
#define FUZZ_KERNEL_CHACHA20POLY1305_H

#include <linux/kernel.h>
#include <linux/types.h>
#include <sodium.h>

struct fuzz_nonce {
	__le32 zero;
	__le64 count;
} __packed;

static inline void chacha20poly1305_encrypt(u8 *out, const u8 *in, size_t size, const u8 *data,
					    size_t data_size, u64 count, const u8 *key)
{
	struct fuzz_nonce nonce = { .count = cpu_to_le64(count) };

	crypto_aead_chacha20poly1305_ietf_encrypt(out, nullptr, in, size, data, data_size, nullptr,
						  (const u8 *)&nonce, key);
}

static inline bool chacha20poly1305_decrypt(u8 *out, const u8 *in, size_t size, const u8 *data,
					    size_t data_size, u64 count, const u8 *key)
{
	struct fuzz_nonce nonce = { .count = cpu_to_le64(count) };

	return !crypto_aead_chacha20poly1305_ietf_decrypt(out, nullptr, nullptr, in, size, data,
							  data_size, (const u8 *)&nonce, key);
}

#endif
