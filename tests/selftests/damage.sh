#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sectors that change behind a node's back, and a disk that fails. The checks share one cluster.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

NODE_SIZE=32M
NODE_STORAGE=mapper
EXPECTED=/run/expected
LINE_BYTES=1000

# set_disk NODE TARGET [ARGUMENT...]: changes what is under its log.
set_disk()
{
	dmsetup load "$1" --table "0 $(blockdev --getsz "/dev/vd$1") $2 /dev/vd$1 0 ${*:3}"
	dmsetup resume --nolockfs "$1"
}

fail_writes()
{
	set_disk "$1" flakey 0 3600 1 error_writes
}

# Stops a node with no last checkpoint, so that its newest entries are only in the journal.
node_crash()
{
	fail_writes "$1"
	node_stop "$1"
	set_disk "$1" linear
}

# append NODE COUNT
append()
{
	head -c $(($2 * LINE_BYTES * 3 / 4)) /dev/urandom | base64 -w "$LINE_BYTES" >/run/lines
	on "$1" append --lines </run/lines
	cat /run/lines >>"$EXPECTED"
}

reads_everything()
{
	on "$1" read | cmp - "$EXPECTED"
}

is_healthy()
{
	on "$1" wait --healthy --timeout 60s
}

# damage NODE TURN: sectors in every region. Turns 0, 1 and 2 share no archive block.
damage()
{
	local disk=/dev/vd$1

	scribble "$disk" superblocks "$2" 64 3
	scribble "$disk" checkpoint0 0 2 50
	scribble "$disk" checkpoint1 1 2 50
	scribble "$disk" journal "$2" 97
	scribble "$disk" archive $((9 * $2)) $((8 * 3 * 5))
}

# The disk itself, not the node's opinion of it.
disk_is_whole()
{
	paxlog inspect "/dev/vd$1"
}

disk_is_damaged()
{
	assert_fails 1 damaged disk_is_whole "$1"
}

is_repaired()
{
	reads_everything "$1"
	on "$1" verify
	node_stop "$1"
	disk_is_whole "$1"
	node_start "$1"
	is_healthy "$1"
}

# Half as much again as a node serves from memory.
fill()
{
	modprobe dm-flakey
	cluster_up 3
	on a set election-timeout=1s heartbeat=250ms
	append a 6000
}

damage_while_down()
{
	append a 200
	reads_everything b
	node_crash b
	disk_is_whole b
	damage b 0
	disk_is_damaged b
	node_start b
	is_repaired b
}

damage_while_up()
{
	cluster_roles
	damage "$leader" 1
	disk_is_damaged "$leader"
	is_repaired "$leader"
}

lose_both_checkpoints()
{
	node_stop c
	scribble /dev/vdc checkpoint0 0 1 8
	scribble /dev/vdc checkpoint1 0 1 8
	disk_is_damaged c
	node_start c
	is_repaired c
}

damage_everywhere()
{
	local node

	for node in a b c; do
		node_stop "$node"
		damage "$node" $(($(node_number "$node") - 1))
		disk_is_damaged "$node"
	done
	for node in a b c; do
		node_start "$node"
	done
	for node in a b c; do
		is_repaired "$node"
	done
}

# In the 100th block of the archive.
invert_one_sector()
{
	scribble "/dev/vd$1" archive 803 1 1
}

lose_every_copy()
{
	local node first last seq

	for node in a b c; do
		invert_one_sector "$node"
	done
	for node in a b c; do
		on "$node" read >/run/read && fail "$node read through the damage"
		read -r first last < <(node_status "$node" '.damage[] | "\(.first) \(.last)"')
		# A block holds parts of at most six lines.
		((first > 1 && last >= first && last - first < 6))
		head -n $((first - 1)) "$EXPECTED" | cmp - /run/read
		on "$node" read --from $((last + 1)) | cmp - <(tail -n +$((last + 1)) "$EXPECTED")
		node_status "$node" '.problems[]' | grep "entries $first to $last are damaged"
	done
	for seq in $(seq "$first" "$last"); do
		assert_fails 1 damaged on c read --from "$seq" --count 1
	done
	assert_fails 1 'Input/output error' cat /dev/paxlog-c
	assert_fails 1 "entries $first to $last" on c verify
	append c 1
}

find_one_copy()
{
	local node

	invert_one_sector a
	for node in a b c; do
		on "$node" verify
		reads_everything "$node"
		is_healthy "$node"
	done
}

has_stopped()
{
	node_status "$1" '.problems[]' | grep "stopped on .*disk failed"
}

fail_the_leaders_disk()
{
	cluster_roles
	fail_writes "$leader"
	append "${followers[0]}" 10
	wait_for 30 has_stopped "$leader"
	assert_fails 1 'Input/output error' dd of="/dev/paxlog-$leader" <<<refused
	append "${followers[1]}" 10
	reads_everything "${followers[0]}"

	node_stop "$leader"
	set_disk "$leader" linear
	node_start "$leader"
	reads_everything "$leader"
	is_healthy "$leader"
}

check "three nodes hold 6 MB" fill
check "a disk that is damaged all over after a crash is repaired" damage_while_down
check "the leader's disk, damaged all over while it runs, is repaired" damage_while_up
check "a node that lost both checkpoints gets its state from a peer" lose_both_checkpoints
check "different damage on every disk is repaired" damage_everywhere
check "with every copy of a block damaged, only its entries fail, and are named" lose_every_copy
check "one good copy of that block repairs the others" find_one_copy
check "a node whose writes fail stops and says why, and the others go on" fail_the_leaders_disk
finish
