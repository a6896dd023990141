"""Whether neighbouring residuals, in the order of x, are correlated."""

import math
from dataclasses import replace

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.choose.validation import equal_shares
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.solve.rows import Piece, Rows

BINS = 4096  # Large data are grouped into this many ranges of x.
CLEARLY = 2.6  # Standard errors above chance; independent noise gets there once in 200 data sets.
LEAST = 0.1  # A weaker correlation would widen the intervals by under a tenth.
FEWEST_DOF = 4  # However strong the correlation, this many are left to estimate the noise from.


def serial_correlation(rows: Rows, model: Model, size: float) -> float:
    """The correlation of one residual with the next; 0 unless it is clearly above chance.

    It comes from each group's total, as the order of tied rows means nothing. `size` is a typical
    residual.
    """
    curve, unit = model.curve, size / (rows.survey.sigma or (1.0,))[0]

    def totals(piece: Piece, group: np.ndarray, least: int) -> Array:
        r = piece.standardised(piece.t - curve(piece.x)) / unit
        return np.array([np.bincount(group, values, least) for values in (None, r, r * r)])

    if rows.small:
        summed = totals(rows.whole, np.unique(rows.whole.x, return_inverse=True)[1], 0)
    else:
        edges = equal_shares(rows, BINS)
        parts = rows.map(lambda piece: totals(piece, edges.searchsorted(piece.x, "right"), BINS))
        summed = np.asarray(sum(parts))
    count, total, squares = summed[:, summed[0] > 0]
    z = total / np.sqrt(count)
    products, power, rho = z[1:] * z[:-1], (z * z).sum(), 0.0
    absorbed = (model.degree + 1) / z.size  # A fit makes independent residuals alternate this much.
    by_chance = max(np.sqrt((products * products).sum()), 0.7 * power / np.sqrt(z.size))
    if products.sum() > max(CLEARLY * by_chance - absorbed * power, LEAST * power):
        rho = products.sum() / power
        rho = min(rho + absorbed * (1 + rho) + 2 * rho / z.size, 1 - 1 / z.size)  # less its bias
    if not rows.small and squares.any():
        # Correlation within a bin shows as totals that vary more than independent rows would.
        ratio = (total * total).sum() / squares.sum()
        chance = np.sqrt(2 * (squares * squares).sum()) / squares.sum()
        if ratio > 1 + max(2 * LEAST, 2 * CLEARLY * chance):
            widening = ratio * (1 + rho) / (1 - rho)
            rho = (widening - 1) / (widening + 1)
    return float(rho)


def widened(model: Model, rho: float) -> Model:
    """N rows with AR(1) noise are worth N (1 - ρ) / (1 + ρ) independent ones."""
    rows, plain, noise = model.rows_used, model.uncertainty, model.noise
    fitted = model.degree + 1 if noise.known else rows - noise.dof
    worth = min(rows, max(rows * (1 - rho) / (1 + rho), fitted + FEWEST_DOF))
    understated = 1.0
    if not noise.known:
        understated = math.sqrt(noise.dof / rows * worth / (worth - fitted))
        noise = replace(noise, sd=noise.sd * understated, dof=worth - fitted)
    gain = understated * math.sqrt(rows / worth)
    band = tuple(Nested(q.centres, tuple(gain * c for c in q.coefficients)) for q in plain.band)
    wider = replace(
        plain,
        standard_errors=gain * plain.standard_errors,
        covariance=gain * gain * plain.covariance,
        noise=replace(noise, correlation=rho),
        lazy_band=Lazy.of(band),
    )
    return replace(model, lazy_uncertainty=Lazy.of(wider))
