# SPDX-License-Identifier: GPL-2.0
"""Draws the report's plots with gnuplot. Each function returns the commands for one."""

import subprocess
from statistics import median

from results import PEERS, Missing, append_loads, load_name, newest, newest_comparison, system_name

COLOURS = dict(zip(("paxlog", *PEERS), ("#0072b2", "#e69f00", "#009e73", "#cc79a7")))
BAR_WIDTH = 0.15
STYLE = """set terminal svg size 720,300 font "sans,12" background "white" noenhanced
set border 3; set tics nomirror; set rmargin 5; set grid lc "#dddddd" lt 1; set key above
set format y "%.0s%c"
"""


def plot(series):
    """Each of the series is gnuplot's words for it, and its points."""
    commands = "plot " + ", ".join(f"'-' {words}" for words, _ in series) + "\n"
    for _, points in series:
        commands += "".join(" ".join(map(str, point)) + "\n" for point in points) + "e\n"
    return commands


def line(title, system, style="linespoints pt 7 ps 0.5"):
    return f"with {style} lw 2 lc '{COLOURS[system]}' title '{title}'"


def throughput(runs):
    loads = [load for load in append_loads(runs) if "@" not in load]
    points = {}
    for place, load in enumerate(loads):
        run = newest_comparison(runs, load)
        for system in run.systems(load):
            rates = run.values(load, "rate", system)
            offset = (list(COLOURS).index(system) - 1.5) / 6
            points.setdefault(system, []).append(
                (place + offset, median(rates), min(rates), max(rates), BAR_WIDTH))
    if not points:
        return None
    names = [load_name(load).replace(", ", r"\n").replace(" of 128 in flight", " of 128")
             for load in loads]
    tics = ", ".join(f'"{name}" {place}' for place, name in enumerate(names))
    return (f"set logscale y; set ylabel 'Entries a second'; set xtics ({tics}); set bmargin 3\n"
            f"set xrange [-0.5:{len(loads) - 0.5}]; set yrange [0.5:]; set grid noxtics\n"
            "set style fill solid 0.6\n"
            + plot([(line(system_name(system), system, "boxerrorbars"), found)
                    for system, found in points.items()]))


def depths(run):
    return ("set logscale x 4; set logscale y; set xlabel 'Entries of 128 B in flight'\n"
            "set ylabel 'Entries a second'\n"
            + plot([(line(series, "paxlog", f"linespoints pt 7 ps 0.5 dt {dashes}"),
                     [(one["depth"], one["rate"]) for one in run.select("sweep", series=series)])
                    for series, dashes in (("io_uring", 1), ("threads", 2))]))


def sizes(run):
    return ("set logscale x 4; set logscale y; set xlabel 'Size of an entry, with 8 writers'\n"
            "set format x '%.0b %BB'; set ylabel 'Bytes a second'; unset key\n"
            + plot([(line("", "paxlog"), [(point["size"], point["mb_s"] * 1e6)
                                          for point in run.select("sweep", series="sizes")])]))


def failover(run):
    series = []
    for system in run.systems("failover"):
        times = sorted(run.values("failover", "ms", system))
        points = [(ms, 100 * rank / len(times)) for rank, ms in enumerate([times[0], *times])]
        series.append((line(system, system, "steps"), points))
    if not series:
        raise Missing
    return ("set xlabel \"A writer's longest wait, ms\"; set ylabel 'Failovers within it, %'\n"
            "set xrange [0:]; set yrange [0:100]\n" + plot(series))


def sustained(run):
    figures = run.select("sustained")[0]
    step_s = figures["seconds"] / len(figures["timeline"])
    return ("set xlabel 'Seconds'; set ylabel 'Entries a second'; set yrange [0:]; unset key\n"
            + plot([(line("", "paxlog", "lines"),
                     [((i + 0.5) * step_s, rate) for i, rate in enumerate(figures["timeline"])])]))


def draw(runs, directory):
    """Writes NAME.svg for each plot that the runs have figures for, and returns the names."""
    scripts = {"throughput": throughput(runs)}
    for script in depths, sizes, failover, sustained:
        scripts[script.__name__] = newest(runs, script)
    for name, script in scripts.items():
        path = directory / f"{name}.svg"
        path.unlink(missing_ok=True)
        if script:
            directory.mkdir(parents=True, exist_ok=True)
            path.write_bytes(subprocess.run(["gnuplot"], input=(STYLE + script).encode(),
                                            stdout=subprocess.PIPE, check=True).stdout)
    return [name for name, script in scripts.items() if script]
