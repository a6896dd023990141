"""A table's three forms: CSV with every digit, and Markdown and LaTeX for reading."""

import csv
import io
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from polysweep import escaping

Escape = Callable[[str], str]
EVERY_DIGIT = ""


@dataclass(frozen=True)
class Column:
    name: str
    values: ArrayLike
    style: str = ".6g"  # of a float, for reading

    def cells(self, escape: Escape, exact: bool) -> list[str]:
        style = EVERY_DIGIT if exact else self.style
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

    def header(self, escape: Escape = str) -> list[str]:
        return [escape(column.name) for column in self.columns]

    def body(self, escape: Escape = str, exact: bool = False) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells(escape, exact) for column in self.columns), strict=True))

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
        rows = [self.header(escaping.latex), *self.body(escaping.latex)]
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        begin = rf"\begin{{tabular}}{{{'r' * len(self.columns)}}}"
        return "\n".join(
            [begin, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
        )
