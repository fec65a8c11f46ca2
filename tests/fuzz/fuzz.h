/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

/* libFuzzer takes a failed assertion for a crash. */
#undef NDEBUG
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
