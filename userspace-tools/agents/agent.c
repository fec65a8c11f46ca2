// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "agent.h"
#include "value.h"

void agent_check_log(const char *log)
{
	if (!name_is_valid(log, PAXLOG_LOG_NAME_SIZE))
		die("bad log name '%s': give the name that 'paxlog -L' takes", log);
}

int agent_open(const char *log)
{
	int fd;

	agent_check_log(log);
	fd = paxlog_open(log, O_RDWR);
	if (fd < 0)
		die("cannot open log '%s': %s", log, agent_explain(fd));
	return fd;
}

const char *agent_explain(int err)
{
	switch (-err) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case ENOTTY:
		return "it is not up; see 'paxlog status'";
	case EHOSTUNREACH:
		return "no quorum; see 'paxlog status'";
	case ESHUTDOWN:
		return "this machine has been fenced, and must reboot";
	default:
		return strerror(-err);
	}
}
