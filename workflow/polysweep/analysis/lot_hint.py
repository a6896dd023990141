"""Whether a file that was fitted as one curve has a column that splits it into several."""

import numpy as np

from polysweep.arrays import Array
from polysweep.data.reading import Sampled
from polysweep.fitting.model.model import Model

FEWEST_ROWS = 4  # of a group, on average
ROWS_FOR_A_BEND = 6
SHARED_X = 0.5  # of its variance lies within the groups. With less, they are parts of one curve.
PLAINLY = 4.0  # times less variance about the groups' own curves
ROUNDING = 1e-10  # of t


def splitting_column(model: Model, sample: Sampled) -> str | None:
    """The one that explains most of the residuals."""
    u, y = model.x_scale.forward(sample.x), model.t_scale.forward(sample.t)
    low, high = model.fitted_range
    used = (u >= low) & (u <= high) & np.isfinite(y)
    if low == high or not used.any():
        return None
    residuals, size = y[used] - model.curve(u[used]), np.abs(y[used]).max()
    if np.abs(residuals).max() <= ROUNDING * size:
        return None
    u = (u[used] - low) / (high - low)
    left = {name: _left(u, residuals / size, codes[used]) for name, codes in sample.columns.items()}
    best = min(left, key=left.__getitem__, default=None)
    return best if best is not None and left[best] < 1 / PLAINLY else None


def _left(u: Array, residuals: Array, codes: np.ndarray) -> float:
    """The share of the variance that a curve for each group leaves; 1 if chance could do that."""
    _, group, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    if not 1 < sizes.size <= u.size / FEWEST_ROWS:
        return 1.0

    def less(values: Array, column: Array) -> Array:
        """Less each group's projection on the column."""
        squares = np.bincount(group, column * column)
        slopes = np.bincount(group, values * column) / np.where(squares > 1e-20, squares, np.inf)
        return np.asarray(values - slopes[group] * column)

    ones = np.ones(u.size)
    line = less(u, ones)
    if np.square(line).sum() <= SHARED_X * np.square(u - u.mean()).sum():
        return 1.0
    basis = [ones, line]
    if u.size >= ROWS_FOR_A_BEND * sizes.size:
        basis.append(less(less(line * line, ones), line))
    rest = residuals
    for column in basis:
        rest = less(rest, column)
    terms = len(basis) * sizes.size
    dof = u.size - terms
    pooled, variance = np.square(residuals).sum(), np.square(rest).sum() / dof
    rare_by_chance = 5 + 200 / dof  # an F ratio, which few rows reach less than once in 500
    explains = pooled - variance * dof > rare_by_chance * terms * variance
    return float(variance / (pooled / u.size)) if explains else 1.0
