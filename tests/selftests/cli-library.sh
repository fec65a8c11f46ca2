#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The installed library, and the examples.
# shellcheck source=tests/selftests/lib-cli.sh
. "$(dirname "$0")/lib-cli.sh"

PREFIX=/opt/paxlog
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig

installed_library_is_complete()
{
	local name names

	# The host has built it all.
	make -sr -C "$TOOLS" -o all O="$(dirname "$(command -v paxlog)")" DESTDIR=/ \
		PREFIX="$PREFIX" install
	names=$(grep -oP '^\w+ \Kpaxlog_\w+(?=\()' "$PREFIX/include/paxlog/libpaxlog.h" | sort)
	assert_equal "$names" "$(nm -D --defined-only "$PREFIX/lib/libpaxlog.so" |
		sed -n 's/.* T \(.*\)@@LIBPAXLOG_1$/\1/p' | sort)"
	for name in $names; do
		[[ -s $PREFIX/share/man/man3/$name.3 ]] || fail "$name has no manual page"
	done
}

program_builds_with_pkg_config()
{
	local flags

	read -ra flags < <(pkg-config --cflags --libs libpaxlog)
	cc -D_GNU_SOURCE -c "$TOOLS/examples/kv/kv.c" "${flags[@]}"
	cc -o kv-shared kv.o "${flags[@]}"
	cc -o kv-static kv.o -Wl,-Bstatic "${flags[@]}" -Wl,-Bdynamic
	assert_equal ok "$(LD_LIBRARY_PATH=$PREFIX/lib ./kv-shared a <<<"put linked yes")"
	assert_fails 127 libpaxlog.so.1 ./kv-shared a
	assert_equal "value yes" "$(./kv-static b <<<"get linked")"
}

# kv NODE COMMAND...: the answers, on one line.
kv()
{
	printf '%s\n' "${@:2}" | paxlog-kv "$1" "${TIMEOUT_MS:-0}" | paste -sd,
}

store_answers_each_line()
{
	assert_equal "missing,ok,mismatch,ok,value 2" \
		"$(kv a "get k" "put k 1" "cas k 0 2" $' CAS k 1 2\r' "get k")"
	prints "^value 2,fail usage.*,ok,missing,mismatch$" \
		kv b "get k" "put k" "del k" "get k" "cas k 2 3"
}

one_racing_cas_wins()
{
	local node

	seq -f "put race%g free" 20 | paxlog-kv a
	for node in a b c; do
		seq -f "cas race%g free $node" 20 | paxlog-kv "$node" >"answers-$node" &
	done
	wait
	paste answers-{a,b,c} | sed -E 's/^ok\tmismatch\tmismatch$/value a/
		s/^mismatch\tok\tmismatch$/value b/; s/^mismatch\tmismatch\tok$/value c/' >winners
	assert_equal "$(<winners)" "$(seq -f "get race%g" 20 | paxlog-kv c)"
}

store_resumes_from_its_snapshot()
{
	local answer

	coproc paxlog-kv c
	echo "get linked" >&"${COPROC[1]}"
	read -r answer <&"${COPROC[0]}"
	assert_equal "ok,ok,ok" "$(kv a "put early 1" snapshot "put late 2")"
	assert_equal "put late 2" "$(at c read)"
	assert_equal "value 1,value 2,value yes" "$(kv b "get early" "get late" "get linked")"

	echo "get early" >&"${COPROC[1]}"
	read -r answer <&"${COPROC[0]}"
	assert_equal "value 1" "$answer"
}

python_needs_no_binding()
{
	local tally=$TOOLS/examples/python/tally.py

	at a trim $(($(at a append end) + 1)) --force
	echo '{"vote": "tea"}' >/dev/paxlog-c
	assert_equal $'coffee 1\ntea 2' "$(/usr/bin/python3 "$tally" /dev/paxlog-b tea coffee)"
}

# A leader takes an entry until it notices that it is alone, which a long timeout puts off.
store_tells_unknown_from_failed()
{
	at a transfer a
	at a set election-timeout=30s
	at b down --force
	at c down --force
	TIMEOUT_MS=200 prints "^unknown,fail No route to host$" kv a "put k 1" "get k"
}

check "three nodes form a cluster" loopback_cluster
check "each function is installed, versioned and documented" installed_library_is_complete
check "a program builds with pkg-config, shared and static" program_builds_with_pkg_config
check "the key-value store answers each line" store_answers_each_line
check "one of the nodes that race a cas wins" one_racing_cas_wins
check "new and overtaken copies of the store resume from its snapshot" \
	store_resumes_from_its_snapshot
check "plain Python uses the device" python_needs_no_binding
check "the store tells an unknown outcome from a failure" store_tells_unknown_from_failed
check "the logs go down and the module unloads" unload
finish
