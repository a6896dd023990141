"""Open a file of any format, and stream the rows of its table as numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array, Indices
from polysweep.data.reading.cells import Cells, as_text
from polysweep.data.reading.columns import date_and_time, x_kind
from polysweep.data.reading.extent import Extent, Part
from polysweep.data.reading.parquet import open_parquet
from polysweep.data.reading.records import DAY, SECOND, Table
from polysweep.data.reading.spelling import VALUES, Kind
from polysweep.data.reading.times import Midnight
from polysweep.errors import InputError
from polysweep.study.formats import is_parquet, signature
from polysweep.study.read_options import ReadOptions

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
        self.columns = [pair[0], *columns[1:]] if pair else columns
        self.time = pair[1] if pair else None  # the column of times of day that is joined to x
        x = self.columns[0]
        kinds = {at: table.kinds[at] for at in self.columns}
        kinds[x] = x_kind(table, x) if dates else kinds[x]
        kinds = {at: found if found in VALUES else Kind.NUMBER for at, found in kinds.items()}
        if dated := [at for at in columns[1:] if kinds[at] == Kind.DATE]:
            raise InputError(f"{self.column(dated[0])} holds dates. Give it to --x.")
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

    def midnight(self) -> Midnight | None:
        """What lets times of day run on from one day into the next."""
        if not self.clock:
            return None
        texts = pa.array(map(str, self.cells.sampled(self.columns[0])))
        return Midnight(self.cells.convert(texts, self.columns[0]))

    def blocks(self, others: Sequence[int] = ()) -> Iterator[Block]:
        """Each block also holds the cells of the ids and of `others`, as they were."""
        wanted = {at: self.cells.parsed_by(at) for at in self.cells.kinds}
        wanted |= dict.fromkeys([*self.ids, *others])
        if layout := self.table.layout:
            one_table = self.options.rows is not None
            self.extent = Extent(self.table, layout, self.columns, self.ids, one_table, self.every)
            wanted |= dict.fromkeys(self.extent.labels.columns)
        parts = self._parts(wanted)
        for batch, values, keep in self.extent.follow(parts) if self.extent else parts:
            if not self.extent or keep.all():
                yield Block(batch.lines, values, batch.columns)
            elif keep.any():
                columns = {at: column.filter(keep) for at, column in batch.columns.items()}
                yield Block(batch.lines[keep], [column[keep] for column in values], columns)

    def _parts(self, wanted: dict[int, str | None]) -> Iterator[Part]:
        for batch in self.table.batches(wanted):
            self.end = batch.end
            if not len(batch.lines):
                continue
            values = [self.cells.convert(batch.columns[at], at) for at in self.columns]
            if self.time is not None:
                time = self.cells.convert(batch.columns[self.time], self.time)
                values[0] = np.where(np.isinf(values[0]) | (time > DAY), np.inf, values[0] + time)
            for index, at in enumerate(self.columns[1:], 1):
                if self.cells.kinds[at] == Kind.TIME:
                    values[index] = values[index] / SECOND
            yield Part(batch, values, np.zeros(len(batch.lines), bool))

    def cell(self, block: Block, index: int, row: int) -> tuple[int, str]:
        """The position and the text of the cell behind a value."""
        at = self.columns[index]
        if index == 0 and self.time is not None:
            date = self.cells.convert(block.columns[at][row : row + 1], at)
            at = at if np.isinf(date).any() else self.time
        return at, (as_text(block.columns[at][row : row + 1])[0].as_py() or "")[:60]
