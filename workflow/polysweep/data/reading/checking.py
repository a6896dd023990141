"""The one pass that checks every row of a file, and counts what becomes of it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.data.reading.account import account
from polysweep.data.reading.curves import Curves, Fault
from polysweep.data.reading.records import HOUR, LISTED_LINES, Chunk, Lines, Reading
from polysweep.data.reading.sentinels import Extremes, warning
from polysweep.data.reading.spelling import Kind
from polysweep.data.reading.stream import Block
from polysweep.data.reading.times import microseconds, spell_origin
from polysweep.errors import InputError

NAMED_FAULTS = 12  # spellings of bad cells in one message
MOST_FAULTS = 2_000  # bad cells, after which no more are looked for
FEWEST_SUMMED = 5  # rows, of which a last one may by chance be the sum
Replay = Callable[[], Iterator[Chunk]]


class Check:
    def __init__(self, curves: Curves) -> None:
        self.curves, self.stream, self.groups = curves, curves.stream, curves.groups
        self.table, self.options = curves.stream.table, curves.stream.options
        self.used, self.first_line, self.last_line, self.earliest = 0, 0, 0, np.inf
        self.sums, self.last = np.zeros(2), (0, np.zeros(2))  # of x and t; the last with its line
        self.missing = Lines("dropped for a missing value")
        self.bad = Lines("dropped for a bad cell")
        self.notes = [Lines(fate) for fate in self.table.notable]
        self.faults: dict[str, Fault] = {}  # by spelling
        self.on_clock = self.stream.kind in (Kind.DATE, Kind.TIME)
        keeps_all = "none" in map(str.lower, self.options.missing)
        self.extremes = {index: Extremes() for index in range(self.on_clock, 2) if not keeps_all}

    def __iter__(self) -> Iterator[Chunk]:
        """The rows that are used. A fault of a single curve is raised after the last of them."""
        for block, rows, used in self.curves:
            self.first_line = self.first_line or int(rows.lines[0])
            self.last_line = int(rows.lines[-1])
            if not used.all():
                self._count_unused(block, rows, used)
            chunk = rows.take(used)
            self.used += len(chunk.x)
            self.earliest = chunk.x.min(initial=self.earliest) if self.on_clock else 0
            if len(chunk.x):
                with np.errstate(all="ignore"):
                    self.sums += chunk.x.sum(), chunk.t.sum()
                self.last = int(chunk.lines[-1]), np.array([chunk.x[-1], chunk.t[-1]])
            for note in self.notes:
                note.add(np.intersect1d(self.table.notable[note.fate], chunk.lines))
            if self.groups:
                self.groups.count(rows, chunk)
            for index, seen in () if self.groups else self.extremes.items():
                seen.add((chunk.x, chunk.t)[index])
            yield chunk
            if self.bad.count > MOST_FAULTS and not self.groups:
                break
        if self.faults and not (self.groups and self.used):
            faults = list(self.faults.values())
            may_drop = self.used > 0 and len(faults) <= NAMED_FAULTS
            raise InputError(self.curves.explain(faults[:NAMED_FAULTS], may_drop))
        if not self.used:
            columns = " and ".join(
                map(self.stream.column, self.stream.columns[:3] + self.curves.by)
            )
            given = {"--missing": self.options.missing, "--rows": self.options.rows}
            blamed = ", ".join(["--x", "--t", *filter(given.get, given)])
            raise InputError(f"no row has a value in each of {columns}. Check {blamed}.")
        self._refuse_total()

    def _refuse_total(self) -> None:
        """A spreadsheet's row of sums need have no label."""
        line, last = self.last
        summed = last.all() and np.allclose(self.sums / 2, last, rtol=1e-9, atol=0)
        if summed and self.used > FEWEST_SUMMED and self.table.layout and not self.options.rows:
            raise InputError(
                f"{self.table.place} {line} holds the sums of the rows above it. Leave it out with "
                f"--rows :{line - 1}, or keep it with --rows :{line}."
            )

    def _count_unused(self, block: Block, rows: Chunk, used: Mask) -> None:
        is_bad = np.isinf([rows.x, rows.t, rows.t if rows.sigma is None else rows.sigma]).any(0)
        self.bad.add(rows.lines[is_bad])
        self.missing.add(rows.lines[~used & ~is_bad])
        bad = np.flatnonzero(is_bad)
        if self.groups and rows.groups is not None:
            codes, firsts = np.unique(rows.groups[bad], return_index=True)
            for code, row in zip(codes.tolist(), bad[firsts].tolist(), strict=True):
                if code not in self.groups.faults:
                    fault = self.curves.fault(block, rows, row)
                    self.groups.faults[code] = self.curves.explain([fault], may_drop=True)
        for row in bad[: 1 if self.groups else MOST_FAULTS].tolist():
            if len(self.faults) <= NAMED_FAULTS:
                fault = self.curves.fault(block, rows, row)
                self.faults.setdefault(fault.text, fault)

    def find_sentinels(self, replay: Replay) -> None:
        """Stop a single curve, or blame some groups. Only suspects cause another pass."""
        for index, extremes in self.extremes.items():
            seen = {0: extremes}
            if self.groups:
                seen = {code: Extremes() for code in self.groups.suspects(index)}
                for code, values, _ in _by_group(replay, index, list(seen)):
                    seen[code].add(values)
            found = {code: value for code in seen if (value := seen[code].sentinel())}
            places = {code: Lines("") for code in found}
            for code, values, lines in _by_group(replay, index, list(found)):
                places[code].add(lines[values == found[code]])
            for code, value in found.items():
                at = self.stream.columns[index and 1 + (0 if self.curves.by else code)]
                column = "t" if index and self.options.pool else self.stream.column(at)
                message = warning(column, value, places[code], self.table.place)
                if not self.groups:
                    raise InputError(message)
                self.groups.faults.setdefault(code, message)

    def reading(self, origin: str | None) -> Reading:
        stream, curves = self.stream, self.curves
        dated, timed = stream.kind == Kind.DATE, stream.kind == Kind.TIME
        zero = 0.0
        if origin and self.on_clock and timed == (origin[2] == ":"):
            zero = microseconds(origin)
        elif dated or (stream.clock and not 0 <= self.earliest < HOUR):
            # A clock that starts within the first hour is taken for a timer, started at 0:00.
            zero, origin = float(self.earliest), spell_origin(self.earliest, timed)
        else:
            origin = None
        x_name = stream.name(stream.columns[0], "x")
        passed_over = list(stream.extent.dropped.values()) if stream.extent else []
        dropped = [self.missing, self.bad, *passed_over]
        taken = (self.used + self.missing.count + self.bad.count) // len(curves.t)
        reading = Reading(
            x_name=f"{x_name[:-4].rstrip()} (s from {origin})" if timed and origin else x_name,
            t_name=curves.t_name,
            sigma_name=stream.name(curves.sigma[0], "sigma") if curves.sigma else None,
            by_name=(self.table.names[curves.by[0]] or None) if curves.by else None,
            rows_used=self.used,
            rows_dropped=sum(lines.count for lines in dropped),
            dropped_lines=sorted({n for lines in dropped for n in lines.first})[:LISTED_LINES],
            x_origin=origin if dated else None,
            clock_origin=origin if timed else None,
            zero=zero,
            timed=timed,
            utc=dated and stream.cells.calendar.utc,
            format=self.table.format,
            start=curves.start,
            first_line=self.first_line,
            last_line=self.last_line,
            lines_outside=stream.end - taken - sum(lines.count for lines in passed_over),
            options=self.options,
            groups=self.groups.records() if self.groups else [],
        )
        return replace(reading, account=account(curves, reading, dropped, self.notes))


def _by_group(
    replay: Replay, index: int, wanted: list[int]
) -> Iterator[tuple[int, Array, Indices]]:
    """The x (0) or t (1) of some groups, with their lines. A single curve is group 0."""
    for chunk in replay() if wanted else ():
        groups = np.zeros(len(chunk.x), np.int32) if chunk.groups is None else chunk.groups
        rows = np.flatnonzero(np.isin(groups, wanted))
        rows = rows[groups[rows].argsort(kind="stable")]
        codes, starts = np.unique(groups[rows], return_index=True)
        for code, some in zip(codes.tolist(), np.split(rows, starts[1:]), strict=False):
            yield code, (chunk.x, chunk.t)[index][some], chunk.lines[some]
