#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stock programs, crowds of readers and the key-value example use one cluster.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

LICENCE=$(dirname "$0")/../../LICENSES/GPL-2.0
HISTORY=$(dirname "$0")/history
NODE_SIZE=64M

start_cluster()
{
	cluster_up 3
	on a set timeout=120s
}

cat_writes_and_follows()
{
	local follower

	cat /dev/paxlog-c >/run/followed &
	follower=$!
	cat "$LICENCE" >/dev/paxlog-a
	echo "the end" >>/dev/paxlog-b
	{ cat "$LICENCE" && echo "the end"; } >/run/log
	wait_for 60 cmp -s /run/log /run/followed
	kill $follower
	assert_equal 2 "$(node_status b .last)"
}

head_and_read_take_lines()
{
	local first second

	head -n 5 /dev/paxlog-b | cmp - <(head -n 5 "$LICENCE")
	head -c 100 /dev/paxlog-c | cmp - <(head -c 100 "$LICENCE")
	{ IFS= read -r first && IFS= read -r second; } </dev/paxlog-c
	assert_equal "$(head -n 2 "$LICENCE")" "$first"$'\n'"$second"
}

dd_keeps_its_blocks()
{
	head -c $((20 * 5000)) /dev/urandom | tee -a /run/log >/run/blocks
	dd if=/run/blocks of=/dev/paxlog-b bs=5000 conv=fsync status=none
	assert_equal 22 "$(node_status b .last)"
	sync /dev/paxlog-c
	dd if=/dev/paxlog-c bs=1M count=22 status=none | cmp - /run/log
}

python_opens_the_device()
{
	python3 -I -S - "$LICENCE" <<-'EOT'
		import os, sys
		with open("/dev/paxlog-a", "w") as log:
		    print("buffered", file=log)
		with open("/dev/paxlog-b", "a", buffering=1) as log:
		    log.write("line 1\n")
		    log.write("line 2\n")
		with open("/dev/paxlog-c", "r+b", buffering=0) as log:
		    log.write(b"raw\n")
		    os.fsync(log)
		    entries = [log.read(1 << 20) for _ in range(26)]
		assert entries[22:] == [b"buffered\n", b"line 1\n", b"line 2\n", b"raw\n"]
		with open("/dev/paxlog-b", errors="replace") as log, open(sys.argv[1]) as licence:
		    assert all(line == log.readline() for line in licence)
	EOT
	assert_equal 26 "$(node_status c .last)"
}

# close() repeats the flush that failed. By then there is a quorum again.
python_does_not_repeat_a_failed_write()
{
	cluster_agrees
	on c set timeout=1s
	node_cut c
	wait_for 60 node_shows c '.quorum == false and .leader == null'
	python3 -I -S - <<-'EOT'
		import errno, os
		def error_of(call):
		    try:
		        call()
		    except OSError as error:
		        return error.errno
		log = open("/dev/paxlog-c", "w")
		log.write("refused\n")
		assert error_of(log.flush) == errno.EHOSTUNREACH
		os.system("nft flush set bridge cluster cuts; paxlog -L c wait --timeout 60s")
		assert error_of(log.close) == errno.EBADFD
	EOT
	on a set timeout=120s --timeout 60s
	cluster_holds /run/log
}

# The cut falls within the first third of the entries.
fio_counts_exactly_through_a_change_of_leader()
{
	local count=16384 before

	cluster_roles
	before=$(node_status "$leader" .last)
	node_cut_after "$leader" $((count * 128 * 2 / 3))
	fio --name=log --filename="/dev/paxlog-${followers[0]}" --ioengine=io_uring --iodepth=1024 \
		--rw=write --bs=128 --size=$((count * 128)) --output-format=json >/run/fio.json
	jq -e ".jobs[0] | .error == 0 and .write.total_ios == $count" /run/fio.json
	node_shows "${followers[0]}" ".term > $term"
	cluster_heal
	cluster_agrees
	assert_equal $((before + count)) "$(node_status "$leader" .last)"
}

# on_all CONDITION: it holds of every node's status, once the node is up to date.
on_all()
{
	local node

	for node in $(nodes); do
		sync "/dev/paxlog-$node" && node_shows "$node" "$1" || return
	done
}

retention_keeps_the_newest_bytes()
{
	on a set capacity=1M retain-size=256K
	dd if=/dev/urandom bs=32K count=48 status=none | tee /run/blocks |
		dd of=/dev/paxlog-b bs=32K iflag=fullblock status=none
	on_all ".used >= 256 * 1024 and .used < 300 * 1024 and .first == $(node_status b .first)"
	cluster_agrees
	tail -c "$(wc -c </run/log)" /run/blocks | cmp - /run/log
}

retention_by_age_stops_at_the_snapshot()
{
	local through

	through=$(on a append covered)
	on b snapshot save "$through" "$LICENCE"
	on a set retain-size=0 capacity=16M retain-age=500ms
	wait_for 60 on_all ".first == $through + 1"
	echo "not covered" >/dev/paxlog-c
	# Long enough for it to be too old.
	sleep 1
	on_all ".first == $through + 1"
	on b trim $((through + 2)) --force
	echo expires >/dev/paxlog-c
	wait_for 60 on_all ".first == $through + 3 and .used == 0"
	on a set retain-age=0
}

checker_rejects_bad_histories()
{
	local status=0 rejected

	rejected=$("$HISTORY/check" "$HISTORY/samples") || status=$?
	assert_equal 1 $status
	assert_equal "$(grep -o 'bad-[a-z][a-z-]*' "$HISTORY/samples" | uniq)" "$rejected"
}

# has_answers COUNT: that many of the history's calls have succeeded.
has_answers()
{
	(($(grep -cvE -- '-> (fail|unknown)' /run/history) >= $1))
}

let_clients_work()
{
	wait_for 60 has_answers $(($(grep -cvE -- '-> (fail|unknown)' /run/history) + 100))
}

store_is_linearizable_under_faults()
{
	local recorder

	# The example takes a log that is trimmed to have a snapshot.
	on a snapshot save "$(on a append start)" /dev/null
	"$HISTORY/record" a b c >/run/history &
	recorder=$!
	let_clients_work
	cluster_roles
	node_cut "$leader"
	wait_for 60 grep -qE -- '-> (fail|unknown)' /run/history
	let_clients_work
	cluster_heal
	cluster_roles
	link_cut "$leader" "${followers[0]}"
	let_clients_work
	node_stop "$leader"
	let_clients_work
	cluster_heal
	node_start "$leader"
	node_restart "${followers[0]}"
	let_clients_work
	node_restart "${followers[1]}"
	let_clients_work
	kill $recorder
	wait $recorder
	cp /run/history /share # to study, if it is rejected
	"$HISTORY/check" /run/history
	grep -q 'cas .* -> ok' /run/history
}

check "three nodes form a cluster" start_cluster
check "cat and echo append, and cat follows" cat_writes_and_follows
check "head and bash's read take lines" head_and_read_take_lines
check "dd writes and reads an entry a block" dd_keeps_its_blocks
check "Python's open() works in each mode" python_opens_the_device
check "Python's close() does not repeat a write that failed" python_does_not_repeat_a_failed_write
check "fio's count is exact at depth 1,024 through a change of leader" \
	fio_counts_exactly_through_a_change_of_leader
check "1,000 followers of the tail do not stall a writer" \
	devtest a_thousand_followers_do_not_stall_a_writer /dev/paxlog-b
check "retention by size keeps the newest entries on every node" retention_keeps_the_newest_bytes
check "retention by age needs no appends, and stops at the snapshot" \
	retention_by_age_stops_at_the_snapshot
check "the checker rejects bad histories" checker_rejects_bad_histories
check "the key-value store is linearizable under cuts and restarts" \
	store_is_linearizable_under_faults
check "the nodes go down and the module unloads" cluster_down
finish
