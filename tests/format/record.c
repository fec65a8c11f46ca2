// SPDX-License-Identifier: GPL-2.0
/* The life of one cluster, which made the fixtures. It ends as a, b, the witness w and a token. */
#include "format.h"
#include "userspace-tools/cli/token.h"
#include "wire/message.h"

#define FIRST_SEQ 1001
#define SNAPSHOT_SIZE 5000
#define SNAPSHOT_PIECE 3000
#define DAY_MS (24 * 3600 * 1000ULL)

enum {
	A,
	B,
	C,
	W,
	E
};

#define ask(member, op, expected, type, ...)                                                   \
	member_ask(member, PAXLOG_OP_##op, &(struct type){ __VA_ARGS__ }, sizeof(struct type), \
		   PAXLOG_##expected)

static struct paxlog_packet *samples[PAXLOG_MSG_TYPES];
/* What has been asked for, so that the expected contents owe nothing to the code that reads. */
static u32 sizes[2048];
static u64 first_seq = FIRST_SEQ, next_seq = FIRST_SEQ, snapshot_through;
static FILE *log_file;
static u64 log_index;

/* Keeps the smallest message of each type, but prefers one with data. */
static void sample(const struct paxlog_packet *packet)
{
	struct paxlog_packet **kept = &samples[packet->data[0]];
	struct paxlog_msg msg, old;

	require(paxlog_msg_decode(packet, &msg));
	if (*kept && paxlog_msg_decode(*kept, &old) &&
	    (!msg.size || (old.size && old.size <= msg.size)))
		return;
	paxlog_buffer_free(*kept);
	*kept = paxlog_packet_alloc(packet->peer, packet->lane, packet->size);
	memcpy((*kept)->data, packet->data, packet->size);
}

static void save_applied_entries(void)
{
	const struct paxlog_log *log = &members[A]->replica->log;

	require(log_index >= log->base.index);
	while (log_index < log->applied) {
		const struct paxlog_entry *entry = paxlog_log_slot(log, ++log_index)->entry;

		fwrite(&entry->header, 1, paxlog_entry_bytes(&entry->header), log_file);
	}
}

/* One line, of exactly @size bytes. */
static void make_text(char *text, const char *kind, u64 number, u32 size)
{
	u32 at = sprintf(text, "%s %llu ", kind, (unsigned long long)number);

	for (; at < size; at++)
		text[at] = 'a' + (number + at) % 23;
	text[size - 1] = '\n';
}

static u32 put_record(u8 *out, u8 kind, const void *data, u32 size)
{
	paxlog_record_init((void *)out, kind, size);
	memcpy(out + sizeof(struct paxlog_record_header), data, size);
	return sizeof(struct paxlog_record_header) + size;
}

static u32 put_entry(u8 *out, u64 seq, u32 size)
{
	char text[U16_MAX];

	sizes[seq - FIRST_SEQ] = size;
	make_text(text, "entry", seq, size);
	return put_record(out, PAXLOG_RECORD_ENTRY, text, size);
}

static void append_batch(int member, u32 count, u32 size, enum paxlog_result expected)
{
	u8 body[U16_MAX];
	u32 used = 0;

	for (u32 i = 0; i < count; i++)
		used += put_entry(body + used, next_seq + i, size + i);
	member_ask(member, PAXLOG_OP_APPEND, body, used, expected);
	next_seq += expected ? 0 : count;
}

static void append(int member, u32 size)
{
	append_batch(member, 1, size, PAXLOG_OK);
}

static u32 put_conditional(u8 *body, const struct paxlog_op_condition *condition)
{
	memcpy(body, condition, sizeof(*condition));
	return sizeof(*condition) + put_entry(body + sizeof(*condition), next_seq, 16);
}

static void append_if(int member, struct paxlog_op_condition condition, enum paxlog_result expected)
{
	u8 body[256];

	member_ask(member, PAXLOG_OP_APPEND_IF, body, put_conditional(body, &condition), expected);
	next_seq += !expected;
}

static struct paxlog_op_condition from_producer(u32 number, u64 seq)
{
	struct paxlog_op_condition condition = { .flags = cpu_to_le64(PAXLOG_IF_PRODUCER),
						 .producer_seq = cpu_to_le64(seq) };

	sprintf(condition.producer, "producer %u", number);
	return condition;
}

static void set(enum paxlog_setting setting, u64 value)
{
	ask(A, SET, OK, paxlog_op_set, cpu_to_le64(value), setting);
}

static u64 begin_snapshot(int member)
{
	return ask(member, SNAPSHOT_BEGIN, OK, paxlog_op_snapshot_begin, cpu_to_le64(next_seq - 1),
		   cpu_to_le64(SNAPSHOT_SIZE));
}

static void save_piece(int member, u64 ticket, u64 through, u32 offset, u32 size)
{
	struct paxlog_op_snapshot_piece piece = { cpu_to_le64(ticket), cpu_to_le64(offset) };
	char text[SNAPSHOT_SIZE];
	u8 body[U16_MAX];

	make_text(text, "snapshot", through, sizeof(text));
	memcpy(body, &piece, sizeof(piece));
	size = put_record(body + sizeof(piece), PAXLOG_RECORD_SNAPSHOT, text + offset, size);
	member_ask(member, PAXLOG_OP_SNAPSHOT_PIECE, body, sizeof(piece) + size, PAXLOG_OK);
}

/* Entries lie before, between and after the snapshot's pieces. */
static void save_and_trim(int member)
{
	struct paxlog_position first = members[member]->view.next;
	u64 ticket;

	append_batch(member, 3, 40, PAXLOG_OK);
	snapshot_through = next_seq - 1;
	ticket = begin_snapshot(member);
	save_piece(member, ticket, snapshot_through, 0, SNAPSHOT_PIECE);
	append(member, 100);
	save_piece(member, ticket, snapshot_through, SNAPSHOT_PIECE,
		   SNAPSHOT_SIZE - SNAPSHOT_PIECE);
	ask(member, SNAPSHOT_COMMIT, OK, paxlog_op_snapshot_piece, cpu_to_le64(ticket),
	    cpu_to_le64(SNAPSHOT_SIZE));
	first_seq = ask(member, TRIM, OK, paxlog_op_trim, cpu_to_le64(first.seq),
			cpu_to_le64(first.offset));
	append(member, 10000);
}

static struct paxlog_addr address_of(int member)
{
	return (struct paxlog_addr){ { [10] = 0xff, 0xff, 127, 0, 0, 1 },
				     cpu_to_le16(7701 + member) };
}

static u64 id_of(int member)
{
	return 0xa1a2a3a4a5a6a7a8 + member * 0x1010101010101010;
}

static u64 ask_about(enum paxlog_op op, int member, enum paxlog_duty duty,
		     enum paxlog_result expected)
{
	struct paxlog_op_member body = { { "abcwe"[member] }, address_of(member), duty };

	return member_ask(A, op, &body, sizeof(body), expected);
}

static void start(int member, enum paxlog_duty duty)
{
	u32 serial = member == A ? 1 : ask_about(PAXLOG_OP_MEMBER_ADD, member, duty, PAXLOG_OK);
	struct paxlog_params *params = &member_create(member)->params;

	params->id = id_of(member);
	params->serial = serial;
	params->name[0] = "abcwe"[member];
	params->addr = address_of(member);
	params->seeds[0] = (struct paxlog_contact){ cpu_to_le64(id_of(A)), address_of(A) };
	count_from(0x10, params->cluster_id, sizeof(params->cluster_id));
	count_from(0x20, params->key, sizeof(params->key));
	host_start(members[member]);
	member_link(member, true);
	cluster_wait(500);
	require(host_phase(members[member]) == PAXLOG_PHASE_RUNNING);
}

static void restart(int member)
{
	member_event(member, EVENT_RESTART, 0, nullptr, 0);
	member_link(member, true);
}

static void found(void)
{
	static u8 state[PAXLOG_ENTRY_MAX];

	start(A, PAXLOG_DUTY_VOTER);
	file_save("state", state, paxlog_state_save(members[A]->replica, state));
	log_index = members[A]->replica->log.applied;
	log_file = file_create("log");
	ask(A, RESTORE, OK, paxlog_op_restore, cpu_to_le64(FIRST_SEQ), cpu_to_le64(77));
	append(A, 4200);
	start(B, PAXLOG_DUTY_VOTER);
	start(C, PAXLOG_DUTY_VOTER);
	append_if(B, from_producer(1, 1), PAXLOG_OK);
	save_and_trim(B);
}

/* With no leader to refill its journal, b asks a follower. */
static void suffer_damage(void)
{
	const struct paxlog_store *store = &members[B]->replica->store;
	u64 block = store->layout.journal_at + store->journal.head % store->layout.journal_blocks;

	append(A, 20);
	append(A, 21);
	memset(members[B]->disk + block * PAXLOG_BLOCK_SIZE, 0, PAXLOG_BLOCK_SIZE);
	member_link(A, false);
	member_event(B, EVENT_RESTART, 0, nullptr, 0);
	member_event(B, EVENT_WAIT | EVENT_MORE, 100, nullptr, 0);
	member_link(B, true);
	cluster_wait(100);
	member_link(A, true);
	cluster_wait(1000);
}

/* A follower probes the lane before it sends the request again. */
static void lose_a_request(void)
{
	int follower = paxlog_leading(members[B]->replica) ? A : B;
	u8 body[64];

	member_event(follower, EVENT_REQUEST, PAXLOG_OP_APPEND, body,
		     put_entry(body, next_seq++, 26));
	INIT_LIST_HEAD(&members[follower]->sent);
	cluster_wait(1000);
	require(members[follower]->view.next.seq == next_seq);
}

/* c is behind when it stands, so it fetches. */
static void change_leaders(void)
{
	member_link(C, false);
	append(B, 22);
	member_link(A, false);
	member_event(B, EVENT_RESTART, 0, nullptr, 0);
	member_event(B, EVENT_WAIT, 160, nullptr, 0);
	member_link(B, true);
	member_link(C, true);
	for (int i = 0; i < 4; i++) {
		member_event(C, EVENT_WAIT, 255, nullptr, 0);
		cluster_deliver();
	}
	append(C, 23);
	member_link(A, true);
	cluster_wait(200);
	member_ask(B, PAXLOG_OP_TRANSFER, "", 1, PAXLOG_OK);
	set(PAXLOG_SETTING_PREFERRED, 1);
	cluster_wait(2000);
	require(paxlog_leading(members[A]->replica));
	member_ask(B, PAXLOG_OP_BARRIER, "", 1, PAXLOG_OK);
}

static void swap_voter_for_witness(void)
{
	struct paxlog_op_key key;

	ask_about(PAXLOG_OP_MEMBER_REMOVE, C, 0, PAXLOG_OK);
	cluster_wait(1000);
	member_link(C, false);
	start(W, PAXLOG_DUTY_WITNESS);
	count_from(0x80, &key, sizeof(key));
	member_ask(B, PAXLOG_OP_KEY_ROTATE, &key, sizeof(key), PAXLOG_OK);
	cluster_wait(1000);
	member_link(B, false);
	append(A, 24);
	member_link(B, true);
	cluster_wait(1000);
}

static void save_token(void)
{
	struct token token = { .duty = PAXLOG_DUTY_LEARNER, .name = "e", .seed_count = 2 };
	struct paxlog_addr addr = address_of(E);
	char text[TOKEN_TEXT_SIZE];

	token.serial = ask_about(PAXLOG_OP_MEMBER_ADD, E, PAXLOG_DUTY_LEARNER, PAXLOG_OK);
	count_from(0x10, token.cluster_id, sizeof(token.cluster_id));
	count_from(0x80, token.key, sizeof(token.key));
	memcpy(token.address.ip, addr.ip, sizeof(addr.ip));
	token.address.port = le16_to_cpu(addr.port);
	for (int member = A; member <= B; member++) {
		token.seeds[member] = (struct token_seed){ id_of(member), token.address };
		token.seeds[member].address.port = le16_to_cpu(address_of(member).port);
	}
	token_format(&token, text);
	strcat(text, "\n");
	file_save("token", text, strlen(text));
}

static void lock(int member, u8 flags)
{
	member_event(member, EVENT_LOCK, flags, nullptr, 0);
	cluster_wait(100);
}

/* No checkpoint follows on b, so all of this is only in its journal. */
static void fill_journal(void)
{
	set(PAXLOG_SETTING_ELECTION_MS, 900);
	set(PAXLOG_SETTING_HEARTBEAT_MS, 100);
	set(PAXLOG_SETTING_TIMEOUT_MS, 60000);
	set(PAXLOG_SETTING_CAPACITY, 1536 << 10);
	set(PAXLOG_SETTING_RETAIN_BYTES, 1 << 20);
	set(PAXLOG_SETTING_RETAIN_MS, 36500 * DAY_MS);
	set(PAXLOG_SETTING_LEASE_MS, 3000);
	save_token();
	save_and_trim(A);
	append_batch(B, 20, 30, PAXLOG_OK);
	append_if(A, from_producer(1, 2), PAXLOG_OK);
	append_if(B, from_producer(2, 1), PAXLOG_OK);
	lock(A, PAXLOG_CLAIM_SHARED);
	lock(B, 0);
	member_event(B, EVENT_ARM, 200, nullptr, 0);
	cluster_wait(100);
	save_piece(A, begin_snapshot(A), next_seq - 1, 0, 100);
	append(A, 17000);
	append(A, 25);
}

static void save_contents(void)
{
	FILE *file = file_create("contents");
	char text[U16_MAX];

	for (u64 seq = first_seq; seq < next_seq; seq++) {
		make_text(text, "entry", seq, sizes[seq - FIRST_SEQ]);
		fprintf(file, "%llu:%.*s", (unsigned long long)seq, sizes[seq - FIRST_SEQ], text);
	}
	make_text(text, "snapshot", snapshot_through, SNAPSHOT_SIZE);
	fwrite(text, 1, SNAPSHOT_SIZE, file);
	require(!fclose(file));
}

static void save_images(void)
{
	file_save("crashed.img", members[B]->disk, sizeof(members[B]->disk));
	file_save("witness.img", members[W]->disk, sizeof(members[W]->disk));
	save_applied_entries();
	host_finish(members[A]);
	file_save("clean.img", members[A]->disk, sizeof(members[A]->disk));
	save_contents();
	restart(A);
	cluster_wait(5000);
}

static void use_locks_and_fences(void)
{
	struct paxlog_op_condition guard = { .flags = cpu_to_le64(PAXLOG_IF_TOKEN) };

	lock(A, PAXLOG_CLAIM_TRY);
	guard.token = cpu_to_le64(members[B]->lock.token);
	append_if(B, guard, PAXLOG_OK);
	lock(B, 0);
	append_if(B, guard, PAXLOG_LOCK_LOST);
	ask_about(PAXLOG_OP_FENCE, W, 0, PAXLOG_NOT_ARMED);
	ask(A, FENCE_PAUSE, OK, paxlog_op_pause, true);
	ask_about(PAXLOG_OP_FENCE, B, 0, PAXLOG_FENCE_PAUSED);
	ask(A, FENCE_PAUSE, OK, paxlog_op_pause, false);
	cluster_wait(2000);
	ask_about(PAXLOG_OP_FENCE, B, 0, PAXLOG_UNKNOWN);
	cluster_wait(5000);
}

static void be_refused(void)
{
	struct paxlog_op_condition last = { cpu_to_le64(PAXLOG_IF_LAST),
					    cpu_to_le64(next_seq - 1) };

	append_if(A, last, PAXLOG_OK);
	append_if(A, last, PAXLOG_CONDITION);
	append_if(A, from_producer(1, 2), PAXLOG_UNCHANGED);
	append_if(A, from_producer(1, 4), PAXLOG_PRODUCER_GAP);
	ask(A, SET, BAD_SETTING, paxlog_op_set, cpu_to_le64(301), PAXLOG_SETTING_HEARTBEAT_MS);
	ask(A, SET, CAPACITY_TOO_LARGE, paxlog_op_set, cpu_to_le64(3 << 20),
	    PAXLOG_SETTING_CAPACITY);
	ask(A, RESTORE, NOT_EMPTY, paxlog_op_restore, cpu_to_le64(5000));
	ask(A, TRIM, PAST_END, paxlog_op_trim, cpu_to_le64(next_seq + 1));
	ask(A, TRIM, PAST_SNAPSHOT, paxlog_op_trim, cpu_to_le64(next_seq));
	ask(A, SNAPSHOT_BEGIN, SNAPSHOT_STALE, paxlog_op_snapshot_begin, cpu_to_le64(FIRST_SEQ));
	ask(A, SNAPSHOT_COMMIT, SNAPSHOT_SUPERSEDED, paxlog_op_snapshot_piece, cpu_to_le64(1));
	ask_about(PAXLOG_OP_MEMBER_ADD, C, PAXLOG_DUTY_WITNESS, PAXLOG_SECOND_WITNESS);
	ask_about(PAXLOG_OP_MEMBER_PROMOTE, E, 0, PAXLOG_OK);
	ask(A, MEMBER_ADDRESS, OK, paxlog_op_member, "e", address_of(C));
	ask_about(PAXLOG_OP_MEMBER_REPLACE, E, 0, PAXLOG_OK);
}

static void run_out_of_space(void)
{
	set(PAXLOG_SETTING_CAPACITY, 32768);
	append_batch(A, 1, 10000, PAXLOG_FULL);
	ask(A, TRIM, OK, paxlog_op_trim, cpu_to_le64(next_seq), 0, true);
	set(PAXLOG_SETTING_RETAIN_BYTES, 4096);
	for (int i = 0; i < 8; i++)
		append(A, 1000);
	set(PAXLOG_SETTING_RETAIN_MS, 1000);
	cluster_wait(2000);
	require(members[A]->view.first.seq == next_seq);
}

/* The table of producers overflows, in one bundle of many requests. */
static void forget_producers(void)
{
	for (u32 number = 3; number < 1030; number++) {
		struct paxlog_op_condition condition = from_producer(number, 1);
		u8 body[256];

		member_event(A, EVENT_REQUEST | EVENT_MORE, PAXLOG_OP_APPEND_IF, body,
			     put_conditional(body, &condition));
	}
	cluster_wait(100);
	append_if(A, from_producer(2, 1), PAXLOG_PRODUCER_FORGOTTEN);
}

void record(void)
{
	LIST_HEAD(packets);

	cluster_tap = sample;
	found();
	suffer_damage();
	lose_a_request();
	change_leaders();
	swap_voter_for_witness();
	fill_journal();
	save_images();

	/* The rest goes only into the log. */
	use_locks_and_fences();
	be_refused();
	run_out_of_space();
	forget_producers();
	save_applied_entries();
	require(!fclose(log_file));

	for (int type = PAXLOG_MSG_PING; type < PAXLOG_MSG_TYPES; type++) {
		if (!samples[type])
			errx(1, "no %s was sent", paxlog_msg_name(type));
		list_add_tail(&samples[type]->link, &packets);
	}
	exchange_record(&packets);
}
