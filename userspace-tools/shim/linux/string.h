/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_STRING_H
#define _PAXLOG_SHIM_STRING_H

#include <string.h>

#include <linux/errno.h>
#include <linux/types.h>

static inline void memzero_explicit(void *data, size_t size)
{
	explicit_bzero(data, size);
}

/* The first byte that is not @value, or NULL. */
static inline void *memchr_inv(const void *data, int value, size_t size)
{
	const u8 *byte = data;

	/* Bytes that each equal the next are all alike, and memcmp() is fast. */
	if (!size || (*byte == (u8)value && !memcmp(byte, byte + 1, size - 1)))
		return nullptr;
	while (*byte == (u8)value)
		byte++;
	return (void *)byte;
}

/* Returns the length copied, or -E2BIG if @from was cut short. */
static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t length = strnlen(from, size);
	bool fits = length < size;

	if (!size)
		return -E2BIG;
	if (!fits)
		length--;
	memcpy(to, from, length);
	to[length] = '\0';
	return fits ? (ssize_t)length : -E2BIG;
}

#endif
