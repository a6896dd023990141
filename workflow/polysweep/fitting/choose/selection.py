"""Choosing M and λ.

Among the cells within one standard error of the best score, take the lowest M; there take λ = 0 if
it qualifies, else the best λ. The plain minimum would chase noise.
"""

import math
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.errors import InputError
from polysweep.fitting.choose.residuals import serial_correlation, widened
from polysweep.fitting.choose.scores import Scores
from polysweep.fitting.choose.validation import (
    Validation,
    by_blocks,
    by_leaving_one_out,
    by_random_folds,
)
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.textbook import model_of
from polysweep.fitting.solve.errors import rough_squares, rounding_level
from polysweep.fitting.solve.fits import Cell, Fits
from polysweep.fitting.solve.leave_one_out import LeaveOneOut
from polysweep.limits import MAX_FOLDS

FEWEST_ROWS = 4


@dataclass(frozen=True)
class Choice:
    """`cell` and `best` index the grid. `errors` are those of each score less the best."""

    model: Model
    cell: Cell
    best: Cell
    method: str  # loo, blocks, forward or folds
    scores: Array
    errors: Array
    highest_degree: int  # that the rows can justify, whatever the grid holds
    exact: bool  # The residuals are only rounding.
    correlation: float = 0.0  # of neighbouring residuals; 0 unless clearly above chance


def choose(scores: Scores, degree: int | None, lam: float | None, method: str | int) -> Choice:
    """`degree` and `lam` pin what they name. `method` is a name, or a number of folds."""
    fits, count = scores.fits, scores.fits.problem.rows.count
    if degree is None and count < FEWEST_ROWS:
        raise InputError(
            f"Choosing a degree takes at least {FEWEST_ROWS} rows, and there are {count}. "
            "Give one with --degree."
        )
    if method != "auto":
        return _allowing_for_drift(fits, decide(fits, validate(fits, method), degree, lam))
    by_row = Validation("loo", scores.loo, LeaveOneOut(fits, by_x=False).paired_error)
    choice = _allowing_for_drift(fits, decide(fits, by_row, degree, lam))
    return choose(scores, degree, lam, "blocks") if choice.correlation else choice


def _allowing_for_drift(fits: Fits, choice: Choice) -> Choice:
    size = math.sqrt(max(_training_error(fits, choice.cell), 0.0))
    if choice.exact or not (rho := serial_correlation(fits.problem.rows, choice.model, size)):
        return choice
    return replace(choice, model=widened(choice.model, rho), correlation=rho)


def validate(fits: Fits, method: str | int) -> Validation:
    if method == "loo":
        return by_leaving_one_out(fits)
    if method in ("blocks", "forward"):
        return by_blocks(fits, forward=method == "forward")
    if isinstance(method, Integral) and 2 <= int(method) <= MAX_FOLDS:
        return by_random_folds(fits, int(method))
    raise InputError(
        "validation must be one of auto, loo, blocks, forward, or a number of folds from 2 to "
        f"{MAX_FOLDS}; got {method!r}."
    )


def decide(fits: Fits, validation: Validation, degree: int | None, lam: float | None) -> Choice:
    problem, scores = fits.problem, validation.scores
    highest = min(problem.rows.count // 2, problem.highest_degree)
    plain = fits.locate(
        fits.degrees[0] if degree is None else degree, fits.lambdas.min() if lam is None else lam
    )
    allowed_degrees = fits.degrees <= highest if degree is None else fits.degrees == degree
    candidates = np.isfinite(scores) & allowed_degrees[:, None]
    if lam is not None:
        candidates &= np.arange(fits.lambdas.size) == plain.column

    rounding = rounding_level(problem)
    if degree is not None and (problem.rows.count < FEWEST_ROWS or not candidates[plain]):
        # A pinned degree that the rows barely determine cannot be validated: fit it as it is.
        cell, best, errors = plain, plain, np.full(scores.shape, np.nan)
    elif candidates.any():
        best = least(scores, candidates)
        errors = validation.paired_error(best)
        as_good = candidates & ((scores <= scores[best] + errors) | (scores <= rounding))
        as_good[best] = True  # even if its error is NaN
        cell = simplest(scores, as_good, fits.degrees, fits.lambdas)
    else:
        raise InputError(
            f"No fit in the grid can be validated by {validation.method} on these rows. "
            "Give a degree with --degree, or include lower degrees."
        )
    exact = _training_error(fits, cell) <= rounding
    model = model_of(fits, cell)
    return Choice(model, cell, best, validation.method, scores, errors, highest, exact)


def least(scores: Array, among: Mask) -> Cell:
    index = np.where(among, scores, np.inf).argmin()
    return Cell(*map(int, np.unravel_index(index, scores.shape)))


def simplest(scores: Array, among: Mask, degrees: Indices, lambdas: Array) -> Cell:
    """The lowest M, and there λ = 0 if it is `among` them, else the best λ."""
    lowest_degree = degrees[among.any(axis=1)].min()
    lowest = among & (degrees == lowest_degree)[:, None]
    unpenalised = lowest & (lambdas == 0)
    return least(scores, unpenalised if unpenalised.any() else lowest)


def _training_error(fits: Fits, cell: Cell) -> float:
    sums = fits.problem.sums
    return float(rough_squares(fits, sums)[0][cell] / sums.mass)
