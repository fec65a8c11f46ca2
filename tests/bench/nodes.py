# SPDX-License-Identifier: GPL-2.0
"""Where a node runs: in this guest, in one of its network namespaces, or on a host over ssh."""

import contextlib
import json
import os
import select
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

NAMES = "abcde"
# A node's port is this plus its number. A cut drops the first two ranges.
PORTS = {"paxlog": 7701, "etcd-peer": 7711, "etcd": 7721, "nats": 7731, "nats-route": 7741,
         "libraft": 7751, "floor": 7761}
CUT_PORTS = "7701-7719"
TABLE = "inet paxlog_bench"
HOOKS = "input", "output"
TIMEOUT_S = 120


class Failure(Exception):
    """Costs one row its figures, and no more."""


class Process:
    """A command on a node. As a context manager, it does not outlive the block."""

    def __init__(self, node, words):
        self.node, self.words = node, [str(word) for word in words]
        self.errors = tempfile.TemporaryFile()
        self.child = subprocess.Popen(node.wrap(self.words), bufsize=0, stdin=subprocess.PIPE,
                                      stdout=subprocess.PIPE, stderr=self.errors)
        self.remote_pid = None
        if node.login:
            self.remote_pid = int(self.line())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def failure(self, what):
        self.kill()
        self.errors.seek(0)
        said = self.errors.read().decode(errors="replace").strip()[-400:]
        return Failure(f"{self.node.name}: {shlex.join(self.words)} {what}: {said}")

    def line(self, timeout_s=TIMEOUT_S):
        if not select.select([self.child.stdout], [], [], timeout_s)[0]:
            raise self.failure(f"said nothing for {timeout_s} s")
        if line := self.child.stdout.readline():
            return line.decode()
        raise self.failure("ended early")

    def finish(self, text="", timeout_s=TIMEOUT_S):
        """Ends its input with the text or bytes, and returns its output."""
        try:
            output = self.child.communicate(os.fsencode(text), timeout_s)[0]
        except subprocess.TimeoutExpired:
            raise self.failure(f"took over {timeout_s} s") from None
        if self.child.returncode:
            raise self.failure(f"exited with {self.child.returncode}")
        return output.decode()

    def kill(self):
        if self.child.poll() is not None:
            return
        with contextlib.suppress(Failure, subprocess.TimeoutExpired):
            if self.remote_pid:
                # ssh ends when the command has, and so has let go of its disk and ports.
                self.node.shell(f"kill -KILL {self.remote_pid}")
                self.child.wait(10)
        self.child.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.child.wait(10)


class Node:
    def __init__(self, number, host, disk, prefix=(), login=None):
        self.number, self.name = number, NAMES[number]
        self.host, self.disk, self.prefix, self.login = host, disk, list(prefix), login
        self.directory = f"/run/bench/{self.name}"

    def wrap(self, words):
        if not self.login:
            return self.prefix + words
        path = f"{self.directory}/bin:$PATH:/usr/sbin:/sbin"
        return self.prefix + [self.login, f"echo $$; PATH={path} exec {shlex.join(words)}"]

    def address(self, service):
        return f"{self.host}:{PORTS[service] + self.number}"

    def start(self, *words):
        return Process(self, words)

    def run(self, *words, text="", timeout_s=TIMEOUT_S):
        with self.start(*words) as process:
            return process.finish(text, timeout_s)

    def shell(self, script):
        return self.run("sh", "-ec", script)

    def loadgen(self, *words, timeout_s=TIMEOUT_S):
        return json.loads(self.run("loadgen", *words, timeout_s=timeout_s))

    @contextlib.contextmanager
    def firewall(self):
        """Set up while nothing is sent: adding a hook patches the kernel's send path, and under
        emulation a CPU that is running it can then crash on a stale breakpoint."""
        self.run("nft", "; ".join([f"add table {TABLE}"] + [
            f"add chain {TABLE} {hook} {{ type filter hook {hook} priority 0; }}"
            for hook in HOOKS]))
        try:
            yield
        finally:
            self.run("nft", f"delete table {TABLE}")

    @contextlib.contextmanager
    def cut_off(self):
        """Its peers hear nothing from it, not even a reset, as if it had lost power."""
        self.run("nft", "; ".join(f"add rule {TABLE} {hook} tcp {end} {CUT_PORTS} drop"
                                  for hook in HOOKS for end in ("sport", "dport")))
        try:
            yield
        finally:
            self.run("nft", f"flush table {TABLE}")


class Guest:
    """Nodes share loopback, unless a row has to cut them apart."""

    disposable = True

    def __init__(self):
        self.together = [Node(i, "127.0.0.1", f"/dev/vd{name}") for i, name in enumerate(NAMES)
                         if os.path.exists(f"/dev/vd{name}")]
        self.namespaces = None
        for node in self.together:
            os.makedirs(node.directory, exist_ok=True)
        # Under emulation, code at a fixed address is translated only once.
        Path("/proc/sys/kernel/randomize_va_space").write_text("0")

    def apart(self):
        if not self.namespaces:
            library = os.path.join(os.path.dirname(__file__), "../selftests/lib.sh")
            self.together[0].run("bash", "-ec", '. "$0"; for n in a b c; do node_create $n; done',
                                 library)
            self.namespaces = [
                Node(i, f"10.0.0.{i + 1}", node.disk, ["nsenter", f"--net=/run/netns/{node.name}"])
                for i, node in enumerate(self.together[:3])]
        return self.namespaces

    def close(self):
        pass


class Hosts:
    """A node a machine. Each gets a temporary directory, with the programs that it lacks."""

    disposable = False

    def __init__(self, logins, disks, programs):
        self.sockets = tempfile.TemporaryDirectory()
        ssh = ["ssh", "-oBatchMode=yes", "-oControlMaster=auto", "-oControlPersist=60",
               f"-oControlPath={self.sockets.name}/%C", "--"]
        self.together = [Node(i, login.split("@")[-1], disk, ssh, login)
                         for i, (login, disk) in enumerate(zip(logins, disks))]
        for node in self.together:
            node.run("blockdev", "--getsize64", node.disk)
        for node in self.together:
            node.directory = node.run("mktemp", "-d", "/var/tmp/paxlog-bench-XXXXXX").strip()
            for program in programs:
                node.run("install", "-D", "/dev/stdin", f"{node.directory}/bin/{program}",
                         text=Path(shutil.which(program)).read_bytes())

    def apart(self):
        return self.together

    def close(self):
        for node in self.together:
            node.run("rm", "-r", "--one-file-system", node.directory)
