# SPDX-License-Identifier: GPL-2.0
"""Guests that lose power, and the links between them.

The kernel boots once, and is saved before any log is up. Powering a guest on resumes that image,
which costs a tenth of a boot, and like a boot knows nothing but what is on the guest's disk.
"""
import json
import os
import random
import socket
import subprocess
import time

NODES = "abc"
# Any warning ends QEMU, which the test notices.
KERNEL_ARGUMENTS = ("console=ttyS0 loglevel=4 panic=-1 panic_on_warn=1 oops=panic no_timer_check "
                    "cryptomgr.notests mitigations=off")
PATIENCE_S = 300


class Failure(Exception):
    pass


class Stopped(Failure):
    pass


def address(node):
    return f"10.0.0.{NODES.index(node) + 1}"


def peers(node):
    return NODES.replace(node, "")


def link_heal(source, target):
    """A guest sends to a symbolic link to its peer's socket. Without it, packets are lost."""
    if not os.path.islink(f"{source}-to-{target}"):
        os.symlink(f"{target}-from-{source}", f"{source}-to-{target}")


def link_cut(source, target):
    os.unlink(f"{source}-to-{target}")


class Guest:
    """Its files are in the working directory. It is on while it has a process."""

    def __init__(self, node, disk_bytes, options):
        self.node = node
        self.options = options
        self.process = None
        with open(f"{node}.disk", "wb") as disk:
            disk.truncate(disk_bytes)

    def _devices(self, port_fd):
        yield from ("-drive", f"file={self.node}.disk,format=raw,if=none,id=disk",
                    "-device", "virtio-blk-pci,drive=disk",
                    "-chardev", f"file,id=log,path={self.node}.log,append=on",
                    "-serial", "chardev:log",
                    "-chardev", f"socket,id=agent,fd={port_fd}",
                    "-device", "virtio-serial-pci,max_ports=2",
                    "-device", "virtserialport,chardev=agent,name=agent")
        for peer in peers(self.node):
            yield from ("-netdev", f"dgram,id={peer},"
                        f"local.type=unix,local.path={self.node}-from-{peer},"
                        f"remote.type=unix,remote.path={self.node}-to-{peer}",
                        "-device", f"virtio-net-pci,netdev={peer},mac=02:00:00:00:00:01,romfile=")

    def _spawn(self, *options, fds=()):
        self.port, port = socket.socketpair()
        self.monitor, monitor = socket.socketpair()
        self.monitor.settimeout(PATIENCE_S)
        self.replies = None
        self.unread = b""
        with port, monitor:
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-nodefaults",
                 "-no-user-config", "-no-reboot", "-display", "none", "-m", "256M",
                 "-machine", "q35,sata=off,smbus=off",
                 "-chardev", f"socket,id=qmp,fd={monitor.fileno()}", "-mon", "qmp,mode=control",
                 *self._devices(port.fileno()), *self.options, *options],
                stdin=subprocess.DEVNULL, pass_fds=(port.fileno(), monitor.fileno(), *fds))

    def call(self, command, fds=(), **arguments):
        """A command of QEMU's own."""
        if not self.replies:
            self.replies = self.monitor.makefile()
            self.call("qmp_capabilities")
        request = json.dumps({"execute": command, "arguments": arguments})
        socket.send_fds(self.monitor, [request.encode()], fds)
        for reply in map(json.loads, self.replies):
            if "error" in reply:
                break
            if "return" in reply:
                return reply["return"]
        raise Failure(f"QEMU failed at {request}")

    def save_image(self):
        self._spawn("-kernel", "vmlinuz", "-initrd", "initramfs", "-append", KERNEL_ARGUMENTS)
        self.port.settimeout(PATIENCE_S)
        while "booted" not in self.receive():
            pass
        with open("image", "wb") as image:
            self.call("getfd", [image.fileno()], fdname="image")
            self.call("migrate", uri="fd:image")
            while (status := self.call("query-migrate")["status"]) != "completed":
                if status == "failed":
                    raise Failure("QEMU cannot save the booted guest")
                time.sleep(0.05)
        self.power_off()

    def power_on(self):
        with open("image", "rb") as image:
            self._spawn("-incoming", f"fd:{image.fileno()}", fds=[image.fileno()])
        self.send(f"wake {random.SystemRandom().getrandbits(64)} {int(time.time())}")

    def network_commands(self):
        return " && ".join(f"ip address add {address(self.node)} peer {address(peer)} dev eth{i}"
                           for i, peer in enumerate(peers(self.node)))

    def power_off(self):
        """Returns the lines that the guest had sent and the host had not yet read."""
        self.process.kill()
        self.process.wait()
        self.process = None
        self.replies = None
        with self.port, self.monitor:
            try:
                while data := self.port.recv(1 << 16):
                    self.unread += data
            except ConnectionResetError:
                pass  # It died with commands unread. This comes after all that it sent.
        return self._take_lines()

    def fileno(self):
        return self.port.fileno()

    def send(self, command):
        self.port.sendall(f"{command}\n".encode())

    def receive(self):
        data = self.port.recv(1 << 16)
        if not data:
            raise Stopped(f"guest {self.node} stopped by itself")
        self.unread += data
        return self._take_lines()

    def _take_lines(self):
        *lines, self.unread = self.unread.split(b"\n")
        return [line.decode() for line in lines]
