"""From a measured t back to x.

The interval around a root holds the x whose prediction interval contains t (Fieller's method).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Mask
from polysweep.digits import decimals, precision
from polysweep.fitting.model.nested import Nested

_ROUNDING = 2.0**-48
# Steps away from a root, in spans of the data: eight to each doubling, from 2^-60 to 2^10.
_LADDER = np.ldexp(np.arange(8, 16) / 8, np.arange(-60, 10)[:, None]).ravel()


class Root(NamedTuple):
    """An end of the interval is infinite if nothing bounds it, NaN if the noise is unknown."""

    t: float
    x: float
    interval: tuple[float, float]


def _bisect(holds: Callable[[Array], Mask], inside: Array, outside: Array) -> Array:
    """The last float, going from `inside` towards `outside`, at which `holds` is true."""

    def in_order(bits: np.ndarray) -> np.ndarray:  # Makes floats count up as integers, and back.
        return np.where(bits < 0, -(bits & np.int64(2**63 - 1)), bits)

    def value(rank: np.ndarray) -> Array:
        return np.asarray(np.copysign(np.abs(rank).view(np.float64), rank))

    a, b = in_order(inside.view(np.int64)), in_order(outside.view(np.int64))
    for _ in range(64):
        half = (a >> 1) + (b >> 1) + (a & b & 1)
        good = holds(value(half))
        a, b = np.where(good, half, a), np.where(good, b, half)
    return value(a)


def _turning_points(curve: Nested, low: float, high: float) -> Array:
    """The ends of the pieces on which the curve is monotone.

    Each derivative has at most one root between two roots of the next.
    """
    edges = np.array([low, high])
    with precision(60 * len(curve.coefficients)):
        derivatives = [curve.powers()]
        while len(derivatives[-1]) > 2:
            derivatives.append(
                derivatives[-1][1:] * np.arange(1, len(derivatives[-1]), dtype=object)
            )
        for powers in reversed(derivatives[1:]):

            def positive(x: Array, powers: np.ndarray = powers) -> Mask:
                return np.asarray(np.polyval(powers[::-1], decimals(x)) > 0, dtype=bool)

            sign = positive(edges)
            crosses = sign[:-1] != sign[1:]
            left, right, falls = edges[:-1][crosses], edges[1:][crosses], sign[:-1][crosses]
            roots = _bisect(positive, np.where(falls, left, right), np.where(falls, right, left))
            edges = np.union1d([low, high], roots)
    return edges


def find_roots(
    curve: Nested, x_range: tuple[float, float], t: Array, half_width: Callable[[Array], Array]
) -> list[Root]:
    edges = _turning_points(curve, *x_range)
    heights = curve(edges)
    gap = heights - t[:, None]
    # A peak that touches t within rounding is one root, not none or two.
    sign = np.where(np.abs(gap) <= _ROUNDING * np.abs(heights).max(), 0.0, np.sign(gap))
    crossing, piece = np.nonzero(sign[:, :-1] * sign[:, 1:] < 0)
    touching, edge = np.nonzero(sign == 0)
    side = sign[crossing, piece]
    crossed = _bisect(
        lambda x: (curve(x) - t[crossing]) * side >= 0, edges[piece], edges[piece + 1]
    )
    which, x = np.concatenate([crossing, touching]), np.concatenate([crossed, edges[edge]])
    order = np.lexsort((x, which))
    t, x = t[which[order]], x[order]

    def interval_end(direction: int) -> Array:
        span = (x_range[1] - x_range[0]) or abs(x_range[0]) or 1.0
        trials = np.hstack([x[:, None] + direction * span * _LADDER, np.tile(edges, (x.size, 1))])
        trials = direction * np.sort(np.maximum(direction * trials, direction * x[:, None]))
        outside = np.abs(curve(trials) - t[:, None]) > half_width(trials)
        first, each = outside.argmax(axis=1), np.arange(x.size)
        inner = np.where(first > 0, trials[each, first - 1], x)
        end = _bisect(lambda x: np.abs(curve(x) - t) <= half_width(x), inner, trials[each, first])
        end = np.where(outside.any(axis=1), end, direction * np.inf)
        return np.where(np.isnan(half_width(x)), np.nan, end)

    rows = zip(
        *(column.tolist() for column in (t, x, interval_end(-1), interval_end(1))), strict=True
    )
    return [Root(measured, root, (low, high)) for measured, root, low, high in rows]
