/* SPDX-License-Identifier: GPL-2.0 */
/* This folder gives the Noise code the kernel's primitives, from libb2 and libsodium. */
#ifndef FUZZ_KERNEL_COMPAT_H
#define FUZZ_KERNEL_COMPAT_H

#define paxlog_blake2s(out, in, size) blake2s(out, in, nullptr, BLAKE2S_HASH_SIZE, size, 0)

#endif
