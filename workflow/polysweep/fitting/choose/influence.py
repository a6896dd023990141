"""Whether a single row decides a fit."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import quantile
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.forms import band_form
from polysweep.fitting.noise.uncertainty import band_of, solve_for_statistics
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.rows import Piece, join
from polysweep.fitting.solve.single import leja_points

HIGH_LEVERAGE = 0.95
FALSE_ALARMS = 0.002  # the share of clean data sets in which some row is called an outlier


@dataclass(frozen=True)
class DecisiveRow:
    x: float
    t: float
    cause: str  # leverage or outlier


def _leverage(problem: Problem, degree: int, lam: float, rows: Piece) -> Array:
    about = band_of(solve_for_statistics(problem, lam, degree), Decimal(problem.basis.unit))
    band = band_form(about, leja_points(problem.rows, degree, problem.basis.origin))
    return np.asarray(sum(np.square(rows.standardised(q(rows.x))) for q in band))


def decisive_row(problem: Problem, model: Model, exact: bool) -> DecisiveRow | None:
    """A row so far out in x that the curve must follow it, or an outlier in t that moves it."""
    count, curve, shift = problem.rows.count, model.curve, problem.basis.origin

    def extremes(piece: Piece) -> Piece:
        residuals = np.abs(piece.standardised(piece.t - curve(piece.x)))
        return piece.take(np.array([piece.x.argmin(), piece.x.argmax(), residuals.argmax()]))

    rows = problem.rows.whole if problem.rows.small else join(list(problem.rows.map(extremes)))

    def found(index: np.intp, cause: str) -> DecisiveRow:
        return DecisiveRow(float(rows.x[index]), float(rows.t[index]), cause)

    # A far row can also be why no slope was chosen, so a constant is judged as a line.
    degree = min(max(model.degree, 1), problem.highest_degree, problem.basis.size - 1)
    leverage = _leverage(problem, degree, 0.0, rows)
    if leverage.max() > HIGH_LEVERAGE and count >= 2 * (degree + 1):
        return found(leverage.argmax(), "leverage")

    fitted = model.degree + 1 - shift
    dof, sd = count - fitted, model.residual_sd * np.sqrt(problem.sums.mass / count)
    if exact or dof < 2 or not sd > 0:
        return None
    if (model.degree, model.lam) != (degree, 0.0):
        leverage = _leverage(problem, model.degree, model.lam, rows)
    h = np.minimum(leverage, HIGH_LEVERAGE)
    residuals = rows.standardised(rows.t - curve(rows.x)) * (problem.basis.unit / sd)
    share = residuals * residuals / (1 - h) / dof  # of the squared error, which goes with the row
    cook = share * dof * h / (1 - h) / max(fitted, 1)
    limit = quantile(1 - max(FALSE_ALARMS / count, 1e-11), dof - 1)
    outlying = (share * (dof - 1) > limit * limit * (1 - share)) & ((share > 0.5) | (cook > 1))
    return found(np.where(outlying, share, 0).argmax(), "outlier") if outlying.any() else None
