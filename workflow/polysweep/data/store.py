"""The Parquet and JSON files that the steps of a study hand to each other."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

Columns = dict[str, np.ndarray]


def write_columns(path: Path, columns: Mapping[str, Any]) -> None:
    with pa.OSFile(bytes(path), "wb") as file:
        pq.write_table(pa.table(dict(columns)), file)


def read_columns(path: Path) -> Columns:
    # Not a Python file: Arrow's threads let go of one late, which aborts a process that is exiting.
    with pa.OSFile(bytes(path)) as file:
        table = pq.ParquetFile(file).read()
    return {name: table[name].to_numpy() for name in table.column_names}


def stack(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def where(columns: Columns, **values: Any) -> Columns:
    """The rows in which the named columns have the given values."""
    keep = np.logical_and.reduce([columns[name] == value for name, value in values.items()])
    return {name: column[keep] for name, column in columns.items()}


def write_json(path: Path, content: Any) -> None:
    path.write_bytes(json.dumps(content, indent=1).encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def curve_name(dataset: str, degree: int, ln_lambda: float) -> str:
    """The column of curves.parquet that holds one fit."""
    return f"{dataset}, M={degree}, ln_lambda={ln_lambda}"
