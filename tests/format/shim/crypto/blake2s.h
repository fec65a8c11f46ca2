/* SPDX-License-Identifier: GPL-2.0 */
/* The headers here give wire/noise.c the kernel's primitives, from libb2 and libsodium. */
#ifndef FORMAT_SHIM_BLAKE2S_H
#define FORMAT_SHIM_BLAKE2S_H

#include <blake2.h>

#define BLAKE2S_HASH_SIZE BLAKE2S_OUTBYTES
#define BLAKE2S_BLOCK_SIZE BLAKE2S_BLOCKBYTES

#endif
