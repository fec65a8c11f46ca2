/* SPDX-License-Identifier: GPL-2.0 */
/* Text for traces. Each sim_describe_*() result lasts until the next call of any of them. */
#ifndef _SIM_DESCRIBE_H
#define _SIM_DESCRIBE_H

#include "request.h"

const char *sim_result_name(enum paxlog_result result);
const char *sim_op_name(enum paxlog_op op);

const char *sim_describe_io(const struct paxlog_io *io);
const char *sim_describe_view(const struct paxlog_view *view);
const char *sim_describe_status(const struct paxlog_status *status);
const char *sim_describe_request(const struct sim_request *request);
const char *sim_describe_packet(const struct paxlog_packet *packet);

#endif
