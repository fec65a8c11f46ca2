// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>

#include "wire/noise_hello.h"

/* The inputs and outputs of github.com/flynn/noise's vector for this protocol with a prologue. */
static const char vector_psk[] = "!verysecretverysecretverysecret!";
static const char vector_prologue[] = "notsecret";
static const char vector_initiator[] =
	"202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f";
static const char vector_responder[] =
	"4142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f60";
static const char *const vector_messages[] = {
	"358072d6365880d1aeea329adf9121383851ed21a28e3b75e965d0d2cd166254df955d65e85408302701c443b9876628",
	"64b101b1d0be5a8704bd078f9895001fc03e8e9f9522f188dd128d9846d48466073acc4aae4797305f3a5014902f0389",
	"45229f0fb23ccd92b0554c5be976ab8ccecf5f1e7503af4c5a1e4e45d35dd5",
	"fcf39b68313e893f9682801d60aee12337d52a64661af37a0366b7924d1657",
};

static void expect_hex(struct kunit *test, const char *hex, const void *data, size_t size)
{
	char text[2 * sizeof(struct paxlog_noise_message) + 1];

	*bin2hex(text, data, size) = '\0';
	KUNIT_EXPECT_STREQ(test, text, hex);
}

static void expect_transport(struct kunit *test, struct paxlog_ciphers *from,
			     struct paxlog_ciphers *to, const char *plain, const char *hex)
{
	size_t size = strlen(plain);
	u8 sealed[32];

	paxlog_cipher_seal(&from->send, sealed, plain, size);
	expect_hex(test, hex, sealed, size + PAXLOG_NOISE_TAG_SIZE);
	KUNIT_ASSERT_TRUE(test, paxlog_cipher_open(&to->receive, sealed, sealed, size));
	KUNIT_EXPECT_MEMEQ(test, sealed, plain, size);
}

static void matches_the_published_vector(struct kunit *test)
{
	struct paxlog_ciphers dialler, listener;
	struct paxlog_noise initiator, responder;
	struct paxlog_noise_message message;
	u8 secret[PAXLOG_NOISE_KEY_SIZE];

	paxlog_noise_init(&initiator, vector_psk, vector_prologue, strlen(vector_prologue));
	responder = initiator;

	KUNIT_ASSERT_EQ(test, hex2bin(secret, vector_initiator, sizeof(secret)), 0);
	KUNIT_ASSERT_TRUE(test, paxlog_noise_write_first(&initiator, secret, &message));
	expect_hex(test, vector_messages[0], &message, sizeof(message));
	KUNIT_ASSERT_TRUE(test, paxlog_noise_read_first(&responder, &message));

	KUNIT_ASSERT_EQ(test, hex2bin(secret, vector_responder, sizeof(secret)), 0);
	KUNIT_ASSERT_TRUE(test, paxlog_noise_write_second(&responder, secret, &message, &listener));
	expect_hex(test, vector_messages[1], &message, sizeof(message));
	KUNIT_ASSERT_TRUE(test, paxlog_noise_read_second(&initiator, &message, &dialler));

	expect_transport(test, &dialler, &listener, "yellowsubmarine", vector_messages[2]);
	expect_transport(test, &listener, &dialler, "submarineyellow", vector_messages[3]);
	KUNIT_EXPECT_NULL(test, memchr_inv(&initiator, 0, sizeof(initiator)));
	KUNIT_EXPECT_NULL(test, memchr_inv(&responder, 0, sizeof(responder)));
}

static const u8 ephemerals[3][PAXLOG_NOISE_KEY_SIZE] = { { 0, 1 }, { 0, 2 }, { 0, 3 } };

/* Node 1 dials node 2. */
struct opening {
	struct paxlog_credentials dialler, listener;
	struct paxlog_route route, heard;
	struct paxlog_noise initiator, responder;
	struct paxlog_hello hello;
	struct paxlog_answer answer;
	struct paxlog_ciphers dialled, accepted;
};

static void say_hello(struct kunit *test, struct opening *o)
{
	KUNIT_ASSERT_TRUE(test, paxlog_hello_write(&o->hello, &o->initiator, &o->dialler, &o->route,
						   ephemerals[0]));
}

static int hear_hello(struct opening *o)
{
	return paxlog_hello_read(&o->hello, &o->responder, &o->listener, &o->heard);
}

static void accept_hello(struct kunit *test, struct opening *o, const u8 *ephemeral)
{
	KUNIT_ASSERT_EQ(test, hear_hello(o), PAXLOG_VERDICT_ACCEPTED);
	KUNIT_ASSERT_TRUE(test,
			  paxlog_answer_accept(&o->answer, &o->responder, ephemeral, &o->accepted));
}

static int hear_answer(struct opening *o)
{
	struct paxlog_noise initiator = o->initiator;

	return paxlog_answer_read(&o->answer, &initiator, &o->dialled);
}

static int opening_init(struct kunit *test)
{
	struct opening *o = kunit_kzalloc(test, sizeof(*o), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, o);
	o->dialler = (struct paxlog_credentials){ .cluster_id = { 7 }, .key = { 8 }, .id = 1 };
	o->listener = o->dialler;
	o->listener.id = 2;
	o->route = (struct paxlog_route){ .peer = 2, .link_id = 99, .lane = PAXLOG_LANE_BULK };
	say_hello(test, o);
	test->priv = o;
	return 0;
}

static void both_ends_agree_on_the_route_and_the_keys(struct kunit *test)
{
	struct opening *o = test->priv;

	accept_hello(test, o, ephemerals[1]);
	KUNIT_EXPECT_EQ(test, o->heard.peer, 1);
	KUNIT_EXPECT_EQ(test, o->heard.link_id, 99);
	KUNIT_EXPECT_EQ(test, o->heard.lane, PAXLOG_LANE_BULK);
	KUNIT_ASSERT_EQ(test, hear_answer(o), PAXLOG_VERDICT_ACCEPTED);
	KUNIT_EXPECT_MEMEQ(test, &o->dialled.send, &o->accepted.receive, sizeof(o->dialled.send));
	KUNIT_EXPECT_MEMEQ(test, &o->dialled.receive, &o->accepted.send, sizeof(o->dialled.send));
	KUNIT_EXPECT_MEMNEQ(test, &o->dialled.send, &o->dialled.receive, sizeof(o->dialled.send));
}

/* Each change adds a fault that is checked before the ones so far. */
static void a_refusal_names_its_cause(struct kunit *test)
{
	struct opening *o = test->priv;

	o->listener.id = 3;
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_IDENTITY);
	o->listener.key[31]++;
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_KEY);
	o->listener.cluster_id[15]++;
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_CLUSTER);
	o->hello.preamble.features = cpu_to_le32(BIT(31));
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_FEATURES);
	o->hello.preamble.banner.version = cpu_to_le16(PAXLOG_TRANSPORT_VERSION + 1);
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_VERSION);
	o->hello.preamble.banner.magic[5]++;
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_FOREIGN);
}

static void a_refusal_reaches_the_dialler(struct kunit *test)
{
	struct opening *o = test->priv;
	int verdict;

	for (verdict = PAXLOG_VERDICT_FOREIGN; verdict < PAXLOG_VERDICTS; verdict++) {
		paxlog_answer_refuse(&o->answer, verdict);
		KUNIT_EXPECT_EQ(test, hear_answer(o), verdict);
		KUNIT_EXPECT_NOT_NULL(test, paxlog_verdict_text(verdict));
	}
	paxlog_answer_refuse(&o->answer, PAXLOG_VERDICTS);
	KUNIT_EXPECT_EQ(test, hear_answer(o), PAXLOG_VERDICT_MALFORMED);
}

static void a_key_holder_must_still_make_sense(struct kunit *test)
{
	struct opening *o = test->priv;

	o->route.lane = PAXLOG_LANES;
	say_hello(test, o);
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_MALFORMED);
	o->route.lane = PAXLOG_LANE_CONTROL;
	o->dialler.id = 0;
	say_hello(test, o);
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_MALFORMED);
	o->dialler.id = o->listener.id;
	say_hello(test, o);
	KUNIT_EXPECT_EQ(test, hear_hello(o), PAXLOG_VERDICT_MALFORMED);
}

static void a_change_to_any_byte_is_refused(struct kunit *test)
{
	struct opening *o = test->priv;
	u8 *hello = (u8 *)&o->hello, *answer = (u8 *)&o->answer;
	unsigned int i;

	for (i = 0; i < sizeof(o->hello); i++) {
		hello[i] ^= BIT(i % 8);
		KUNIT_EXPECT_NE_MSG(test, hear_hello(o), PAXLOG_VERDICT_ACCEPTED, "byte %u", i);
		hello[i] ^= BIT(i % 8);
	}
	accept_hello(test, o, ephemerals[1]);
	for (i = 0; i < sizeof(o->answer); i++) {
		answer[i] ^= BIT(i % 8);
		KUNIT_EXPECT_NE_MSG(test, hear_answer(o), PAXLOG_VERDICT_ACCEPTED, "byte %u", i);
		answer[i] ^= BIT(i % 8);
	}
	KUNIT_EXPECT_EQ(test, hear_answer(o), PAXLOG_VERDICT_ACCEPTED);
}

static void a_replayed_hello_gets_keys_that_the_recording_does_not_fit(struct kunit *test)
{
	struct opening *o = test->priv;
	u8 recorded[PAXLOG_NOISE_TAG_SIZE];

	accept_hello(test, o, ephemerals[1]);
	KUNIT_ASSERT_EQ(test, hear_answer(o), PAXLOG_VERDICT_ACCEPTED);
	paxlog_cipher_seal(&o->dialled.send, recorded, recorded, 0);
	KUNIT_EXPECT_TRUE(test, paxlog_cipher_open(&o->accepted.receive, recorded, recorded, 0));
	accept_hello(test, o, ephemerals[2]);
	KUNIT_EXPECT_FALSE(test, paxlog_cipher_open(&o->accepted.receive, recorded, recorded, 0));
}

static void an_ephemeral_key_of_low_order_is_refused(struct kunit *test)
{
	struct opening *o = test->priv;

	KUNIT_ASSERT_EQ(test, hear_hello(o), PAXLOG_VERDICT_ACCEPTED);
	memset(o->responder.ephemeral, 0, sizeof(o->responder.ephemeral));
	KUNIT_EXPECT_FALSE(test, paxlog_answer_accept(&o->answer, &o->responder, ephemerals[1],
						      &o->accepted));
	KUNIT_EXPECT_NULL(test, memchr_inv(&o->accepted, 0, sizeof(o->accepted)));
}

static struct kunit_case noise_cases[] = {
	KUNIT_CASE(matches_the_published_vector),
	KUNIT_CASE(both_ends_agree_on_the_route_and_the_keys),
	KUNIT_CASE(a_refusal_names_its_cause),
	KUNIT_CASE(a_refusal_reaches_the_dialler),
	KUNIT_CASE(a_key_holder_must_still_make_sense),
	KUNIT_CASE(a_change_to_any_byte_is_refused),
	KUNIT_CASE(a_replayed_hello_gets_keys_that_the_recording_does_not_fit),
	KUNIT_CASE(an_ephemeral_key_of_low_order_is_refused),
	{}
};

static struct kunit_suite noise_suite = {
	.name = "paxlog_noise",
	.init = opening_init,
	.test_cases = noise_cases,
};

kunit_test_suite(noise_suite);
