"""What the reader's parts hand each other, and what it reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from polysweep.arrays import Array, Indices, Mask
from polysweep.data.reading.layout import Layout
from polysweep.data.reading.shape import Cells, column_kind
from polysweep.data.reading.spelling import Cell, Kind
from polysweep.study.read_options import ReadOptions

LISTED_LINES = 20
SECOND, HOUR, DAY = 1e6, 3600e6, 86_400e6  # in microseconds, as which dates and times are carried
Codes = NDArray[np.int32]


def place_in(form: str) -> str:
    """What messages call the place of a row, in a file of this format."""
    return "line" if form == "text" else "row"


class Batch(NamedTuple):
    """Some columns of consecutive rows, without the empty rows."""

    lines: Indices
    columns: dict[int, pa.Array]  # by position
    end: int  # the last line that it covers
    cells: Callable[[int], Cells] = lambda index: ()  # every cell of one row
    widths: Indices | int = 0  # how many cells the rows have
    unfinished: bool = False  # whether the last line lacks its line end


# Takes positions, each with the decimal mark by which its text may be parsed on the way.
Batches = Callable[[dict[int, str | None]], Iterator[Batch]]


@dataclass(frozen=True)
class Table:
    """An opened input of any format."""

    format: str
    names: list[str]  # One for each column, empty where the file gives none.
    kinds: list[Kind]
    sample: list[list[Cell]]  # The first rows, each as wide as `names`.
    batches: Batches
    layout: Layout | None = None  # None if the file holds nothing but the table.
    spare: Sequence[int] = ()  # Row numbers and the like, which are fitted only for want of others.
    index: Sequence[int] = ()  # Columns that are x if nothing else says so, wherever they stand.
    separator: str | None = None
    sheet: str | None = None
    notable: dict[str, Indices] = field(default_factory=dict)  # Lines to mention, by what they are.

    @classmethod
    def laid_out(cls, form: str, layout: Layout, batches: Batches, **more: Any) -> Self:
        names, sample = layout.names, layout.sample
        whole = all(str(row[0]).removesuffix(".0").isdigit() for row in sample)
        if names[0] in ("", "Unnamed: 0") and any(names) and whole:
            more["spare"] = [0]  # the index that pandas and R write
        kinds = [column_kind(column) for column in zip(*sample, strict=True)]
        return cls(form, names, kinds, sample, batches, layout, **more)

    @property
    def place(self) -> str:
        return place_in(self.format)


class Chunk(NamedTuple):
    x: Array
    t: Array
    sigma: Array | None
    lines: Indices
    groups: Codes | None = None  # into Reading.groups

    def take(self, rows: Mask | Indices) -> "Chunk":
        if rows.dtype == bool and rows.all():
            return self
        columns: list[Any] = [None if column is None else column[rows] for column in self]
        return Chunk(*columns)


@dataclass
class Lines:
    """How many lines share a fate, and the first few of them."""

    fate: str
    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, lines: Indices | list[int]) -> None:
        self.count += len(lines)
        self.first += map(int, lines[: LISTED_LINES - len(self.first)])

    def describe(self, place: str) -> str:
        shown = [*map(str, dict.fromkeys(self.first)), *["..."][: self.count - len(self.first)]]
        return f"{self.count:,} {self.fate} ({place}{'s' * (len(shown) > 1)} {', '.join(shown)})"


@dataclass(frozen=True)
class Group:
    name: str
    rows: int
    dropped: int
    fault: str | None = None  # What would have stopped a fit of this group alone.


@dataclass(frozen=True)
class Reading:
    """How a file was read, in values that survive JSON.

    With several columns of t, a line gives a row for each of them.
    """

    x_name: str
    t_name: str
    sigma_name: str | None
    rows_used: int
    rows_dropped: int
    dropped_lines: list[int]
    x_origin: str | None  # the date that x counts days from
    clock_origin: str | None = None  # the time of day that x counts seconds from
    zero: float = 0.0  # either of those, in microseconds
    timed: bool = False  # whether x is in seconds, from clock or elapsed times
    utc: bool = False  # whether x held times with zones
    format: str = "text"
    start: int = 1  # the line from which the table was looked for
    first_line: int = 1
    last_line: int = 1
    lines_outside: int = 0
    account: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    by_name: str | None = None  # of the column that tells groups apart
    groups: list[Group] = field(default_factory=list)

    @property
    def origin(self) -> str | None:
        """For `scan`, to put the x of a second file on the same scale."""
        return self.x_origin or self.clock_origin

    @property
    def place(self) -> str:
        return place_in(self.format)

    def scaled(self, x: Array) -> Array:
        """From microseconds to days or seconds, if x held dates or times."""
        unit = SECOND if self.timed else DAY if self.x_origin else None
        return (x - self.zero) / unit if unit else x

    def describe(self) -> str:
        return self.account
