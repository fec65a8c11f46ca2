#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Backup and restore, and the metrics and tracepoints of the log that they use.
# shellcheck source=tests/selftests/lib-writer.sh
. "$(dirname "$0")/lib-writer.sh"
# shellcheck source=tests/selftests/lib-cli.sh
. "$(dirname "$0")/lib-cli.sh"

RESTORE=(restore backup /dev/vdc --node r --address 127.0.0.1:7710 --size 64M)
TRACING=/sys/kernel/tracing

# fingerprint LOG LAST: the bytes of entries 3 to LAST, and the numbers of those that are small.
fingerprint()
{
	at "$1" read --count $(($2 - 2)) | cksum
	at "$1" read --from 21 --count $(($2 - 20)) --json
}

holds_the_backup()
{
	fingerprint "$1" "$(node_status "$1" .last)" | cmp - expected
}

start()
{
	at a init /dev/vda --node a --address "$(loopback_address a)" --size 64M --election raft
	at a peer add b "$(loopback_address b)" | at b join /dev/vdb --size 64M
}

an_entry_can_be_traced()
{
	local life='submit.*send.*receive.*io_start.*io_end.*commit: [0-9,]+ first=1 last=1'

	echo 1 >$TRACING/events/paxlog/enable
	echo hello >/dev/paxlog-a
	read -r </dev/paxlog-a
	echo 0 >$TRACING/events/paxlog/enable
	prints "$life.*complete: [^:]* value=1 error=0.*read: [0-9,]+ seq=1 size=6" \
		cat $TRACING/trace
}

promtool_accepts_the_metrics()
{
	echo again >/dev/paxlog-a
	at a metrics >a.prom
	promtool check metrics <a.prom
	grep -x 'paxlog_commit_latency_seconds_bucket{log="a",le="+Inf"} 2' a.prom
	grep -x 'paxlog_commit_latency_seconds_bucket{log="a",le="0.000032"} 0' a.prom
	grep '^paxlog_disk_latency_seconds_count{log="a"} [1-9]' a.prom
	grep -x 'paxlog_peer_connected{log="a",peer="b"} 1' a.prom
	grep -x 'paxlog_last_entry{log="a"} 2' a.prom
}

a_backup_is_taken_under_load()
{
	local acknowledged

	head -c 1500K /dev/urandom >state
	dd if=/dev/zero of=/dev/paxlog-a bs=1M count=8 status=none
	head -c 100K state | dd of=/dev/paxlog-a bs=10K iflag=fullblock status=none
	at a snapshot save 5 state
	at a trim 3
	at a set election-timeout=900ms heartbeat=200ms retain-age=7d capacity=20M
	writer_start a
	acknowledged=$(at a append acknowledged)
	TERM=xterm script -qec "paxlog -L b backup backup" /dev/null </dev/null >output
	writer_stop
	[[ $(<output) =~ Backing\ up\ \[#.*entries:\ 3\ to\ ([0-9]+) ]]
	((BASH_REMATCH[1] >= acknowledged))
	fingerprint a "${BASH_REMATCH[1]}" >expected
	assert_equal "600 backup" "$(stat -c '%a %n' backup*)"
}

a_failed_backup_keeps_the_last()
{
	cp backup kept
	refuses 1 "File too large" bash -c 'trap "" XFSZ; ulimit -f 100; paxlog -L b backup kept'
	cmp backup kept
	assert_equal kept "$(echo kept*)"
}

refused_untouched()
{
	refuses 1 "$1" at r restore "$2" /dev/vdc --force "${@:3}"
	cmp -n 1M /dev/vdc /dev/zero
	[[ ! -e /dev/paxlog-r ]]
}

a_bad_backup_changes_no_disk()
{
	local size

	for size in 0 100 2M -16 -1; do
		head -c $size backup >bad
		refused_untouched truncated bad
	done
	cp backup bad
	printf x | dd of=bad bs=1 seek=5000 conv=notrunc status=none
	refused_untouched checksum bad
	refused_untouched "not a paxlog backup" state
	refused_untouched "backup needs" backup --size 16M
	refuses 1 "the one that was backed up" at a restore backup /dev/vda
}

an_interrupted_restore_resumes()
{
	paxlog -L r "${RESTORE[@]}" &
	until [[ -e /etc/paxlog/r.restoring ]]; do
		kill -0 $!
	done
	read -rd '' </dev/paxlog-r
	kill -9 $!
	wait $! || true
	node_shows r '.problems | any(test("restore is unfinished"))'
	prints "^restored" at r "${RESTORE[@]}"
	prints "^unchanged" at r "${RESTORE[@]}"
	at r status --check
}

the_restored_log_is_the_same()
{
	holds_the_backup r
	assert_equal 5 "$(at r snapshot load loaded)"
	cmp state loaded
	assert_equal "$(at a get)" "$(at r get)"
	node_shows r ".election == \"raft\" and .cluster_id != \"$(node_status a .cluster_id)\""
}

an_interrupted_join_resumes()
{
	at r peer add d "$(loopback_address d)" >token
	paxlog -L d join /dev/vdd --size 64M <token &
	until [[ -e /etc/paxlog/d.conf ]]; do
		kill -0 $!
	done
	kill -9 $!
	wait $! || true
	at d down --force
	at d join /dev/vdd --size 64M <token
	holds_the_backup d
}

restore_refuses_a_log_with_other_entries()
{
	refuses 1 "other members" at r "${RESTORE[@]}"
	at e init /dev/vde --address "$(loopback_address e)" --size 64M
	echo precious >/dev/paxlog-e
	refuses 1 "holds other entries" at e restore backup /dev/vde
	assert_equal precious "$(at e read)"
	at e down
	prints 'paxlog_up\{log="e"\} 0$' at e metrics
}

check "two nodes form a cluster" start
check "tracepoints follow an entry from its write to its read" an_entry_can_be_traced
check "promtool accepts the metrics, which count appends" promtool_accepts_the_metrics
check "a backup is taken under load, with a progress bar" a_backup_is_taken_under_load
check "a backup that fails leaves the last one alone" a_failed_backup_keeps_the_last
check "a truncated or altered backup changes no disk" a_bad_backup_changes_no_disk
check "an interrupted restore resumes" an_interrupted_restore_resumes
check "entries, numbers, snapshot and settings are restored" the_restored_log_is_the_same
check "the restored log grows, through a join that is interrupted" an_interrupted_join_resumes
check "restore refuses a log that holds other entries" restore_refuses_a_log_with_other_entries
check "the logs go down and the module unloads" unload
finish
