#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# soak-kernels: debug
# Backing devices that hang, or cannot read a block.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

SECTORS=$((64 * 2048))
MAPPED=/dev/mapper/disk

# remap TABLE: changes what lies beneath the mapped device, while it is open.
remap()
{
	dmsetup load disk <<<"$1"
	dmsetup resume disk
}

kernel_memory_kib()
{
	awk '/^(SUnreclaim|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

start()
{
	dmsetup create disk <<<"0 $SECTORS linear /dev/vda 0"
	dmsetup mknodes
	paxlog init $MAPPED --node a
	echo first >/dev/paxlog
	paxlog set timeout=2s
}

is_stalled()
{
	[[ $(paxlog status) == *"has stalled"* ]]
}

hung_disk_stops_nothing_else()
{
	dmsetup suspend --nolockfs disk
	assert_fails 1 'timed out' dd of=/dev/paxlog status=none <<<second
	wait_for 60 is_stalled
	assert_equal first "$(head -n1 /dev/paxlog)"
}

# fio offers 128 MiB at once, and stops at the first write that fails.
writers_are_held_back()
{
	local before peak=0 now writer

	before=$(kernel_memory_kib)
	fio --name=flood --filename=/dev/paxlog --ioengine=io_uring --rw=write --bs=512k \
		--iodepth=256 --size=128m --allow_file_create=0 >/run/flood 2>&1 &
	writer=$!
	while [[ -d /proc/$writer ]]; do
		now=$(kernel_memory_kib)
		peak=$((now > peak ? now : peak))
	done
	wait $writer && fail "fio succeeded on a disk that hangs"
	grep -E 'No route to host|timed out' /run/flood
	((peak - before < 48 * 1024)) || fail "kernel memory grew by $((peak - before)) KiB"
}

down_waits_for_the_disk_but_not_for_ever()
{
	assert_fails 1 'its disk does not answer' paxlog down
	assert_fails 1 'No such device' head -n1 /dev/paxlog
	dmsetup resume disk
	wait_for 60 paxlog down
	paxlog up
	paxlog set timeout=60s
	assert_equal first "$(paxlog read --count 1)"
}

# The only copy of one block goes, in the middle of what a reader reads ahead.
unreadable_block_costs_only_its_entry()
{
	local last offset sector

	last=$(paxlog append marker)
	for entry in {1..12}; do
		printf "%0$((entry == 4 ? 20000 : 1))d<$entry>%01000000d" 0 0 | paxlog append >/dev/null
	done
	paxlog down
	offset=$(head -c 64M /dev/vda | grep -abo '<4>' | tail -n1)
	sector=$((${offset%:*} / 512 & ~7))
	remap "0 $sector linear /dev/vda 0
		$sector 8 error
		$((sector + 8)) $((SECTORS - sector - 8)) linear /dev/vda $((sector + 8))"
	paxlog up
	paxlog set timeout=2s
	assert_equal 3 "$(paxlog read --from $((last + 1)) --count 3 | grep -ao '<[0-9]*>' | wc -l)"
	assert_fails 1 'damaged|Input/output' paxlog read --from $((last + 4)) --count 1
	assert_equal 8 "$(paxlog read --from $((last + 5)) | grep -ao '<[0-9]*>' | wc -l)"
}

stop()
{
	paxlog down
	dmsetup remove disk
	wait_for 20 rmmod paxlog
}

check "a log runs on a stacked device" start
check "while the disk hangs, status and readers answer and writes time out" \
	hung_disk_stops_nothing_else
check "while the disk hangs, writers cannot fill the kernel's memory" writers_are_held_back
check "down gives up on a disk that hangs, and finishes once it answers" \
	down_waits_for_the_disk_but_not_for_ever
check "a block that cannot be read costs only its own entry" unreadable_block_costs_only_its_entry
check "down frees the device" stop
finish
