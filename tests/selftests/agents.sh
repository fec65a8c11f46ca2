#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The interfaces of the fence agent and of CTDB's helper. tests/soak/ha has their real callers.
# The watchdog is softdog, told only to say when it would have reset the guest.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

HELPER=ctdb_mutex_paxlog_helper

# agent LINE...: as Pacemaker calls it.
agent()
{
	printf '%s\n' "$@" | fence_paxlog
}

# helper_start LOG: sets helper, and output to a descriptor, once it holds the lock.
helper_start()
{
	local answer

	exec {output}< <(exec $HELPER -L "$1" ctdb)
	helper=$!
	read -r -n 1 -t 30 -u "$output" answer
	assert_equal 0 "$answer"
}

# CTDB takes the end of the output for the end of the lock.
output_ends()
{
	local status=0

	read -r -t 30 -u "$output" || status=$?
	assert_equal "1 " "$status $REPLY"
}

# helper_answers CHARACTER REGEX ARGUMENT...: its output, and its stderr.
helper_answers()
{
	assert_equal "$1" "$($HELPER "${@:3}" 2>/run/errors)"
	[[ $(</run/errors) =~ $2 ]] || fail "expected /$2/, got '$(</run/errors)'"
}

lock_is_free()
{
	on a lock --nonblock ctdb true
}

agent_needs_no_log_to_describe_itself()
{
	agent action=metadata 'log=<&' 'plug=]]>' >/run/metadata
	fence_paxlog -o metadata | cmp - /run/metadata
	assert_equal "reboot off status list monitor metadata validate-all" \
		"$(xmllint --xpath '//action/@name' /run/metadata | cut -d'"' -f2 | xargs)"
	agent action=validate-all log=absent
}

agent_refuses_bad_input()
{
	assert_fails 1 "bad log name '../a'" agent action=validate-all log=../a
	assert_fails 1 "unsupported action 'on'" agent action=on plug=b
	assert_fails 1 "needs a member's name" agent
	assert_fails 1 "bad option '--force'" fence_paxlog --force
	assert_fails 1 "bad argument 'b'" fence_paxlog -o off b
	assert_fails 1 "log 'absent': it is not up" agent action=off plug=b log=absent
}

agent_reads_input_as_pasted()
{
	cluster_up 2
	assert_equal $'a\nb' "$(agent '# log=c' action=off '' other=1 $' Action= LIST\r' log=a)"
	assert_fails 1 "no member 'x\?y'" agent log=a $'port=x\ey' nodename=b
}

agent_fences_no_unarmed_node()
{
	assert_fails 1 "not armed" agent log=a nodename=b
	assert_fails 1 "b is not armed" agent log=a action=status plug=B
	assert_fails 1 "a is not armed" agent log=a action=monitor
}

helper_holds_until_sigterm()
{
	helper_start a
	helper_answers 1 '^$' -L b ctdb
	kill "$helper"
	output_ends
	wait "$helper"
	wait_for 30 lock_is_free
}

helper_ends_with_its_parent()
{
	local answer parent

	exec {output}< <(
		trap '' TERM
		$HELPER -L a ctdb &
		exec sleep 600 >&-
	)
	parent=$!
	read -r -n 1 -t 30 -u "$output" answer
	assert_equal 0 "$answer"
	kill -KILL $parent
	output_ends
	wait_for 30 lock_is_free
}

helper_reports_errors()
{
	helper_answers 3 "give one lock name"
	helper_answers 3 "bad option '-x'" -x ctdb
	helper_answers 3 "bad lock name" -L a ''
	helper_answers 3 "it is not up" ctdb
}

agent_returns_after_the_reset()
{
	local fencer

	modprobe softdog soft_noboot=1
	on b fence arm
	agent log=b action=monitor
	assert_equal "Status: ON" "$(agent log=a action=status plug=b)"
	helper_start b
	agent log=a action=reboot nodename=elsewhere plug=b &
	fencer=$!
	output_ends
	assert_fails 1 "itself being fenced" agent log=b plug=a
	wait $fencer
	dmesg | grep 'softdog: Triggered'
	assert_fails 2 '^$' agent log=a action=status plug=b
	agent log=a action=off plug=b
	helper_answers 3 "has been fenced" -L b ctdb
	on b fence disarm
}

# b has been fenced, and yet this node cannot know that it has not come back.
agent_confirms_nothing_in_doubt()
{
	on a fence pause
	assert_fails 1 paused agent log=a plug=b
	assert_fails 1 paused agent log=a action=monitor
	on a fence resume
	on a set timeout=500ms
	node_stop b
	assert_fails 1 "no quorum" agent log=a plug=b
	helper_answers 3 "no quorum" -L a ctdb
	assert_equal $'a\nb' "$(agent log=a action=list)"
}

check "the agent describes itself, whatever it is given" agent_needs_no_log_to_describe_itself
check "it refuses bad input with status 1" agent_refuses_bad_input
check "it reads its input as pasted" agent_reads_input_as_pasted
check "it fences no node that is not armed" agent_fences_no_unarmed_node
check "the helper holds its lock until SIGTERM, against another node's" helper_holds_until_sigterm
check "it ends with its parent, even one that ignores SIGTERM" helper_ends_with_its_parent
check "it answers 3 to every error" helper_reports_errors
check "a fence ends the helper, and is reported after the reset" agent_returns_after_the_reset
check "nothing is confirmed while paused or with no quorum" agent_confirms_nothing_in_doubt
check "the nodes go down and the module unloads" cluster_down
finish
