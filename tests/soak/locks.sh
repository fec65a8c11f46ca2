#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Locks and watchdogs in the rarer cases. Needs a guest with 4 disks and an i6300esb.
# The commands in single quotes are for the shell that holds the lock.
# shellcheck disable=SC2016,SC2154
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"
# shellcheck source=tests/selftests/lib-locks.sh
. "$(dirname "$0")/../selftests/lib-locks.sh"

NODE_STORAGE=mapper
NODE_SIZE=16M
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# outcome COMMAND...: its status and its output, without the program's name or any time.
outcome()
{
	local status=0

	"$@" 2>/dev/null </dev/null | sed -E 's/^(flock|paxlog): //; s/[0-9]+\.[0-9]+/T/' || status=$?
	echo "status $status"
}

every_option_matches_flock()
{
	local line words other

	cluster_up 3
	cd /run
	hold a shared -s
	other=$holder
	hold a busy
	exec 8>shared 9>busy
	flock -s 8
	flock -x 9
	while read -r line; do
		eval "words=($line)"
		assert_equal "$line: $(outcome flock "${words[@]}")" \
			"$line: $(outcome lock b "${words[@]}")"
	done <<-'EOT'
		free echo one "two words" -n
		free sh -c "exit 42"
		free sh -c 'kill -TERM $$'
		free -c 'echo $((6 * 7)); exit 3'
		free --command 'echo shell'
		free -c
		free /run
		-- free true
		-e -n shared true
		-s -x -n shared true
		-x -s -n shared true
		--exclusive --nb shared true
		--shared --nonblocking shared true
		-sn busy true
		-nE0 busy false
		--conflict-exit-code=9 --timeout .1 busy true
		-w 0 busy true
		-w 0 free true
		-w 0.001 free true
		-n -w 100 busy true
		-w 1,5 free true
		-w "" free true
		-E -1 free true
		-E x free true
		-o free echo closed
		--close -n busy true
		-F free sh -c "exit 5"
		--no-fork free no-such-command
		-F -o free true
		-u busy echo unlocked
		--unlock -x -n busy true
		--verbose free true
		--verbose -n busy true
		--no free true
		-c true free
		-w
		free
		-n
	EOT
	for line in -h --help -V --version; do
		lock b $line | grep -qi paxlog
	done
	assert_equal "$(outcome flock /no/such/file true)" "$(outcome lock absent x true)"
	release busy
	holder=$other
	release shared
}

command_that_is_not_forked_holds_the_lock()
{
	hold a x -F
	locks_show b ".[0].pid == $holder"
	[[ $(readlink "/proc/$holder/exe") != *paxlog ]]
	assert_fails 1 '' lock b -n x true
	release x
	lock b -w 60 x true
}

signals_reach_the_command()
{
	local status=0

	rm -f /run/trapped
	paxlog -L a lock x -c 'trap "exit 9" USR1; : >/run/trapped; while :; do sleep 0.1; done' &
	wait_for 60 test -e /run/trapped
	kill -USR1 $!
	wait $! || status=$?
	assert_equal 9 "$status"
}

# systemd puts backslashes in the names of cgroups.
no_cgroup_is_left_behind()
{
	local parent='/sys/fs/cgroup/command/a\x2db' left

	mkdir "$parent"
	echo $BASHPID >"$parent/cgroup.procs"
	rm -f /run/nested
	paxlog -L a lock outer paxlog -L a lock inner -c ': >/run/nested; exec sleep 1000' &
	wait_for 60 test -e /run/nested
	kill -KILL $!
	lock b -w 60 outer true
	left=$(find "$parent" -mindepth 1 -type d)
	assert_equal "" "$left"
}

# The window is between the grant and the command's move into its cgroup.
command_does_not_start_once_its_lock_is_lost()
{
	local status=0 pid

	hold b x
	mkfifo /run/full
	exec 7<>/run/full
	head -c 65536 /dev/zero >&7
	env --ignore-signal=TERM paxlog -L a lock --verbose x touch /run/ran >&7 &
	pid=$!
	release x
	wait_for 60 locks_show b '.[0].node == "a" and .[0].held'
	node_cut a
	lock b -w 60 x true
	head -c 65536 <&7 >/dev/null
	wait "$pid" || status=$?
	node_heal a
	assert_equal 75 "$status"
	[[ ! -e /run/ran ]]
	lock a -w 60 x true
}

user_namespace_is_no_way_round_the_share()
{
	local owner first

	"${NOBODY[@]}" unshare --user sleep 1000 &
	owner=$!
	wait_for 60 grep -qx sleep "/proc/$owner/comm"
	echo 0 200000 10 | tee "/proc/$owner/uid_map" >"/proc/$owner/gid_map"
	start_hoard a first 1000 nsenter --user --target "$owner" --setuid 1
	first=$hoarder
	await_hoard first
	assert_equal "108 ENOLCK" "$taken $refusal"
	start_hoard a second 1 nsenter --user --target "$owner" --setuid 2
	await_hoard second
	assert_equal "0 ENOLCK" "$taken $refusal"
	kill "$owner" "$first" "$hoarder"
	wait_for 60 locks_show a 'length == 0'
}

holder_that_drops_its_privileges_is_killed()
{
	local pid status=0

	setpriv --bounding-set -kill env --ignore-signal=TERM hoard dropped 1 65534 \
		3>/dev/paxlog-a >/run/hoard-dropped &
	pid=$!
	await_hoard dropped
	node_cut a
	lock b -w 60 dropped-0 true
	node_heal a
	kill -USR1 "$pid" 2>/dev/null || true
	wait "$pid" || status=$?
	assert_equal $((128 + 9)) "$status"
	wait_for 60 lock a x true
}

threaded_cgroup_is_killed()
{
	local parent=/sys/fs/cgroup/command/threads pid

	mkdir "$parent"
	hold b x
	echo $BASHPID >"$parent/cgroup.procs"
	paxlog -L a lock x -c ': >/run/threaded; exec sleep 1000' &
	pid=$!
	wait_for 60 locks_show b 'length == 2'
	echo threaded >"$(find "$parent" -mindepth 2 -name cgroup.type)"
	release x
	wait_for 60 test -e /run/threaded
	kill -KILL "$pid"
	lock b -w 60 x true
}

# Opening this device is the first step of hibernating.
nothing_is_taken_on_the_way_to_sleep()
{
	modprobe softdog soft_noboot=1
	exec 7</dev/snapshot
	assert_fails 71 busy lock a x true
	assert_fails 1 'going to sleep' on a fence arm
	exec 7<&-
	lock a x true
	rmmod softdog
}

full_log_stops_no_lock()
{
	local size

	hold a kept
	for size in 1000000 60000 4000 200 1; do
		while head -c $size /dev/zero | on b append 2>/run/error; do :; done >/dev/null
		grep -q full /run/error
	done
	on b transfer
	start_hoard c full 1000
	await_hoard full
	assert_equal "1000 none" "$taken $refusal"
	kill "$hoarder"
	lock b -w 60 full-0 true
	release kept
	on a trim "$(node_status a .last)"
}

lock_outlasts_its_leaders_stalled_disk()
{
	on b transfer b
	hold a x
	dmsetup suspend --nolockfs b
	on c append stall
	sleep 20
	on c append --token "$(</run/held-x)" still
	dmsetup resume b
	release x
}

watchdog_stays_armed_for_a_stuck_child()
{
	modprobe softdog soft_noboot=1
	dmsetup create stuck --table "0 8 linear /dev/vdd 0"
	dmsetup suspend stuck
	on c fence arm
	paxlog -L c lock x -c 'echo $$ >/run/stuck; exec dd if=/dev/mapper/stuck of=/dev/null iflag=direct' &
	wait_for 60 test -s /run/stuck
	wait_for 60 grep -q 'blkdev_direct_IO' "/proc/$(</run/stuck)/stack"
	kill -KILL $!
	assert_fails 1 'locks are still held' on c down --disarm
	assert_fails 1 '' lock a -w 5 x true
	member_shows a c '.state == "armed"'
	dmsetup resume stuck
	lock a -w 60 x true
	on c down --disarm
	sleep 3
	assert_equal 0 "$(resets)"
	on c up
	on c fence disarm
	rmmod softdog
}

watchdog_that_has_gone_is_not_counted_on()
{
	modprobe i6300esb
	on c fence arm
	cd '/sys/bus/pci/drivers/i6300ESB timer'
	echo 0000:* >unbind
	wait_for 60 member_shows a c '.state == "unarmed"'
	assert_fails 1 'not armed' on a fence node c
	on c fence disarm
}

# This watchdog runs until the guest ends.
watchdog_that_cannot_stop_is_armed_again()
{
	modprobe softdog soft_noboot=1 nowayout=1
	on c fence arm
	assert_fails 1 nowayout on c fence disarm
	member_shows a c '.state == "unarmed"'
	on c fence arm
	member_shows a c '.state == "armed"'
	assert_fails 1 'another watchdog' on c fence arm /dev/null
	assert_equal 0 "$(resets)"
}

check "every option and exit status matches flock" every_option_matches_flock
check "a command that is not forked holds the lock" command_that_is_not_forked_holds_the_lock
check "signals reach the command" signals_reach_the_command
check "a killed holder's nested cgroups are removed" no_cgroup_is_left_behind
check "a command does not start once its lock is lost" command_does_not_start_once_its_lock_is_lost
check "a user namespace is no way round a user's share" user_namespace_is_no_way_round_the_share
check "a holder that drops its privileges is still killed" holder_that_drops_its_privileges_is_killed
check "a cgroup that turns threaded is still killed" threaded_cgroup_is_killed
check "nothing is locked or armed on the way to sleep" nothing_is_taken_on_the_way_to_sleep
check "a full log stops no lock" full_log_stops_no_lock
check "a lock outlasts its leader's stalled disk" lock_outlasts_its_leaders_stalled_disk
check "the watchdog stays armed while a holder's child is stuck" \
	watchdog_stays_armed_for_a_stuck_child
check "a watchdog that has gone is not counted on" watchdog_that_has_gone_is_not_counted_on
check "a watchdog that cannot be stopped can be armed again" \
	watchdog_that_cannot_stop_is_armed_again
finish
