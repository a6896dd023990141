"""The loop over groups, compiled. It takes the steps of `pose` and `solve`, by the same kernels.

A group that needs more than double-double, or that must be refused, is left for `fit` itself.
"""

import math
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.fitting.groups.grouped import Grouped
from polysweep.fitting.solve.kernels.at_once import solve_at_once
from polysweep.fitting.solve.kernels.columns import extent
from polysweep.fitting.solve.kernels.lanes import kernel
from polysweep.fitting.solve.kernels.moments import SQUARE
from polysweep.fitting.solve.kernels.statistics import statistics
from polysweep.fitting.solve.rows import Piece

NOT_FITTED = -1  # in place of a degree


class Plan(NamedTuple):
    """What is to be solved for each group."""

    grouped: Grouped
    degrees: Indices  # NOT_FITTED leaves a group to be fitted alone.
    weighted: Mask
    rows: Piece  # The same rows, with the σ that weights them: their own, or the chosen noise.

    @classmethod
    def of(cls, grouped: Grouped, degree: int) -> "Plan":
        count, rows = grouped.starts.size - 1, grouped.rows
        return cls(grouped, np.full(count, degree), np.full(count, rows.sigma.size > 0), rows)


def solve_groups(plan: Plan, origin: bool) -> Array:
    """[group, power]. The planned degree of a group that is left unsolved becomes NOT_FITTED."""
    grouped, degrees, weighted, rows = plan
    weights = np.zeros((degrees.size, degrees.max() + 1))

    def work(some: slice, starts: Indices) -> None:
        _solve_each(*rows, starts, degrees[some], weighted[some], origin, weights[some])

    grouped.share_out(work)
    return weights


def fitted_values(plan: Plan, origin: bool) -> tuple[Array, Array]:
    """The curve at each row, and each group's residual sd: NaN if it needs more digits."""
    grouped, degrees, weighted, rows = plan
    fitted, sd = np.zeros(rows.x.size), np.full(degrees.size, np.nan)

    def work(some: slice, starts: Indices) -> None:
        _assess_each(*rows, starts, degrees[some], weighted[some], origin, fitted, sd[some])

    grouped.share_out(work)
    return fitted, sd


@kernel
def _solve_each(
    x: Array,
    t: Array,
    sigma: Array,
    starts: Indices,
    degrees: Indices,
    weighted: Mask,
    origin: bool,
    weights: Array,
) -> None:
    for group in range(degrees.size):
        start, stop, degree = starts[group], starts[group + 1], degrees[group]
        degrees[group] = NOT_FITTED
        if degree == NOT_FITTED or start == stop:
            continue
        sigmas = sigma[start : stop if weighted[group] else start]
        right, _, _, _, solution = solve_at_once(
            x[start:stop], t[start:stop], sigmas, degree, origin
        )
        if right:
            degrees[group] = degree
            for power in range(degree + 1):
                weights[group, power] = solution[0][degree, power, 0]


@kernel
def _assess_each(
    x: Array,
    t: Array,
    sigma: Array,
    starts: Indices,
    degrees: Indices,
    weighted: Mask,
    origin: bool,
    fitted: Array,
    sd: Array,
) -> None:
    for group in range(degrees.size):
        start, stop, degree = starts[group], starts[group + 1], degrees[group]
        if degree == NOT_FITTED:
            continue
        xs, sigmas = x[start:stop], sigma[start : stop if weighted[group] else start]
        _, moments, system, powers, solution = solve_at_once(
            xs, t[start:stop], sigmas, degree, origin
        )
        _, coefficients, factors, checks = solution
        spread = math.sqrt(abs(moments[0, 0, SQUARE]))
        cell = (degree, 0, origin, False, xs.size, spread, 0.0)
        found = statistics(moments, system, powers, coefficients, factors, checks, *cell)
        sd[group] = found[1][0] if found[0] else np.nan
        low, high, _ = extent(xs)
        for row in range(xs.size):
            u = ((xs[row] - low) - (high - xs[row])) / (high - low)
            now, before = xs[row] if origin else 1.0, xs[row] * u if origin else u
            for k in range(int(origin), degree + 1):
                fitted[start + row] += coefficients[0, degree, k, 0] * now
                now, before = 2 * u * now - before, now
