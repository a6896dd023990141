"""Typed records, and the Parquet and JSON files in which a study's steps hand them on."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Self, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from polysweep.arrays import Array, Indices

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Columns:
    """A table: each field of a subclass is a column, and all are equally long."""

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*(np.concatenate(column or [np.empty(0)]) for column in columns))


@dataclass(frozen=True, eq=False)
class Sample(Columns):
    """Generated rows."""

    x: Array
    t: Array


@dataclass(frozen=True, eq=False)
class AsRead(Columns):
    """Rows as their file has them: before any transform, and with dates as days."""

    line: Indices
    x: Array
    t: Array
    sigma: Array  # NaN if it is unknown
    status: NDArray[np.int8]  # of `Status`


Table = TypeVar("Table", bound=Columns)
Record = TypeVar("Record")
_field_types = cache(get_type_hints)  # A lot has a record for each group.


def _column_name(field_name: str) -> str:
    return field_name.removesuffix("_")  # `lambda` cannot name a field.


def write_table(path: StrPath, table: Columns) -> None:
    columns = {_column_name(field.name): getattr(table, field.name) for field in fields(table)}
    with pa.OSFile(os.fsencode(path), "wb") as file:
        pq.write_table(pa.table(columns), file)


def read_table(path: StrPath, kind: type[Table]) -> Table:
    # Not a Python file: Arrow's threads let go of one late, which aborts a process that is exiting.
    with pa.OSFile(os.fsencode(path)) as file:
        table = pq.ParquetFile(file).read()
    return kind(*(table[_column_name(field.name)].to_numpy() for field in fields(kind)))


def save_samples(samples: Mapping[str, Sample], folder: StrPath) -> None:
    for name, sample in samples.items():
        write_table(Path(folder, f"{name}.parquet"), sample)


def write_record(path: StrPath, record: object) -> None:
    """Nested dataclasses as strict JSON: NaN is null, and an infinity is "inf" or "-inf"."""
    Path(path).write_bytes(json.dumps(_to_json(record), indent=1, allow_nan=False).encode())


def read_record(path: StrPath, kind: type[Record]) -> Record:
    record: Record = _from_json(json.loads(Path(path).read_bytes()), kind)
    return record


def _to_json(value: object) -> object:
    if is_dataclass(value):
        return {field.name: _to_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _from_json(value: Any, kind: Any) -> Any:
    container, arguments = get_origin(kind), get_args(kind)
    if kind is float:
        return math.nan if value is None else float(value)
    if value is None:
        return None
    if container in (UnionType, Union):
        return _from_json(value, next(option for option in arguments if option is not NoneType))
    if container in (list, tuple):  # whose items are all of one kind
        return container(_from_json(item, arguments[0]) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        hints = _field_types(kind)
        return kind(**{name: _from_json(item, hints[name]) for name, item in value.items()})
    return value
