/* SPDX-License-Identifier: GPL-2.0 */
/* A message between members, decoded. wire/message.c says which fields each type carries. */
#ifndef _PAXLOG_BASE_MSG_H
#define _PAXLOG_BASE_MSG_H

#include "base/types.h"

/* These numbers go on the wire, so only add at the end. */
enum paxlog_msg_type {
	PAXLOG_MSG_PING = 1,
	PAXLOG_MSG_PONG,
	PAXLOG_MSG_REFUSE,
	PAXLOG_MSG_JOIN,
	PAXLOG_MSG_JOIN_REPLY,
	PAXLOG_MSG_FORWARD,
	PAXLOG_MSG_GET_BLOCKS,
	PAXLOG_MSG_BLOCKS,
	PAXLOG_MSG_GET_STATE,
	PAXLOG_MSG_STATE,
	PAXLOG_MSG_MEND,
	PAXLOG_MSG_MEND_REPLY,
	PAXLOG_MSG_ROSTER,
	PAXLOG_MSG_RENEW,
	PAXLOG_MSG_RENEWED,
	PAXLOG_MSG_PROBE,
	PAXLOG_MSG_PROBE_REPLY,

	/* Consensus. Each of these has a term. */
	PAXLOG_MSG_PREVOTE,
	PAXLOG_MSG_PREVOTE_REPLY,
	PAXLOG_MSG_VOTE,
	PAXLOG_MSG_VOTE_REPLY,
	PAXLOG_MSG_FETCH,
	PAXLOG_MSG_FETCH_REPLY,
	PAXLOG_MSG_APPEND,
	PAXLOG_MSG_APPEND_REPLY,
	PAXLOG_MSG_HEARTBEAT,
	PAXLOG_MSG_HEARTBEAT_REPLY,
	PAXLOG_MSG_READ,
	PAXLOG_MSG_READ_REPLY,
	PAXLOG_MSG_TRANSFER,
	PAXLOG_MSG_STAND,
	PAXLOG_MSG_MARK,
	PAXLOG_MSG_TYPES,
};

#define PAXLOG_MSG_REJECTED BIT(0)
/* The receiver needs entries that have left the sender's memory. */
#define PAXLOG_MSG_BEHIND BIT(1)
/* The sender has no room for more entries yet. */
#define PAXLOG_MSG_BUSY BIT(2)
/* The sender could not lead now: its disk is stalled, or its log damaged. */
#define PAXLOG_MSG_UNFIT BIT(3)
/* The sender has forgotten its promises, and must not count toward any quorum. */
#define PAXLOG_MSG_ABSTAIN BIT(4)
#define PAXLOG_MSG_FLAGS 0x1f

struct paxlog_msg {
	enum paxlog_msg_type type;
	u8 flags;
	u32 serial; /* the sender's */
	u64 from;
	u64 to;
	u64 run; /* the sender's count of starts in the high half, and a random low half */

	u64 term;
	struct paxlog_point
		prev; /* the entry before those sent or wanted; or the one acknowledged */
	struct paxlog_point last;
	u64 commit;
	u64 round;
	u64 keep; /* some member still needs the entries after this one */
	u64 token; /* ties a reply to its request */
	u64 result;
	u64 offset;
	u64 total;
	struct paxlog_position first;
	u64 tail;
	u64 seq;
	u64 version; /* of the roster, settings and keys */

	const void *data;
	u32 size;
	/* When sending, if not 0: the data is the log's entries after @prev, through this one. */
	u64 through;
};

static inline bool paxlog_msg_has_term(enum paxlog_msg_type type)
{
	return type >= PAXLOG_MSG_PREVOTE && type <= PAXLOG_MSG_MARK;
}

#endif
