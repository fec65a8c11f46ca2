/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_BUG_H
#define _PAXLOG_SHIM_BUG_H

#include <linux/types.h>

/* In shim.c, unless the program has its own. */
void paxlog_shim_warn(const char *file, int line, const char *condition);

static inline bool paxlog_shim_warn_if(bool broken, const char *file, int line, const char *text)
{
	if (unlikely(broken))
		paxlog_shim_warn(file, line, text);
	return broken;
}

#define WARN_ON_ONCE(condition) paxlog_shim_warn_if(condition, __FILE__, __LINE__, #condition)

#endif
