// SPDX-License-Identifier: GPL-2.0
/* One connection, from TCP's handshake to the end of Noise's, on either side. */
#include <crypto/curve25519.h>
#include <linux/sched.h>

#include "node/net_internal.h"

#define STAGE_MS 3000

static void enter(struct paxlog_handshake *handshake, enum paxlog_handshake_stage stage)
{
	handshake->stage = stage;
	handshake->deadline = jiffies + msecs_to_jiffies(STAGE_MS);
	handshake->received = 0;
}

struct paxlog_handshake *paxlog_handshake_create(struct paxlog_socket *socket,
						 enum paxlog_handshake_stage stage)
{
	struct paxlog_handshake *handshake;

	if (IS_ERR(socket))
		return ERR_CAST(socket);
	handshake = kzalloc(sizeof(*handshake), GFP_KERNEL | __GFP_NOWARN);
	if (!handshake) {
		paxlog_socket_close(socket);
		return ERR_PTR(-ENOMEM);
	}
	handshake->socket = socket;
	enter(handshake, stage);
	return handshake;
}

void paxlog_handshake_destroy(struct paxlog_handshake *handshake)
{
	if (!handshake)
		return;
	paxlog_socket_close(handshake->socket);
	kfree_sensitive(handshake);
}

/* A new socket has room for these few bytes, unless memory is short. */
static int send_all(struct paxlog_handshake *handshake, void *data, int size)
{
	int sent = paxlog_socket_send(handshake->socket, data, size);

	if (sent == size)
		return 0;
	return sent >= 0 || sent == -EAGAIN ? -ENOMEM : sent;
}

/* Reads no further than @size, because what follows is the link's. */
static int receive_up_to(struct paxlog_handshake *handshake, u32 size)
{
	while (handshake->received < size) {
		int got = paxlog_socket_receive(handshake->socket,
						handshake->input.bytes + handshake->received,
						size - handshake->received);

		if (got < 0)
			return got;
		handshake->received += got;
	}
	return 0;
}

static int judge(struct paxlog_handshake *handshake, enum paxlog_verdict verdict)
{
	handshake->verdict = verdict;
	return verdict == PAXLOG_VERDICT_ACCEPTED ? 0 : -EKEYREJECTED;
}

static int receive_message(struct paxlog_handshake *handshake, u32 size)
{
	int err = receive_up_to(handshake, size);

	if (handshake->received < sizeof(handshake->input.banner))
		return err;
	return judge(handshake, paxlog_banner_check(&handshake->input.banner)) ?: err;
}

static int send_hello(struct paxlog_net *net, struct paxlog_handshake *handshake)
{
	int err = paxlog_socket_connected(handshake->socket);
	u8 ephemeral[CURVE25519_KEY_SIZE];
	struct paxlog_hello hello;
	bool valid;

	if (err)
		return err;
	memcpy(handshake->key, net->config.self.key, sizeof(handshake->key));
	curve25519_generate_secret(ephemeral);
	valid = paxlog_hello_write(&hello, &handshake->noise, &net->config.self, &handshake->route,
				   ephemeral);
	memzero_explicit(ephemeral, sizeof(ephemeral));
	if (!valid)
		return judge(handshake, PAXLOG_VERDICT_MALFORMED);
	enter(handshake, PAXLOG_HANDSHAKE_ANSWER);
	return send_all(handshake, &hello, sizeof(hello));
}

static int read_answer(struct paxlog_handshake *handshake)
{
	int err = receive_message(handshake, sizeof(handshake->input.answer));

	if (err)
		return err;
	err = judge(handshake, paxlog_answer_read(&handshake->input.answer, &handshake->noise,
						  &handshake->session));
	if (!err)
		enter(handshake, PAXLOG_HANDSHAKE_DONE);
	return err;
}

static enum paxlog_verdict try_key(struct paxlog_net *net, struct paxlog_handshake *handshake,
				   const u8 key[PAXLOG_KEY_SIZE])
{
	struct paxlog_credentials self = net->config.self;
	enum paxlog_verdict verdict;

	memcpy(self.key, key, sizeof(self.key));
	memcpy(handshake->key, key, sizeof(handshake->key));
	verdict = paxlog_hello_read(&handshake->input.hello, &handshake->noise, &self,
				    &handshake->route);
	memzero_explicit(&self, sizeof(self));
	return verdict;
}

static enum paxlog_verdict consider_hello(struct paxlog_net *net,
					  struct paxlog_handshake *handshake,
					  struct paxlog_answer *answer)
{
	u8 ephemeral[CURVE25519_KEY_SIZE];
	enum paxlog_verdict verdict;
	bool valid;

	verdict = try_key(net, handshake, net->config.self.key);
	if (verdict == PAXLOG_VERDICT_KEY)
		verdict = try_key(net, handshake, net->config.old_key);
	if (verdict != PAXLOG_VERDICT_ACCEPTED)
		return verdict;
	if (!paxlog_link_admits(net, handshake->route.peer))
		return PAXLOG_VERDICT_CROWDED;
	curve25519_generate_secret(ephemeral);
	valid = paxlog_answer_accept(answer, &handshake->noise, ephemeral, &handshake->session);
	memzero_explicit(ephemeral, sizeof(ephemeral));
	return valid ? PAXLOG_VERDICT_ACCEPTED : PAXLOG_VERDICT_MALFORMED;
}

static int answer_hello(struct paxlog_net *net, struct paxlog_handshake *handshake)
{
	int err = receive_message(handshake, sizeof(handshake->input.hello));
	struct paxlog_answer answer;

	if (!err)
		err = judge(handshake, consider_hello(net, handshake, &answer));
	if (!err) {
		enter(handshake, PAXLOG_HANDSHAKE_CONFIRM);
		return send_all(handshake, &answer, sizeof(answer));
	}
	if (err == -EKEYREJECTED && handshake->verdict != PAXLOG_VERDICT_FOREIGN) {
		paxlog_net_note_refusal(net, handshake);
		paxlog_answer_refuse(&answer, handshake->verdict);
		send_all(handshake, &answer, sizeof(answer));
	}
	return err;
}

static int read_confirmation(struct paxlog_handshake *handshake)
{
	int err = receive_up_to(handshake, PAXLOG_FRAME_EMPTY_SIZE);

	if (err)
		return err;
	if (!paxlog_frame_confirm(&handshake->session.receive, handshake->input.bytes))
		return -EBADMSG;
	enter(handshake, PAXLOG_HANDSHAKE_DONE);
	return 0;
}

static int step(struct paxlog_net *net, struct paxlog_handshake *handshake)
{
	switch (handshake->stage) {
	case PAXLOG_HANDSHAKE_CONNECT:
		return send_hello(net, handshake);
	case PAXLOG_HANDSHAKE_ANSWER:
		return read_answer(handshake);
	case PAXLOG_HANDSHAKE_HELLO:
		return answer_hello(net, handshake);
	case PAXLOG_HANDSHAKE_CONFIRM:
		return read_confirmation(handshake);
	default:
		return -EAGAIN;
	}
}

int paxlog_handshake_advance(struct paxlog_net *net, struct paxlog_handshake *handshake)
{
	int err;

	do {
		err = step(net, handshake);
		cond_resched();
	} while (!err);
	if (err != -EAGAIN)
		return err;
	/* The deadline comes last, so that a late keeper does not blame the other end. */
	if (time_after_eq(jiffies, handshake->deadline))
		return -ETIMEDOUT;
	paxlog_net_run_by(net, handshake->deadline);
	return 0;
}
