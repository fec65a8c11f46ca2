// SPDX-License-Identifier: GPL-2.0
/*
 * The quorum cases of etcd's Raft library, read from the folder that QUORUM_CASES names. Without
 * that variable there is no such test. A case is a command, "----", and lines that end in the
 * answer. Commands read:
 *
 *	committed cfg=(1,2,3) cfgj=(3,4) idx=(100,_,99,7)
 *	vote cfg=(1,2) votes=(y,n)
 *
 * Values go to the voters in the order in which they are first named, and "_" is none.
 */
#include <stdio.h>
#include <stdlib.h>

#include "cluster.h"
#include "consensus/quorum.h"

#define CASES 127
#define LINE_SIZE 256

struct list {
	char items[PAXLOG_MEMBERS_MAX][24];
	int count;
};

static struct list parse_list(const char *command, const char *key)
{
	const char *at = strstr(command, key);
	struct list list = {};
	int used;

	for (at = at ? at + strlen(key) : ""; *at && at[-1] != ')'; at += used + 1) {
		sim_expect(list.count < PAXLOG_MEMBERS_MAX);
		sim_expect(sscanf(at, " %23[^,)]%n", list.items[list.count++], &used) == 1);
	}
	return list;
}

static __le16 parse_voters(const char *command, const char *key, struct paxlog_config *config)
{
	struct list list = parse_list(command, key);
	u16 mask = 0;

	for (int i = 0; i < list.count; i++) {
		__le64 id = cpu_to_le64(strtoull(list.items[i], nullptr, 10));
		int slot = 0;

		while (config->id[slot] && config->id[slot] != id)
			sim_expect(++slot < PAXLOG_MEMBERS_MAX);
		config->id[slot] = id;
		mask |= BIT(slot);
	}
	return cpu_to_le16(mask);
}

static const char *decide_vote(const struct paxlog_config *config, const struct list *votes)
{
	u16 yes = 0, no = 0;

	for (int slot = 0; slot < votes->count; slot++) {
		yes |= (votes->items[slot][0] == 'y') << slot;
		no |= (votes->items[slot][0] == 'n') << slot;
	}
	if (paxlog_quorum_has(config, yes))
		return "VoteWon";
	return paxlog_quorum_has(config, ~no) ? "VotePending" : "VoteLost";
}

static const char *decide_commit(const struct paxlog_config *config, const struct list *indexes)
{
	u64 values[PAXLOG_MEMBERS_MAX] = {}, reached;
	static char text[24];

	for (int slot = 0; slot < indexes->count; slot++)
		values[slot] = strtoull(indexes->items[slot], nullptr, 10);
	reached = paxlog_quorum_reached(config, values);
	snprintf(text, sizeof(text), "%llu", reached);
	return reached == U64_MAX ? "<empty majority quorum>\u221e" : text;
}

static void check_case(const char *command, const char *expected)
{
	bool is_vote = !strncmp(command, "vote", 4);
	struct list values = parse_list(command, is_vote ? " votes=(" : " idx=(");
	struct paxlog_config config = {};

	config.voters = parse_voters(command, " cfg=(", &config);
	config.old_voters = parse_voters(command, " cfgj=(", &config);
	sim_expect(values.count == hweight32(paxlog_config_all_voters(&config)));
	for (int order = 0; order < 2; order++) {
		const char *answer = (is_vote ? decide_vote : decide_commit)(&config, &values);

		sim_require(!strcmp(answer, expected), nullptr, "%s: %s, not %s", command, answer,
			    expected);
		swap(config.voters, config.old_voters);
	}
}

/* At the end of the file, @line is empty. */
static bool read_line(FILE *file, char line[LINE_SIZE])
{
	bool got = fgets(line, LINE_SIZE, file);

	line[got ? strcspn(line, "\r\n") : 0] = '\0';
	return got;
}

static u32 check_file(const char *name)
{
	char path[PATH_MAX], line[LINE_SIZE], command[LINE_SIZE] = "", answer[LINE_SIZE] = "";
	u32 count = 0;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", getenv("QUORUM_CASES"), name);
	file = fopen(path, "r");
	sim_require(file, nullptr, "cannot open %s: %m", path);
	while (read_line(file, line)) {
		if (strcmp(line, "----")) {
			strcpy(command, line);
			continue;
		}
		while (read_line(file, line) && line[0])
			strcpy(answer, line);
		check_case(command, answer);
		count++;
	}
	fclose(file);
	return count;
}

static void check_files(void)
{
	u32 count = check_file("majority_commit.txt") + check_file("majority_vote.txt") +
		    check_file("joint_commit.txt") + check_file("joint_vote.txt");

	sim_require(count == CASES, nullptr, "found %u cases, not %d", count, CASES);
}

static void __attribute__((constructor)) register_if_given(void)
{
	static struct sim_test test = { "quorums_agree_with_the_127_etcd_cases", check_files, 1 };
	const char *folder = getenv("QUORUM_CASES");

	if (folder && *folder)
		sim_test_register(&test);
}
