"""Gross outliers: screened for loosely, then confirmed strictly against a fit of the other rows.

A row is set aside only if it is far from that fit, and stands alone. Rows that are far together
are a step, a peak or a bend that a polynomial misses.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import numpy as np

from polysweep import elementary
from polysweep.arrays import Array, Indices, Mask
from polysweep.digits import quantile
from polysweep.fitting.choose import screen
from polysweep.fitting.choose.weighing import Weighing, weights_of
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.binning import COUNT, bin_totals
from polysweep.fitting.noise.levels import heights, heights_at
from polysweep.fitting.solve.rows import Piece, Rows, join
from polysweep.limits import MAX_SET_ASIDE
from polysweep.threads import in_parallel

FALSE_ALARMS = 0.001  # the share of clean data sets in which chance puts some row that far out
LEAST_TAIL = 1e-11
# In standard deviations of a new reading about the fit:
GROSS = 6.0
GROSS_AT_AN_END = 9.0  # where the fit extrapolates
LOUD = 3.0
SHOULDER = 0.02  # A loud neighbour with this share of a row's residual keeps it company.
OPPOSITE = 0.75  # A neighbour on the other side of the curve counts as this much of one.
# A curve that ends at r times its mean slope may go on STEEPENING (r - 1)² times more steeply.
STEEPENING = 4.0
MOST_STEEPENING = 30.0
STRAY = 5.0  # ranges of the other x. A row so far out is set aside if it makes their scatter
SPOILT = 4.0  # this many times larger.
LONGEST_RUN = 8  # More outliers than this never come together by chance.
CHANCE_RUNS = 0.1  # Fewer runs of a length than this are to be expected: so such a run is real.
FAR_OUT = 2.0  # of the range of the other x: no fit of theirs can judge a row so far beyond them
MANY_TIES = 0.2  # With this share of repeats among the t, their steps are the instrument's.
ROUNDING = 2.0**-46  # of the largest |t|
SEARCHES = 3
REFITS = 4
_NONE = np.empty(0, np.int64)
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(-307, 309)])

OfRows = Callable[[Piece], Array]
Fit = Callable[[Rows], tuple[Weighing, Model]]


class Marked(NamedTuple):
    """Some of the rows."""

    indices: Indices
    rows: Piece

    def take(self, which: Mask | Indices) -> "Marked":
        return Marked(self.indices[which], self.rows.take(which))


def marked(rows: Rows, test: Callable[[Piece, int], Mask | Indices]) -> Marked:
    """`test` takes a piece and the index of its first row."""

    def mark(stretch: tuple[Piece, int]) -> Marked:
        piece, first = stretch
        return Marked(np.arange(first, first + piece.x.size), piece).take(test(piece, first))

    parts = list((map if rows.small else in_parallel)(mark, rows.stretches("Checking rows")))
    return Marked(np.concatenate([part.indices for part in parts]), join([p.rows for p in parts]))


def among(index: Indices, piece: Piece, first: int) -> Mask:
    """Which rows of the piece are in the ascending `index`."""
    start, stop = index.searchsorted([first, first + piece.x.size])
    found = np.zeros(piece.x.size, bool)
    found[index[start:stop] - first] = True
    return found


def without(rows: Rows, index: Indices) -> Rows:
    if not index.size:
        return rows
    count = rows.count - index.size
    return rows.derive(lambda piece, first: piece.take(~among(index, piece, first)), count)


def find_outliers(whole: Weighing, fit: Fit) -> tuple[Indices, Weighing]:
    """The rows to set aside, and the weighing of the others. `fit` chooses with nothing pinned."""
    rows = whole.rows
    stray, weighing = _stray(whole, fit)
    aside = stray
    for _ in range(SEARCHES):
        held = np.union1d(aside, suspects(weighing, rows, aside))
        if held.size == aside.size:
            break
        for _ in range(REFITS):
            others, model = fit(without(rows, held))
            confirmed = np.union1d(stray, _confirm(rows, held, others, model))
            if confirmed.size in (stray.size, held.size):
                break
            held = confirmed
        if confirmed.size != held.size or np.array_equal(confirmed, aside):
            break
        aside, weighing = confirmed, others
    return aside, weighing


def _stray(whole: Weighing, fit: Fit) -> tuple[Indices, Weighing]:
    """One row whose x is far from all the others, if no curve can serve both it and them."""
    x = whole.sample.x
    if x.size <= screen.FEWEST_ROWS or whole.verdict.exact:
        return _NONE, whole
    for end, inner, span in ((x[0], x[1], x[-1] - x[1]), (x[-1], x[-2], x[-2] - x[0])):
        if abs(end - inner) > STRAY * span > 0:
            index = marked(whole.rows, partial(_near, end, abs(end - inner) / 2)).indices
            others = fit(without(whole.rows, index))[0] if index.size == 1 else whole
            if whole.scatter > SPOILT * others.scatter:
                return index, others
    return _NONE, whole


def _near(x: float, distance: float, piece: Piece, _: int) -> Mask:
    return np.abs(piece.x - x) < distance


def suspects(weighing: Weighing, rows: Rows, aside: Indices = _NONE) -> Indices:
    """Among `rows`, by a screen of the weighing's sample: as it is, and under uneven noise."""
    room = min(screen.most_suspects(rows.count), MAX_SET_ASIDE) - aside.size
    if weighing.verdict.exact or weighing.rows.count < screen.FEWEST_ROWS or room < 1:
        return aside
    frame, sample = weighing.frame, weighing.sample
    screens = [_screened(weighing, lambda piece: weights_of(frame, piece))]
    if profile := weighing.profile:
        screens.append(_screened(weighing, lambda piece: 1 / np.square(profile(piece.x))))
    if not (tests := [test for test in screens if test]):
        return aside

    def excess(piece: Piece) -> Array:
        return np.asarray(np.max([test(piece) for test in tests], axis=0))

    bar = 1.0
    if weighing.binned:  # A bar that about `room` rows pass bounds the memory.
        bar = max(bar, float(np.sort(excess(sample))[-2 - sample.x.size * room // rows.count]))
    found = marked(rows, lambda piece, first: (excess(piece) > bar) & ~among(aside, piece, first))
    return found.indices[np.argsort(-excess(found.rows), kind="stable")[:room]]


def _screened(weighing: Weighing, weights: OfRows) -> OfRows | None:
    """A function that is above 1 for suspect rows; None if there can be none."""
    frame, sample = weighing.frame, weighing.sample
    found = screen.screen(
        frame, sample.x, heights(frame, sample.t), weights(sample), weighing.verdict
    )
    if found.peak < screen.WORTH_CONFIRMING and not weighing.binned:
        return None
    # The largest of n normal residuals is about sqrt(2 ln n) σ, and σ is 1.5 medians.
    by_chance = 1.5 * math.sqrt(2 * elementary.ln(weighing.rows.count / FALSE_ALARMS))
    bar = max(screen.SUSPECT, by_chance * weighing.binned) * found.median + math.ulp(0)

    def excess(piece: Piece) -> Array:
        residuals = heights(frame, piece.t) - heights_at(frame, found.curve, piece.x.copy())
        with np.errstate(over="ignore"):
            return np.asarray(np.abs(residuals) * np.sqrt(weights(piece)) / bar)

    return excess


class _Ruler:
    """Measures rows against a model, in standard deviations of a new reading."""

    def __init__(self, model: Model, weighing: Weighing, suspect_t: Array):
        self.model, self._known = model, bool(weighing.question.stated)
        t = weighing.sample.t
        self._floor = max(ROUNDING * np.abs(t).max(), _step_of(t, suspect_t) / 2) or math.ulp(0)

    def residuals(self, piece: Piece) -> Array:
        return np.abs(piece.t - self.model.curve(piece.x))

    def noise_sd(self, piece: Piece) -> Array:
        if self._known:
            sd = piece.sigma * math.sqrt(max(1.0, self.model.uncertainty.chi2_per_dof))
        else:
            sd = self.model.noise_sd(piece.x)
        return np.fmax(sd, self._floor)

    def __call__(self, piece: Piece) -> Array:
        sd = self.noise_sd(piece)
        with np.errstate(over="ignore", invalid="ignore"):
            doubt = self.model.curve_sd(piece.x) / sd
            return np.asarray(self.residuals(piece) / sd / np.sqrt(1 + doubt * doubt))


def _step_of(t: Array, suspect_t: Array) -> float:
    """The resolution of readings that are too coarse to show their noise; else 0."""
    distinct = np.unique(t)
    if distinct.size > (1 - MANY_TIES) * t.size:
        return 0.0
    gaps = np.diff(np.union1d(distinct, suspect_t))
    # If the other readings are all the same, the only gap is the suspect's own.
    return float(gaps.min(initial=np.inf if distinct.size > 1 else max(1.0, abs(t[0]) / 2)))


def _last_place(t: Array, typical_t: Array) -> Array:
    """Of each t, if written to as many significant digits as the longest of `typical_t`."""
    digits = max(len(Decimal(repr(t)).normalize().as_tuple().digits) for t in typical_t.tolist())
    return _POWERS_OF_TEN[np.maximum(_POWERS_OF_TEN.searchsorted(np.abs(t), "right") - digits, 0)]


def _confirm(rows: Rows, index: Indices, others: Weighing, model: Model) -> Indices:
    held = marked(rows, lambda piece, first: among(index, piece, first)).rows
    ruler = _Ruler(model, others, held.t)
    distances = ruler(held)
    if not (distances > GROSS).any():
        return index[:0]
    dof = math.inf if model.noise.known else others.rows.count - others.verdict.terms
    level = 1 - max(FALSE_ALARMS / rows.count, LEAST_TAIL)
    is_far = distances > max(GROSS, quantile(level, dof))
    is_far &= ruler.residuals(held) > _last_place(held.t, others.sample.t) / 2
    for is_top, beyond in ((False, held.x < others.frame.low), (True, held.x > others.frame.high)):
        is_shape = _ends_the_curve(held.take(beyond), is_top, others, model)
        is_far[beyond] &= (distances[beyond] > GROSS_AT_AN_END) & ~is_shape
    far = index[is_far]
    return np.intersect1d(far, _standing_alone(rows, far, ruler)) if far.size else far


def _ends_the_curve(beyond: Piece, is_top: bool, others: Weighing, model: Model) -> Mask:
    """Whether the curve could steepen or level off like this, past the last of the other rows."""
    x, t = others.levels.x, others.levels.mean * others.frame.size + others.frame.centre
    if x.size < 2:
        return np.ones(beyond.x.size, bool)
    edge, inner = (-1, -2) if is_top else (0, 1)
    rise, reach = t[edge] - t[inner], beyond.x - x[edge]
    slope, residuals = rise / (x[edge] - x[inner]), beyond.t - model.curve(beyond.x)
    excess = max(abs(slope) * np.ptp(x) / np.ptp(t) - 1, 0) if abs(rise) > model.noise.sd / 2 else 0
    allowed = min(STEEPENING * excess * excess, MOST_STEEPENING) * np.abs(slope * reach)
    steepens = (residuals * rise > 0) & (np.abs(residuals) < allowed)
    levels_off = residuals * (beyond.t - t[edge] + LOUD * np.sign(rise) * model.noise.sd) < 0
    is_far_out = np.abs(reach) > FAR_OUT * np.ptp(x)
    return np.asarray(steepens | (levels_off & (residuals * rise < 0)) | is_far_out)


def _standing_alone(rows: Rows, far: Indices, ruler: _Ruler) -> Indices:
    """The loud rows that their replicates contradict, or that have too little company."""
    loud = marked(rows, lambda piece, _: ruler.residuals(piece) > LOUD * ruler.noise_sd(piece))
    sizes = ruler.residuals(loud.rows)
    order = np.lexsort((sizes, loud.rows.x))
    loud, sizes = loud.take(order), sizes[order]
    x, level, loud_at = np.unique(loud.rows.x, return_inverse=True, return_counts=True)
    rows_at, rows_after = _counts_about(rows, x)
    above = loud.rows.t > ruler.model.curve(loud.rows.x)
    # A quiet row between loud ones breaks their run, unless the residual is changing its sign.
    above_at = np.bincount(level, above) > loud_at / 2
    allowed = above_at[1:] != above_at[:-1]
    run = np.concatenate([[0], np.cumsum(rows_after[:-1] > allowed)])[level]

    company = np.ones(sizes.size)
    for gap in range(1, LONGEST_RUN + 1):
        worth = (run[gap:] == run[:-gap]) * np.where(above[gap:] == above[:-gap], 1, OPPOSITE)
        company[gap:] += worth * (sizes[:-gap] > SHOULDER * sizes[gap:])
        company[:-gap] += worth * (sizes[gap:] > SHOULDER * sizes[:-gap])
    contradicted = (rows_at >= 2 * loud_at)[level]
    lone = int(np.count_nonzero((company == 1) & np.isin(loud.indices, far)))
    return loud.indices[contradicted | (company < _shortest_feature(lone, rows.count))]


def _counts_about(rows: Rows, x: Array) -> tuple[Array, Array]:
    """How many rows lie at each x, and how many between it and the next."""
    starts = np.concatenate([[-np.inf], np.column_stack([x, np.nextafter(x, np.inf)]).ravel()])

    def counts(piece: Piece) -> Array:
        return np.asarray(bin_totals(starts, piece.x, piece.t.copy(), piece.sigma, 1.0)[:, COUNT])

    total = np.asarray(sum(rows.map(counts, "Checking rows")))
    return total[1::2], total[2::2]


def _shortest_feature(lone: int, rows: int) -> int:
    """Two rows, unless there are `lone` outliers too: then a few may come together by chance."""
    if not lone:
        return 2
    length, next_to_another = 3, 2 * lone / rows
    expected = lone * next_to_another * next_to_another
    while expected > CHANCE_RUNS and length <= LONGEST_RUN:
        length, expected = length + 1, expected * next_to_another
    return length
