/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_SHIM_TIME64_H
#define _PAXLOG_SHIM_TIME64_H

#define MSEC_PER_SEC 1000L
#define USEC_PER_MSEC 1000L
#define USEC_PER_SEC 1000000L

#endif
