# SPDX-License-Identifier: GPL-2.0
"""What the benchmark measures. A row is a generator of figures, given the bench and a system."""

import contextlib
import json
import re
import time
from collections import defaultdict, namedtuple

from clusters import SYSTEMS, patiently
from nodes import Failure
from results import NATS_DEPTH_MAX, THREADS_MAX
from verbs import time_verbs

# A row that takes turns is run once in each repeat. The others run once, and repeat themselves.
Row = namedtuple("Row", "measure systems takes_turns nodes", defaults=[("paxlog",), False, 3])

APPEND = re.compile(r"([1-9]\d*)x([1-9]\d*)([km]?)(?:@(follower|five))?")
UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}
IDLE_S = 10
KILLED_HOLDERS = 10


def append_row(depth, size, variant):
    def measure(bench, system):
        cluster = bench.cluster(system, 5 if variant == "five" else 3)
        options = [*bench.window, "--depth", depth, "--size", size]
        options += ["--uring"] if depth > THREADS_MAX else []
        if variant == "follower":
            yield cluster.measure("append", *options, node=cluster.followers(cluster.leader())[0])
        else:
            yield cluster.measure("append", *options)
    systems = ["paxlog"] if variant else [
        name for name in SYSTEMS if name != "nats" or depth <= NATS_DEPTH_MAX]
    return Row(measure, systems, True, 5 if variant == "five" else 3)


def batches(bench, system):
    """128 is the most that etcd allows in a transaction."""
    yield bench.cluster(system).measure("append", *bench.window, "--depth", 8, "--batch", 128)


def job_row(job):
    def measure(bench, system):
        yield bench.cluster(system).measure(job, *bench.short_window)
    return Row(measure, ("paxlog", "etcd"), True)


def floors(bench, _):
    bench.stop_cluster()
    near, far = bench.place.together[:2]

    def floor(case, job, target, size, depth=1):
        figures = near.loadgen("--warm-up", 0.2, "--seconds", 0.8, "--bytes", 0, "--size", size,
                               "--depth", depth, "floor", job, target)
        return {"case": case, **figures}

    yield floor("durable write", "write", near.disk, 4096)
    yield floor("disk write", "write", near.disk, 1 << 20, 4)
    yield floor("disk read", "read", near.disk, 1 << 20, 4)
    yield floor("cipher", "cipher", "chacha20poly1305", 64 << 10)
    for case, size in ("round trip", 128), ("link", 1 << 20):
        with far.start("loadgen", "--size", size, "floor", "answer", far.address("floor")) as other:
            other.line()
            yield floor(case, "send", far.address("floor"), size)


def sweep(bench, system):
    def point(case, depth, size, *options):
        figures = bench.cluster(system).measure("append", "--warm-up", 0.25, "--seconds", 0.75,
                                                "--depth", depth, "--size", size, *options)
        return {"case": f"{case} {depth}x{size}", "series": case, "depth": depth, "size": size,
                **figures}

    for depth in 1, 4, 16, 64, 256:
        yield point("threads", depth, 128)
    for depth in 1, 4, 16, 64, 256, 1024, 4096:
        yield point("io_uring", depth, 128, "--uring")
    for size in 16, 128, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20:
        yield point("sizes", 8, size)


def replay(bench, system):
    cluster = bench.cluster(system, new=True)
    for case, size, mebibytes in ("128 B", 128, 24), ("16 KiB", 16 << 10, 40):
        cluster.fill(mebibytes, size)
        for _ in range(bench.repeats):
            yield {"case": case, **cluster.measure("replay", "--warm-up", 0.2, "--seconds", 1,
                                                   "--bytes", 0, "--size", size,
                                                   "--batch", (1 << 20) // size)}
        first = cluster.nodes[0]
        cluster.cli(first, "trim", cluster.status(first)["last"] + 1)


def catch_up(bench, system):
    """The time is that of the whole join command, formatting included."""
    cluster, new = bench.cluster(system, new=True), bench.nodes(4)[3]
    cluster.fill(96, 16 << 10)
    for _ in range(bench.repeats):
        leader, token = cluster.leader(), cluster.admit(new)
        before = cluster.measure("append", *bench.short_window, "--depth", 64)
        try:
            with leader.start("loadgen", "--hold", "--warm-up", 0.3, "--depth", 64, "paxlog",
                              "append", cluster.device(leader)) as writers:
                writers.line()
                start = time.monotonic()
                cluster.join(new, token)
                seconds = time.monotonic() - start
                during = json.loads(writers.finish())
            yield {"mb_s": cluster.status(new)["used"] / seconds / 1e6, "seconds": seconds,
                   "kept": during["rate"] / before["rate"]}
            cluster.cli(leader, "peer", "remove", new.name)
        finally:
            cluster.forget(new)


def handover(bench, system):
    cluster = bench.cluster(system)

    @contextlib.contextmanager
    def transfer(node):
        cluster.cli(node, "transfer")
        yield

    for _ in range(3 * bench.repeats):
        leader = cluster.leader()
        yield {"ms": cluster.longest_wait_ms(leader, transfer(leader))}


def failover(bench, system):
    cluster = bench.cluster(system, faults=True)
    for turn in range(bench.failovers if system == "paxlog" else min(bench.failovers, 5)):
        leader = cluster.leader()
        writer = cluster.followers(leader)[turn % 2]
        yield {"ms": cluster.longest_wait_ms(writer, leader.cut_off())}
        cluster.await_return(leader)


def sustained(bench, system):
    cluster = bench.cluster(system, new=True)
    cluster.cli(cluster.nodes[0], "set", "retain-size=256M")
    term, seconds = cluster.term(), bench.sustained_s
    figures = cluster.measure("append", "--depth", 1024, "--uring", "--timeline", "--bytes", 0,
                              "--seconds", seconds, timeout_s=seconds + 120)
    yield {**figures, "seconds": seconds, "terms": cluster.term() - term}
    bench.stop_cluster()


# Prints seconds up, idle seconds of all CPUs, and the disk's counters, for each line of input.
SAMPLER = """disk=/sys/class/block/$(basename "$(realpath "$0")")/stat; nproc
while read -r _; do read -r times </proc/uptime; read -r io <"$disk"; echo "$times $io"; done"""


def idle(bench, system):
    """Whatever else keeps a machine's CPUs busy counts against its nodes."""
    cluster = bench.cluster(system)
    cluster.measure("append", "--warm-up", 0, "--seconds", 0.01)

    def sample(sampler):
        sampler.child.stdin.write(b"\n")
        up_s, idle_s, *io = map(float, sampler.line().split())
        return up_s, idle_s, io[4] + io[15]

    with contextlib.ExitStack() as stack:
        samplers = [stack.enter_context(node.start("sh", "-ec", SAMPLER, node.disk))
                    for node in cluster.nodes]
        cpus = [int(sampler.line()) for sampler in samplers]
        time.sleep(2)
        before = list(map(sample, samplers))
        time.sleep(IDLE_S)
        after = list(map(sample, samplers))
    shares, writes = defaultdict(list), 0
    for node, count, old, new in zip(cluster.nodes, cpus, before, after):
        shares[node.login].append(count - (new[1] - old[1]) / (new[0] - old[0]))
        writes += new[2] - old[2]
    yield {"cpu": max(0, *(max(busy) / len(busy) for busy in shares.values())), "writes": writes,
           "seconds": IDLE_S}


@contextlib.contextmanager
def contended_lock(cluster, holding, waiting):
    """Gives a process on one node that holds a lock, and one on another that waits for it."""
    def is_queued():
        if len(json.loads(cluster.cli(waiting, "locks", "--json"))) < 2:
            raise Failure("the waiter is not in the lock's queue")

    with holding.start("loadgen", "paxlog", "holder", cluster.device(holding)) as holder:
        holder.line()
        with waiting.start("loadgen", "paxlog", "holder", cluster.device(waiting)) as waiter:
            patiently(is_queued)
            yield holder, waiter


def killed_holder(bench, system):
    cluster = bench.cluster(system)
    for turn in range(KILLED_HOLDERS):
        pair = cluster.nodes[turn % 3], cluster.nodes[(turn + 1) % 3]
        with contended_lock(cluster, *pair) as (holder, waiter):
            start = time.monotonic()
            holder.child.stdin.close()
            waiter.line()
            yield {"ms": (time.monotonic() - start) * 1e3}


def cut_off_holder(bench, system):
    """The leader is the worst node to lose. The time includes starting nft."""
    cluster = bench.cluster(system, faults=True)
    for _ in range(bench.repeats):
        leader = cluster.leader()
        with contended_lock(cluster, leader, cluster.followers(leader)[0]) as (_, waiter):
            start = time.monotonic()
            with leader.cut_off():
                waiter.line()
                elapsed_s = time.monotonic() - start
        yield {"ms": elapsed_s * 1e3}
        cluster.await_return(leader)


def fence(bench, system):
    """softdog only says when it would have reset the guest."""
    if not bench.place.disposable:
        raise Failure("a fence is timed only in a guest: it would reset a real machine")
    cluster = bench.cluster(system, new=True)
    asker, _, victim = cluster.nodes
    victim.run("modprobe", "softdog", "soft_noboot=1")
    cluster.cli(victim, "fence", "arm")
    try:
        start = time.monotonic()
        cluster.cli(asker, "fence", "node", victim.name)
        elapsed_s = time.monotonic() - start
        if "softdog: Triggered" not in victim.run("dmesg"):
            raise Failure("the fence was confirmed before the watchdog fired")
        yield {"ms": elapsed_s * 1e3}
    finally:
        cluster.cli(victim, "fence", "disarm")
    bench.stop_cluster()


def calls(bench, system):
    cluster = bench.cluster(system, new=True)
    leader = cluster.leader()
    output = leader.run("loadgen", "--seconds", 0.3, "paxlog", "calls", cluster.device(leader))
    yield from map(json.loads, output.splitlines())
    bench.stop_cluster()


NAMED = {
    "floors": Row(floors, ("machine",), True),
    "barrier": job_row("barrier"),
    "lock": job_row("lock"),
    "batches": Row(batches, ("paxlog", "libraft", "etcd"), True),
    "sweep": Row(sweep),
    "handover": Row(handover),
    "killed-holder": Row(killed_holder),
    "idle": Row(idle),
    "replay": Row(replay),
    "catch-up": Row(catch_up, nodes=4),
    "calls": Row(calls),
    "verbs": Row(time_verbs),
    "cut-off-holder": Row(cut_off_holder),
    "failover": Row(failover, ("paxlog", "etcd")),
    "sustained": Row(sustained),
    "fence": Row(fence),
}

# Light loads come first, so that none runs in the wake of a heavy one.
APPENDS = ["1x128", "64x128", "64x128@follower", "1024x128", "1024x128@follower", "batches",
           "64x16k", "64x16k@follower", "4x1m", "64x128@five", "1024x128@five", "64x16k@five"]
ALL = list(dict.fromkeys(["barrier", "lock", *APPENDS, *NAMED]))
GROUPS = {"all": ALL, "default": [name for name in ALL if name != "sustained"],
          "appends": APPENDS}


def find(name):
    """Returns None if there is no such row."""
    match = APPEND.fullmatch(name)
    if not match:
        return NAMED.get(name)
    depth, size = int(match[1]), int(match[2]) * UNITS[match[3]]
    return append_row(depth, size, match[4]) if depth <= 32768 and size <= 1 << 20 else None
