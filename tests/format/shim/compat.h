/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FORMAT_SHIM_COMPAT_H
#define FORMAT_SHIM_COMPAT_H

#define paxlog_blake2s(out, in, size) blake2s(out, in, NULL, BLAKE2S_HASH_SIZE, size, 0)

#endif
