"""A model for firmware that has only 32-bit floats, and a bound on what that costs."""

import math
from dataclasses import dataclass

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.nested import Nested

_ROUNDING = 2.0**-24
_UNDERFLOW = 2.0**-126  # Anything smaller may be flushed to zero.
_LARGEST = 1e37  # with room for the sum of two, short of overflow
_LARGEST_EXPONENT = 100
_LIBRARY_ERROR = 8 * _ROUNDING  # Four units in the last place, for logf, expf and their kind.
_MARGIN = 1.1  # for what lies between the points, and for rounding the bound to two digits
_EVEN = np.arange(2001) / 2000
_POINTS = _EVEN * _EVEN * (3 - 2 * _EVEN)  # closer near the ends, where a polynomial moves fastest


@dataclass(frozen=True)
class SinglePrecision:
    curve: Nested  # of distances that are multiplied by `stretch`, a power of two
    stretch: float
    error: float  # in t
    reading_error: float  # the part of it that is due to rounding x


@np.errstate(all="ignore")
def in_single_precision(model: Model) -> SinglePrecision | None:
    """None if a float cannot tell the model's x apart, or if anything would overflow."""
    low, high = model.fitted_range
    exponent = math.frexp(high - low)[1] - 1
    if not (abs(exponent) < _LARGEST_EXPONENT and _fits([low, high, *model.x_range])):
        return None
    slack = _rounding_of_u(model, low + (high - low) * _POINTS)
    if model.degree and not slack.max() < high - low:
        return None
    # Rounding can carry x out of the range, so all is bounded over a wider one.
    u = (low - slack[0]) + (high - low + slack[0] + slack[-1]) * _POINTS
    reading = (np.abs(model.curve.slope(u)) * _rounding_of_u(model, u)).max()

    curve = model.curve.about(np.array(model.curve.centres, np.float32).tolist())
    scaled = np.ldexp(curve.coefficients, exponent * np.arange(model.degree + 1))
    single, stretch = Nested(curve.centres, tuple(scaled.tolist())), math.ldexp(1.0, -exponent)
    in_y = reading + _rounding_of_horner(single, stretch, u)

    y = model.curve(u)
    error = _error_in_t(model, y, in_y)
    if model.t_scale.is_transform:
        largest_t = np.abs(model.t_scale.number(y)).max()
        error += _LIBRARY_ERROR * (largest_t + error) + _UNDERFLOW if _fits(largest_t) else np.inf
    if not _fits(error) or 0 < np.abs(y).max() < _UNDERFLOW / _ROUNDING:
        return None
    reading_error = _error_in_t(model, y, reading)
    return SinglePrecision(single, stretch, _MARGIN * error, _MARGIN * reading_error)


def _fits(values: Array | list[float] | float) -> bool:
    return bool((np.abs(values) < _LARGEST).all())


def _rounding_of_u(model: Model, u: Array) -> Array:
    x = model.x_scale.number(u)
    error = (np.abs(x) * _ROUNDING + _UNDERFLOW) * np.abs(model.x_scale.gain(x))
    return error + _LIBRARY_ERROR * np.abs(u) if model.x_scale.is_transform else error


def _rounding_of_horner(curve: Nested, stretch: float, u: Array) -> float:
    """A running error bound. It is infinite if a step could overflow."""
    size = np.full(u.shape, abs(curve.coefficients[-1]))
    error = _ROUNDING * size + _UNDERFLOW
    for z, c in curve.steps():
        if not _fits(size):
            return math.inf
        distance = np.abs(u - z) * stretch
        # The distance, the product and the sum are each rounded, and so was c.
        error = error * distance + _ROUNDING * (3 * size * distance + 2 * abs(c)) + 3 * _UNDERFLOW
        size = size * distance + abs(c)
    return float(error.max()) if _fits(size) else math.inf


def _error_in_t(model: Model, y: Array, in_y: float) -> float:
    scale = model.t_scale
    if not scale.is_transform:
        return in_y
    # Over all the y together, as between two points the curve may pass a pole of 1/y.
    if not _fits(np.array(scale.interval(y[:1], y.min() - in_y, y.max() + in_y))):
        return math.inf
    steepest = min(
        np.abs(scale.gain(scale.number(end))) for end in (y.min() - in_y, y.max() + in_y)
    )
    return float(in_y / steepest)
