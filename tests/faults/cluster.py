# SPDX-License-Identifier: GPL-2.0
"""Three guests that form a cluster, and the lines that they send to the host."""
import collections
import os
import select
import shutil
import subprocess
import sys
import time

from guest import NODES, PATIENCE_S, Failure, Guest, Stopped, address, link_heal, peers

HERE = os.path.dirname(os.path.realpath(__file__))


def enter_directory(name):
    """Makes an empty $BUILD/runs/NAME the working directory, with what guests boot from."""
    os.environ["BUILD"] = os.path.abspath(os.environ.get("BUILD", f"{HERE}/../../build"))
    directory = f"{os.environ['BUILD']}/runs/{name}"
    shutil.rmtree(directory, ignore_errors=True)
    os.makedirs(directory)
    os.chdir(directory)
    subprocess.run([f"{HERE}/initramfs", directory], check=True)


def remove_images():
    for name in ["image", *(f"{node}.disk" for node in NODES)]:
        os.unlink(name)


def report(description, problem):
    print(f"not ok - {description}\n# {problem}" if problem else f"ok - {description}", flush=True)
    return not problem


class Cluster:
    """A line's first word is its event. A subclass takes those that are not about a command."""

    def __init__(self, disk_bytes, options=()):
        cpu_options = subprocess.check_output(
            ["bash", "-c", '. "$0" && cpu_options', f"{HERE}/../vm/common.sh"], text=True)
        self.guests = {node: Guest(node, disk_bytes, [*cpu_options.split(), *options])
                       for node in NODES}
        self.counts = collections.Counter()
        self.output = {}

    def on_event(self, node, event, words):
        raise NotImplementedError

    def on_stop(self, node):
        raise Failure(f"guest {node} stopped by itself")

    def record(self, node, line):
        event, *words = line.split()
        self.counts[node, event] += 1
        if event == "#":
            self.output[node] = " ".join(words)
        elif event != "ran":
            self.on_event(node, event, words)
        elif words != ["0"]:
            raise Failure(f"a command failed on {node}")

    def total(self, event):
        return sum(self.counts[node, event] for node in NODES)

    def listen(self, seconds, done=lambda: False):
        deadline = time.monotonic() + seconds
        while not done() and (left := deadline - time.monotonic()) > 0:
            running = [guest for guest in self.guests.values() if guest.process]
            for guest in select.select(running, [], [], left)[0]:
                try:
                    for line in guest.receive():
                        self.record(guest.node, line)
                except Stopped:
                    self.on_stop(guest.node)
        return done()

    def ask(self, nodes, command, event):
        """Sends the command, if any, and waits until each node reports one more such event."""
        before = self.counts.copy()
        for node in nodes if command else ():
            self.guests[node].send(command)
        if not self.listen(PATIENCE_S, lambda: all(self.counts[node, event] > before[node, event]
                                                   for node in nodes)):
            raise Failure(f"no '{event}' from each of {nodes} within {PATIENCE_S} s")

    def run(self, node, command):
        self.ask(node, f'run output=$({command}) && echo "#" $output', "ran")
        return self.output[node]

    def form(self, election="paxos", settings=""):
        self.guests["a"].save_image()
        self.heal()
        for node, guest in self.guests.items():
            guest.power_on()
            self.run(node, guest.network_commands())
        self.run("a", f"paxlog init /dev/vda --node a --address {address('a')} "
                 f"--election {election}" + (settings and f" && paxlog set {settings}"))
        for node in peers("a"):
            token = self.run("a", f"paxlog peer add {node} {address(node)}")
            self.run(node, f"echo {token} | paxlog join /dev/vda")

    def power_on(self, nodes):
        """Each then reports "ran"."""
        for node in nodes:
            guest = self.guests[node]
            guest.power_on()
            guest.send(f"run {guest.network_commands()} && paxlog up /dev/vda >&2")

    def power_off(self, nodes):
        for node in nodes:
            self.guests[node].process.kill()
        for node in nodes:
            for line in self.guests[node].power_off() + ["off"]:
                self.record(node, line)

    def heal(self):
        for node in NODES:
            for peer in peers(node):
                link_heal(node, peer)

    def show_status(self):
        """On each guest's console, if its agent is free to."""
        for guest in self.guests.values():
            if guest.process and guest.process.poll() is None:
                guest.send("run paxlog status >&2")
        time.sleep(5)
        subprocess.run(["tail", "-n", "40", *(f"{node}.log" for node in NODES)], stdout=sys.stderr)

    def close(self):
        for guest in self.guests.values():
            if guest.process:
                guest.power_off()
