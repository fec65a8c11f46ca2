# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests that run on the host and give each node a machine: a guest with systemd, a watchdog and
# a root that lasts. A machine that reboots or resets comes back by itself.
#
# Machine a is 10.0.0.1 and so on. It has /dev/vdb for a log, and the folder $DIR/a as /share.
# Each of its boots leaves kernel-N.log there, and adds to journal.log. The caller sets DIR and
# MANUAL, and may add NAME=VALUE to the array environment.

# shellcheck source=tests/vm/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/common.sh"
# shellcheck source=tests/selftests/lib-manual.sh
. "$TOP/tests/selftests/lib-manual.sh"

export BUILD
FOLLOWED=$DIR/followed
# For a boot or a command. Emulated guests on a busy host are slow.
PATIENCE_S=400
machines=() environment=() steps=0

# step DESCRIPTION COMMAND...: one test. Each builds on the last, so a failure ends the script.
step()
{
	step_start=$EPOCHSECONDS
	((steps++)) || echo "TAP version 13"
	(
		set -e
		shopt -s inherit_errexit
		"${@:2}"
	) 3>"$DIR/figures" &>"$DIR/step-$steps.log" &
	if wait $!; then
		echo "ok $steps - $1"
		echo "took $((EPOCHSECONDS - step_start)) s" | cat "$DIR/figures" - | sed 's/^/# /'
		return
	fi
	echo "not ok $steps - $1"
	tail -n 40 "$DIR/step-$steps.log" | sed 's/^/# /'
	echo "Bail out! The machines' logs are in $DIR"
	exit 1
}

# figure TEXT: shown under the step's result.
figure()
{
	echo "$*" >&3
}

# await COMMAND...: repeats it on the host until it succeeds.
await()
{
	local deadline=$((SECONDS + PATIENCE_S))

	until "$@"; do
		((SECONDS < deadline)) || die "still false after $PATIENCE_S s: $*"
		sleep 0.1
	done
}

# stops NODE: how many times its machine has stopped.
stops()
{
	wc -l <"$DIR/$1/statuses"
}

# has_stopped NODE COUNT
has_stopped()
{
	(($(stops "$1") >= $2))
}

# has_or_stops NODE FILE STOPS
has_or_stops()
{
	[[ -e $DIR/$1/$2 ]] || has_stopped "$1" $(($3 + 1))
}

# at NODE COMMAND: runs it in a shell there that has the selftests' lib.sh and stops at an error.
at()
{
	local dir=$DIR/$1 before

	before=$(stops "$1")
	await has_or_stops "$1" ready "$before"
	rm -f "$dir"/job.*
	echo "$2" >"$dir/job.new"
	mv "$dir/job.new" "$dir/job"
	await has_or_stops "$1" job.status "$before"
	[[ -e $dir/job.status ]] || { say "$1 stopped during: $2" && return 1; }
	cat "$dir/job.out"
	cat "$dir/job.err" >&2
	[[ $(<"$dir/job.status") == 0 ]] || { say "failed on $1: $2" && return 1; }
}

# A reboot may end the shell before it answers. Files such as tokens follow the typist around.
type_at()
{
	local before

	before=$(stops "$1")
	if [[ $2 == reboot ]]; then
		at "$1" reboot || true
		await has_stopped "$1" $((before + 1))
		grep -a 'reboot: Restarting system' "$DIR/$1/kernel-$before.log"
	else
		cp -au "$DIR/home" "$DIR/$1"
		at "$1" "$2"
		cp -au "$DIR/$1/home" "$DIR"
	fi
}

# power NODE: boots it, with the kernel that its file "kernel" names, until "off" exists.
#
# A QEMU that sends to a guest whose network is down spins until that is up. So the others reach
# its sockets through "cable", a link to their folder that the guest makes when it can receive.
power()
{
	local dir=$DIR/$1 options=("${environment[@]/#/--env=}") other status

	ln -s "$dir/cable" "$sockets/$1"
	for other in "${machines[@]}"; do
		[[ $other != "$1" ]] || continue
		options+=(--link "$sockets/$1$other,$sockets/$other/$other$1")
	done
	until [[ -e $dir/off ]]; do
		status=0
		"$VM/run" --no-build --kernel "$(<"$dir/kernel")" --cpus 1 --memory 1G --watchdog \
			--systemd "$dir/root.img" --disk "$dir/log.img" --share "$dir" \
			--timeout 3600 "${options[@]}" tests/soak/serve.sh "$1" "$sockets" \
			&>>"$dir/run.log" || status=$?
		rm -f "$dir"/{ready,cable}
		mv "$dir/kernel.log" "$dir/kernel-$(stops "$1").log"
		echo "$status" >>"$dir/statuses"
		# Anything else is the kernel's report of a bug, a timeout or the runner's failure.
		((status == 125)) || break
	done
}

# machines_start KERNEL "NODE..." [PACKAGE]...
machines_start()
{
	local node

	read -ra machines <<<"$2"
	mkdir -p "$DIR/home"
	"$VM/image" "$DIR/root.img" "${@:3}"
	sockets=$(mktemp -d)
	trap machines_stop EXIT
	for node in "${machines[@]}"; do
		mkdir -p "$DIR/$node/home"
		cp --sparse=always "$DIR/root.img" "$DIR/$node"
		truncate -s 64M "$DIR/$node/log.img"
		echo "$1" >"$DIR/$node/kernel"
		: >"$DIR/$node/statuses"
		power "$node" &
	done
}

machines_stop()
{
	local node

	while [[ $(jobs -r) ]]; do
		for node in "${machines[@]}"; do
			: >"$DIR/$node/off"
			[[ ! -s $DIR/$node/qemu.pid ]] || kill "$(<"$DIR/$node/qemu.pid")" || true
		done
		sleep 0.5
	done
	rm -rf "$sockets" "$DIR"/root.img "$DIR"/?/*.img
}

no_kernel_reported_a_problem()
{
	[[ $(sort -u "$DIR"/?/statuses) == 125 ]]
}

# The last command.
machines_finish()
{
	machines_stop
	step "no kernel reported a problem" no_kernel_reported_a_problem
	echo "1..$steps"
}
