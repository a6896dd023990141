"""Values to predict at or to invert: typed in, or a column of a file with all its rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array, Indices, Mask
from polysweep.data.reading.cells import as_text
from polysweep.data.reading.columns import choose_columns, find
from polysweep.data.reading.records import DAY, SECOND, Batch, Table
from polysweep.data.reading.spelling import COMPACT_DATE, Kind, kind
from polysweep.data.reading.stream import Block, Stream, blaming, open_table
from polysweep.data.reading.times import microseconds
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

PASSED_ROWS = 2**16  # at a time


class Passed(NamedTuple):
    lines: Indices
    cells: list[pa.Array]  # every column, as it was
    values: Array  # NaN where the cell is missing or unreadable
    unreadable: Mask  # such as <0.05
    ids: list[pa.Array]  # spelt as the names of groups are; null where blank


class Column:
    """One column of a table as numbers, with all the others beside it. No row is left out."""

    def __init__(self, path: Path, stream: Stream, origin: str | None, usual: str) -> None:
        self._path, self._stream, self._scale = path, stream, _scale(stream, origin, usual)
        self.names, self.position, self.ids = stream.table.names, stream.columns[0], stream.ids
        self.name, self.dated = self.names[self.position], stream.kind == Kind.DATE
        self.typed, self.decimal_comma = stream.table.format != "text", stream.cells.mark == ","

    def __iter__(self) -> Iterator[Passed]:
        stream, (zero, unit), last = self._stream, self._scale, 0
        with blaming(self._path):
            midnight = stream.midnight()
            for block in stream.blocks(range(len(self.names))):
                _refuse_doubts(stream, block)
                lines, x = block.lines, block.values[0]
                x = ((midnight.unwrapped(x) if midnight else x) - zero) / unit
                cells = [_as_it_was(block.columns[at]) for at in range(len(self.names))]
                if len(cells) == 1:  # Here an empty line is an empty cell.
                    every, last = (
                        np.arange(last + 1 if last else lines[0], lines[-1] + 1),
                        lines[-1],
                    )
                    rows, empty = np.searchsorted(lines, every), ~np.isin(every, lines)
                    lines, x = every, np.where(empty, np.nan, x[rows])
                    cells = [cells[0].take(pa.array(rows, mask=empty))]
                for start in range(0, len(lines), PASSED_ROWS):
                    some = slice(start, start + PASSED_ROWS)
                    ids = [as_text(block.columns[at][some]) for at in self.ids]
                    known = np.where(bad := np.isinf(x[some]), np.nan, x[some])
                    yield Passed(lines[some], [column[some] for column in cells], known, bad, ids)


def open_column(
    path: Path,
    options: ReadOptions,
    role: str,
    usual: str,
    origin: str | None,
    ids: Mapping[str, str],
) -> Column:
    """The column that `options` names for `role`, x or t; else `usual`; else the only one.

    `usual` is the model's name for it, and `origin` the date that the model counts days from.
    `ids` maps options to the columns that they name.
    """
    with blaming(path):
        named = (options.x,) if role == "x" and options.x else options.t_names[: role == "t"]
        # The usual name tells the header from a first row of words, such as "blank, NA".
        table = open_table(path, options if named else replace(options, x=usual))
        bare, _, unit = usual.rpartition(" (")
        for name in () if named or not any(table.names) else filter(None, (bare, usual)):
            with suppress(InputError):
                named = (name,) if find(table, role, name, []) and not name.isdigit() else named
        asked = {option.lstrip("-"): (name,) for option, name in ids.items()}
        chosen = choose_columns(table, {role: named} | asked)
        keys = [at for option in asked for at in chosen[option]]
        stream = Stream(table, chosen[role][:1], options, keys, dates=bool(origin), every=True)
        found = stream.cells.unit(stream.columns[0])
        if bare and found and stream.kind == Kind.QUANTITY and f"{found})" != unit:
            raise InputError(
                f"its cells are in {found}, but the model takes {usual}. Convert them."
            )
        return Column(path, stream, origin, usual)


def parse_x(
    values: Sequence[str], origin: str | None, date_order: str | None = None, usual: str = ""
) -> Array:
    """Values typed on the command line: numbers, times, or dates if there is an origin."""
    texts, x = [value.strip() for value in values], np.empty(len(values))
    kinds = [Kind.DATE if origin and re.match(COMPACT_DATE, text) else kind(text) for text in texts]
    for found in dict.fromkeys(kinds):
        places = np.flatnonzero([other == found for other in kinds])
        if found not in (Kind.NUMBER, Kind.DATE, Kind.TIME):
            expected = "a finite number" + " or a date" * bool(origin)
            raise InputError(f"{texts[places[0]]!r} is not {expected}.")
        stream = _typed([texts[place] for place in places], found, date_order)
        (zero, unit), (block,) = _scale(stream, origin, usual), stream.blocks()
        for text in (texts[place] for place in places[np.isinf(block.values[0])]):
            raise InputError(f"{text!r} {stream.cells.complaint(text, 0)[0]}. Type it another way.")
        x[places] = (block.values[0] - zero) / unit
    return x


def _typed(texts: list[str], found: Kind, date_order: str | None) -> Stream:
    batch = Batch(np.arange(len(texts)), {0: pa.array(texts)}, 0)
    table = Table("", ["x"], [found], [[text] for text in texts], lambda _: iter([batch]))
    return Stream(table, [0], ReadOptions(date_order=date_order), dates=found == Kind.DATE)


def _scale(stream: Stream, origin: str | None, usual: str) -> tuple[float, float]:
    """The zero and the unit of a model's x. Its name says which time of day it counts from."""
    if stream.kind == Kind.DATE and not origin:
        raise InputError("dates are given, but the model was fitted to numbers. Give numbers.")
    if stream.kind == Kind.TIME and origin:
        raise InputError("times are given, but the model was fitted to dates. Give dates.")
    if stream.kind == Kind.TIME:
        clock = re.search(r"\(s from (\d\d:\d\d:[\d.]+)\)$", usual)
        return microseconds(clock[1]) if clock else 0, SECOND
    return (microseconds(origin), DAY) if origin and stream.kind == Kind.DATE else (0, 1)


def _refuse_doubts(stream: Stream, block: Block) -> None:
    """A cell that may well be a good number is not passed on as unreadable."""
    for row in np.flatnonzero(np.isinf(block.values[0]))[:100].tolist():
        at, text = stream.cell(block, 0, row)
        problem, remedy = stream.cells.complaint(text, at)
        if remedy:
            place = f"{stream.table.place} {block.lines[row]}, {stream.column(at)}"
            raise InputError(f"{place}: {text!r} {problem}. {remedy}")


def _as_it_was(column: pa.Array) -> pa.Array:
    """A sheet's column keeps its type, unless there is text among its values."""
    if not pa.types.is_struct(column.type) or column.type.get_field_index("text") != 1:
        return column
    values, text = column.flatten()[:2]
    return values if text.null_count == len(text) else as_text(column)
