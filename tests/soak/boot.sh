#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: tests/soak/boot.sh install|renamed|moduleless
#
# Three boots of one machine under systemd. Its logs default, b and c form a cluster.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"

install_and_write()
{
	systemctl enable --now paxlog
	paxlog init /dev/vdb --node a --size 32M
	paxlog peer add b 127.0.0.1:7702 | paxlog -L b join /dev/vdc --size 32M
	paxlog peer add c 127.0.0.1:7703 | paxlog -L c join /dev/vdd --size 32M
	echo before >/dev/paxlog
}

# The shutdown then finds a blocked reader, no quorum, and connections being dialled.
cut_every_link()
{
	mkdir /etc/systemd/system/paxlog.service.d
	# shellcheck disable=SC2016
	printf '%s\n' '[Service]' 'TimeoutStopSec=30' \
		'ExecStopPost=/bin/sh -c "echo $SERVICE_RESULT >/etc/stopped"' \
		>/etc/systemd/system/paxlog.service.d/result.conf
	systemctl daemon-reload
	systemd-run --unit=reader cat /dev/paxlog
	wait_for 60 is_waiting "$(systemctl show --value -p MainPID reader)"
	nft 'table ip cut { chain input { type filter hook input priority 0; drop; }; }'
	wait_for 60 node_shows default '(.quorum or any(.peers[]; .connected)) | not'
}

log_has_returned()
{
	assert_equal systemd "$(</proc/1/comm)"
	systemctl is-active paxlog
	paxlog wait --healthy
	node_shows default '.node == "a" and .device == "/dev/vdd"'
	echo after >/dev/paxlog
	assert_equal $'before\nafter' "$(paxlog -L b read)"
}

group_may_write()
{
	udevadm settle
	assert_equal "660 root paxlog" "$(stat -c '%a %U %G' /dev/paxlog)"
	setpriv --reuid nobody --regid paxlog --clear-groups sh -c 'echo group >/dev/paxlog'
}

# An election would take a minute, or follow the closing of the links.
stop_hands_over()
{
	mv /etc/paxlog/[bc].conf /run
	paxlog set election-timeout=60s
	paxlog transfer a
	systemctl stop paxlog
	node_shows b '.leader == "b" or .leader == "c"'
	assert_fails 1 "No such device" bash -c 'echo x >/dev/paxlog'
}

write_fails_without_the_module()
{
	assert_fails 1 "not found" modprobe paxlog
	systemctl is-failed paxlog
	systemctl is-active paxlog-down
	assert_fails 1 "No such device" bash -c 'echo x >/dev/paxlog'
	[[ -c /dev/paxlog ]]
}

case $1 in
install)
	check "the unit is enabled, and a cluster is made" install_and_write
	check "a reader blocks, and the quorum is lost" cut_every_link
	;;
renamed)
	check "the shutdown was prompt" grep -x success /etc/stopped
	check "the log returns after a reboot that renames its disks" log_has_returned
	check "udev gives the device to the group paxlog" group_may_write
	check "stopping the unit hands leadership over" stop_hands_over
	;;
moduleless)
	check "a write fails when the module is missing" write_fails_without_the_module
	;;
esac
finish
