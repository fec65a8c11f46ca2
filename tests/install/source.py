#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What make install left on three machines, with the clone gone. tests/install/run starts this."""
from machines import a, boot_three_copies, first_block, machines, program_builds, quick_start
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


def user_locks():
    """a user in the group paxlog takes a lock under systemd-run"""
    a.run("useradd -m -G paxlog user")
    a.run("su - user -c 'systemd-run --user --scope paxlog lock mine paxlog locks' | "
          "grep 'mine  *exclusive  *held'")


def module_builds():
    """the example module builds against the installed symbols, as its page says"""
    commands = first_block("docs/kernel-api.md", "sh").splitlines()
    expect("5", a.run("; ".join(commands), patience_s=1800).splitlines()[-1])


run_steps(machines.values(), [boot, quick_start, program_builds, reboot, user_locks, module_builds])
