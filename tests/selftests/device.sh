#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernels: 6.12 6.1
# soak-kernels: debug
# timeout: 1200
# The device's system calls and errors, on three nodes.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

NODE_SIZE=32M

start_cluster()
{
	cluster_up 3
	on a set timeout=120s
}

# calls CASE...: the cases of devtest. Node a made the cluster, so they mostly start on a follower.
calls()
{
	local name

	for name; do
		devtest "$name" /dev/paxlog-{b,c,a}
	done
}

# The election timeout keeps the leader from noticing the cut.
write_in_doubt_appears_once()
{
	on a set election-timeout=20s
	cluster_roles
	node_cut "$leader"
	devtest a_write_in_doubt_times_out "/dev/paxlog-$leader"
	cluster_heal
	on "$leader" set election-timeout=150ms
	cluster_agrees
	(($(grep -ac 'in doubt$' /run/log) <= 1))
}

has_no_leader()
{
	node_shows "$1" '.quorum == false and .leader == null'
}

nothing_commits_without_a_quorum()
{
	local node

	cluster_agrees
	cuts add a:b b:a a:c c:a b:c c:b
	for node in a b c; do
		wait_for 60 has_no_leader $node
		devtest no_quorum_changes_nothing /dev/paxlog-$node
	done
	cluster_heal
	for node in a b c; do
		echo "healed $node" | tee -a /run/log >/dev/paxlog-$node
	done
	cluster_holds /run/log
}

down_wakes_blocked_callers()
{
	local callers

	node_cut c
	wait_for 60 has_no_leader c
	devtest only_a_fatal_signal_ends_a_write /dev/paxlog-c
	devtest down_wakes_every_caller /dev/paxlog-c >/run/callers &
	callers=$!
	wait_for 60 grep -q blocked /run/callers
	on c down
	wait $callers
	assert_fails 1 'No such device' eval 'echo x >/dev/paxlog-c'
	cluster_heal
	node_start c
	cluster_holds /run/log
}

# The entry has left its node, so nobody can say that it will not appear.
down_leaves_a_write_in_doubt()
{
	local writer transfer status=0

	on a set election-timeout=20s
	cluster_roles
	node_cut "$leader"
	bash -c "echo abandoned >/dev/paxlog-$leader" 2>/run/writer &
	writer=$!
	wait_for 60 is_waiting $writer
	paxlog -L "$leader" transfer "${followers[0]}" &
	transfer=$!
	wait_for 60 is_waiting $transfer
	node_stop "$leader"
	wait $transfer || status=$?
	assert_equal 1 $status
	wait $writer || true
	grep 'timed out' /run/writer
	cluster_heal
	node_start "$leader"
	on a set election-timeout=150ms
	cluster_agrees
	(($(grep -ac 'abandoned$' /run/log) <= 1))
}

is_catching_up()
{
	node_shows "$1" 'any(.problems[]; test("this node is still catching up"))'
}

# Peers keep up to 8 MiB in memory for a member that lags. Each end goes down while the other runs.
state_transfer_survives_teardown()
{
	node_stop c
	dd if=/dev/urandom of=/dev/paxlog-a bs=1M count=9 status=none
	node_starve c
	node_start c
	wait_for 60 is_catching_up c
	node_restart "$(cluster_leader a b)"
	node_stop c
	cluster_heal
	node_starve c
	node_start c
	wait_for 60 is_catching_up c
	# Meanwhile b dials into the void.
	node_cut b
	node_restart b
	timeout 20 rmmod paxlog
	cluster_heal
	node_start a
	node_start b
	node_start c
	cluster_agrees
}

compat_program_uses_every_ioctl()
{
	ioctl32 <>/dev/paxlog-b
	assert_equal 'two!' "$(on c read)"
}

ring_keeps_its_order_through_a_change_of_leader()
{
	local ring

	cluster_roles
	devtest io_uring_keeps_the_order_of_submission "/dev/paxlog-${followers[0]}" \
		"/dev/paxlog-${followers[1]}" >/run/ring &
	ring=$!
	wait_for 60 grep -q flowing /run/ring
	node_cut "$leader"
	wait_for 60 node_shows "${followers[0]}" ".term > $term and .quorum"
	kill -USR1 $ring
	wait $ring
	cluster_heal
}

check "three nodes form a cluster" start_cluster
check "one write or writev is one entry" calls one_call_is_one_entry
check "short reads get the rest, and bytes have no offsets" \
	calls short_reads_get_the_rest bytes_have_no_offsets
check "O_NONBLOCK gives readers EAGAIN, and does not weaken writes" \
	calls nonblocking_writes_still_wait
check "poll and epoll wake for an entry from any node" \
	calls poll_wakes_for_another_nodes_entry epoll_has_an_edge_for_each_entry
check "a signal interrupts a read" calls a_signal_interrupts_a_read
check "a signal storm on a writer doubles nothing" calls a_signal_storm_doubles_nothing
check "batches are atomic, numbered and bounded" calls racing_batches_stay_whole batches_have_limits
check "of the appends that race on a condition, one wins" calls one_racing_condition_wins
check "a producer may repeat itself on any node" calls a_producer_may_repeat_itself_on_any_node
check "record mode gives whole, numbered entries" calls records_come_whole_and_numbered
check "a seek finds any entry" calls seek_finds_any_entry
check "a barrier shows what was acknowledged anywhere" \
	calls a_barrier_shows_what_was_acknowledged_anywhere
check "a reader changes nothing, and a writer reads nothing" \
	calls a_reader_changes_nothing a_writer_reads_nothing
check "bad pointers append nothing and skip nothing" \
	calls bad_pointers_append_nothing a_bad_buffer_skips_nothing
check "bad sizes and flags are refused" \
	calls bad_appends_are_refused bad_requests_are_refused bad_snapshots_are_refused
check "a write in doubt gets ETIMEDOUT, then EBADFD, and appears at most once" \
	write_in_doubt_appears_once
check "without a quorum nothing commits and barriers fail" nothing_commits_without_a_quorum
check "down wakes blocked readers, writers and barriers with ENODEV" down_wakes_blocked_callers
check "down ends a transfer of leadership, and leaves a write in doubt" down_leaves_a_write_in_doubt
check "an entry is at most 1 MiB" calls entries_are_at_most_a_mebibyte
check "nodes go down, and the module unloads, in a state transfer that then resumes" \
	state_transfer_survives_teardown
check "a full log gives ENOSPC on every node alike" calls a_full_log_refuses_every_node
check "a snapshot and a trim work on a full log, and appends resume" \
	calls a_snapshot_and_a_trim_free_a_full_log
check "a reader that a trim overtakes gets EPIPE" calls an_overtaken_reader_is_told
check "a save that is killed or overtaken leaves the other snapshot" \
	calls a_killed_save_leaves_the_previous_snapshot a_later_save_takes_over
check "a 32-bit program uses every ioctl" compat_program_uses_every_ioctl
check "io_uring keeps its order through a change of leader" \
	ring_keeps_its_order_through_a_change_of_leader
check "the nodes go down and the module unloads" cluster_down
finish
