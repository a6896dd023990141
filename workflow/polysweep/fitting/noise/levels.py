"""Rows boiled down to levels: one for each distinct x or, where those are many, for each bin."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.noise import binning
from polysweep.fitting.noise.compiled import kernel, step
from polysweep.fitting.solve.rows import Piece, Rows

MOST_LEVELS = 2048
BINS = 1024
WIDEST_BIN = 1 / 256  # of the range of x, so that a thin tail keeps its shape
_TILE = 512  # rows whose columns fit in the cache
_FAR_OUT = 2.0  # Every row's height is within 1 of zero.


class Frame(NamedTuple):
    """Maps x, t and σ to numbers near 1, so that neither units nor offsets matter."""

    low: float
    high: float
    origin: bool
    centre: float  # A row's height is (t - centre) / size.
    size: float
    unit: float  # The least σ. A row weighs (unit/σ)², or 1.


class Levels(NamedTuple):
    """In the order of x."""

    x: Array
    counts: Array  # of rows
    mass: Array  # the rows' total weight
    mean: Array  # of their heights
    within: Array  # their weighted sum of squares about that mean
    rows: int


@step
def frame_of(x: tuple[float, float], t: tuple[float, float], unit: float, origin: bool) -> Frame:
    """From the least and greatest x and t."""
    (low, high), (bottom, top) = x, t
    if low == high:
        low, high = low - (abs(low) or 1.0), high + (abs(low) or 1.0)
    centre = 0.0 if origin else min(max(0.0, bottom), top)
    size = max(top - centre, centre - bottom) or abs(centre) or 1.0
    return Frame(low, high, origin, centre, size, unit)


@step
def heights(frame: Frame, t: Array) -> Array:
    return (t - frame.centre) / frame.size


@kernel
def columns_at(frame: Frame, x: Array, terms: int, last: Array) -> Array:
    """[k, row] is T_k(u), times x / max|x| through the origin. `last` is one more row."""
    columns, u, before = np.empty((terms + 1, x.size)), np.empty(x.size), np.empty(x.size)
    for row in range(x.size):
        u[row] = ((x[row] - frame.low) - (frame.high - x[row])) / (frame.high - frame.low)
        columns[0, row] = x[row] / max(-frame.low, frame.high) if frame.origin else 1.0
        before[row] = columns[0, row] * u[row]
    for k in range(1, terms):
        for row in range(x.size):
            columns[k, row] = 2 * u[row] * columns[k - 1, row] - before[row]
            before[row] = columns[k - 1, row]
    for row in range(x.size):
        columns[terms, row] = last[row]
    return columns


@kernel
def heights_at(frame: Frame, coefficients: Array, x: Array) -> Array:
    """The curve with these coefficients of `columns_at`, held within reach of the rows."""
    curve = np.zeros(x.size)
    for first in range(0, x.size, _TILE):
        part = x[first : first + _TILE]
        columns = columns_at(frame, part, coefficients.size, part)
        for k in range(coefficients.size):
            for row in range(part.size):
                curve[first + row] += coefficients[k] * columns[k, row]
    for row in range(x.size):
        curve[row] = min(max(curve[row], -_FAR_OUT), _FAR_OUT)
    return curve


@kernel
def distinct_levels(x: Array, heights: Array, weights: Array) -> Levels:
    """Of rows in the order of x."""
    at, count, mass = np.empty(x.size), np.zeros(x.size), np.zeros(x.size)
    mean, within, size = np.zeros(x.size), np.zeros(x.size), 0
    for row in range(x.size):
        size += row == 0 or x[row] != x[row - 1]
        level, weight = size - 1, weights[row]
        surprise, mass_before = heights[row] - mean[level], mass[level]
        at[level] = x[row]
        count[level] += 1
        mass[level] += weight
        mean[level] += surprise * (weight / mass[level])
        within[level] += surprise * surprise * (weight * mass_before / mass[level])
    return Levels(at[:size], count[:size], mass[:size], mean[:size], within[:size], x.size)


def binned_levels(rows: Rows, frame: Frame, pilot: Callable[[Array], Array]) -> Levels:
    """One pass. `pilot` gives rough heights, so that a curve's rise in a bin is not noise."""
    starts = np.unique(rows.survey.some_x)
    if starts.size > MOST_LEVELS:
        starts = _bin_starts(starts, frame)

    def totals(piece: Piece) -> Array:
        residuals = heights(frame, piece.t) - pilot(piece.x)
        return binning.bin_totals(starts, piece.x, residuals, piece.sigma, frame.unit)

    summed = np.asarray(sum(rows.map(totals)))
    used = summed[:, binning.COUNT] > 0
    count, mass, offset, residual, square = summed[used].T.copy()
    x, mean = starts[used] + offset / mass, residual / mass
    within = np.maximum(square - mean * residual, 0.0)
    return Levels(x, count, mass, pilot(x) + mean, within, rows.count)


def _bin_starts(distinct: Array, frame: Frame) -> Array:
    """Bins of equally many x, and narrower ones where those would be wide."""
    starts, span = distinct[np.arange(BINS) * distinct.size // BINS], frame.high - frame.low
    is_wide = np.diff(starts, append=frame.high) > 2 * WIDEST_BIN * span
    cuts = frame.low + span * np.arange(WIDEST_BIN, 1, WIDEST_BIN)
    return np.union1d(starts, cuts[is_wide[np.searchsorted(starts, cuts, "right") - 1]])
