"""The model that a user gets: outliers are set aside, then degree and noise are chosen together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices
from polysweep.errors import InputError
from polysweep.fitting.choose import outliers, selection, tolerance
from polysweep.fitting.choose.modelled import modelled_uncertainty
from polysweep.fitting.choose.weighing import Weighing, degree_in_log_x, weigh
from polysweep.fitting.choose.wishes import FEWEST_ROWS, Wishes
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.model import Model, Uncertainty
from polysweep.fitting.noise.textbook import model_of, textbook_model
from polysweep.fitting.solve.fits import Fits, solve
from polysweep.fitting.solve.problem import Problem, pose
from polysweep.fitting.solve.rows import Piece, Rows


class Ranking(NamedTuple):
    """Why the model won. The arrays are [degree, lambda], lowest best, NaN where not scored."""

    method: str  # likelihood, max_error, or a validation
    degrees: Indices
    lambdas: Array
    scores: Array  # deviances above the least, largest residuals, or mean squared errors
    errors: Array  # of each score less the best, in a validation
    best: tuple[int, float]  # the degree and λ with the best score among those allowed

    def on(self, degrees: Indices, lambdas: Array) -> tuple[Array, Array]:
        """The scores and errors of another grid's cells."""
        rows, columns = degrees[:, None] == self.degrees, lambdas[:, None] == self.lambdas
        scored = rows.any(axis=1)[:, None] & columns.any(axis=1)
        cells = np.ix_(rows.argmax(axis=1), columns.argmax(axis=1))
        scores, errors = np.where(scored, [self.scores[cells], self.errors[cells]], np.nan)
        return scores, errors


@dataclass(frozen=True)
class Chosen:
    model: Model
    ranking: Ranking
    weighing: Weighing  # of the rows that were kept
    solved: Rows  # the same rows, with the weights that the model gave them
    set_aside: Piece = field(default_factory=lambda: Piece(*np.empty((3, 0))))
    largest: tolerance.Residual | None = None  # only with a max_error
    within_max_error: bool = True

    @property
    def fitted(self) -> Rows:
        return self.weighing.rows

    @property
    def highest_degree(self) -> int:
        return self.weighing.highest_degree

    @property
    def exact(self) -> bool:
        """The residuals are only rounding."""
        return self.weighing.verdict.exact and self.weighing.degree <= self.model.degree

    @property
    def misfit(self) -> bool:
        """No degree that the rows can bear follows their shape down to the noise."""
        return self.weighing.verdict.misfit

    @cached_property
    def log_x_degree(self) -> int | None:
        return degree_in_log_x(self.weighing)


def choose_model(rows: Rows, wishes: Wishes, ready: Fits | None = None) -> Chosen:
    """`ready` are the fits of these rows that the wishes offer, if the caller has them."""
    if wishes.degree is None and rows.count < FEWEST_ROWS:
        raise InputError(
            f"Choosing a degree takes at least {FEWEST_ROWS} rows, and there are {rows.count}. "
            "Give one with --degree."
        )
    if wishes.validation != "auto":  # This needs no model of the noise until a band is asked for.
        glance = weigh(rows, replace(wishes.unpinned, noise="even"))
        if wishes.outliers == "keep" or not outliers.suspects(glance, rows).size:
            return _by_validation(glance, wishes, ready)
    if wishes.outliers == "keep":
        return _choose(weigh(rows, wishes.any_degree), wishes, ready)
    # What is an outlier must not depend on the wishes: a pinned line would blame a curve's ends.
    usual = Wishes(through_origin=wishes.through_origin)
    plain = rows
    if rows.law:
        unweighted = rows.meaning._replace(law=None)
        plain = rows.derive(lambda piece, _: piece._replace(sigma=np.empty(0)), None, unweighted)
    index, weighing = outliers.find_outliers(weigh(plain, usual), partial(_fit, wishes=usual))
    if rows.law:
        weighing = weigh(outliers.without(rows, index), usual)
    chosen = _choose(weighing.asking(wishes.any_degree), wishes, ready)
    if not index.size:
        return chosen
    aside = outliers.marked(rows, partial(outliers.among, index)).rows
    return replace(chosen, model=replace(chosen.model, set_aside=index), set_aside=aside)


def _fit(rows: Rows, wishes: Wishes) -> tuple[Weighing, Model]:
    weighing = weigh(rows, wishes)
    return weighing, _likeliest(weighing.weighted_rows, weighing, wishes)


def _choose(free: Weighing, wishes: Wishes, ready: Fits | None) -> Chosen:
    """`free` is the verdict among all degrees. Its weights hold, so misfit cannot shape them."""
    if wishes.max_error is not None:
        return _by_largest_residual(free, wishes)
    can_be_plain = not wishes.lam and 0 in wishes.lambdas
    is_borne = wishes.through_origin <= wishes.allowed_degrees[0] <= free.highest_degree
    if wishes.validation != "auto" or not (can_be_plain and is_borne):
        return _by_validation(free, wishes, ready)  # Ridge serves a degree that would swing.
    offered = (
        free if free.degree in wishes.unpinned.allowed_degrees else free.asking(wishes.unpinned)
    )
    asked = offered if wishes.degree is None else free.asking(wishes)
    scores, rows = offered.verdict.scores, free.weighted_rows
    degrees = [free.degree_of(terms) for terms in range(1, scores.size + 1)]
    ranking = _by_degree("likelihood", degrees, scores - scores.min(), offered.degree)
    return Chosen(_likeliest(rows, asked, wishes), ranking, free, rows)


def _likeliest(rows: Rows, weighing: Weighing, wishes: Wishes) -> Model:
    plain = textbook_model(_pose(rows, weighing.degree, wishes), weighing.degree, 0.0)
    if not _is_modelled(weighing):
        return plain
    return replace(plain, lazy_uncertainty=Lazy.of(modelled_uncertainty(plain, weighing, weighing)))


def _by_largest_residual(free: Weighing, wishes: Wishes) -> Chosen:
    degrees, bound = _borne_degrees(free, wishes), wishes.max_error or 0.0
    plain, sizes, largest = tolerance.within(_fits(free.rows, wishes, degrees, [0.0]), bound)
    ranking = _by_degree("max_error", degrees[: len(sizes)], np.array(sizes), plain.degree)
    model, is_within = _with_noise(plain, free, wishes), largest.size <= bound
    return Chosen(model, ranking, free, free.rows, largest=largest, within_max_error=is_within)


def _by_validation(free: Weighing, wishes: Wishes, fits: Fits | None) -> Chosen:
    degrees, rows = _borne_degrees(free, wishes), free.rows
    if fits is None or fits.problem.rows is not rows:
        fits = _fits(rows, wishes, degrees, wishes.lambdas if wishes.lam is None else [wishes.lam])
    found = selection.decide(fits, wishes, degrees)
    best = fits.degrees.item(found.best.row), fits.lambdas.item(found.best.column)
    ranking = Ranking(found.method, fits.degrees, fits.lambdas, found.scores, found.errors, best)
    return Chosen(_with_noise(model_of(fits, found.cell), free, wishes), ranking, free, rows)


def _borne_degrees(free: Weighing, wishes: Wishes) -> list[int]:
    allowed = wishes.allowed_degrees
    return [degree for degree in allowed if degree <= free.highest_degree] or allowed[:1]


def _by_degree(method: str, degrees: list[int], scores: Array, best: int) -> Ranking:
    unknown = np.full((scores.size, 1), np.nan)
    return Ranking(method, np.array(degrees), np.zeros(1), scores[:, None], unknown, (best, 0.0))


def _pose(rows: Rows, degree: int, wishes: Wishes) -> Problem:
    origin = wishes.through_origin
    return pose(rows, degree, through_origin=origin, penalty=wishes.penalty, loss=wishes.loss)


def _fits(rows: Rows, wishes: Wishes, degrees: list[int], lambdas: Sequence[float]) -> Fits:
    return solve(_pose(rows, degrees[-1], wishes), np.array(degrees), np.array(lambdas, float))


def _is_modelled(weighing: Weighing) -> bool:
    """Prescribed weights keep their prescribed intervals, and a fit needs a residual to model."""
    verdict = weighing.verdict
    has_residual = verdict.terms < verdict.levels.rows and not verdict.exact
    return weighing.question.tied and has_residual and not weighing.rows.law


def _with_noise(plain: Model, weighing: Weighing, wishes: Wishes) -> Model:
    """For a curve that was picked in another way. Its band allows for what it may have missed."""
    is_borne = wishes.through_origin <= plain.degree <= weighing.highest_degree
    if not (is_borne or (plain.lam and plain.degree)):
        return plain
    weighing = replace(weighing, rows=weighing.rows.forgotten())

    def uncertainty() -> Uncertainty:
        free = weighing.asking(wishes.unpinned)
        if not _is_modelled(free):
            return plain.uncertainty
        pinned = None if plain.lam else free.asking(replace(wishes, degree=plain.degree))
        return modelled_uncertainty(plain, free, pinned)

    return replace(plain, lazy_uncertainty=Lazy(uncertainty))
