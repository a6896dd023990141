"""Spot a code for "no reading", such as -999, from the values at the two ends of a column."""

from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from polysweep.arrays import Array, Mask
from polysweep.data.reading.records import Lines

KEPT = 12
OVERLOAD = 1e20  # Meters write the likes of 9.9e37.
_NINES = [float("9" * whole + "." + "9" * part) for whole in range(1, 11) for part in range(7)]
_EITHER_SIGN = [*(code for code in _NINES if code > 10), 6999, 7999, 32767, 2**31 - 1, 327.67]
_NEGATIVE = [*_NINES[1:7], 127, 200, 777, 7777, 888, 888.8, 8888, 32768, 2**31, 327.68, 3276.8]
_NEGATIVE += [*_EITHER_SIGN, 1e3, 1e4, 1e5, 1e6]
_TYPED = np.array([*_EITHER_SIGN, 65535, 2**32 - 1, 3276.7, 6553.5, *(-code for code in _NEGATIVE)])
_SINGLE = _TYPED.astype(np.float32)
CODES = np.union1d(_TYPED, _SINGLE[_SINGLE % 1 != 0])  # float32 would round 999.999999 to 1000.


def is_code(values: Array | float) -> Mask:
    return np.asarray(np.isin(values, CODES) | (np.abs(values) >= OVERLOAD))


def _spelt(value: float) -> str:
    """The value as it was typed, also if it has since been stored as float32."""
    short = f"{value:.6g}"
    is_short = abs(value) < 1e38 and float(np.float32(short)) == value
    return short if is_short else repr(value).removesuffix(".0")


class Extremes:
    """The lowest and highest few distinct values with their counts, whatever the row order."""

    def __init__(self) -> None:
        self.counts: dict[float, int] = {}

    def add(self, values: Array) -> None:
        # Any subset's extremes bound the true ones, which spares sorting the whole batch.
        probe, _ = np.unique(np.append(values[::256], list(self.counts)), return_counts=True)
        if len(probe) > 2 * KEPT:
            values = values[(values <= probe[KEPT - 1]) | (values >= probe[-KEPT])]
        distinct, counts = np.unique(values, return_counts=True)
        for row in {*range(len(distinct))[:KEPT], *range(len(distinct))[-KEPT:]}:
            value = float(distinct[row])
            self.counts[value] = self.counts.get(value, 0) + int(counts[row])
        for value in sorted(self.counts)[KEPT:-KEPT]:
            del self.counts[value]

    def sentinel(self) -> float | None:
        """A value that stands apart from the readings, if there is one."""
        ascending = sorted(self.counts)
        codes = set(compress(ascending, is_code(np.array(ascending))))
        readings = {value for value in ascending if value not in codes or self.counts[value] == 1}
        for inward in (ascending, ascending[::-1]):
            for rank, value in enumerate(inward[:3], 1):
                rest = [other for other in inward[rank:] if other in readings]
                if rest and self._stands_apart(value, value in codes, rest):
                    return value
        return None

    def _stands_apart(self, value: float, is_usual: bool, rest: list[float]) -> bool:
        gap, span = abs(rest[0] - value), abs(rest[-1] - rest[0])
        only_negative, repeated = value < 0 <= min(rest), self.counts[value] > 1
        if abs(value) >= OVERLOAD:  # What lies at the other end may be the opposite overload.
            return abs(value) > 1e6 * max(map(abs, rest[:2])) > 0
        if not is_usual:
            return repeated and only_negative and len(rest) > 3 and gap > 10 * span
        if len(rest) > 1 and rest[0] * rest[1] > 0 and 1 < value / rest[0] < 2 * rest[0] / rest[1]:
            return len(rest) > KEPT and gap > span  # Otherwise the next of a series of multiples.
        near = rest if len(self.counts) < 2 * KEPT else rest[: KEPT - 4]  # Known neighbours.
        steps = [abs(a - b) for a, b in pairwise(near)] or [abs(rest[0])]
        far = only_negative or gap > (span / 10 if repeated else span)
        return far and gap > 3 * max(steps) and (repeated or len(rest) > 1)


def warning(column: str, value: float, found: Lines, place: str) -> str:
    shown = _spelt(value)
    rows = replace(found, fate="rows" if found.count > 1 else "row").describe(place)
    return (
        f"{column} holds {shown} in {rows}, far from its other values, like a code for a missing "
        f"reading. Drop such rows with --missing {shown}, or keep them with --missing none."
    )
