"""One fitted polynomial, and what can be asked of it. Using one needs no compiled code."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array, Mask, as_dates, as_numbers, days_from, require_finite
from polysweep.digits import quantile
from polysweep.errors import InputError
from polysweep.fitting.model.inversion import Root, find_roots
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.solve.objective import Objective


@dataclass(frozen=True)
class Uncertainty:
    """See docs/model-file.md. A figure that the rows cannot give is NaN."""

    standard_errors: Array
    covariance: Array
    residual_sd: float
    r_squared: float
    chi2_per_dof: float
    correlation: float
    noise_sd: float
    dof: float
    band: tuple[Nested, ...]  # The variance of the curve is the sum of their squares.


@dataclass(frozen=True)
class Labels:
    x_name: str = "x"
    t_name: str = "t"
    x_origin: str | None = None  # If x was dates, it is now days from this one.
    rows_dropped: int = 0


class Prediction(NamedTuple):
    """Each interval has a last axis of (low, high)."""

    x: Array
    t: Array
    confidence: Array
    prediction: Array
    extrapolated: Mask


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """y(x, w) of equation 1.1. The curve and the uncertainty are worked out when first used."""

    weights: Array  # of the caller's own x, w0 first
    lam: float
    objective: Objective
    x_range: tuple[float, float]
    rows_used: int
    labels: Labels
    _curve: Callable[[], Nested]
    _uncertainty: Callable[[], Uncertainty]

    @classmethod
    def of(cls, curve: Nested, uncertainty: Uncertainty, *fields: Any) -> "Model":
        """A model that is already worked out."""
        arguments: tuple[Any, ...] = (*fields, lambda: curve, lambda: uncertainty)
        return cls(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = self.weights, self.lam, self.objective, self.x_range, self.rows_used, self.labels
        return Model.of, (self.curve, self.uncertainty, *fields)

    def __repr__(self) -> str:
        weights = ", ".join(f"w{power}={w!r}" for power, w in enumerate(self.weights.tolist()))
        return f"Model(degree={self.degree}, lam={self.lam!r}, {weights})"

    def labelled(self, labels: Labels) -> "Model":
        return replace(self, labels=labels)

    @property
    def degree(self) -> int:
        return len(self.weights) - 1

    @cached_property
    def curve(self) -> Nested:
        return self._curve()

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return self._uncertainty()

    @property
    def standard_errors(self) -> Array:
        return self.uncertainty.standard_errors

    @property
    def covariance(self) -> Array:
        return self.uncertainty.covariance

    @property
    def residual_sd(self) -> float:
        return self.uncertainty.residual_sd

    def predict(self, x: ArrayLike) -> Array:
        """The curve at x, which may be dates if the model's x was."""
        return self.curve(self._as_x(x))[()]

    def curve_sd(self, x: Array) -> Array:
        """The standard error of the curve at x."""
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            terms = np.abs([q(x) for q in self.uncertainty.band])
            top = np.maximum(terms.max(axis=0), np.finfo(float).tiny)  # Squares could overflow.
            return np.asarray(top * np.sqrt(sum(np.square(terms / top))))

    def new_reading_sd(self, x: Array, sigma: float | None = None) -> Array:
        """The standard deviation of a new t about the curve (equation 1.71)."""
        return self._with_noise(self.curve_sd(x), sigma)

    def _with_noise(self, curve_sd: Array, sigma: float | None) -> Array:
        if sigma is not None and not 0 <= sigma < np.inf:
            raise InputError(f"sigma must be finite and not negative; got {sigma}.")
        noise = self.uncertainty.noise_sd if sigma is None else sigma
        with np.errstate(over="ignore"):
            return np.sqrt(curve_sd * curve_sd + noise * noise)

    def intervals(
        self, x: ArrayLike, level: float = 0.95, sigma: float | None = None
    ) -> Prediction:
        """Where the true curve lies, and where a new t with error `sigma` would fall."""
        x = self._as_x(x)
        require_finite("x", x)
        t, sides = self.curve(x), quantile(level, self.uncertainty.dof) * np.array([-1.0, 1.0])
        curve_sd = self.curve_sd(x)
        with np.errstate(invalid="ignore"):
            confidence = t[..., None] + curve_sd[..., None] * sides
            prediction = t[..., None] + self._with_noise(curve_sd, sigma)[..., None] * sides
        return Prediction(
            x, t, confidence, prediction, (x < self.x_range[0]) | (x > self.x_range[1])
        )

    def invert(self, t: ArrayLike, level: float = 0.95, sigma: float | None = None) -> list[Root]:
        """Every x in the data's range that gives each measured t, with an interval."""
        t = as_numbers("t", t).ravel()
        require_finite("t", t)
        if not any(self.curve.coefficients[1:]):
            raise InputError(
                "This model is a constant, so t says nothing about x. Fit degree 1 or more."
            )
        q = quantile(level, self.uncertainty.dof)
        return find_roots(self.curve, self.x_range, t, lambda x: q * self.new_reading_sd(x, sigma))

    def _as_x(self, x: ArrayLike) -> Array:
        if self.labels.x_origin is not None:
            text = np.asarray(x).dtype.kind == "U"
            dates = np.asarray(x, dtype="datetime64") if text else as_dates(x)
            if dates is not None:
                return days_from(self.labels.x_origin, dates)
        return as_numbers("x", x)
