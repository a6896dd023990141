"""What the reader is told, what its parts hand each other, and what it reports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from polysweep.arrays import Array

Row = tuple[int, list[str]]  # A line number and the cells on that line.


@dataclass(frozen=True)
class Reading:
    """How a file was read, in values that survive JSON."""

    x_name: str
    t_name: str
    sigma_name: str | None
    rows_used: int
    rows_dropped: int
    dropped_lines: list[int]
    x_origin: str | None
    format: str = "text"
    separator: str | None = None
    sheet: str | None = None
    first_line: int = 1
    positions: list[int] = field(default_factory=list)  # Of x, t and sigma, from 0.
    decimal_mark: str | None = None
    date_order: str | None = None
    missing: list[str] = field(default_factory=list)
    utc: bool = False

    def describe(self) -> str:
        unit = "line" if self.format == "text" else "row"
        source = f"{self.separator}-separated text" if self.separator else self.format
        source += f", sheet {self.sheet!r}," if self.sheet else ""
        source += " with decimal commas" if self.decimal_mark == "," else ""
        source += f" from {unit} {self.first_line}" if self.first_line > 2 else ""
        names = {"x": self.x_name, "t": self.t_name, "sigma": self.sigma_name}
        columns = [
            f"{role} is column {position + 1}" + (f" ({name})" if name != role else "")
            for (role, name), position in zip(names.items(), self.positions, strict=False)
        ]
        if self.x_origin:
            columns[0] += f" in days from {self.x_origin}"
        dropped = "none dropped"
        if self.rows_dropped:
            lines = ", ".join(map(str, self.dropped_lines))
            lines += ", ..." if self.rows_dropped > len(self.dropped_lines) else ""
            unit += "s" * (self.rows_dropped > 1)
            dropped = f"{self.rows_dropped:,} dropped for a missing value ({unit} {lines})"
        used = f"{self.rows_used:,} row{'s' * (self.rows_used != 1)} used"
        return f"Read as {source}: {', '.join(columns)}. {used}, {dropped}."


class Chunk(NamedTuple):
    x: Array
    t: Array
    sigma: Array | None
    lines: NDArray[np.int64]
    groups: NDArray[np.int32] | None = None


class Batch(NamedTuple):
    lines: NDArray[np.int64]
    columns: list[pa.Array]


@dataclass(frozen=True)
class Table:
    """An opened input of any format."""

    format: str
    names: list[str]  # One per column, empty where the file gives none.
    sample: list[list[str]]  # The first data rows as text, each as wide as `names`.
    # Takes column positions, and a decimal mark if text may be parsed as floats on the way.
    batches: Callable[[list[int], str | None], Iterator[Batch]]
    first_line: int = 1
    separator: str | None = None
    sheet: str | None = None
