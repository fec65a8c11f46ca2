/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PAXLOG_STORE_INTERNAL_H
#define _PAXLOG_STORE_INTERNAL_H

#include "store/sector.h"
#include "store/store.h"

/* store.c */
bool paxlog_store_allocate(struct paxlog_store *store);
/* Returns a zeroed buffer, or fails the start-up. */
void *paxlog_store_scratch(struct paxlog_store *store, u32 which, u32 blocks);

/* batch.c */
void paxlog_batch_describe(const struct paxlog_log *log, u64 after, u64 through,
			   struct paxlog_batch_header *header);
/* Puts the entries into @run, as paxlog_run_put() does. */
u32 paxlog_batch_put(const struct paxlog_log *log, u64 after, u64 through, void *run, u32 offset);
/* Takes the ballot and the claim, with the batch's entries counted as lost. */
void paxlog_batch_claim(struct paxlog_log *log, const struct paxlog_batch_header *header);
/* @entries may stop short. @after_loss says that unreadable batches came before this one. */
enum paxlog_result paxlog_batch_replay(struct paxlog_log *log,
				       const struct paxlog_batch_header *header,
				       struct paxlog_bytes entries, bool after_loss);

/* journal.c */
void paxlog_journal_run(struct paxlog_store *store);
void paxlog_journal_synced(struct paxlog_log *log);

/* scan.c: replays the journal, given its whole ring */
enum paxlog_result paxlog_journal_scan(struct paxlog_store *store, struct paxlog_sector *ring);

#endif
