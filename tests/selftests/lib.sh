# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the selftests, the demo and the shell share. A test looks like this:
#
#	#!/bin/bash
#	# kernels: 6.12 debug		(optional; the default is 6.12, and it may be none)
#	# soak-kernels: debug		(optional; for make soak, which adds 6.1 and 7.3 to 6.12)
#	# timeout: 900			(optional; the default is 600 seconds)
#	. "$(dirname "$0")/lib.sh"
#
#	write_is_read_on_another_node()
#	{
#		cluster_up 3
#		echo hello >/dev/paxlog-a
#		assert_equal hello "$(on c read)"
#	}
#
#	check "a write is read on another node" write_is_read_on_another_node
#	check "the nodes go down and the module unloads" cluster_down
#	finish
#
# Nodes are named a, b, c and so on. Node a is the log /dev/paxlog-a, on the disk /dev/vda, in the
# network namespace a, at 10.0.0.1 and fd00::1. The guest's own namespace reaches them all.

if [[ ! ${PAXLOG_GUEST:-} ]]; then
	echo "$0 loads modules and erases disks: start it through tests/vm/run" >&2
	exit 1
fi

# Under emulation, starting programs is most of a test's time. Code at a fixed address is translated
# only once, the C locale needs no files, and busybox and gojq start faster than their equivalents.
echo 0 >/proc/sys/kernel/randomize_va_space
export LC_ALL=C

# Settings that a test may change before it makes nodes.
: "${NODE_SIZE:=128M}"
: "${NODE_STORAGE:=disk}" # or file, or mapper: the device-mapper device named as the node
: "${NODE_FAMILY:=ipv4}" # or ipv6

NODE_NAMES=(a b c d e f g h i j k l m n o p)
# Checks run in subshells, so the list of nodes is kept as a directory.
CLUSTER_DIR=/run/cluster
tap_count=0
tap_failures=0

# check DESCRIPTION COMMAND...: one test. COMMAND runs in a subshell that stops at the first
# command that fails; its output is shown only then. "! command" never stops a shell: use
# assert_fails.
check()
{
	local description=$1 output=/run/check-$$-$((++tap_count)) -

	shift
	((tap_count > 1)) || echo "TAP version 13"
	set +e
	(
		set -eE -o pipefail
		shopt -s inherit_errexit
		trap 'echo "${BASH_SOURCE[0]}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
		"$@"
	) >>"$output" 2>&1
	# Inside a condition, the subshell would ignore set -e.
	# shellcheck disable=SC2181
	if (($? == 0)); then
		echo "ok $tap_count - $description"
	else
		echo "not ok $tap_count - $description"
		tail -n 60 "$output" | awk '{ print "# " $0 }'
		tap_failures=$((tap_failures + 1))
	fi
}

# finish: the last command. It prints the plan. A test that dies first has no plan, and so fails.
finish()
{
	echo "1..$tap_count"
	((tap_failures == 0))
}

# fail MESSAGE
fail()
{
	echo "$*" >&2
	return 1
}

# assert_equal EXPECTED ACTUAL
assert_equal()
{
	[[ $1 == "$2" ]] || fail "expected '$1', got '$2'"
}

# assert_fails STATUS REGEX COMMAND...: COMMAND exits with STATUS, and its stderr matches.
assert_fails()
{
	local expected=$1 pattern=$2 status=0 errors

	shift 2
	errors=$("$@" 2>&1 >/dev/null) || status=$?
	[[ $status == "$expected" && $errors =~ $pattern ]] ||
		fail "$*: expected status $expected and /$pattern/, got $status and '$errors'"
}

# wait_for SECONDS COMMAND...: repeats COMMAND until it succeeds.
wait_for()
{
	local limit_s=$1 deadline=$((SECONDS + $1))

	shift
	until "$@"; do
		((SECONDS <= deadline)) || fail "still false after $limit_s s: $*" || return
		/run/busybox sleep 0.1
	done
}

# node_number NODE: 1 for a, 2 for b, ...
node_number()
{
	echo $((36#$1 - 9))
}

# node_address NODE
node_address()
{
	if [[ $NODE_FAMILY == ipv6 ]]; then
		echo "[fd00::$(node_number "$1")]"
	else
		echo "10.0.0.$(node_number "$1")"
	fi
}

# node_disk NODE: the block device or file that holds its log.
node_disk()
{
	if [[ $NODE_STORAGE == file ]]; then
		echo "/var/tmp/paxlog-$1.img"
	elif [[ $NODE_STORAGE == mapper ]]; then
		echo "/dev/mapper/$1"
	else
		echo "/dev/vd$1"
	fi
}

# nodes: every node. nodes_except NODE...: the others.
nodes()
{
	nodes_except
}

# shellcheck disable=SC2120
nodes_except()
{
	local path

	for path in "$CLUSTER_DIR"/?; do
		[[ ! -e $path || " $* " == *" ${path##*/} "* ]] || echo "${path##*/}"
	done
}

# in_node NODE COMMAND...: runs COMMAND in the node's network namespace.
in_node()
{
	nsenter --net="/run/netns/$1" "${@:2}"
}

# on NODE VERB...: runs paxlog there, on the node's log.
on()
{
	/run/busybox nsenter "-n/run/netns/$1" paxlog -L "$@"
}

# node_status NODE FILTER: a jq filter of its status, such as .role
node_status()
{
	paxlog -L "$1" status --json | gojq -r "$2"
}

# node_shows NODE CONDITION: whether a jq condition holds of its status.
node_shows()
{
	paxlog -L "$1" status --json | gojq -e "$2" >/dev/null
}

# is_waiting PID: whether the process sleeps in the module.
is_waiting()
{
	grep -q '\[paxlog\]' "/proc/$1/stack"
}

# The bridge drops what crosses a cut, except ARP, so that a healed link works at once.
switch_create()
{
	mkdir "$CLUSTER_DIR"
	ip -batch - <<-EOT
		link add name switch type bridge mcast_snooping 0
		address add 10.0.0.254/24 dev switch
		address add fd00::254/64 dev switch nodad
		link set dev switch up
	EOT
	nft -f - <<-EOT
		table bridge cluster {
			set cuts { type ifname . ifname; }
			chain traps {
				type filter hook forward priority 1;
			}
			chain forward {
				type filter hook forward priority 0;
				ether type != arp iifname . oifname @cuts drop
			}
		}
	EOT
}

# node_create NODE: a machine with a network, and no log yet.
node_create()
{
	local number

	number=$(node_number "$1")
	[[ -d $CLUSTER_DIR ]] || switch_create
	: >"$CLUSTER_DIR/$1"
	if [[ $NODE_STORAGE == mapper ]]; then
		modprobe dm-mod
		dmsetup create "$1" --table "0 $(blockdev --getsz "/dev/vd$1") linear /dev/vd$1 0"
	fi
	ip -batch - <<-EOT
		netns add $1
		link add name port-$1 type veth peer name eth0 netns $1
		link set dev port-$1 master switch up
	EOT
	in_node "$1" ip -batch - <<-EOT
		address add 10.0.0.$number/24 dev eth0
		address add fd00::$number/64 dev eth0 nodad
		link set dev lo up
		link set dev eth0 up
	EOT
}

# node_init NODE [OPTION...]: a new machine with a one-node log. The options go to init.
node_init()
{
	node_create "$1" &&
		on "$1" init "$(node_disk "$1")" --node "$1" --address "$(node_address "$1")" \
			--size "$NODE_SIZE" "${@:2}"
}

# node_join NODE MEMBER [OPTION...]: a new machine, admitted by MEMBER. The options go to peer add.
node_join()
{
	local token

	node_create "$1" &&
		token=$(on "$2" peer add "$1" "$(node_address "$1")" "${@:3}") &&
		on "$1" join "$(node_disk "$1")" --size "$NODE_SIZE" <<<"$token"
}

# node_stop NODE, node_start NODE, node_restart NODE
node_stop()
{
	on "$1" down --force
}

node_start()
{
	on "$1" up
}

node_restart()
{
	node_stop "$1" && node_start "$1"
}

# cluster_up COUNT [OPTION...]: a new cluster, in place of any other. The options go to init.
cluster_up()
{
	local node

	cluster_down && node_init a "${@:2}" || return
	for node in "${NODE_NAMES[@]:1:$1-1}"; do
		node_join "$node" a || return
	done
}

# cluster_down: removes every node, erases its disk, and unloads the module.
cluster_down()
{
	local node

	[[ -d $CLUSTER_DIR ]] || return 0
	for node in $(nodes); do
		[[ ! -c /dev/paxlog-$node ]] || node_stop "$node" || return
	done
	[[ ! -d /sys/module/paxlog ]] || wait_for 20 rmmod paxlog || return
	for node in $(nodes); do
		[[ ! -e /dev/mapper/$node ]] || dmsetup remove "$node" || return
		[[ ! -b /dev/vd$node ]] || blkdiscard --force "/dev/vd$node" 2>/dev/null || return
		ip link delete dev "port-$node" && ip netns delete "$node" || return
	done
	nft delete table bridge cluster &&
		ip link delete dev switch &&
		rm -rf "$CLUSTER_DIR" /etc/paxlog /var/tmp/paxlog-?.img
}

# leader_says FILTER NODE...: filters the leader's status, if they all name one among them.
leader_says()
{
	local node

	# shellcheck disable=SC2016
	for node in "${@:2}"; do
		paxlog -L "$node" status --json
	done | gojq -ers --argjson count $(($# - 1)) '
		select(length == $count and (map(.leader) | unique | length) == 1)
		| .[] | select(.role == "leader") | '"$1"
}

# agreed_leader NODE...: prints its name.
agreed_leader()
{
	leader_says .node "$@"
}

# cluster_leader [NODE...]: waits until these nodes, or all, agree on a leader, and prints it.
# shellcheck disable=SC2120
cluster_leader()
{
	# shellcheck disable=SC2046
	(($#)) || set -- $(nodes)
	wait_for 60 agreed_leader "$@"
}

# cluster_roles: sets leader, its term, and the array followers.
# shellcheck disable=SC2034
cluster_roles()
{
	# shellcheck disable=SC2046
	read -r leader term < <(wait_for 60 leader_says '"\(.node) \(.term)"' $(nodes)) &&
		mapfile -t followers < <(nodes_except "$leader")
}

# cluster_holds FILE: every node reads back exactly these bytes.
cluster_holds()
{
	local node

	for node in $(nodes); do
		on "$node" read >"/run/read-$node" && cmp "$1" "/run/read-$node" || return
	done
}

# cluster_agrees: every node reads back the same bytes, which it leaves in /run/log.
cluster_agrees()
{
	on a read >/run/log && cluster_holds /run/log
}

# cuts add|delete FROM:TO...: changes several one-way cuts at once. Deleting needs no earlier add.
cuts()
{
	local pair elements=

	for pair in "${@:2}"; do
		elements+="\"port-${pair%:*}\" . \"port-${pair#*:}\", "
	done
	nft "add element bridge cluster cuts { $elements };" \
		"$1 element bridge cluster cuts { $elements }"
}

# node_links NODE: both directions of each of its links.
node_links()
{
	local other

	for other in $(nodes_except "$1"); do
		echo "$1:$other $other:$1"
	done
}

# link_cut NODE NODE, link_heal NODE NODE
link_cut()
{
	cuts add "$1:$2" "$2:$1"
}

link_heal()
{
	cuts delete "$1:$2" "$2:$1"
}

# node_cut NODE, node_heal NODE: all its links.
node_cut()
{
	# shellcheck disable=SC2046
	cuts add $(node_links "$1")
}

node_heal()
{
	# shellcheck disable=SC2046
	cuts delete $(node_links "$1")
}

# node_cut_after NODE BYTES: all its links, once so much has crossed them, which is the middle of a
# job at any speed. Only cluster_heal undoes it. The debug kernel cannot do this.
node_cut_after()
{
	local name=q${EPOCHREALTIME/./} rule='add rule bridge cluster traps ether type != arp'

	nft -f - <<-EOT
		add quota bridge cluster $name { over $2 bytes }
		$rule iifname port-$1 quota name $name drop
		$rule oifname port-$1 quota name $name drop
	EOT
}

# node_starve NODE: drops the large packets to it after the next 100, which hold at most 6.25 MiB.
# Only cluster_heal undoes it.
node_starve()
{
	nft add rule bridge cluster traps oifname "port-$1" meta length \> 1000 \
		numgen inc mod 1000000000 \>= 100 drop
}

# cluster_heal: every link.
cluster_heal()
{
	nft 'flush set bridge cluster cuts; flush chain bridge cluster traps'
}
