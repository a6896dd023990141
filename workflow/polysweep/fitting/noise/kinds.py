"""The kinds of noise that are weighed against each other, and how likely each is beforehand.

A kind has a profile, which says how the variance changes along x, and a tie between readings.
"""

from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices
from polysweep.fitting.noise.compiled import exp, kernel, ln
from polysweep.fitting.noise.levels import Levels
from polysweep.fitting.solve.kernels.lanes import inline

# The odds of each family against even, independent noise. Its members share them equally.
DRIFTING = 0.3
WANDERING = 0.1
SHARED = 1.5
UNEVEN = 0.1  # each of: rising with x, falling with x, and rising with |t|
RELATIVE = 4.0  # the last of those, where the readings span decades
PROPORTIONAL = 1.0  # more there for its last member, a constant relative error
FREE_FORM = 0.05
RARE = 0.1  # multiplies the odds of a member that is more often misfit than noise

FEWEST_TO_DRIFT = 15  # levels
FEWEST_TO_WANDER = 30  # levels
FEWEST_TO_SHARE = 4  # levels
FEWEST_TO_BE_UNEVEN = 10  # rows,
FEWEST_OVER_DECADES = 5  # unless they span decades
SMALL = 1 / 8  # of the largest reading. Over decades, most readings are below this,
NOT_ALONE = 1 / 30  # and another is above this.
ROWS_A_KNOT = 20

DRIFTS = (0.2, 0.35, 0.5, 0.62, 0.72, 0.8, 0.87, 0.93, 0.98)  # ρ of successive readings
# An excess is the variance that a level's rows have in common, over that of their own mean.
SHARED_EXCESSES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 400.0, 3e3, 3e4)
WANDERS = (0.5, 0.8, 0.93, 0.98)
WANDER_EXCESSES = (0.1, 0.4, 2.0, 10.0, 300.0)
USUAL_EXCESS = 100.0
ROUGH = 1.3  # Successive means that differ this much more than their rows explain show a drift.
MOST_ROUGH = 1e12
FLOORS = (1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6)
LOWEST_FLOOR = 0.1  # of the least distance above zero; a lower one could not be told apart
KNOTS = (3, 6, 12, 24)
QUIETEST = 1e-12  # of the mean variance, so that no stretch gets an infinite weight


class Kinds(NamedTuple):
    variance: Array  # [kind, level], up to a factor
    common: Array  # This share of it belongs to the level, not to each row,
    rho: Array  # and carries on to the next level by this much.
    odds: Array


@kernel
def even(count: int, levels: int) -> Kinds:
    return Kinds(np.ones((count, levels)), np.zeros(count), np.zeros(count), np.ones(count))


@inline
def _first(kinds: Kinds, count: int) -> Kinds:
    return Kinds(
        kinds.variance[:count], kinds.common[:count], kinds.rho[:count], kinds.odds[:count]
    )


@inline
def _add_tie(kinds: Kinds, count: int, common: float, rho: float, odds: float) -> int:
    kinds.common[count], kinds.rho[count], kinds.odds[count] = common, rho, odds
    return count + 1


@kernel
def ties(levels: Levels) -> Kinds:
    """None; drift; an error that replicates share; and a slow wander under independent noise."""
    size, wanders = levels.x.size, len(WANDERS) * len(WANDER_EXCESSES)
    kinds, count = even(1 + len(DRIFTS) + len(SHARED_EXCESSES) + wanders, size), 1
    replicates = levels.rows / size
    if replicates == 1 and size >= FEWEST_TO_DRIFT:
        for rho in DRIFTS:
            count = _add_tie(kinds, count, 1.0, rho, DRIFTING / len(DRIFTS))
    if replicates > 1 and size >= FEWEST_TO_SHARE:
        for excess in SHARED_EXCESSES:
            odds = SHARED / len(SHARED_EXCESSES) * (RARE if excess > USUAL_EXCESS else 1.0)
            count = _add_tie(kinds, count, excess / (excess + replicates), 0.0, odds)
    if size >= (FEWEST_TO_DRIFT if replicates > 1 else FEWEST_TO_WANDER):
        for excess in WANDER_EXCESSES:
            for rho in WANDERS:
                common = excess / (excess + replicates)
                count = _add_tie(kinds, count, common, rho, WANDERING / wanders)
    return _first(kinds, count)


@kernel
def fitted_drifts(levels: Levels, heights: Array) -> Kinds:
    """For each ρ, the excess that the steps from one level's residual to the next call for.

    Thousands of rows pin the excess down more finely than WANDER_EXCESSES can.
    """
    size = levels.x.size
    kinds, count, steps, within = even(len(DRIFTS), size), 0, 0.0, levels.within[0]
    for level in range(1, size):
        rise = levels.mean[level] - heights[level] - (levels.mean[level - 1] - heights[level - 1])
        steps += rise * rise / (1 / levels.mass[level] + 1 / levels.mass[level - 1])
        within += levels.within[level]
    roughness = steps / (size - 1) / (within / (levels.rows - size))
    for rho in DRIFTS:
        if ROUGH < roughness < MOST_ROUGH:
            excess = (roughness - 1) / (1 - rho)
            common = excess / (excess + levels.rows / size)
            count = _add_tie(kinds, count, common, rho, DRIFTING / len(DRIFTS))
    return _first(kinds, count)


@kernel
def growing_with(values: Array, zero: float, odds: float) -> Kinds:
    """σ² is f + d, or f² + d², where d is the distance of `values` from `zero`, at most 1."""
    farthest, nearest = 0.0, np.inf
    for value in values:
        if value != zero:
            farthest, nearest = max(farthest, abs(value - zero)), min(nearest, abs(value - zero))
    kinds, count = even(2 * len(FLOORS), values.size), 0
    for floor in FLOORS:
        if farthest and floor >= LOWEST_FLOOR * nearest / farthest:
            for level in range(values.size):
                distance = abs(values[level] - zero) / farthest
                kinds.variance[count, level] = floor + distance
                kinds.variance[count + 1, level] = floor * floor + distance * distance
            count += 2
    for kind in range(count):
        kinds.odds[kind] = odds / count
    return _first(kinds, count)


@kernel
def span_decades(heights: Array, zero: float) -> bool:
    """Whoever measures so, with most readings near the bottom, expects relative noise."""
    largest, small, large = 0.0, 0, 0
    for height in heights:
        largest = max(largest, abs(height - zero))
    for height in heights:
        small += abs(height - zero) < SMALL * largest
        large += abs(height - zero) > NOT_ALONE * largest
    return 2 * small >= heights.size and large > 1


@kernel
def free_form(levels: Levels, heights: Array) -> Kinds:
    """The residuals' own variance, block by block. Many rows can show any shape, at a price."""
    size = levels.x.size
    rank, squares, total, passed = np.empty(size), np.empty(size), 0.0, 0.0
    for level in range(size):
        residual = levels.mean[level] - heights[level]
        squares[level] = levels.within[level] + levels.mass[level] * residual * residual
        rank[level] = (passed + levels.counts[level] / 2) / levels.rows
        passed, total = passed + levels.counts[level], total + squares[level]

    kinds, count = even(len(KNOTS), size), 0
    for most in KNOTS:
        if most * ROWS_A_KNOT > levels.rows or size < 2:
            break
        rows, centre, ln_variance, knots = np.zeros(most), np.zeros(most), np.zeros(most), 0
        for level in range(size):
            knots += level == 0 or int(rank[level] * most) > int(rank[level - 1] * most)
            rows[knots - 1] += levels.counts[level]
            centre[knots - 1] += levels.counts[level] * rank[level]
            ln_variance[knots - 1] += squares[level]
        for knot in range(knots):
            centre[knot] /= rows[knot]
            ln_variance[knot] = ln(ln_variance[knot] / rows[knot] / total * levels.rows + QUIETEST)
        knot = 0
        for level in range(size):
            while knot + 2 < knots and rank[level] > centre[knot + 1]:
                knot += 1
            slope = (ln_variance[knot + 1] - ln_variance[knot]) / (centre[knot + 1] - centre[knot])
            kinds.variance[count, level] = exp(
                ln_variance[knot] + slope * (rank[level] - centre[knot])
            )
        kinds.odds[count] = FREE_FORM * exp(-(knots - 1) * ln(2 * levels.rows / knots) / 2)
        count += 1
    return _first(kinds, count)


@kernel
def crossed(kinds: Kinds, profiles: Indices, ties: Indices) -> Kinds:
    """The profile of each of the first kinds with the tie of each of the second."""
    result, count = even(profiles.size * ties.size, kinds.variance.shape[1]), 0
    for profile in profiles:
        for tie in ties:
            for level in range(kinds.variance.shape[1]):
                result.variance[count, level] = kinds.variance[profile, level]
            odds = kinds.odds[profile] * kinds.odds[tie]
            count = _add_tie(result, count, kinds.common[tie], kinds.rho[tie], odds)
    return result
