// SPDX-License-Identifier: GPL-2.0
/* Real transports on the loopback interface, with the test's thread as their owner. */
#include <linux/completion.h>
#include <net/ipv6.h>
#include <net/net_namespace.h>

#include "node/net.h"
#include "replica/replica.h"
#include "tests/kunit/packets.h"

#define NODES 3
#define FIRST_PORT 27700
#define DEADLINE_S 30

struct end {
	struct paxlog_net *net;
	struct paxlog_network network;
	struct completion *any_kicked;
	atomic_t kicked;
	bool stalled;
	unsigned int ups, downs, received;
	struct list_head packets[PAXLOG_LANES];
	char text[PAXLOG_NET_TEXT_SIZE];
};

/* End i has identity i + 1. At first ends 0 and 1 list each other, and none is switched on. */
struct rig {
	struct completion kicked;
	struct end ends[NODES];
};

static void end_kick(void *owner)
{
	struct end *end = owner;

	atomic_set(&end->kicked, 1);
	complete(end->any_kicked);
}

static void end_receive(void *owner, struct paxlog_packet *packet)
{
	struct end *end = owner;

	list_add_tail(&packet->link, &end->packets[packet->lane]);
	end->received++;
}

static void end_link(void *owner, u64 peer, bool up)
{
	struct end *end = owner;

	end->ups += up;
	end->downs += !up;
}

static const struct paxlog_net_ops end_ops = {
	.kick = end_kick,
	.receive = end_receive,
	.link = end_link,
};

/* Gives a round to each end that has asked for one. */
static void run_rounds(struct rig *rig)
{
	struct end *end;

	wait_for_completion_timeout(&rig->kicked, msecs_to_jiffies(10));
	for (end = rig->ends; end < rig->ends + NODES; end++) {
		if (!end->net || end->stalled || !atomic_xchg(&end->kicked, 0))
			continue;
		paxlog_net_poll(end->net);
		paxlog_net_flush(end->net);
	}
}

static void run_round_by(struct kunit *test, unsigned long deadline, int line)
{
	KUNIT_ASSERT_TRUE_MSG(test, time_before(jiffies, deadline), "waiting at line %d", line);
	run_rounds(test->priv);
}

#define run_until(test, condition)                                                \
	do {                                                                      \
		for (unsigned long began_at = jiffies; !(condition);)             \
			run_round_by(test, began_at + DEADLINE_S * HZ, __LINE__); \
	} while (0)

static struct end *end_of(struct kunit *test, unsigned int i)
{
	return &((struct rig *)test->priv)->ends[i];
}

static void start(struct kunit *test, struct end *end)
{
	if (!end->net)
		end->net = paxlog_net_create(&init_net, &end_ops, end);
	KUNIT_ASSERT_NOT_NULL(test, end->net);
	paxlog_net_configure(end->net, &end->network);
}

static void set_ipv4(struct paxlog_addr *addr, u32 ip)
{
	struct in6_addr mapped;

	ipv6_addr_set_v4mapped(htonl(ip), &mapped);
	memcpy(addr->ip, &mapped, sizeof(addr->ip));
}

static int rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	unsigned int i;

	if (!rig)
		return -ENOMEM;
	init_completion(&rig->kicked);
	for (i = 0; i < NODES; i++) {
		struct end *end = &rig->ends[i];

		end->any_kicked = &rig->kicked;
		INIT_LIST_HEAD(&end->packets[PAXLOG_LANE_CONTROL]);
		INIT_LIST_HEAD(&end->packets[PAXLOG_LANE_BULK]);
		end->network.self.id = cpu_to_le64(i + 1);
		end->network.self.addr.port = cpu_to_le16(FIRST_PORT + i);
		set_ipv4(&end->network.self.addr, INADDR_LOOPBACK + i);
	}
	for (i = 0; i < 2; i++) {
		rig->ends[i].network.peers[0] = rig->ends[!i].network.self;
		rig->ends[i].network.peer_count = 1;
	}
	test->priv = rig;
	return 0;
}

static void rig_exit(struct kunit *test)
{
	unsigned int i;

	for (i = 0; test->priv && i < NODES; i++) {
		struct end *end = end_of(test, i);

		paxlog_net_destroy(end->net);
		free_packets(&end->packets[PAXLOG_LANE_CONTROL]);
		free_packets(&end->packets[PAXLOG_LANE_BULK]);
	}
}

static u64 id_of(const struct end *end)
{
	return le64_to_cpu(end->network.self.id);
}

static void send(struct kunit *test, struct end *from, struct end *to, enum paxlog_lane lane,
		 u32 size)
{
	paxlog_net_send(from->net, make_packet(test, id_of(to), lane, size));
	end_kick(from);
}

static bool linked(const struct end *end)
{
	return end->ups > end->downs;
}

/* Only @a dials, so there is no rival link to replace the first. */
static void link_up(struct kunit *test, struct end *a, struct end *b)
{
	b->network.peer_count = 0;
	start(test, b);
	start(test, a);
	run_until(test, linked(a) && linked(b));
}

static bool peer_error_is(struct end *end, const char *text)
{
	paxlog_net_peer_error(end->net, le64_to_cpu(end->network.peers[0].id), end->text);
	return !strcmp(end->text, text);
}

static void exchange(struct kunit *test, struct end *a, struct end *b, u32 size)
{
	unsigned int total = a->received + b->received + 2;

	send(test, a, b, PAXLOG_LANE_BULK, size);
	send(test, b, a, PAXLOG_LANE_CONTROL, 32);
	run_until(test, a->received + b->received == total);
	expect_packet(test, &b->packets[PAXLOG_LANE_BULK], id_of(a), PAXLOG_LANE_BULK, size);
	expect_packet(test, &a->packets[PAXLOG_LANE_CONTROL], id_of(b), PAXLOG_LANE_CONTROL, 32);
}

static void an_unlisted_key_holder_exchanges_packets(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	link_up(test, a, b);
	exchange(test, a, b, 1);
	exchange(test, b, a, PAXLOG_PACKET_MAX);
	KUNIT_EXPECT_TRUE(test, peer_error_is(a, ""));
}

static void an_ipv4_node_reaches_an_ipv6_one(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	memcpy(b->network.self.addr.ip, &in6addr_loopback, sizeof(in6addr_loopback));
	a->network.peers[0] = b->network.self;
	link_up(test, a, b);
	exchange(test, a, b, 100);
}

static void control_packets_overtake_bulk_ones(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	link_up(test, a, b);
	send(test, a, b, PAXLOG_LANE_BULK, PAXLOG_PACKET_MAX);
	send(test, a, b, PAXLOG_LANE_CONTROL, 32);
	run_until(test, b->received);
	KUNIT_EXPECT_TRUE(test, list_empty(&b->packets[PAXLOG_LANE_BULK]));
}

static void the_dialler_learns_why_it_has_no_link(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	start(test, a);
	run_until(test, peer_error_is(a, "connection refused"));

	b->network.peer_count = 0;
	b->network.self.id = cpu_to_le64(77);
	start(test, b);
	run_until(test, peer_error_is(a, "wrong member at this address"));
	b->network.old_key[0] = ++b->network.key[0];
	start(test, b);
	run_until(test, peer_error_is(a, "wrong key"));
	b->network.cluster_id[0]++;
	start(test, b);
	run_until(test, peer_error_is(a, "wrong cluster"));

	paxlog_net_refusal(b->net, b->text);
	KUNIT_EXPECT_STREQ(test, b->text, "refused 127.0.0.1: wrong cluster");
	KUNIT_EXPECT_EQ(test, a->ups + b->ups, 0);
}

static void a_node_dials_only_once_it_can_listen(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1), *squatter = end_of(test, 2);

	squatter->network.self.addr = a->network.self.addr;
	start(test, squatter);
	run_until(test, !paxlog_net_listen_error(squatter->net, squatter->text));
	b->network.peer_count = 0;
	start(test, b);
	start(test, a);
	run_until(test, peer_error_is(a, "not dialled while this node cannot listen"));
	KUNIT_EXPECT_EQ(test, paxlog_net_listen_error(a->net, a->text), -EADDRINUSE);
	KUNIT_EXPECT_STREQ(test, a->text,
			   "cannot listen on 127.0.0.1:27700: the address is in use");

	paxlog_net_configure(squatter->net, NULL);
	run_until(test, linked(a) && linked(b));
	KUNIT_EXPECT_EQ(test, paxlog_net_listen_error(a->net, a->text), 0);
}

static void links_outlive_new_addresses_but_not_a_new_key(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	link_up(test, a, b);
	a->network.self.addr = end_of(test, 2)->network.self.addr;
	start(test, a);
	b->network.peers[0] = a->network.self;
	b->network.peer_count = 1;
	start(test, b);
	run_until(test, !paxlog_net_listen_error(a->net, a->text));
	exchange(test, a, b, 100);
	KUNIT_EXPECT_EQ(test, a->downs + b->downs, 0);

	a->network.old_key[0] = ++a->network.key[0];
	start(test, a);
	run_until(test, !linked(a) && !linked(b) && peer_error_is(b, "wrong key"));
}

static void a_link_moves_to_the_new_key_without_going_down(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	link_up(test, a, b);
	a->network.key[0] = 1;
	start(test, a);
	exchange(test, a, b, 100);
	b->network.key[0] = 1;
	start(test, b);
	run_until(test, a->ups == 2 && b->ups == 2);

	a->network.old_key[0] = 1;
	b->network.old_key[0] = 1;
	start(test, a);
	start(test, b);
	exchange(test, a, b, 100);
	KUNIT_EXPECT_EQ(test, a->downs + b->downs, 0);
}

static void the_old_key_is_accepted_until_it_is_retired(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	b->network.key[0] = 1;
	link_up(test, a, b);
	exchange(test, a, b, 100);
	b->network.old_key[0] = 1;
	start(test, b);
	run_until(test, !linked(a) && !linked(b) && peer_error_is(a, "wrong key"));
}

static void last_words_arrive_and_a_restarted_peer_links_again(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);

	link_up(test, a, b);
	send(test, b, a, PAXLOG_LANE_BULK, 100);
	paxlog_net_configure(b->net, NULL);
	paxlog_net_flush(b->net);
	paxlog_net_destroy(b->net);
	b->net = NULL;
	run_until(test, !linked(a));
	expect_packet(test, &a->packets[PAXLOG_LANE_BULK], id_of(b), PAXLOG_LANE_BULK, 100);

	b->ups = 0;
	link_up(test, a, b);
	exchange(test, a, b, 100);
}

static void a_full_send_queue_resets_the_link(struct kunit *test)
{
	struct end *a = end_of(test, 0), *b = end_of(test, 1);
	unsigned int i;

	link_up(test, a, b);
	b->stalled = true;
	for (i = 0; i < 17; i++) {
		struct paxlog_packet *packet = paxlog_packet_alloc(2, PAXLOG_LANE_BULK, 1 << 20);

		KUNIT_ASSERT_NOT_NULL(test, packet);
		paxlog_net_send(a->net, packet);
	}
	paxlog_net_poll(a->net);
	KUNIT_EXPECT_EQ(test, a->downs, 1);

	b->stalled = false;
	run_until(test, linked(a) && linked(b) && b->downs);
	exchange(test, a, b, 100);
}

static struct kunit_case net_cases[] = {
	KUNIT_CASE(an_unlisted_key_holder_exchanges_packets),
	KUNIT_CASE(an_ipv4_node_reaches_an_ipv6_one),
	KUNIT_CASE(control_packets_overtake_bulk_ones),
	KUNIT_CASE(the_dialler_learns_why_it_has_no_link),
	KUNIT_CASE(a_node_dials_only_once_it_can_listen),
	KUNIT_CASE(links_outlive_new_addresses_but_not_a_new_key),
	KUNIT_CASE(a_link_moves_to_the_new_key_without_going_down),
	KUNIT_CASE(the_old_key_is_accepted_until_it_is_retired),
	KUNIT_CASE(last_words_arrive_and_a_restarted_peer_links_again),
	KUNIT_CASE(a_full_send_queue_resets_the_link),
	{}
};

static struct kunit_suite net_suite = {
	.name = "paxlog_net",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = net_cases,
};

kunit_test_suite(net_suite);
