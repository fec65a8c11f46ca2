#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# soak-kernels: debug
#
# The handshake and the links, against real members and an independent Noise implementation.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/noisepeer/lib.sh"

# peer_is NODE PEER FILTER: a jq condition on what NODE says of PEER.
peer_is()
{
	[[ $(node_status "$1" ".peers[] | select(.name == \"$2\") | $3") == true ]]
}

# refusal_is NODE TEXT
refusal_is()
{
	[[ $(node_status "$1" .refused) == "$2" ]]
}

# connections NODE: the two ends of each of its connections.
connections()
{
	in_node "$1" ss -Htn state established | awk '{ print $3, $4 }' | sort
}

fully_linked()
{
	(($(connections "$1" | wc -l) == 4)) &&
		[[ $(node_status "$1" '[.peers[] | .connected and .error == null] | all') == true ]]
}

bad_hellos_are_refused()
{
	noisepeer_run refusals
	refusal_is a "refused 10.0.0.254: wrong cluster"
	noisepeer_run wrong-key
	refusal_is a "refused 10.0.0.254: wrong key"
}

stopped_member_is_shown()
{
	node_stop c
	wait_for 30 peer_is a c '.error == "connection refused" and (.connected | not)'
}

wrong_key_is_shown()
{
	noisepeer_as c answer-wrong-key &
	wait_for 30 peer_is a c '.error == "wrong key" and (.connected | not)'
	kill $!
	wait $! || true
}

wrong_cluster_is_shown()
{
	in_node c paxlog -L other init /dev/vdd --node c --address 10.0.0.3 --size "$NODE_SIZE"
	wait_for 30 peer_is a c '.error == "wrong cluster" and (.connected | not)'
	in_node c paxlog -L other status --json | jq -e '.refused | test("wrong cluster")'
	in_node c paxlog -L other down --force
}

member_returns()
{
	node_start c
	wait_for 30 fully_linked c
}

# Both ends find a cut link dead at the same moment, so they dial each other at the same moment.
cut_links_close_and_return()
{
	for _ in 1 2 3; do
		node_cut c
		wait_for 30 peer_is a c '.error == "timed out"'
		wait_for 30 peer_is c a '.error == "timed out"'
		node_heal c
		wait_for 30 fully_linked c
	done
	echo healed >/dev/paxlog-c
}

missing_address_is_awaited()
{
	node_stop c
	in_node c ip address delete 10.0.0.3/24 dev eth0
	in_node c ip address add 10.0.0.33/24 dev eth0
	node_start c
	wait_for 30 peer_is c a '.error | test("not dialled")'
	node_status c '.problems[]' | grep 'cannot listen on 10.0.0.3:7700'
	assert_equal "" "$(connections c)"
	in_node c ip address add 10.0.0.3/24 dev eth0
	wait_for 30 fully_linked c
	assert_equal 4 "$(connections c | grep -c '^10\.0\.0\.3:')"
}

ipv6_cluster_works()
{
	NODE_FAMILY=ipv6
	cluster_up 3
	echo six >/dev/paxlog-b
	assert_equal six "$(on c read)"
	wait_for 30 fully_linked c
	assert_equal 4 "$(connections c | grep -c '^\[fd00::3\]:.* \[fd00::[12]\]:')"
	noisepeer_admit
	noisepeer_run ping
}

check "three nodes form a cluster" cluster_up 3
check "a token gives another implementation the key" noisepeer_admit
check "it dials a node, and its packets are answered however they are framed" noisepeer_run ping
check "a wrong version, cluster, key or identity is refused and shown" bad_hellos_are_refused
check "a replayed handshake leaves the live link alone" noisepeer_run replay
check "a restarted peer's link replaces its old one" noisepeer_run restart
check "silent connections are closed at every stage" noisepeer_run silence
check "sixteen unlisted key holders may link, and no more" noisepeer_run strangers
check "a stopped member is shown as refusing connections" stopped_member_is_shown
check "a node dials the other implementation from its own address" noisepeer_as c answer
check "when both ends dial at once, the lower identity's link stays" noisepeer_as c rival
check "a wrong key at a member's address is shown" wrong_key_is_shown
check "another cluster at a member's address is shown at both ends" wrong_cluster_is_shown
check "the member links again when it returns" member_returns
check "cut links close, and return when the network heals" cut_links_close_and_return
check "a node that lacks its address does not dial until it has it" missing_address_is_awaited
check "a cluster works over IPv6" ipv6_cluster_works
check "the nodes go down and the module unloads" cluster_down
finish
