"""Dates and times, carried as float64 microseconds from 1970 until the origin is known."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polysweep.arrays import Array
from polysweep.data.reading.spelling import DATES, MONTHS


def microseconds(column: pa.Array) -> Array:
    """Of an Arrow date or timestamp column; NaN where it is null."""
    stamps = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False)
    counts = stamps.cast(pa.int64()).cast(pa.float64(), safe=False)
    return np.asarray(counts.to_numpy(zero_copy_only=False))


def parse_dates(cells: pa.Array, order: Callable[[], str]) -> Array:
    """NaN where a cell is no date. `order` is asked only if day and month need telling apart."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp("us", zone))  # A cast that fails does so slowly.
            return microseconds(cells.cast(pa.timestamp("us", zone)))
    values = np.full(len(cells), np.nan)
    for pattern in DATES:
        matches = pc.match_substring_regex(cells, pattern).fill_null(False)
        if matches.true_count:
            found = pc.extract_regex(cells.filter(matches), pattern)
            fields = dict(zip((field.name for field in found.type), found.flatten(), strict=True))
            if "first" in fields:
                day, month = ("first", "other") if order() == "dmy" else ("other", "first")
                fields.update(day=fields[day], month=fields[month])
            values[matches.to_numpy(zero_copy_only=False)] = _assemble(fields)
    return values


def _assemble(fields: dict[str, pa.Array]) -> Array:
    def each(name: str, convert: Callable[[str], float]) -> Array:
        codes = fields[name].dictionary_encode()  # A field has few distinct spellings.
        distinct = np.array([convert(text.lower()) for text in codes.dictionary.to_pylist()], float)
        return np.asarray(distinct[codes.indices.to_numpy()])

    def number(name: str, default: int = 0) -> Array:
        return each(name, lambda text: float(text or default))

    year = each("year", lambda y: int(y) if len(y) == 4 else 1969 + (int(y) - 69) % 100)
    month = each("month", lambda m: int(m) if m.isdigit() else MONTHS.index(m[:3]) + 1)
    day, hour, minute, second = number("day", 1), *map(number, ("hour", "minute", "second"))
    half = each("half", lambda text: {"am": 0, "pm": 12}.get(text, -1))
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("M8[M]")
    start, end = ((months + step).astype("M8[D]").astype(np.int64) for step in (0, 1))
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    valid &= (hour <= np.where(half < 0, 24, 12)) & (minute < 60) & (second < 61)
    hour = np.where(half < 0, hour, hour % 12 + half)
    zone = 60 * number("zone") + np.copysign(number("zone_minute"), number("zone"))
    minutes = ((start + day - 1) * 24 + hour) * 60 + minute - zone
    return np.where(valid, minutes * 6e7 + np.round(second * 1e6), np.nan)
