"""A table as rows of x, t and sigma: several columns of t are stacked, and faults are put in words."""  # noqa: E501

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from polysweep.arrays import Indices, Mask
from polysweep.data.reading.columns import choose_columns
from polysweep.data.reading.groups import NO_GROUP, Groups
from polysweep.data.reading.records import Chunk
from polysweep.data.reading.stream import Block, Stream, open_table
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

Fault = tuple[int, int, str, str, str | None]  # line, column, cell, what is wrong, a special remedy


class Curves:
    def __init__(self, path: Path, options: ReadOptions, start: int = 1) -> None:
        table = open_table(path, options, start)
        asked = {"x": (options.x,) if options.x is not None else (), "t": options.t_names}
        asked |= {
            role: (name,) for role, name in [("sigma", options.sigma), ("by", options.by)] if name
        }
        chosen = choose_columns(table, asked)
        self.t, self.sigma, self.by = chosen["t"], chosen.get("sigma", []), chosen.get("by", [])
        if self.by and len(self.t) > 1 and not options.pool:
            raise InputError("--by takes one column of t. Give one, or add --pool for replicates.")
        self.stream = Stream(table, chosen["x"] + self.t + self.sigma, options, self.by)
        self.groups = Groups() if options.many_curves else None
        if self.groups and not self.by:
            names = [table.names[at] or str(at + 1) for at in self.t]
            if len(set(names)) < len(names):
                names = [f"{name} ({at + 1})" for name, at in zip(names, self.t, strict=True)]
            self.groups = Groups(names)

    @property
    def t_name(self) -> str:
        names = [self.stream.name(at, "t") for at in self.t]
        if self.stream.options.pool and len(names) <= 4:
            return ", ".join(names)
        shared = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
        return (
            names[0] if len(names) == 1 else "t" + shared[shared.rfind(" (") :] * (" (" in shared)
        )

    def __iter__(self) -> Iterator[tuple[Block, Chunk, Mask]]:
        """Every row, with NaN and infinity still in it, and whether it is used."""
        count = len(self.t)
        for block in self.stream.blocks():
            (x, *rest), lines = block.values, block.lines
            t, sigma, codes = rest[0], rest[-1] if self.sigma else None, None
            if self.groups and self.by:
                codes = self.groups.codes(block.columns[self.by[0]]).repeat(count)
            elif self.groups:
                codes = np.tile(np.arange(count, dtype=np.int32), len(x))
            if count > 1:
                x, t, lines = (
                    x.repeat(count),
                    np.column_stack(rest[:count]).ravel(),
                    lines.repeat(count),
                )
                sigma = None if sigma is None else sigma.repeat(count)
            used = np.isfinite(x) & np.isfinite(t)
            if sigma is not None:
                sigma = np.where(used & (sigma <= 0), np.inf, sigma)
                used &= np.isfinite(sigma)
            yield (
                block,
                Chunk(x, t, sigma, lines, codes),
                used if codes is None else used & (codes != NO_GROUP),
            )

    def bad_rows(self, chunk: Chunk) -> Indices:
        bad = np.isinf(chunk.x) | np.isinf(chunk.t)
        return np.flatnonzero(bad if chunk.sigma is None else bad | np.isinf(chunk.sigma))

    def fault(self, block: Block, chunk: Chunk, row: int) -> Fault:
        within, nth = divmod(row, len(self.t))
        index = 0 if np.isinf(chunk.x[row]) else 1 + nth if np.isinf(chunk.t[row]) else -1
        at, text = self.stream.cell(block, index, within)
        if np.isfinite(block.values[index][within]):
            return int(chunk.lines[row]), at, text, "is not above 0, as --sigma requires", None
        return int(chunk.lines[row]), at, text, *self.stream.cells.complaint(text, at)

    def explain(self, faults: list[Fault], may_drop: bool) -> str:
        """One message for bad cells of different spellings."""
        place = self.stream.table.place
        (line, at, text, problem, remedy), *others = faults
        message = f"{place} {line}, {self.stream.column(at)}: {text[:60]!r} {problem}."
        if others and not remedy:
            message += f" Nor is {', '.join(f'{o[2][:60]!r} ({place} {o[0]})' for o in others)}."
        it = "them" if others else "it"
        if may_drop and not any(fault[-1] for fault in faults):
            import shlex

            options = " ".join(f"--missing {shlex.quote(fault[2][:60])}" for fault in faults)
            return f"{message} Correct {it}, or drop such rows with {options}."
        return f"{message} {remedy or f'Correct {it}, or choose another column.'}"


def used_rows(chunk: Chunk, used: Mask) -> Chunk:
    return chunk if used.all() else Chunk(*(None if part is None else part[used] for part in chunk))  # type: ignore[arg-type]
