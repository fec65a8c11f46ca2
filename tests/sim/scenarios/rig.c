// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "consensus/internal.h"
#include "describe.h"
#include "scenarios/rig.h"
#include "wire/message.h"

#define ENTRIES_MAX 64
#define LEADERS_MAX 16
#define HEARTBEAT_US (25 * SIM_MS)
#define ELECTION_US (150 * SIM_MS)

static struct {
	struct rig_server servers[RIG_SERVERS];
	struct list_head packets;
	char chosen[ENTRIES_MAX];
	struct {
		u64 term, id;
	} leaders[LEADERS_MAX];
} rig;

struct rig_server *rig_server(int server)
{
	return &rig.servers[server - 1];
}

static void send(struct paxlog_consensus *c, struct paxlog_msg *msg)
{
	struct paxlog_packet *packet;

	if (!rig_server(c->id)->reachable || !rig_server(msg->to)->reachable)
		return;
	msg->from = c->id;
	if (msg->through)
		msg->size = paxlog_log_bytes(c->log, msg->prev.index, msg->through);
	packet = paxlog_msg_encode(msg, msg->to);
	if (msg->through)
		paxlog_log_encode(c->log, msg->prev.index, msg->through,
				  packet->data + packet->size - msg->size);
	list_add_tail(&packet->link, &rig.packets);
}

static char value_at(const struct paxlog_log *log, u64 index)
{
	const struct paxlog_entry *entry = paxlog_log_slot(log, index)->entry;

	return paxlog_entry_type(&entry->header) == PAXLOG_ENTRY_BUNDLE ? entry->data[0] : '.';
}

static void check_commits(int server)
{
	const struct paxlog_log *log = &rig_server(server)->log;

	sim_expect(log->last < ENTRIES_MAX);
	for (u64 index = log->base.index + 1; index <= log->commit; index++) {
		char value = value_at(log, index);

		sim_require(!rig.chosen[index] || rig.chosen[index] == value, nullptr,
			    "s%d commits %c at index %llu, where %c was chosen", server, value,
			    index, rig.chosen[index]);
		rig.chosen[index] = value;
	}
}

static void check_leader(int server)
{
	u64 term = rig_server(server)->log.term;
	u32 i = 0;

	while (rig.leaders[i].id && rig.leaders[i].term != term)
		sim_expect(++i < LEADERS_MAX);
	sim_require(!rig.leaders[i].id || rig.leaders[i].id == server, nullptr,
		    "s%d and s%llu both lead term %#llx", server, rig.leaders[i].id, term);
	rig.leaders[i].term = term;
	rig.leaders[i].id = server;
}

static void sync_disk(struct rig_server *s)
{
	s->log.ballot_durable = true;
	if (!s->disk_held)
		s->log.durable = s->log.last;
}

static void run(int server)
{
	struct rig_server *s = rig_server(server);

	/* The second turn acts on the writes that the first asked for. */
	for (int turn = 0; turn < 2; turn++) {
		sync_disk(s);
		paxlog_consensus_commit(&s->consensus);
		paxlog_consensus_run(&s->consensus);
	}
	check_commits(server);
	if (rig_leads(server))
		check_leader(server);
}

void rig_restart(int server)
{
	struct rig_server *s = rig_server(server);

	s->log.commit = s->log.applied;
	s->consensus = (struct paxlog_consensus){
		.log = &s->log,
		.election = sim_options.election,
		.id = server,
		.random = sim_random(),
		.message_bytes = 1,
		.tail_bytes = U32_MAX,
		.send = send,
		.now_us = SIM_SECOND,
		.heartbeat_us = HEARTBEAT_US,
		.election_us = ELECTION_US,
		.window_bytes = U32_MAX,
		.applied_config = &s->applied_config,
	};
	sync_disk(s);
	paxlog_consensus_start(&s->consensus);
}

static u16 add_members(struct paxlog_config *config, const char *servers)
{
	u16 mask = 0;

	for (; *servers; servers++) {
		config->id[*servers - '1'] = cpu_to_le64(*servers - '0');
		mask |= BIT(*servers - '1');
	}
	return mask;
}

struct paxlog_config rig_config(const char *voters, const char *old_voters)
{
	struct paxlog_config config = {};

	config.voters = cpu_to_le16(add_members(&config, voters));
	config.old_voters = cpu_to_le16(add_members(&config, old_voters));
	return config;
}

void rig_begin(const char *voters)
{
	memset(&rig, 0, sizeof(rig));
	INIT_LIST_HEAD(&rig.packets);
	for (int server = 1; server <= RIG_SERVERS; server++) {
		rig_server(server)->applied_config = rig_config(voters, "");
		rig_server(server)->reachable = true;
		rig_restart(server);
	}
}

void rig_end(void)
{
	rig_connect("");
	for (int server = 1; server <= RIG_SERVERS; server++)
		paxlog_log_reset(&rig_server(server)->log, (struct paxlog_point){});
}

static void append(int server, u64 term, struct paxlog_entry *entry)
{
	struct rig_server *s = rig_server(server);

	entry->header.term = cpu_to_le64(term);
	sim_expect(paxlog_log_reserve(&s->log));
	paxlog_log_append(&s->log, entry, term);
	s->log.term = max(s->log.term, term);
	sync_disk(s);
	paxlog_consensus_start(&s->consensus);
}

void rig_write(int server, const char *entries)
{
	for (char *value; *entries; entries = value + 1) {
		u64 term = strtoul(entries, &value, 10);

		append(server, term, paxlog_entry_create(PAXLOG_ENTRY_BUNDLE, value, 1));
	}
}

void rig_write_config(int server, u64 term, const char *voters, const char *old_voters)
{
	struct paxlog_config config = rig_config(voters, old_voters);

	append(server, term, paxlog_entry_create(PAXLOG_ENTRY_CONFIG, &config, sizeof(config)));
}

void rig_connect(const char *servers)
{
	struct paxlog_packet *packet, *next;

	list_for_each_entry_safe(packet, next, &rig.packets, link)
		kvfree(packet);
	INIT_LIST_HEAD(&rig.packets);
	for (int server = 1; server <= RIG_SERVERS; server++)
		rig_server(server)->reachable = strchr(servers, '0' + server);
}

struct paxlog_packet *rig_intercept(void)
{
	struct paxlog_packet *packet = list_first_entry(&rig.packets, struct paxlog_packet, link);

	sim_expect(!list_empty(&rig.packets));
	list_del(&packet->link);
	return packet;
}

void rig_deliver(struct paxlog_packet *packet)
{
	struct paxlog_msg msg;

	sim_expect(paxlog_msg_decode(packet, &msg));
	sim_trace(nullptr, "s%llu -> s%llu %s", msg.from, msg.to, sim_describe_packet(packet));
	paxlog_consensus_receive(&rig_server(msg.to)->consensus, &msg);
	run(msg.to);
	kvfree(packet);
}

bool rig_step(void)
{
	if (list_empty(&rig.packets))
		return false;
	rig_deliver(rig_intercept());
	return true;
}

void rig_settle(void)
{
	while (rig_step())
		;
}

void rig_wait(int server, u64 duration_us)
{
	struct paxlog_consensus *c = &rig_server(server)->consensus;

	c->now_us += duration_us;
	/* It is on time, so it has no pause to make up for. */
	c->wake_us = c->now_us;
	run(server);
}

void rig_stand(int server)
{
	paxlog_election_stand(&rig_server(server)->consensus);
	run(server);
}

bool rig_leads(int server)
{
	return rig_server(server)->consensus.role == PAXLOG_ROLE_LEADER;
}

bool rig_elect(int server)
{
	for (int attempt = 0; attempt < 3 && !rig_leads(server); attempt++) {
		rig_stand(server);
		while (!rig_leads(server) && rig_step())
			;
	}
	return rig_leads(server);
}

void rig_lead(int server)
{
	for (int beat = 0; beat < 5; beat++) {
		rig_wait(server, HEARTBEAT_US);
		rig_settle();
	}
}

void rig_propose(int server, char value)
{
	sim_expect(rig_leads(server));
	sim_expect(paxlog_consensus_append(&rig_server(server)->consensus, PAXLOG_ENTRY_BUNDLE,
					   &value, 1));
	run(server);
}

const char *rig_values(int server)
{
	const struct paxlog_log *log = &rig_server(server)->log;
	static char values[ENTRIES_MAX];
	u32 count = 0;

	for (u64 index = log->base.index + 1; index <= log->last; index++) {
		if (value_at(log, index) != '.')
			values[count++] = value_at(log, index);
	}
	values[count] = '\0';
	return values;
}
