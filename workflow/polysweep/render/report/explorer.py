"""The fitted grid, for the sliders. The page only evaluates it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from polysweep.render.frame import t_limits
from polysweep.results.outcome import Results
from polysweep.results.tables import Curve

MOST_STOPS = 150
MOST_POINTS = 300
DRAWN_DIGITS = 10
ORDINARY = (0.1, 1e7)  # Weights of this size get the book's two decimals.

Numbers = list[float | None]


@dataclass(frozen=True)
class Position:
    """One setting of the sliders. What is read is text, so that it is rounded only here."""

    chebyshev: Numbers
    weights: list[str]
    train_rms: str
    test_rms: str


@dataclass(frozen=True)
class Explorer:
    positions: list[Position]  # ln λ varies fastest
    ln_lambdas: list[str]
    basis: tuple[float, float]
    through_origin: bool
    limits: tuple[float, float]
    x: Numbers
    t: Numbers
    truth: Numbers


def explorer(results: Results) -> Explorer:
    outcome = results.outcome
    fits, points = outcome.main_grid, outcome.points.of(outcome.findings.dataset)
    stops = np.unique(fits.ln_lambda)
    stops = np.union1d(stops[:: stops.size // MOST_STOPS + 1], results.lesson.penalties[0].shown)
    fits = fits.take(np.isin(fits.ln_lambda, stops))
    points = points.take(slice(None, None, points.x.size // MOST_POINTS + 1))
    cells = zip(fits.chebyshev, fits.weights, fits.train_rms, fits.test_rms, strict=True)
    return Explorer(
        positions=[
            Position(_drawn(chebyshev), list(map(_weight, weights)), _error(train), _error(test))
            for chebyshev, weights, train, test in cells
        ],
        ln_lambdas=[f"{stop:.2f}" if math.isfinite(stop) else "−∞" for stop in stops],
        basis=outcome.findings.basis,
        through_origin=outcome.model.objective.through_origin,
        limits=t_limits(results),
        x=_drawn(points.x),
        t=_drawn(points.t),
        truth=_drawn(outcome.curves.of(Curve.TRUTH).t),
    )


def _drawn(values: Iterable[float]) -> Numbers:
    return [float(f"{v:.{DRAWN_DIGITS}g}") if math.isfinite(v) else None for v in values]


def _weight(value: float) -> str:
    low, high = ORDINARY
    return _text(value, ".2f" if low <= abs(value) < high else ".3g")


def _error(value: float) -> str:
    return _text(value, ".4g")


def _text(value: float, style: str) -> str:
    return "not determined" if math.isnan(value) else format(value, style)
