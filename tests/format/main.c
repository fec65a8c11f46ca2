// SPDX-License-Identifier: GPL-2.0
/* Reads the fixtures in the working directory. The script run has the commands and their uses. */
#include <sodium.h>

#include <linux/xxhash.h>

#include "format.h"
#include "userspace-tools/cli/token.h"

struct paxlog_bytes file_load(const char *path)
{
	FILE *file = fopen(path, "r");
	size_t size;
	u8 *data;

	if (!file || fseek(file, 0, SEEK_END))
		err(1, "cannot read %s", path);
	size = ftell(file);
	data = malloc(size);
	rewind(file);
	require(fread(data, 1, size, file) == size);
	fclose(file);
	return (struct paxlog_bytes){ data, size };
}

FILE *file_create(const char *path)
{
	FILE *file = fopen(path, "w");

	if (!file)
		err(1, "cannot create %s", path);
	return file;
}

void file_save(const char *path, const void *data, size_t size)
{
	FILE *file = file_create(path);

	require(fwrite(data, 1, size, file) == size && !fclose(file));
}

void count_from(u8 first, void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((u8 *)data)[i] = first + i;
}

/* These offsets are format 1's, and must not follow the structs. */
static u64 word_at(const u8 *data, size_t offset)
{
	__le64 word;

	memcpy(&word, data + offset, sizeof(word));
	return le64_to_cpu(word);
}

static void seal(u8 *unit, size_t size, u64 seed, u64 mask)
{
	__le64 checksum = cpu_to_le64(xxh64(unit + 8, size - 8, seed) ^ mask);

	memcpy(unit, &checksum, sizeof(checksum));
}

/* The checksums of the journal's empty sectors would not compress. Masking twice undoes it. */
static void mask(const char *path)
{
	static const u8 zeroes[488];
	struct paxlog_bytes image = file_load(path);
	u8 *data = (u8 *)image.data;

	for (u8 *sector = data; sector < data + image.size; sector += 512)
		if (word_at(sector, 16) && !memcmp(sector + 24, zeroes, sizeof(zeroes)))
			seal(sector, 512, word_at(data, 176), word_at(sector, 0));
	file_save(path, data, image.size);
}

/* Sets the top bit of a byte in one superblock, or the format in one copy of the state. */
static void alter(const char *path, const char *what)
{
	struct paxlog_bytes image = file_load(path);
	u8 *data = (u8 *)image.data, *super = data + 24 * 4096;

	if (strcmp(what, "state")) {
		super[atoi(what)] |= 0x80;
		seal(super + 8, 4096 - 8, 0, 0);
	} else {
		data[32 * 4096 + 24 + 128 + 16] |= 0x80;
		seal(data + 32 * 4096, 512, word_at(data, 176) + 1, 0);
	}
	file_save(path, data, image.size);
}

static void expect_refused(const char *path)
{
	struct host *host = member_open(0, path);

	require(host_phase(host) == PAXLOG_PHASE_STOPPED);
	require(host->replica->stopped_by == PAXLOG_UNKNOWN_FORMAT);
	require(!memcmp(host->disk, file_load(path).data, sizeof(host->disk)));
}

static void describe(const char *path)
{
	struct host *host = member_open(0, path);

	if (host_phase(host) != PAXLOG_PHASE_RUNNING)
		errx(1, "%s: %s", path, paxlog_result_text(host->replica->stopped_by));
	describe_member(host->replica);
}

/* Prints what the first member holds, once any others have joined it, and then appends. */
static void form(char **paths)
{
	struct {
		struct paxlog_record_header header;
		char text[4];
	} entry = { .text = "new" };
	u64 last;
	int count;

	for (count = 0; paths[count]; count++) {
		member_open(count, paths[count]);
		member_link(count, true);
	}
	if (count == 1) {
		member_print_contents(0);
		return;
	}
	cluster_wait(2000);
	last = member_ask(0, PAXLOG_OP_BARRIER, "", 1, PAXLOG_OK);
	member_print_contents(0);
	paxlog_record_init(&entry.header, PAXLOG_RECORD_ENTRY, sizeof(entry.text));
	require(member_ask(0, PAXLOG_OP_APPEND, &entry, sizeof(entry), PAXLOG_OK) == last + 1);
}

static u64 archived;

static void hash_records(struct paxlog_sink *sink, const u8 *records, u32 size, u64 entries)
{
	archived = xxh64(size ? records : (const u8 *)"", size, archived + entries);
}

/* The state holds each request's result, so its hash covers those too. */
static void apply_log(void)
{
	struct paxlog_machine *machine = paxlog_machine_create(PAXLOG_ENTRY_MAX, 1);
	struct paxlog_bytes start = file_load("state"), log = file_load("log");
	struct paxlog_sink sink = { .append = hash_records };
	u8 *image = malloc(paxlog_state_max(PAXLOG_ENTRY_MAX));
	struct paxlog_point point;

	require(paxlog_state_load(machine, &point, &start));
	while (log.size) {
		const struct paxlog_entry_header *header = paxlog_entry_take(&log);
		struct paxlog_entry *entry;

		require(header);
		entry = paxlog_entry_copy(header);
		require(!paxlog_machine_entry_unknown(entry));
		require(paxlog_machine_apply(machine, entry, &sink));
		point.index++;
		printf("%llu type=%d", (unsigned long long)point.index, paxlog_entry_type(header));
		if (paxlog_entry_type(header) == PAXLOG_ENTRY_BUNDLE)
			printf(" op=%d", entry->data[sizeof(struct paxlog_bundle_header) + 3]);
		printf(" %08x\n", (u32)xxh64(image, paxlog_machine_save(machine, image), archived));
	}
}

static void describe_address(const struct address *address)
{
	describe_hex("ip", address->ip, sizeof(address->ip));
	printf(" port=%u\n", address->port);
}

static void describe_token(const char *path)
{
	struct paxlog_bytes text = file_load(path);
	char again[TOKEN_TEXT_SIZE];
	struct token token;
	enum token_error error = token_parse((const char *)text.data, text.size, &token);

	if (error)
		errx(1, error == TOKEN_VERSION ? "a later version" : "not a token");
	printf("%s: election=%u duty=%u serial=%u", token.name, token.election, token.duty,
	       token.serial);
	describe_hex("cluster_id", token.cluster_id, sizeof(token.cluster_id));
	describe_hex("key", token.key, sizeof(token.key));
	describe_address(&token.address);
	for (int i = 0; i < token.seed_count; i++) {
		printf(" seed: id=%#llx", (unsigned long long)token.seeds[i].id);
		describe_address(&token.seeds[i].address);
	}
	token_format(&token, again);
	require(strlen(again) + 1 == text.size && !memcmp(again, text.data, text.size - 1));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*plain)(void);
		void (*on_file)(const char *path);
	} commands[] = {
		{ "apply", apply_log },
		{ "exchange", exchange_replay },
		{ "limits", exchange_limits },
		{ "numbers", numbers_print },
		{ "record", record },
		{ "refusals", exchange_refusals },
		{ "describe", nullptr, describe },
		{ "mask", nullptr, mask },
		{ "refused", nullptr, expect_refused },
		{ "token", nullptr, describe_token },
	};

	require(argc > 1 && sodium_init() >= 0);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name) || argc != (commands[i].plain ? 2 : 3))
			continue;
		if (commands[i].plain)
			commands[i].plain();
		else
			commands[i].on_file(argv[2]);
		return 0;
	}
	if (!strcmp(argv[1], "alter") && argc == 4)
		alter(argv[2], argv[3]);
	else if (!strcmp(argv[1], "read") && argc > 2 && argc <= 2 + MEMBERS)
		form(argv + 2);
	else
		errx(2, "unknown command, or the wrong number of arguments");
	return 0;
}
