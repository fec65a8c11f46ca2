#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A one-node log on a disk that drops what was not flushed. CRASH_POINTS says how many to try.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# So small that the journal and the archive both wrap.
DISK_BYTES=$((18 << 20))

record()
{
	local sectors=$((DISK_BYTES / 512))

	modprobe dm-log-writes
	dmsetup create recorded --table "0 $sectors log-writes /dev/vda /dev/vdb"
	paxlog init /dev/mapper/recorded
	crash-record recorded 10 400
	paxlog down
	paxlog up
	crash-record recorded 20 300
	paxlog down --forget
	dmsetup remove --retry recorded
}

replay()
{
	crash-replay /dev/vdb /dev/vdc "$DISK_BYTES" "${CRASH_POINTS:-24}" | tee /run/summary
}

check "every write is recorded under load, trims and a restart" record
check "after a crash at any write, the log starts and has what it acknowledged" replay
sed 's/^/# /' /run/summary
finish
