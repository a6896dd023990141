"""The table that `predict --file` and `invert --file` give: the file's columns, then ours."""

from collections.abc import Container, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polysweep.arrays import Array, Indices
from polysweep.render.exports.row_files import as_text
from polysweep.results.answers import Answered, Flag, Inverting, Question, Readings, Samples
from polysweep.scales import Days

# Spellings that no id is likely to have: not 007, 12E3, or more digits than a sheet keeps.
_WHOLE = r"-?(0|[1-9]\d{0,14})"
_NUMBER = {  # by whether the decimal mark is a comma
    comma: rf"{_WHOLE}([{mark}]\d+([eE][-+]?\d\d?)?|[eE][-+]\d\d?)?"
    for comma, mark in ((False, "."), (True, ","))
}
_LARGE = 1e5
_DAYS_THAT_ARE_DATES = 1e6


def table(block: Answered, question: Question) -> pa.Table:
    added = {} if block.samples is None else {"n": pa.array(block.readings.counts)}
    dates = question.dates if isinstance(question, Inverting) else None
    for name, values in zip(question.columns, block.answers.numbers, strict=True):
        added[name] = _dates(values, dates) if dates else _numbers(values)
    added["flag"] = in_words(block.answers.flags)

    names: dict[str, None] = {}  # a set that keeps its order
    for name in (*block.kept.column_names, *added):
        names[_unused(name, names)] = None
    return pa.table([*block.kept.columns, *added.values()], list(names))


def _unused(name: str, taken: Container[str]) -> str:
    spelling, count = name, 1
    while spelling in taken:
        count += 1
        spelling = f"{name}_{count}"
    return spelling


def _numbers(values: Array) -> pa.Array:
    return pa.array(values, mask=~np.isfinite(values))


def _dates(days: Array, scale: Days) -> pa.Array:
    known = np.abs(days) < _DAYS_THAT_ARE_DATES
    moments = pa.array(scale.inverse(np.where(known, days, 0)).astype("M8[us]"), mask=~known)
    return pc.round_temporal(moments, unit="millisecond").cast(pa.timestamp("ms"))


def in_words(flags: Indices) -> pa.Array:
    return pa.array([flag.words for flag in Flag]).take(flags)


def for_people(column: pa.Array) -> list[str]:
    if pa.types.is_floating(column.type):
        return ["" if value is None else _rounded(value) for value in column.to_pylist()]
    return list(as_text(column).to_pylist())


def _rounded(value: float) -> str:
    """Large numbers, such as timestamps, differ only in their last digits."""
    return f"{value:.7g}" if abs(value) < _LARGE else f"{value:.15g}"


def of_samples(
    rows: pa.Table, samples: Samples, ids: Sequence[int], measured: int, means: Readings
) -> pa.Table:
    """The ids, the mean in place of the readings, and each column that no sample's rows vary in."""
    columns = {}
    for place, cells in enumerate(rows.columns):
        if cells.type == pa.string_view():  # of which Arrow cannot take rows
            cells = cells.cast(pa.string())
        firsts = cells.take(samples.first_rows)
        if place == measured:
            columns[place] = _numbers(means.values)
        elif place in ids or cells.equals(firsts.take(samples.of_row)):
            columns[place] = firsts
    return pa.table([*columns.values()], [rows.column_names[place] for place in columns])


def number_columns(blocks: Iterable[list[pa.Array]], decimal_comma: bool) -> dict[int, pa.DataType]:
    """The columns of a text file that hold nothing but numbers, and the type for each."""
    kinds: dict[int, pa.DataType | None] = {}
    for block in blocks:
        for place, cells in enumerate(block):
            kind = kinds.get(place, pa.int64())
            if kind == pa.int64() and _spelt(cells, _WHOLE).false_count:
                kind = pa.float64()
            if kind == pa.float64() and _spelt(cells, _NUMBER[decimal_comma]).false_count:
                kind = None
            kinds[place] = kind
    return {place: kind for place, kind in kinds.items() if kind is not None}


def _spelt(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, f"^ *({pattern})? *$")


def as_numbers(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    text = pc.replace_substring(pc.ascii_trim_whitespace(cells), ",", ".")
    return pc.if_else(pc.equal(text, ""), None, text).cast(kind)


def as_numbers_or_text(cells: pa.Array, decimal_comma: bool) -> pa.Array:
    """For a sheet, in which readings can be numbers though some of them are words."""
    is_number = _spelt(cells, _NUMBER[decimal_comma]).fill_null(False)
    numbers = as_numbers(pc.if_else(is_number, cells, None), pa.float64())
    return pa.UnionArray.from_sparse(is_number.cast(pa.int8()), [cells, numbers])
