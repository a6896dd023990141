"""The entry points for fitting: check a file once, then stream the rows that it gave."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from polysweep.arrays import Array
from polysweep.data.reading.checking import Check
from polysweep.data.reading.curves import Curves
from polysweep.data.reading.extent import LongerTableError
from polysweep.data.reading.parquet import record_batches
from polysweep.data.reading.records import Chunk, Reading
from polysweep.data.reading.spelling import Kind
from polysweep.data.reading.stream import blaming
from polysweep.errors import InputError
from polysweep.study.formats import is_parquet
from polysweep.study.read_options import ReadOptions

SPOOLED = ["x", "t", "sigma", "line", "group"]  # the fields of a Chunk


def scan(
    path: Path,
    options: ReadOptions,
    spool: Path,
    *,
    origin: str | None = None,
    progress: Callable[[int], None] = lambda rows: None,
    start: int = 1,
) -> Reading:
    """Check every row in one pass, and write those of text or a workbook to `spool` as Parquet.

    Dates and clock times count from `origin`, or else from the earliest.
    """
    try:
        with blaming(path):
            check = Check(Curves(path, options, start))
        with ExitStack() as stack:
            writer = None
            for chunk in _blamed(path, check):
                progress(check.used + check.missing.count)
                if check.table.format != "Parquet":
                    batch = _spooled(chunk, check.stream.kind == Kind.DATE)
                    writer = writer or stack.enter_context(_writer(spool, batch.schema))
                    writer.write_batch(batch)
        with blaming(path):
            check.find_sentinels(lambda: _replayed(path, spool, options))
            return check.reading(origin)
    except InputError as error:
        spool.unlink(missing_ok=True)
        if not isinstance(longer := error.__cause__, LongerTableError):
            raise
    return scan(path, options, spool, origin=origin, progress=progress, start=longer.start)


def _blamed(path: Path, check: Check) -> Iterator[Chunk]:
    """A failure to write the spool is no fault of the file's, so only the reading is watched."""
    with blaming(path):
        yield from check


def chunks(
    path: Path, spool: Path, reading: Reading
) -> Iterator[tuple[Array, Array, Array | None]]:
    """The rows that `scan` used, in file order. The arrays may be read-only."""
    return (chunk[:3] for chunk in _scaled(path, spool, reading, SPOOLED[:3]))


def numbered_chunks(path: Path, spool: Path, reading: Reading) -> Iterator[Chunk]:
    """The same rows, with their lines and groups."""
    return _scaled(path, spool, reading, SPOOLED)


def _scaled(path: Path, spool: Path, reading: Reading, columns: list[str]) -> Iterator[Chunk]:
    for chunk in _replayed(path, spool, reading.options, columns):
        if len(chunk.x):
            yield chunk._replace(x=reading.scaled(chunk.x))


def _replayed(
    path: Path, spool: Path, options: ReadOptions, columns: list[str] = SPOOLED
) -> Iterator[Chunk]:
    if is_parquet(path):
        with blaming(path):
            yield from (rows.take(used) for _, rows, used in Curves(path, options))
        return
    for batch in record_batches(spool, columns):
        found = {name: batch[name].to_numpy() for name in batch.schema.names}
        x, lines = found["x"].astype(np.float64, copy=False), found.get("line", np.empty(0, int))
        yield Chunk(x, found["t"], found.get("sigma"), lines, found.get("group"))


def _spooled(chunk: Chunk, dated: bool) -> pa.RecordBatch:
    x = chunk.x.astype(np.int64).view("M8[us]") if dated else chunk.x
    named = zip(SPOOLED, [x, *chunk[1:]], strict=True)
    batch = pa.record_batch({name: column for name, column in named if column is not None})
    schema = pa.schema(field.with_nullable(False) for field in batch.schema)
    return pa.record_batch(batch.columns, schema=schema)


def _writer(spool: Path, schema: pa.Schema) -> pq.ParquetWriter:
    plain = {"use_dictionary": False, "compression": "none", "write_statistics": False}
    return pq.ParquetWriter(spool, schema, column_encoding={"line": "DELTA_BINARY_PACKED"}, **plain)
