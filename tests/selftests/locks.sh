#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# soak-kernels: debug
# Locks and fencing. The watchdog is softdog, told only to say when it would have reset the guest.
# The commands in single quotes are for the shell that holds the lock.
# shellcheck disable=SC2016,SC2154
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib-locks.sh
. "$(dirname "$0")/lib-locks.sh"

no_update_is_lost()
{
	local node pids=()

	node_init a
	# Under emulation, the debug kernel can spend all its time on the default heartbeats.
	[[ ! -e /sys/kernel/debug/kmemleak ]] || on a set election-timeout=1s heartbeat=250ms lease=10s
	node_join b a
	node_join c a
	echo 0 >/run/counter
	for node in a b c; do
		for _ in 1 2 3 4; do
			lock "$node" counter -c 'read -r n </run/counter; sleep 0.05
				echo $((n + 1)) >/run/counter; echo $PAXLOG_TOKEN >>/run/tokens'
		done &
		pids+=($!)
	done
	on a transfer
	for node in "${pids[@]}"; do
		wait "$node"
	done
	assert_equal 12 "$(</run/counter)"
	sort -cnu /run/tokens
}

statuses_are_those_of_flock()
{
	local words ours theirs other

	hold a x -s
	flock -s /run/x -c 'touch /run/flocked; until [ -e /run/release-x ]; do sleep 0.2; done' &
	other=$!
	wait_for 60 test -e /run/flocked
	cd /run
	while read -ra words; do
		ours=0 theirs=0
		lock b "${words[@]}" 2>/dev/null </dev/null || ours=$?
		flock "${words[@]}" 2>/dev/null </dev/null || theirs=$?
		assert_equal "${words[*]}: $theirs" "${words[*]}: $ours"
	done <<-EOT
		-n x true
		--nonblock -E 7 x true
		-w 0.2 x true
		-sn x false
		--shared --wait=5 x -c exit
		free no-such-command
		-w soon x true
		-E 256 x true
		--bogus x true
		free -c one two
	EOT
	release x
	wait "$other"
}

token_guards_appends()
{
	hold a x
	locks_show c '.[0] | .name == "x" and .node == "a" and .held and .mode == "exclusive"'
	on b append --token "$(</run/held-x)" guarded
	assert_fails 1 'locks are held' on a down
	release x
	assert_fails 4 'not held' on b append --token "$(</run/held-x)" late
	assert_equal guarded "$(on c read)"
}

# The child leaves its session, and notes that it has started.
ESCAPE='setsid sh -c "echo \$\$ >/run/child; exec sleep 1000" & wait'
CHILD_IS_DEAD='! grep -qs "^State:.[RSDT]" "/proc/$(cat /run/child)/status"'

start_escaper()
{
	rm -f /run/child
	paxlog -L "$1" lock x -c "$ESCAPE" &
	holder=$!
	wait_for 60 test -s /run/child
}

killed_holder_frees_its_lock()
{
	start_escaper a
	kill -KILL "$holder"
	lock b -w 60 x -c "$CHILD_IS_DEAD"
}

cut_off_holder_dies_first()
{
	local status=0

	start_escaper a
	kill -STOP "$holder"
	node_cut a
	lock b -w 60 x -c "$CHILD_IS_DEAD"
	kill -CONT "$holder"
	wait "$holder" || status=$?
	assert_equal 75 "$status"
	assert_fails 68 'no quorum' paxlog -L a --timeout 300ms lock y true
	node_heal a
	wait_for 60 lock a x true
}

stopped_waiter_goes_on_waiting()
{
	local waiters=() pid

	hold a x
	paxlog -L b lock x true &
	waiters+=($!)
	paxlog -L b lock -w 600 x true &
	waiters+=($!)
	wait_for 60 locks_show c 'length == 3'
	kill -STOP "${waiters[@]}"
	wait_for 60 locks_show c 'length == 1'
	kill -CONT "${waiters[@]}"
	release x
	for pid in "${waiters[@]}"; do
		wait "$pid"
	done
}

user_has_a_share()
{
	paxlog -L small init /dev/vdd --size 16M --address 10.0.0.254
	start_hoard small user 1000 setpriv --reuid 65534
	await_hoard user
	assert_equal "108 ENOLCK" "$taken $refusal"
	lock small other true
}

forced_down_ends_holders_and_askers()
{
	local status=0

	start_hoard small many 3000
	wait_for 60 fencing_shows small '.members[0].locks > 108'
	paxlog -L small down --force --forget
	wait "$hoarder" || status=$?
	assert_equal 137 "$status"
}

# refuses_to_sleep COUNT: for that many times in all.
refuses_to_sleep()
{
	# Where the kernel allows it, a suspend that is not refused then ends by itself.
	[[ ! -e /sys/power/pm_test ]] || echo freezer >/sys/power/pm_test
	assert_fails 1 busy bash -c 'echo freeze >/sys/power/state'
	assert_equal "$1" "$(dmesg | grep -c 'paxlog: refusing to sleep')"
}

holder_vetoes_suspend()
{
	hold a x
	refuses_to_sleep 1
	release x
	lock a x true
}

armed_node_is_not_reset_needlessly()
{
	local device

	modprobe softdog soft_noboot=1
	assert_fails 1 'not armed' on a fence node c
	assert_fails 1 'not a watchdog' on c fence arm /dev/null
	on c fence arm
	refuses_to_sleep 2
	assert_fails 1 'disarm' on c down --force
	on c down --disarm
	on c up
	wait_for 60 member_shows a c '.state == "armed"'
	device=$(node_status c .device)
	on c down --disarm
	on c init "$device"
	wait_for 60 member_shows a c '.state == "armed"'
	on a fence pause
	assert_fails 1 paused on a fence node c
	fencing_shows c .paused
	node_cut c
	sleep $(($(paxlog -L c fence status --stale --json | gojq .lease_ms) / 1000 + 3))
	node_heal c
	on a fence resume
	wait_for 60 member_shows a c '.state == "armed"'
	on c fence disarm
	assert_equal 0 "$(resets)"
}

fence_returns_after_the_reset()
{
	on c fence arm
	on a fence node c
	assert_equal 1 "$(resets)"
	member_shows b c '.state == "fenced"'
	assert_fails 71 'must reboot' lock c x true
	on c fence disarm
	node_restart c
	assert_fails 71 'must reboot' lock c x true
}

check "a counter under a lock loses no update, and tokens grow" no_update_is_lost
check "options and exit statuses are those of flock" statuses_are_those_of_flock
check "a token is accepted only while it is held" token_guards_appends
check "a killed holder's children die, and its lock moves" killed_holder_frees_its_lock
check "a cut-off, stopped holder's children die before the lock moves" cut_off_holder_dies_first
check "a waiter that is stopped and continued goes on waiting" stopped_waiter_goes_on_waiting
check "one user gets only a share of the locks" user_has_a_share
check "a forced down ends those who hold locks or ask for them" forced_down_ends_holders_and_askers
check "a machine that holds a lock refuses to suspend" holder_vetoes_suspend
check "an armed node is not reset by a restart, a pause or a disarm" \
	armed_node_is_not_reset_needlessly
check "a fence returns after the watchdog has fired, and bars that boot" \
	fence_returns_after_the_reset
check "the nodes go down and the module unloads" cluster_down
finish
