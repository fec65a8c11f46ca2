#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Causes each runbook's trouble, and then types the commands of docs/operations.md.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib-manual.sh
. "$(dirname "$0")/lib-manual.sh"

MANUAL=$(realpath "$(dirname "$0")/../../docs/operations.md")
FOLLOWED=/run/followed
cd "$(mktemp -d)" || exit

# type_at NODE COMMAND
# shellcheck disable=SC2317
type_at()
(
	here=$1

	paxlog() { on "$here" "$@"; }
	ip() { in_node "$here" ip "$@"; }
	eval "$2"
)

start()
{
	cluster_up 3
	seq 10 | on a append --lines
}

a_dead_disk()
{
	node_stop c
	blkdiscard --force /dev/vdc
	assert_fails 1 "cannot find log 'c'" on c up
	follow "A dead disk" 1 2
	seq 10 | cmp - <(on c read)
	node_shows c '.device == "/dev/vde" and .can_lose == 1'
}

fill()
{
	assert_fails 1 "No space left" dd if=/dev/zero of=/dev/paxlog-a bs=1 count=1000
	node_shows a '.problems | any(test("full"))'
}

a_full_log()
{
	on a set capacity=4K
	fill
	follow "A full log" 1
	echo raised >/dev/paxlog-a
	on a set capacity="$(node_status a .used)"
	fill
	follow "A full log" 2
	echo trimmed >/dev/paxlog-a
	follow "A full log" 3
	assert_equal 64MiB "$(on c get retain-size)"
	on a set capacity=64M
}

renumbering()
{
	local node

	follow Renumbering 1
	wait_for 30 node_shows c '.address == "10.0.0.13:7700"'
	for node in a b c; do
		node_stop $node
		in_node $node ip -batch - <<-EOT
			address flush dev eth0
			address add 10.1.0.$(node_number $node)/24 dev eth0
		EOT
	done
	for node in a b c; do
		node_start $node
	done
	follow Renumbering 2 3
	on b wait --healthy
	node_shows b 'all(., .peers[]; .address | startswith("10.1.0."))'
	echo renumbered >/dev/paxlog-c
}

lost_quorum()
{
	local old

	old=$(node_status a .cluster_id)
	assert_fails 1 "has a quorum" on a recover --confirm "$old"
	on a read --json >before
	node_stop b
	node_stop c
	assert_fails 2 "--dry-run" on a recover
	assert_fails 1 "not this cluster's id" on a recover --confirm "x$old"
	[[ $(on c recover --dry-run) =~ keeps\ +c.*drops\ +a.*--confirm\ $old ]]
	follow "Lost quorum" 1
	node_shows a ".cluster_id == \"$old\" and (.peers | length) == 2"
	follow "Lost quorum" 2
	on a read --json | cmp - before
	node_shows a ".cluster_id != \"$old\" and .peers == []"
	echo recovered >/dev/paxlog-a
}

an_old_member_is_refused()
{
	node_start b
	wait_for 30 node_shows b '.peers | any(.name == "a" and .error == "wrong cluster")'
	assert_fails 1 "no quorum" on b append stale --timeout 300ms
	node_shows a '.peers == [] and .problems == []'
	follow "Lost quorum" 3
	cmp <(on a read) <(on b read)
}

# The upgrade needs a machine for each node, and tests/soak/upgrade follows it.
every_block_was_followed()
{
	assert_equal "A rolling kernel upgrade 1" "$(blocks_not_followed)"
}

check "three nodes form a cluster" start
check "a dead disk is replaced" a_dead_disk
check "a full log takes writes again" a_full_log
check "one member is renumbered, and then all" renumbering
check "recover brings the survivor back with all that it had" lost_quorum
check "an old member is refused, until it joins anew" an_old_member_is_refused
check "every block of commands was followed" every_block_was_followed
check "the nodes go down and the module unloads" cluster_down
finish
