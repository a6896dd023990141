"""Dates and times, carried as float64 microseconds (from 1970) until the origin is known."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polysweep.arrays import Array
from polysweep.data.reading.spelling import COMPACT_DATE, COMPACT_MONTH, DATES, MONTHS, TIME
from polysweep.errors import InputError
from polysweep.study.read_options import DATE_ORDERS

LATEST_YEAR = 2049  # that two digits can mean


class _Fields:
    """The named parts of the cells that match a pattern."""

    def __init__(self, cells: pa.Array, pattern: str) -> None:
        found = pc.extract_regex(cells, pattern)
        self.matches = found.is_valid().to_numpy(zero_copy_only=False)
        self.parts = dict(zip(found.type.names, found.drop_null().flatten(), strict=True))

    def each(self, name: str, convert: Callable[[str], float]) -> Array:
        if name not in self.parts:
            return np.full(self.matches.sum(), convert(""))
        codes = self.parts[name].dictionary_encode()  # A field has few distinct spellings.
        distinct = np.array([convert(text.lower()) for text in codes.dictionary.to_pylist()], float)
        return np.asarray(distinct[codes.indices.to_numpy()])

    def number(self, name: str, default: int = 0) -> Array:
        return self.each(name, lambda text: float(text.replace(",", ".") or default))

    def seconds(self, most_hours: float) -> Array:
        hour, minute, second = map(self.number, ("hour", "minute", "second"))
        half = self.each("half", lambda text: {"am": 0, "pm": 12}.get(text, -1))
        valid = (hour <= np.where(half < 0, most_hours, 12)) & (minute < 60) & (second < 61)
        hour = np.where(half < 0, hour, hour % 12 + half)
        return np.where(valid, (hour * 60 + minute) * 60 + second, np.nan)


def parse_times(cells: pa.Array, in_minutes: bool = False) -> Array:
    """NaN where a cell is no time. 5:30 is hours and minutes unless `in_minutes`; 5:30.0 is not."""
    fields, values = _Fields(cells, TIME), np.full(len(cells), np.nan)
    fraction = fields.each("fraction", lambda text: float(text.replace(",", ".") or "nan"))
    two_parts = fields.each("second", lambda text: not text) > 0
    seconds = fields.seconds(np.inf) / np.where(two_parts & (in_minutes | (fraction >= 0)), 60, 1)
    seconds += 86_400 * fields.number("days") + np.nan_to_num(fraction)
    values[fields.matches] = np.round(seconds * 1e6) * fields.each("sign", lambda s: -1 if s else 1)
    return values


class Calendar:
    """Reads one column's dates. `column()` yields all its text, to settle order and century."""

    def __init__(
        self, name: str, order: str | None, column: Callable[[], Iterable[pa.Array]]
    ) -> None:
        hint = re.search(r"(?i)(d)d\W(m)m\W(y)|(m)m\W(d)d\W(y)|\b(y)y\W(m)m\W(d)", name)
        self.order = order or (hint and "".join(filter(None, hint.groups())).lower()) or None
        self.name, self.column, self.utc = name, column, False

    def parse(self, cells: pa.Array) -> Array:
        """NaN where a cell is no date."""
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                cells[:100].cast(pa.timestamp("us", zone))  # A cast that fails does so slowly.
                stamps = cells.cast(pa.timestamp("us", zone)).cast(pa.int64())
                self.utc |= bool(zone)
                return np.asarray(stamps.to_numpy(zero_copy_only=False), float)
        values = np.full(len(cells), np.nan)
        for pattern in [COMPACT_DATE, COMPACT_MONTH, *DATES]:
            if pc.match_substring_regex(cells, pattern).true_count:
                fields = _Fields(cells, pattern)
                values[fields.matches] = self._assemble(fields)
        return values

    def _assemble(self, fields: _Fields) -> Array:
        if "first" in fields.parts:
            self.order = self.order or self._only_order()
            for letter, place in zip(self.order, ("first", "other", "last"), strict=True):
                fields.parts[{"d": "day", "m": "month", "y": "year"}[letter]] = fields.parts[place]
        year = fields.each("year", lambda y: int(y) if len(y) == 4 else self._years.get(int(y), 0))
        month = fields.each("month", lambda m: int(m) if m.isdigit() else MONTHS.index(m[:3]) + 1)
        day = fields.number("day", 1)
        months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("M8[M]")
        start, end = ((months + step).astype("M8[D]").astype(np.int64) for step in (0, 1))
        valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
        self.utc |= any(fields.each(name, bool).any() for name in ("utc", "zone"))
        zone = 60 * fields.number("zone")
        zone += np.copysign(fields.number("zone_minute"), zone)
        minutes = (start + day - 1) * 1440 - zone
        return np.where(valid, minutes * 6e7 + np.round(fields.seconds(24) * 1e6), np.nan)

    def _distinct(self, pattern: str, names: list[str]) -> Iterator[set[tuple[str, ...]]]:
        """The distinct spellings of some fields so far, after each block of the column."""
        seen: set[tuple[str, ...]] = set()
        for cells in self.column():
            parts = _Fields(cells, pattern).parts
            joined = pc.binary_join_element_wise(*(parts[name] for name in names), "/")
            seen |= {tuple(text.split("/")) for text in joined.unique().to_pylist()}
            yield seen

    def _only_order(self) -> str:
        """The order that the whole column leaves possible."""
        for seen in self._distinct(DATES[1], ["first", "other", "last"]):
            dates = {order: _possible_dates(seen, order) for order in DATE_ORDERS}
            most = max(map(len, dates.values()))
            spans = {
                o: max(found) - min(found) for o, found in dates.items() if len(found) == most > 0
            }
            if "ymd" in spans and spans["ymd"] > min(spans.values()):
                del spans["ymd"]  # 13/04/21, 14/04/21 are not a year apart.
            if len(spans) < 2:
                return next(iter(spans), "dmy")
        raise InputError(
            f"the dates in {self.name}, such as {'/'.join(min(seen))}, can be read in more "
            f"than one order. Give --date-order {' or '.join(spans)}."
        )

    @cached_property
    def _years(self) -> dict[int, int]:
        """Two-digit years, laid out so that the column spans as few years as it can."""
        *_, named = self._distinct(DATES[2], ["year"])
        *_, plain = self._distinct(DATES[1], ["first" if self.order == "ymd" else "last"])
        years = sorted({int(year) for (year,) in named | plain if len(year) < 3})
        gaps = np.diff(years, append=years[0] + 100)
        latest = LATEST_YEAR - (LATEST_YEAR - years[gaps.argmax()]) % 100
        return {year: latest - (latest - year) % 100 for year in years}


def _possible_dates(spellings: set[tuple[str, ...]], order: str) -> list[date]:
    dates = []
    for spelling in spellings:
        day, month, year = (spelling[order.index(letter)] for letter in "dmy")
        with suppress(ValueError):
            if len(year) > 1 and len(day) < 3:
                full = (
                    int(year) if len(year) == 4 else LATEST_YEAR - (LATEST_YEAR - int(year)) % 100
                )
                dates.append(date(full, int(month), int(day)))
    return dates
