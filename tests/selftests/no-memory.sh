#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernels: debug
# Allocations fail at random in the module's workers and in the calls that reach it.
# STARVED_ROUNDS says how often to go through it all. EXHAUST_MEMORY adds a real shortage.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

NODE_SIZE=20M
INJECTORS=(/sys/kernel/debug/{failslab,fail_page_alloc})
# The kernel counts this down.
SUPPLY=1000000

# inject NAME VALUE
inject()
{
	local injector

	for injector in "${INJECTORS[@]}"; do
		echo "$2" >"$injector/$1"
	done
}

# The module's workqueues are unbound or of high priority, and share their threads. New threads
# take after kthreadd.
choose_victims()
{
	local pid

	for pid in $(pgrep '^(kthreadd|kworker/u|kworker/[0-9:]+H|kworker/R-paxl)'); do
		echo 1 >"/proc/$pid/make-it-fail" || [[ ! -d /proc/$pid ]]
	done
	inject task-filter Y
	inject verbose 0
	inject ignore-gfp-wait N
	echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
}

# starving PERCENT COMMAND...: and some allocation must really have failed.
starving()
{
	local slabs pages

	inject times "$SUPPLY"
	inject probability "$1"
	"${@:2}"
	inject probability 0
	slabs=$((SUPPLY - $(<"${INJECTORS[0]}/times")))
	pages=$((SUPPLY - $(<"${INJECTORS[1]}/times")))
	echo "# at $1%, $slabs slab and $pages page allocations failed" >>/run/failed
	((slabs > 0))
}

starved()
{
	in_node "$1" env LD_PRELOAD="$BUILD/faults/starve.so" "${@:2}"
}

# On this kernel the usual heartbeats alone would keep an emulated CPU busy.
start()
{
	node_init a
	on a set election-timeout=2s heartbeat=600ms
	node_join b a
	node_join c a
	choose_victims
}

# append_everywhere [COMMAND...]: runs COMMAND over and over in the meantime.
append_everywhere()
{
	local node pid pids=()

	for node in a b c; do
		starved "$node" audit "$node" "$SRANDOM" 10 >"/run/acked-$node" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		while (($#)) && [[ -d /proc/$pid ]]; do
			"$@"
		done
		wait "$pid"
	done
	! grep -qx 0 /run/acked-?
}

reset_connections()
{
	in_node "${NODE_NAMES[RANDOM % 3]}" ss --kill --tcp state established >/dev/null
	sleep 2
}

# Either may fail, but only for want of memory, and it must leave nothing in the way.
down_and_up()
{
	local verb errors

	for verb in down up down up; do
		errors=$(starved c paxlog -L c "$verb" 2>&1) || [[ $errors =~ memory|buffer ]] ||
			fail "$verb: $errors"
		echo "$verb: $errors"
	done
}

recovers()
{
	local node

	inject probability 0
	node_restart c
	for node in a b c; do
		on "$node" wait --healthy --timeout 60s
		assert_equal 5 "$(audit "$node" "$SRANDOM" 5)"
	done
	cluster_agrees
}

# No failure is injected: the workers reclaim for real, under lockdep's eyes.
appends_outlast_exhaustion()
{
	local hog

	hog memory &
	hog=$!
	until (($(awk '$1 == "oom_kill" { print $2 }' /proc/vmstat) >= 2)); do
		append_everywhere reset_connections
	done
	kill -STOP $hog
	pkill -P $hog || true
	kill -KILL $hog
	recovers
}

check "three nodes start" start
for ((round = 0; round < ${STARVED_ROUNDS:-1}; round++)); do
	check "appends and reads give true answers" starving 2 append_everywhere
	check "so they do while connections are reset" \
		starving 1 append_everywhere reset_connections
	check "down and up succeed or say that memory is short" \
		starving $((round % 3 + 1)) down_and_up
	check "with memory back, the nodes are healthy and agree" recovers
done
if [[ ${EXHAUST_MEMORY:-} ]]; then
	check "appends and reconnections outlast exhausted memory" appends_outlast_exhaustion
fi
check "the nodes go down and the module unloads" cluster_down
cat /run/failed
finish
