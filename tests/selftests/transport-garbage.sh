#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# soak-kernels: debug
#
# Bad input at a member's port, while the cluster takes writes.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/noisepeer/lib.sh"

# Less than the buffers of a sixth of the links, or the sockets of half the idle connections.
GROWTH_MAX_KIB=1536

start_cluster()
{
	cluster_up 3
	noisepeer_admit
}

# commits_during COMMAND...: every write on node a succeeds, and reaches node c.
commits_during()
{
	local first count=0

	first=$(node_status a .last)
	"$@" &
	while kill -0 $! 2>/dev/null; do
		echo "$((++count))" >/dev/paxlog-a
		sleep 0.02
	done
	wait $!
	((count > 1))
	assert_equal "$(seq "$count")" "$(on c read --from $((first + 1)))"
}

only_members_are_connected()
{
	(($(in_node a ss -Htn | wc -l) == 4))
}

member_restarts_among_idle_connections()
{
	noisepeer_run idle &
	node_restart b
	echo restarted >/dev/paxlog-b
	wait $!
	wait_for 30 only_members_are_connected
}

kernel_memory_kib()
{
	awk '/^(SUnreclaim|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

memory_is_below()
{
	(($(kernel_memory_kib) < $1))
}

memory_does_not_grow()
{
	local before_kib

	before_kib=$(kernel_memory_kib)
	noisepeer_run garbage
	noisepeer_run idle
	wait_for 30 memory_is_below $((before_kib + GROWTH_MAX_KIB))
}

check "three nodes form a cluster" start_cluster
check "garbage, truncated frames and flipped bits do not stop commits" \
	commits_during noisepeer_run garbage
check "1,000 idle connections do not stop commits or crowd key holders out" \
	commits_during noisepeer_run idle
check "a member restarts meanwhile, and only members stay connected" \
	member_restarts_among_idle_connections
# KASAN holds freed memory back. There, the leak scan at the end of the run does this job.
if [[ $PAXLOG_GUEST != debug ]]; then
	check "a second round of it all leaves no more memory in use" memory_does_not_grow
fi
check "the nodes go down and the module unloads" cluster_down
finish
