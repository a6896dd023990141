"""Spot a code for "no reading", such as -999, from the values at the two ends of a column."""

import re
from itertools import pairwise

import numpy as np

from polysweep.arrays import Array

KEPT = 12
CODE = re.compile(r"-?99+(\.9+)?|-9\.9+|-(200|777+|888+|1000+|3276[78])|-?[\d.]+e\+[2-9]\d")


def spelt(value: float) -> str:
    """The value as it was typed, also if it has since been stored as float32."""
    short = f"{value:.6g}"
    return (
        short
        if abs(value) < 1e38 and float(np.float32(short)) == value
        else repr(value).removesuffix(".0")
    )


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
        """A repeated value that stands apart from the readings, if there is one."""
        ascending = sorted(self.counts)
        for inward in (ascending, ascending[::-1]):
            for rank, value in enumerate(inward[:3], 1):
                rest = [other for other in inward[rank:] if not self._is_repeated_code(other)]
                if self.counts[value] > 1 and rest and self._stands_apart(value, rest):
                    return value
        return None

    def _is_repeated_code(self, value: float) -> bool:
        return self.counts[value] > 1 and bool(CODE.fullmatch(spelt(value)))

    def _stands_apart(self, value: float, rest: list[float]) -> bool:
        gap, span = abs(rest[0] - value), abs(rest[-1] - rest[0])
        only_negative = value < 0 <= min(rest)
        if not self._is_repeated_code(value):
            return only_negative and len(rest) > 3 and gap > 10 * span
        if len(rest) > 1 and rest[0] * rest[1] > 0 and 1 < value / rest[0] < 2 * rest[0] / rest[1]:
            return len(rest) > KEPT and gap > span  # Otherwise the next of a series of multiples.
        near = rest if len(self.counts) < 2 * KEPT else rest[: KEPT - 4]  # Known neighbours.
        steps = [abs(a - b) for a, b in pairwise(near)] or [abs(rest[0])]
        return gap > 3 * max(steps) and (only_negative or gap > span / 10)
