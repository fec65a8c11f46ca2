// SPDX-License-Identifier: GPL-2.0
#include "base/entry.h"

struct paxlog_entry *paxlog_entry_create(enum paxlog_entry_type type, const void *data, u32 size)
{
	struct paxlog_entry *entry = paxlog_buffer_alloc(sizeof(*entry) + size);

	if (!entry)
		return NULL;
	entry->header = (struct paxlog_entry_header){
		.size = cpu_to_le32(size),
		.type = cpu_to_le32(type),
	};
	if (size)
		memcpy(entry->data, data, size);
	return entry;
}

struct paxlog_entry *paxlog_entry_copy(const struct paxlog_entry_header *header)
{
	struct paxlog_entry *entry;

	entry = paxlog_entry_create(paxlog_entry_type(header), header + 1,
				    le32_to_cpu(header->size));
	if (entry)
		entry->header = *header;
	return entry;
}

const struct paxlog_entry_header *paxlog_entry_take(struct paxlog_bytes *bytes)
{
	const struct paxlog_entry_header *header = paxlog_bytes_take(bytes, sizeof(*header));
	const void *data;
	u32 size;

	if (!header)
		return NULL;
	size = le32_to_cpu(header->size);
	data = paxlog_bytes_take(bytes, size);
	if (!data)
		return NULL;

	switch (le32_to_cpu(header->type)) {
	case PAXLOG_ENTRY_NOOP:
	case PAXLOG_ENTRY_HOLE:
		return size ? NULL : header;
	case PAXLOG_ENTRY_CONFIG:
		if (size != sizeof(struct paxlog_config) || !paxlog_config_valid(data))
			return NULL;
		return header;
	case PAXLOG_ENTRY_EXPIRY:
		return size == sizeof(struct paxlog_expiry) ? header : NULL;
	default:
		/* A later format's entry is kept too, or it would be taken for damage. */
		return header;
	}
}

int paxlog_config_slot(const struct paxlog_config *config, u64 id)
{
	for (int slot = 0; id && slot < PAXLOG_MEMBERS_MAX; slot++)
		if (le64_to_cpu(config->id[slot]) == id)
			return slot;
	return -1;
}

bool paxlog_config_is_voter(const struct paxlog_config *config, u64 id)
{
	int slot = paxlog_config_slot(config, id);

	return slot >= 0 && (paxlog_config_all_voters(config) & BIT(slot));
}

/* Someone votes, every voter has an identity, and no identity counts twice. */
bool paxlog_config_valid(const struct paxlog_config *config)
{
	for (int slot = 0; slot < PAXLOG_MEMBERS_MAX; slot++) {
		u64 id = le64_to_cpu(config->id[slot]);

		if ((id || (paxlog_config_all_voters(config) & BIT(slot))) &&
		    paxlog_config_slot(config, id) != slot)
			return false;
	}
	return config->voters != 0;
}
