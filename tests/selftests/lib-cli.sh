# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the command and the library share. Their nodes are logs on loopback ports.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

TOOLS=$(realpath "$(dirname "$0")/../../userspace-tools")
export TOOLS
cd "$(mktemp -d)" || exit

# at LOG VERB...
at()
{
	paxlog -L "$@"
}

# prints REGEX COMMAND...: COMMAND succeeds, and its output matches.
prints()
{
	local output

	output=$("${@:2}") || fail "${*:2}: status $?" || return
	[[ $output =~ $1 ]] || fail "${*:2}: expected /$1/, got '$output'"
}

# Linux 6.1 has no direct I/O on the guest's root, which is worth a warning and is no error.
without_warning()
{
	"$@" 2>&1 >/dev/null | sed '/allows no direct I\/O/d' >&2
	return "${PIPESTATUS[0]}"
}

# refuses STATUS REGEX COMMAND...: as assert_fails, and the error is one line.
refuses()
{
	assert_fails "$1" "^paxlog: [^"$'\n'"]*$2[^"$'\n'"]*\$" without_warning "${@:3}"
}

# loopback_address NODE
loopback_address()
{
	echo "127.0.0.1:$((7700 + $(node_number "$1")))"
}

# loopback_join NODE MEMBER [OPTION...]: the options go to peer add.
loopback_join()
{
	at "$2" peer add "$1" "$(loopback_address "$1")" "${@:3}" |
		at "$1" join "/dev/vd$1" --size 32M
}

loopback_cluster()
{
	at a init /dev/vda --node a --address "$(loopback_address a)" --size 32M
	loopback_join b a
	loopback_join c b
}

unload()
{
	paxlog down --all --force
	wait_for 20 rmmod paxlog
}
