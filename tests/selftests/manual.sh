#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernels: none
# soak-kernels: 6.12
# Completion, and what the manual says that no other test tries.
# shellcheck source=tests/selftests/lib-cli.sh
. "$(dirname "$0")/lib-cli.sh"

start()
{
	paxlog init /dev/vda --node a --size 16M
	paxlog peer add b 127.0.0.1:7702 --learner | paxlog --log b join /dev/vdb --size 16M
}

# makes SIZES SHELL COMMAND: with its output sent to the device, it appends entries of these sizes.
makes()
{
	local from sizes

	from=$(($(node_status default .last) + 1))
	"$2" -c "$3 >/dev/paxlog"
	sizes=$(paxlog read --from "$from" --json | gojq -j '"\(.size) "')
	[[ $sizes =~ ^$1\ $ ]] || fail "$2 -c '$3' made entries of $sizes"
}

# shellcheck disable=SC2016
programs_split_and_merge()
{
	export long

	printf -v long %10000s ''
	head -c 300000 /dev/zero >file
	makes 4 bash 'echo one'
	makes '4 4' bash "printf 'one\ntwo\n'"
	makes 8 dash "printf 'one\ntwo\n'"
	makes '[0-9]{4}( [0-9]+)+' bash 'echo "$long"'
	makes 6 dash 'seq 3'
	makes '[0-9]+( [0-9]+)+' dash 'cat file'
	makes 300000 dash 'paxlog append <file >/dev/null; :'
}

manual_is_complete()
{
	local word count=0 manual

	manual=$(<"$TOOLS/man/paxlog.8")
	for word in $(grep -oP '^\t\[OPT_\w+\] = \{ "\K[^"]+' "$TOOLS/cli/verbs.c") \
		$(paxlog help lock | grep -oP '^ .*? --\K\S+'); do
		[[ ${manual//\\-/-} == *--$word* ]] || fail "no --$word in paxlog(8)"
		count=$((count + 1))
	done
	paxlog --help | grep -oP '^  \K[a-z]+( [a-z]+)?' >verbs
	while read -r word; do
		grep -qP "^\.B[RI]? \"?$word\b" <<<"$manual" || fail "no $word in paxlog(8)"
		count=$((count + 1))
	done <verbs
	manual=$(<"$TOOLS/man/paxlog.4")
	grep -oP '^#define \KPAXLOG_IOC_\w+(?= _IO)' "$TOOLS/../uapi/paxlog.h" >ioctls
	while read -r word; do
		[[ $manual == *$word* ]] || fail "no $word in paxlog(4)"
		count=$((count + 1))
	done <ioctls
	((count > 85))
}

# completes LINE CANDIDATES: as a tab at the end of LINE would.
# shellcheck disable=SC2034
completes()
{
	local COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS COMP_CWORD COMPREPLY=()

	read -ra COMP_WORDS <<<"${1//=/ = }"
	[[ $1 != *' ' ]] || COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_paxlog 2>/dev/null || true
	assert_equal "$2" "${COMPREPLY[*]}"
}

# shellcheck source=/dev/null
bash_completes()
{
	. /usr/share/bash-completion/bash_completion || true
	. "$TOOLS/completion/paxlog.bash"
	completes 'paxlog re' 'read restore recover'
	completes 'paxlog -L b peer re' 'remove replace'
	completes 'paxlog read --f' '--from --follow'
	completes 'paxlog init --election ' 'paxos raft'
	completes 'paxlog init --election=r' raft
	completes 'paxlog -L ' 'b default'
	completes 'paxlog --log=b transfer --timeout 1s ' 'b a'
	completes 'paxlog peer remove a ' ''
	completes 'paxlog peer add ' ''
	completes 'paxlog set lease=5s ret' 'retain-size= retain-age='
	completes 'paxlog get hea' heartbeat
	completes 'paxlog inspect /dev/vdb' /dev/vdb
	completes 'paxlog append /dev/vdb' ''
	completes 'paxlog lock --n' '--nonblocking --nb --no-fork'
	completes 'paxlog lock -w 5 --conflict-exit-code 7 --u' --unlock
	completes 'paxlog lock -s name --' --command
	completes 'paxlog lock name ls --' ''
}

rarer_options_work()
{
	local last

	assert_equal "paxlog $(</sys/module/paxlog/version)" "$(paxlog --version)"
	assert_equal $'a\nb' "$(paxlog peer list --json | gojq -r '.[].name')"
	paxlog set preferred-leader=a
	last=$(paxlog append --producer new --seq 1 --since 1 first)
	assert_equal "$last" "$(paxlog append --producer new --seq 1 --since 1 first)"
	echo state | paxlog snapshot save "$last" -
	at b read --count 1
	at b monitor --json >events &
	wait_for 10 grep -q '"role":"learner"' events
	kill $!
	refuses 1 "log 'default' cannot spare a" paxlog down --check --all
	refuses 2 "changes nothing" paxlog down --check --disarm
}

colour_is_for_terminals()
{
	prints $'\e\\[' script -qec paxlog /dev/null
	[[ $(NO_COLOR=1 script -qec paxlog /dev/null) != *$'\e'* ]]
}

stale_needs_no_quorum()
{
	paxlog down --force
	assert_equal a "$(at b get preferred-leader --stale)"
	at b snapshot load state --stale
	assert_equal state "$(<state)"
	assert_equal '[]' "$(at b locks --stale --json)"
	prints '"name":"b"' at b fence status --stale --json
	at b backup b.backup --stale
	[[ -s b.backup ]]
	at b down --force --forget
	prints "drops +a at" at b recover /dev/vdb --dry-run
}

firewall_rule_shuts_strangers_out()
{
	local rule

	rule=$(grep '^nft ' "$TOOLS/../docs/security.md")
	paxlog up
	: <>/dev/tcp/127.0.0.1/7700
	nft 'add table inet filter; add chain inet filter input { type filter hook input priority 0; }'
	eval "$rule"
	assert_fails 124 '' timeout 0.5 bash -c ': <>/dev/tcp/127.0.0.1/7700'
}

check "a voter and a learner start" start
check "programs split and merge entries as paxlog(4) says" programs_split_and_merge
check "the manual has every option, verb and ioctl" manual_is_complete
check "bash completes verbs, options, logs, members, settings and files" bash_completes
check "the rarer options work" rarer_options_work
check "colour is for terminals, unless NO_COLOR is set" colour_is_for_terminals
check "--stale needs no quorum, and recover takes a device" stale_needs_no_quorum
check "the firewall rule shuts strangers out" firewall_rule_shuts_strangers_out
check "the logs go down and the module unloads" unload
finish
