"""Open a file of any format, and stream the rows of its table as numbers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array, Indices
from polysweep.data.reading.cells import Cells
from polysweep.data.reading.columns import date_and_time, x_kind
from polysweep.data.reading.extent import Extent, Parsed
from polysweep.data.reading.parquet import open_parquet
from polysweep.data.reading.records import Table
from polysweep.data.reading.spelling import VALUES, Kind, is_value
from polysweep.errors import InputError
from polysweep.study.formats import is_parquet, signature
from polysweep.study.read_options import ReadOptions

SECOND, DAY = 1e6, 86_400e6  # in microseconds
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(path: Path, options: ReadOptions, start: int = 1) -> Table:
    """`start` is a line above which there is known to be no table worth reading."""
    lines = range(max(start, options.lines().start), options.lines().stop)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError("a pipe or device cannot be read twice. Give - for standard input.")
    if not is_parquet(path) and signature(path) in WORKBOOKS:
        from polysweep.data.reading.workbook import open_workbook

        return open_workbook(path, options, lines)
    if options.sheet is not None:
        raise InputError("only a workbook has sheets. Leave out --sheet.")
    if is_parquet(path):
        return open_parquet(path, lines)
    from polysweep.data.reading.text import open_text

    return open_text(path, options, lines)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Report whatever goes wrong in reading as a fault of the named file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name or path}: {error}") from error
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check the path.") from error
    except (KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
        raise
    except BaseException as error:  # Decoders fail in many ways; a Rust panic is no Exception.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path.name} cannot be read ({cause}). If it is damaged or cut short, save it again."
        ) from error


class Block(NamedTuple):
    """Rows of the table. A missing cell's value is NaN, and a bad one's is infinite."""

    lines: Indices
    values: list[Array]
    columns: dict[int, pa.Array]


class Stream:
    """The values of `columns`. If the first holds dates or times, it gives microseconds."""

    def __init__(
        self,
        table: Table,
        columns: list[int],
        options: ReadOptions,
        ids: Sequence[int] = (),
        *,
        dates: bool = True,
        every: bool = False,
    ) -> None:
        self.table, self.options, self.ids, self.every = table, options, list(ids), every
        pair = date_and_time(table, columns[0]) if dates else None
        pair = None if pair and {*pair} & {*columns[1:], *ids} else pair
        self.columns, self.time = ([pair[0], *columns[1:]], pair[1]) if pair else (columns, None)
        x = self.columns[0]
        kinds = {at: table.kinds[at] for at in self.columns}
        kinds[x] = x_kind(table, x) if dates else kinds[x]
        kinds = {at: found if found in VALUES else Kind.NUMBER for at, found in kinds.items()}
        if dated := [at for at in columns[1:] if kinds[at] == Kind.DATE]:
            raise InputError(
                f"{self.column(dated[0])} holds dates, which only x may. Give it to --x."
            )
        self.cells = Cells(table, kinds | ({pair[1]: Kind.TIME} if pair else {}), options)
        self.kind = kinds[x]
        self.clock = self.kind == Kind.TIME and self.cells.is_clock(x)
        self.extent: Extent | None = None
        self.end = 0  # the last line of the file, once it has been reached

    def name(self, at: int, otherwise: str) -> str:
        """With the unit that the cells carry."""
        label = self.cells.affixes.get(at, [""])[0]
        name = self.table.names[at] or (label[:-1] if len(label) > 1 else otherwise)
        unit = self.cells.unit(at)
        return name if not unit or name.endswith((f"({unit})", f"[{unit}]")) else f"{name} ({unit})"

    def column(self, at: int) -> str:
        return f"column {repr(self.table.names[at][:60]) if self.table.names[at] else at + 1}"

    def blocks(self, others: Sequence[int] = ()) -> Iterator[Block]:
        """Each block also holds the cells of the ids and of `others`, as they were."""
        wanted = {at: self.cells.parsed_by(at) for at in self.cells.kinds}
        wanted |= dict.fromkeys([*self.ids, *others])
        if self.table.layout:
            one = self.options.rows is not None
            self.extent = Extent(
                self.table, self.columns, self.ids, one_table=one, every=self.every
            )
            parts = self.extent.follow(self._parsed(wanted | dict.fromkeys(self.extent.labels)))
        else:
            parts = self._parsed(wanted)
        midnight = _Midnight(self) if self.clock else None
        for batch, values, keep in parts:
            lines, columns = batch.lines, batch.columns
            if keep is not None and not keep.all():
                lines, values = lines[keep], [column[keep] for column in values]
                columns = {at: column.filter(keep) for at, column in columns.items()}
            if len(lines):
                values[0] = midnight.unwrapped(values[0]) if midnight else values[0]
                yield Block(lines, values, columns)

    def _parsed(self, wanted: dict[int, str | None]) -> Iterator[Parsed]:
        for batch in self.table.batches(wanted):
            self.end = batch.end
            if len(batch.lines):
                x, *rest = (self.cells.convert(batch.columns[at], at) for at in self.columns)
                if self.time is not None:
                    time = self.cells.convert(batch.columns[self.time], self.time)
                    x = np.where(np.isinf(x) | (time > DAY), np.inf, x + time)
                timed = (self.cells.kinds[at] == Kind.TIME for at in self.columns[1:])
                rest = [
                    t / SECOND if is_time else t for t, is_time in zip(rest, timed, strict=True)
                ]
                yield Parsed(batch, [x, *rest])

    def cell(self, block: Block, index: int, row: int) -> tuple[int, str]:
        """The position and the text of the cell behind a value."""
        at = self.columns[index]
        if index == 0 and self.time is not None:
            date = self.cells.convert(block.columns[at][row : row + 1], at)
            at = at if np.isinf(date).any() else self.time
        return at, as_text(block.columns[at][row : row + 1])[0].as_py() or ""


class _Midnight:
    """Times of day that run on, or run back, pass into another day when they jump by half of one."""  # noqa: E501

    def __init__(self, stream: Stream) -> None:
        x = stream.columns[0]
        texts = [str(cell) for cell in stream.cells.sampled(x) if is_value(cell)]
        steps = np.diff(stream.cells.convert(pa.array(texts), x)) % DAY
        onward, back = ((steps > 0) & (steps < DAY / 2)).sum(), (steps > DAY / 2).sum()
        self.trend = 1 if onward >= 4 * back else -1 if back >= 4 * onward else 0
        self.last, self.days = np.nan, 0

    def unwrapped(self, x: Array) -> Array:
        self.trend *= not (x[np.isfinite(x)] > DAY).any()  # They were elapsed times after all.
        if not len(times := x[known := np.isfinite(x)]):
            return x
        crossed = self.trend * np.diff(times, prepend=self.last) < -DAY / 2
        days = self.days + self.trend * np.cumsum(crossed)
        self.last, self.days, x = times[-1], days[-1], x.copy()
        x[known] += days * DAY
        return x


def as_text(column: pa.Array) -> pa.Array:
    """Trimmed, and null where that leaves nothing."""
    import pyarrow.compute as pc

    if pa.types.is_struct(column.type):
        return pc.coalesce(*map(as_text, column.flatten()))
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    if pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
    return pc.if_else(pc.equal(text, ""), None, text)


def spell_origin(microseconds: float, clock: bool) -> str:
    moment = np.datetime64(int(microseconds), "us").item()
    if not isinstance(moment, datetime):
        raise InputError("a date lies outside the years 1 to 9999. Correct it.")
    return moment.time().isoformat() if clock else moment.isoformat().removesuffix("T00:00:00")


def from_origin(x: Array, origin: str | None, timed: bool) -> Array:
    """Microseconds as days from a date, or as seconds from a time of day."""
    if origin is None:
        return x / SECOND if timed else x
    start = np.datetime64(f"1970-01-01T{origin}" if timed else origin, "us").astype(np.int64)
    return (x - float(start)) / (SECOND if timed else DAY)


def clock_origin(x_name: str) -> str | None:
    """A model's name for x says which time of day it counts from."""
    found = re.search(r"\(s from ([\d:.]+)\)$", x_name)
    return found[1] if found else None
