# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A writer in the background that appends the lines 1, 2, 3, ... and ends at its first error.

writer_loop()
{
	local count

	count=$(</run/writer-count)
	exec 3>"/dev/paxlog-$1"
	until read -r -t 0 -u "$writer_fd"; do
		echo $((++count)) >&3 || return
		read -r -t 0.02 <>/run/writer-pause || true
	done
	read -r -u "$writer_fd"
	echo "$count" >/run/writer-count
}

# writer_start NODE: from 1. The check that starts a writer stops it.
writer_start()
{
	echo 0 >/run/writer-count
	[[ -p /run/writer-stop ]] || mkfifo /run/writer-{stop,pause}
	exec {writer_fd}<>/run/writer-stop
	writer_loop "$1" &
	writer=$!
	trap 'kill "$writer" 2>/dev/null || true' EXIT
}

# writer_stop: fails if a write has. Sets written to the last number.
# shellcheck disable=SC2034
writer_stop()
{
	echo stop >&"$writer_fd"
	wait "$writer" || fail "a write failed" || return
	written=$(</run/writer-count)
}

# writer_move NODE: counts on there.
writer_move()
{
	writer_stop || return
	writer_loop "$1" &
	writer=$!
}
