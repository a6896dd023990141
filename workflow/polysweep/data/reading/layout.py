"""Find the table among the first rows of a text file or sheet: its header and where it starts."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.data.reading.records import Batch, ReadOptions, Row
from polysweep.data.reading.spelling import MISSING, is_value, resembles_value
from polysweep.errors import InputError

SAMPLE_ROWS = 500
COMMENT = r"[ \t]*(?:#(?!N/A|[A-Z/0]+[!?])|%[ %]|//)"  # #N/A and #DIV/0! are cells.
BRACKETED = r"[(\[].*[)\]]"
UNIT = re.compile(
    rf"{BRACKETED}|.*[/°%^²³].*|-+|[kMmµμunc]?(m|s|g|V|A|W|K|N|J|L|l|Pa|Hz|Ω|mol|bar)"
    r"|(?i:units?|sec(onds)?|min(utes)?|h|hours|days|years|yr|deg ?[CF]?|pp[mb]|volts|met(er|re)s)"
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
    comments = [row for row in rows if re.match(COMMENT, row[1][0])]
    rows = [row for row in rows if not re.match(COMMENT, row[1][0])]
    aligned = separator == " "
    width, numeric = _shape([cells for _, cells in rows])
    asked = {name.casefold() for name in (options.x, options.t) if name and not is_value(name)}

    def under_numbers(cells: list[str]) -> list[str]:
        return [cells[column] if column < len(cells) else "" for column in numeric]

    def is_asked(cells: list[str], names: set[str] = asked) -> bool:
        return bool(names) and names <= {cell.casefold() for cell in cells}

    def surely_data(cells: list[str]) -> bool:
        own = under_numbers(cells)
        known = [is_value(cell) or (cell in MISSING and cell != "") for cell in own]
        return (
            (len(cells) == width or not aligned or all(map(is_value, cells)))
            and (known[0] or not own[0])
            and sum(known) >= min(2, len(own))
            and any(map(is_value, own))
        )

    def maybe_data(cells: list[str], is_top: bool) -> bool:
        own = [cell for cell in under_numbers(cells) if cell]
        if aligned and len(cells) != width:
            return 2 * sum(map(resembles_value, cells)) >= len(cells) and resembles_value(cells[0])
        same_word = len(own) > 1 and len(set(own)) == 1 and not UNIT.fullmatch(own[0])
        return not is_asked(cells) and (
            any(is_value(cell) or cell in MISSING for cell in own)
            or (bool(own) and all(resembles_value(c) and not UNIT.fullmatch(c) for c in own))
            or (same_word and not is_top)
        )

    start = next((i for i, (_, cells) in enumerate(rows) if surely_data(cells)), len(rows))
    while start and maybe_data(rows[start - 1][1], start == 1):
        start -= 1
    if start == len(rows):
        raise NoTableError
    if rows[start][1] == ["", *map(str, range(width - 1))] and start + 1 < len(rows):
        start += 1  # The header that pandas gives to unnamed columns.
    first_line, body = rows[start][0], [cells for _, cells in rows[start:]]

    def as_header(cells: list[str]) -> list[str]:
        """The names in `cells`, or none if they do not fit the table."""
        if aligned and len(cells) != width:
            cells = re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", " ".join(cells))
            cells = cells[1:] if cells and cells[0].endswith(":") else cells
        numbered = all(row[0] == str(i) for i, row in enumerate(body[:3], 1))
        if separator in (" ", "\t") and len(cells) == width - 1 > 1 and numbered:
            cells = ["", *cells]  # R gives its row numbers no header cell.
        named = sum(map(bool, cells))
        fits = (
            len(cells) == width if aligned else named >= min(2, len(numeric)) or cells[:1] == [""]
        )
        return cells if fits else []

    above = [names for _, cells in rows[:start][::-1][:3] if (names := as_header(cells))]
    if len(above) > 1 and any(not cell or UNIT.fullmatch(cell) for cell in under_numbers(above[0])):
        above[:2] = sorted(above[1::-1], key=lambda names: under_numbers(names).count(""))
    for _, (marked, *rest) in [row for row in comments if row[0] < first_line][-2:]:
        bare = marked.lstrip("#%/ ")
        names = as_header([bare, *rest] if bare else rest)
        if len(names) == width and is_asked(names, asked or {"x"}):
            above.append(names)
    names = next(filter(is_asked, above), above[0] if above else [])
    # Cells beyond a comma-separated header may be the halves of decimal commas: leave them out
    # of the width, so that they are reported.
    if separator == "," and len(names) > 1:
        width = len(names)
    elif not aligned:
        width = max(width, len(names))
    return Layout(_padded(names, width), [_padded(cells, width) for cells in body], first_line)


def _shape(rows: list[list[str]]) -> tuple[int, list[int]]:
    """The usual width of the rows that hold values, and the columns where they hold them."""
    marks = [[is_value(cell) for cell in cells] for cells in rows]
    marks = [row for row in marks if sum(row) > 1] or [row for row in marks if any(row)]
    if not marks:
        raise NoTableError
    width = Counter(map(len, marks[::-1])).most_common(1)[0][0]
    counts = np.sum([row for row in marks if len(row) == width], axis=0)
    return width, np.flatnonzero(2 * counts >= counts.max()).tolist()


def _padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def gather(rows: Iterable[Row], columns: list[int], width: int, aligned: bool = False) -> Batch:
    """Some columns of rows that may differ in length."""
    lines, kept = [], []
    for line, cells in rows:
        if re.match(COMMENT, cells[0]):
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
