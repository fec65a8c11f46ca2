# SPDX-License-Identifier: GPL-2.0
"""What the tests of installing share: TAP, and guests that run commands."""
import os
import sys
import time

TOP = os.path.realpath(f"{os.path.dirname(__file__)}/../..")
sys.path.append(f"{TOP}/tests/faults")

from guest import NODES, PATIENCE_S, Failure, Guest, address, link_heal, peers  # noqa: E402

__all__ = ["NODES", "TOP", "Failure", "Machine", "address", "expect", "run_steps"]


def expect(wanted, got):
    if wanted != got:
        raise Failure(f"expected {wanted!r}, got {got!r}")


class Machine(Guest):
    """A guest that really boots."""

    def __init__(self, node, disk_bytes):
        super().__init__(node, disk_bytes, sys.argv[1].split())
        for peer in peers(node):
            link_heal(node, peer)

    def start(self, kernel, initramfs, arguments, *options):
        self._spawn("-kernel", kernel, "-initrd", initramfs, "-append", arguments, *options)

    def await_boot(self):
        self.port.settimeout(PATIENCE_S)
        while "booted" not in self.receive():
            pass

    def ask(self, request, patience_s=PATIENCE_S):
        """Returns the status in the agent's "ran STATUS", and the lines before it."""
        lines = []
        self.port.settimeout(patience_s)
        self.send(request)
        try:
            while not (lines and lines[-1].startswith("ran ")):
                lines += self.receive()
        except TimeoutError:
            raise Failure(f"{self.node}# {request}: no end after {lines}") from None
        return int(lines.pop().split()[1]), "\n".join(lines).strip()


def run_steps(machines, steps):
    """Each step is a function whose docstring names it, and builds on those before it."""
    print(f"1..{len(steps)}", flush=True)
    try:
        for number, step in enumerate(steps, 1):
            start = time.monotonic()
            try:
                step()
            except (Failure, OSError) as error:
                print(f"not ok {number} - {step.__doc__}")
                print("".join(f"# {line}\n" for line in str(error).splitlines()), end="")
                sys.exit(1)
            print(f"ok {number} - {step.__doc__}\n# {time.monotonic() - start:.0f} s", flush=True)
    finally:
        for machine in machines:
            if machine.process:
                machine.power_off()
