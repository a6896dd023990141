"""The reader's entry points for fitting: check a file once, then stream the rows that it gave."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from polysweep.arrays import Array, Indices
from polysweep.data.reading.curves import Curves, Fault, used_rows
from polysweep.data.reading.extent import TwoTablesError
from polysweep.data.reading.parquet import record_batches
from polysweep.data.reading.records import LISTED_LINES, Chunk, Lines, Reading
from polysweep.data.reading.sentinels import Extremes, spelt
from polysweep.data.reading.spelling import Kind
from polysweep.data.reading.stream import blaming, from_origin, spell_origin
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

NAMED_FAULTS = 12  # spellings of bad cells in one message
MOST_FAULTS = 10_000  # bad cells, after which no more are looked for
HOUR = 3_600e6  # Times that start within the first hour are taken to have started at 0:00.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
Progress = Callable[[int], None] | None


def scan(
    path: Path,
    options: ReadOptions,
    spool: Path,
    *,
    origin: str | None = None,
    progress: Progress = None,
) -> Reading:
    """Validate every row in one pass, and write those of text or a workbook to `spool` as Parquet.

    Dates and clock times count from `origin`, or else from the earliest.
    """
    start = 1
    while True:
        try:
            return _Scan(path, options, start).run(spool, origin, progress)
        except InputError as error:
            if not isinstance(cause := error.__cause__, TwoTablesError) or not cause.longer:
                raise
            start = cause.longer


def chunks(
    path: Path, spool: Path, reading: Reading
) -> Iterator[tuple[Array, Array, Array | None]]:
    """The rows that `scan` used, in file order. The arrays may be read-only."""
    return (chunk[:3] for chunk in numbered_chunks(path, spool, reading))


def numbered_chunks(path: Path, spool: Path, reading: Reading) -> Iterator[Chunk]:
    """The same rows, with their lines and groups."""
    for chunk in _replayed(path, spool, reading.options, reading.format):
        yield chunk._replace(x=from_origin(chunk.x, reading.origin, reading.timed))


def lines_of(path: Path, spool: Path, reading: Reading, indices: Indices) -> Indices:
    """The lines of some of the used rows, which are counted from 0."""
    stacked = reading.options.pool or reading.options.many_curves
    if not len(indices) or (
        reading.format == "Parquet" and not reading.rows_dropped and not stacked
    ):
        return np.asarray(indices, np.int64) + reading.first_line
    lines, first = np.zeros(len(indices), np.int64), 0
    for chunk in numbered_chunks(path, spool, reading):
        here = (first <= indices) & (indices < first + len(chunk.x))
        lines[here] = chunk.lines[indices[here] - first]
        first += len(chunk.x)
    return lines


def _replayed(path: Path, spool: Path, options: ReadOptions, form: str) -> Iterator[Chunk]:
    if form == "Parquet":
        with blaming(path):
            yield from (
                used_rows(rows, used) for _, rows, used in Curves(path, options) if used.any()
            )
        return
    for batch in record_batches(spool, None):
        found = {name: batch[name].to_numpy() for name in batch.schema.names}
        x = found["x"].astype(np.float64, copy=False)
        yield Chunk(x, found["t"], found.get("sigma"), found["line"], found.get("group"))


class _Scan:
    def __init__(self, path: Path, options: ReadOptions, start: int) -> None:
        with blaming(path):
            self.curves = Curves(path, options, start)
        self.path, self.options, self.stream = path, options, self.curves.stream
        self.table, self.groups = self.stream.table, self.curves.groups
        self.used, self.earliest = 0, np.inf
        self.missing, self.bad = (
            Lines("dropped for a missing value"),
            Lines("dropped for a bad cell"),
        )
        self.notable = {fate: Lines(f"of those used {fate}") for fate in self.table.notable}
        self.faults: dict[str, Fault] = {}
        keeps_all = "none" in map(str.lower, options.missing)
        numeric = [0, 1][self.stream.kind in (Kind.DATE, Kind.TIME) :]
        self.extremes = {index: Extremes() for index in numeric if not keeps_all}
        self.span: list[int] = []  # the table's first and last line

    def run(self, spool: Path, origin: str | None, progress: Progress) -> Reading:
        with ExitStack() as on_failure:
            on_failure.callback(spool.unlink, missing_ok=True)
            with _spooling(spool, self.stream.kind == Kind.DATE) as write:
                for chunk in self._checked():
                    if self.table.format != "Parquet":
                        write(chunk)
                    if progress:
                        progress(self.used + self.missing.count)
            with blaming(self.path):
                self._refuse_faults()
                self._find_sentinels(spool)
                reading = self._reading(origin)
            on_failure.pop_all()
        return reading

    def _checked(self) -> Iterator[Chunk]:
        with blaming(self.path):
            for block, rows, used in self.curves:
                self.span = [*(self.span[:1] or [int(rows.lines[0])]), int(rows.lines[-1])]
                if self.groups and rows.groups is not None:
                    self.groups.count(rows.groups, used, rows.x, rows.t)
                if not used.all():
                    bad = self.curves.bad_rows(rows)
                    self.bad.add(rows.lines[bad])
                    self.missing.add(np.delete(rows.lines, np.append(np.flatnonzero(used), bad)))
                    if self.groups and rows.groups is not None:
                        codes, firsts = np.unique(rows.groups[bad], return_index=True)
                        for code, row in zip(codes.tolist(), bad[firsts].tolist(), strict=True):
                            if code not in self.groups.faults:
                                fault = self.curves.fault(block, rows, row)
                                self.groups.faults[code] = self.curves.explain([fault], True)
                    for row in bad[: 1 if self.groups else MOST_FAULTS].tolist():
                        if len(self.faults) <= NAMED_FAULTS:
                            fault = self.curves.fault(block, rows, row)
                            self.faults.setdefault(fault[2], fault)
                chunk = used_rows(rows, used)
                self.used += len(chunk.x)
                if self.stream.kind in (Kind.DATE, Kind.TIME):
                    self.earliest = chunk.x.min(initial=self.earliest)
                for index, seen in self.extremes.items() if not self.groups else ():
                    seen.add(chunk[index])
                for fate, lines in self.table.notable.items():
                    self.notable[fate].add(np.intersect1d(lines, chunk.lines))
                if self.bad.count > MOST_FAULTS and not self.groups:
                    return
                if len(chunk.x):
                    yield chunk

    def _refuse_faults(self) -> None:
        if self.faults and not (self.groups and self.used):
            faults = list(self.faults.values())
            may_drop = self.used > 0 and len(faults) <= NAMED_FAULTS
            raise InputError(self.curves.explain(faults[:NAMED_FAULTS], may_drop))
        if not self.used:
            columns = " and ".join(
                map(self.stream.column, self.stream.columns[:3] + self.curves.by)
            )
            blamed = ["--x", "--t", *["--missing"][: len(self.options.missing)]]
            blamed += ["--rows"] if self.options.rows else []
            raise InputError(f"no row has a value in each of {columns}. Check {', '.join(blamed)}.")

    def _find_sentinels(self, spool: Path) -> None:
        """Stop a single curve, or blame the groups. Only then are the rows read again."""

        def by_group(index: int, wanted: list[int]) -> Iterator[tuple[int, Array, Indices]]:
            for chunk in (
                _replayed(self.path, spool, self.options, self.table.format) if wanted else ()
            ):
                if chunk.groups is None:
                    yield 0, chunk[index], chunk.lines
                    continue
                rows = np.flatnonzero(np.isin(chunk.groups, wanted))
                rows = rows[chunk.groups[rows].argsort(kind="stable")]
                codes, starts = np.unique(chunk.groups[rows], return_index=True)
                for code, some in zip(codes.tolist(), np.split(rows, starts[1:]), strict=False):
                    yield code, chunk[index][some], chunk.lines[some]

        for index, whole in self.extremes.items():
            seen = {0: whole}
            if self.groups:
                seen = {
                    code: Extremes()
                    for code in np.flatnonzero(self.groups.suspects(index)).tolist()
                }
                for code, values, _ in by_group(index, list(seen)):
                    seen[code].add(values)
            found = {code: value for code in seen if (value := seen[code].sentinel()) is not None}
            places = {code: Lines("") for code in found}
            for code, values, lines in by_group(index, list(found)):
                places[code].add(lines[values == found[code]])
            for code, value in found.items():
                wide = self.groups is not None and not self.curves.by
                at = self.stream.columns[index + code * (index and wide)]
                column = "t" if index and self.options.pool else self.stream.column(at)
                shown = spelt(value)
                places[code].fate = f"row{'s' * (places[code].count > 1)}"
                message = (
                    f"{column} holds {shown} in {places[code].describe(self.table.place)}, far from "  # noqa: E501
                    "its other values, like a code for a missing reading. Drop those rows with "
                    f"--missing {shown}, or keep them with --missing none."
                )
                if not self.groups:
                    raise InputError(message)
                self.groups.faults.setdefault(code, message)

    def _reading(self, origin: str | None) -> Reading:
        stream, curves, table = self.stream, self.curves, self.table
        dated, timed = stream.kind == Kind.DATE, stream.kind == Kind.TIME
        if origin and timed != (origin[2] == ":"):
            origin = None  # The caller sees that the two files differ.
        if origin is None and (dated or (stream.clock and self.earliest % (24 * HOUR) >= HOUR)):
            origin = spell_origin(self.earliest, timed)
        x_name = stream.name(stream.columns[0], "x")
        if timed and origin:
            x_name = f"{x_name[:-4].rstrip()} (s from {origin})"
        dropped = [self.missing, self.bad]
        passed_over = list(stream.extent.dropped.values()) if stream.extent else []
        count = len(curves.t)
        in_table = (self.used + self.missing.count + self.bad.count) // count
        reading = Reading(
            x_name=x_name,
            t_name=curves.t_name,
            sigma_name=stream.name(curves.sigma[0], "sigma") if curves.sigma else None,
            rows_used=self.used,
            rows_dropped=sum(lines.count for lines in dropped + passed_over),
            dropped_lines=sorted({n for some in dropped + passed_over for n in some.first})[
                :LISTED_LINES
            ],
            x_origin=origin if dated else None,
            clock_origin=origin if timed else None,
            timed=timed,
            utc=dated and stream.cells.calendar.utc,
            format=table.format,
            first_line=self.span[0],
            lines_outside=stream.end - in_table - sum(lines.count for lines in passed_over),
            options=self.options,
            groups=self.groups.records() if self.groups else [],
        )
        return replace(reading, account=self._account(reading, dropped + passed_over))

    def _account(self, reading: Reading, dropped: list[Lines]) -> str:
        stream, curves, table, place = self.stream, self.curves, self.table, self.table.place
        source = (
            f"{SEPARATORS[table.separator]}-separated text" if table.separator else table.format
        )
        source += f", sheet {table.sheet!r}" if table.sheet else ""
        source += " with decimal commas" if stream.cells.mark == "," else ""

        def column(role: str, positions: list[int], name: str | None) -> str:
            shown = [str(at + 1) for at in positions]
            shown[3:-1] = ["..."] if len(shown) > 5 else shown[3:-1]
            plural = "s" * (len(shown) > 1)
            return f"{role} is column{plural} {', '.join(shown)}" + f" ({name})" * (name != role)

        x = stream.columns[0]
        columns = [
            column("x", [x], stream.name(x, "x") if not reading.timed else table.names[x] or "x")
        ]
        if stream.time is not None:
            columns[0] += f" joined with the time of day in column {stream.time + 1}"
        if reading.origin or reading.timed:
            columns[0] += (
                f" in {'seconds' if reading.timed else 'days'} from {reading.origin or '0:00'}"
            )
        columns[0] += " UTC" * reading.utc
        columns.append(column("t", curves.t, reading.t_name))
        columns += [column("sigma", curves.sigma, reading.sigma_name)] if curves.sigma else []
        columns += (
            [column("the group", curves.by, table.names[curves.by[0]] or "the group")]
            if curves.by
            else []
        )

        counts = [f"{self.used:,} row{'s' * (self.used != 1)} used"]
        counts[0] += f" ({len(curves.t):,} to a {place})" * (len(curves.t) > 1)
        counts += [lines.describe(place) for lines in dropped if lines.count] or ["none dropped"]
        if outside := reading.lines_outside:
            counts.append(
                f"{outside:,} {place}{'s' * (outside > 1)} outside the table, which is on "
                f"{place}s {self.span[0]} to {self.span[1]}"
            )
        notes = [f" {lines.describe(place)}." for lines in self.notable.values() if lines.count]
        return f"Read as {source}: {', '.join(columns)}. {', '.join(counts)}.{''.join(notes)}"


@contextmanager
def _spooling(spool: Path, dated: bool) -> Iterator[Callable[[Chunk], None]]:
    """A function that appends rows to `spool`. Dates are written as timestamps."""
    plain = {"use_dictionary": False, "compression": "none", "write_statistics": False}
    writers: list[pq.ParquetWriter] = []

    def write(chunk: Chunk) -> None:
        x = chunk.x.astype(np.int64).view("M8[us]") if dated else chunk.x
        named = zip(["x", "t", "sigma", "line", "group"], [x, *chunk[1:]], strict=True)
        batch = pa.record_batch({name: column for name, column in named if column is not None})
        schema = pa.schema(field.with_nullable(False) for field in batch.schema)
        if not writers:
            steps = {"line": "DELTA_BINARY_PACKED"}
            writers.append(
                stack.enter_context(pq.ParquetWriter(spool, schema, column_encoding=steps, **plain))
            )
        writers[0].write_batch(pa.record_batch(batch.columns, schema=schema))

    with ExitStack() as stack:
        yield write
