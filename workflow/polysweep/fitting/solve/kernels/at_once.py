"""A small least-squares fit in one compiled call.

The steps are those of `pose`, `solve` and `single`, and so are the bits. Taken one at a time, they
spend two thirds of a small fit's time in Python.
"""

import math

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels.columns import extent, has_no_gaps, leja
from polysweep.fitting.solve.kernels.lanes import inline, kernel
from polysweep.fitting.solve.kernels.moments import SQUARE, merge, sum_blocks
from polysweep.fitting.solve.kernels.solve import (
    CONDITION,
    RISK,
    SAFE_RISK,
    normal_equations,
    solve,
    to_powers,
)
from polysweep.fitting.solve.kernels.statistics import Found, statistics
from polysweep.limits import MAGNITUDE


@inline
def within_limits(low: float, high: float) -> bool:
    return 1 / MAGNITUDE <= max(-low, high) <= MAGNITUDE


@kernel
def solve_at_once(
    x: Array, t: Array, sigma: Array, degree: int, origin: bool
) -> tuple[bool, Array, Array, Array, tuple[Array, Array, Array, Array]]:
    """Whether the fit can be trusted, then its moments, system and powers, and the solution."""
    (low, high, _), (bottom, top, _), unit = extent(x), extent(t), 1.0
    usual = low < high and within_limits(low, high) and within_limits(bottom, top)
    if sigma.size:
        least, most, _ = extent(sigma)
        usual = usual and least >= 1 / MAGNITUDE and most <= MAGNITUDE
        unit = math.ldexp(0.5, math.frexp(least)[1])
    size, top_x, top_t = degree + 1, max(-low, high) or 1.0, max(-bottom, top)
    blocks = sum_blocks(x, t, sigma, low, high, unit, origin, size, 1.0)
    moments = blocks[0] if len(blocks) == 1 else merge(blocks)
    system, powers = normal_equations(moments, origin), to_powers(size, low, high, origin, 1.0)
    solution = solve(system, powers, powers, 0, origin, np.zeros(1), 1.0, top_x, top_t)
    _, _, _, checks = solution
    return usual and checks[RISK, degree, 0] < SAFE_RISK, moments, system, powers, solution


@kernel
def fit_at_once(
    x: Array, t: Array, degree: int, origin: bool
) -> tuple[Array, tuple[float, float], float, Array, Found] | None:
    """The weights, the range of x, max |t|, centres if the rows have gaps, and the statistics.

    None if the rows or the error bounds call for any more care.
    """
    trusted, moments, system, powers, solution = solve_at_once(x, t, x[:0], degree, origin)
    weights, coefficients, factors, checks = solution
    solved, spread = (powers, coefficients, factors, checks), np.sqrt(abs(moments[0, 0, SQUARE]))
    found = statistics(moments, system, *solved, degree, 0, origin, False, x.size, spread, 0.0)
    if not (trusted and found[0] and weights[degree, degree, 0]):
        return None
    (low, high, _), (bottom, top, _) = extent(x), extent(t)
    is_even = has_no_gaps(x.size, checks[CONDITION, degree, 0])
    centres = np.empty(0) if is_even else leja(x, degree, origin)
    return weights[degree, :, 0].copy(), (low, high), max(-bottom, top), centres, found
