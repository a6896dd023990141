"""The choice of each group's degree and noise in one compiled loop, by the steps of `choose_model`.

Bands wait until a model is asked for. A group that may hold an outlier, or that is unusual in
any other way, is left for `choose_model` itself.
"""

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.fitting.choose import screen
from polysweep.fitting.choose.degree import Question, Verdict, judge, profile_of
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


def choose_groups(grouped: Grouped, wishes: Wishes, relative: bool) -> Plan:
    """`relative` says that the rows' σ is known only up to a factor."""
    plan, rows = Plan.of(grouped, NOT_FITTED), grouped.rows
    by_likelihood = (
        wishes.max_error is None
        and wishes.validation == "auto"
        and wishes.allowed_degrees[0] >= wishes.through_origin
    )
    if not by_likelihood or plan.degrees.size < WORTH_COMPILING:
        return plan
    usual = Wishes(through_origin=wishes.through_origin)
    asked = allowed_terms(wishes), wishes.noise == "auto", wishes.outliers == "auto"
    settings = (wishes.through_origin, relative, allowed_terms(usual), *asked)
    sigma = rows.sigma.copy() if rows.sigma.size else np.ones(rows.x.size)

    def work(some: slice, starts: Indices) -> None:
        _choose_each(*rows, starts, *settings, plan.degrees[some], plan.weighted[some], sigma)

    grouped.share_out(work)
    return plan._replace(rows=rows._replace(sigma=sigma).frozen())


@kernel
def _choose_each(
    x: Array,
    t: Array,
    sigma: Array,
    starts: Indices,
    origin: bool,
    relative: bool,
    any_terms: Mask,
    allowed: Mask,
    modelled: bool,
    screened: bool,
    degrees: Indices,
    weighted: Mask,
    chosen_sigma: Array,
) -> None:
    fewest, as_usual = 0, modelled
    for terms in range(allowed.size, 0, -1):
        fewest = terms if allowed[terms - 1] else fewest
        as_usual &= allowed[terms - 1] == any_terms[terms - 1]

    for group in range(degrees.size):
        start, stop = starts[group], starts[group + 1]
        if not FEWEST_ROWS <= stop - start <= MOST_LEVELS:
            continue
        xs, ts, sigmas = x[start:stop], t[start:stop], sigma[start:stop]
        (low, high, _), (bottom, top, _) = extent(xs), extent(ts)
        unit = extent(sigmas)[0] if sigmas.size else 1.0
        if not (within_limits(low, high) and within_limits(bottom, top) and unit > 0):
            continue
        frame = frame_of((low, high), (bottom, top), unit, origin)
        order = _in_order(xs, ts, sigmas)
        at, height, weights = np.empty(xs.size), np.empty(xs.size), np.ones(xs.size)
        for row in range(xs.size):
            at[row], height[row] = xs[order[row]], heights(frame, ts[order[row]])
            if sigmas.size:
                weights[row] = (unit / sigmas[order[row]]) * (unit / sigmas[order[row]])
        levels = distinct_levels(at, height, weights)
        stated = unit / frame.size if sigmas.size and not relative else 0.0

        # First with nothing pinned, if that is needed to look for outliers; then as asked.
        for free in (True, False):
            if free and not screened:
                continue
            tied = free or modelled
            terms_allowed = any_terms if free else allowed
            question = Question(terms_allowed, tied, tied and not sigmas.size, stated * stated)
            verdict = judge(frame, levels, question)
            sd = _at_rows(at, profile_of(levels, verdict))
            if free and _has_suspects(frame, at, height, weights, sd, verdict):
                break
            if free and not as_usual:
                continue
            if fewest <= verdict.borne:
                degrees[group] = verdict.terms - 1 + origin
                weighted[group] |= sd.size > 0
                for row in range(sd.size):
                    chosen_sigma[start + order[row]] = sd[row]
            break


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
    for uneven in range(1 + (sd.size > 0)):
        if uneven:
            weights = np.empty(x.size)
            for row in range(x.size):
                weights[row] = 1 / (sd[row] * sd[row])
        if not screen.screen(frame, x, height, weights, verdict).peak < screen.WORTH_CONFIRMING:
            return True
    return False
