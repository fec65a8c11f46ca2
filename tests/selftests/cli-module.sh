#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the command says of a module that is missing, refused, or from another release.
# shellcheck source=tests/selftests/lib-cli.sh
. "$(dirname "$0")/lib-cli.sh"

RELEASE=$(uname -r)
MODULES=/lib/modules/$RELEASE
INIT=(paxlog init /dev/vda --size 16M)
strip --strip-debug -o intact.ko "$MODULES/extra/paxlog.ko"

# install_altered SED_SCRIPT
install_altered()
{
	sed "$1" intact.ko >"$MODULES/extra/paxlog.ko"
	if cmp -s intact.ko "$MODULES/extra/paxlog.ko"; then
		fail "$1 changes nothing"
	fi
}

missing_module_is_explained()
{
	mkdir empty
	mount --bind empty "$MODULES"
	refuses 1 "not installed for Linux ${RELEASE/+/.}; .*paxlog-dkms" "${INIT[@]}"
	umount "$MODULES"
	[[ ! -e /dev/paxlog && ! -e /etc/paxlog ]]
}

foreign_module_is_explained()
{
	install_altered 's/ SMP preempt / SMP another /'
	refuses 1 "built for another kernel" "${INIT[@]}"
}

# In struct genl_family the version follows the name.
other_interface_is_refused()
{
	install_altered 's/\(paxlog\x00\{10\}\)\x01\(\x00\{3\}\)/\1c\2/'
	refuses 1 "interface 99\) does not fit this command .*one release" "${INIT[@]}"
	rmmod paxlog
}

other_release_works_and_is_noted()
{
	local version

	version=$(modinfo -F version intact.ko)
	install_altered "s/${version//./\\.}\x00/9${version:1}\x00/g"
	"${INIT[@]}"
	refuses 0 "module is 9${version:1} and this command $version" paxlog status --check
	unload
}

# Neither of these can be undone. Under Secure Boot a kernel does one or both.
signature_is_explained()
{
	cp intact.ko "$MODULES/extra/paxlog.ko"
	mount -t securityfs securityfs /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	refuses 1 "Secure Boot.*mokutil --import" paxlog up
	echo 1 >/sys/module/module/parameters/sig_enforce
	assert_fails 1 "Key was rejected" modprobe paxlog
	refuses 1 "Secure Boot.*mokutil --import" paxlog up
}

check "a missing module is explained, and nothing is registered" missing_module_is_explained
check "a module for another kernel is explained" foreign_module_is_explained
check "a module with another interface is refused" other_interface_is_refused
check "a module of another release works, and status says so" other_release_works_and_is_noted
check "a kernel that wants a signature is explained" signature_is_explained
finish
