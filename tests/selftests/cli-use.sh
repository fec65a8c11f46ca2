#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The verbs that use and manage a running cluster.
# shellcheck source=tests/selftests/lib-cli.sh
. "$(dirname "$0")/lib-cli.sh"

last()
{
	[[ $(at a status --json) =~ \"last\":([0-9]+) ]]
	echo "${BASH_REMATCH[1]}"
}

as_nobody()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# on_terminal COMMAND
on_terminal()
{
	TERM=xterm script -qec "$1" /dev/null </dev/null
}

status_has_the_documented_keys()
{
	at b wait --healthy
	at b status --json --check | jq -e '
		(.cluster_id | length) == 36 and (.version | length) > 0 and .node == "b" and
		.role == "follower" and .leader == "a" and .term > 0 and .first == 1 and
		.last == 0 and .used == 0 and .capacity > 0 and .quorum and .can_lose == 1 and
		.problems == [] and (.peers | map(.name) | sort) == ["a", "c"] and
		(.peers[] | select(.name == "a") | .address == "127.0.0.1:7701" and
			.role == "leader" and .connected and .lag == 0 and .last_seen < 5 and
			has("error") and .error == null)'
	prints $'^NAME.*\nb +127.0.0.1:7702 +follower +this node.*\na .*leader +connected' \
		at b peer list
	prints $'^[^\e]*healthy$' at b
	prints $'\e.32mhealthy' on_terminal "paxlog -L b"
}

bytes_survive()
{
	assert_equal 1 "$(at a append -- '-n "é"')"
	printf 'a\0\xff\r\n\n' >binary
	assert_equal 2 "$(at b append <binary)"
	assert_equal 3 "$(printf '\xed\xa0\x80' | at b append)"
	at c read --from 2 --count 1 | cmp - binary
	assert_equal '{"seq":1,"size":8,"data":"-n \"é\"\n"}
{"seq":2,"size":6,"base64":"YQD/DQoK"}
{"seq":3,"size":3,"base64":"7aCA"}' "$(at c read --json)"
	refuses 1 "No space left" bash -c 'paxlog -L c read >/dev/full'
}

entries_have_limits()
{
	head -c 1M /dev/zero >largest
	assert_equal 4 "$(at a append <largest)"
	echo >>largest
	refuses 1 "too large" at a append <largest
	refuses 1 "line 1: it is too long" at a append --lines <largest
	refuses 1 "empty" at a append </dev/null
	assert_equal "" "$(at a read --from 5)"
	refuses 1 "past the end; the last entry is 4" at a read --from 6
}

lines_become_entries()
{
	{
		seq 20000
		printf '\r\n\nno newline'
	} >lines
	assert_equal 20007 "$(at b append --lines <lines)"
	at c read --from 5 | cmp - lines
	assert_equal "no newline" "$(at c read --from 20007)"
}

lines_stream_to_a_follower()
{
	local reader

	at c read --follow --from 20009 --count 2 >followed &
	reader=$!
	{
		printf 'skipped\none\n'
		wait_for 20 grep -q one followed
		echo two
	} | at b append --lines
	wait "$reader"
	assert_equal $'one\ntwo' "$(<followed)"
}

conditions_hold()
{
	local last

	last=$(last)
	refuses 4 "last entry is $last, not 1" at b append x --if-last 1
	assert_equal $((last + 2)) \
		"$(seq 2 | at b append --lines --if-last "$last" --producer p --seq 1)"
	assert_equal $((last + 2)) \
		"$(seq 2 | at c append --lines --if-last "$last" --producer p --seq 1)"
	refuses 1 "number 3 of producer 'p'.*skipped" at a append x --producer p --seq 3
	seq 8193 >many
	refuses 1 "one batch" at a append --lines --producer p --seq 2 <many
	assert_equal $'1\n2' "$(at a read --from $((last + 1)))"
}

racing_proposals_agree()
{
	local first slot node

	first=$(($(at a append mark) + 1))
	for slot in $first $((first + 1)); do
		for node in a b c; do
			at "$node" propose "$slot" "from $node" >>"chosen-$node" &
		done
		wait
	done
	at a read --from "$first" >chosen
	prints $'^from [abc]\nfrom [abc]$' cat chosen
	for node in a b c; do
		assert_equal "$(<chosen)" "$(<"chosen-$node")"
	done
	refuses 4 "the next is $((first + 2))" at b propose $((first + 3)) early
}

snapshots_bound_trims()
{
	echo old >loaded
	refuses 1 "no snapshot" at a snapshot load loaded
	assert_equal old "$(<loaded)"
	seq 200000 >state
	refuses 1 "past the end" at a snapshot save 999999 state
	at b snapshot save 10 state
	assert_equal 10 "$(at c snapshot load loaded)"
	cmp state loaded
	refuses 1 "snapshot ends at 10.*--force" at a trim 12
	assert_equal 11 "$(at a trim 11)"
	refuses 1 "oldest entry is 11" at b read --from 10
	refuses 1 trimmed at b propose 10 late
	echo piped | at a snapshot save 12 -
	assert_equal $'piped\n12' "$(at b snapshot load /dev/stdout)"
	assert_equal 20 "$(at c trim 20 --force)"
	refuses 1 "past the end" at a trim 999999
}

settings_replicate()
{
	local settings

	prints '^timeout=20s.retain-size=1536MiB$' at b set ' Timeout = 20000ms' retain_size=1.5g
	assert_equal 20s "$(at c get timeout)"
	refuses 2 "unknown setting 'speed'" at a set timeout=5s speed=11
	refuses 1 "heartbeat=1ms.*from 5ms" at a set heartbeat=1ms
	mapfile -t settings < <(at a get)
	assert_equal 8 "$(at a set "${settings[@]}" | grep -c ^unchanged)"
	assert_equal '{"timeout":20000}' "$(at a get timeout --json)"
}

full_log_is_explained()
{
	local capacity

	capacity=$(at a get capacity)
	at a trim $(($(last) + 1))
	at a set capacity=2M retain-size=0
	head -c 1M /dev/zero >largest
	at a append <largest
	refuses 1 "full" at a append <largest
	refuses 1 "full .*trim" at a status --check
	at a set capacity="$capacity"
	at a append <largest
	at a status --check
}

monitor_shows_a_transfer()
{
	paxlog -L c monitor >events &
	monitor=$!
	trap 'kill $monitor' EXIT
	wait_for 20 test -s events
	prints "b leads" at a transfer b
	wait_for 20 grep -q "c: follower, leader b" events
	refuses 1 "to z: no member" at a transfer z
}

others_may_only_look()
{
	install "$(command -v paxlog)" /run/paxlog
	as_nobody /run/paxlog -L a status
	refuses 1 "root" as_nobody /run/paxlog -L a peer add z 127.0.0.1:7799
	refuses 1 "root" as_nobody /run/paxlog -L a down
	refuses 1 "group paxlog" as_nobody /run/paxlog -L a read
}

members_come_and_go()
{
	loopback_join d c --learner
	prints '"role":"learner"' at d status --json
	at a peer promote d
	prints ^unchanged at a peer promote d
	at d peer set d --address 10.9.9.9
	wait_for 20 prints "cannot listen on 10.9.9.9:7700.*peer set d" at d status
	at d peer set d --address '[::1]:7714'
	at a wait --healthy
	prints $'\nd +.::1.:7714 +follower +connected' at a peer list
	at a peer remove d
	wait_for 20 refuses 1 "no longer a member" at d status --check
	at d down
	loopback_join d a
	at d down --forget
	at a peer remove d
}

lost_quorum_is_explained()
{
	at a wait --healthy
	at c down --check
	at c down
	wait_for 20 refuses 1 "c at 127.0.0.1:7703 is unreachable .*refused" at a status --check
	refuses 1 "cannot spare a" at a down --check
	refuses 1 "not be a quorum" at a peer remove b
	at b down
	wait_for 20 refuses 1 "no quorum: 1 of 3" at a status --check
	refuses 1 "no quorum, and nothing was changed" at a append x --timeout 200ms
	refuses 1 "no quorum.*--stale" at a read --timeout 200ms
	at a read --stale --count 1 | cmp - largest
	refuses 1 "gave up after 100ms: no quorum" at a wait --timeout 100ms
	paxlog up --all
	at a wait --healthy
}

# A leader takes an entry until it notices that it is alone, which a long timeout puts off.
unknown_outcome_exits_3()
{
	at a transfer a
	at a set election-timeout=30s
	at b down --force
	at c down --force
	refuses 3 "outcome unknown" at a append maybe --timeout 200ms
}

check "three nodes form a cluster" loopback_cluster
check "status has the documented keys, and colour only on a terminal" status_has_the_documented_keys
check "text and binary payloads survive append, read and JSON" bytes_survive
check "an entry is 1 byte to 1 MiB" entries_have_limits
check "append --lines keeps each line and its bytes" lines_become_entries
check "lines reach a follower of the log as they arrive" lines_stream_to_a_follower
check "--if-last and --producer append at most once" conditions_hold
check "nodes that race propose print the same value" racing_proposals_agree
check "a snapshot is saved and loaded, and bounds a trim" snapshots_bound_trims
check "settings replicate, and get prints what set takes" settings_replicate
check "a full log is explained" full_log_is_explained
check "monitor shows a transfer of leadership" monitor_shows_a_transfer
check "other users may only look" others_may_only_look
check "a member is added, promoted, moved, removed and added again" members_come_and_go
check "a lost peer and a lost quorum are explained" lost_quorum_is_explained
check "an unknown outcome exits 3" unknown_outcome_exits_3
check "the logs go down and the module unloads" unload
finish
