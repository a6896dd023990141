"""The reader's entry points: from a path to validated rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from polysweep.arrays import Array, Indices
from polysweep.data.reading.cells import ROLES, Cells
from polysweep.data.reading.columns import choose_columns
from polysweep.data.reading.parquet import open_parquet, record_batches
from polysweep.data.reading.records import Batch, Chunk, Reading, Table
from polysweep.data.reading.sentinels import Extremes, spelt
from polysweep.data.reading.spelling import is_date, is_number
from polysweep.errors import InputError
from polysweep.study.formats import is_parquet, signature
from polysweep.study.read_options import ReadOptions

LISTED_LINES = 20
MICROSECONDS_A_DAY = 86_400e6


def scan(
    path: Path,
    options: ReadOptions,
    spool: Path,
    *,
    origin: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Reading:
    """Validate every row in one pass, and write those of text or xlsx to `spool` as Parquet.

    Dates count from `origin`, or else from the earliest. The spool holds them as timestamps.
    """
    asked = {"x": options.x, "t": options.t} | ({"sigma": options.sigma} if options.sigma else {})
    with _blaming(path):
        table = _open(path, options)
        cells = Cells(table, choose_columns(table, asked), options)
    names = [table.names[column] or role for column, role in zip(cells.columns, asked, strict=True)]
    keeps_all = "none" in map(str.lower, options.missing)
    extremes = {index: Extremes() for index in range(cells.dated, 2) if not keeps_all}
    used, dropped, earliest = 0, 0, np.inf
    dropped_lines: list[int] = []
    with _spooling(None if is_parquet(path) else spool, list(asked), cells.dated) as write:
        for values, kept, lines in _used_rows(path, cells):
            used, dropped = used + len(values[0]), dropped + len(lines)
            dropped_lines += lines[: LISTED_LINES - len(dropped_lines)].tolist()
            if cells.dated:
                earliest = values[0].min(initial=earliest)
            for index, seen in extremes.items():
                seen.add(values[index])
            write([*values, kept])
            if progress:
                progress(used + dropped)
        with _blaming(path):
            if not used:
                raise InputError(
                    f"no row has a value in each of {names}. Choose other columns with --x and --t."
                )
            for index, seen in extremes.items():
                if (value := seen.sentinel()) is not None:
                    shown = spelt(value)
                    raise InputError(
                        f"column {names[index]!r} holds {shown} in {seen.counts[value]:,} rows, "
                        f"far from its other values, like a code for a missing reading. Drop those "
                        f"rows with --missing {shown}, or keep them with --missing none."
                    )
            if cells.dated and origin is None:
                origin = _iso(earliest)
    return Reading(
        x_name=names[0],
        t_name=names[1],
        sigma_name=names[2] if options.sigma else None,
        rows_used=used,
        rows_dropped=dropped,
        dropped_lines=dropped_lines,
        x_origin=origin if cells.dated else None,
        format=table.format,
        separator=table.separator,
        sheet=table.sheet,
        first_line=table.first_line,
        positions=cells.columns,
        decimal_mark=cells.mark,
        date_order=cells.date_order,
        missing=list(options.missing),
    )


def chunks(
    path: Path, spool: Path, reading: Reading
) -> Iterator[tuple[Array, Array, Array | None]]:
    """The rows that `scan` used, in file order. The arrays may be read-only."""
    return (chunk[:3] for chunk in numbered_chunks(path, spool, reading))


def lines_of(path: Path, spool: Path, reading: Reading, indices: Indices) -> Indices:
    lines, first = np.zeros(len(indices), np.int64), 0
    for chunk in numbered_chunks(path, spool, reading) if len(indices) else []:
        here = (first <= indices) & (indices < first + len(chunk.x))
        lines[here] = chunk.lines[indices[here] - first]
        first += len(chunk.x)
    return lines


def numbered_chunks(path: Path, spool: Path, reading: Reading) -> Iterator[Chunk]:
    if reading.format == "Parquet":
        options = ReadOptions(date_order=reading.date_order, missing=tuple(reading.missing))
        with _blaming(path):
            cells = Cells(open_parquet(path), reading.positions, options, reading.decimal_mark)
        pieces = ([*values, kept] for values, kept, _ in _used_rows(path, cells))
    else:
        pieces = (
            [column.to_numpy().astype(np.float64, copy=False) for column in batch.columns]
            for batch in record_batches(spool, None)
        )
    for x, t, *sigma, lines in pieces:
        if len(x):
            x = _days(x, reading.x_origin)
            yield Chunk(x, t, sigma[0] if sigma else None, lines.astype(np.int64, copy=False))


def read_x(path: Path, options: ReadOptions, origin: str | None, usual: str = "x") -> Array:
    """The x column alone, with dates as days from `origin`. No cell may be missing.

    Unless `options` names a column, one with the `usual` name is taken.
    """
    with _blaming(path):
        table = _open(path, options)
        name = options.x or (usual if usual.casefold() in map(str.casefold, table.names) else None)
        return _every_x(Cells(table, choose_columns(table, {"x": name}), options), origin)


def parse_x(values: Sequence[str], origin: str | None, date_order: str | None = None) -> Array:
    """Values typed on the command line: numbers, or dates if there is an origin."""
    texts = [value.strip() for value in values]
    for text in texts:
        if not is_number(text) and not is_date(text):
            raise InputError(f"{text!r} is not a finite number{' or a date' * bool(origin)}.")
    x = np.empty(len(texts))
    dated = np.array([is_date(text) for text in texts], bool)
    for places in filter(len, (np.flatnonzero(dated), np.flatnonzero(~dated))):
        table = _typed_table([texts[place] for place in places], places + 1)
        x[places] = _every_x(Cells(table, [0], ReadOptions(date_order=date_order)), origin)
    return x


def _typed_table(texts: list[str], places: NDArray[np.int64]) -> Table:
    batch = Batch(places, [pa.array(texts)])
    return Table("arguments", ["x"], [[text] for text in texts], lambda *_: iter([batch]))


def _every_x(cells: Cells, origin: str | None) -> Array:
    if cells.dated and origin is None:
        raise InputError("x is given as dates, but the model was fitted to numbers. Give numbers.")
    pieces = []
    for batch, (x,) in cells:
        if (missing := np.isnan(x)).any():
            raise cells.fault(batch, 0, missing, "is missing. Fill it in, or remove the row.")
        pieces.append(x)
    return _days(np.concatenate(pieces), origin if cells.dated else None)


def _open(path: Path, options: ReadOptions) -> Table:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError("a pipe or device cannot be read twice. Save the data to a file.")
    if not is_parquet(path) and signature(path) == b"PK\x03\x04":
        from polysweep.data.reading.workbook import open_workbook

        return open_workbook(path, options)
    if options.sheet is not None:
        raise InputError("only an xlsx workbook has sheets. Leave out --sheet.")
    if is_parquet(path):
        return open_parquet(path)
    from polysweep.data.reading.text import open_text

    return open_text(path, options)


def _used_rows(path: Path, cells: Cells) -> Iterator[tuple[list[Array], Indices, Indices]]:
    """For each batch, the complete rows and the lines of the others."""
    with _blaming(path):
        for batch, values in cells:
            gaps = reduce(np.logical_or, map(np.isnan, values))
            if len(values) == len(ROLES) and (bad := (values[2] <= 0) & ~gaps).any():
                raise cells.bad_cell(batch, 2, bad, "above 0, as --sigma requires")
            if gaps.any():
                yield [column[~gaps] for column in values], batch.lines[~gaps], batch.lines[gaps]
            else:
                yield values, batch.lines, batch.lines[:0]


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Report whatever goes wrong in reading as a fault of the named file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name or path}: {error}") from error
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check the path.") from error
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # Decoders fail in many ways; a Rust panic is no Exception.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path.name} cannot be read ({cause}). If it is damaged or cut short, save it again."
        ) from error


@contextmanager
def _spooling(
    spool: Path | None, roles: list[str], dated: bool
) -> Iterator[Callable[[list[Array]], None]]:
    """A function that appends rows to `spool`, which is removed again on failure."""
    if spool is None:
        yield lambda values: None
        return
    kinds = [pa.timestamp("us") if dated and role == "x" else pa.float64() for role in roles]
    roles, kinds = [*roles, "line"], [*kinds, pa.int64()]
    schema = pa.schema(pa.field(*field, nullable=False) for field in zip(roles, kinds, strict=True))
    plain = {"use_dictionary": False, "compression": "none", "write_statistics": False}

    def write(values: list[Array]) -> None:
        x = values[0].astype(np.int64) if dated else values[0]
        writer.write_batch(pa.record_batch([x, *values[1:]], schema=schema))

    with ExitStack() as on_failure:
        on_failure.callback(spool.unlink, missing_ok=True)
        with pq.ParquetWriter(spool, schema, **plain) as writer:
            yield write
        on_failure.pop_all()


def _iso(microseconds: float) -> str:
    moment = np.datetime64(int(microseconds), "us").item()
    if not isinstance(moment, datetime):
        raise InputError("a date lies outside the years 1 to 9999. Correct it.")
    return moment.isoformat().removesuffix("T00:00:00")


def _days(x: Array, origin: str | None) -> Array:
    if origin is None:
        return x
    return (x - float(np.datetime64(origin, "us").astype(np.int64))) / MICROSECONDS_A_DAY
