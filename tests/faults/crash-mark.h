/* SPDX-License-Identifier: GPL-2.0 */
/* The marks that crash-record leaves in the log of dm-log-writes, for crash-replay. */
#ifndef FAULTS_CRASH_MARK_H
#define FAULTS_CRASH_MARK_H

/* After an append has returned: its entry, its writer and its number. */
#define MARK_ACKED "acked:%u:%u:%u"
/* Before a trim is asked for: the first entry to keep. */
#define MARK_TRIM "trim:%u"

#endif
