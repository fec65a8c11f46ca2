/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the module's generic netlink family, and the attributes of its replies. */
#ifndef PAXLOG_CLI_NETLINK_H
#define PAXLOG_CLI_NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "paxlog_netlink.h"
#include "token.h"
#include "util.h"

/* Every nest's attributes fit in the table of the outermost. */
struct attrs {
	const struct nlattr *at[PAXLOG_A_MAX + 1];
};

struct request {
	const char *log;
	struct nlmsghdr *message; /* to add attributes to */
	int error; /* once sent: 0 or an errno */
	char reason[256]; /* with @error: its cause, in words */
	struct attrs attrs; /* of @reply */
	char buffer[PAXLOG_NL_MESSAGE_MAX] __aligned(MNL_ALIGNTO);
	char reply[PAXLOG_NL_MESSAGE_MAX] __aligned(MNL_ALIGNTO);
};

/* Ends the command if the module cannot be loaded. */
void netlink_load(void);

/* A @timeout_ms of 0 leaves the wait to the log's setting. */
void request_start(struct request *request, enum paxlog_cmd cmd, const char *log,
		   uint32_t timeout_ms);
void request_put_address(struct request *request, int type, const struct address *address);
void request_put_seed(struct request *request, const struct token_seed *seed);
/* Returns @request->error. With no module that is ENOENT, as for any log that is not up. */
int request_send(struct request *request);
/* Ends the command with "cannot @action: ..." and the exit status that fits. */
[[noreturn]] void request_die(const struct request *request, const char *action);
/* After success: false if things already were as asked. */
bool request_changed(const struct request *request);
/* Sends it, or dies. Returns request_changed(). */
bool request_run(struct request *request, const char *action);

/* Calls @ready once subscribed and again after any loss, and @each with every notification. */
[[noreturn]] void netlink_listen(void (*ready)(void *data), mnl_cb_t each, void *data);

void attrs_of_message(struct attrs *attrs, const struct nlmsghdr *message);
/* An absent attribute reads as empty or 0, here and below. */
void attrs_of_nest(struct attrs *attrs, const struct nlattr *nest);
uint64_t attr_number(const struct nlattr *attr);
void attr_bytes(const struct nlattr *attr, void *data, size_t size);
void attr_string(const struct nlattr *attr, char *string, size_t size);
struct address attr_address(const struct nlattr *nest);

#endif
