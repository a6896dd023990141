"""Choosing M and λ by validation, where the user asks for that or ridge has to be tuned.

Among the cells within one standard error of the best score, take the lowest M; there take λ = 0 if
it qualifies, else the best λ. The plain minimum would chase noise.
"""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.errors import InputError
from polysweep.fitting.choose.validation import (
    Validation,
    by_blocks,
    by_leaving_one_out,
    by_random_folds,
)
from polysweep.fitting.choose.wishes import FEWEST_ROWS, Wishes
from polysweep.fitting.noise.textbook import model_of
from polysweep.fitting.solve.errors import rounding_level
from polysweep.fitting.solve.fits import Cell, Fits

SWING = 0.3  # of the range of t: how far a curve may bulge between two neighbouring x


class Validated(NamedTuple):
    """`cell` and `best` index the fits. `errors` are those of each score less the best."""

    method: str  # loo, blocks, forward or folds
    cell: Cell
    best: Cell
    scores: Array
    errors: Array


def validate(fits: Fits, method: str | int) -> Validation:
    if isinstance(method, Integral):
        return by_random_folds(fits, int(method))
    if method in ("blocks", "forward"):
        return by_blocks(fits, forward=method == "forward")
    return by_leaving_one_out(fits)


def decide(fits: Fits, wishes: Wishes, degrees: list[int]) -> Validated:
    """Among the fits of these `degrees`."""
    problem, degree, validation = fits.problem, wishes.degree, validate(fits, wishes.validation)
    scores = validation.scores
    plain = fits.locate(degrees[0], fits.lambdas.min() if wishes.lam is None else wishes.lam)
    candidates = np.isfinite(scores) & np.isin(fits.degrees, degrees)[:, None]
    if wishes.lam is not None:
        candidates &= np.arange(fits.lambdas.size) == plain.column

    rounding = rounding_level(problem)
    if degree is not None and _stands_unvalidated(fits, plain, candidates):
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
    return Validated(validation.method, cell, best, scores, errors)


def _stands_unvalidated(fits: Fits, plain: Cell, candidates: Mask) -> bool:
    """A pinned degree that the rows barely determine has no score. It stands unless it swings."""
    survey = fits.problem.survey
    if fits.problem.rows.count < FEWEST_ROWS or not candidates.any():
        return True
    if candidates[plain] or not fits.solved[plain]:
        return False
    curve, x = model_of(fits, plain).curve, np.unique(survey.some_x)
    bulge = curve((x[1:] + x[:-1]) / 2) - (curve(x[1:]) + curve(x[:-1])) / 2
    return bool(np.abs(bulge).max(initial=0) <= SWING * (survey.t[1] - survey.t[0]))


def least(scores: Array, among: Mask) -> Cell:
    index = np.where(among, scores, np.inf).argmin()
    return Cell(*map(int, np.unravel_index(index, scores.shape)))


def simplest(scores: Array, among: Mask, degrees: Indices, lambdas: Array) -> Cell:
    """The lowest M, and there λ = 0 if it is `among` them, else the best λ."""
    lowest_degree = degrees[among.any(axis=1)].min()
    lowest = among & (degrees == lowest_degree)[:, None]
    unpenalised = lowest & (lambdas == 0)
    return least(scores, unpenalised if unpenalised.any() else lowest)
