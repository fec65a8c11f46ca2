// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "module.h"
#include "netlink.h"
#include "registry.h"

static uint16_t family_id;
static uint32_t monitor_group;

static int collect(const struct nlattr *attr, void *data)
{
	struct attrs *attrs = data;

	if (mnl_attr_get_type(attr) <= PAXLOG_A_MAX)
		attrs->at[mnl_attr_get_type(attr)] = attr;
	return MNL_CB_OK;
}

static void attrs_after(struct attrs *attrs, const struct nlmsghdr *message, size_t header_size)
{
	memset(attrs, 0, sizeof(*attrs));
	mnl_attr_parse(message, header_size, collect, attrs);
}

void attrs_of_message(struct attrs *attrs, const struct nlmsghdr *message)
{
	attrs_after(attrs, message, GENL_HDRLEN);
}

void attrs_of_nest(struct attrs *attrs, const struct nlattr *nest)
{
	memset(attrs, 0, sizeof(*attrs));
	if (nest)
		mnl_attr_parse_nested(nest, collect, attrs);
}

uint64_t attr_number(const struct nlattr *attr)
{
	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(uint16_t):
		return mnl_attr_get_u16(attr);
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attr);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

void attr_bytes(const struct nlattr *attr, void *data, size_t size)
{
	memset(data, 0, size);
	if (attr && mnl_attr_get_payload_len(attr) == size)
		memcpy(data, mnl_attr_get_payload(attr), size);
}

void attr_string(const struct nlattr *attr, char *string, size_t size)
{
	*string = '\0';
	if (attr)
		snprintf(string, size, "%.*s", mnl_attr_get_payload_len(attr),
			 mnl_attr_get_str(attr));
}

struct address attr_address(const struct nlattr *nest)
{
	struct address address;
	struct attrs attrs;

	attrs_of_nest(&attrs, nest);
	attr_bytes(attrs.at[PAXLOG_A_ADDRESS_IP], address.ip, sizeof(address.ip));
	address.port = attr_number(attrs.at[PAXLOG_A_ADDRESS_PORT]);
	return address;
}

static struct mnl_socket *open_socket(void)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	int on = 1;

	if (!socket || mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		die("cannot open a netlink socket: %m");
	return socket;
}

static int on_ack(const struct nlmsghdr *message, void *data)
{
	const struct nlmsgerr *ack = mnl_nlmsg_get_payload(message);
	struct request *request = data;
	struct attrs attrs;

	attrs_after(&attrs, message, sizeof(*ack));
	request->error = -ack->error;
	attr_string(attrs.at[NLMSGERR_ATTR_MSG], request->reason, sizeof(request->reason));
	if (!*request->reason)
		snprintf(request->reason, sizeof(request->reason), "%s", strerror(request->error));
	return MNL_CB_STOP;
}

static int on_reply(const struct nlmsghdr *message, void *data)
{
	struct request *request = data;

	memcpy(request->reply, message, message->nlmsg_len);
	attrs_of_message(&request->attrs, (struct nlmsghdr *)request->reply);
	return MNL_CB_OK;
}

static void exchange(struct request *request)
{
	char buffer[PAXLOG_NL_MESSAGE_MAX] __aligned(MNL_ALIGNTO);
	mnl_cb_t controls[NLMSG_ERROR + 1] = { [NLMSG_ERROR] = on_ack };
	struct mnl_socket *socket = open_socket();
	ssize_t result;

	if (mnl_socket_sendto(socket, request->message, request->message->nlmsg_len) < 0)
		die("cannot send to the kernel: %m");
	do {
		result = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (result > 0)
			result = mnl_cb_run2(buffer, result, 0, 0, on_reply, request, controls,
					     ARRAY_SIZE(controls));
	} while (result > 0);
	if (result < 0)
		die("cannot read the kernel's reply: %m");
	mnl_socket_close(socket);
}

static void begin(struct request *request, uint8_t cmd)
{
	struct genlmsghdr *header;

	memset(request, 0, sizeof(*request));
	request->message = mnl_nlmsg_put_header(request->buffer);
	request->message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	header = mnl_nlmsg_put_extra_header(request->message, sizeof(*header));
	header->cmd = cmd;
	header->version = PAXLOG_FAMILY_VERSION;
}

static void find_monitor_group(const struct nlattr *groups)
{
	const struct nlattr *group;

	mnl_attr_for_each_nested(group, groups) {
		char name[GENL_NAMSIZ];
		struct attrs attrs;

		attrs_of_nest(&attrs, group);
		attr_string(attrs.at[CTRL_ATTR_MCAST_GRP_NAME], name, sizeof(name));
		if (!strcmp(name, PAXLOG_MCGRP_MONITOR))
			monitor_group = attr_number(attrs.at[CTRL_ATTR_MCAST_GRP_ID]);
	}
}

static bool find_family(void)
{
	struct request request;
	unsigned int version;

	if (family_id)
		return true;
	begin(&request, CTRL_CMD_GETFAMILY);
	request.message->nlmsg_type = GENL_ID_CTRL;
	mnl_attr_put_strz(request.message, CTRL_ATTR_FAMILY_NAME, PAXLOG_FAMILY_NAME);
	exchange(&request);
	if (request.error == ENOENT)
		return false;
	if (request.error)
		die("cannot look for the paxlog module: %s", request.reason);

	version = attr_number(request.attrs.at[CTRL_ATTR_VERSION]);
	if (version != PAXLOG_FAMILY_VERSION)
		module_die_incompatible(version);
	family_id = attr_number(request.attrs.at[CTRL_ATTR_FAMILY_ID]);
	if (request.attrs.at[CTRL_ATTR_MCAST_GROUPS])
		find_monitor_group(request.attrs.at[CTRL_ATTR_MCAST_GROUPS]);
	return true;
}

void netlink_load(void)
{
	if (!find_family())
		module_load();
}

void request_start(struct request *request, enum paxlog_cmd cmd, const char *log,
		   uint32_t timeout_ms)
{
	begin(request, cmd);
	request->log = log;
	mnl_attr_put_strz(request->message, PAXLOG_A_LOG, log);
	if (timeout_ms)
		mnl_attr_put_u32(request->message, PAXLOG_A_TIMEOUT_MS, timeout_ms);
}

static void put_contact(struct nlmsghdr *message, int type, const struct address *address,
			const uint64_t *id)
{
	struct nlattr *nest = mnl_attr_nest_start(message, type);

	mnl_attr_put(message, PAXLOG_A_ADDRESS_IP, sizeof(address->ip), address->ip);
	mnl_attr_put_u16(message, PAXLOG_A_ADDRESS_PORT, address->port);
	if (id)
		mnl_attr_put_u64(message, PAXLOG_A_ADDRESS_ID, *id);
	mnl_attr_nest_end(message, nest);
}

void request_put_address(struct request *request, int type, const struct address *address)
{
	put_contact(request->message, type, address, nullptr);
}

void request_put_seed(struct request *request, const struct token_seed *seed)
{
	put_contact(request->message, PAXLOG_A_SEED, &seed->address, &seed->id);
}

int request_send(struct request *request)
{
	request->error = ENOENT;
	if (find_family()) {
		request->message->nlmsg_type = family_id;
		exchange(request);
	}
	return request->error;
}

static bool is_up(const char *log)
{
	struct request request;

	request_start(&request, PAXLOG_CMD_GET, log, 0);
	return !request_send(&request);
}

void request_die(const struct request *request, const char *action)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(request->message);
	bool starting = header->cmd == PAXLOG_CMD_UP;

	if (request->error == ENOENT && !starting && !is_up(request->log))
		die("cannot %s: %s", action, registry_explain_down(request->log));
	if (request->error == ENOSPC && starting)
		die("cannot %s: %s; give a larger device or --size, or lower the capacity", action,
		    request->reason);
	if (request->error == EPERM)
		die("cannot %s: %s; run it as root", action, request->reason);
	if (request->error == ETIMEDOUT)
		die_with(EXIT_UNKNOWN, "cannot %s: %s; it may yet happen, and is safe to repeat",
			 action, request->reason);
	die("cannot %s: %s", action, request->reason);
}

bool request_changed(const struct request *request)
{
	return !request->attrs.at[PAXLOG_A_UNCHANGED];
}

bool request_run(struct request *request, const char *action)
{
	if (request_send(request))
		request_die(request, action);
	return request_changed(request);
}

void netlink_listen(void (*ready)(void *data), mnl_cb_t each, void *data)
{
	char buffer[PAXLOG_NL_MESSAGE_MAX] __aligned(MNL_ALIGNTO);

	if (!find_family())
		die("cannot listen for events: the module is not loaded; run 'modprobe paxlog'");
	for (;;) {
		struct mnl_socket *socket = open_socket();
		ssize_t size;

		if (mnl_socket_setsockopt(socket, NETLINK_ADD_MEMBERSHIP, &monitor_group,
					  sizeof(monitor_group)))
			die("cannot listen for events: %m");
		ready(data);
		while ((size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer))) > 0)
			mnl_cb_run(buffer, size, 0, 0, each, data);
		if (errno != ENOBUFS)
			die("cannot read events: %m");
		/* What is still queued is older than what was lost, so start afresh. */
		note("some events were lost, because they came faster than they were printed");
		mnl_socket_close(socket);
	}
}
