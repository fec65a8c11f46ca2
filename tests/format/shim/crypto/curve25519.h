/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FORMAT_SHIM_CURVE25519_H
#define FORMAT_SHIM_CURVE25519_H

#include <sodium.h>

#define CURVE25519_KEY_SIZE crypto_scalarmult_BYTES

#define curve25519(shared, secret, public) (!crypto_scalarmult(shared, secret, public))
#define curve25519_generate_public(public, secret) (!crypto_scalarmult_base(public, secret))

#endif
