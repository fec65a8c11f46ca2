#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The life of the Debian packages on three machines. tests/install/run starts this."""
import glob
import os
import subprocess

from machines import a, b, boot_three_copies, c, machines, program_builds, quick_start
from harness import Failure, expect, run_steps

APT = "DEBIAN_FRONTEND=noninteractive apt-get -qy"
LOG = "hello\nfrom C\nmeanwhile"


def lintian():
    """lintian finds no error"""
    changes = glob.glob(f"{os.environ['BUILD']}/deb/*.changes")
    result = subprocess.run(["lintian", "--fail-on", "error", *changes], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode or not changes:
        raise Failure(result.stdout)


def install():
    """the packages install, and DKMS compiles the module"""
    a.boot("6.1")
    a.await_boot()
    a.run(f"{APT} install linux-headers-cloud-amd64 ./*.deb && sync", patience_s=7200)
    a.run("dkms status paxlog -k $(uname -r) | grep installed")
    a.run("systemctl is-active paxlog && getent group paxlog")
    a.run("test -x /usr/libexec/paxlog/ctdb_mutex_paxlog_helper && "
          "/usr/sbin/fence_paxlog -o metadata")
    a.run("ls /usr/share/man/man8/{paxlog,fence_paxlog,ctdb_mutex_paxlog_helper}.8.gz")
    a.run("cd /var/lib/dkms/paxlog/kernel-$(uname -r)-*/module && "
          "grep paxlog Module.symvers && test -s paxlog_kernel.h")
    a.run("tar -x -f prebuilt.tar -C / && "
          "dkms install paxlog/$(modinfo -F version paxlog) -k $(basename /lib/modules/6.12.*)")
    a.shut_down()


def boot():
    """three copies of that machine boot"""
    boot_three_copies("6.1")


def upgrade():
    """reinstalling the tools leaves the log up, and the group paxlog can use it"""
    b.run(f"exec 3>/dev/paxlog && {APT} reinstall ./paxlog_*.deb && echo meanwhile >&3")
    expect("660 paxlog", b.run("stat -c '%a %G' /dev/paxlog"))


def reboot():
    """the data survives a reboot into another kernel, and the member returns by itself"""
    expect(LOG, a.run("paxlog read"))
    for machine in a, b, c:
        machine.shut_down()
    a.boot("6.12")
    a.await_boot()
    a.run("uname -r | grep ^6.12")
    expect(LOG, a.run("paxlog read --stale"))
    b.boot("6.1")
    b.await_boot()
    a.run("paxlog wait && echo later >/dev/paxlog")
    expect(f"{LOG}\nlater", b.run("paxlog read"))


def purge():
    """purging stops the logs and leaves their data"""
    b.run("paxlog -L file init --address 127.0.0.1:7701 --size 16M && echo kept >/dev/paxlog-file")
    b.run(f"{APT} purge paxlog paxlog-dkms libpaxlog1 libpaxlog-dev")
    expect("", b.run("find /lib/{modules,systemd} /usr/{bin,libexec,sbin,src} -name '*paxlog*'"))
    b.run("echo lost >/dev/paxlog", status=1)
    # The module is still loaded, so the tools are enough to read the logs again.
    b.run("dpkg -i paxlog_*.deb && paxlog up --all")
    expect(f"{LOG}\nlater", b.run("paxlog read"))
    expect("kept", b.run("paxlog -L file read"))


if __name__ == "__main__":
    run_steps(machines.values(),
              [lintian, install, boot, quick_start, program_builds, upgrade, reboot, purge])
