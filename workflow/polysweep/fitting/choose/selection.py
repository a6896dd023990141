"""Choosing M and λ.

Among the cells within one standard error of the best score, take the lowest M; there take λ = 0 if
it qualifies, else the best λ. The plain minimum would chase noise.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from polysweep.arrays import Array, Mask
from polysweep.errors import InputError
from polysweep.fitting.choose import validation
from polysweep.fitting.choose.residuals import serial_correlation
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.objective import require_one_of
from polysweep.limits import SMALL_ROWS

if TYPE_CHECKING:
    from polysweep.fitting.grid import Grid

FEWEST_ROWS = 4


@dataclass(frozen=True)
class Choice:
    """`cell` and `best` index the grid. `errors` are those of each score less the best."""

    model: Model
    cell: tuple[int, int]
    best: tuple[int, int]
    method: str  # loo, gcv, blocks or forward
    scores: Array
    errors: Array
    highest_degree: int  # that the rows can justify, whatever the grid holds
    exact: bool  # The residuals are only rounding.
    correlation: float  # of neighbouring residuals; 0 unless clearly above chance


def choose(grid: "Grid", degree: int | None, lam: float | None, method: str) -> Choice:
    require_one_of("validation", method, ("auto", "loo", "blocks", "forward"))
    problem, rows = grid.problem, grid.problem.rows
    if degree is None and rows.count < FEWEST_ROWS:
        raise InputError(
            f"Choosing a degree takes at least {FEWEST_ROWS} rows, and there are {rows.count}. "
            "Give one with --degree."
        )
    if method == "loo" and not rows.small:
        raise InputError(f"Leave-one-out stops at {SMALL_ROWS:,} rows; use --validation auto.")
    highest = min(rows.count // 2, problem.highest_degree)
    allowed = np.ones(grid.solved.shape, dtype=bool)
    allowed[grid.degrees > highest if degree is None else grid.degrees != degree] = False
    plain = grid.locate(
        grid.degrees[0] if degree is None else degree, grid.lambdas.min() if lam is None else lam
    )
    if lam is not None:
        allowed[:, np.arange(grid.lambdas.size) != plain[1]] = False
    rounding = _rounding_level(grid)
    in_sample = grid.cells(problem.sums.squares(grid.coefficients)[0])

    def decide(scores: validation.Scores) -> Choice:
        candidates = allowed & np.isfinite(scores.values)
        # A pinned degree that the rows barely determine cannot be validated: fit it as it is.
        if degree is not None and (rows.count < FEWEST_ROWS or not candidates[plain]):
            cell = best = plain
            errors = np.full(allowed.shape, np.nan)
        elif candidates.any():
            best = _least(scores.values, candidates)
            errors = scores.paired_error(*best)
            close = (scores.values <= scores.values[best] + errors) | (scores.values <= rounding)
            close[best] = True
            close &= candidates
            close[grid.degrees != grid.degrees[close.any(axis=1)].min()] = False
            unpenalised = close & (grid.lambdas == 0)
            cell = _least(scores.values, unpenalised if unpenalised.any() else close)
        else:
            raise InputError(
                f"No fit in the grid can be validated by {scores.method} on these rows. "
                "Give a degree with --degree, or include lower degrees."
            )
        mean_square = in_sample[cell] / problem.sums.mass
        exact, rho = bool(mean_square <= rounding), 0.0
        if mean_square > rounding:
            rho = serial_correlation(rows, grid.model_at(*cell), math.sqrt(mean_square))
        model = grid.model_at(*cell, rho)
        return Choice(model, cell, best, scores.method, scores.values, errors, highest, exact, rho)

    if method in ("blocks", "forward"):
        return decide(validation.by_folds(grid, forward=method == "forward"))
    choice = decide(validation.by_leaving_one_out(grid) if rows.small else validation.by_gcv(grid))
    if method == "auto" and choice.correlation:
        return decide(validation.by_folds(grid, forward=False))
    return choice


def _least(scores: Array, among: Mask) -> tuple[int, int]:
    row, column = np.unravel_index(np.where(among, scores, np.inf).argmin(), scores.shape)
    return int(row), int(column)


def _rounding_level(grid: "Grid") -> float:
    """The mean squared error that rounding t and x to float64 could cause. Scores below it tie."""
    problem, basis = grid.problem, grid.problem.basis
    size = math.sqrt(problem.sums.target_squares / problem.sums.mass)
    low, high = problem.survey.t
    from_x = min(high - low, 4 * size) * problem.top_x / (basis.high - basis.low)
    level = 2.0**-52 * (32 * size + 4 * from_x)
    return level * level
