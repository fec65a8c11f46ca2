#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: tests/soak/serve.sh NODE SOCKETS
#
# The guest's side of machines.sh: sets the machine up once, and runs the jobs that the host leaves.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"
# shellcheck source=tests/selftests/lib-writer.sh
. "$(dirname "$0")/../selftests/lib-writer.sh"
# shellcheck source=tests/soak/lib-ha.sh
. "$(dirname "$0")/lib-ha.sh"

# The installed tools, not those of the build.
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin

# There is a link to each other machine. A bridge that does not forward makes one network of them.
set_up()
{
	local link

	echo "$1" >/etc/hostname
	hostname "$1"
	mkdir -p /etc/modules-load.d
	echo i6300esb >/etc/modules-load.d/watchdog.conf
	modprobe i6300esb
	{
		echo link add lan type bridge mcast_snooping 0
		echo "link set lan address 02:00:00:00:00:0$(node_number "$1") addrgenmode none up"
		echo "address add $(node_address "$1")/24 dev lan"
		for link in /sys/class/net/*/device; do
			link=${link%/*}
			echo "link set ${link##*/} master lan addrgenmode none"
			echo "link set ${link##*/} type bridge_slave isolated on"
			echo "link set ${link##*/} up"
		done
	} >/etc/lan
	cat >/etc/systemd/system/lan.service <<-EOT
		[Unit]
		Before=network-online.target
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=ip -batch /etc/lan
		ExecStart=ln -s $2 /share/cable
		ExecStop=rm /share/cable
		ExecStop=ip link delete lan
		[Install]
		WantedBy=network-online.target multi-user.target
	EOT
	systemctl enable --now lan
	sync
}

run_job()
{
	mv /share/job /share/job.running
	(
		set -e -o pipefail
		shopt -s inherit_errexit
		eval "$(</share/job.running)"
	) >/share/job.out 2>/share/job.err
	echo $? >/share/job.ending
	mv /share/job.ending /share/job.status
}

[[ -e /etc/lan ]] || set_up "$@"
cd /share/home || exit
journalctl --boot --follow --lines all --output short-precise _TRANSPORT={journal,syslog,stdout} \
	>>/share/journal.log &
mkfifo /run/never
exec {never}<>/run/never
: >/share/ready
while true; do
	[[ ! -e /share/job ]] || run_job
	read -r -t 0.2 -u "$never"
done
