"""Parquet files and folders of parts, read where they are."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from polysweep.data.reading.layout import SAMPLE_ROWS
from polysweep.data.reading.records import Batch, Table
from polysweep.errors import InputError
from polysweep.study.formats import is_parquet, parts

CHUNK_ROWS = 2**20


def open_parquet(path: Path) -> Table:
    files = parts(path)
    if strangers := [file.name for file in files if not is_parquet(file)]:
        raise InputError(f"{strangers[0]!r} is not Parquet. A folder must hold Parquet parts only.")
    heads = (head for file in files for head in record_batches(file, None, SAMPLE_ROWS))
    if (head := next(heads, None)) is None:
        raise InputError("it holds no rows. Give a data file, or a folder of Parquet parts.")
    names = head.schema.names

    def batches(columns: list[int], mark: str | None) -> Iterator[Batch]:
        wanted, row = [names[column] for column in columns], 1
        for file in files:
            for batch in record_batches(file, wanted):
                if sorted(batch.schema.names) != sorted(wanted):
                    raise InputError(f"{file.name!r} must have one column each named {wanted}.")
                yield Batch(np.arange(row, row + len(batch)), [batch[name] for name in wanted])
                row += len(batch)

    sample = [list(row) for row in zip(*map(_as_text, head.columns), strict=True)]
    return Table("Parquet", names, sample, batches)


def record_batches(
    path: Path, columns: list[str] | None, rows: int = CHUNK_ROWS
) -> Iterator[pa.RecordBatch]:
    # Without a read buffer, or with pre-buffering, pyarrow loads whole row groups.
    with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        yield from file.iter_batches(rows, columns=columns)


def _as_text(column: pa.Array) -> list[str]:
    """Enough of a column to tell numbers, dates and other things apart."""
    if pa.types.is_integer(column.type):
        return ["0"] * len(column)
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return ["0e0"] * len(column)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return ["1970-01-01"] * len(column)
    if "string" not in str(column.type) or pa.types.is_nested(column.type):
        return ["other"] * len(column)
    return [(cell or "").strip() for cell in column.to_pylist()]
