"""Follow the table down the file: which rows are its own, where it ends, and if it has a rival.

A row whose chosen cells are values or missing is plain, and is taken in bulk. The odd rows between
two plain ones are a gap, which is judged as a whole once it is known what follows it.
"""

import math
import re
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Mask
from polysweep.data.reading.labels import Labels, is_total
from polysweep.data.reading.layout import Layout
from polysweep.data.reading.records import Batch, Lines, Table
from polysweep.data.reading.shape import Cells, Role, Run, runs, spelt
from polysweep.data.reading.spelling import Kind
from polysweep.errors import InputError

LONGEST_GAP = 10_000  # rows; the table has ended if it does not go on within these
FIXED_FORMAT = 8  # rows with equally many decimals show that their writer always gives as many
WORDY = "for words in place of numbers"


class Part(NamedTuple):
    batch: Batch
    values: list[Array]  # x first. A missing cell is NaN, and a bad one infinite.
    keep: Mask  # Set for the rows that are the table's.


class _Odd(NamedTuple):
    part: Part
    at: int
    line: int
    cells: Cells
    label: str  # by which it may be a summary
    valued: bool  # whether a chosen cell holds a value
    cut: bool = False  # whether its line may have been cut short


class LongerTableError(InputError):
    """A later table is so much the longer that it is the one to read."""

    def __init__(self, message: str, start: int) -> None:
        super().__init__(message)
        self.start = start


class Extent:
    """With `every`, any row that may be the table's is kept, since each is owed an answer.

    With `one_table`, only a new header starts another table.
    """

    def __init__(
        self,
        table: Table,
        layout: Layout,
        chosen: list[int],
        ids: list[int],
        one_table: bool,
        every: bool,
    ) -> None:
        self.table, self.layout, self.shape = table, layout, layout.shape
        self.chosen, self.grouped, self.one_table, self.every = chosen, bool(ids), one_table, every
        self.labels = Labels(table, layout.shape, chosen, ids)
        first = layout.first_line
        self.main = self.run = Run(layout.header_line or first, first, first - 1)
        self.rivals = list(layout.rivals)
        self.gap: list[_Odd] = []
        self.dropped: dict[str, Lines] = {}
        self.first_x = self.last_x = np.nan
        self.trends = [-1, 1]  # the directions that x has kept to in this run
        self.ragged = self.ended = self.interrupted = False

    def follow(self, parts: Iterator[Part]) -> Iterator[Part]:
        waiting = []
        for part in parts:
            waiting.append(part)
            start, size = 0, len(part.keep)
            odd, flawed = self._odd_and_flawed(part)
            for at in [*np.flatnonzero(odd).tolist(), size]:
                while start < at and flawed[start] and (self.gap or self.ended):
                    self._weigh(part, start)
                    start += 1
                if start < at:
                    self._extend(part, start, at)
                if at < size:
                    self._weigh(part, at)
                start = at + 1
            if len(self.gap) > LONGEST_GAP:
                self._end_run()
                self._decide(finished=False)
                self.ended = True
            if not self.gap:
                yield from waiting
                waiting = []
        self._end_run()
        self._decide(finished=True)
        yield from waiting

    def _odd_and_flawed(self, part: Part) -> tuple[Mask, Mask]:
        """A row with a bad or missing cell that plainly lies in the table is not odd."""
        batch, x = part.batch, part.values[0]
        odd = self.labels.marked(batch) | batch.unfinished
        odd |= (batch.widths > len(self.table.names)) | (batch.widths < self.shape.needed)
        if all(np.isfinite(column).all() for column in part.values):
            return odd, odd
        empty = reduce(np.logical_and, map(np.isnan, part.values))
        flawed = empty | reduce(np.logical_or, map(np.isinf, part.values))
        odd |= flawed & (np.diff(batch.lines, prepend=0) > 1)
        if not self.every:
            odd |= np.isinf(x) | (flawed & np.isnan(x) & ~(empty & self.labels.counted))
        return odd, flawed

    def _weigh(self, part: Part, at: int) -> None:
        """Take one odd row into the table, pass it over, or add it to the gap."""
        line, cells = int(part.batch.lines[at]), part.batch.cells(at)
        values = [float(column[at]) for column in part.values]
        valued = any(map(math.isfinite, values))
        good = valued and not any(map(math.isinf, values))
        nearest = line <= self.run.last + 1 + len(self.gap) or not self.run.rows
        adjoins = nearest and not self.ended and all(odd.cut for odd in self.gap)
        if self.labels.is_comment(cells):
            self.run.last += adjoins and not self.gap
            return self._drop("as commented out", line) if good and 0 not in self.chosen else None
        earlier = [odd.label for odd in self.gap[-20:] if odd.label]
        label = "" if self.every else self.labels.summary(cells, earlier)
        odd = _Odd(part, at, line, cells, label, valued)
        is_row, full = self.shape.has(cells), len(cells) >= self.shape.needed
        if label or spelt(cells) in self.layout.above:
            self.gap.append(odd)
        elif adjoins and is_row and not self.gap and self._is_cut(cells, part.batch.unfinished):
            self.gap.append(odd._replace(cut=True))
        elif adjoins and (is_row or (full and self.every)):
            self._refuse_misfit(odd)
            self._extend(part, at, at + 1)
        elif good and (full or adjoins) and not self.shape.misfits(cells):
            self._extend(part, at, at + 1)
        else:
            self.gap.append(odd)

    def _is_cut(self, cells: Cells, unfinished: bool) -> bool:
        """Whether a chosen cell may be incomplete, if nothing follows."""
        last = len(cells) - 1
        if self.every or self.ragged or last > max(self.chosen) or self.table.format != "text":
            return False
        if not unfinished:
            return len(cells) < self.shape.needed
        column = [*(row[last] for row in self.table.sample[:-1]), cells[last]]
        *usual, given = (len(re.sub(r"^[^.,]*", "", str(cell))) for cell in column)
        fewer_decimals = len(usual) >= FIXED_FORMAT and min(usual) == max(usual) > given
        return len(cells) < self.shape.width or fewer_decimals

    def _refuse_misfit(self, odd: _Odd) -> None:
        named = self.shape.width < len(odd.cells) <= len(self.table.names)
        if self.shape.misfits(odd.cells) and not named:
            raise InputError(
                f"line {odd.line} has {len(odd.cells)} cells where the table has "
                f"{self.shape.width}. Write NA for a missing cell, quote a cell that holds the "
                "separator, start the line with #, or end the table above it with --rows."
            )

    def _extend(self, part: Part, start: int, stop: int) -> None:
        x, line = part.values[0][start:stop], int(part.batch.lines[start])
        x = x if np.isfinite(x).all() else x[np.isfinite(x)]
        if self.ended or (self.gap and self._divides(line, x[0] if len(x) else np.nan)):
            top = line - 1 if self.gap and self.gap[-1].line == line - 1 else line
            self._end_run()
            self.run = Run(top, line, line)
            self.rivals.append(self.run)
            self.first_x, self.last_x, self.trends, self.ended = np.nan, np.nan, [-1, 1], False
        elif self.gap:
            self._bridge()
        if len(x) and self.trends:
            steps = x - np.append(self.last_x, x[:-1])
            self.trends = [trend for trend in self.trends if not (trend * steps < 0).any()]
        if len(x):
            self.first_x, self.last_x = x[0] if np.isnan(self.first_x) else self.first_x, x[-1]
        self.run.last = int(part.batch.lines[stop - 1])
        self.run.rows += stop - start
        part.keep[start:stop] = self.run is self.main

    def _divides(self, line: int, x: float) -> bool:
        """Whether the rows after the gap, which start with `x` on `line`, are another table."""
        unexplained = [
            odd.cells for odd in self.gap if not (odd.label or self.shape.has(odd.cells))
        ]
        words = [cells for cells in unexplained if spelt(cells[: self.shape.needed])]
        if not words or not self.run.rows:
            return False
        goes_on = any(trend * (x - self.last_x) >= 0 for trend in self.trends)
        spaced = line - self.run.last - 1 > len(self.gap)
        if self._repeats_header():
            only_repeats = not spaced and all(spelt(cells) in self.layout.above for cells in words)
            return not (goes_on or only_repeats or self.one_table or self.grouped)
        if any(self.shape.role(cells) == Role.NAMES for cells in words):
            self.interrupted |= goes_on and line == self.run.last + 2 and self.run.rows > 2
            return True
        timed = self.table.kinds[self.chosen[0]] in (Kind.DATE, Kind.TIME)
        starts_again = not goes_on and (bool(self.trends) or x == self.first_x)
        return (spaced or starts_again) and not (self.one_table or (goes_on and timed))

    def _repeats_header(self) -> bool:
        lines = (self.layout.above.get(spelt(odd.cells)) for odd in self.gap)
        return self.layout.header_line in lines

    def _bridge(self) -> None:
        """The table goes on, so the rows of the gap lie within it."""
        repeats, totals = self._repeats_header(), any(is_total(odd.label) for odd in self.gap)
        for odd in self.gap:
            if odd.cut and len(self.gap) > 1:
                self._drop("as cut short", odd.line)
            elif odd.label and totals:
                self._drop("as a summary", odd.line)
            elif repeats or spelt(odd.cells) in self.layout.above:
                continue
            elif self.every or odd.cut or (odd.valued and not self._heads_the_table(odd)):
                self._refuse_misfit(odd)
                odd.part.keep[odd.at] = self.run is self.main
                self.labels.names.add(odd.label)
                self.ragged |= odd.cut
            else:
                self._drop(WORDY, odd.line)
        self.gap = []

    def _heads_the_table(self, odd: _Odd) -> bool:
        """Whether a row such as Blank,0.01 stands above the readings, and is no slip among them."""
        x = odd.cells[self.chosen[0] :][:1]
        return not (self.run.rows or odd.label or any(re.search(r"\d", str(cell)) for cell in x))

    def _end_run(self) -> None:
        for odd in self.gap:  # Those that could be taken for readings are named.
            adjoins = odd.line == self.run.last + 1 and len(odd.cells) == self.shape.width
            if odd.cut:
                self._drop("as cut short", odd.line)
            elif odd.valued and (odd.label or adjoins or self.shape.has(odd.cells)):
                self._drop("as a summary" if odd.label else WORDY, odd.line)
        self.rivals += runs((odd.line, odd.cells) for odd in self.gap if not (odd.label or odd.cut))
        self.gap = []

    def _drop(self, reason: str, line: int) -> None:
        if self.run is self.main:
            self.dropped.setdefault(reason, Lines(f"dropped {reason}")).add([line])

    def _decide(self, finished: bool) -> None:
        """Stop if another run of rows may be the table that is meant."""
        if not (rival := max(self.rivals, key=lambda run: run.rows, default=None)):
            return
        a, b = sorted([self.main, rival], key=lambda run: run.first)
        end = b.last if finished else ""
        message = (
            f"there are two tables, on {self.table.place}s {a.first} to {a.last} and {b.first} to "
            f"{end or 'further down'}. Choose with --rows {a.top}:{a.last} or --rows {b.top}:{end}."
            " If they are one table, remove the words between them."
        )
        few, many = sorted([a.rows, b.rows])
        comparable = many < few * (2 if few < 3 else 3 if few < 10 else 5)
        if comparable or (self.interrupted and few > 2):
            raise InputError(message)
        if rival is b and rival.rows == many:
            raise LongerTableError(message, rival.first)
        if rival.rows > LONGEST_GAP / 2 and not finished:  # Its rows would be slow to count.
            raise InputError(message)
