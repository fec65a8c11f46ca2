#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command line, and init, join, up and down on files and block devices.
# shellcheck source=tests/selftests/lib-cli.sh
. "$(dirname "$0")/lib-cli.sh"

INIT_A=(at a init /dev/vda --node a --address 127.0.0.1:7701 --size 32M)

head_sum()
{
	dd if="$1" bs=1M count=2 iflag=direct status=none | cksum
}

no_loop_devices()
{
	! compgen -G '/sys/block/loop*/loop'
}

usage_errors_name_the_value()
{
	refuses 2 "unknown verb 'frob'" paxlog frob
	refuses 2 "one of: add, list" paxlog peer
	refuses 2 "bad option '--frob'" paxlog read --frob
	refuses 2 "read does not take --force" paxlog read --force
	refuses 2 "'--from' needs a value" paxlog read --from
	refuses 2 "unexpected argument 'two'" paxlog append one two
	refuses 2 "bad log name '../x[?]y'" paxlog -L $'../x\ny'
	refuses 2 "bad --size '1X'" paxlog init --size 1X
	refuses 2 "at least 16MiB" paxlog init --size 1m
	refuses 2 "bad --timeout '5'" paxlog wait --timeout 5
	refuses 2 "bad address '10.0.1'" paxlog init --address 10.0.1
	refuses 2 "port must be" paxlog init --address '[::1]:65536'
	refuses 2 "bad address '0.0.0.0'" paxlog init --address 0.0.0.0
	refuses 2 "bad --from '-1'" paxlog read --from -1
	refuses 2 "go together" paxlog append x --seq 1
	prints "--learner" paxlog peer add --help
	[[ ! -e /etc/paxlog && ! -e /var/lib/paxlog ]]
}

manual_has_every_verb()
{
	local verb count=0 manual

	manual=$(<"$TOOLS/man/paxlog.8")
	while read -r verb; do
		[[ $manual =~ $'\n.TP\n.B'[IR]?\ \"?$verb ]] || fail "no $verb in paxlog(8)"
		count=$((count + 1))
	done < <(paxlog --help | sed -nE 's/^  ([a-z]+( [a-z]+)?).*/\1/p')
	((count > 20))
}

missing_log_is_explained()
{
	refuses 1 "no log 'default'.*paxlog init" paxlog
	refuses 1 "no log 'x'" at x append hello
	refuses 1 "no such device" paxlog init /dev/vdz
	prints unchanged paxlog down
	[[ ! -e /dev/vdz && ! -e /dev/paxlog && ! -e /dev/paxlog-x ]]
}

init_defaults_to_a_private_file()
{
	local file=/var/lib/paxlog/default.img

	mkdir -p /etc/tmpfiles.d
	prints "up on $file, as guest at 127.0.0.1:7700" paxlog init --size 16M
	assert_equal "600 16777216 32768" "$(stat -c '%a %s %b' "$file")"
	echo kept >/dev/paxlog
	prints ^unchanged paxlog init --size 16M
	refuses 1 "in use" at other init "$file" --address 127.0.0.1:7799 --force
	paxlog down
	wait_for 10 no_loop_devices
	prints "with the entries that it had" paxlog init --size 16M
	assert_equal kept "$(paxlog read)"
}

writes_fail_while_down()
{
	paxlog down
	prints ^unchanged paxlog down
	wait_for 20 rmmod paxlog
	assert_fails 1 "No such device" bash -c 'echo lost >/dev/paxlog'
	refuses 1 "is down; start it with 'paxlog up'" paxlog append lost
	grep -qx 'c! /dev/paxlog 0600 - - - 10:255' /etc/tmpfiles.d/paxlog-default.conf
	paxlog up
	prints ^unchanged paxlog up
	assert_equal "600 character special file" "$(stat -c '%a %F' /dev/paxlog)"
	assert_equal kept "$(paxlog read)"
}

no_write_slips_past_a_restart()
{
	local writer

	while [[ ! -e stop ]]; do
		! echo racing 2>/dev/null >/dev/paxlog || echo racing
	done >acknowledged &
	writer=$!
	wait_for 10 test -s acknowledged
	paxlog down
	paxlog up
	touch stop
	wait "$writer"
	[[ -c /dev/paxlog ]]
	(($(paxlog read --from 2 | wc -l) >= $(wc -l <acknowledged)))
}

up_mends_a_replaced_node()
{
	rm /dev/paxlog
	echo stray >/dev/paxlog
	refuses 1 "does not lead to the log" paxlog status --check
	paxlog up
	paxlog status --check
}

force_restarts_only_a_forgotten_log()
{
	paxlog down
	paxlog init --force
	assert_equal kept "$(paxlog read --count 1)"
	paxlog down --forget
	[[ ! -e /dev/paxlog && ! -e /etc/paxlog/default.conf ]]
	[[ ! -e /etc/tmpfiles.d/paxlog-default.conf ]]
	paxlog init --force --election RAFT
	prints '"election":"raft".*"last":0,' paxlog status --json
	paxlog down --forget
}

other_data_needs_force()
{
	echo "my notes" >notes
	refuses 1 "holds other data" paxlog init notes
	assert_equal "my notes" "$(<notes)"
	mkfs.ext4 -qF /dev/vda 8M
	refuses 1 "holds the signature of ext4" "${INIT_A[@]}"
	mount /dev/vda /mnt
	refuses 1 "in use" "${INIT_A[@]}" --force
	umount /mnt
	refuses 1 "has only 1.0 GiB" paxlog init /dev/vdb --size 2G
	"${INIT_A[@]}" --force
	prints ^unchanged "${INIT_A[@]}" --force
}

init_refuses_to_change_a_log()
{
	refuses 1 "its node is a, not z" at a init /dev/vda --node z --force
	refuses 1 "already up on /dev/vda" at a init /dev/vdb
	refuses 1 "in use" at b init /dev/vda --force
	refuses 1 "127.0.0.1:7701" at b init busy.img --size 16M --address 127.0.0.1:7701
	[[ ! -e busy.img ]]
	at a down
	refuses 1 "holds a log, and its election is paxos" "${INIT_A[@]}" --election raft
	refuses 1 "is kept on /dev/vda" at a init
}

interrupted_init_resumes()
{
	rm /etc/paxlog/a.conf
	"${INIT_A[@]}"
	at a append first
	rm /etc/paxlog/a.conf
	"${INIT_A[@]}"
	grep -qx device=/dev/vda /etc/paxlog/a.conf
	assert_equal first "$(at a read)"
}

killed_init_resumes()
{
	local init=(paxlog -L k init k.img --size 64M --address 127.0.0.1:7711) stage pid

	for stage in k.img /sys/class/misc/paxlog-k; do
		"${init[@]}" &
		pid=$!
		until [[ -e $stage ]]; do
			kill -0 "$pid" || [[ -e $stage ]]
		done
		kill -KILL "$pid" || true
		wait "$pid" || true
	done
	"${init[@]}"
	assert_equal 1 "$(at k append first)"
	at k down --forget
}

mangled_tokens_change_nothing()
{
	local token other=a

	refuses 1 "advertises loopback.*peer set a" at a peer add b 10.0.0.2
	at a peer add b localhost:7702 >b.token
	token=$(<b.token)
	[[ $token =~ ^paxlog1[a-z2-7]+$ ]]
	[[ ${token:40:1} != a ]] || other=b
	refuses 1 mangled at b join <<<"${token:0:40}$other${token:41}"
	refuses 1 mangled at b join <<<"${token:0:-8}"
	refuses 1 mangled at b join <<<"$token$token"
	refuses 1 "later release" at b join <<<"paxlog2${token:7}"
	refuses 1 "not a token" at b join <<<"hello"
	refuses 1 "no token" at b join b.img </dev/null
	[[ ! -e b.img && ! -e /var/lib/paxlog/b.img && ! -e /etc/paxlog/b.conf ]]
}

pasted_token_joins()
{
	{
		printf '\xef\xbb\xbf'
		tr '[:lower:]' '[:upper:]' <b.token | fold -w 50 | sed 's/^/  /; s/$/\r/'
	} >pasted
	at b join b.img --size 32M <pasted
	prints '"role":"follower"' at b status --json
	assert_equal first "$(at b read)"
}

join_can_be_repeated()
{
	prints ^unchanged at b join b.img --size 32M <b.token
	at a peer add b localhost:7702 | prints ^unchanged at b join b.img --size 32M
	at b down
	at b join b.img --size 32M --force <b.token
	assert_equal first "$(at b read)"
}

# Swap, btrfs and, beyond the part that the log uses, RAID.
plant_signatures()
{
	mkswap -q "$1" 1024
	printf _BHRfS_M | dd of="$1" bs=1 seek=$((0x10040)) conv=notrunc,fsync status=none
	printf '\xfc\x4e\x2b\xa9' |
		dd of="$1" bs=1 seek=$((0x3fff0000)) conv=notrunc,fsync status=none
}

used_token_changes_nothing()
{
	local before

	plant_signatures /dev/vdc
	before=$(head_sum /dev/vdc)
	at a peer add c 127.0.0.1:7703 >c.token
	date -s '+30 days'
	refuses 1 "token for c expired" at a status --check
	refuses 1 "has expired" at c join /dev/vdc --size 32M --force <c.token
	at a peer remove c
	refuses 1 "removed or replaced" at c join /dev/vdc --size 32M --force <c.token
	assert_equal "$before" "$(head_sum /dev/vdc)"

	at a peer add c 127.0.0.1:7703 --learner >c.token
	at c join c.img --size 32M <c.token
	at c down --forget
	refuses 1 "has been used" at c join --size 32M <c.token
	[[ ! -e /var/lib/paxlog/c.img && ! -e /etc/paxlog/c.conf && ! -e /dev/paxlog-c ]]
}

forced_join_wipes_every_signature()
{
	at a peer replace c >c.token
	refuses 1 "holds the signature" at c join /dev/vdc --size 32M <c.token
	prints linux_raid_member wipefs /dev/vdc
	at c join /dev/vdc --size 32M --force <c.token
	prints "^0 blocks repaired, 0 damaged" at c verify
	at c down
	assert_equal "" "$(wipefs /dev/vdc)"
}

renamed_disks_are_found()
{
	paxlog down --all
	sed -i s/vda/vdc/ /etc/paxlog/a.conf
	sed -i 's/vdc/vdq/; s/$/\r/' /etc/paxlog/c.conf
	printf 'device=/dev/vde\nid=1\n' >/etc/paxlog/lost.conf
	refuses 1 "cannot find log 'lost' on /dev/vde" paxlog up --all
	assert_fails 1 "No such device" bash -c 'echo lost >/dev/paxlog-lost'
	rm /etc/paxlog/lost.conf
	prints '"node":"a".*"device":"/dev/vda"' at a status --json
	assert_equal first "$(at c read)"
}

inspect_needs_no_module()
{
	prints '"node":"b".*"first":1,"last":1,.*"name":"c","address":"127.0.0.1:7703","role":"learner"' \
		paxlog inspect b.img --json
	prints $'\nentries +1 to 1,.*\ndamage +none$' paxlog inspect /dev/vda
	refuses 1 "holds no paxlog" paxlog inspect notes
	printf rot | dd of=b.img bs=1 seek=100 conv=notrunc status=none
	refuses 1 "is damaged .superblocks: 1" paxlog inspect b.img
	[[ ! -d /sys/module/paxlog ]]
}

check "usage errors exit 2 and name the bad value" usage_errors_name_the_value
check "the manual has every verb" manual_has_every_verb
check "a log that does not exist is explained" missing_log_is_explained
check "init defaults to a private file, and can be repeated" init_defaults_to_a_private_file
check "writes fail while the log is down and the module is gone" writes_fail_while_down
check "no write slips past the guard during a restart" no_write_slips_past_a_restart
check "up mends a device node that was replaced" up_mends_a_replaced_node
check "--force restarts only a log that was forgotten" force_restarts_only_a_forgotten_log
check "other data needs --force, and a mounted disk is refused" other_data_needs_force
check "init refuses to change a log" init_refuses_to_change_a_log
check "an init that was interrupted before registering resumes" interrupted_init_resumes
check "an init that was killed while allocating or formatting resumes" killed_init_resumes
check "mangled tokens change nothing" mangled_tokens_change_nothing
check "a pasted token joins" pasted_token_joins
check "join can be repeated" join_can_be_repeated
check "an expired, withdrawn or used token changes nothing" used_token_changes_nothing
check "a forced join wipes every old signature and none of the log" forced_join_wipes_every_signature
check "up --all finds renamed disks, and goes on past a lost one" renamed_disks_are_found
check "the logs go down and the module unloads" unload
check "inspect describes a device and finds damage, with no module" inspect_needs_no_module
finish
