"""Find the table among the first rows of a text file or sheet: its header and where it starts."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.data.reading.records import Batch, Row
from polysweep.data.reading.spelling import MISSING, is_value, resembles_value
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

SAMPLE_ROWS = 500
COMMENT = re.compile(r"[ \t]*(?:#(?!N/A|[A-Z/0]+[!?])|%(?![^\s%])|//)")  # #N/A, #REF! are cells.
UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/°%^²³].*|-+|[kMmµμunc]?(m|s|g|V|A|W|K|N|J|L|l|Pa|Hz|Ω|mol|bar)"
    r"|(?i:units?|sec(onds)?|min(utes)?|h|hours|days|years|yr|deg ?[CF]?|pp[mb]|volts?|met(er|re)s"
    r"|ohms?|amps?|grams?|kelvin|celsius|percent|counts|psi|rpm|dB|ft|lbs?)"
)


class NoTableError(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"no rows of numbers or dates among the first {SAMPLE_ROWS}. "
            "Give a table as delimited text (gzip too), xlsx or Parquet."
        )


class Layout(NamedTuple):
    names: list[str]
    sample: list[list[str]]
    first_line: int


def find_layout(rows: list[Row], options: ReadOptions, separator: str | None = None) -> Layout:
    """A doubtful row counts as data, so that it is reported instead of skipped."""
    comments = [row for row in rows if COMMENT.match(row[1][0])]
    rows = [row for row in rows if not COMMENT.match(row[1][0])]
    grid = [cells for _, cells in rows]
    asked = {name.casefold() for name in (options.x, options.t) if name and not is_value(name)}
    shape = _Shape(grid, separator, asked)
    start = shape.first_data_row(grid)

    headers = {i: shape.as_header(grid[i]) for i in range(start)[::-1][:3]}
    nearest = [i for i, names in headers.items() if names]
    if len(nearest) > 1 and shape.is_units(headers[nearest[0]]):
        nearest[:2] = sorted(nearest[1::-1], key=lambda i: shape.numeric(headers[i]).count(""))
    names: list[str] = []
    if nearest:
        top = next((i for i in nearest if _holds(headers[i], asked or {"x"})), nearest[0])
        names = headers[top]
        for i in range(top + 1, start)[::-1]:  # Only units and more names may follow a header.
            if any(map(is_value, shape.numeric(grid[i]))) or not (
                headers[i] or any(map(UNIT.fullmatch, grid[i]))
            ):
                start = i
    if not _holds(names, asked or {"x"}):
        for _, (marked, *rest) in [row for row in comments if row[0] < rows[start][0]][-2:]:
            bare = marked.lstrip("#%/ ")
            hidden = shape.as_header([bare, *rest] if bare or not shape.aligned else rest)
            if len(hidden) == shape.width and _holds(hidden, asked or {"x"}):
                names = hidden

    width = max(shape.width, len(names))
    if separator == "," and len(names) > 1:
        width = len(names)  # Further cells may be halves of decimal commas: have them reported.
    sample = [_padded(cells, width) for cells in grid[start:]]
    return Layout(_padded(names, width), sample, rows[start][0])


class _Shape:
    """The usual width of the rows that hold values, and the columns in which they hold them."""

    def __init__(self, grid: list[list[str]], separator: str | None, asked: set[str]) -> None:
        marks = [[is_value(cell) for cell in cells] for cells in grid]
        marks = [row for row in marks if sum(row) > 1] or [row for row in marks if any(row)]
        if not marks:
            raise NoTableError
        self.width = Counter(map(len, marks[::-1])).most_common(1)[0][0]
        counts = np.sum([row for row in marks if len(row) == self.width], axis=0)
        self.columns: list[int] = np.flatnonzero(2 * counts >= counts.max()).tolist()
        self.aligned, self.asked = separator == " ", asked
        self.numbered = separator in (" ", "\t") and all(
            cells[0] == str(i) for i, cells in enumerate(grid[1:], 1)
        )

    def numeric(self, cells: list[str]) -> list[str]:
        return [cells[column] if column < len(cells) else "" for column in self.columns]

    def first_data_row(self, grid: list[list[str]]) -> int:
        found = map(self._is_data, grid, [[], *grid])
        start = next((i for i, is_data in enumerate(found) if is_data), len(grid))
        while start and self._may_be_data(grid[start - 1], start == 1):
            start -= 1
        if start == len(grid):
            raise NoTableError
        is_pandas_header = grid[start] == ["", *map(str, range(self.width - 1))]
        return start + (is_pandas_header and start + 1 < len(grid))

    def as_header(self, cells: list[str]) -> list[str]:
        """The names in `cells`, or none if they do not fit the table."""
        if self.aligned and len(cells) != self.width:  # Perhaps "Data: Time (s) Level (m)".
            cells = re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", " ".join(cells))
            cells = cells[1:] if cells and cells[0].endswith(":") else cells
        if self.numbered and len(cells) == self.width - 1 > 1:
            cells = ["", *cells]  # R gives its row numbers no header cell.
        needed = min(2, len(self.columns)) - (cells[:1] == [""] and self.columns[0] == 0)
        fits = len(cells) == self.width if self.aligned else sum(map(bool, cells)) >= needed
        return cells if fits else []

    def is_units(self, cells: list[str]) -> bool:
        return any(not cell or UNIT.fullmatch(cell) for cell in self.numeric(cells))

    def _is_data(self, cells: list[str], above: list[str]) -> bool:
        """A setting such as "Samples,25" starts with text, and a title such as "2024" is alone."""
        if self.aligned and len(cells) != self.width and not all(map(is_value, cells)):
            return False
        own = self.numeric(cells)
        values = sum(map(is_value, own))
        if is_value(own[0]) and len(cells) == len(above) == self.width:
            return not _holds(cells, self.asked)
        return values >= min(2, len(own)) and (is_value(own[0]) or own[0] in MISSING)

    def _may_be_data(self, cells: list[str], is_top: bool) -> bool:
        if self.aligned and len(cells) != self.width:
            return 2 * sum(map(resembles_value, cells)) >= len(cells) and resembles_value(cells[0])
        own = [cell for cell in self.numeric(cells) if cell]
        plain = [cell for cell in own if not UNIT.fullmatch(cell)]
        return not _holds(cells, self.asked) and (
            any(is_value(cell) or cell in MISSING for cell in own)
            or 0 < len(own) == sum(map(resembles_value, plain))
            or (len(plain) > len(set(own)) == 1 and not is_top)  # The likes of "error,error".
        )


def _holds(cells: list[str], names: set[str]) -> bool:
    return bool(names) and names <= {cell.casefold() for cell in cells}


def _padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def gather(rows: Iterable[Row], columns: list[int], width: int, aligned: bool = False) -> Batch:
    """Some columns of rows that may differ in length."""
    lines, kept = [], []
    for line, cells in rows:
        if COMMENT.match(cells[0]):
            continue
        if any(cells[width:]) or (aligned and len(cells) < width):
            raise InputError(
                f"line {line} has {len(cells)} cells where the table has {width}. Write NA for a "
                "missing cell, quote a cell that holds the separator, or start the line with #."
            )
        lines.append(line)
        kept.append(_padded(cells, width))
    arrays = [pa.array([cells[column] for cells in kept], pa.string()) for column in columns]
    return Batch(np.array(lines, np.int64), arrays)
