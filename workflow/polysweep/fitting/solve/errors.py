"""What the moments alone say of each fit: its squared error on any rows, and its flexibility."""

import math

import numpy as np

from polysweep import elementary
from polysweep.arrays import Array, Mask
from polysweep.fitting.solve.fits import Fits
from polysweep.fitting.solve.kernels.solve import squares
from polysweep.fitting.solve.precise import solve_precisely
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.sums import Sums

_DIGITS = 1e-9  # The relative error allowed in a result.
_T_ULPS, _X_ULPS = 32, 4  # How far rounding may have moved t and x, in units of the last place.


def rounding_level(problem: Problem) -> float:
    """The mean squared error that rounding t and x to float64 could cause. Scores below it tie."""
    basis, (low, high) = problem.basis, problem.survey.t
    size = math.sqrt(problem.sums.target_squares / problem.sums.mass)
    slope = min(high - low, 4 * size) / (basis.high - basis.low)
    level = 2.0**-52 * (_T_ULPS * size + _X_ULPS * slope * problem.top_x)
    return level * level


def rough_squares(fits: Fits, sums: Sums) -> tuple[Array, Array]:
    """Σ (y - τ)² over the rows of `sums` in double-double, and a bound on its rounding error."""
    total, rounding = fits.cells(squares(sums.system, fits.padded.coefficients, True, sums.spread))
    return total, rounding


def exact_squares(fits: Fits, sums: Sums, wanted: Mask) -> Array:
    """The same from exact sums, in the `wanted` cells; NaN in the others."""
    total = np.full(wanted.shape, np.nan)
    for column in np.flatnonzero(wanted.any(axis=0)):
        degrees, lam = fits.degrees[wanted[:, column]].tolist(), fits.lambdas[column]
        solution = solve_precisely(fits.problem, lam, max(degrees), content=lambda _: False)
        total[wanted[:, column], column] = [solution.squares(degree, sums) for degree in degrees]
    return total


def mean_square(fits: Fits, sums: Sums) -> Array:
    """The square of equation 1.3 on the rows of `sums`, to 9 digits."""
    total, rounding = rough_squares(fits, sums)
    doubtful = fits.solved & ~(rounding <= _DIGITS * total)
    if doubtful.any():
        if sums is fits.problem.sums:
            interpolates = (
                fits.solved & (fits.lambdas == 0) & (_free_weights(fits) == sums.rows.count)
            )
            total[interpolates] = 0.0
            doubtful &= ~interpolates
        total = np.where(doubtful, exact_squares(fits, sums, doubtful), total)
    return np.asarray(total / sums.mass)


def _free_weights(fits: Fits) -> np.ndarray:
    return fits.degrees[:, None] + 1 - fits.problem.basis.origin


def effective_parameters(fits: Fits) -> Array:
    """The trace of the hat matrix: the γ of equation 3.91."""
    sums = fits.problem.sums
    shares, rounding = squares(sums.system, fits.padded.factors, False, sums.spread)
    with np.errstate(invalid="ignore", over="ignore"):
        ridge = fits.cells(np.cumsum(np.where(rounding < _DIGITS, shares, np.nan), axis=0))
    return np.where(fits.solved & (fits.lambdas == 0), _free_weights(fits), ridge)


def log_determinants(fits: Fits) -> Array:
    """ln |A + λ PᵀP| in the problem's basis: the sum of the logs of its pivots."""
    over_root_of_pivot = fits.padded.factors[0].diagonal().T
    return fits.cells(np.cumsum(-2 * elementary.ln(over_root_of_pivot), axis=0))
