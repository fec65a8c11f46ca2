// SPDX-License-Identifier: GPL-2.0
/* The input is a byte that picks the member and the election, then all that happens to it. */
#include "fuzz.h"
#include "host.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct paxlog_bytes input = { data, size };
	const u8 *choice = paxlog_bytes_take(&input, 1);
	const struct item *event;
	struct host *host;
	const void *body;

	if (!choice)
		return 0;
	host = host_create(*choice / 2 % HOST_MEMBERS + 1, *choice % 2);
	host_start(host);
	while ((event = item_take(&input, &body)))
		host_apply(host, event, body);
	host_finish(host);
	host_destroy(host);
	return 0;
}
