"""What each edition prints in Tables 1.1 and 1.2. These values are only ever compared with."""

from dataclasses import dataclass
from functools import cache

import yaml

from polysweep.study.paths import BOOK_VALUES
from polysweep.study.settings import Span, Study


@dataclass(frozen=True)
class PrintedColumn:
    table: str
    degree: int
    ln_lambda: float
    weights: tuple[float, ...]
    rounded: bool = False  # The printed ln λ is that of the least test error, rounded.


@cache
def printed_columns(study: Study) -> tuple[PrintedColumn, ...]:
    """The book's columns, if this study has the settings that should give them; else none."""
    if not (study.book and study.generator):
        return ()
    book = yaml.safe_load(BOOK_VALUES.read_bytes())[study.book]
    generator, grid = book["settings"]["generator"], book["settings"]["grid"]
    if span := grid.get("ln_lambda"):
        grid["ln_lambda"] = Span(span["from"], span["to"], span["count"])
    as_in_book = (
        all(getattr(study.generator, key) == value for key, value in generator.items())
        and all(getattr(study.grid, key) == value for key, value in grid.items())
        and study.generator.sizes[0] == book["rows"]
        and study.grid.loss[0] == book["loss"]
    )
    if not as_in_book:
        return ()
    return tuple(
        PrintedColumn(
            table=column["table"],
            degree=column["degree"],
            ln_lambda=float(column["ln_lambda"]),
            weights=tuple(column["weights"]),
            rounded=column.get("rounded", False),
        )
        for column in book["columns"]
    )
