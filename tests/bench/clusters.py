# SPDX-License-Identifier: GPL-2.0
"""How each system is configured, started, loaded and stopped."""

import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

from nodes import Failure


def on_each(nodes, action):
    with ThreadPoolExecutor(len(nodes)) as pool:
        return list(pool.map(action, nodes))


def patiently(action, limit_s=90):
    """Repeats the action until it succeeds."""
    deadline = time.monotonic() + limit_s
    while True:
        try:
            return action()
        except Failure:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.3)


class Cluster:
    # Once it has taken this much, it is replaced: the next load must fit on 1 GiB disks.
    worn_bytes = 100 << 20

    def __init__(self, nodes, faults=False):
        self.nodes, self.faults = list(nodes), faults
        self.written_bytes = 0
        self.undo = contextlib.ExitStack()

    def set_up(self):
        for node in self.nodes if self.faults else []:
            self.undo.enter_context(node.firewall())
        self.start()

    def stop(self):
        self.undo.close()

    def followers(self, leader):
        return [node for node in self.nodes if node is not leader]

    def targets(self, first):
        return [node.address(self.name) for node in [first, *self.followers(first)]]

    def measure(self, job, *options, node=None, **limits):
        """Runs one of loadgen's jobs on the node, or else on the leader."""
        node = node or self.leader()
        figures = node.loadgen(*options, self.name, job, *self.targets(node), **limits)
        if job == "append":
            self.written_bytes += figures["bytes"]
        return figures

    def longest_wait_ms(self, node, event):
        """Of a writer on the node, from before the event until it has written again after it."""
        with node.start("loadgen", "--hold", "--warm-up", 0.05, self.name, "append",
                        self.targets(node)[0]) as writer:
            writer.line()
            with event:
                return json.loads(writer.finish())["gap_ms"]

    def mount_disks(self):
        """Lazy initialisation would have ext4 writing in the background of the run."""
        def mount(node):
            node.run("mkfs.ext4", "-qF", "-T", "largefile", "-E",
                     "nodiscard,lazy_itable_init=0,lazy_journal_init=0", node.disk, "1G")
            node.run("mount", "-t", "ext4", "-o", "noatime,X-mount.mkdir", node.disk,
                     f"{node.directory}/disk")
            self.undo.callback(node.run, "umount", f"{node.directory}/disk")
        on_each(self.nodes, mount)


class Paxlog(Cluster):
    name = "paxlog"
    worn_bytes = 300 << 20
    version_command = ("paxlog", "--version")

    def log(self, node):
        return f"bench-{node.name}"

    def device(self, node):
        return f"/dev/paxlog-{self.log(node)}"

    def cli(self, node, *words, **options):
        return node.run("paxlog", "-L", self.log(node), *words, **options)

    def status(self, node):
        return json.loads(self.cli(node, "status", "--json"))

    def start(self):
        first, *others = self.nodes
        self.undo.callback(self.forget, first)
        self.cli(first, "init", first.disk, "--force", "--size", "1G", "--node", first.name,
                 "--address", first.address("paxlog"))
        for node in others:
            self.undo.callback(self.forget, node)
            self.join(node, self.admit(node))

    def admit(self, node):
        return self.cli(self.nodes[0], "peer", "add", node.name, node.address("paxlog"))

    def join(self, node, token):
        self.cli(node, "join", node.disk, "--force", "--size", "1G", text=token)

    def forget(self, node):
        node.shell(f"test ! -e /etc/paxlog/{self.log(node)}.conf ||"
                   f" paxlog -L {self.log(node)} down --force --forget")

    def leader(self):
        def ask():
            name = self.status(self.nodes[0])["leader"]
            for node in self.nodes:
                if node.name == name:
                    return node
            raise Failure("paxlog has no leader")
        return patiently(ask)

    def targets(self, first):
        return [self.device(node) for node in [first, *self.followers(first)]
                if node.login == first.login]

    def term(self):
        return self.status(self.nodes[0])["term"]

    def await_return(self, node):
        """After a cut, until all its links work again."""
        self.cli(node, "wait", "--healthy")

    def fill(self, mebibytes, entry_bytes):
        entries = (mebibytes << 20) // entry_bytes
        self.measure("append", "--warm-up", 0, "--seconds", 600, "--depth", 4, "--size",
                     entry_bytes, "--batch", (256 << 10) // entry_bytes,
                     "--bytes", entries * (entry_bytes + 64))


class Libraft(Cluster):
    """The leader lives in loadgen, so each load gets new processes and directories."""

    name = "libraft"
    version_command = ("dpkg-query", "-Wf", "libraft ${source:Upstream-Version}", "libraft2")

    def start(self):
        self.mount_disks()

    def measure(self, job, *options):
        members = [node.address("libraft") for node in self.nodes]

        def place(node):
            return [f"{node.directory}/disk/raft", node.address("libraft"), *members]

        on_each(self.nodes, lambda node: node.shell("rm -rf {0}; mkdir {0}; sync -f {0}".format(
            place(node)[0])))
        leader, *followers = self.nodes
        with contextlib.ExitStack() as stack:
            for process in [stack.enter_context(node.start("loadgen", "libraft", "follow",
                                                           *place(node))) for node in followers]:
                process.line()
            return leader.loadgen(*options, "libraft", job, *place(leader))


class Etcd(Cluster):
    name = "etcd"
    version_command = ("etcd", "--version")

    def start(self):
        self.mount_disks()
        members = ",".join(f"{node.name}=http://{node.address('etcd-peer')}" for node in self.nodes)
        # Unless failover is what is measured, a busy machine must not cost etcd its leader.
        patience = [] if self.faults else ["--election-timeout=4000"]
        for node in self.nodes:
            peer, client = (f"http://{node.address(port)}" for port in ("etcd-peer", "etcd"))
            self.undo.enter_context(node.start(
                "etcd", f"--name={node.name}", f"--data-dir={node.directory}/disk/etcd",
                f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
                f"--listen-client-urls={client}", f"--advertise-client-urls={client}",
                f"--initial-cluster={members}", "--log-level=error", *patience))

    def leader(self):
        first = self.nodes[0]
        return self.nodes[patiently(lambda: first.loadgen("etcd", "leader", *self.targets(first)))]

    def await_return(self, node):
        patiently(lambda: self.measure("barrier", "--warm-up", 0, "--seconds", 0.01, node=node))


class Nats(Cluster):
    name = "nats"
    version_command = ("nats-server", "--version")

    def start(self):
        self.mount_disks()
        for node in self.nodes:
            routes = ", ".join(f'"nats://{other.address("nats-route")}"'
                               for other in self.followers(node))
            node.run("tee", f"{node.directory}/nats.conf", text=f"""
                server_name: {node.name}
                listen: "{node.address('nats')}"
                max_payload: 2MB
                jetstream {{ store_dir: "{node.directory}/disk", sync_interval: always }}
                cluster {{
                    name: bench, listen: "{node.address('nats-route')}", routes: [{routes}]
                }}
            """)
            self.undo.enter_context(node.start("nats-server", "-c", f"{node.directory}/nats.conf"))
        patiently(lambda: self.ask("create"))

    def ask(self, job):
        return self.nodes[0].run("loadgen", "nats", job, self.nodes[0].address("nats")).strip()

    def leader(self):
        name = patiently(lambda: self.ask("leader"))
        return next(node for node in self.nodes if node.name == name)


SYSTEMS = {system.name: system for system in (Paxlog, Libraft, Etcd, Nats)}
