#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""A tally that every node shares, from plain Python: the log needs no binding.

usage: tally.py DEVICE [NAME]...

Casts one vote for each NAME, then prints everyone's totals.
"""

import errno
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator

ENTRY_MAX: int = 1 << 20
EXIT_UNKNOWN: int = 3


def vote(device: str, name: str) -> None:
    """Return once the vote is on disk on a quorum."""
    # Unbuffered, so that one write is one entry.
    with open(device, "r+b", buffering=0) as log:
        log.write(json.dumps({"vote": name}).encode() + b"\n")


def entries(device: str) -> Iterator[bytes]:
    """Yield at least every entry that was acknowledged, on any node, before the call."""
    with open(device, "rb", buffering=0) as log:
        os.fsync(log)
        os.set_blocking(log.fileno(), False)
        while entry := log.read(ENTRY_MAX):
            yield entry


def main(device: str, names: list[str]) -> int:
    try:
        for name in names:
            vote(device, name)
        totals: Counter[str] = Counter(json.loads(entry)["vote"] for entry in entries(device))
    except OSError as error:
        if error.errno == errno.ETIMEDOUT:
            print("outcome unknown: the vote may still be counted, once", file=sys.stderr)
            return EXIT_UNKNOWN
        print(f"{device}: {error.strerror}", file=sys.stderr)
        return 1
    for name, count in sorted(totals.items()):
        print(name, count)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]) if len(sys.argv) > 1 else __doc__)
