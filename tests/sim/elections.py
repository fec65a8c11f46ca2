#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Reads the output of sim --test 'failover_*' --measure, and prints a table of it."""

import collections
import statistics
import sys

samples = collections.defaultdict(list)
for line in sys.stdin:
    if line.startswith("# failover\t"):
        _, setting, election, *figures = line.split("\t")
        samples[setting, election].append([int(figure) for figure in figures])
if not samples:
    sys.exit("elections.py: no elections in the input")

print("| Setting | Election | Count | Median ms | Mean | Deviation | 99% | Worst "
      "| Mean bytes | Most | Logs differed | Fetched |")
print("|---" * 12 + "|")
for (setting, election), rows in sorted(samples.items()):
    times_us, sizes, differed, fetched = zip(*rows)
    ms = sorted(us / 1000 for us in times_us)
    figures = (len(ms), statistics.median(ms), statistics.mean(ms), statistics.pstdev(ms),
               ms[len(ms) * 99 // 100], ms[-1], statistics.mean(sizes), max(sizes))
    cells = [setting, f"`{election}`", *(f"{figure:,.0f}" for figure in figures),
             f"{statistics.mean(differed):.0%}", f"{statistics.mean(fetched):.0%}"]
    print("| " + " | ".join(cells) + " |")
