# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Types the commands of a page of the manual, as they stand there.
#
# The caller sets MANUAL to the page and FOLLOWED to a scratch file, and defines
# "type_at NODE COMMAND". A console block has lines such as "a,b# COMMAND". Any other block is a
# file, and starts with a comment such as "/etc/example.conf, on a,b".

# Prints every line inside a block after the block's name: its heading and its number under that.
manual_lines()
{
	awk '/^```/ { inside = !inside; number += inside; next }
	     inside { print heading " " number "\t" $0; next }
	     sub(/^#+ /, "") { heading = $0; number = 0 }' "$MANUAL"
}

# type_on NODE,NODE... COMMAND
type_on()
{
	local node

	for node in ${1//,/ }; do
		printf '%(%T)T %s# %.100s\n' -1 "$node" "$2"
		type_at "$node" "$2"
	done
}

# follow_block TEXT
follow_block()
{
	local file='^[^/]* (/[^ ]+), on ([a-z,]+)' line lines path

	if [[ ${1%%$'\n'*} =~ $file ]]; then
		path=${BASH_REMATCH[1]}
		type_on "${BASH_REMATCH[2]}" "mkdir -p ${path%/*} && echo ${1@Q} >$path"
		return
	fi
	mapfile -t lines <<<"$1"
	for line in "${lines[@]}"; do
		[[ $line =~ ^([a-z,]+)#\ (.+) ]] || { echo "bad line '$line'" >&2 && return 1; }
		type_on "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	done
}

# follow HEADING NUMBER...
follow()
{
	local number

	for number in "${@:2}"; do
		follow_block "$(manual_lines | grep "^$1 $number"$'\t' | cut -f2-)"
		echo "$1 $number" >>"$FOLLOWED"
	done
}

blocks_not_followed()
{
	manual_lines | cut -f1 | uniq | grep -vxFf "$FOLLOWED" || true
}
