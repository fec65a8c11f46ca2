# SPDX-License-Identifier: GPL-2.0
"""Judges what the guests of the power-cut test reported. A history has one event a line:

    NODE acked WRITER NUMBER SEQ    the writer's NUMBERth append succeeded, as entry SEQ
    NODE unknown WRITER NUMBER      it failed with ETIMEDOUT
    NODE refused WRITER NUMBER      it failed with EHOSTUNREACH
    NODE read WRITER NUMBER SEQ     the node's reader got that append, intact, as entry SEQ
    NODE garbled SEQ                it got bytes that nobody wrote
    NODE barrier FLOOR LAST         a barrier gave LAST; FLOOR was acknowledged before it began
    NODE on SEQ                     the node got power, and its reader begins at SEQ
    NODE off                        it lost power

A writer makes one append at a time. After its last start, each node reads the log from entry 1.
"""


class Violation(Exception):
    pass


class Checker:
    def __init__(self):
        self.append_at = {}
        self.seq_of = {}
        self.refusals = set()
        self.last_acked_of = {}
        self.last_acked = 0
        self.reading = {}

    def _place(self, append, seq):
        if self.append_at.setdefault(seq, append) != append:
            raise Violation(f"disagreement: entry {seq} is {self.append_at[seq]} and {append}")
        if self.seq_of.setdefault(append, seq) != seq:
            raise Violation(f"doubled: {append} is entries {self.seq_of[append]} and {seq}")

    def acked(self, node, writer, number, seq):
        self._place((writer, number), seq)
        if seq <= self.last_acked_of.get(writer, 0):
            raise Violation(f"reordered: {writer, number} is before its writer's earlier append")
        self.last_acked_of[writer] = seq
        self.last_acked = max(self.last_acked, seq)

    def unknown(self, node, writer, number):
        """It may appear or not. That it appears at most once is checked for every append."""

    def refused(self, node, writer, number):
        self.refusals.add((writer, number))

    def read(self, node, writer, number, seq):
        self._place((writer, number), seq)
        so_far = self.reading[node]
        if seq != so_far.stop:
            raise Violation(f"gap: {node} read entry {seq} in place of {so_far.stop}")
        self.reading[node] = range(so_far.start, seq + 1)

    def garbled(self, node, seq):
        raise Violation(f"garbled: entry {seq} on {node}")

    def barrier(self, node, floor, last):
        if last < floor:
            raise Violation(f"stale: a barrier on {node} gave {last} after {floor}")

    def on(self, node, seq):
        self.reading[node] = range(seq, seq)

    def off(self, node):
        self.reading[node] = range(0)

    def finish(self):
        if not self.last_acked:
            raise Violation("empty: nothing was acknowledged")
        for node, seqs in self.reading.items():
            if 1 not in seqs or self.last_acked not in seqs:
                raise Violation(f"lost: {node} does not show entries 1 to {self.last_acked}")
        if revived := self.refusals & self.seq_of.keys():
            raise Violation(f"revived: {min(revived)} was refused, and is in the log")


def check(lines):
    """Raises a Violation, whose first word is its kind."""
    checker = Checker()
    for line in lines:
        node, event, *numbers = line.split()
        getattr(checker, event)(node, *map(int, numbers))
    checker.finish()
