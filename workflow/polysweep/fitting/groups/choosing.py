"""The choice of each group's degree and noise in one compiled loop, by the steps of `choose_model`.

Bands wait until a model is asked for. A group that may hold an outlier, or that is unusual in
any other way, is left for `choose_model` itself.
"""

from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.fitting.choose import screen
from polysweep.fitting.choose.degree import Question, Verdict, judge, profile_of
from polysweep.fitting.choose.outliers import STRAY
from polysweep.fitting.choose.weighing import allowed_terms
from polysweep.fitting.choose.wishes import FEWEST_ROWS, Wishes
from polysweep.fitting.groups.grouped import Grouped
from polysweep.fitting.groups.solving import NOT_FITTED, Plan
from polysweep.fitting.noise.compiled import kernel
from polysweep.fitting.noise.levels import (
    MOST_LEVELS,
    Frame,
    distinct_levels,
    frame_of,
    heights,
)
from polysweep.fitting.solve.kernels.at_once import within_limits
from polysweep.fitting.solve.kernels.columns import extent
from polysweep.fitting.solve.kernels.lanes import inline

WORTH_COMPILING = 100  # groups. Fewer take less time, one by one, than the loop does to load.


class Asked(NamedTuple):
    """What is the same for every group."""

    allowed: Mask  # [p - 1]
    fewest: int  # A group that cannot bear so many terms needs ridge.
    origin: bool
    modelled: bool
    relative: bool
    screened: bool  # A group with a suspect row is left alone.


def choose_groups(grouped: Grouped, wishes: Wishes, relative: bool) -> Plan:
    """`relative` says that the rows' σ is a law of weights, known only up to a factor."""
    allowed, origin = wishes.allowed_degrees, wishes.through_origin
    by_likelihood = wishes.max_error is None and wishes.validation == "auto"
    if not by_likelihood or allowed[0] < origin or grouped.starts.size <= WORTH_COMPILING:
        return Plan.of(grouped, NOT_FITTED)

    def weigh(rows: Grouped, asked: Wishes, wanted: Mask, screened: bool = False) -> Plan:
        plan = Plan.of(rows, NOT_FITTED)
        sigma = rows.rows.sigma.copy() if rows.rows.sigma.size else np.ones(rows.rows.x.size)
        fewest, modelled = allowed[0] + 1 - origin, asked.noise == "auto"
        settings = Asked(allowed_terms(asked), fewest, origin, modelled, relative, screened)

        def work(some: slice, starts: Indices) -> None:
            found = plan.degrees[some], plan.weighted[some], sigma
            _weigh_each(*rows.rows, starts, wanted[some], settings, *found)

        rows.share_out(work)
        return plan._replace(rows=rows.rows._replace(sigma=sigma).frozen())

    # As in choose_model: outliers are sought with no wishes and no law, and the weights are those
    # of the verdict among all degrees.
    wanted, screened = np.ones(grouped.starts.size - 1, bool), wishes.outliers == "auto"
    if screened and (relative or wishes.noise != "auto"):
        plain = grouped.rows._replace(sigma=np.empty(0)).frozen() if relative else grouped.rows
        usual = weigh(Grouped(plain, grouped.starts), Wishes(through_origin=origin), wanted, True)
        wanted, screened = usual.degrees != NOT_FITTED, False
    plan = weigh(grouped, wishes.any_degree, wanted, screened)
    if (barred := ~np.isin(plan.degrees, [NOT_FITTED, *allowed])).any():
        pinned = wishes.degree is not None
        plan.degrees[barred] = (
            allowed[0] if pinned else weigh(grouped, wishes, barred).degrees[barred]
        )
    return plan


@kernel
def _weigh_each(
    x: Array,
    t: Array,
    sigma: Array,
    starts: Indices,
    wanted: Mask,
    asked: Asked,
    degrees: Indices,
    weighted: Mask,
    chosen_sigma: Array,
) -> None:
    for group in range(degrees.size):
        start, stop = starts[group], starts[group + 1]
        if not (wanted[group] and FEWEST_ROWS <= stop - start <= MOST_LEVELS):
            continue
        xs, ts, sigmas = x[start:stop], t[start:stop], sigma[start:stop]
        (low, high, _), (bottom, top, _) = extent(xs), extent(ts)
        unit = extent(sigmas)[0] if sigmas.size else 1.0
        if not (within_limits(low, high) and within_limits(bottom, top) and unit > 0):
            continue
        frame = frame_of((low, high), (bottom, top), unit, asked.origin)
        order = _in_order(xs, ts, sigmas)
        at, height, weights = np.empty(xs.size), np.empty(xs.size), np.ones(xs.size)
        for row in range(xs.size):
            at[row], height[row] = xs[order[row]], heights(frame, ts[order[row]])
            if sigmas.size:
                weights[row] = (unit / sigmas[order[row]]) * (unit / sigmas[order[row]])
        levels = distinct_levels(at, height, weights)
        stated = unit / frame.size if sigmas.size and not asked.relative else 0.0
        uneven = asked.modelled and not sigmas.size
        verdict = judge(
            frame, levels, Question(asked.allowed, asked.modelled, uneven, stated * stated)
        )
        sd = _at_rows(at, profile_of(levels, verdict))
        if verdict.borne < asked.fewest:
            continue
        if asked.screened and _has_suspects(frame, at, height, weights, sd, verdict):
            continue
        degrees[group] = verdict.terms - 1 + asked.origin
        weighted[group] |= sd.size > 0
        for row in range(sd.size):
            chosen_sigma[start + order[row]] = sd[row]


@inline
def _in_order(x: Array, t: Array, sigma: Array) -> Indices:
    """As np.lexsort, by Shell's method, which is quick to compile and for few rows."""
    order, gap = np.empty(x.size, np.int64), x.size
    for row in range(x.size):
        order[row] = row
    while gap > 1:
        gap = gap // 4 + 1
        for place in range(gap, x.size):
            row = order[place]
            while place >= gap:
                other = order[place - gap]
                last_key = sigma.size > 0 and sigma[other] > sigma[row]
                if x[other] == x[row]:
                    is_after = last_key if t[other] == t[row] else t[other] > t[row]
                else:
                    is_after = x[other] > x[row]
                if not is_after:
                    break
                order[place], place = other, place - gap
            order[place] = row
    return order


@inline
def _at_rows(x: Array, of_levels: Array) -> Array:
    """For rows in the order of x. Empty stays empty."""
    of_rows, level = np.empty(x.size if of_levels.size else 0), 0
    for row in range(of_rows.size):
        level += row > 0 and x[row] != x[row - 1]
        of_rows[row] = of_levels[level]
    return of_rows


@inline
def _has_suspects(
    frame: Frame, x: Array, height: Array, weights: Array, sd: Array, verdict: Verdict
) -> bool:
    if verdict.exact or x.size < screen.FEWEST_ROWS:
        return False
    if x[1] - x[0] > STRAY * (x[-1] - x[1]) or x[-1] - x[-2] > STRAY * (x[-2] - x[0]):
        return True
    for uneven in range(1 + (sd.size > 0)):
        if uneven:
            weights = np.empty(x.size)
            for row in range(x.size):
                weights[row] = 1 / (sd[row] * sd[row])
        if not screen.screen(frame, x, height, weights, verdict).peak < screen.WORTH_CONFIRMING:
            return True
    return False
