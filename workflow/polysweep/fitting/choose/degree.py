"""Choose the degree and the noise together. Taken in turn, misfit would pass for correlation."""

from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.fitting.choose.reach import reach_of
from polysweep.fitting.choose.shape import hides_a_shape
from polysweep.fitting.noise import kinds
from polysweep.fitting.noise.compiled import exp, kernel, ln, step
from polysweep.fitting.noise.levels import Frame, Levels, columns_at
from polysweep.fitting.noise.trials import (
    Trials,
    both,
    both_kinds,
    chances_of_kinds,
    deviance,
    heights_under,
    term_price,
    try_kinds,
)

# The deviance that one more term must save:
STARTING_PRICE = 6.0  # at the start, which must not take drift for shape
LEAST_PRICE, HIGHEST_PRICE = 3.5, 8.0  # in the choice, where it is ln N between these
ROUNDS = 3
SPARE_TERMS = 5  # tried above the choice under even noise; all, if the verdict comes close to that
CLOSE = 2
COMBINED_PROFILES = 3  # the likeliest, which are also tried with each tie
COPIES = 1e-6  # Replicates whose variance is this small beside the levels' are one reading.


class Question(NamedTuple):
    allowed: Mask  # [p - 1]. If only one p is, the user has pinned it.
    tied: bool  # Readings may be correlated.
    uneven: bool  # Their variance may change along x.
    stated: float  # The variance of a height that weighs 1, if it is known; else 0.


class Verdict(NamedTuple):
    levels: Levels
    trials: Trials  # Kind 0 is even, independent noise.
    terms: int
    scores: Array  # [p - 1]; the least wins
    chances: Array  # of each kind
    borne: int  # the most terms that the rows can bear
    exact: bool
    misfit: bool  # No degree leaves only noise. The terms and scores are those under even noise.


@step
def judge(frame: Frame, levels: Levels, question: Question) -> Verdict:
    allowed = np.flatnonzero(question.allowed) + 1
    reach = reach_of(frame, levels, allowed[-1])
    highest = max(reach.terms, min(allowed[0], reach.even.between.shape[1]))
    if reach.exact:
        terms, scores = allowed[allowed >= reach.exact][0], reach.even.ln_squares[0] * levels.rows
        borne = max(reach.terms, reach.exact)
        return Verdict(levels, reach.even, terms, scores[:borne], np.ones(1), borne, True, False)

    plain_terms, plain_scores, chances = _settle(levels, reach.even, question, highest)
    if not (question.tied or question.uneven):
        even = reach.even
        return Verdict(levels, even, plain_terms, plain_scores, chances, reach.terms, False, False)
    if not question.stated and _are_copies(levels, reach.even, highest):
        ones = np.ones(levels.x.size)
        mass = levels.mass / levels.counts
        levels = Levels(levels.x, ones, mass, levels.mean, 0 * ones, ones.size)
    most = min(plain_terms + SPARE_TERMS, highest)
    while True:
        trials = _try_all(frame, levels, question, most)
        terms, scores, chances = _settle(levels, trials, question, most)
        if most == highest or terms < most - CLOSE:
            break
        most = highest
    if not hides_a_shape(frame, levels, trials, int(chances.argmax()), terms, plain_terms):
        return Verdict(levels, trials, terms, scores, chances, reach.terms, False, False)
    chances = chances_of_kinds(trials, levels.rows, plain_terms, question.stated)
    return Verdict(levels, trials, plain_terms, plain_scores, chances, reach.terms, False, True)


@step
def _are_copies(levels: Levels, even: Trials, terms: int) -> bool:
    size = levels.x.size
    if not levels.rows > size > terms + 1:
        return False
    between = even.between[0, terms - 1] / (size - terms)
    return bool(even.within[0] / (levels.rows - size) < COPIES * between)


@step
def _try_all(frame: Frame, levels: Levels, question: Question, most: int) -> Trials:
    columns = columns_at(frame, levels.x, most, levels.mean)
    ties, size, zero = kinds.ties(levels), levels.x.size, -frame.centre / frame.size
    if question.allowed.argmax() + 1 >= size:  # A curve through every mean shows no tie.
        ties = kinds.even(1, size)
    elif levels.rows >= 2 * size >= 2 * kinds.FEWEST_TO_WANDER:
        smooth = heights_under(levels, columns, np.ones(size), most)
        ties = both_kinds(ties, kinds.fitted_drifts(levels, smooth))
    over_decades = kinds.span_decades(levels.mean, zero)
    fewest = kinds.FEWEST_OVER_DECADES if over_decades else kinds.FEWEST_TO_BE_UNEVEN
    if not question.uneven or levels.rows < fewest:
        return try_kinds(levels, columns, ties)

    rising = kinds.growing_with(levels.x, frame.low, kinds.UNEVEN)
    falling = kinds.growing_with(levels.x, frame.high, kinds.UNEVEN)
    trials = try_kinds(levels, columns, both_kinds(ties, both_kinds(rising, falling)))

    # These profiles need a curve to start from.
    terms, _, chances = _settle(levels, trials, question, most)
    heights = heights_under(levels, columns, trials.kinds.variance[chances.argmax()], terms)
    relative = kinds.growing_with(heights, zero, kinds.RELATIVE if over_decades else kinds.UNEVEN)
    if over_decades and relative.odds.size:
        relative.odds[-1] += kinds.PROPORTIONAL
    shaped = both_kinds(relative, kinds.free_form(levels, heights))
    trials = both(trials, try_kinds(levels, columns, shaped))

    profiles = _likeliest_profiles(levels, trials, ties.odds.size, terms)
    if not profiles.size:
        return trials
    combined = kinds.crossed(trials.kinds, profiles, np.arange(1, ties.odds.size))
    return both(trials, try_kinds(levels, columns, combined))


@kernel
def _likeliest_profiles(levels: Levels, trials: Trials, first: int, terms: int) -> Indices:
    """Of the kinds from `first` on; none unless, together, they beat even noise."""
    deviances = np.empty(trials.price.size)
    for kind in range(deviances.size):
        misfit = deviance(trials, kind, terms, max(levels.rows - terms, 1), 0.0)
        deviances[kind] = misfit + trials.price[kind] + trials.volume[kind, terms - 1]
    odds = 0.0
    for kind in range(first, deviances.size):
        odds += exp(min((deviances[0] - deviances[kind]) / 2, 1.0))
    best = np.empty(min(COMBINED_PROFILES, deviances.size - first) if odds > 1 else 0, np.int64)
    for rank in range(best.size):
        best[rank] = first
        for kind in range(first, deviances.size):
            if deviances[kind] < deviances[best[rank]]:
                best[rank] = kind
        deviances[best[rank]] = np.inf
    return best


@kernel
def _settle(
    levels: Levels, trials: Trials, question: Question, most: int
) -> tuple[int, Array, Array]:
    """Weigh the kinds at a degree, take the degree that they favour, and repeat."""
    rows, count, stated = levels.rows, trials.price.size, question.stated
    terms, least, choices = most, np.inf, 0
    for p in range(1, most + 1):
        if question.allowed[p - 1]:
            choices += 1
            for kind in range(count):
                start = deviance(trials, kind, p, rows, stated) + trials.price[kind]
                start += term_price(rows, p, STARTING_PRICE)
                if start < least:
                    terms, least = p, start

    price = min(max(LEAST_PRICE, ln(rows)), HIGHEST_PRICE)
    scores, chances = np.empty(most), np.empty(0)
    for _ in range(ROUNDS):
        # With a term to spare, so that no last misfit counts as noise.
        weighed_at = max(terms, min(terms + (choices > 1), most, levels.x.size - 1))
        chances = chances_of_kinds(trials, rows, weighed_at, stated)
        before, least = terms, np.inf
        for p in range(1, most + 1):
            scores[p - 1] = term_price(rows, p, price)
            for kind in range(count):
                scores[p - 1] += chances[kind] * deviance(trials, kind, p, rows, stated)
            if question.allowed[p - 1] and scores[p - 1] < least:
                terms, least = p, scores[p - 1]
        if terms == before:
            break
    return terms, scores, chances


@kernel
def profile_of(levels: Levels, verdict: Verdict) -> Array:
    """The σ at each level that gives the rows a mean weight of 1. Empty if it is likely even."""
    variance, chances = verdict.trials.kinds.variance, verdict.chances
    mean, total = np.zeros(variance.shape[1]), 0.0
    for kind in range(chances.size):
        if variance[kind, 0] != 1 or variance[kind, -1] != 1:
            total += chances[kind]
    if total <= 0.5 or verdict.misfit:
        return np.empty(0)
    for kind in range(chances.size):
        for level in range(mean.size):
            mean[level] += chances[kind] / total * ln(variance[kind, level])
    weight = 0.0
    for level in range(mean.size):
        mean[level] = exp(mean[level])
        weight += levels.counts[level] / mean[level] / levels.rows
    for level in range(mean.size):
        mean[level] = np.sqrt(mean[level] * weight)
    return mean


@kernel
def evidence(verdict: Verdict, stated: float) -> float:
    """The deviance of the chosen degree under the kind that suits it best, with their prices."""
    trials, rows, least = verdict.trials, verdict.levels.rows, np.inf
    for kind in range(trials.price.size):
        least = min(least, deviance(trials, kind, verdict.terms, rows, stated) + trials.price[kind])
    return least + term_price(rows, verdict.terms, STARTING_PRICE)
