#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernels: 6.12 6.1
# timeout: 600
# The netlink family, driven from its YAML specification by the kernel's own ynl client.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# A copy that any user can read.
YNL=/run/ynl
LOOPBACK=00000000000000000000ffff7f000001
REMOTE=00000000000000000000ffff0a000002
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
# What ynl runs under.
as=()

ynl_cli()
{
	"${as[@]}" /usr/bin/python3 $YNL/cli.py --spec $YNL/paxlog.yaml --no-schema --output-json "$@"
}

# ynl OPERATION JQ-OBJECT: prints the reply, or the refusal on standard error.
ynl()
{
	local reply

	reply=$(ynl_cli --do "$1" --json "$(jq -nc "$2")") || fail "$reply" || return
	echo "$reply"
}

# address PORT [IP]
address()
{
	echo "address: {ip: \"${2:-$LOOPBACK}\", port: $1}"
}

# status LOG FILTER
status()
{
	ynl get "{log: \"$1\"}" | jq -r "$2"
}

status_holds()
{
	[[ $(status "$@") == true ]]
}

assert_unchanged()
{
	assert_equal true "$(ynl "$@" | jq .unchanged)"
}

# join LOG DEVICE [FILTER]: with the token in /run/token, changed by the jq filter.
join()
{
	ynl up "$(jq -c --arg ip $LOOPBACK --arg log "$1" --arg device "$2" "
		(.address.ip, .seed[].ip) = \$ip | del(.unchanged)
		| . + {\$log, \$device, mode: \"join\", size: 134217728} | ${3:-.}" /run/token)"
}

is_blank()
{
	cmp -n 32M "$1" /dev/zero
}

spec_fits_the_schema()
{
	cp -r "$PAXLOG_KERNEL_SOURCE"/tools/net/ynl $YNL
	cp uapi/paxlog.yaml $YNL
	chmod -R a+rX $YNL
	modprobe paxlog
	assert_equal '[]' "$(/usr/bin/python3 $YNL/cli.py --spec $YNL/paxlog.yaml --output-json \
		--schema "$PAXLOG_KERNEL_SOURCE"/Documentation/netlink/genetlink.yaml --dump get)"
}

# The compiler checks each number and name of the specification against the header.
spec_matches_the_header()
{
	/usr/bin/python3 - >/run/spec.c <<-'EOT'
		import yaml
		spec = yaml.safe_load(open("uapi/paxlog.yaml"))
		def same(name, value):
		    name = "PAXLOG_" + name.upper().replace("-", "_")
		    print(f'_Static_assert({name} == {value}, "{name}");')
		def numbered(prefix, items):
		    for value, item in enumerate(items, 1):
		        same(prefix + item["name"], value)
		    same(prefix + "max", len(items))
		for enum in spec["definitions"]:
		    for value, entry in enumerate(enum["entries"]):
		        same(f"{enum['name']}-{entry}", value)
		for index, group in enumerate(spec["attribute-sets"]):
		    numbered(f"a-{group['name']}-" if index else "a-", group["attributes"])
		numbered("cmd-", spec["operations"]["list"])
	EOT
	gcc -fsyntax-only -include uapi/paxlog_netlink.h /run/spec.c
}

init_makes_a_working_log()
{
	local request

	request="{log: \"a\", mode: \"init\", device: \"/dev/vda\", size: 134217728, name: \"a\",
		  election: \"raft\", $(address 7701)}"
	ip link set dev lo up
	assert_equal null "$(ynl up "$request" | jq .unchanged)"
	echo hello >/dev/paxlog-a
	assert_unchanged up "$request"
	assert_equal "running raft leader a /dev/vda 1 7701" "$(status a '[.phase, .election,
		.self.standing, .leader, .device, .last, .self.address.port] | join(" ")')"
}

refusals_name_their_cause()
{
	local init='log: "x", mode: "init", name: "x"' spare='device: "/dev/vdd"'

	assert_fails 1 "a log's name is" ynl get '{log: "../x"}'
	assert_fails 1 'the log is not up' ynl transfer '{log: "x"}'
	assert_fails 1 'not a block device' ynl up '{log: "x", device: "/dev/null"}'
	assert_fails 1 'in use' ynl up '{log: "x", device: "/dev/vda"}'
	assert_fails 1 'holds no paxlog' ynl up "{log: \"x\", $spare}"
	assert_fails 1 'up on another device' ynl up "{log: \"a\", $spare}"
	assert_fails 1 'more than the device has' ynl up "{$init, $spare, size: 2e9, $(address 7709)}"
	assert_fails 1 'Address already in use.*7701' ynl up "{$init, $spare, $(address 7701)}"
	assert_fails 1 'on loopback' ynl peer-add "{log: \"a\", name: \"b\", $(address 7700 $REMOTE)}"
	assert_fails 1 'exactly one' ynl set '{log: "a", settings: {}}'
	blockdev --setro /dev/vdd
	assert_fails 1 'read-only' ynl up "{$init, $spare, $(address 7709)}"
	blockdev --setrw /dev/vdd
	is_blank /dev/vdd
	[[ ! -e /dev/paxlog-x ]]
}

token_is_checked_before_formatting()
{
	ynl peer-add "{log: \"a\", name: \"b\", duty: \"learner\", $(address 7702)}" >/run/token
	assert_fails 1 'did not answer.*key' join b /dev/vdb '.key = "00" * 32 | ."timeout-ms" = 2000'
	is_blank /dev/vdb
	join b /dev/vdb
	wait_for 60 status_holds b '.self.standing == "learner" and .last == 1'
	assert_fails 1 'has been used' join c /dev/vdc '.address.port = 7703'
	is_blank /dev/vdc
}

cluster_is_managed()
{
	ynl peer-promote '{log: "b", name: "b"}'
	wait_for 60 status_holds a '.peer[0].voter and (.changing | not)'
	ynl transfer '{log: "a", name: "b"}'
	wait_for 60 status_holds a '.leader == "b"'
	ynl set '{log: "a", settings: {"timeout-ms": 20000}}'
	assert_unchanged set '{log: "a", settings: {"timeout-ms": 20000}}'
	ynl peer-set "{log: \"a\", name: \"a\", $(address 7711)}"
	wait_for 60 status_holds b '.peer[0].address.port == 7711 and .settings."timeout-ms" == 20000'
	assert_equal 0 "$(ynl verify '{log: "a"}' | jq .damaged)"
	ynl peer-add "{log: \"a\", name: \"c\", $(address 7703)}" >/run/token
	ynl peer-replace '{log: "a", name: "c"}' | jq -e --slurpfile old /run/token \
		'.key == $old[0].key and .serial != $old[0].serial'
	ynl peer-remove '{log: "a", name: "c"}'
	assert_equal "a b" "$(ynl_cli --dump get | jq -r 'map(.log) | sort | join(" ")')"
}

changes_reach_other_namespaces_without_the_key()
{
	local monitor

	unshare --net "${NOBODY[@]}" /usr/bin/python3 -B - >/run/events <<-EOT &
		import json, sys
		sys.path.insert(0, "$YNL")
		from lib import YnlFamily
		family = YnlFamily("$YNL/paxlog.yaml", "")
		family.ntf_subscribe("monitor")
		print(flush=True)
		while not any(e["msg"]["phase"] == "down" for e in family.async_msg_queue):
		    family.sock.recv(1, 2)  # MSG_PEEK: waits for a message
		    family.check_ntf()
		print(json.dumps(family.async_msg_queue))
	EOT
	monitor=$!
	wait_for 60 test -s /run/events
	ynl down '{log: "b"}'
	wait $monitor
	jq -e 'any(.msg.leader == "a") and last.msg.log == "b" and all(.msg.key == null)' /run/events
	assert_unchanged down '{log: "b"}'
	ynl up '{log: "b", device: "/dev/vdb"}'
}

# changes_nothing COMMAND...: whoever COMMAND makes of root may look, and no more.
changes_nothing()
{
	local summary='[.self.address, (.peer | map(.name)), .settings]' before operation
	local request="{log: \"a\", name: \"z\", $(address 7720), device: \"/dev/vdd\", mode: \"init\",
			settings: {\"timeout-ms\": 1234}}"

	before=$(status a "$summary")
	as=("$@")
	for operation in up down peer-{add,remove,replace,promote,set} set transfer verify; do
		assert_fails 1 'not permitted.*CAP_SYS_ADMIN' ynl "$operation" "$request"
	done
	ynl_cli --dump get >/run/seen
	jq -e 'length == 2' /run/seen
	assert_equal 0 "$(grep -cF "$(jq -r .key /run/token)" /run/seen)"
	assert_equal "$before" "$(status a "$summary")"
}

unloading_takes_idle_logs_down()
{
	exec 3</dev/paxlog-a
	assert_fails 1 'in use' rmmod paxlog
	exec 3<&-
	wait_for 20 rmmod paxlog
	[[ ! -e /dev/paxlog-a && ! $(ss -Hltn) ]]
	ynl up '{log: "a", device: "/dev/vda"}'
	assert_equal hello "$(head -n1 /dev/paxlog-a)"
	wait_for 20 rmmod paxlog
}

check "the specification fits the kernel's schema" spec_fits_the_schema
check "the specification matches the header" spec_matches_the_header
check "init makes a working log, and can be repeated" init_makes_a_working_log
check "refusals name their cause, and leave the disk alone" refusals_name_their_cause
check "a token is checked before the disk is formatted" token_is_checked_before_formatting
check "members, settings and leadership can be changed" cluster_is_managed
check "changes are announced in every namespace, without the key" \
	changes_reach_other_namespaces_without_the_key
check "an unprivileged user can change nothing" changes_nothing "${NOBODY[@]}"
check "root in a user namespace can change nothing" \
	changes_nothing unshare --user --map-root-user --net
check "CAP_NET_ADMIN is not enough" changes_nothing setpriv --bounding-set -sys_admin
check "rmmod takes idle logs down, and the family's name loads the module" \
	unloading_takes_idle_logs_down
finish
