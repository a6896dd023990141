"""A loose search for outliers: fit, take out the worst rows, and fit again while that pays."""

from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.choose.degree import Verdict
from polysweep.fitting.noise.compiled import kernel, median, product, step
from polysweep.fitting.noise.levels import Frame, columns_at
from polysweep.fitting.noise.whitening import coefficients, factorise, orthonormal

FEWEST_ROWS = 6  # With fewer, nothing can be told from the rest.
MOST_SUSPECTS = 0.1  # of the rows
# In multiples of the median residual, which is 0.67 σ:
SUSPECT = 7.0
WORTH_GOING_ON = 4.5  # A second outlier may be hiding this one.
WORTH_CONFIRMING = 5.0  # a peak. Below it no row proves gross, and finding that out takes a refit.
MOST_FITS = 12
LEAST_FREEDOM = 1e-9  # of 1 - leverage


class Screen(NamedTuple):
    curve: Array  # the coefficients of a fit that outliers have not bent
    sizes: Array  # of each row's studentised residual
    median: float
    peak: float  # the largest size, over the root mean square of those that were kept


@step
def screen(frame: Frame, x: Array, heights: Array, weights: Array, verdict: Verdict) -> Screen:
    """With a term more than the `verdict` on all rows, as outliers hide some of the shape."""
    terms = min(verdict.terms + 1, verdict.borne, (x.size + 2) // 3)
    columns, kept = columns_at(frame, x, terms, heights), weights.copy()
    found = _fit(columns, weights, kept)
    room = most_suspects(x.size)
    for _ in range(MOST_FITS):
        taken, least = _take_worst(found, kept, room)
        found, room = _fit(columns, weights, kept), room - taken
        if not room or found.sizes[least] <= WORTH_GOING_ON * found.median:
            break
    return found


@step
def most_suspects(rows: int) -> int:
    return max(int(MOST_SUSPECTS * rows), 1)


@step
def _fit(columns: Array, weights: Array, kept: Array) -> Screen:
    """`kept` is `weights`, with 0 for the rows that are left out."""
    ones, zero = np.ones(kept.size), np.zeros(1)
    triangle = factorise(columns, ones, kept, ones.reshape(1, ones.size), zero, zero)[0][0]
    curve = coefficients(triangle, len(columns) - 1)
    sizes = _studentised(columns, curve[0], product(orthonormal(triangle), columns), weights, kept)
    return Screen(curve[0], sizes, _median(sizes, kept), _peak(sizes, kept))


@kernel
def _studentised(
    columns: Array, curve: Array, polynomials: Array, weights: Array, kept: Array
) -> Array:
    sizes = np.empty(kept.size)
    for row in range(kept.size):
        residual, leverage = columns[curve.size, row], 0.0
        for k in range(curve.size):
            residual -= curve[k] * columns[k, row]
            leverage += weights[row] * polynomials[k, row] * polynomials[k, row]
        spread = max(1 - leverage, LEAST_FREEDOM) if kept[row] else 1 + leverage
        sizes[row] = abs(residual) * np.sqrt(weights[row] / spread)
    return sizes


@kernel
def _median(sizes: Array, kept: Array) -> float:
    values, count = np.empty(sizes.size), 0
    for row in range(sizes.size):
        values[count] = sizes[row]
        count += kept[row] > 0
    return median(values[:count])


@kernel
def _peak(sizes: Array, kept: Array) -> float:
    largest, squares, count = 0.0, 0.0, 0
    for row in range(sizes.size):
        largest = max(largest, sizes[row])
        if kept[row]:
            squares, count = squares + sizes[row] * sizes[row], count + 1
    return float(largest / np.sqrt(squares / count))


@kernel
def _take_worst(found: Screen, kept: Array, room: int) -> tuple[int, int]:
    """Leave out the worst row, and any that are plainly as bad. Returns how many, and the last."""
    taken, last, bar = 0, 0, -1.0
    while taken < room:
        worst, size = -1, bar
        for row in range(kept.size):
            if kept[row] and found.sizes[row] > size:
                worst, size = row, found.sizes[row]
        if worst < 0:
            break
        bar = max(bar, size / 2, SUSPECT * found.median)
        kept[worst], taken, last = 0.0, taken + 1, worst
    return taken, last
