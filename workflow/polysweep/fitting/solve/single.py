"""One cell of the fits, cut loose from the rest and from the rows."""

from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.basis import Basis
from polysweep.fitting.solve.fits import Cell, Fits
from polysweep.fitting.solve.kernels.columns import leja
from polysweep.fitting.solve.kernels.solve import CONDITION
from polysweep.fitting.solve.kernels.statistics import nested, statistics
from polysweep.fitting.solve.rows import Rows


class Statistics(NamedTuple):
    """Those of a textbook fit. Sums weight each row by (unit/σ)²."""

    residual_sd: float
    r_squared: float
    r_squared_about_mean: float
    variance: float  # the weighted sum of squared residuals, over `dof`
    dof: float
    standard_errors: Array
    covariance: Array


class Polynomials(NamedTuple):
    """Polynomials of rising degree, as double-double coefficients in a basis."""

    basis: Basis
    pairs: Array

    def nested(self, centres: list[float]) -> Array:
        """[polynomial, i]: their coefficients in the nested form about `centres`."""
        basis = self.basis
        return nested(self.pairs, basis.low, basis.high, basis.origin, np.array([*centres, 0.0]))


class Single(NamedTuple):
    """What double-double gives. `statistics` is None where its error bound calls for more."""

    curve: Polynomials
    band: Polynomials  # The variance of the curve is the sum of their squares.
    statistics: Statistics | None
    condition: float  # about how much more the curve varies across the range of x than at the rows


def single(fits: Fits, cell: Cell, curve_degree: int) -> Single:
    """`curve_degree` is below the cell's own if its last weights are true zeros."""
    problem, padded, basis = fits.problem, fits.padded, fits.problem.basis
    degree, column = fits.degrees.item(cell.row), cell.column
    right, figures, errors, covariance, curve, band = statistics(
        problem.sums.moments,
        problem.sums.system,
        padded.powers,
        padded.coefficients,
        padded.factors,
        padded.checks,
        degree,
        column,
        basis.origin,
        fits.lambdas.item(column) > 0,
        problem.rows.count,
        problem.sums.spread,
        problem.known_sd or 0.0,
    )
    if curve_degree < degree:
        curve[:, 0] = padded.coefficients[:, curve_degree, : degree + 1, column, None]
    # A decimal solve at this λ has overwritten the factors, but not the kernel's checks of them.
    right = right and not any(other.column == column for other in (*fits.precise, *fits.refusals))
    return Single(
        Polynomials(basis, curve),
        Polynomials(basis, band),
        Statistics(*figures, errors, covariance) if right else None,
        padded.checks.item(CONDITION, degree, column),
    )


def leja_points(rows: Rows, count: int, origin: bool) -> list[float]:
    """Centres among the rows' x for a nested form, in Leja's order. No far x is overlooked."""
    if rows.small:
        x = rows.whole.x
    else:
        x = np.concatenate(list(rows.map(lambda piece: leja(piece.x, count + 1, False))))
    points: list[float] = leja(x, count, origin).tolist()
    return points
