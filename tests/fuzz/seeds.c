// SPDX-License-Identifier: GPL-2.0
/*
 * Writes every fuzzer's first inputs, into the directories of those names. Most come from the life
 * of a small cluster: each member's events so far, its disk, and the packets that it got.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "host.h"
#include "userspace-tools/cli/token.h"
#include "wire/frame.h"
#include "wire/message.h"

#define TICK_MS 50
#define TICKS_MAX 200

static struct member {
	struct host *host;
	bool linked;
	FILE *stream;
	char *events;
	size_t size;
} members[HOST_MEMBERS + 1];

static bool seen[PAXLOG_MSG_TYPES];

static FILE *create_seed(const char *fuzzer)
{
	static unsigned int count;
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "%s/seed-%u", fuzzer, count++);
	file = fopen(path, "w");
	if (!file)
		err(1, "cannot create %s", path);
	return file;
}

static void save(const char *fuzzer, const void *data, size_t size)
{
	FILE *file = create_seed(fuzzer);

	fwrite(data, 1, size, file);
	fclose(file);
}

static void save_disk(const u8 *disk)
{
	FILE *file = create_seed("disk");

	for (u16 sector = 0; sector < HOST_SECTORS; sector++, disk += PAXLOG_SECTOR_SIZE) {
		struct item item = { .sector = cpu_to_le16(sector) };
		u16 size = PAXLOG_SECTOR_SIZE;

		while (size && !disk[size - 1])
			size--;
		if (!size)
			continue;
		item.size = cpu_to_le16(size);
		fwrite(&item, sizeof(item), 1, file);
		fwrite(disk, 1, size, file);
	}
	fclose(file);
}

static void save_members(void)
{
	for (u32 i = 1; i <= HOST_MEMBERS && members[i].host; i++) {
		fflush(members[i].stream);
		save("wire", members[i].events, members[i].size);
		save_disk(members[i].host->disk);
	}
}

/* Also as the only frame of a connection. */
static void save_packet(const struct paxlog_packet *packet)
{
	static const u8 tag[PAXLOG_NOISE_TAG_SIZE];
	__le32 size = cpu_to_le32(packet->size);
	__le16 length = cpu_to_le16(sizeof(size) + packet->size + sizeof(tag));
	FILE *file = create_seed("frame");

	save("message", packet->data, packet->size);
	fputc(packet->lane, file);
	fwrite(&length, sizeof(length), 1, file);
	fwrite(&size, sizeof(size), 1, file);
	fwrite(packet->data, 1, packet->size, file);
	fwrite(tag, sizeof(tag), 1, file);
	fclose(file);
}

static void apply(u32 member, enum event_kind kind, u8 argument, const void *data, u16 size)
{
	struct item event = { { { kind, argument } }, cpu_to_le16(size) };

	fwrite(&event, sizeof(event), 1, members[member].stream);
	fwrite(data, 1, size, members[member].stream);
	host_apply(members[member].host, &event, data);
}

static bool deliver_one(u32 from)
{
	struct paxlog_packet *packet =
		list_first_entry_or_null(&members[from].host->sent, struct paxlog_packet, link);

	if (!packet)
		return false;
	list_del(&packet->link);
	if (members[from].linked && members[packet->peer].linked) {
		if (!seen[packet->data[0]])
			save_packet(packet);
		seen[packet->data[0]] = true;
		apply(packet->peer, EVENT_PACKET, 2 * from + packet->lane, packet->data,
		      packet->size);
	}
	kvfree(packet);
	return true;
}

static void deliver(void)
{
	bool more = true;

	while (more) {
		more = false;
		for (u32 i = 1; i <= HOST_MEMBERS && members[i].host; i++)
			more |= deliver_one(i);
	}
}

static void tick(int count)
{
	while (count--) {
		for (u32 i = 1; i <= HOST_MEMBERS && members[i].host; i++) {
			apply(i, EVENT_WAIT, TICK_MS, "", 0);
			deliver();
		}
	}
}

static void set_linked(u32 member, bool linked)
{
	members[member].linked = linked;
	for (u32 i = 1; i <= HOST_MEMBERS; i++) {
		if (i == member || !members[i].linked)
			continue;
		apply(i, EVENT_LINK, 2 * member + linked, "", 0);
		apply(member, EVENT_LINK, 2 * i + linked, "", 0);
	}
}

static u64 ask(u32 member, enum paxlog_op op, const void *body, u16 size)
{
	apply(member, EVENT_REQUEST, op, body, size);
	deliver();
	for (int i = 0; !list_empty(&members[member].host->requests); i++) {
		assert(i < TICKS_MAX);
		tick(1);
	}
	if (members[member].host->answered.result)
		errx(1, "request %d on member %u: %s", op, member,
		     paxlog_result_text(members[member].host->answered.result));
	return members[member].host->answered.value;
}

/* A request whose body is @head and then one record. */
static void ask_with_record(u32 member, enum paxlog_op op, const void *head, u32 head_size, u8 kind,
			    u32 size)
{
	u8 body[HOST_ENTRY_MAX] = {};

	memcpy(body, head, head_size);
	paxlog_record_init((void *)(body + head_size), kind, size);
	ask(member, op, body, head_size + sizeof(struct paxlog_record_header) + size);
}

static void append(u32 member, u32 size)
{
	ask_with_record(member, PAXLOG_OP_APPEND, "", 0, PAXLOG_RECORD_ENTRY, size);
}

static void start(u32 member, enum paxlog_election election, enum paxlog_duty duty)
{
	struct member *self = &members[member];
	struct host *host = host_create(member, election);
	struct paxlog_op_member add = { { host->params.name[0] }, host->params.addr, duty };

	if (member != 1)
		ask(1, PAXLOG_OP_MEMBER_ADD, &add, sizeof(add));
	self->host = host;
	self->stream = open_memstream(&self->events, &self->size);
	fputc(2 * (member - 1) + election, self->stream);
	host_start(host);
	set_linked(member, true);
	tick(4);
	assert(host_phase(host) == PAXLOG_PHASE_RUNNING);
}

static void use_the_machine(u32 member)
{
	const struct paxlog_view *view = &members[member].host->view;
	struct paxlog_op_condition condition = { cpu_to_le64(PAXLOG_IF_PRODUCER),
						 .producer_seq = cpu_to_le64(1),
						 .producer = { 'a' + member } };
	struct paxlog_op_trim trim = { cpu_to_le64(view->next.seq),
				       cpu_to_le64(view->next.offset) };
	struct paxlog_op_snapshot_begin begin = { trim.seq, cpu_to_le64(10) };
	struct paxlog_op_set set = { .setting = PAXLOG_SETTING_RETAIN_MS };
	struct paxlog_op_snapshot_piece piece = {};

	ask_with_record(member, PAXLOG_OP_APPEND_IF, &condition, sizeof(condition),
			PAXLOG_RECORD_ENTRY, 10);
	piece.ticket = cpu_to_le64(ask(member, PAXLOG_OP_SNAPSHOT_BEGIN, &begin, sizeof(begin)));
	ask_with_record(member, PAXLOG_OP_SNAPSHOT_PIECE, &piece, sizeof(piece),
			PAXLOG_RECORD_SNAPSHOT, 10);
	piece.offset = begin.size;
	ask(member, PAXLOG_OP_SNAPSHOT_COMMIT, &piece, sizeof(piece));
	ask(member, PAXLOG_OP_TRIM, &trim, sizeof(trim));
	set.value = cpu_to_le64(60000 + member);
	ask(member, PAXLOG_OP_SET, &set, sizeof(set));
	apply(member, EVENT_LOCK, 0, "", 0);
	apply(member, EVENT_ARM, 100, "", 0);
	ask(member, PAXLOG_OP_BARRIER, "", 1);
}

/* The archive's first block, and a journal block with one after it. */
static void damage(u32 member)
{
	const struct paxlog_super *super = (void *)members[member].host->disk;
	struct paxlog_layout layout;
	u64 start;

	assert(paxlog_layout_load(&layout, super));
	apply(member, EVENT_RESTART, 0, "", 0);
	set_linked(member, true);
	start = le64_to_cpu(super->checkpoint.journal_start);
	append(1, 10);
	append(1, 10);
	apply(member, EVENT_DAMAGE, layout.journal_at + start % layout.journal_blocks, "", 0);
	apply(member, EVENT_DAMAGE, layout.archive_at, "", 0);
	/* With no leader to refill it, it asks a follower. */
	set_linked(1, false);
	apply(member, EVENT_RESTART, 0, "", 0);
	set_linked(member, true);
	tick(2);
	set_linked(1, true);
	ask(member, PAXLOG_OP_VERIFY, "", 1);
}

static void end_life(void)
{
	save_members();
	for (u32 i = 1; i <= HOST_MEMBERS; i++) {
		host_destroy(members[i].host);
		fclose(members[i].stream);
		free(members[i].events);
		members[i] = (struct member){};
	}
}

static void live(enum paxlog_election election)
{
	struct paxlog_op_member remove = { .name = "c" };
	struct paxlog_op_key key = { { 1 } };

	start(1, election, PAXLOG_DUTY_VOTER);
	append(1, 100);
	use_the_machine(1);
	append(1, 4000);
	save_members();
	start(2, election, PAXLOG_DUTY_VOTER);
	start(3, election, PAXLOG_DUTY_VOTER);
	save_members();
	damage(2);
	save_members();
	use_the_machine(2);

	/* Member 3 is behind when it stands, so that Paxos fetches. */
	set_linked(3, false);
	append(2, 10);
	set_linked(1, false);
	apply(2, EVENT_RESTART, 0, "", 0);
	apply(2, EVENT_WAIT, 160, "", 0);
	set_linked(2, true);
	set_linked(3, true);
	for (int i = 0; i < 4; i++) {
		apply(3, EVENT_WAIT, 255, "", 0);
		deliver();
	}
	append(3, 10);
	set_linked(1, true);
	tick(2);
	ask(1, PAXLOG_OP_TRANSFER, "\1", 1);
	ask(2, PAXLOG_OP_KEY_ROTATE, &key, sizeof(key));
	ask(2, PAXLOG_OP_MEMBER_REMOVE, &remove, sizeof(remove));
	tick(6);
	end_life();
}

static void live_with_witness(enum paxlog_election election)
{
	struct paxlog_op_set set = { cpu_to_le64(1000), PAXLOG_SETTING_LEASE_MS };

	start(1, election, PAXLOG_DUTY_VOTER);
	start(2, election, PAXLOG_DUTY_VOTER);
	start(3, election, PAXLOG_DUTY_WITNESS);
	ask(1, PAXLOG_OP_SET, &set, sizeof(set));
	apply(2, EVENT_LOCK, 0, "", 0);
	tick(8);
	set_linked(2, false);
	append(1, 10);
	end_life();
}

static void save_token(u8 seed_count)
{
	struct token token = { .name = "name", .seed_count = seed_count };
	char text[TOKEN_TEXT_SIZE];

	token_format(&token, text);
	save("token", text, strlen(text));
}

int main(void)
{
	for (int election = PAXLOG_ELECT_PAXOS; election <= PAXLOG_ELECT_RAFT; election++) {
		live(election);
		live_with_witness(election);
	}
	save_token(1);
	save_token(PAXLOG_MEMBERS_MAX);
	for (int type = PAXLOG_MSG_PING; type < PAXLOG_MSG_TYPES; type++)
		if (!seen[type])
			warnx("no seed has a %s", paxlog_msg_name(type));
	return 0;
}
