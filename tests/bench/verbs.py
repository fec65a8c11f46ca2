# SPDX-License-Identifier: GPL-2.0
"""Times every verb of the command, in the course of one cluster's life, on each size of input."""

import shlex
import time

from clusters import Paxlog, patiently
from nodes import Failure

# Lines of 128 B, which make up the log and also the snapshot.
SIZES = {"small": 8, "large": 128 << 10}
QUICK_S = 0.3


class Life:
    def __init__(self, cluster, size):
        self.cluster, self.size = cluster, size
        self.output = ""

    def once(self, node, verb, rest="", text=""):
        command = f"cd {node.directory}; exec paxlog -L {self.cluster.log(node)} {verb} {rest}"
        start = time.monotonic()
        self.output = node.run("sh", "-ec", command, text=text)
        return {"case": verb, "input": self.size, "ms": (time.monotonic() - start) * 1e3}

    def often(self, *arguments):
        """The best of two, unless it is slow: the first run pays for cold caches."""
        first = self.once(*arguments)
        if first["ms"] > QUICK_S * 1e3:
            return first
        return min(first, self.once(*arguments), key=lambda figures: figures["ms"])

    def grow(self):
        a, b, c = self.cluster.nodes
        yield self.often(a, "--version")
        yield self.once(a, "init", f"{format_options(a)} --node a --address {a.address('paxlog')}")
        self.cluster.join(b, self.cluster.admit(b))
        a.shell(f"yes {'x' * 127} | head -n {SIZES[self.size]} >{a.directory}/input")
        yield self.once(a, "append --lines", "<input")
        yield self.once(a, "peer add", f"c {c.address('paxlog')} --learner")
        yield self.once(c, "join", format_options(c), self.output)
        yield self.once(a, "peer promote", "c")

    def use(self):
        a = self.cluster.nodes[0]
        yield self.once(a, "propose", f"{SIZES[self.size] + 1} value")
        yield self.once(a, "append", text="x" * min(128 * SIZES[self.size], 1 << 20))
        for verb in ("read --count 1", "read", "read --json", "status", "status --json", "metrics",
                     "peer list", "get", "wait", "down --check", "locks", "fence status", "verify"):
            yield self.often(a, verb, ">/dev/null")
        yield self.often(a, "lock", "name true")
        yield self.once(a, "backup", "backup")
        yield self.once(a, "snapshot save", f"{SIZES[self.size]} input")
        yield self.often(a, "snapshot load", "input")
        start = time.monotonic()
        with a.start("paxlog", "-L", self.cluster.log(a), "monitor") as monitor:
            monitor.line()
            yield {"case": "monitor", "input": self.size, "ms": (time.monotonic() - start) * 1e3}

    def manage(self, has_softdog):
        a, b, c = self.cluster.nodes
        yield self.once(a, "set", "timeout=20s")
        yield self.once(a, "key rotate")
        yield self.once(a, "transfer")
        yield self.once(a, "fence pause")
        yield self.once(a, "fence resume")
        if has_softdog:
            a.run("modprobe", "softdog", "soft_noboot=1")
            yield self.once(a, "fence arm")
            yield self.once(a, "fence disarm")
        yield self.once(c, "down")
        yield self.often(c, "inspect", shlex.quote(c.disk))
        yield self.once(c, "up")
        self.cluster.await_return(c)
        self.cluster.forget(c)
        yield self.once(a, "peer set", f"c --address {c.host}:7709")
        yield self.once(a, "peer replace", "c")
        yield self.once(a, "peer remove", "c")
        yield self.once(a, "trim", str(SIZES[self.size] // 2))

    def lose(self):
        a, b, _ = self.cluster.nodes

        def cluster_id_without_quorum():
            status = self.cluster.status(a)
            if status["quorum"]:
                raise Failure("one node of two still has a quorum")
            return status["cluster_id"]

        self.cluster.forget(b)
        yield self.once(a, "recover", f"--confirm {patiently(cluster_id_without_quorum)}")
        self.cluster.forget(a)
        yield self.once(a, "restore", f"backup {format_options(a)} --node restored"
                                      f" --address {a.address('paxlog')}")


def format_options(node):
    return f"{shlex.quote(node.disk)} --force --size 1G"


def time_verbs(bench, _):
    bench.stop_cluster()
    for size in SIZES:
        cluster = Paxlog(bench.nodes(3))
        life = Life(cluster, size)
        try:
            yield from life.grow()
            yield from life.use()
            yield from life.manage(bench.place.disposable)
            yield from life.lose()
        finally:
            for node in cluster.nodes:
                cluster.forget(node)
