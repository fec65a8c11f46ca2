#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 100,000 locks on three nodes.
# shellcheck disable=SC2154
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"
# shellcheck source=tests/selftests/lib-locks.sh
. "$(dirname "$0")/../selftests/lib-locks.sh"

NODE_SIZE=512M
QUARTER=25000
ulimit -n $((2 * QUARTER))

figure()
{
	echo "# $*" >>/run/figures
}

kernel_kib()
{
	awk '/^(SUnreclaim|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

one_user_gets_a_share()
{
	cluster_up 3
	start_hoard b user $QUARTER setpriv --reuid 65534
	await_hoard user
	assert_equal "3125 ENOLCK" "$taken $refusal"
	lock b other true
	kill "$hoarder"
	wait_for 60 member_shows a b '.locks == 0'
}

# A cost that grew with the table would make the last quarter seven times as dear as the first.
cost_is_linear()
{
	local part before times=() sizes=()

	for part in 0 1 2 3; do
		before=$(kernel_kib)
		start_hoard b "part$part" $QUARTER
		echo "$hoarder" >>/run/hoarders
		await_hoard "part$part"
		assert_equal "$QUARTER none" "$taken $refusal"
		times+=("$took_ms")
		sizes+=($(($(kernel_kib) - before)))
	done
	figure "each $QUARTER locks took ${times[*]} ms, and ${sizes[*]} KiB on three nodes"
	((times[3] < 3 * times[0] && sizes[3] < 2 * sizes[0]))
}

one_more_is_refused()
{
	assert_fails 71 'too many' lock c extra true
}

all_are_listed()
{
	local began=$SECONDS

	paxlog -L c locks >/run/listed
	figure "listed in $((SECONDS - began)) s"
	assert_equal 100000 "$(awk '$3 == "held" && !seen[$1]++' /run/listed | wc -l)"
	assert_equal 100000 "$(paxlog -L c locks --json | tr -cd '{' | wc -c)"
}

all_outlast_a_restart_and_a_new_leader()
{
	node_restart c
	on a transfer c --timeout 60s
	member_shows c b '.locks == 100000'
	# shellcheck disable=SC2046
	kill -0 $(</run/hoarders)
}

all_move_when_their_node_is_cut_off()
{
	local pid

	node_cut b
	wait_for 60 lock a part3-0 true
	for pid in $(</run/hoarders); do
		! grep -qs '^State:.[ST]' "/proc/$pid/status" || fail "$pid outlived its locks"
	done
	member_shows a b '.locks == 0'
	node_heal b
	wait_for 60 lock b part0-0 true
}

check "one user gets a thirty-second of the locks" one_user_gets_a_share
check "100,000 locks take time and memory in proportion" cost_is_linear
check "one more is refused" one_more_is_refused
check "all are listed" all_are_listed
check "all outlast a restart and a new leader" all_outlast_a_restart_and_a_new_leader
check "all move when their node is cut off" all_move_when_their_node_is_cut_off
check "the nodes go down and the module unloads" cluster_down
cat /run/figures
finish
