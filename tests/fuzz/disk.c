// SPDX-License-Identifier: GPL-2.0
/* The input is a disk's sectors. It is inspected, started, used, verified, recovered and read. */
#include "fuzz.h"
#include "host.h"
#include "replica/inspect.h"

static struct host *host;

static int read_disk(struct paxlog_inspection *inspection, u64 block, u32 count, void *data)
{
	host_read_disk(host, block, count, data);
	return 0;
}

static void use(void)
{
	struct {
		struct paxlog_record_header header;
		u8 payload[3000];
	} __packed record = {};
	const struct item wait = { { { EVENT_WAIT, 250 } } };
	const struct item verify = { { { EVENT_REQUEST, PAXLOG_OP_VERIFY } }, cpu_to_le16(1) };
	const struct item append = { { { EVENT_REQUEST, PAXLOG_OP_APPEND } },
				     cpu_to_le16(sizeof(record)) };

	paxlog_record_init(&record.header, PAXLOG_RECORD_ENTRY, sizeof(record.payload));
	for (int i = 0; i < 3; i++) {
		host_apply(host, &wait, nullptr);
		host_apply(host, &append, &record);
	}
	host_apply(host, &verify, "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct paxlog_inspection inspection = { .read = read_disk, .device_blocks = HOST_BLOCKS };
	const struct item recover = { { { EVENT_RESTART, U8_MAX } } };
	struct paxlog_bytes input = { data, size };
	const struct item *item;
	const void *bytes;

	host = host_create(1, PAXLOG_ELECT_PAXOS);
	while ((item = item_take(&input, &bytes)))
		memcpy(host->disk + le16_to_cpu(item->sector) % HOST_SECTORS * PAXLOG_SECTOR_SIZE,
		       bytes, min_t(u32, le16_to_cpu(item->size), PAXLOG_SECTOR_SIZE));
	paxlog_inspect(&inspection);
	host->params.start = PAXLOG_START_OPEN;
	host_start(host);
	use();
	host_apply(host, &recover, nullptr);
	host_finish(host);
	host_destroy(host);
	return 0;
}
