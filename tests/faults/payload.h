/* SPDX-License-Identifier: GPL-2.0 */
/* Entries whose every byte follows from a writer and a number, so any reader can check them. */
#ifndef FAULTS_PAYLOAD_H
#define FAULTS_PAYLOAD_H

#include <stddef.h>
#include <stdint.h>

#define PAYLOAD_MAX (64 << 10)

struct payload {
	uint32_t writer;
	uint32_t number;
	uint64_t words[PAYLOAD_MAX / sizeof(uint64_t)];
};

/* Returns the size: mostly below a block, and now and then many blocks. */
size_t payload_make(struct payload *payload, uint32_t writer, uint32_t number);
bool payload_valid(const void *data, size_t size);

#endif
