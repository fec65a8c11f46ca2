#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# soak-kernels: debug
# The exported API, through the example modules.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

COUNTER=/sys/kernel/paxlog_counter
OWNER=/sys/kernel/paxlog_owner

counter_load()
{
	insmod "$PAXLOG_MODULE_BUILD/kmod/examples/counter/paxlog_counter.ko" log="$1"
}

counter_add()
{
	echo "$1" >$COUNTER/add
}

counter_is()
{
	assert_equal "$1" "$(cat $COUNTER/value)"
}

additions_reach_every_node()
{
	node_init a
	# Under emulation, the debug kernel can spend all its time on the default heartbeats.
	on a set election-timeout=1s heartbeat=250ms
	node_join b a
	node_join c a
	counter_load b
	counter_is 0
	counter_add 5
	counter_add -2
	counter_is 3
	assert_equal $'add 5\nadd -2' "$(on c read)"
}

value_shows_other_nodes_at_once()
{
	local total

	for total in {4..23}; do
		echo "add 1" >/dev/paxlog-c
		counter_is "$total"
	done
}

large_entries_arrive_whole()
{
	# Any piece of this that starts at a multiple of 8 would count.
	yes 'add 100' | dd of=/dev/paxlog-a bs=1M count=1 iflag=fullblock status=none || true
	assert_equal 23 "$(node_status a .last)"
	counter_add 1
	counter_is 24
}

additions_survive_a_change_of_leader()
{
	local pids=() pid

	on a transfer a
	for _ in 1 2 3 4; do
		(for _ in {1..50}; do counter_add 1; done) &
		pids+=($!)
	done
	node_stop a
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	counter_is 224
	node_start a
}

loading_replays_the_log()
{
	rmmod paxlog_counter
	counter_load a
	counter_is 224
}

claim()
{
	echo "$1" >$OWNER/claim
}

module_lock_excludes_others()
{
	insmod "$PAXLOG_MODULE_BUILD/kmod/examples/owner/paxlog_owner.ko" log=c lock=x
	assert_fails 1 'temporarily unavailable' on b lock x bash -c "echo 1 >$OWNER/claim"
	claim 1
	assert_fails 1 '' on b lock -n x true
	on b append --token "$(<$OWNER/token)" "add 0"
	assert_fails 1 'locks are held' on c down
	claim 0
	on b lock -n x true
}

module_hears_of_its_loss_first()
{
	on a transfer a
	claim 1
	node_cut c
	assert_equal 0 "$(on b lock -w 60 x cat $OWNER/token)"
	node_heal c
	wait_for 60 claim 1
	node_stop c
	assert_equal 0 "$(<$OWNER/token)"
	rmmod paxlog_owner
	node_start c
}

no_quorum_is_an_error()
{
	on a set timeout=1s
	on a read >/dev/null
	node_cut a
	assert_fails 1 'No route to host' cat $COUNTER/value
	assert_fails 1 'No route to host|timed out' counter_add 0
	node_heal a
	wait_for 60 on a set timeout=10s
}

client_outlives_its_log()
{
	node_stop a
	assert_fails 1 'No such device' cat $COUNTER/value
	assert_fails 1 'No such device' counter_add 1
	assert_fails 1 'in use' rmmod paxlog
	rmmod paxlog_counter
	assert_fails 1 'No such device' counter_load a
}

trimmed_start_is_refused()
{
	on b trim 2
	assert_fails 1 'Broken pipe' counter_load b
}

check "additions reach every node" additions_reach_every_node
check "the barrier shows another node's addition at once" value_shows_other_nodes_at_once
check "a subscriber gets a large entry whole" large_entries_arrive_whole
check "each addition counts once across a change of leader" additions_survive_a_change_of_leader
check "a new subscriber replays the log" loading_replays_the_log
check "a module's lock excludes others" module_lock_excludes_others
check "a module hears of its loss before the lock moves" module_hears_of_its_loss_first
check "without a quorum, barriers and appends fail" no_quorum_is_an_error
check "a client outlives its log, and pins the module" client_outlives_its_log
check "subscribing to a trimmed entry is refused" trimmed_start_is_refused
check "the nodes go down and the module unloads" cluster_down
finish
