"""Values to predict at or to invert: typed in, or a column of a file whose rows are all passed on."""  # noqa: E501

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array, Indices, Mask
from polysweep.data.reading.columns import choose_columns, find
from polysweep.data.reading.curves import Curves
from polysweep.data.reading.groups import Groups
from polysweep.data.reading.records import Batch, Codes, Reading, Table
from polysweep.data.reading.spelling import COMPACT_DATE, VALUES, Kind, kind
from polysweep.data.reading.stream import (
    Block,
    Stream,
    as_text,
    blaming,
    clock_origin,
    from_origin,
    open_table,
)
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

PASSED_ROWS = 2**16  # at a time
SEARCHED_CELLS, SAMPLED_ROWS = 2_000_000, 20_000


class Passed(NamedTuple):
    lines: Indices
    cells: list[pa.Array]  # every column, as it was
    values: Array  # NaN where the cell is missing or unreadable
    unreadable: Mask  # such as <0.05
    ids: list[pa.Array]  # spelt as the names of groups are; null where blank


class Column:
    """One column of a table as numbers, with all the others beside it. No row is left out."""

    def __init__(self, path: Path, stream: Stream, origin: str | None) -> None:
        self._path, self._stream, self._origin = path, stream, origin
        table = stream.table
        self.names, self.position, self.ids = table.names, stream.columns[0], stream.ids
        self.name, self.place, self.separator = (
            table.names[self.position],
            table.place,
            table.separator,
        )
        self.dated, self.typed = stream.kind == Kind.DATE, table.format != "text"
        self.decimal_comma = stream.cells.mark == ","

    def __iter__(self) -> Iterator[Passed]:
        stream, columns, last = self._stream, range(len(self.names)), None
        with blaming(self._path):
            for block in stream.blocks(columns):
                _refuse_doubts(stream, block)
                lines, values = block.lines, _on_scale(stream, block.values[0], self._origin)
                cells = [_as_it_was(block.columns[at]) for at in columns]
                if len(columns) == 1:  # Here an empty line is an empty cell.
                    every = np.arange(last + 1 if last else lines[0], (last := lines[-1]) + 1)
                    rows = np.searchsorted(lines, every)
                    empty = lines[rows] != every
                    lines, values = every, np.where(empty, np.nan, values[rows])
                    cells = [cells[0].take(pa.array(rows, mask=empty))]
                for start in range(0, len(lines), PASSED_ROWS):
                    some = slice(start, start + PASSED_ROWS)
                    bad = np.isinf(values[some])
                    ids = [as_text(block.columns[at][some]) for at in self.ids]
                    known = np.where(bad, np.nan, values[some])
                    yield Passed(lines[some], [column[some] for column in cells], known, bad, ids)


def open_column(
    path: Path,
    options: ReadOptions,
    role: str,
    usual: str,
    origin: str | None,
    ids: Mapping[str, str] | None = None,
) -> Column:
    """The column that `options` names for `role`, x or t; else `usual`; else the only one.

    `usual` is the model's name for it, and `origin` the date that the model counts days from.
    `ids` maps options to the columns that they name.
    """
    with blaming(path):
        table = open_table(path, options)
        named = (options.x,) if role == "x" and options.x else options.t_names[: role == "t"]
        bare, unit = re.fullmatch(r"(?s)(.*?)(?: \(([^()]*)\))?", usual).groups()  # type: ignore[union-attr]
        for name in () if named or not any(table.names) else (bare, usual):
            with suppress(InputError):
                named = (name,) if find(table, role, name, []) and not name.isdigit() else named
        asked = {option.lstrip("-"): (name,) for option, name in (ids or {}).items()}
        chosen = choose_columns(table, {role: named} | asked)
        keys = [at for option in asked for at in chosen[option]]
        stream = Stream(table, chosen[role][:1], options, keys, dates=bool(origin), every=True)
        found = stream.cells.unit(stream.columns[0])
        if found and unit and stream.kind == Kind.QUANTITY and found != unit:
            raise InputError(
                f"its cells are in {found}, but the model's are in {unit}. Convert them."
            )
        _refuse_dates(stream, origin)
        return Column(path, stream, clock_origin(usual) or origin)


def read_x(path: Path, options: ReadOptions, origin: str | None, usual: str = "x") -> Array:
    x = np.concatenate([rows.values for rows in open_column(path, options, "x", usual, origin)])
    if np.isnan(x).any():
        raise InputError(f"{path.name}: a value of x is missing. Fill it in, or remove the row.")
    return x


def parse_x(
    values: Sequence[str], origin: str | None, date_order: str | None = None, usual: str = ""
) -> Array:
    """Values typed on the command line: numbers, times, or dates if there is an origin."""
    texts = [value.strip() for value in values]
    kinds = [Kind.DATE if origin and re.match(COMPACT_DATE, text) else kind(text) for text in texts]
    for text, found in zip(texts, kinds, strict=True):
        if found not in VALUES - {Kind.QUANTITY}:
            raise InputError(f"{text!r} is not a finite number{' or a date' * bool(origin)}.")
    x = np.empty(len(texts))
    for found in dict.fromkeys(kinds):
        places = np.flatnonzero([other == found for other in kinds])
        batch = Batch(places, {0: pa.array(texts).take(places)}, 0)
        sample: list[list[object]] = [[texts[place]] for place in places]
        table = Table("", ["x"], [found], sample, lambda _, batch=batch: iter([batch]))  # type: ignore[misc]
        stream = Stream(table, [0], ReadOptions(date_order=date_order), dates=found == Kind.DATE)
        _refuse_dates(stream, origin)
        (block,) = stream.blocks()
        for row in np.flatnonzero(np.isinf(block.values[0])):
            text = texts[places[row]]
            raise InputError(f"{text!r} {stream.cells.complaint(text, 0)[0]}. Type it another way.")
        x[places] = _on_scale(stream, block.values[0], clock_origin(usual) or origin)
    return x


def _on_scale(stream: Stream, values: Array, origin: str | None) -> Array:
    timed = stream.kind == Kind.TIME
    return from_origin(values, origin if timed or stream.kind == Kind.DATE else None, timed)


def _refuse_dates(stream: Stream, origin: str | None) -> None:
    if stream.kind == Kind.DATE and origin is None:
        raise InputError("dates are given, but the model was fitted to numbers. Give numbers.")
    if stream.kind == Kind.TIME and origin:
        raise InputError("times are given, but the model was fitted to dates. Give dates.")


def _refuse_doubts(stream: Stream, block: Block) -> None:
    """A cell that may well be a good number is not passed on as unreadable."""
    for row in np.flatnonzero(np.isinf(block.values[0]))[:100].tolist():
        at, text = stream.cell(block, 0, row)
        problem, remedy = stream.cells.complaint(text, at)
        if remedy:
            place = f"{stream.table.place} {block.lines[row]}, {stream.column(at)}"
            raise InputError(f"{place}: {text[:60]!r} {problem}. {remedy}")


def _as_it_was(column: pa.Array) -> pa.Array:
    """A sheet's column keeps its type, unless there is text among its values."""
    if not (pa.types.is_struct(column.type) and column.type.names == ["value", "text"]):
        return column
    values, text = column.flatten()
    return values if text.null_count == len(text) else as_text(column)


class Sampled(NamedTuple):
    x: Array
    t: Array
    columns: dict[str, Codes]


def other_columns(path: Path, reading: Reading) -> Sampled:
    """Rows from the start of a file, with the unchosen columns that could sort them into groups."""
    with blaming(path):
        curves = Curves(
            path, reading.options, reading.first_line if reading.format != "Parquet" else 1
        )
        stream = curves.stream
        table, taken = stream.table, [*stream.cells.kinds, *stream.table.spare]
        others = [at for at in range(len(table.names)) if at not in taken][:30]
        found = {at: Groups() for at in others}
        parts, cells = [], 0
        for block in stream.blocks(others) if others else ():
            rows = np.flatnonzero(np.isfinite(block.values[0]) & np.isfinite(block.values[1]))
            if len(rows) > SAMPLED_ROWS:
                rows = np.sort(np.random.default_rng(0).choice(rows, SAMPLED_ROWS, replace=False))
            codes = {}
            for at in list(found):
                with suppress(pa.ArrowException):  # Lists and the like name no group.
                    codes[at] = found[at].codes(block.columns[at].take(rows))
            found = {at: found[at] for at in codes}
            parts.append((block.values[0][rows], block.values[1][rows], codes))
            if (cells := cells + len(block.lines) * len(table.names)) > SEARCHED_CELLS:
                break
    x, t = (np.concatenate([np.empty(0), *(part[index] for part in parts)]) for index in (0, 1))
    rows = np.sort(np.random.default_rng(0).permutation(len(x))[:SAMPLED_ROWS])
    columns = {
        table.names[at] or str(at + 1): np.concatenate([part[2][at] for part in parts])[rows]
        for at, groups in found.items()
        if 2 <= len(groups.names) <= len(x) / 4
    }
    return Sampled(from_origin(x[rows], reading.origin, reading.timed), t[rows], columns)
