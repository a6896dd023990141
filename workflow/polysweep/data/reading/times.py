"""Dates and times are carried as float64 microseconds until the origin of x is known."""

from datetime import datetime

import numpy as np

from polysweep.arrays import Array
from polysweep.data.reading.records import DAY, HOUR, Codes
from polysweep.errors import InputError


def spell_origin(moment: float, clock: bool) -> str:
    found = np.datetime64(int(moment), "us").item()
    if not isinstance(found, datetime):
        raise InputError("a date lies outside the years 1 to 9999. Correct it.")
    return found.time().isoformat() if clock else found.isoformat().removesuffix("T00:00:00")


def microseconds(origin: str) -> float:
    """Of a date, or of a time of day."""
    return float(np.datetime64("1970-01-01T" * (origin[2] == ":") + origin, "us").astype(np.int64))


class Midnight:
    """Times of day that run on, or back, pass into another day when they jump by half of one."""

    def __init__(self, sample: Array) -> None:
        steps = np.diff(sample[np.isfinite(sample)]) % DAY
        onward, back = ((steps > 0) & (steps < DAY / 2)).sum(), (steps > DAY / 2).sum()
        self.trend = 1 if onward >= 4 * back else -1 if back >= 4 * onward else 0
        self.latest: dict[int, tuple[float, float]] = {}  # each group's last time, and its day

    def unwrapped(self, x: Array, groups: Codes | None = None) -> Array:
        groups = np.zeros(len(x), np.int32) if groups is None else groups
        x, rows = x.copy(), np.flatnonzero(np.isfinite(x))
        self.trend *= not (x[rows] > DAY).any()  # They were elapsed times after all.
        rows = rows[groups[rows].argsort(kind="stable")]
        codes, starts = np.unique(groups[rows], return_index=True)
        for code, some in zip(codes.tolist(), np.split(rows, starts[1:]), strict=False):
            last, day = self.latest.get(code, (np.nan, 0))
            crossed = self.trend * np.diff(x[some], prepend=last) < -DAY / 2
            hours = np.append(last, x[some]) // HOUR  # A 12-hour clock goes from 12:59 to 1:00.
            turned = (self.trend > 0) & (hours[:-1] == 12) & (hours[1:] == 1)
            days = day + self.trend * np.cumsum(crossed + turned / 2)
            self.latest[code] = x[some[-1]], days[-1]
            x[some] += days * DAY
        return x
