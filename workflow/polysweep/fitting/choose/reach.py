"""Which degrees the rows can bear, and whether one of them fits exactly."""

from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.noise import kinds
from polysweep.fitting.noise.compiled import kernel, product, step
from polysweep.fitting.noise.levels import Frame, Levels, columns_at
from polysweep.fitting.noise.trials import Trials, sum_up, triangles_of
from polysweep.fitting.noise.whitening import factorise, orthonormal

SWINGS = 4.0  # A leverage halfway between two x, above which the data do not pin the curve there.
ROUNDING = 2.0**-52
SPARE_IF_EXACT = 3  # Levels left over, with which an exact fit of any degree is no accident.


class Reach(NamedTuple):
    even: Trials  # under even, independent noise
    terms: int  # the most that the rows can bear
    exact: int  # the fewest that leave only rounding; 0 if none do


@step
def reach_of(frame: Frame, levels: Levels, most: int) -> Reach:
    size = levels.x.size
    informative = size - (frame.origin and (levels.x == 0).any())
    most = max(min(most, informative), 1)
    columns = columns_at(frame, levels.x, most, levels.mean)
    kind = kinds.even(1, size)
    triangles, ln_determinants = triangles_of(levels, columns, kind)
    even = Trials(kind, *sum_up(levels, kind, triangles, ln_determinants))

    usual = min(most, max(informative // 2 + 1, 3) - (frame.origin and informative > 4))
    if levels.rows > size or levels.mass.min() < 1:  # Each level is to count once.
        ones, zero = np.ones(size), np.zeros(1)
        triangles = factorise(columns, ones, ones, kind.variance, zero, zero)[0]
    halfway = (levels.x[1:] + levels.x[:-1]) / 2
    between = product(orthonormal(triangles[0]), columns_at(frame, halfway, most, halfway))
    borne = _borne(even, between, usual, informative, levels.rows)
    return Reach(even, borne, _exact(frame, levels, even, usual, informative))


@kernel
def _borne(even: Trials, halfway: Array, usual: int, size: int, rows: int) -> int:
    """A degree may swing only if that leaves less doubt than the misfit of those that do not."""
    leverage, most, pinned_variance = np.zeros(halfway.shape[1]), 1, 0.0
    for terms in range(1, usual + 1):
        worst = 0.0
        for gap in range(leverage.size):
            leverage[gap] += halfway[terms - 1, gap] * halfway[terms - 1, gap]
            worst = max(worst, leverage[gap])
        between = even.between[0, terms - 1]
        variance = max(
            between / max(size - terms, 1), (between + even.within[0]) / max(rows - terms, 1)
        )
        if worst < SWINGS:
            most, pinned_variance = terms, variance
        elif terms < size and worst * variance <= pinned_variance:
            most = terms
    return most


@kernel
def _exact(frame: Frame, levels: Levels, even: Trials, usual: int, size: int) -> int:
    """Rounding t to float64 moves it, and rounding x does so by the slope."""
    mass = squares = 0.0
    lowest, highest = np.inf, -np.inf
    for level in range(levels.x.size):
        t = levels.mean[level] + frame.centre / frame.size
        mass, squares = mass + levels.mass[level], squares + levels.mass[level] * t * t
        lowest, highest = min(lowest, t), max(highest, t)
    spread = np.sqrt(even.between[0, 0] / mass)
    from_x = min(highest - lowest, 4 * spread) * max(-frame.low, frame.high)
    level = ROUNDING * (32 * np.sqrt(squares / mass) + 4 * from_x / (frame.high - frame.low))
    most = min(even.between.shape[1], max(usual, size - SPARE_IF_EXACT), levels.rows - 1)
    for terms in range(1, most + 1):
        if even.between[0, terms - 1] + even.within[0] <= mass * level * level + 1e-250:
            return terms
    return 0
