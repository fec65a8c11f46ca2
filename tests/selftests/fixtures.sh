#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module and the command on what format 1 wrote. tests/format/README.md describes the files.
# shellcheck source=tests/selftests/lib-cli.sh
. "$(dirname "$0")/lib-cli.sh"

FIXTURES=$BUILD/format/1
FORMAT=$BUILD/format/format

# put IMAGE DISK
put()
{
	dd if="$1" of="$2" bs=4M oflag=direct conv=sparse status=none
}

holds_the_contents()
{
	at "$1" read --json | gojq -j '"\(.seq):\(.data)"' >"$1.read"
	at "$1" snapshot load snapshot
	cat "$1.read" snapshot | cmp - "$FIXTURES/contents"
}

images_open_and_append()
{
	local last

	put "$FIXTURES/crashed.img" /dev/vdb
	put "$FIXTURES/witness.img" /dev/vdc
	at w up /dev/vdc
	at b up /dev/vdb
	holds_the_contents b
	last=$(tail -n 1 b.read | cut -d: -f1)
	assert_equal $((last + 1)) "$(at b append new)"
}

backup_restores()
{
	at r restore "$FIXTURES/backup" /dev/vdd --address 127.0.0.1:7710 --size 16M
	holds_the_contents r
	assert_equal "$(at b get | grep -v prefer)" "$(at r get | grep -v prefer)"
}

# The founder's own slot leaves the first of its peers' addresses empty.
founder_is_known_to_have_peers()
{
	put "$FIXTURES/clean.img" /dev/vda
	at a join /dev/vda </dev/null
	assert_equal new "$(at a read | tail -n 1)"
	at a down --forget
}

# The version, the election, and the last setting.
later_backup_is_refused()
{
	local offset

	for offset in 11 15 335; do
		cp "$FIXTURES/backup" later
		printf '\x80' | dd of=later bs=1 seek=$offset conv=notrunc status=none
		refuses 1 "later release" at x restore later /dev/vde --address 127.0.0.1:7711
	done
	cmp -n 1M /dev/vde /dev/zero
}

# As after booting an older release: the log is registered, and its disk has moved on.
later_disk_is_refused()
{
	cp "$FIXTURES/clean.img" later.img
	"$FORMAT" alter later.img 19
	put later.img /dev/vda
	printf 'device=/dev/vda\nid=a1a2a3a4a5a6a7a8\nlater=1\n' >/etc/paxlog/a.conf
	refuses 1 "needs a newer paxlog" at a up
	refuses 1 "needs a newer paxlog" paxlog inspect /dev/vda
	cmp -n 16M later.img /dev/vda
}

# Where format 1 says that a member is retired, which lets a token erase it, this one has other data.
later_disk_is_not_formatted()
{
	"$FORMAT" alter later.img 200
	dd if=later.img of=later.img bs=4K skip=24 count=1 conv=notrunc status=none
	put later.img /dev/vda
	refuses 1 "needs a newer paxlog" at e join /dev/vda <"$FIXTURES/token"
	refuses 1 "needs a newer paxlog" at e init /dev/vda --address 127.0.0.1:7712
	refuses 1 "needs a newer paxlog" at a init /dev/vda --address 127.0.0.1:7712 --force
	cmp -n 16M later.img /dev/vda
	at e init /dev/vda --address 127.0.0.1:7712 --size 16M --force
	assert_equal 1 "$(at e append first)"
}

check "a crashed member and a witness open, hold everything and append" images_open_and_append
check "a founder's clean disk rejoins with no token" founder_is_known_to_have_peers
check "the backup restores entries, numbers, snapshot and settings" backup_restores
check "a later backup is refused, and changes no disk" later_backup_is_refused
check "a later disk is refused untouched, with the reason" later_disk_is_refused
check "init and join erase a later disk only by force" later_disk_is_not_formatted
check "the logs go down and the module unloads" unload
finish
