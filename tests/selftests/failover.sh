#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A cluster keeps one log while it loses leaders, links and disks.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

LICENCE=$(dirname "$0")/../../LICENSES/GPL-2.0
NODE_SIZE=32M
JOURNAL_MIB=5 # of a device of that size, rounded up

# The long timeout is for a writer whose node is cut off: it waits until the test heals the cut.
start_cluster()
{
	cluster_up "$1" --election "$2"
	on a set timeout=120s
	assert_equal "$2" "$(node_status b .election)"
}

# write_licence NODE: one entry a line, each marked with its writer.
write_licence()
{
	local line

	while IFS= read -r line; do
		printf '%s:%s\n' "$1" "$line"
	done <"$LICENCE" >"/dev/paxlog-$1"
}

# holds_licence_from NODE...: the log is each one's lines, in order, and nothing else.
holds_licence_from()
{
	local node

	cluster_agrees
	for node; do
		sed -n "s/^$node://p" /run/log | cmp - "$LICENCE"
	done
	assert_equal $(($# * $(wc -l <"$LICENCE"))) "$(node_status a .last)"
}

# The cut falls at a tenth of the leader's traffic or less.
licence_survives_a_cut_leader()
{
	local node
	local -A writer

	cluster_roles
	node_cut_after "$leader" 100000
	for node in "$leader" "${followers[@]:0:2}"; do
		write_licence "$node" &
		writer[$node]=$!
	done
	wait "${writer[${followers[0]}]}"
	wait "${writer[${followers[1]}]}"
	node_shows "${followers[0]}" ".term > $term and .leader != \"$leader\""
	is_waiting "${writer[$leader]}"
	cluster_heal
	wait "${writer[$leader]}"
	holds_licence_from "${!writer[@]}"
}

log_survives_a_restart_of_every_node()
{
	local node

	cluster_agrees
	for node in $(nodes); do
		node_stop "$node"
	done
	wait_for 20 rmmod paxlog
	for node in $(nodes); do
		node_start "$node"
	done
	cluster_holds /run/log
	echo restarted | tee -a /run/log >/dev/paxlog-b
	cluster_holds /run/log
}

# write_for SECONDS NODE
write_for()
{
	local end=$((SECONDS + $1 + 1)) count=0

	while ((SECONDS < end)); do
		echo "$2 $((++count))" | tee -a /run/log >"/dev/paxlog-$2"
	done
}

# Each cut outlasts two election timeouts, which are too long for a busy host to trip.
one_broken_link_changes_nothing()
{
	local follower cut

	on a set election-timeout=1s
	cluster_agrees
	cluster_roles
	follower=${followers[0]}
	for cut in "$leader:$follower $follower:$leader" "$leader:$follower" "$follower:$leader"; do
		# shellcheck disable=SC2086
		cuts add $cut
		write_for 2 "$follower"
		cluster_holds /run/log
		cluster_heal
		on "$follower" wait --healthy --timeout 60s
	done
	assert_equal "$leader $term" "$(node_status "$follower" '"\(.leader) \(.term)"')"
	on a set election-timeout=150ms
}

fill_journal()
{
	dd if=/dev/urandom of=/dev/paxlog-b bs=1M count=$JOURNAL_MIB status=none
}

# The archive cannot hold three journals, so c also misses a trim.
absent_node_catches_up()
{
	node_stop c
	fill_journal
	on a trim "$(on a append "first to stay")"
	fill_journal
	fill_journal
	dd if=/dev/urandom of=/dev/paxlog-a bs=100 count=100 status=none
	node_start c
	cluster_agrees
	assert_equal "first to stay" "$(head -n 1 /dev/paxlog-c)"
	echo back | tee -a /run/log >/dev/paxlog-c
	node_stop a
	node_restart c
	on c read | cmp - /run/log
	node_start a
}

hung_leader_disk_fails_over()
{
	local stuck

	cluster_agrees
	cluster_roles
	dmsetup suspend "$leader"
	echo "past a hung disk" | tee -a /run/log >"/dev/paxlog-${followers[0]}"
	wait_for 60 node_shows "$leader" '.role != "leader" and any(.problems[]; test("stalled"))'
	cluster_leader "${followers[@]}"
	echo "on a hung disk" >"/dev/paxlog-$leader" &
	stuck=$!
	echo "on a hung disk" >>/run/log
	wait_for 60 eval "on ${followers[1]} read | cmp -s - /run/log"
	node_shows "$leader" '.role != "leader"'
	dmsetup resume "$leader"
	wait $stuck
	cluster_holds /run/log
	on "$leader" wait --healthy --timeout 60s
}

five_nodes_spare_two_and_not_three()
{
	cluster_agrees
	cluster_roles
	node_stop "$leader"
	node_stop "${followers[0]}"
	echo "three of five" | tee -a /run/log >"/dev/paxlog-${followers[1]}"
	node_stop "${followers[1]}"
	wait_for 60 node_shows "${followers[2]}" '.quorum == false and .leader == null'
	devtest no_quorum_changes_nothing "/dev/paxlog-${followers[2]}"
	node_start "$leader"
	node_start "${followers[0]}"
	node_start "${followers[1]}"
	cluster_holds /run/log
}

for election in paxos raft; do
	[[ $election == paxos ]] && NODE_STORAGE=mapper || NODE_STORAGE=disk
	check "$election: three nodes form a cluster" start_cluster 3 $election
	check "$election: three writers' lines survive a cut leader, once and in order" \
		licence_survives_a_cut_leader
	check "$election: the log is the same after every node restarts" \
		log_survives_a_restart_of_every_node
	[[ $election == paxos ]] || break
	check "with one link to the leader broken, commits go on and the term stays" \
		one_broken_link_changes_nothing
	check "a leader whose disk hangs gives way, and its status answers" \
		hung_leader_disk_fails_over
	check "a node catches up after the journal has wrapped three times" absent_node_catches_up
done
check "five nodes form a cluster" start_cluster 5 paxos
check "five nodes: three writers' lines survive a cut leader" licence_survives_a_cut_leader
check "five nodes spare two, and not three" five_nodes_spare_two_and_not_three
check "the nodes go down and the module unloads" cluster_down
finish
