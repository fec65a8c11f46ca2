// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "store/archive.h"
#include "store/sector.h"

bool paxlog_archive_init(struct paxlog_archive *archive, const struct paxlog_layout *layout,
			 struct paxlog_disk *disk)
{
	archive->layout = layout;
	archive->disk = disk;
	archive->next.seq = 1;
	archive->memory_blocks = max(4 * (layout->entry_max / PAXLOG_BLOCK_SIZE), 8U);
	archive->memory = vzalloc((size_t)archive->memory_blocks * PAXLOG_BLOCK_SIZE);
	return archive->memory;
}

void paxlog_archive_free(struct paxlog_archive *archive)
{
	vfree(archive->memory);
}

static struct paxlog_block *in_memory(const struct paxlog_archive *archive, u64 block)
{
	return &archive->memory[block & (archive->memory_blocks - 1)];
}

bool paxlog_archive_fits_memory(const struct paxlog_archive *archive, u32 size)
{
	return paxlog_block_of(archive->next.offset + size) <
	       archive->written + archive->memory_blocks;
}

bool paxlog_archive_fits_disk(const struct paxlog_archive *archive, u32 size)
{
	return paxlog_block_of(archive->next.offset + size) <= archive->limit;
}

static void evict_before(struct paxlog_archive *archive, u64 block)
{
	atomic64_set(&archive->memory_first, block);
	/* Pairs with paxlog_archive_peek(): whoever sees the new bytes also sees the eviction. */
	smp_wmb();
}

bool paxlog_archive_peek(const struct paxlog_archive *archive, u64 block, struct paxlog_block *out)
{
	if (block < (u64)atomic64_read(&archive->memory_first))
		return false;
	memcpy(out, in_memory(archive, block), sizeof(*out));
	/* Pairs with evict_before(). */
	smp_rmb();
	return block >= (u64)atomic64_read(&archive->memory_first);
}

void paxlog_archive_append(struct paxlog_archive *archive, const u8 *records, u32 size, u64 entries)
{
	u64 number = paxlog_archive_head(archive), seq = archive->next.seq;
	u32 used = archive->next.offset - number * PAXLOG_BLOCK_DATA, boundary = 0;

	for (u32 done = 0, part; done < size; done += part, number++, used = 0) {
		struct paxlog_block *block = in_memory(archive, number);

		if (!used) {
			if (number >=
			    atomic64_read(&archive->memory_first) + archive->memory_blocks)
				evict_before(archive, number - archive->memory_blocks + 1);
			while (boundary < done) {
				const struct paxlog_record_header *header =
					(const void *)(records + boundary);

				boundary += sizeof(*header) + paxlog_record_size(header);
				seq += paxlog_record_kind(header) == PAXLOG_RECORD_ENTRY;
			}
			block->seq = cpu_to_le64(seq);
			block->skip = cpu_to_le32(boundary - done);
		}
		part = min(size - done, PAXLOG_BLOCK_DATA - used);
		memcpy(block->data + used, records + done, part);
	}
	archive->next.offset += size;
	archive->next.seq += entries;
}

static void write_done(struct paxlog_io *io)
{
	container_of(io, struct paxlog_archive, io)->written += io->count;
}

void paxlog_archive_run(struct paxlog_archive *archive)
{
	const struct paxlog_layout *layout = archive->layout;
	u64 first = archive->written, count = paxlog_archive_head(archive) - first;

	if (archive->io.busy || !count ||
	    (count < layout->chunk_blocks && first >= archive->wanted))
		return;
	count = min3(count, archive->memory_blocks - (first & (archive->memory_blocks - 1)),
		     layout->archive_blocks - paxlog_mod(first, layout->archive_blocks));
	for (u64 block = first; block < first + count; block++)
		paxlog_block_seal(layout, in_memory(archive, block), block);
	archive->io.done = write_done;
	paxlog_disk_start(archive->disk, &archive->io, PAXLOG_IO_WRITE,
			  paxlog_archive_place(layout, first), count, in_memory(archive, first));
}

void paxlog_archive_store(struct paxlog_archive *archive, u64 block, u32 count, void *data)
{
	archive->io.done = NULL;
	paxlog_disk_start(archive->disk, &archive->io, PAXLOG_IO_WRITE_FUA,
			  paxlog_archive_place(archive->layout, block), count, data);
}

/* From the block's header, past its checksum, to the last byte in use. */
static u32 open_size(u64 offset)
{
	u32 used = paxlog_mod(offset, PAXLOG_BLOCK_DATA);

	return used ? offsetof(struct paxlog_block, data) - sizeof(__le64) + used : 0;
}

static u8 *open_bytes(const struct paxlog_archive *archive)
{
	return (u8 *)in_memory(archive, paxlog_archive_head(archive)) + sizeof(__le64);
}

u32 paxlog_archive_save(const struct paxlog_archive *archive, u8 *out)
{
	u32 size = open_size(archive->next.offset);

	if (out)
		memcpy(out, open_bytes(archive), size);
	return size;
}

bool paxlog_archive_load(struct paxlog_archive *archive, struct paxlog_position next,
			 struct paxlog_bytes open)
{
	if (open.size != open_size(next.offset) || next.offset < archive->next.offset)
		return false;
	archive->next = next;
	archive->written = paxlog_archive_head(archive);
	evict_before(archive, archive->written);
	memcpy(open_bytes(archive), open.data, open.size);
	return true;
}
