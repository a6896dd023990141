"""Replicates: the readings at each x, and whether the curve passes as near as they allow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from polysweep.analysis.points import MOST_POINTS, back_calculated, marked_rows
from polysweep.arrays import Array
from polysweep.data.datasets import Dataset
from polysweep.data.store import AsRead, Columns
from polysweep.digits import mp
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.status import Status
from polysweep.results.findings import LackOfFit
from polysweep.results.tables import Levels

_MOST_TERMS = 100_000  # of a continued fraction, which needs about the root of the rows' number
_SETTLED = 1e-14


@dataclass(frozen=True, eq=False)
class _Groups(Columns):
    """Readings at one x: their weight, their mean, and the weighted squares about it."""

    x: Array
    weight: Array
    mean: Array
    squares: Array

    def joined(self, x: Array, weight: Array, values: Array) -> Self:
        """With more readings, and then one group for each x."""
        parts = self.stack([self, type(self)(x, weight, values, np.zeros(x.size))])
        levels, first, level = np.unique(parts.x, return_index=True, return_inverse=True)
        total, start = np.bincount(level, parts.weight), parts.mean[first]
        # From the first reading, so that equal ones have no scatter at all.
        mean = start + np.bincount(level, parts.weight * (parts.mean - start[level])) / total
        squares = parts.squares + parts.weight * np.square(parts.mean - mean[level])
        return type(self)(*np.array([levels, total, mean, np.bincount(level, squares)]))


def levels_of(dataset: Dataset, model: Model, exact: bool) -> tuple[Levels, LackOfFit | None]:
    nothing = Levels.stack([]), None
    some_x = dataset.rows.survey.some_x
    if np.unique(some_x).size > min(some_x.size - 1, MOST_POINTS):
        return nothing
    as_read = as_fitted = _Groups.stack([])
    for chunk in marked_rows(dataset, model):
        rows = chunk.take(chunk.status == Status.USED)
        as_read = as_read.joined(rows.x, np.ones(rows.x.size), rows.t)
        as_fitted = as_fitted.joined(rows.x, _weights(rows, model), model.t_scale.forward(rows.t))
        if as_read.x.size > MOST_POINTS:
            return nothing
    if as_read.x.size == model.rows_used:
        return nothing
    x, count, mean = as_read.x, as_read.weight, as_read.mean
    sd = np.sqrt(as_read.squares / np.where(count > 1, count - 1, np.nan))
    x_back = back_calculated(model, mean, x)
    levels = Levels(x, count.astype(np.intp), mean, sd, model.predict(x), x_back)
    return levels, None if exact else _lack_of_fit(as_fitted, model)


def _weights(rows: AsRead, model: Model) -> Array:
    """Those that the curve was fitted with, up to a factor."""
    noise = model.noise
    if noise.law:
        sd = noise.law(rows.x, rows.t)
    elif noise.known:
        sd = rows.sigma * model.t_scale.gain(rows.t)
    elif model.objective.weighted:
        sd = model.noise_sd(model.x_scale.forward(rows.x))
    else:
        return np.ones(rows.x.size)
    with np.errstate(invalid="ignore"):  # An exact fit has no noise.
        return np.asarray(np.square(noise.sd / sd))


def _lack_of_fit(groups: _Groups, model: Model) -> LackOfFit | None:
    """The test does not hold for a penalised fit, which misses the levels on purpose."""
    dof = groups.x.size - (model.degree + 1 - model.objective.through_origin)
    pure_dof, pure = model.rows_used - groups.x.size, groups.squares.sum()
    if model.lam or dof < 1 or not pure > 0:
        return None
    misses = groups.mean - model.curve(model.x_scale.forward(groups.x))
    f = float((groups.weight * misses * misses).sum() / dof / (pure / pure_dof))
    return LackOfFit(f, dof, pure_dof, chance_of_f(f, dof, pure_dof))


def chance_of_f(f: float, dof: int, pure_dof: int) -> float:
    """The upper tail of the F distribution."""
    a, b, x = pure_dof / 2, dof / 2, pure_dof / (pure_dof + dof * f)
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, 1 - x)
    return _incomplete_beta(a, b, x)


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """By the continued fraction of DLMF 8.17.22. mpmath's series gives up on a million rows."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, _MOST_TERMS):
        m = term // 2
        d = x * (-(a + m) * (a + b + m) if term % 2 else m * (b - m)) / (a + term - 1) / (a + term)
        upper, lower = 1 + d / upper, 1 / (1 + d * lower)
        fraction *= upper * lower
        if abs(upper * lower - 1) < _SETTLED:
            break
    exactly = mp().mpf(x)
    return float(exactly**a * (1 - exactly) ** b / (a * mp().beta(a, b) * fraction))
