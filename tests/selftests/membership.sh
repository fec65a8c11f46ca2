#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A cluster's life: members come and go, the key is replaced, and a witness breaks ties.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib-writer.sh
. "$(dirname "$0")/lib-writer.sh"

restart()
{
	on "$1" wait --healthy
	on "$1" down --check
	on "$1" down
	on "$1" up
}

retire()
{
	on "$2" peer remove "$1"
	wait_for 30 node_shows "$1" '.role == "stopped"'
	assert_fails 1 "No such device" bash -c "echo x >/dev/paxlog-$1"
	on "$1" down --forget
}

no_write_fails_in_a_whole_life()
{
	local node

	cluster_up 1
	writer_start a
	for node in b c d e; do
		node_join $node a
	done
	on a wait --healthy
	node_shows a '.can_lose == 2'
	writer_move d
	retire a d
	retire b d
	on d peer replace c >/run/token
	on c down --force
	on c join /dev/vdc --size "$NODE_SIZE" </run/token
	on e key rotate
	restart c
	restart e
	writer_move c
	restart d
	on d wait --healthy
	writer_stop
	((written > 10))
	for node in c d e; do
		on $node read | cmp - <(seq "$written")
	done
	node_shows d '(.peers | map(.name) | sort) == ["c", "e"] and .can_lose == 1'
}

rotation_waits_for_a_missing_member()
{
	on e down
	assert_fails 3 "until the new one reaches e;" on c key rotate --timeout 3s
	node_shows c '.key_rotating and (.problems | any(test("old key")))'
	on e up
	on c wait --healthy
	node_shows c '(.key_rotating | not) and all(.peers[]; .has_key)'
}

a_retired_key_is_shut_out()
{
	local before

	on c peer add a "$(node_address a)" >/run/token
	on e down
	on c peer remove e
	on c key rotate
	before=$(head -c 1M /dev/vda | cksum)
	assert_fails 1 "wrong key" on a join /dev/vda --force --timeout 2s </run/token
	assert_equal "$before" "$(head -c 1M /dev/vda | cksum)"
	on e up
	wait_for 30 node_shows e '(.quorum | not) and
		[.peers[] | select(.voter) | .error] == ["wrong key", "wrong key"]'
	assert_fails 1 "no quorum" on e append stale --timeout 300ms
	on e down --forget
}

an_expired_token_changes_no_disk()
{
	local before

	on c peer add a "$(node_address a)" >/run/token
	date -s '+25 hours'
	before=$(head -c 1M /dev/vda | cksum)
	assert_fails 1 "token has expired" on a join /dev/vda --force </run/token
	assert_equal "$before" "$(head -c 1M /dev/vda | cksum)"
}

a_witness_fits_16_mib_and_holds_no_entries()
{
	cluster_up 2
	node_create c
	on a peer add c "$(node_address c)" --witness | on c join
	assert_equal $((16 << 20)) "$(stat -c %s /var/lib/paxlog/c.img)"
	on c wait --healthy
	node_shows c '.role == "witness" and .can_lose == 1'
	echo first >/dev/paxlog-a
	assert_fails 1 "not supported" timeout 20 cat /dev/paxlog-c
	assert_fails 1 "witness" on c append x
	assert_fails 1 "witness" on c recover --dry-run
}

traffic()
{
	local counters=/sys/class/net/port-$1/statistics

	echo $(($(<"$counters/rx_bytes") + $(<"$counters/tx_bytes")))
}

a_witness_gets_under_1_percent_of_the_bytes()
{
	local server witness

	# Heartbeats count too, so their share would otherwise measure the speed of the guest.
	on a set election-timeout=3s heartbeat=250ms
	server=$(traffic b) witness=$(traffic c)
	dd if=/dev/zero of=/dev/paxlog-a bs=512K count=32 status=none
	server=$(($(traffic b) - server)) witness=$(($(traffic c) - witness))
	((witness * 100 < server)) || fail "the witness saw $witness bytes, a server $server"
	on a set heartbeat=25ms election-timeout=150ms
}

two_and_a_witness_survive_the_loss_of_any_one()
{
	local lost other

	for lost in a b c; do
		[[ $lost == a ]] && other=b || other=a
		on $other wait --healthy
		node_stop $lost
		echo "without $lost" >/dev/paxlog-$other
		assert_fails 1 "cannot spare" on $other down --check
		node_start $lost
	done
	on a key rotate
	assert_equal $'without a\nwithout b\nwithout c' "$(on b read --from 34)"
}

a_stale_server_waits_for_the_other()
{
	on a wait --healthy
	node_stop b
	echo only-on-a >/dev/paxlog-a
	node_stop a
	node_start b
	wait_for 30 node_shows b '.problems | any(test("witness backs only"))'
	assert_fails 1 "no quorum" on b append stale --timeout 2s
	node_start a
	assert_equal only-on-a "$(on b read --from 37)"
}

check "no write fails from 1 to 3, 5 and 3 new members, a new key and restarts" \
	no_write_fails_in_a_whole_life
check "a rotation names a missing member, and ends when it returns" \
	rotation_waits_for_a_missing_member
check "a member or a token with a retired key is shut out" a_retired_key_is_shut_out
check "an expired token changes no disk" an_expired_token_changes_no_disk
check "a witness fits 16 MiB and holds no entries" a_witness_fits_16_mib_and_holds_no_entries
check "a witness gets under 1% of the bytes" a_witness_gets_under_1_percent_of_the_bytes
check "two nodes and a witness survive the loss of any one" \
	two_and_a_witness_survive_the_loss_of_any_one
check "the witness does not elect a stale server" a_stale_server_waits_for_the_other
check "the nodes go down and the module unloads" cluster_down
finish
