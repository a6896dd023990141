"""The weights of every (M, λ): from the kernel where its error bound holds, else in more digits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polysweep import digits
from polysweep.arrays import Array, Indices, Mask
from polysweep.errors import InputError
from polysweep.fitting.solve.kernels.solve import RISK, SAFE_RISK
from polysweep.fitting.solve.precise import Solution, solve_precisely
from polysweep.fitting.solve.problem import Padded, Problem
from polysweep.limits import MAX_DIGITS

_SAME_LAMBDA = 1e-12  # A λ this close to one of the grid's, relatively, is taken to mean it.
_PAIR_DIGITS = 40  # enough to fill a double-double


class Cell(NamedTuple):
    row: int  # into the degrees
    column: int  # into the lambdas


@dataclass(frozen=True, eq=False)
class Fits:
    """Arrays are indexed [degree, lambda], in the order given. A cell that is not solved is NaN."""

    problem: Problem
    degrees: Indices
    lambdas: Array
    weights: Array  # [degree, lambda, power]
    solved: Mask
    refusals: dict[Cell, str]  # why a cell has no weights, and what to do about it
    precise: dict[Cell, Solution]  # the cells that took decimal arithmetic
    padded: Padded  # for this package only

    def cells(self, padded: Array) -> Array:
        """From a kernel's [..., M, λ] to [..., degree, lambda]."""
        return np.where(self.solved, padded[..., self.degrees, : self.lambdas.size], np.nan)

    @property
    def chebyshev(self) -> Array:
        """[degree, lambda, k]: each fit's coefficients in the problem's basis."""
        by_k = self.cells(self.padded.coefficients[0].transpose(1, 0, 2))
        return by_k.transpose(1, 2, 0)

    @property
    def causes(self) -> NDArray[np.object_]:
        """The refusals as an array, which is empty for the other cells."""
        causes = np.full(self.solved.shape, "", dtype=object)
        for cell, cause in self.refusals.items():
            causes[cell] = cause
        return causes

    def locate(self, degree: int, lam: float) -> Cell:
        rows, column = np.flatnonzero(self.degrees == degree), np.abs(self.lambdas - lam).argmin()
        if not rows.size:
            raise InputError(
                f"degree {degree} is not in this grid, which has {self.degrees.tolist()}."
            )
        if not abs(self.lambdas[column] - lam) <= _SAME_LAMBDA * lam:
            raise InputError(f"lam = {lam} is not in this grid; add it to lambdas, or call fit.")
        return Cell(int(rows[0]), int(column))


def solve(problem: Problem, degrees: Indices, lambdas: Array) -> Fits:
    """Fit each degree, which the problem's basis must reach, at each λ."""
    padded = problem.solve(lambdas)
    weights = padded.weights.take(degrees, 0)[:, :, : lambdas.size].transpose(0, 2, 1)
    solved = padded.checks[RISK].take(degrees, 0)[:, : lambdas.size] < SAFE_RISK
    fits = Fits(problem, degrees, lambdas, weights, solved, {}, {}, padded)
    if np.count_nonzero(solved) < solved.size:
        for column in np.flatnonzero(~solved.all(axis=0)).tolist():
            _solve_again(fits, column)
    return fits


def _solve_again(fits: Fits, column: int) -> None:
    """Give each cell of one λ that failed its error bound the right weights, or a refusal."""
    problem, lam = fits.problem, float(fits.lambdas[column])
    highest = problem.basis.size if lam else problem.highest_degree
    determined = {}
    for row in np.flatnonzero(~fits.solved[:, column]).tolist():
        cell, degree = Cell(row, column), int(fits.degrees[row])
        fits.weights[cell] = np.nan
        if degree <= highest:
            determined[cell] = degree
        else:
            fits.refusals[cell] = _too_few_x(problem)
    if not determined:
        return
    solution = solve_precisely(problem, lam, max(determined.values()))
    _keep_factors(fits.padded, solution, column)
    for cell, degree in determined.items():
        if cause := _why_not(solution, degree):
            fits.refusals[cell] = cause
        else:
            fits.weights[cell] = 0.0
            fits.weights[cell][: degree + 1] = digits.floats(solution.weights[degree, : degree + 1])
            fits.solved[cell], fits.precise[cell] = True, solution


def _too_few_x(problem: Problem) -> str:
    highest = problem.highest_degree
    found = f"{highest} distinct nonzero" if problem.basis.origin else f"{highest + 1} distinct"
    return f"{found} x determine at most degree {highest}; lower the degree or give a λ above 0"


def _why_not(solution: Solution, degree: int) -> str | None:
    if not solution.is_right(degree):
        return (
            f"9 digits of these weights need exact arithmetic, whose limit is {MAX_DIGITS:,} "
            "digits; lower the degree, or remove far outliers in x"
        )
    weights = solution.weights[degree, : degree + 1]
    with digits.precision(_PAIR_DIGITS):
        lost = abs(digits.decimals(digits.floats(weights)) - weights)
        if (2 * lost > solution.allowed[degree, : degree + 1]).any():
            return (
                "a weight is too large or too small for float64; "
                "give x in other units, or lower the degree"
            )
    return None


def _keep_factors(padded: Padded, solution: Solution, column: int) -> None:
    """Overwrite what the kernel found at one λ, as the scores are computed from it."""
    size = len(solution.pivots)
    with digits.precision(_PAIR_DIGITS):
        for array, values in (
            (padded.coefficients, solution.coefficients),
            (padded.factors, solution.orthonormal()),
        ):
            high = digits.floats(values)
            array[:, :size, :size, column] = high, digits.floats(values - digits.decimals(high))
        padded.factors[0, :size, -1, column] = digits.floats(solution.y * np.sqrt(solution.pivots))
