/* SPDX-License-Identifier: GPL-2.0 */
/*
 * paxlog for other modules. Entries are numbered 1, 2, 3, ... with no gaps, the same on every node.
 *
 * Every call here may sleep, and needs process context.
 *
 * A client does not keep its log up. When the log goes down, or its node is removed or loses its
 * disk, appends in flight complete, subscriptions end, and every later call fails with -ENODEV or
 * -EIO. The client stays valid until it is closed; open a new one once the log is back.
 */
#ifndef _PAXLOG_KERNEL_H
#define _PAXLOG_KERNEL_H

#include <linux/types.h>

struct paxlog_client;
struct paxlog_hold;
struct paxlog_subscription;

/**
 * struct paxlog_completion - the caller's, and left alone from paxlog_client_append() until @done
 * @done: Gets 0 and the entry's number once it is durable on a quorum and readable on this node.
 *	-ETIMEDOUT means that it may still appear, once; after any other error it never will.
 *	Runs on the log's own worker, so it must not sleep, and so must not call into paxlog.
 * @client: private
 */
struct paxlog_completion {
	void (*done)(struct paxlog_completion *completion, int err, u64 seq);
	struct paxlog_client *client;
};

/**
 * struct paxlog_subscriber - called one at a time, from a workqueue
 * @entry: The next entry, whole. @data is paxlog's, and valid until this returns.
 * @ended: Nothing more will come: -EPIPE if trimming overtook the subscriber, -EIO, -ENODEV.
 *	The subscription must still be cancelled.
 *
 * Both may sleep, append and take barriers, and delay no one else by doing so. Neither may cancel
 * its own subscription.
 */
struct paxlog_subscriber {
	void (*entry)(void *context, u64 seq, const void *data, size_t size);
	void (*ended)(void *context, int err);
};

/* Opens the log of that name, such as "default". Gives ERR_PTR(-ENODEV) if it is not up. */
struct paxlog_client *paxlog_client_open(const char *name);
/* Cancel its subscriptions first. Returns once the last of its completions has returned. */
void paxlog_client_close(struct paxlog_client *client);

/*
 * Appends 1 byte to 1 MiB as one entry, exactly once. @data is copied before this returns, and
 * entries keep the order of these calls. Waits only while too much is in flight. If it returns 0,
 * @completion is called exactly once, maybe before the return. Otherwise nothing was appended.
 */
int paxlog_client_append(struct paxlog_client *client, const void *data, size_t size,
			 struct paxlog_completion *completion);

/*
 * Waits until this node has everything that was acknowledged anywhere before the call, and gives
 * the last entry that it then has. Subscribers may not have got that far yet. Fails with
 * -EHOSTUNREACH without a quorum, and with -EINTR on a fatal signal.
 */
int paxlog_client_barrier(struct paxlog_client *client, u64 *last);

/*
 * Delivers entry @from, or the oldest if that is 0, and all that follow. Gives ERR_PTR(-EPIPE) if
 * @from has been trimmed, and ERR_PTR(-ERANGE) if it is past this node's last entry plus 1.
 * @subscriber must outlive the subscription.
 */
struct paxlog_subscription *paxlog_client_subscribe(struct paxlog_client *client, u64 from,
						    const struct paxlog_subscriber *subscriber,
						    void *context);
/* Returns once no callback is running, and frees the subscription. */
void paxlog_subscription_cancel(struct paxlog_subscription *subscription);

/*
 * Takes a cluster-wide lock, waiting up to @wait jiffies behind others; 0 only tries. The errors
 * are those of PAXLOG_IOC_LOCK. If the node's lease ends, @lost is called once, before the lock can
 * move. It must not sleep or call into paxlog, and must at once stop all use of what the lock
 * guards. Unlock it in either case, before closing the client.
 */
struct paxlog_hold *paxlog_client_lock(struct paxlog_client *client, const char *name, bool shared,
				       long wait, void (*lost)(void *context), void *context,
				       u64 *token);
/* After this, @lost is not called. */
void paxlog_client_unlock(struct paxlog_hold *hold);

#endif
