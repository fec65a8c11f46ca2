// SPDX-License-Identifier: GPL-2.0
/*
 * Sending archive blocks and the applied state to whoever asks. All of it is committed, so any
 * member can serve it. A block goes with its number plus one in place of its checksum, or with 0
 * there if this member lacks it.
 */
#include "replica/internal.h"
#include "store/sector.h"

#define IMAGE_LIFE_US (2 * USEC_PER_SEC)

static void send_with_floor(struct paxlog_replica *r, u64 to, struct paxlog_msg *msg)
{
	struct paxlog_view view;

	paxlog_apply_view(r, &view);
	msg->first = view.first;
	msg->tail = view.tail;
	paxlog_router_send(r, to, msg);
}

static void send_blocks(struct paxlog_served *read)
{
	if (read->replica->phase == PAXLOG_PHASE_RUNNING)
		send_with_floor(read->replica, read->reply.to, &read->reply);
	paxlog_buffer_free(read->buffer);
	read->buffer = NULL;
}

static void blocks_read(struct paxlog_io *io)
{
	struct paxlog_served *read = container_of(io, struct paxlog_served, io);

	for (u32 i = 0; i < io->count; i++) {
		u64 number = read->reply.offset + i;
		bool valid =
			paxlog_block_valid(&read->replica->store.layout, &read->blocks[i], number);

		read->blocks[i].checksum = cpu_to_le64(valid ? number + 1 : 0);
	}
	send_blocks(read);
}

static struct paxlog_served *idle_read(struct paxlog_replica *r)
{
	for (size_t i = 0; i < ARRAY_SIZE(r->serve.reads); i++)
		if (!r->serve.reads[i].buffer)
			return &r->serve.reads[i];
	return NULL;
}

void paxlog_serve_blocks(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	struct paxlog_archive *archive = &r->store.archive;
	u32 chunk = r->store.layout.chunk_blocks, count = msg->total, on_disk = 0;
	u64 first = msg->offset, head = paxlog_archive_head(archive);
	struct paxlog_served *read = idle_read(r);

	if (!read || !msg->total || msg->total > chunk - (first & (chunk - 1)))
		return;
	read->buffer = paxlog_buffer_alloc((size_t)(count + 1) * PAXLOG_BLOCK_SIZE);
	if (!read->buffer)
		return;
	read->blocks = PTR_ALIGN(read->buffer, PAXLOG_BLOCK_SIZE);
	read->replica = r;
	read->reply = (struct paxlog_msg){
		.type = PAXLOG_MSG_BLOCKS,
		.to = msg->from,
		.token = msg->token,
		.offset = first,
		.total = head,
		.data = read->blocks,
		.size = count * PAXLOG_BLOCK_SIZE,
	};
	for (u32 i = 0; i < count; i++) {
		if (first + i >= head)
			memset(&read->blocks[i], 0, PAXLOG_BLOCK_SIZE);
		else if (paxlog_archive_peek(archive, first + i, &read->blocks[i]))
			read->blocks[i].checksum = cpu_to_le64(first + i + 1);
		else
			on_disk = i + 1;
	}
	read->io.done = blocks_read;
	if (on_disk)
		paxlog_disk_start(&r->store.disk, &read->io, PAXLOG_IO_READ,
				  paxlog_archive_place(&r->store.layout, first), on_disk,
				  read->blocks);
	else
		send_blocks(read);
}

static void drop_image(struct paxlog_serve *serve)
{
	kvfree(serve->image);
	serve->image = NULL;
}

/*
 * A state is known by its index. One that is being fetched is shared for as long as it is of use.
 */
void paxlog_serve_state(struct paxlog_replica *r, const struct paxlog_msg *msg)
{
	struct paxlog_msg reply = { .type = PAXLOG_MSG_STATE };
	struct paxlog_serve *serve = &r->serve;

	if (!paxlog_has_state(r) || r->consensus.witness)
		return;
	if (serve->image && msg->token != serve->image_index &&
	    serve->image_index < r->log.base.index)
		drop_image(serve);
	if (!serve->image) {
		serve->image_size = paxlog_state_save(r, NULL);
		serve->image_index = r->log.applied;
		serve->image = kvmalloc(serve->image_size, GFP_KERNEL | __GFP_NOWARN);
		if (!serve->image)
			return;
		paxlog_state_save(r, serve->image);
	}
	serve->image_until_us = r->now_us + IMAGE_LIFE_US;

	if (msg->token == serve->image_index && msg->offset < serve->image_size)
		reply.offset = msg->offset;
	reply.token = serve->image_index;
	reply.total = serve->image_size;
	reply.data = serve->image + reply.offset;
	reply.size = min_t(u32, reply.total - reply.offset, r->store.layout.entry_max);
	send_with_floor(r, msg->from, &reply);
	if (reply.offset + reply.size == reply.total)
		drop_image(serve);
}

void paxlog_serve_run(struct paxlog_replica *r)
{
	if (r->serve.image && paxlog_due(r, r->serve.image_until_us))
		drop_image(&r->serve);
}

void paxlog_serve_free(struct paxlog_replica *r)
{
	drop_image(&r->serve);
	for (size_t i = 0; i < ARRAY_SIZE(r->serve.reads); i++)
		paxlog_buffer_free(r->serve.reads[i].buffer);
}
