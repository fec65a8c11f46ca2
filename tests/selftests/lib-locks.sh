# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of locks share. Source it after lib.sh.

lock()
{
	paxlog -L "$1" lock "${@:2}"
}

# hold NODE NAME [OPTION...]: in the background, until it is released. Sets holder.
hold()
{
	rm -f "/run/held-$2" "/run/release-$2"
	paxlog -L "$1" lock "${@:3}" "$2" -c "echo \$PAXLOG_TOKEN >/run/held-$2
		until [ -e /run/release-$2 ]; do /run/busybox sleep 0.2; done" &
	holder=$!
	wait_for 60 test -s "/run/held-$2"
}

# release NAME: fails if the lock was lost meanwhile.
release()
{
	: >"/run/release-$1"
	wait "$holder"
}

# start_hoard NODE PREFIX COUNT [WRAPPER...]: in the background. Sets hoarder.
start_hoard()
{
	: >"/run/hoard-$2"
	"${@:4}" "$(type -p hoard)" "$2" "$3" 3>"/dev/paxlog-$1" >"/run/hoard-$2" &
	hoarder=$!
}

# await_hoard PREFIX: sets taken, took_ms and refusal.
await_hoard()
{
	wait_for 600 test -s "/run/hoard-$1"
	read -r taken took_ms refusal <"/run/hoard-$1"
}

locks_show()
{
	paxlog -L "$1" locks --json | gojq -e "$2" >/dev/null
}

fencing_shows()
{
	paxlog -L "$1" fence status --json | gojq -e "$2" >/dev/null
}

# member_shows NODE MEMBER CONDITION: of its row in fence status.
member_shows()
{
	fencing_shows "$1" ".members[] | select(.name == \"$2\") | $3"
}

# For softdog with soft_noboot=1, which only says when it would have reset the guest.
resets()
{
	dmesg | grep -c 'softdog: Triggered' || true
}
