// SPDX-License-Identifier: GPL-2.0
/*
 * The applied state, as a checkpoint holds it and a transfer sends it: the last entry applied,
 * the machine, and the archive's open block. It is the same bytes on every member.
 */
#include "replica/internal.h"

u32 paxlog_state_save(const struct paxlog_replica *r, u8 *out)
{
	struct paxlog_disk_point saved =
		paxlog_point_save(paxlog_log_point(&r->log, r->log.applied));
	u32 size = sizeof(saved);

	if (!paxlog_has_state(r))
		return 0;
	if (out)
		memcpy(out, &saved, size);
	size += paxlog_machine_save(r->machine, out ? out + size : NULL);
	return size + paxlog_archive_save(&r->store.archive, out ? out + size : NULL);
}

bool paxlog_state_unknown(struct paxlog_bytes bytes)
{
	return paxlog_bytes_take(&bytes, sizeof(struct paxlog_disk_point)) &&
	       paxlog_machine_image_unknown(bytes);
}

bool paxlog_state_load(struct paxlog_machine *machine, struct paxlog_point *point,
		       struct paxlog_bytes *bytes)
{
	const struct paxlog_disk_point *saved = paxlog_bytes_take(bytes, sizeof(*saved));

	if (!saved)
		return false;
	*point = paxlog_point_load(*saved);
	return point->index < 1ULL << 62 && paxlog_machine_load(machine, bytes);
}

static void save(struct paxlog_store *store, u8 *out)
{
	paxlog_state_save(container_of(store, struct paxlog_replica, store), out);
}

bool paxlog_state_checkpoint(struct paxlog_replica *r, bool last)
{
	if (!paxlog_checkpoint_begin(&r->store, paxlog_state_save(r, NULL), save,
				     paxlog_apply_tail_block(r), last))
		return false;
	r->checkpoint_wanted = false;
	r->saving_version = le64_to_cpu(r->machine->roster.version);
	return true;
}

void paxlog_state_run(struct paxlog_replica *r)
{
	if (paxlog_checkpoint_ready(&r->store) &&
	    (r->checkpoint_wanted || paxlog_checkpoint_due(&r->store)) &&
	    !paxlog_state_checkpoint(r, false))
		paxlog_after(r, PAXLOG_RETRY_US);
}

void paxlog_state_reclaim(struct paxlog_replica *r)
{
	if (paxlog_apply_tail_block(r) > r->store.checkpoint.archive_tail)
		r->checkpoint_wanted = true;
}
