"""A table as rows of x, t and sigma, with several columns of t stacked, and its bad cells."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Mask
from polysweep.data.reading.columns import choose_columns
from polysweep.data.reading.groups import NO_GROUP, Groups
from polysweep.data.reading.records import Chunk
from polysweep.data.reading.stream import Block, Stream, open_table
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions


class Fault(NamedTuple):
    line: int
    column: int
    text: str
    problem: str
    remedy: str | None = None  # if it is not to correct the cell or to drop its row


class Curves:
    def __init__(self, path: Path, options: ReadOptions, start: int = 1) -> None:
        table, self.start = open_table(path, options, start), start
        named = {"x": options.x, "sigma": options.sigma, "by": options.by}
        asked = {"x": (), "t": options.t_names}
        chosen = choose_columns(
            table, asked | {role: (name,) for role, name in named.items() if name}
        )
        self.t, self.sigma, self.by = chosen["t"], chosen.get("sigma", []), chosen.get("by", [])
        if self.by and len(self.t) > 1 and not options.pool:
            raise InputError("--by takes one column of t. Give one, or add --pool for replicates.")
        self.stream = Stream(table, chosen["x"] + self.t + self.sigma, options, self.by)
        names = [table.names[at] or str(at + 1) for at in self.t]
        if len(set(names)) < len(names):
            names = [f"{name} ({at + 1})" for name, at in zip(names, self.t, strict=True)]
        self.groups = Groups([] if self.by else names) if options.many_curves else None

    @property
    def t_name(self) -> str:
        names = [self.stream.name(at, "t") for at in self.t]
        few = len(names) == 1 or (self.stream.options.pool and len(names) <= 4)
        return ", ".join(dict.fromkeys(names)) if few else "t"

    def __iter__(self) -> Iterator[tuple[Block, Chunk, Mask]]:
        """Every row, with NaN and infinity still in it, and whether it is used."""
        count, midnight = len(self.t), self.stream.midnight()
        for block in self.stream.blocks():
            x, t, sigma = *block.values[:2], block.values[-1] if self.sigma else None
            codes = (
                self.groups.codes(block.columns[self.by[0]]) if self.groups and self.by else None
            )
            rows = Chunk(
                midnight.unwrapped(x, codes) if midnight else x, t, sigma, block.lines, codes
            )
            if count > 1:
                rows = rows.take(np.arange(len(x)).repeat(count))
                rows = rows._replace(t=np.column_stack(block.values[1 : count + 1]).ravel())
            if self.groups and not self.by:
                rows = rows._replace(groups=np.tile(np.arange(count, dtype=np.int32), len(x)))
            used = np.isfinite(rows.x) & np.isfinite(rows.t)
            if rows.sigma is not None:
                sigma = np.where(used & (rows.sigma <= 0), np.inf, rows.sigma)
                rows, used = rows._replace(sigma=sigma), used & np.isfinite(sigma)
            yield block, rows, used if rows.groups is None else used & (rows.groups != NO_GROUP)

    def fault(self, block: Block, rows: Chunk, row: int) -> Fault:
        within, nth = divmod(row, len(self.t))
        index = 0 if np.isinf(rows.x[row]) else 1 + nth if np.isinf(rows.t[row]) else -1
        at, text = self.stream.cell(block, index, within)
        if np.isfinite(block.values[index][within]):
            return Fault(rows.lines[row], at, text, "is not above 0, as --sigma requires")
        return Fault(rows.lines[row], at, text, *self.stream.cells.complaint(text, at))

    def explain(self, faults: list[Fault], may_drop: bool) -> str:
        """One message for bad cells of different spellings."""
        place = self.stream.table.place
        (line, at, text, problem, remedy), *others = faults
        message = f"{place} {line}, {self.stream.column(at)}: {text!r} {problem}."
        if others and not remedy:
            message += f" Nor is {', '.join(f'{o.text!r} ({place} {o.line})' for o in others)}."
        correct = "Correct them" if others else "Correct it"
        if may_drop and not any(fault.remedy for fault in faults):
            options = " ".join(f"--missing {shlex.quote(fault.text)}" for fault in faults)
            return f"{message} {correct}, or drop such rows with {options}."
        return f"{message} {remedy or f'{correct}, or choose another column.'}"
