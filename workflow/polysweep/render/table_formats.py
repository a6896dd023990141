"""A table's three forms: CSV with every digit, and Markdown and LaTeX for reading."""

import csv
import io
import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from polysweep import escaping
from polysweep.data.store import StrPath

Escape = Callable[[str], str]
EVERY_DIGIT = ""
MOST_ROWS_TO_READ = 2500

# The page of LaTeX's article class at 10 pt, in points. The width is less a paragraph's indent.
PAGE_WIDTH, COLUMN_GAP = 330, 12
NARROW_LETTER, LETTER, WIDE_LETTER, CODE_POINT = 3.4, 5.0, 8.5, 52
PAGE_LINES = 40
WIDEST_CELL = 200


@dataclass(frozen=True)
class Column:
    name: str
    values: ArrayLike
    style: str = ".6g"  # of a float, for reading

    def cells(self, escape: Escape, exact: bool) -> list[str]:
        style = EVERY_DIGIT if exact else self.style
        escape = cache(escape)
        return [_cell(value, escape, style) for value in np.asarray(self.values).tolist()]


def _cell(value: str | float, escape: Escape, style: str) -> str:
    if isinstance(value, str):
        return escape(value)
    if isinstance(value, int):
        return str(value)
    return "" if math.isnan(value) else format(value, style)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    keys: int = 1  # The first so many columns say which row is which.

    def header(self, escape: Escape = str) -> list[str]:
        return [escape(column.name) for column in self.columns]

    def body(self, escape: Escape = str, exact: bool = False) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells(escape, exact) for column in self.columns), strict=True))

    def split(self, room: float, width: Callable[[Column], float]) -> list["Table"]:
        """As many tables as it takes for each to fit in `room`. Each repeats the key columns."""
        keys = self.columns[: self.keys]
        groups: list[list[Column]] = []
        room -= sum(map(width, keys))
        left = -math.inf
        for column in self.columns[self.keys :]:
            needed = width(column)
            if needed > left:
                groups.append([*keys])
                left = room
            groups[-1].append(column)
            left -= needed
        return [replace(self, columns=group) for group in groups]

    def take(self, rows: np.ndarray) -> "Table":
        columns = [replace(each, values=np.asarray(each.values)[rows]) for each in self.columns]
        return replace(self, columns=columns)

    def save(self, folder: StrPath, stem: str) -> None:
        """The forms for reading stop after more rows than anyone would read, and say so."""
        read, rows, ending = self, np.size(self.columns[0].values), ""
        if rows > MOST_ROWS_TO_READ:
            read = self.take(np.arange(MOST_ROWS_TO_READ))
            ending = f"\nThe first {MOST_ROWS_TO_READ:,} of {rows:,} rows. The CSV file has all.\n"
        texts = {"csv": self.csv(), "md": read.markdown() + ending, "tex": read.latex() + ending}
        for suffix, text in texts.items():
            Path(folder, f"{stem}.{suffix}").write_bytes(text.encode())

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.header(escaping.spreadsheet))
        writer.writerows(self.body(escaping.spreadsheet, exact=True))
        return text.getvalue()

    def markdown(self) -> str:
        right_aligned = ["--:" for _ in self.columns]
        rows = [self.header(escaping.markdown), right_aligned, *self.body(escaping.markdown)]
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def latex(self) -> str:
        """Tabulars that each fit a page. They need no package."""
        tabulars = []
        for part in self.split(PAGE_WIDTH, _latex_width):
            header = part.header(_latex_text)
            tabulars += [_tabular(header, rows) for rows in _pages(part.body(_latex_text))]
        return "\n\\medskip\n".join(tabulars)


def _lines(text: str) -> list[str]:
    lines, letters = [text], int(WIDEST_CELL / NARROW_LETTER)
    while any(_text_width(line) > WIDEST_CELL for line in lines):
        lines, letters = textwrap.wrap(text, letters), letters - 1
    return lines


def _latex_text(text: str) -> str:
    first, *more = map(escaping.latex, _lines(text) or [""])
    return r"\shortstack[r]{" + r"\\".join([first, *more]) + "}" if more else first


@cache
def _letter_width(letter: str) -> float:
    if letter in " .,-_()fijlt":
        return NARROW_LETTER
    if "U+" in escaping.latex(letter):  # pdfLaTeX lacks it.
        return CODE_POINT
    if letter in "mw=+" or letter.isupper() or not letter.isascii():
        return WIDE_LETTER
    return LETTER


def _text_width(text: str) -> float:
    return sum(map(_letter_width, text))


def _latex_width(column: Column) -> float:
    widest = max(map(_text_width, {column.name, *column.cells(str, exact=False)}))
    return COLUMN_GAP + min(widest, WIDEST_CELL)


def _pages(rows: list[tuple[str, ...]]) -> list[list[tuple[str, ...]]]:
    pages: list[list[tuple[str, ...]]] = [[]]
    used = 0
    for row in rows:
        lines = 1 + max(cell.count(r"\\") for cell in row)
        if used and used + lines > PAGE_LINES:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += lines
    return pages


def _tabular(header: list[str], rows: list[tuple[str, ...]]) -> str:
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    begin = rf"\begin{{tabular}}{{{'r' * len(header)}}}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
