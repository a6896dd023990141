"""Parquet files and folders of parts, read where they are."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from polysweep.data.reading.cells import in_microseconds
from polysweep.data.reading.layout import SAMPLE_ROWS
from polysweep.data.reading.records import Batch, Table
from polysweep.data.reading.shape import column_kind
from polysweep.data.reading.spelling import Cell, Kind
from polysweep.errors import InputError
from polysweep.study.formats import is_parquet, parts

CHUNK_ROWS = 2**20


def open_parquet(path: Path, lines: range) -> Table:
    """The stored columns, and then those that only a folder's names or pandas' notes hold."""
    files = parts(path)
    if strangers := [file.name for file in files if not is_parquet(file)]:
        raise InputError(f"{strangers[0]!r} is not Parquet. A folder must hold Parquet parts only.")
    heads = ((file, head) for file in files for head in record_batches(file, None, SAMPLE_ROWS))
    first, head = next(heads, (path, None))
    if head is None:
        raise InputError("it holds no rows. Give a data file, or a folder of Parquet parts.")
    stored = head.schema.names
    implied = {
        name: cells
        for name, cells in _implied(path, first, 0, len(head)).items()
        if name not in stored
    }
    names, arrays = [*stored, *implied], [*head.columns, *implied.values()]

    def batches(columns: dict[int, str | None]) -> Iterator[Batch]:
        wanted, row = [names[at] for at in columns if at < len(stored)], 0
        for file in files:
            start = row
            for batch in record_batches(file, wanted, 3 * CHUNK_ROWS // max(len(columns), 3)):
                found = _implied(path, file, row - start, len(batch)) if implied else {}
                found |= zip(batch.schema.names, batch.columns, strict=True)
                if absent := [names[at] for at in columns if names[at] not in found]:
                    raise InputError(
                        f"{file.name!r} has no column {absent[0]!r}, as the others do."
                    )
                some = slice(max(lines.start - 1 - row, 0), max(lines.stop - 1 - row, 0))
                numbers = np.arange(row + 1, (row := row + len(batch)) + 1)[some]
                yield Batch(numbers, {at: found[names[at]][some] for at in columns}, row)

    noted = (head.schema.pandas_metadata or {}).get("index_columns", [])
    index = [at for at, name in enumerate(names) if name in noted or name in implied]
    unnamed = [at for at, name in enumerate(names) if re.fullmatch(r"__index_level_\d+__", name)]
    spare = [at for at in unnamed if pa.types.is_integer(arrays[at].type)]
    samples = [_sample(array) for array in arrays]
    kinds = [
        _kind(array.type) or column_kind(cells)
        for array, cells in zip(arrays, samples, strict=True)
    ]
    sample = [list(row) for row in zip(*samples, strict=True)]
    return Table("Parquet", names, kinds, sample, batches, None, spare, index)


def record_batches(
    path: Path, columns: list[str] | None, rows: int = CHUNK_ROWS
) -> Iterator[pa.RecordBatch]:
    # Without a read buffer, or with pre-buffering, pyarrow loads whole row groups.
    with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        yield from file.iter_batches(rows, columns=columns)


def _implied(folder: Path, file: Path, start: int, rows: int) -> dict[str, pa.Array]:
    """Hive's folders are named column=value, and pandas stores an even index as start and step."""
    columns = {}
    for part in file.relative_to(folder).parts[:-1]:
        name, is_key, value = map(unquote, part.partition("="))
        if is_key:
            cell = pa.array(["" if value == "__HIVE_DEFAULT_PARTITION__" else value])
            columns[name] = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), cell)
    for index in (pq.read_schema(file).pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and (index["name"] or (index["start"], index["step"]) != (0, 1)):
            values = index["start"] + index["step"] * np.arange(start, start + rows)
            columns[str(index["name"] or "__index_level_0__")] = pa.array(values)
    return columns


def _kind(form: pa.DataType) -> Kind | None:
    """None if only the cells can tell."""
    if pa.types.is_integer(form) or pa.types.is_floating(form) or pa.types.is_decimal(form):
        return Kind.NUMBER
    if pa.types.is_temporal(form):
        return Kind.TIME if pa.types.is_time(form) or pa.types.is_duration(form) else Kind.DATE
    return None


def _sample(column: pa.Array) -> list[Cell]:
    try:
        cells = (
            in_microseconds(column) if pa.types.is_temporal(column.type) else column
        ).to_pylist()
    except OverflowError:
        raise InputError("a date lies outside the years 1 to 9999. Correct it.") from None
    return [
        "" if cell is None else cell.strip() if isinstance(cell, str) else cell for cell in cells
    ]
