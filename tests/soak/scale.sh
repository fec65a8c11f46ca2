#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Memory, start-up and seeks with 1 million entries, and with 10 million.
# Growth is judged by bytes read from the disk, because times vary with the host.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"

NODE_SIZE=1G
SEEKS=1000 # as devtest makes

# note NAME VALUE, noted NAME
note()
{
	echo "$2" >"/run/figure-$1"
}

noted()
{
	cat "/run/figure-$1"
}

# What is neither free, nor a cache, nor a process's own. Free pages also wait in per-CPU lists.
kernel_kib()
{
	awk '/^MemTotal:/ { kib += $2 }
	     /^(MemFree|Buffers|Cached|AnonPages|SReclaimable|PageTables):/ { kib -= $2 }
	     $1 == "count:" { kib -= 4 * $2 }
	     END { print kib }' /proc/meminfo /proc/zoneinfo
}

kib_per_log()
{
	echo $((($(kernel_kib) - $(noted baseline)) / 3))
}

read_kib()
{
	awk '{ print int($3 / 2) }' /sys/block/vdc/stat
}

now_ms()
{
	echo $((${EPOCHREALTIME/./} / 1000))
}

# The baseline is taken with the nodes down, so that it includes the network and the drivers.
start_cluster()
{
	cluster_up 3
	on a set timeout=120s
	node_stop a && node_stop b && node_stop c
	note baseline "$(kernel_kib)"
	node_start a && node_start b && node_start c
}

# stays_bounded NAME PID...: notes the peak of memory until the writers have succeeded.
stays_bounded()
{
	local peak=0 now pid

	for pid in "${@:2}"; do
		while [[ -e /proc/$pid ]]; do
			now=$(kib_per_log)
			peak=$((now > peak ? now : peak))
			sleep 0.2
		done
		wait "$pid"
	done
	note "$1" $peak
	((peak > 0 && peak <= 64 * 1024))
}

# grow_to MILLIONS: every node appends at once.
grow_to()
{
	local total=$(($1 * 1000000)) each node writers=()

	each=$(((total - $(node_status c .last)) / 3 + 1))
	for node in a b c; do
		head -n $each < <(yes "an entry of thirty-two bytes, $node") |
			on $node append --lines >/dev/null &
		writers+=($!)
	done
	stays_bounded "loaded-kib-$1" "${writers[@]}"
	sync /dev/paxlog-c
	node_shows c ".last >= $total and .last <= $total + 3"
}

is_lean()
{
	note "idle-kib-$1" "$(kib_per_log)"
	(($(noted "idle-kib-$1") <= 8 * 1024))
}

restart_and_seek()
{
	local kib start

	node_stop c
	kib=$(read_kib) start=$(now_ms)
	node_start c
	sync /dev/paxlog-c
	note "start-ms-$1" $(($(now_ms) - start))
	note "start-read-kib-$1" $(($(read_kib) - kib))

	kib=$(read_kib)
	note "seek-us-$1" "$(devtest seeks_all_over /dev/paxlog-c)"
	note "seek-read-kib-$1" $((($(read_kib) - kib) / SEEKS))
}

# Ten times the entries would cost ten times as much, if the cost were linear.
at_most_doubles()
{
	(($(noted "$1-10") <= 2 * $(noted "$1-1")))
}

largest_entries_stay_within_bounds()
{
	local node writers=()

	for node in {a,b,c}{,,,,,,,}; do
		dd if=/dev/zero of="/dev/paxlog-$node" bs=1M count=4 status=none &
		writers+=($!)
	done
	stays_bounded large-entries-kib "${writers[@]}"
}

check "three nodes form a cluster" start_cluster
for millions in 1 10; do
	check "growing to $millions million entries takes at most 64 MiB a log" grow_to $millions
	check "it then idles in at most 8 MiB" wait_for 60 is_lean $millions
	check "a node restarts, and finds entries all over it" restart_and_seek $millions
done
check "start-up does not grow with the log" at_most_doubles start-read-kib
check "a seek grows no faster than its logarithm" at_most_doubles seek-read-kib
check "24 writers of 1 MiB take at most 64 MiB a log" largest_entries_stay_within_bounds
check "the nodes go down and the module unloads" cluster_down
(cd /run && grep . figure-*-*) | sed 's/^figure-/# /; s/:/: /'
finish
