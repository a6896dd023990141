"""The form in which a fitted polynomial is stored, evaluated and exported.

    c_0 + (x - z_0) (c_1 + (x - z_1) (c_2 + ...))

With every z at zero this is Horner's rule on the weights, which cancel for years or timestamps.
With every z at the middle of the data it is centred. High degrees, clusters and far outliers cancel
even then, and take Newton's form: the z are data points in Leja's order, which float64 survives.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import Decimals, decimals, floats, precision
from polysweep.errors import InputError
from polysweep.fitting.solve.basis import Basis, chebyshev_table
from polysweep.threads import in_parallel

_CHUNK = 1 << 15  # Points evaluated together, so that they stay in the cache.
_CHUNKS_WORTH_THREADS = 4
_DIGITS_A_FACTOR = 60  # More than a float has, so that multiplying a form out loses nothing.
# How much larger than the curve its terms may be: in powers of x, and about the data's middle.
_PLAIN_GROWTH = 30
_CENTRED_GROWTH = 1000
_TRUE_ZERO = Decimal("1e-24")  # A term this small beside the others is only the solver's rounding.


def by_chunks(fill: Callable[[Array, Array], None], x: Array) -> Array:
    """An array like x, made by `fill(part of x, part of the result)`."""
    points, values = x.reshape(-1), np.empty(x.size)

    def fill_from(start: int) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            fill(points[start : start + _CHUNK], values[start : start + _CHUNK])

    starts = range(0, x.size, _CHUNK)
    each = map if len(starts) < _CHUNKS_WORTH_THREADS else in_parallel
    list(each(fill_from, starts))
    return values.reshape(x.shape)


@dataclass(frozen=True)
class Nested:
    centres: tuple[float, ...]
    coefficients: tuple[float, ...]

    def __call__(self, x: Array) -> Array:
        return by_chunks(self._fill, x)

    def _fill(self, x: Array, y: Array) -> None:
        y[:] = self.coefficients[-1]
        centre, distance = 0.0, x
        for z, c in self.steps():
            if z != centre:
                centre, distance = z, x - z
            y *= distance
            y += c

    def steps(self) -> list[tuple[float, float]]:
        """Each (z, c) of Horner's rule, y = y (x - z) + c, which starts from the last c."""
        return list(zip(self.centres[::-1], self.coefficients[-2::-1], strict=True))

    def slope(self, x: Array) -> Array:
        y, slope = np.full(x.shape, self.coefficients[-1]), np.zeros(x.shape)
        for z, c in self.steps():
            y, slope = y * (x - z) + c, slope * (x - z) + y
        return slope

    def size_of_terms(self, x: Array) -> Array:
        """The value if nothing cancelled, to which its rounding is proportional."""
        size = np.full(x.shape, abs(self.coefficients[-1]))
        for z, c in self.steps():
            size = size * np.abs(x - z) + abs(c)
        return size

    @property
    def exact_digits(self) -> int:
        return _DIGITS_A_FACTOR * len(self.coefficients)

    def about(self, centres: Sequence[float]) -> "Nested":
        """The same polynomial, about other centres."""
        with precision(self.exact_digits):
            coefficients = floats(divide_out(self.powers(), decimals(centres)))
        return Nested(tuple(centres), tuple(coefficients.tolist()))

    def powers(self) -> Decimals:
        """The coefficients of x^i, in the current precision."""
        powers, shifts = decimals(self.coefficients), -decimals(self.centres)
        for k in reversed(range(len(shifts))):
            powers[k:-1] += shifts[k] * powers[k + 1 :]
        return powers


def root_sum_of_squares(polynomials: Sequence[Nested], x: Array) -> Array:
    def fill(part: Array, result: Array) -> None:
        terms = np.abs([polynomial(part) for polynomial in polynomials])
        top = terms.max(axis=0, initial=np.finfo(float).tiny)  # Squares could overflow.
        result[:] = top * np.sqrt(sum(np.square(terms / top)))

    return by_chunks(fill, x)


def divide_out(powers: Decimals, centres: Decimals) -> Decimals:
    """From coefficients of powers, along the last axis, to those of the nested form."""
    nested = list(powers.T)
    for k, centre in enumerate(centres):
        for i in reversed(range(k, len(nested) - 1)):
            nested[i] = nested[i] + centre * nested[i + 1]
    return np.array(nested, dtype=object).T


def from_basis(basis: Basis, polynomials: Decimals, centres: list[float]) -> Decimals:
    """Nested coefficients, along the last axis, from those in `basis`, in the current precision.

    Through the origin the first centre must be zero.
    """
    shift, (offset, gain) = int(basis.origin), basis.line()
    size = polynomials.shape[-1] - shift
    result = polynomials * 0
    if size:
        in_u = polynomials[..., shift:].dot(chebyshev_table(size))
        nested = divide_out(in_u, offset + gain * decimals(centres[shift:]))
        result[..., shift:] = nested * gain ** np.arange(size, dtype=object)
    return result


def middle(low: float, high: float) -> float:
    """A round number near the middle of a range."""
    half = (Decimal(high) - Decimal(low)) / 2
    return float(round(Decimal(low) + half, 1 - half.adjusted())) + 0.0  # never -0.0


def leja(x: Array, count: int, origin: bool) -> list[float]:
    """Points of x, each as far as can be from those before it, by the product of distances."""
    x = np.unique(x)
    chosen, distance = [], np.ones(x.size)
    for k in range(count):
        chosen.append(0.0 if origin and not k else float(x[np.argmax(distance)]))
        distance *= np.abs(x - chosen[-1])
        distance /= distance.max() or 1.0
    return chosen


def stable_form(basis: Basis, a: Decimals, weights: Array, top: float, some_x: Array) -> Nested:
    """The simplest form whose terms are not much larger than `top`, the size of its values."""
    degree, low, high = len(a) - 1, basis.low, basis.high
    trials = [(middle(low, high), _CENTRED_GROWTH)]
    if max(low, -high) <= (high - low) / 10:  # Zero is among the data, or near them.
        trials.insert(0, (0.0, _PLAIN_GROWTH))
    for centre, growth in trials:
        centres = [0.0 if basis.origin and k == 0 else centre for k in range(degree)]
        nested = from_basis(basis, a, centres)
        distances = [max(high - z, z - low) for z in centres]
        terms = abs(nested) * np.cumprod(decimals([1.0, *distances]))
        if terms.sum() <= growth * Decimal(top):
            true_zeros = terms < _TRUE_ZERO * terms.sum() if centre else weights == 0
            nested[true_zeros] = 0
            break
    else:
        centres = leja(some_x, degree, basis.origin)
        nested = from_basis(basis, a, centres)
    coefficients = floats(nested)
    if not np.isfinite(coefficients).all():
        raise InputError(
            "This curve overflows float64. Give x in other units, or lower the degree."
        )
    return Nested(tuple(centres), tuple(coefficients.tolist()))
