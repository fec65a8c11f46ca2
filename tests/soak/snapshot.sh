#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: snapshot.sh crash|recover
#
# Three nodes crash together half way through saving 100 MiB. A second guest gets their disks.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"

NODE_SIZE=512M
SIZE=$((100 << 20))

# save NODE NAME: saves a new state through a new entry, and leaves the two in /share/NAME.
save()
{
	local through

	head -c $SIZE /dev/urandom >/run/state
	through=$(on "$1" append "$2")
	echo "$through $(cksum </run/state)" >"/share/$2"
	on "$1" snapshot save "$through" /run/state --timeout 120s
}

# has_written SECTORS: to a's disk.
has_written()
{
	(($(awk '{ print $7 }' /sys/block/vda/stat) >= $1))
}

# Each byte is written twice, to the journal and to the archive.
crash()
{
	local before

	cluster_up 3
	save a previous
	before=$(awk '{ print $7 }' /sys/block/vda/stat)
	save b interrupted &
	wait_for 900 has_written $((before + SIZE / 512))
	echo >/share/crashed
	echo b >/proc/sysrq-trigger
}

nodes_start()
{
	local node

	for node in a b c; do
		node_create $node
		on $node up /dev/vd$node
	done
	on a set timeout=120s --timeout 120s
}

every_node_loads()
{
	local node through

	for node in a b c; do
		through=$(on $node snapshot load /run/loaded)
		assert_equal "$(</share/"$1")" "$through $(cksum </run/loaded)"
	done
}

next_save_replaces_it()
{
	save c next
	every_node_loads next
}

if [[ $1 == crash ]]; then
	set -e
	crash
fi
check "the nodes start after the crash" nodes_start
check "a crash in the middle of a 100 MiB snapshot leaves the previous one" \
	every_node_loads previous
check "the next save replaces it" next_save_replaces_it
check "the nodes go down and the module unloads" cluster_down
finish
