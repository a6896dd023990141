"""Whether neighbouring residuals, in the order of x, are correlated."""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.rows import Piece, Rows

BINS = 4096  # Large data are grouped into this many equal spans of x.
CLEARLY = 2.6  # Standard errors above chance; independent noise gets there once in 200 data sets.
LEAST = 0.1  # A weaker correlation would widen the intervals by under a tenth.


def _bin(rows: Rows, x: Array) -> np.ndarray:
    low, high = rows.survey.x
    return np.minimum(((x - low) * (BINS / ((high - low) or 1.0))).astype(np.intp), BINS - 1)


def groups_of(rows: Rows) -> tuple[Array, np.ndarray]:
    """Where each group of rows starts in x, and its size. A group is a distinct x, or a bin."""
    if rows.small:
        return np.unique(rows.whole.x, return_counts=True)
    counts = np.asarray(sum(rows.map(lambda p: np.bincount(_bin(rows, p.x), minlength=BINS))))
    low, high = rows.survey.x
    starts = low + (np.arange(BINS) - 1e-6) * ((high - low) / BINS)
    return starts[counts > 0], counts[counts > 0]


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
        summed = np.asarray(sum(rows.map(lambda piece: totals(piece, _bin(rows, piece.x), BINS))))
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
