# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What tests/soak/ha asks of its guests. Each fails while the answer is no, or there is none.

# eventually COMMAND...: as wait_for, but it leaves most of the one CPU to what it waits for.
eventually()
{
	wait_for 180 or_pause "$@"
}

or_pause()
{
	"$@" || { /run/busybox sleep 0.5 && false; }
}

# lock_nodes LOCK true|false: those that hold it, or those that wait.
lock_nodes()
{
	paxlog locks --json | gojq -er ".[] | select(.name == \"$1\" and .held == $2) | .node"
}

lock_holder()
{
	lock_nodes "$1" true
}

holds_lock()
{
	[[ $(lock_holder "$1") == "$(</etc/hostname)" ]]
}

is_ticking()
{
	[[ $(paxlog read | tail -n 1) == *" $(</etc/hostname)" ]]
}

is_standing_by()
{
	[[ $(lock_nodes ticker false) == "$(</etc/hostname)" ]]
}

# ctdb_leader_is NUMBER
ctdb_leader_is()
{
	[[ $(ctdb leader) == "$1" ]]
}

has_address()
{
	[[ $(ip address show to "$1") ]]
}

# answers_arp ADDRESS: prints the number of the machine that does, which ends its Ethernet address.
answers_arp()
{
	/run/busybox arping -f -w 1 -I lan "$1" | sed -n 's/.*\(.\)\].*/\1/p' | grep .
}

both_are_online()
{
	[[ $(crm_mon --one-shot) == *"Online: [ a b ]"* ]]
}
