// SPDX-License-Identifier: GPL-2.0
/* The verb inspect: the module's own recovery, run on a device that is open only for reading. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "replica/inspect.h"

#include "disk.h"
#include "inspect.h"
#include "output.h"
#include "value.h"
#include "verbs.h"

struct survey {
	struct paxlog_inspection found;
	const char *path;
	int fd;
};

static int read_blocks(struct paxlog_inspection *found, u64 block, u32 count, void *data)
{
	struct survey *survey = container_of(found, struct survey, found);
	ssize_t size = (ssize_t)count * PAXLOG_BLOCK_SIZE;

	if (pread(survey->fd, data, size, block * PAXLOG_BLOCK_SIZE) == size)
		return 0;
	/* A block that cannot be read is damage, and must not take its neighbours with it. */
	for (u32 i = 0; i < count; i++) {
		char *one = (char *)data + (size_t)i * PAXLOG_BLOCK_SIZE;

		if (pread(survey->fd, one, PAXLOG_BLOCK_SIZE, (block + i) * PAXLOG_BLOCK_SIZE) !=
		    PAXLOG_BLOCK_SIZE)
			memset(one, 0, PAXLOG_BLOCK_SIZE);
	}
	return 0;
}

static const char *name_of(const char name[PAXLOG_NAME_SIZE])
{
	return printable(text("%.*s", PAXLOG_NAME_SIZE, name));
}

static struct address decode_address(const struct paxlog_addr *addr)
{
	struct address address = { .port = le16_to_cpu(addr->port) };

	memcpy(address.ip, addr->ip, sizeof(address.ip));
	return address;
}

static const char *address_of(const struct paxlog_addr *addr)
{
	struct address address = decode_address(addr);

	return format_address(&address);
}

static const char *duty_of(const struct paxlog_member *member)
{
	if (member->leaving)
		return "leaving";
	if (!member->id)
		return "invited";
	if (member->duty == PAXLOG_DUTY_WITNESS)
		return "witness";
	return member->duty == PAXLOG_DUTY_VOTER ? "voter" : "learner";
}

static const char *retirement(const struct paxlog_inspection *found)
{
	u32 why = le32_to_cpu(found->super.retired);

	return why ? paxlog_result_text(why) : nullptr;
}

static uint64_t last_entry(const struct paxlog_view *view)
{
	return max_t(u64, view->next.seq, 1) - 1;
}

static uint64_t first_entry(const struct paxlog_view *view)
{
	return min_t(u64, max_t(u64, view->first.seq, 1), last_entry(view) + 1);
}

/* Puts each kind of damage in @json, and returns those that were found in words, or "". */
static const char *list_damage(const struct paxlog_inspection *found, struct json_object *json)
{
	const struct {
		const char *key, *words;
		uint64_t count;
	} kinds[] = {
		{ "superblocks", "superblocks", found->findings.bad_supers },
		{ "checkpoint_sectors", "checkpoint sectors",
		  found->findings.bad_checkpoint_sectors },
		{ "journal_sectors", "journal sectors", found->findings.bad_journal_sectors },
		{ "archive_blocks", "archive blocks", found->archive_blocks_damaged },
	};
	bool lost = found->journal_damaged || found->findings.checkpoint_lost;
	const char *list = lost ? "acknowledged data lost" : "";

	json_put_bool(json, "data_lost", lost);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		json_put_number(json, kinds[i].key, kinds[i].count);
		if (kinds[i].count)
			list = list_with(list,
					 text("%s: %" PRIu64, kinds[i].words, kinds[i].count));
	}
	return list;
}

static struct json_object *members_json(const struct paxlog_roster *roster)
{
	struct json_object *array = must(json_object_new_array());

	for (size_t i = 0; i < ARRAY_SIZE(roster->members); i++) {
		const struct paxlog_member *member = &roster->members[i];
		struct json_object *json;

		if (!member->serial)
			continue;
		json = must(json_object_new_object());
		json_put_string(json, "name", name_of(member->name));
		json_put_string(json, "address", address_of(&member->addr));
		json_put_string(json, "role", duty_of(member));
		json_append(array, json);
	}
	return array;
}

static void print_json(const struct paxlog_inspection *found, struct json_object *damage)
{
	struct json_object *json = must(json_object_new_object());
	const struct paxlog_snapshot *snapshot = &found->view.snapshot;
	const struct paxlog_super *super = &found->super;

	json_put_number(json, "format", le32_to_cpu(super->format));
	json_put_string(json, "cluster_id", format_cluster_id(super->cluster_id));
	json_put_string(json, "election", election_name(le32_to_cpu(super->election)));
	json_put_string(json, "node", name_of(super->name));
	json_put_string(json, "address", address_of(&super->contacts[0].contact.addr));
	json_put_string(json, "retired", retirement(found));
	json_put_number(json, "term", found->term);
	json_put_number(json, "checkpoint_index", found->checkpoint_index);
	json_put_number(json, "commit_index", found->commit_index);
	json_put_number(json, "last_index", found->last_index);
	json_put_number(json, "first", first_entry(&found->view));
	json_put_number(json, "last", last_entry(&found->view));
	json_put_number(json, "used", found->used);
	json_put_number(json, "capacity", found->settings[PAXLOG_SETTING_CAPACITY]);
	json_put_snapshot(json, snapshot->end, snapshot->through, snapshot->size);
	json_put(json, "members", members_json(&found->roster));
	json_put(json, "damaged", json_object_get(damage));
	json_print(json);
}

static const char *format_region(u64 at, u64 blocks)
{
	return text("%s at byte %" PRIu64, format_rough_size(blocks * PAXLOG_BLOCK_SIZE),
		    (uint64_t)at * PAXLOG_BLOCK_SIZE);
}

static void print_text(const struct paxlog_inspection *found, const char *damage)
{
	const struct paxlog_snapshot *snapshot = &found->view.snapshot;
	const struct paxlog_layout *layout = &found->layout;
	const struct paxlog_super *super = &found->super;

	print_field("cluster", "%s, %s, format %u", format_cluster_id(super->cluster_id),
		    election_name(le32_to_cpu(super->election)), le32_to_cpu(super->format));
	print_field("node", "%s at %s, term %" PRIu64, name_of(super->name),
		    address_of(&super->contacts[0].contact.addr), (uint64_t)found->term);
	if (retirement(found))
		print_field("retired", "%s", retirement(found));
	print_entries(first_entry(&found->view), last_entry(&found->view), found->used,
		      found->settings[PAXLOG_SETTING_CAPACITY]);
	if (snapshot->end)
		print_snapshot(snapshot->through, snapshot->size);
	print_field("journal", "%s; index %" PRIu64 ", known committed through %" PRIu64 "%s",
		    format_region(layout->journal_at, layout->journal_blocks),
		    (uint64_t)found->last_index, (uint64_t)found->commit_index,
		    found->findings.torn ? "; the last write was cut short" : "");
	print_field("archive", "%s; %" PRIu64 " blocks checked",
		    format_region(layout->archive_at, layout->archive_blocks),
		    (uint64_t)found->archive_blocks_checked);
	for (size_t i = 0; i < ARRAY_SIZE(found->roster.members); i++) {
		const struct paxlog_member *member = &found->roster.members[i];

		if (member->serial)
			print_field("member", "%s at %s, %s", name_of(member->name),
				    address_of(&member->addr), duty_of(member));
	}
	print_field("damage", "%s", *damage ? coloured(COLOUR_BAD, damage) : "none");
}

static void run_survey(struct survey *survey, const char *name)
{
	enum paxlog_result result;
	struct disk disk;

	disk_identify(&disk, name);
	*survey = (struct survey){ .found.read = read_blocks, .path = disk.path };
	survey->fd = disk_open_direct(disk.path, O_RDONLY);
	if (survey->fd < 0)
		die("cannot open %s: %m", disk.path);
	survey->found.device_blocks = lseek(survey->fd, 0, SEEK_END) / PAXLOG_BLOCK_SIZE;
	if (disk_is_busy(&disk))
		note("%s is in use, so what is being written may look damaged", disk.path);
	result = paxlog_inspect(&survey->found);
	if (result)
		die("cannot inspect %s: %s", disk.path, paxlog_result_text(result));
	close(survey->fd);
}

void inspect_state(struct state *state, const char *path)
{
	struct survey survey;
	const struct paxlog_inspection *found = &survey.found;

	run_survey(&survey, path);
	*state = (struct state){
		.term = found->term,
		.last_index = found->last_index,
		.commit_index = found->commit_index,
		.first = first_entry(&found->view),
		.last = last_entry(&found->view),
		.used = found->used,
		.capacity = found->settings[PAXLOG_SETTING_CAPACITY],
		.journal_damaged = found->journal_damaged || found->findings.checkpoint_lost ||
				   found->archive_blocks_damaged,
	};
	memcpy(state->cluster_id, found->super.cluster_id, sizeof(state->cluster_id));
	snprintf(state->self.name, PAXLOG_NAME_SIZE, "%s", name_of(found->super.name));
	if (le32_to_cpu(found->super.flags) & PAXLOG_SUPER_WITNESS)
		state->self.duty = PAXLOG_NL_DUTY_WITNESS;
	for (size_t i = 0; i < ARRAY_SIZE(found->roster.members); i++) {
		const struct paxlog_member *member = &found->roster.members[i];
		struct member *peer = &state->peers[state->peer_count];

		if (!member->serial || member->id == found->super.id)
			continue;
		snprintf(peer->name, sizeof(peer->name), "%s", name_of(member->name));
		peer->address = decode_address(&member->addr);
		state->peer_count++;
	}
}

void verb_inspect(const struct args *args)
{
	struct json_object *counts = must(json_object_new_object());
	struct survey survey;
	const char *damage;

	run_survey(&survey, args->operands[0]);
	damage = list_damage(&survey.found, counts);
	if (args->option[OPT_JSON])
		print_json(&survey.found, counts);
	else
		print_text(&survey.found, damage);
	json_object_put(counts);
	if (*damage)
		die("%s is damaged (%s); bring it up beside its peers and run 'paxlog verify'",
		    survey.path, damage);
}
