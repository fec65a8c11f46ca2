# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The command knows its own verbs, options, logs, members and settings, so this only asks it.

_paxlog()
{
	# shellcheck disable=SC2034
	local cur prev words cword found

	_init_completion -n =: || return
	if found=$("${words[0]}" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null); then
		[[ ! $found ]] || mapfile -t COMPREPLY <<<"$found"
		[[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace
	else
		_filedir
	fi
}

complete -F _paxlog paxlog
