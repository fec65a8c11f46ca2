# SPDX-License-Identifier: GPL-2.0
"""Debian machines under systemd, and the README's quick start typed into them."""
import glob
import re
import subprocess

from harness import NODES, TOP, Failure, Machine, expect

# Any warning ends QEMU, which the test notices.
KERNEL_ARGUMENTS = ("root=/dev/vda rw console=ttyS0 loglevel=4 panic=-1 panic_on_warn=1 oops=panic "
                    "no_timer_check cryptomgr.notests mitigations=off norandmaps no5lvl "
                    "net.ifnames=0")


class Debian(Machine):
    """Its system is on /dev/vda, and /dev/vdb is empty."""

    def __init__(self, node):
        super().__init__(node, 128 << 20)

    def _devices(self, port_fd):
        yield from ("-drive", f"file={self.node}.root,format=raw,if=none,id=root,cache=unsafe",
                    "-device", "virtio-blk-pci,drive=root")
        yield from super()._devices(port_fd)

    def boot(self, version):
        kernel, = glob.glob(f"vmlinuz-{version}.*")
        links = ("ip link set eth0 arp off up && ip link set eth1 arp off up && "
                 + self.network_commands())
        self.start(kernel, kernel.replace("vmlinuz", "initrd.img"),
                   f'{KERNEL_ARGUMENTS} systemd.hostname={self.node} '
                   f'"systemd.setenv=LINKS={links}"', "-m", "1G")

    def run(self, command, status=0, **options):
        got, output = self.ask(command, **options)
        if got != status:
            raise Failure(f"{self.node}# {command}\n{output}\nexit status {got}")
        return output

    def shut_down(self):
        self.send("systemctl poweroff")
        self.process.wait(300)
        self.power_off()


machines = {node: Debian(node) for node in NODES}
a, b, c = machines.values()


def boot_three_copies(version):
    """The machines b and c are copies of a, which is off."""
    for node in "bc":
        subprocess.run(["cp", "--sparse=always", "a.root", f"{node}.root"], check=True)
    for machine in machines.values():
        machine.boot(version)
    for machine in machines.values():
        machine.await_boot()


def first_block(page, language):
    with open(f"{TOP}/{page}") as file:
        return re.search(rf"^```{language}\n(.*?)^```", file.read(), re.M | re.S)[1]


def quick_start():
    """the README's quick start works word for word, and prints what it shows"""
    transcript = first_block("README.md", "console")
    _, *fields = re.split(r"^([abc])# (.*)\n", transcript, flags=re.M)
    for node, command, shown in zip(fields[::3], fields[1::3], fields[2::3]):
        if command.startswith("cat /dev/paxlog"):  # It follows the log until it is stopped.
            output = machines[node].run(f"timeout 5 {command}", status=124)
        else:
            output = machines[node].run(command)
        expect(shown.strip(), output)
        if token := re.search(r"> ((.)\.token)", command):
            machines[token[2]].run(f"echo {machines[node].run(f'cat {token[1]}')} >{token[1]}")
    for machine in machines.values():
        machine.run("paxlog wait --healthy")
        expect("hello", machine.run("paxlog read"))


def program_builds():
    """a program builds against the installed library with pkg-config, and appends"""
    b.run("cc hello.c -o hello $(pkg-config --cflags --libs libpaxlog)")
    b.run("ldd hello | grep libpaxlog.so.1")
    expect("2", b.run("./hello"))
    expect("hello\nfrom C", c.run("paxlog read"))
