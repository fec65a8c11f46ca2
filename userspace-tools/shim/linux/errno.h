/* SPDX-License-Identifier: GPL-2.0 */
/* The C library's <errno.h> includes this name too, and needs the system's file. */
#ifndef _PAXLOG_SHIM_ERRNO_H
#define _PAXLOG_SHIM_ERRNO_H

#include_next <linux/errno.h>

#endif
