// SPDX-License-Identifier: GPL-2.0
#include <xxhash.h>

#include "store/layout.h"

/* Every checksum passes, unless it is changed itself, so that mutations reach the parsers. */
XXH64_hash_t XXH64(const void *data, size_t size, XXH64_hash_t seed)
{
	/* What is shorter than a sector is a name, and names must still differ. */
	return size < PAXLOG_SECTOR_DATA ? XXH3_64bits_withSeed(data, size, seed) : 1;
}
