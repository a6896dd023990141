"""One fitted polynomial, and what can be asked of it.

In this room x and t are in the user's units, and u and y are the variables that were fitted:
u = x_scale.forward(x), y = t_scale.forward(t), and y = curve(u).
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array, Indices, Mask, as_numbers, require_finite
from polysweep.digits import quantile
from polysweep.errors import InputError
from polysweep.fitting.model.inversion import Root, find_roots
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.model.noise import Noise
from polysweep.fitting.solve.objective import Objective
from polysweep.scales import IDENTITY, Scale


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """See docs/model-file.md. A figure that the rows cannot give is NaN."""

    standard_errors: Array
    covariance: Array
    residual_sd: float
    r_squared: float  # through the origin, about zero
    r_squared_about_mean: float
    chi2_per_dof: float
    noise: Noise
    lazy_band: Lazy[tuple[Nested, ...]] = field(repr=False)

    @property
    def band(self) -> tuple[Nested, ...]:
        """Polynomials whose squares sum to the variance of the curve."""
        return self.lazy_band()

    @property
    def correlation(self) -> float:
        return self.noise.correlation

    @property
    def noise_sd(self) -> float:
        return self.noise.sd

    @property
    def dof(self) -> float:
        return self.noise.dof


@dataclass(frozen=True)
class Labels:
    x_name: str = "x"
    t_name: str = "t"
    rows_dropped: int = 0


class Prediction(NamedTuple):
    """Each interval has a last axis of (low, high)."""

    x: Array
    t: Array
    confidence: Array
    prediction: Array
    extrapolated: Mask


def _no_rows() -> Indices:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """y(x, w) of equation 1.1. The curve and the uncertainty are worked out when first used."""

    weights: Array  # of u, w0 first
    lam: float
    objective: Objective
    fitted_range: tuple[float, float]  # the least and greatest u
    rows_used: int
    lazy_curve: Lazy[Nested]
    lazy_uncertainty: Lazy[Uncertainty]
    x_scale: Scale = IDENTITY
    t_scale: Scale = IDENTITY
    labels: Labels = Labels()
    set_aside: Indices = field(default_factory=_no_rows)  # rows left out as outliers
    set_aside_lines: Indices = field(default_factory=_no_rows)  # their lines, if from a file
    kept_range: tuple[float, float] | None = None  # the x that the user limited the fit to
    excluded_lines: tuple[int, ...] = ()  # those that the user left out

    def __repr__(self) -> str:
        weights = ", ".join(f"w{power}={w!r}" for power, w in enumerate(self.weights.tolist()))
        return f"Model(degree={self.degree}, lam={self.lam!r}, {weights})"

    def labelled(self, labels: Labels) -> "Model":
        return replace(self, labels=labels)

    @property
    def degree(self) -> int:
        return len(self.weights) - 1

    @cached_property
    def x_range(self) -> tuple[float, float]:
        """The least and greatest x of the data."""
        low, high = sorted(self.x_scale.number(self.fitted_range).tolist())
        return low, high

    @property
    def curve(self) -> Nested:
        return self.lazy_curve()

    @property
    def uncertainty(self) -> Uncertainty:
        return self.lazy_uncertainty()

    @property
    def noise(self) -> Noise:
        return self.uncertainty.noise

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
        return self.curve(self.x_scale.read("x", x))[()]

    __call__ = predict

    def noise_sd(self, u: Array) -> Array:
        """The standard deviation of a reading about the true curve."""
        noise = self.noise
        if noise.law:
            return noise.law(self.x_scale.number(u), self.t_scale.number(self.curve(u)))
        return noise.profile(u) if noise.profile else np.full(u.shape, noise.sd)

    def curve_sd(self, x: Array) -> Array:
        """The standard error of the curve at x."""
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            terms = np.abs([q(x) for q in self.uncertainty.band])
            top = np.maximum(terms.max(axis=0), np.finfo(float).tiny)  # Squares could overflow.
            return np.asarray(top * np.sqrt(sum(np.square(terms / top))))

    def new_reading_sd(self, x: Array, sigma: float | None = None) -> Array:
        """The standard deviation of a new t about the curve (equation 1.71)."""
        return self._with_noise(x, self.curve_sd(x), sigma)

    def _with_noise(self, x: Array, curve_sd: Array, sigma: float | None) -> Array:
        if sigma is not None and not 0 <= sigma < np.inf:
            raise InputError(f"sigma must be finite and not negative; got {sigma}.")
        noise = self.noise_sd(x) if sigma is None else sigma
        with np.errstate(over="ignore"):
            return np.sqrt(curve_sd * curve_sd + noise * noise)

    def intervals(
        self, x: ArrayLike, level: float = 0.95, sigma: float | None = None
    ) -> Prediction:
        """Where the true curve lies, and where a new t with error `sigma` would fall."""
        x = self.x_scale.read("x", x)
        require_finite("x", x)
        t, sides = self.curve(x), quantile(level, self.uncertainty.dof) * np.array([-1.0, 1.0])
        curve_sd = self.curve_sd(x)
        with np.errstate(invalid="ignore"):
            confidence = t[..., None] + curve_sd[..., None] * sides
            prediction = t[..., None] + self._with_noise(x, curve_sd, sigma)[..., None] * sides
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
