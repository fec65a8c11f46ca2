/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FUZZ_KERNEL_CURVE25519_H
#define FUZZ_KERNEL_CURVE25519_H

#include <linux/string.h>
#include <linux/types.h>
#include <sodium.h>

#define CURVE25519_KEY_SIZE crypto_scalarmult_BYTES

/* For a point of low order, the kernel gives zeroes and false. */
static inline bool curve25519(u8 *shared, const u8 *secret, const u8 *point)
{
	memset(shared, 0, CURVE25519_KEY_SIZE);
	return !crypto_scalarmult(shared, secret, point);
}

static inline bool curve25519_generate_public(u8 *point, const u8 *secret)
{
	return !crypto_scalarmult_base(point, secret);
}

#endif
