"""From rows of any number to a verdict on their degree and noise."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from polysweep import elementary
from polysweep.arrays import Array, Mask
from polysweep.fitting.choose.degree import Question, Verdict, evidence, judge, profile_of
from polysweep.fitting.choose.wishes import Wishes
from polysweep.fitting.model.noise import Profile
from polysweep.fitting.noise.levels import (
    MOST_LEVELS,
    Frame,
    Levels,
    binned_levels,
    columns_at,
    distinct_levels,
    frame_of,
    heights,
    heights_at,
)
from polysweep.fitting.noise.trials import curve_under
from polysweep.fitting.solve.rows import Piece, Rows, join, one_in
from polysweep.limits import MAX_DEGREE
from polysweep.scales import IDENTITY

SAMPLE_ROWS = 512  # at least, for a rough curve through many more
WIDE_RATIO = 10  # of the greatest x to the least, from which log x is worth a try
CLEARLY_BETTER = 20.0  # a deviance


@dataclass(frozen=True)
class Weighing:
    rows: Rows
    frame: Frame
    sample: Piece  # In the order of x. It holds all the rows, unless they were binned.
    levels: Levels
    question: Question
    verdict: Verdict

    @property
    def binned(self) -> bool:
        return self.rows.count > MOST_LEVELS

    @property
    def degree(self) -> int:
        return self.degree_of(self.verdict.terms)

    @property
    def highest_degree(self) -> int:
        """That the rows can bear."""
        return self.degree_of(self.verdict.borne)

    @property
    def scatter(self) -> float:
        """The RMS residual of the chosen degree's plain fit."""
        trials, mass = self.verdict.trials, math.fsum(self.verdict.levels.mass)
        squares = trials.between[0, self.verdict.terms - 1] + trials.within[0]
        return self.frame.size * math.sqrt(squares / mass)

    def degree_of(self, terms: int) -> int:
        return terms - 1 + self.frame.origin

    def asking(self, wishes: Wishes) -> Self:
        """The verdict on the same rows under other wishes."""
        question = question_of(self.rows, self.frame, wishes)
        if (question.allowed == self.question.allowed).all() and question[1:] == self.question[1:]:
            return self
        return replace(self, question=question, verdict=judge(self.frame, self.levels, question))

    @cached_property
    def profile(self) -> Profile | None:
        """σ along x if it is likely to change, scaled so that the rows' mean weight is 1."""
        sd = profile_of(self.levels, self.verdict)
        return Profile(tuple(self.levels.x.tolist()), tuple(sd.tolist())) if sd.size else None

    @cached_property
    def weighted_rows(self) -> Rows:
        if (profile := self.profile) is None:
            return self.rows
        return self.rows.derive(lambda piece, _: Piece(piece.x, piece.t, profile(piece.x)))


def weigh(rows: Rows, wishes: Wishes) -> Weighing:
    survey = rows.survey
    frame = frame_of(survey.x, survey.t, (survey.sigma or (1.0,))[0], wishes.through_origin)
    sample = _sorted(rows.whole if rows.count <= MOST_LEVELS else _sample(rows))
    levels = distinct_levels(sample.x, heights(frame, sample.t), weights_of(frame, sample))
    if rows.count > MOST_LEVELS:
        levels = binned_levels(rows, frame, partial(heights_at, frame, _rough_curve(frame, levels)))
    question = question_of(rows, frame, wishes)
    return Weighing(rows, frame, sample, levels, question, judge(frame, levels, question))


def allowed_terms(wishes: Wishes) -> Mask:
    allowed = np.zeros(MAX_DEGREE + 1, bool)
    allowed[np.maximum(np.array(wishes.allowed_degrees) - wishes.through_origin, 0)] = True
    return allowed


def question_of(rows: Rows, frame: Frame, wishes: Wishes) -> Question:
    modelled, has_sigma = wishes.noise == "auto", rows.survey.sigma is not None
    stated = frame.unit / frame.size if has_sigma and not rows.law else 0.0
    return Question(allowed_terms(wishes), modelled, modelled and not has_sigma, stated * stated)


def weights_of(frame: Frame, piece: Piece) -> Array:
    return np.square(frame.unit / piece.sigma) if piece.sigma.size else np.ones(piece.x.size)


def _sorted(piece: Piece) -> Piece:
    """Ties in x are put in order too, so that the order of the rows changes no bit."""
    return piece.take(np.lexsort([column for column in piece[::-1] if column.size]))


def _sample(rows: Rows) -> Piece:
    """Spread over the rows, with the two ends of x."""
    stride, ends = rows.count // SAMPLE_ROWS, rows.survey.x

    def some(piece: Piece) -> Piece:
        chosen = one_in(min(stride, piece.x.size), piece)
        outermost = [row for row in (piece.x.argmin(), piece.x.argmax()) if piece.x[row] in ends]
        return piece.take(np.union1d(chosen, np.array(outermost, np.int64)))

    return join(list(rows.map(some)))


def _rough_curve(frame: Frame, levels: Levels) -> Array:
    anything = Question(np.ones(MAX_DEGREE + 1, bool), False, False, 0.0)
    terms = judge(frame, levels, anything).terms
    columns = columns_at(frame, levels.x, terms, levels.mean)
    return np.asarray(curve_under(levels, columns, np.ones(levels.x.size), terms)[0])


def degree_in_log_x(weighing: Weighing) -> int | None:
    """That of a polynomial in log x which explains the rows far better than any in x."""
    frame, levels, verdict = weighing.frame, weighing.levels, weighing.verdict
    is_wide = frame.low > 0 and frame.high >= WIDE_RATIO * frame.low
    if not is_wide or frame.origin or verdict.exact or weighing.rows.x_scale != IDENTITY:
        return None
    low, high = elementary.ln([frame.low, frame.high]).tolist()
    in_log = levels._replace(x=elementary.ln(levels.x))
    rival = judge(frame._replace(low=low, high=high), in_log, weighing.question)
    stated = weighing.question.stated
    is_better = rival.exact or evidence(rival, stated) < evidence(verdict, stated) - CLEARLY_BETTER
    return rival.terms - 1 if is_better and rival.levels.rows == verdict.levels.rows else None
