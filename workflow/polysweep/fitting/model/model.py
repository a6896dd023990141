"""One fitted polynomial, and what can be asked of it.

In this room x and t are in the user's units, and u and y are the variables that were fitted:
u = x_scale.forward(x), y = t_scale.forward(t), and y = curve(u).
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array, Indices, Mask, as_numbers, require_finite
from polysweep.digits import quantile
from polysweep.errors import InputError
from polysweep.fitting.model.detection import Calibration, Limits, limits_of
from polysweep.fitting.model.display import notebook, plots
from polysweep.fitting.model.inversion import Inverter, Landscape, Roots
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.nested import Nested, root_sum_of_squares
from polysweep.fitting.model.noise import Noise
from polysweep.fitting.solve.objective import Objective
from polysweep.scales import IDENTITY, Scale

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ROWS_SHOWN = 20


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

    def to_frame(self) -> "pd.DataFrame":
        """A row for each x."""
        import pandas as pd

        columns = {"x": self.x, "t": self.t}
        for name, ends in (("confidence", self.confidence), ("prediction", self.prediction)):
            columns |= {f"{name}_low": ends[..., 0], f"{name}_high": ends[..., 1]}
        flat = {name: np.ravel(values) for name, values in columns.items()}
        return pd.DataFrame(flat | {"extrapolated": np.ravel(self.extrapolated)})

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=_ROWS_SHOWN, index=False)


class Root(NamedTuple):
    """An end of the interval is infinite if nothing bounds it, NaN if the noise is unknown."""

    t: float
    x: float
    interval: tuple[float, float]

    @property
    def extrapolated(self) -> bool:
        return False


class ExtrapolatedRoot(Root):
    """A class and not a field, as callers unpack a root into three."""

    @property
    def extrapolated(self) -> bool:
        return True


class BackCalculation(NamedTuple):
    """A value for each measured t. x and its interval are NaN unless one root is the answer."""

    t: Array
    x: Array
    low: Array
    high: Array
    roots: Indices  # how many x give this t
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

    def _repr_html_(self) -> str:
        return str(notebook().model_html(self))

    def summary(self) -> str:
        """The equation, the weights with their errors, and how well it fits, in words."""
        return cast(str, notebook().model_text(self))

    def plot(
        self,
        x: ArrayLike | None = None,
        t: ArrayLike | None = None,
        *,
        ax: "Axes | None" = None,
        level: float = 0.95,
    ) -> "Axes":
        """The curve and its bands. A model keeps no rows, so give x and t to see them too."""
        return cast("Axes", plots().plot_model(self, x, t, ax=ax, level=level))

    def labelled(self, labels: Labels) -> "Model":
        return replace(self, labels=labels)

    @property
    def degree(self) -> int:
        return len(self.weights) - 1

    @cached_property
    def x_range(self) -> tuple[float, float]:
        """The least and greatest x of the data."""
        low, high = sorted(self.x_scale.as_typed(end) for end in self.fitted_range)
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
        u = self._fitted_x(self.x_scale.read("x", x))
        return self.t_scale.number(self.curve(u))[()]

    __call__ = predict

    def intervals(
        self, x: ArrayLike, level: float = 0.95, sigma: float | None = None
    ) -> Prediction:
        """Where the true curve lies, and where a new t with error `sigma` would fall."""
        x = self.x_scale.read("x", x)
        require_finite("x", x)
        u = self._fitted_x(x)
        y, q, curve_sd = self.curve(u), quantile(level, self.noise.dof), self.curve_sd(u)

        def interval(sd: Array) -> Array:
            with np.errstate(invalid="ignore", over="ignore"):
                return np.stack(self.t_scale.interval(y, y - q * sd, y + q * sd), axis=-1)

        new_reading_sd = _in_quadrature(curve_sd, self.noise_sd(u, sigma))
        outside = (u < self.fitted_range[0]) | (u > self.fitted_range[1])
        return Prediction(
            x, self.t_scale.number(y), interval(curve_sd), interval(new_reading_sd), outside
        )

    def invert(
        self,
        t: ArrayLike,
        level: float = 0.95,
        sigma: float | None = None,
        *,
        extrapolate: bool = False,
        replicates: ArrayLike = 1,
    ) -> list[Root]:
        """Every x in the data's range that gives each measured t, with an interval.

        Each t is the mean of `replicates` readings. With `extrapolate`, the curve is followed out
        of the range for a t that has no root in it.
        """
        t = as_numbers("t", t).ravel()
        require_finite("t", t)
        found = self._roots(t, level, sigma, extrapolate, replicates)
        found = found.taken(np.lexsort((found.x, found.row)))
        intervals = zip(found.low.tolist(), found.high.tolist(), strict=True)
        fields = zip(t[found.row].tolist(), found.x.tolist(), intervals, strict=True)
        with _no_collection():  # Calling Root itself would run Python code for each.
            roots = list(map(tuple.__new__, repeat(Root), fields))
        for place in np.flatnonzero(found.extrapolated):
            roots[place] = ExtrapolatedRoot(*roots[place])
        return roots

    def back_calculate(
        self,
        t: ArrayLike,
        level: float = 0.95,
        sigma: float | None = None,
        *,
        extrapolate: bool = False,
        replicates: ArrayLike = 1,
        near: ArrayLike | None = None,
    ) -> BackCalculation:
        """`invert` as arrays that line up with t, in which a missing t has no root.

        Of several roots none is given, or else the one closest to `near`.
        """
        t = as_numbers("t", t).ravel()
        found = self._roots(t, level, sigma, extrapolate, replicates)
        counts = np.bincount(found.row, minlength=t.size)
        if near is not None:
            targets = _one_for_each_t("near", self.x_scale.read("near", near), t)
            found = found.taken(np.argsort(np.abs(found.x - targets[found.row]), kind="stable"))
            found = found.taken(np.unique(found.row, return_index=True)[1])
        elif counts.max(initial=0) > 1:
            found = found.taken(counts[found.row] == 1)
        x, low, high = np.full((3, t.size), np.nan)
        extrapolated = np.zeros(t.size, bool)
        for column, values in zip((x, low, high, extrapolated), found[1:], strict=True):
            column[found.row] = values
        return BackCalculation(t, x, low, high, counts, extrapolated)

    def limits(self, level: float = 0.95) -> Limits:
        """The least x that can be told from a blank, be detected reliably, and be quantified."""
        self._require_slope()
        parts = self.curve, self.new_reading_sd, self.noise, self.x_scale, self.x_range
        return limits_of(Calibration(*parts), level)

    def curve_sd(self, u: Array) -> Array:
        """The standard error of the curve."""
        return root_sum_of_squares(self.uncertainty.band, u)

    def noise_sd(self, u: Array, sigma: float | None = None) -> Array:
        """The standard deviation of a new y about the true curve, or that of a t with `sigma`."""
        noise = self.noise
        if sigma is not None:
            if not 0 <= sigma < np.inf:
                raise InputError(f"sigma must be finite and not negative; got {sigma}.")
            if self.t_scale == IDENTITY:
                return np.full(u.shape, float(sigma))
            return sigma * np.abs(self.t_scale.gain(self.t_scale.number(self.curve(u))))
        if noise.law:
            return noise.law(self.x_scale.number(u), self.t_scale.number(self.curve(u)))
        return noise.profile(u) if noise.profile else np.full(u.shape, noise.sd)

    def new_reading_sd(self, u: Array, sigma: float | None = None, replicates: float = 1) -> Array:
        """The standard deviation about the fit of a new y (equation 1.71), or of a mean of them."""
        noise_sd = self.noise_sd(u, sigma) * self.noise.left_in_mean(replicates)
        return _in_quadrature(self.curve_sd(u), noise_sd)

    def _fitted_x(self, x: Array) -> Array:
        u = self.x_scale.forward(x)
        if self.x_scale.is_transform and (undefined := np.isnan(u) & ~np.isnan(x)).any():
            raise InputError(
                f"This model takes {self.x_scale.describe('x')}, so x must be "
                f"{self.x_scale.domain}; got {x[undefined][0]:.15g}."
            )
        return u

    @property
    def is_constant(self) -> bool:
        return not any(self.curve.coefficients[1:])

    def _require_slope(self) -> None:
        if self.is_constant:
            raise InputError(
                "This model is a constant, so t says nothing about x. Fit degree 1 or more."
            )

    @cached_property
    def _landscape(self) -> Landscape:
        landmarks = [centre for term in self.uncertainty.band for centre in term.centres]
        knots = self.noise.profile.x if self.noise.profile else ()
        reach = self.x_scale.reach(*self.fitted_range)
        return Landscape(self.curve, self.fitted_range, landmarks, knots, reach)

    def _roots(
        self, t: Array, level: float, sigma: float | None, extrapolate: bool, replicates: ArrayLike
    ) -> Roots:
        """In the user's units, and in no order."""
        self._require_slope()
        counts = as_numbers("replicates", replicates)
        if not ((counts >= 1) & (counts == np.floor(counts))).all():
            raise InputError("replicates must be a whole number from 1, or one for each t.")
        count_of_row = _one_for_each_t("replicates", counts, t)
        y, q = self.t_scale.forward(t), quantile(level, self.noise.dof)
        lowest, highest = self.t_scale.reach(*np.sort(self.curve(np.array(self.fitted_range))))
        y = np.where((lowest <= y) & (y <= highest), y, np.nan)  # not beyond a pole of 1/t

        def half_width(u: Array, count: float) -> Array:
            return q * self.new_reading_sd(u, sigma, count)

        parts = []
        for count in np.unique(counts).tolist():
            rows = np.flatnonzero(count_of_row == count)
            inverter = Inverter(self._landscape, partial(half_width, count=count))
            for found in inverter.roots(y[rows], extrapolate):
                x = self.x_scale.number(found.x)
                x = np.where(found.extrapolated, x, np.clip(x, *self.x_range))  # against rounding
                low, high = self.x_scale.interval(found.x, found.low, found.high)
                low, high = np.minimum(low, x), np.maximum(high, x)
                parts.append(Roots(rows[found.row], x, low, high, found.extrapolated))
        return Roots.joined(parts)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Searching many new tuples for garbage would take twice as long as finding the roots."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _in_quadrature(a: Array, b: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.sqrt(a * a + b * b)


def _one_for_each_t(name: str, values: Array, t: Array) -> Array:
    if values.size not in (1, t.size):
        raise InputError(f"{name} has {values.size} values but t has {t.size}; give one for each.")
    return np.broadcast_to(values.ravel(), t.shape)
