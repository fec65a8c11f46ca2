# SPDX-License-Identifier: GPL-2.0
"""Reads the figures that runs of the benchmark have left, and puts them into words."""

import json
import re
from statistics import median

PEERS = ("libraft", "etcd", "nats")
NAMES = {"nats": "NATS"}
# With more in flight, paxlog is written through io_uring.
THREADS_MAX = 64
# NATS syncs each message on its own, so a deeper queue only takes minutes to drain.
NATS_DEPTH_MAX = 64


class Missing(Exception):
    """The run did not measure that."""


class Run:
    """One invocation. Figures are compared only within one."""

    def __init__(self, path):
        with open(path) as file:
            # A guest that died may have left half a line.
            self.about, *records = [json.loads(line) for line in file if line.endswith("\n")]
        self.started = self.about["started"]
        self.errors = [record for record in records if "error" in record]
        self.records = [record for record in records if "error" not in record]

    def select(self, load, system="paxlog", **keys):
        keys.update(load=load, system=system)
        found = [record for record in self.records if keys.items() <= record.items()]
        if not found:
            raise Missing
        return found

    def values(self, load, key, system="paxlog", **keys):
        return [record[key] for record in self.select(load, system, **keys)]

    def median(self, load, key, system="paxlog", **keys):
        return median(self.values(load, key, system, **keys))

    def floor(self, case, key):
        return self.median("floors", key, "machine", case=case)

    def systems(self, load):
        found = {record["system"] for record in self.records if record["load"] == load}
        return [system for system in ("paxlog", *PEERS) if system in found]

    def failed(self, load):
        return any(error["load"] == load and error["system"] == "paxlog" for error in self.errors)


def newest(runs, compute):
    """What the function makes of the newest run that has all it needs, or else None."""
    for run in sorted(runs, key=lambda run: run.started, reverse=True):
        try:
            return compute(run)
        except Missing:
            pass
    return None


def newest_comparison(runs, load):
    """The newest run of that load with several systems, or else with one."""
    found = [run for run in runs if run.systems(load)]
    return max(found, key=lambda run: (len(run.systems(load)) > 1, run.started), default=None)


def append_loads(runs):
    def order(load):
        depth, size, unit, variant = re.fullmatch(r"(\d+)x(\d+)(\w?)(.*)",
                                                  load.replace("batches", "1025x128")).groups()
        return variant, unit, int(size), int(depth)

    return sorted({record["load"] for run in runs for record in run.records
                   if record["load"][0].isdigit() or record["load"] == "batches"}, key=order)


def system_name(system):
    return NAMES.get(system, system)


def load_name(load):
    if load == "batches":
        return "8 batches of 128 in flight, 128 B"
    depth, size, unit, variant = re.fullmatch(r"(\d+)x(\d+)(\w?)@?(.*)", load).groups()
    who = "in flight" if int(depth) > THREADS_MAX else "writer" if depth == "1" else "writers"
    return (f"{int(depth):,} {who}, {size} {dict(k='KiB', m='MiB').get(unit, 'B')}"
            + {"": "", "follower": ", on a follower", "five": ", five nodes"}[variant])


def figure(value):
    """Three significant digits, or all of the whole number."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def spread(values):
    middle = figure(median(values))
    return middle if len(values) == 1 else f"{middle} ({figure(min(values))}-{figure(max(values))})"
