"""Whether a low degree won by passing off as noise a shape that a higher one can follow.

Drifting or uneven noise can mimic any step, peak or bend. But a drift is rough, equally so
everywhere, and outlasts any polynomial; and uneven noise changes its sign from row to row.
"""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.noise.compiled import kernel, median, step
from polysweep.fitting.noise.kinds import FEWEST_TO_DRIFT, span_decades
from polysweep.fitting.noise.levels import Frame, Levels, columns_at
from polysweep.fitting.noise.trials import Trials, heights_under

CLOSER, MUCH_CLOSER = 2.5, 4.0  # ratios of the two degrees' squared errors
LEVELS_A_TERM = 6  # With so many, a polynomial cannot take up all of a drift.
CLEARLY = 2.3  # standard errors of a correlation
SMOOTH = 0.4  # The least correlation of a shape's steps. Those of a drift's means come near it.
FOLLOWED = 0.3  # A curve that is this near every reading, over decades, misses no shape.
WHITE = 0.1  # Residuals that are less correlated than this hold no drift.
LOCAL = 5.0  # A shape's steps have this many times the variance that most of them show.
MEDIAN_SQUARE = 0.455  # of a standard normal variable
FEWEST_STEPS = 8


@step
def hides_a_shape(
    frame: Frame, levels: Levels, trials: Trials, kind: int, low: int, high: int
) -> bool:
    """`low` terms won, under this `kind` of noise, where even noise calls for `high`."""
    size, closer = levels.x.size, trials.between[0, low - 1] / trials.between[0, high - 1]
    if size < FEWEST_TO_DRIFT or not closer > CLOSER:
        return False
    columns, even = columns_at(frame, levels.x, high, levels.mean), np.ones(size)
    zero = -frame.centre / frame.size
    if span_decades(levels.mean, zero):  # Chance alone lets more terms take up the top few.
        curve = heights_under(levels, columns, trials.kinds.variance[kind], low)
        if (np.abs(levels.mean - curve) < FOLLOWED * np.abs(curve - zero)).all():
            return False
    missed = levels.mean - heights_under(levels, columns, even, low)
    clear = max(SMOOTH, CLEARLY / np.sqrt(size))
    if not trials.kinds.rho[kind] > 0:
        return bool(_correlation(missed) > clear)
    if _correlation(missed[1:] - missed[:-1]) > clear or _is_local(missed):
        return True
    left_over = levels.mean - heights_under(levels, columns, even, high)
    return closer > MUCH_CLOSER and size >= LEVELS_A_TERM * high and _correlation(left_over) < WHITE


@kernel
def _correlation(values: Array) -> float:
    """Of each with the next."""
    products = squares = 0.0
    for i in range(1, values.size):
        products, squares = products + values[i] * values[i - 1], squares + values[i] * values[i]
    return products / squares


@kernel
def _is_local(residuals: Array) -> bool:
    stride = 1
    while stride * FEWEST_STEPS <= residuals.size:
        steps, total = np.empty(residuals.size - stride), 0.0
        for i in range(steps.size):
            steps[i] = residuals[i + stride] - residuals[i]
        usual = median(steps.copy())
        for i in range(steps.size):
            steps[i] = (steps[i] - usual) * (steps[i] - usual)
            total += steps[i]
        if total / steps.size > LOCAL * median(steps) / MEDIAN_SQUARE:
            return True
        stride *= 2
    return False
