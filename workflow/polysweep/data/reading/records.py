"""What the reader's parts hand each other, and what it reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from polysweep.arrays import Array, Indices
from polysweep.data.reading.spelling import Cell, Kind
from polysweep.study.read_options import ReadOptions

if TYPE_CHECKING:
    from polysweep.data.reading.layout import Layout

LISTED_LINES = 20
Row = tuple[int, Sequence[Cell]]  # A line's number and its cells.
Codes = NDArray[np.int32]


class Batch(NamedTuple):
    """Some columns of consecutive rows, without the empty rows."""

    lines: Indices
    columns: dict[int, pa.Array]  # by position
    end: int  # the last line that it covers
    cells: Callable[[int], Sequence[Cell]] = lambda index: ()  # every cell of one row
    widths: Indices | int = 0  # how many cells the rows have
    unfinished: bool = False  # whether the last line lacks its line end


@dataclass(frozen=True)
class Table:
    """An opened input of any format."""

    format: str
    names: list[str]  # One for each column, empty where the file gives none.
    kinds: list[Kind]
    sample: list[list[Cell]]  # The first rows, each as wide as `names`.
    # Takes positions, each with the decimal mark by which its text may be parsed on the way.
    batches: Callable[[dict[int, str | None]], Iterator[Batch]]
    layout: "Layout | None" = None  # None if the file holds nothing but the table.
    spare: Sequence[int] = ()  # Row numbers and the like, which are fitted only for want of others.
    index: Sequence[int] = ()  # Columns that are x if nothing else says so, wherever they stand.
    separator: str | None = None
    sheet: str | None = None
    notable: dict[str, Indices] = field(default_factory=dict)  # Lines to mention, by what they are.

    @property
    def place(self) -> str:
        return "line" if self.format == "text" else "row"


class Chunk(NamedTuple):
    x: Array
    t: Array
    sigma: Array | None
    lines: Indices
    groups: Codes | None = None  # into Reading.groups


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
    timed: bool = False  # whether x is in seconds, from clock or elapsed times
    utc: bool = False  # whether x held times with zones
    format: str = "text"
    first_line: int = 1
    lines_outside: int = 0
    account: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    groups: list[Group] = field(default_factory=list)

    @property
    def origin(self) -> str | None:
        """For `scan`, to put the x of a second file on the same scale."""
        return self.x_origin or self.clock_origin

    @property
    def place(self) -> str:
        return "line" if self.format == "text" else "row"

    def describe(self) -> str:
        return self.account
