/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAULTS_MUST_H
#define FAULTS_MUST_H

#include <err.h>
#include <string.h>

/* Exits if @result is a negative errno. */
static inline int must(int result, const char *what)
{
	if (result < 0)
		errx(1, "cannot %s: %s", what, strerror(-result));
	return result;
}

#endif
