#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What make install left on three machines, with the clone gone. tests/install/run starts this."""
from machines import a, boot_three_copies, machines, program_builds, quick_start
from harness import expect, run_steps


def boot():
    """three machines boot with the command and the module installed"""
    boot_three_copies("6.12")
    expect("/usr/local/bin/paxlog", a.run("command -v paxlog"))
    a.run("test -s /usr/local/lib/paxlog/$(uname -r)/Module.symvers")


def reboot():
    """once the unit is enabled, the log returns after a reboot"""
    a.run("systemd-sysusers && systemctl enable --now paxlog")
    a.shut_down()
    a.boot("6.12")
    a.await_boot()
    a.run("paxlog wait --healthy")
    expect("hello\nfrom C", a.run("paxlog read"))


run_steps(machines.values(), [boot, quick_start, program_builds, reboot])
