# SPDX-License-Identifier: GPL-2.0
"""paxlog's targets. Each judge takes a run, and returns what was measured and a verdict."""

from functools import partial
from statistics import mean, median

from results import NATS_DEPTH_MAX, PEERS, Missing, figure, load_name, system_name

FAILOVERS = 100
SUSTAINED_S = 600


def verdict(met, shortfall=""):
    """A shortfall in the run itself can hide a miss, but cannot cause one."""
    if not met:
        return "missed"
    return f"unproven: {shortfall}" if shortfall else "met"


def contenders(load):
    if load in ("barrier", "lock"):
        return ["etcd"]
    deep = load == "batches" or int(load.split("x")[0]) > NATS_DEPTH_MAX
    return [peer for peer in PEERS if peer != "nats" or not deep]


def against_peers(load, key, factor, run, their_load=None):
    their_load = their_load or load
    peers = contenders(their_load)
    theirs = {peer: run.median(their_load, key, peer) for peer in run.systems(their_load)
              if peer in peers}
    if not theirs:
        raise Missing
    ours = run.median(load, key)
    best = (max if key == "rate" else min)(theirs, key=theirs.get)
    ratio, unit = (ours / theirs[best], "/s") if key == "rate" else (theirs[best] / ours, " ms")
    absent = ", ".join(system_name(peer) for peer in peers if peer not in theirs)
    words = f"{ratio:.2f}x {system_name(best)}: {figure(ours)} against {figure(theirs[best])}{unit}"
    return words, verdict(ratio >= factor, absent and f"no {absent}")


def against_floor(run):
    ours = run.median("1x128", "p50_ms")
    floor = run.floor("durable write", "p50_ms") + run.floor("round trip", "p50_ms")
    return (f"{ours / floor:.2f}x: {figure(ours)} against {figure(floor)} ms",
            verdict(ours <= 1.5 * floor))


def against_leader(load, run):
    share = run.median(load, "rate") / run.median(load.split("@")[0], "rate")
    return f"{share:.0%}", verdict(share >= 0.6)


def bandwidth(ours, limits):
    least = min(limits, key=limits.get)
    share = ours / limits[least]
    return (f"{share:.0%}: {figure(ours)} against {figure(limits[least])} MB/s ({least})",
            verdict(share >= 0.5))


def replay(case, run):
    return bandwidth(run.median("replay", "mb_s", case=case),
                     {"disk read": run.floor("disk read", "mb_s")})


def catch_up(run):
    return bandwidth(run.median("catch-up", "mb_s"),
                     {case: run.floor(case, "mb_s")
                      for case in ("link", "disk read", "disk write", "cipher")})


def writers_kept(run):
    kept = run.median("catch-up", "kept")
    return f"{kept:.0%}", verdict(kept >= 0.5)


def within(load, statistic, limit_ms, run, samples=1):
    times = run.values(load, "ms")
    words = f"{figure(statistic(times))} ms, of {len(times)}"
    for peer in run.systems(load)[1:]:
        words += f"; {system_name(peer)} {figure(statistic(run.values(load, 'ms', peer)))} ms"
    shortfall = "it failed" if run.failed(load) else "too few" if len(times) < samples else ""
    return words, verdict(statistic(times) <= limit_ms, shortfall)


def sustained(judge, run):
    figures = run.select("sustained")[0]
    words, met = judge(figures)
    return (f"{words}, in {figures['seconds']:.0f} s",
            verdict(met, "too short" if figures["seconds"] < SUSTAINED_S else ""))


def elections(figures):
    return f"the term rose by {figures['terms']}", not figures["terms"]


def decay(figures):
    quarter = len(figures["timeline"]) // 4
    share = mean(figures["timeline"][-quarter:]) / mean(figures["timeline"][:quarter])
    return f"{share:.0%}, over {figures['bytes'] / 2**30:.1f} GiB", share >= 0.9


def tail(figures):
    ratio = figures["p999_ms"] / figures["p50_ms"]
    return (f"{ratio:.1f}x: {figure(figures['p999_ms'])} against {figure(figures['p50_ms'])} ms",
            ratio <= 10)


def idle_cpu(run):
    cpu = run.median("idle", "cpu")
    return f"{cpu:.1%}", verdict(cpu < 0.02)


def idle_writes(run):
    figures = run.select("idle")[0]
    return f"{figures['writes']:.0f} in {figures['seconds']} s", verdict(not figures["writes"])


def rate_target(load, factor):
    return (load_name(load), f"{factor}x the fastest peer",
            partial(against_peers, load, "rate", factor))


def targets(loads):
    """Yields what is measured, its target, and its judge."""
    one = load_name("1x128")
    yield f"{one}: median", "2x the fastest peer", partial(against_peers, "1x128", "p50_ms", 2)
    yield f"{one}: median", "At most 1.5x a durable write and a round trip", against_floor
    yield f"{one}: p99", "2x the fastest peer", partial(against_peers, "1x128", "p99_ms", 2)
    yield rate_target("64x128", 5)
    yield rate_target("1024x128", 10)
    yield (load_name("batches"), "20x the fastest peer with 1,024 in flight",
           partial(against_peers, "batches", "rate", 20, their_load="1024x128"))
    yield (load_name("batches"), "2x the fastest peer's own batches",
           partial(against_peers, "batches", "rate", 2))
    yield rate_target("64x16k", 2)
    yield rate_target("4x1m", 2)
    for load in loads:
        if "@" in load:
            yield load_name(load), "60% of the plain load's rate", partial(against_leader, load)
    for load, name in ("barrier", "Barrier"), ("lock", "Lock and unlock"):
        yield f"{name}: median", "10x etcd", partial(against_peers, load, "p50_ms", 10)
    for case in "128 B", "16 KiB":
        yield f"Replay from disk, {case}", "Half of the disk's bandwidth", partial(replay, case)
    yield "Catching up", "Half of what link, disk and cipher allow", catch_up
    yield "Writers meanwhile", "Half their rate", writers_kept
    for name, statistic, limit in ("median", median, 250), ("worst", max, 500):
        yield (f"Silent leader, a writer's wait: {name}", f"At most {limit} ms",
               partial(within, "failover", statistic, limit, samples=FAILOVERS))
    yield "Sustained: elections", "None in ten minutes", partial(sustained, elections)
    yield "Sustained: last quarter's rate", "90% of the first's", partial(sustained, decay)
    yield "Sustained: p99.9", "At most 10x the median", partial(sustained, tail)
    yield "Idle: CPU a node", "Under 2%", idle_cpu
    yield "Idle: disk writes", "None", idle_writes
    yield ("A killed holder's lock moves: worst", "Under 50 ms",
           partial(within, "killed-holder", max, 50))
    yield ("A cut-off node's lock moves: worst", "At most 6 s",
           partial(within, "cut-off-holder", max, 6000))
    yield "A fence is confirmed", "At most 9 s", partial(within, "fence", max, 9000)
